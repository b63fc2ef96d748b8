"""Whisper's tokens as timed words, without what it makes up."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

# Thai and Lao, Myanmar, kana and Han: these scripts have no spaces, so each token is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"
_BEGINS_WORD = re.compile(f"\\s|[“《「(\\[]*[{_UNSPACED}]")
_HAN = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_WIDE = str.maketrans(",?!:;", "，？！：；")
SIMPLIFIED = "以下是普通话的句子。"  # a prompt: left to itself, Whisper mixes the two scripts and writes no punctuation
_UNSAID = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\[[^\]]*\]|\([^)]*\)|（[^）]*）|【[^】]*】|\*[^*]*\*|[♪♫]+|>>",
        r"^\W*(music|applause|laughter|laughs|silence|音乐|掌声|笑声)\W*$",
        r"\b(?:hah?[ ,-]*)+hah?\b|\b(?:he){2,}h?\b|[哈呵嘻]{2,}",
        # Credits and pleas from the subtitles that it was trained on.
        r"\b(subtitles|captions|captioning) (provided )?by\b[^.]*$|(subtitles by the )?amara\.org( community)?",
        r"(中文)?字幕(由|by|提供|制作|製作|志愿者|志願者|[:：])[^。]*|[请請]不吝[点點][^。]*|(优优独|優優獨)播[^。]*",
        SIMPLIFIED[:-1],
    )
]
_REPEATS, _LOOP = 4, 24  # a loop says the same at least so many times, in at least so many tokens


class TimedWord(NamedTuple):
    start: float
    end: float
    text: str  # with the space before it, if it has one


def words_of(tokens: Sequence[int], ends: Sequence[float], decode: Callable[[Sequence[int]], str]) -> list[TimedWord]:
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
            # A mark's time is that of the pause after the word.
            word = words[-1]
            words[-1] = TimedWord(word.start, end if any(map(str.isalnum, text)) else word.end, word.text + text)
        first = last
    return words


def spoken(words: Sequence[TimedWord]) -> list[TimedWord]:
    """Without laughter, notes on other sounds such as [Music], and stock inventions."""
    text = "".join(word.text for word in words)
    for pattern in _UNSAID:
        text = pattern.sub(lambda match: "\0" * len(match[0]), text)
    kept, place = [], 0
    for word in words:
        own = text[place : place + len(word.text)].replace("\0", "")
        place += len(word.text)
        if any(map(str.isalnum, own)):
            kept.append(word._replace(text=own))
    return kept


def loop_start(tokens: Sequence[int]) -> int | None:
    """Where the loop begins, if the tokens end in one."""
    for size in range(1, len(tokens) // _REPEATS + 1):
        first = len(tokens)
        while first > size and tokens[first - 1] == tokens[first - 1 - size]:
            first -= 1
        if len(tokens) - first + size >= max(_REPEATS * size, _LOOP):
            return first - size
    return None


def joined(words: Sequence[TimedWord]) -> str:
    text = ""
    for word in words:
        bare = word.text.strip()
        bare = bare.translate(_WIDE) if _HAN.search(bare) and not any(map(str.isdigit, bare)) else bare
        between_han = _HAN.match(text[-1:]) and _HAN.match(bare)
        text += " " * bool(text and word.text[:1].isspace() and not between_han) + bare
    return text
