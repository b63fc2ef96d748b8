"""Turns Whisper's tokens into timed words, gives those to the speakers' turns, and cuts long turns into captions.

What Whisper makes up, and its notes on other sounds, are left out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from cuelens.core.records import Turn
from cuelens.core.tracks.turns import UNCLEAR_END, UNCLEAR_START

# Thai and Lao, Myanmar, kana and Han: these scripts have no spaces, so each token is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"
_BEGINS_WORD = re.compile(f"\\s|[“《「(\\[]*[{_UNSPACED}]")
_HAN = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_FULL_WIDTH = str.maketrans(",?!:;", "，？！：；")
# Without this prompt, Whisper mixes the two Chinese scripts and writes no punctuation.
SIMPLIFIED_CHINESE_PROMPT = "以下是普通话的句子。"
_NOT_SPEECH = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\[[^\]]*\]|\([^)]*\)|（[^）]*）|【[^】]*】|\*[^*]*\*|[♪♫]+|>>",
        r"^\W*(music|applause|laughter|laughs|silence|音乐|掌声|笑声)\W*$",
        r"\b(?:hah?[ ,-]*)+hah?\b|\b(?:he){2,}h?\b|[哈呵嘻]{2,}",
        # Credits and pleas from the subtitles that it was trained on.
        r"\b(subtitles|captions|captioning) (provided )?by\b[^.]*$|(subtitles by the )?amara\.org( community)?",
        r"(中文)?字幕(由|by|提供|制作|製作|志愿者|志願者|[:：])[^。]*|[请請]不吝[点點][^。]*|(优优独|優優獨)播[^。]*",
        SIMPLIFIED_CHINESE_PROMPT[:-1],
    )
]
_LOOP_REPEATS, _LOOP_TOKENS = 4, 24  # a loop says the same at least so many times, in at least so many tokens
_LONGEST_CAPTION, _SHORTEST_CAPTION = 7.0, 0.7  # seconds
_WORD_SECONDS = 0.4  # how long a word usually takes. One that is timed as longer has a pause in it
_SENTENCE_END, _CLAUSE_END = tuple(".?!。？！…"), tuple(",;:，、；：")


class TimedWord(NamedTuple):
    """A word, with its punctuation and its times in seconds."""

    start: float
    end: float
    text: str  # with the space before it, if it has one
    is_unclear: bool = False  # whether it may be another speaker's than that of its turn


def words_from_tokens(
    tokens: Sequence[int], ends: Sequence[float], decode: Callable[[Sequence[int]], str]
) -> list[TimedWord]:
    """Groups tokens into words. `ends` has the time at which each token ends."""
    words: list[TimedWord] = []
    first = 0
    for last, end in enumerate(ends, 1):
        text = decode(tokens[first:last])
        if text.endswith("\ufffd") and last - first < 8:
            continue  # a character may take several tokens
        text = text.replace("\ufffd", "")
        if not words or _BEGINS_WORD.match(text):
            words.append(TimedWord(ends[first - 1] if first else 0.0, end, text))
        else:
            # A punctuation mark's time is that of the pause after the word.
            word = words[-1]
            words[-1] = TimedWord(word.start, end if any(map(str.isalnum, text)) else word.end, word.text + text)
        first = last
    return words


def spoken_words(words: Sequence[TimedWord]) -> list[TimedWord]:
    """Returns the words without laughter, notes on other sounds such as [Music], and stock inventions."""
    text = "".join(word.text for word in words)
    for pattern in _NOT_SPEECH:
        text = pattern.sub(lambda match: "\0" * len(match[0]), text)
    spoken, offset = [], 0
    for word in words:
        remainder = text[offset : offset + len(word.text)].replace("\0", "")
        offset += len(word.text)
        if any(map(str.isalnum, remainder)):
            spoken.append(word._replace(text=remainder))
    return spoken


def loop_start(tokens: Sequence[int]) -> int | None:
    """Returns where the tokens start to repeat themselves endlessly, or None if they do not end in such a loop."""
    for size in range(1, len(tokens) // _LOOP_REPEATS + 1):
        first = len(tokens)
        while first > size and tokens[first - 1] == tokens[first - 1 - size]:
            first -= 1
        if len(tokens) - first + size >= max(_LOOP_REPEATS * size, _LOOP_TOKENS):
            return first - size
    return None


def join_words(words: Sequence[TimedWord]) -> str:
    """Returns the words as one text. Chinese gets full-width punctuation, and no spaces."""
    text = ""
    for word in words:
        stripped = word.text.strip()
        if _HAN.search(stripped) and not any(map(str.isdigit, stripped)):
            stripped = stripped.translate(_FULL_WIDTH)
        is_between_han = _HAN.match(text[-1:]) and _HAN.match(stripped)
        if text and word.text[:1].isspace() and not is_between_han:
            text += " "
        text += stripped
    return text


def assign_to_turns(words: Sequence[TimedWord], turns: Sequence[Turn]) -> list[int]:
    """Returns the index of each word's turn, by the cheapest path through the turns (the Viterbi algorithm).

    Word times are rough, so a change of turn costs less after a punctuation mark.
    """
    if not words:
        return []
    starts, ends = np.array([(turn.start, turn.end) for turn in turns]).T
    nearby = np.flatnonzero((ends > words[0].start - 1) & (starts < words[-1].end + 1))
    starts, ends, speakers = starts[nearby], ends[nearby], np.array([turns[n].speaker for n in nearby.tolist()])
    # Costs are in seconds by which words miss their turns.
    is_other_speaker = speakers[:, None] != speakers
    change_costs = np.where(is_other_speaker, 0.75, 0.25)
    np.fill_diagonal(change_costs, 0)
    goes_back = ~is_other_speaker & (starts[:, None] > starts)  # to an earlier turn of the same speaker
    costs, backpointers, change_factor = np.zeros(len(nearby)), [], 0.0
    for word in words:
        path_costs = costs[:, None] + np.where(goes_back, change_costs + 10, change_costs * change_factor)
        backpointers.append(path_costs.argmin(axis=0))
        # A pause is timed as part of the word before it if that has a mark, and else of the word after it.
        half = min(_WORD_SECONDS, word.end - word.start) / 2
        middle = word.start + half if _break_after(word) and change_factor == 1 else word.end - half
        miss = np.maximum(0, np.maximum(starts - middle, middle - ends))
        costs = path_costs.min(axis=0) + miss + np.where(miss > 0, 0.1, 0.0)
        change_factor = (1.0, 0.5, 0.02)[_break_after(word)]
    path = [int(costs.argmin())]
    for pointers in backpointers[:0:-1]:
        path.append(int(pointers[path[-1]]))
    return [int(nearby[n]) for n in reversed(path)]


def with_doubts(words: Sequence[TimedWord], turns: Sequence[Turn]) -> list[TimedWord]:
    """Returns the words, with those marked as unclear that were spoken while two speakers' turns overlap.

    Whisper hears both voices as one stream, and nothing tells which of them a word came from.
    """
    if not words:
        return []
    nearby = [turn for turn in turns if turn.end > words[0].start and turn.start < words[-1].end]
    shared = [
        (max(one.start, other.start), min(one.end, other.end))
        for one, other in combinations(nearby, 2)
        if one.speaker != other.speaker and one.start < other.end and other.start < one.end
    ]

    def is_unclear(word: TimedWord) -> bool:
        half = min(_WORD_SECONDS, word.end - word.start) / 2
        return any(start <= word.end - half and word.start + half <= end for start, end in shared)

    return [word._replace(is_unclear=is_unclear(word)) for word in words]


def split_into_captions(turn: Turn, words: Sequence[TimedWord]) -> Iterator[Turn]:
    """Yields parts of a caption's length, with their text, that cover the turn exactly."""
    cuts = {n: (words[n - 1].end + words[n].start) / 2 for n in range(1, len(words))}
    cuts = {
        n: time for n, time in cuts.items() if turn.start + _SHORTEST_CAPTION <= time <= turn.end - _SHORTEST_CAPTION
    }
    length = turn.end - turn.start
    if length <= _LONGEST_CAPTION or not cuts:
        runs = ((is_unclear, join_words(list(run))) for is_unclear, run in groupby(words, lambda word: word.is_unclear))
        texts = (f"{UNCLEAR_START}{text}{UNCLEAR_END}" if is_unclear else text for is_unclear, text in runs)
        yield replace(turn, text=" ".join(texts))
        return

    def merit(n: int) -> float:
        off_middle = abs(cuts[n] - turn.start - length / 2) / length
        return _break_after(words[n - 1]) + min(1.0, words[n].start - words[n - 1].end) - 3 * off_middle

    best = max(cuts, key=merit)
    yield from split_into_captions(replace(turn, end=cuts[best]), words[:best])
    yield from split_into_captions(replace(turn, start=cuts[best]), words[best:])


def _break_after(word: TimedWord) -> int:
    """Returns 2 if the word ends a sentence, 1 if it ends a clause, and else 0."""
    text = word.text.rstrip("\"'”’」")
    if text.endswith(_SENTENCE_END):
        return 2
    return 1 if text.endswith(_CLAUSE_END) else 0
