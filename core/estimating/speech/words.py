"""Whisper's tokens as timed words, without what it makes up."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

# Thai and Lao, Myanmar, kana and Han: these scripts have no spaces, so each token is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"
_BEGINS_WORD = re.compile(f"\\s|[“《「(\\[]*[{_UNSPACED}]")
_HAN = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_ASIDE = re.compile(r"\[[^\]]*\]?|\([^)]*\)?|（[^）]*）?|【[^】]*】?|\*[^*]*\*|[♪♫]+|>>")
# Credits and pleas from the subtitles that it was trained on.
_STOCK = re.compile(
    r"(subtitles?|captions?|captioning|transcription|transcribed) (provided |made )?by\b.*|\S*amara\.org.*"
    r"|(中文)?字幕(由|by|提供|制作|製作|志愿者|志願者|[:：]).*|[请請]不吝[点點].*|(优优|優優)[独獨]播.*",
    re.IGNORECASE,
)
_REPEATS, _LOOP = 4, 12  # a loop says the same at least so many times, in at least so many tokens


class Word(NamedTuple):
    start: float
    end: float
    text: str  # with the space before it, if it has one


def words_of(tokens: Sequence[int], ends: Sequence[float], decode: Callable[[Sequence[int]], str]) -> list[Word]:
    words: list[Word] = []
    first = 0
    for last, end in enumerate(ends, 1):
        text = decode(tokens[first:last])
        if text.endswith("\ufffd") and last - first < 8:
            continue  # a character may take several tokens
        text = text.replace("\ufffd", "")
        if not words or _BEGINS_WORD.match(text):
            words.append(Word(ends[first - 1] if first else 0.0, end, text))
        else:
            # A mark's time is that of the pause after the word.
            word = words[-1]
            words[-1] = Word(word.start, end if any(map(str.isalnum, text)) else word.end, word.text + text)
        first = last
    return words


def spoken(words: Sequence[Word]) -> list[Word]:
    """Without notes on other sounds, such as [Music], and without stock inventions."""
    text = "".join(word.text for word in words)
    for pattern in (_ASIDE, _STOCK):
        text = pattern.sub(lambda match: "\0" * len(match[0]), text)
    kept, place = [], 0
    for word in words:
        own = text[place : place + len(word.text)].replace("\0", "")
        place += len(word.text)
        if any(map(str.isalnum, own)):
            kept.append(word._replace(text=own))
    return kept


def loop_start(tokens: Sequence[int]) -> int | None:
    """Where the tokens begin to repeat, if they end in a loop."""
    for size in range(1, len(tokens) // _REPEATS + 1):
        first = len(tokens)
        while first > size and tokens[first - 1] == tokens[first - 1 - size]:
            first -= 1
        if len(tokens) - first + size >= max(_REPEATS * size, _LOOP):
            return first
    return None


def joined(words: Sequence[Word]) -> str:
    text = ""
    for word in words:
        bare = word.text.strip()
        between_han = _HAN.match(text[-1:]) and _HAN.match(bare)
        text += " " * bool(text and word.text[:1].isspace() and not between_han) + bare
    return text
