"""WebVTT and SRT captions: a line of times, and the words under it."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.patterns import regex
from cuelens.core.records import Turn
from cuelens.core.text import parse_time
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.estimates import EstimateLabel

from .subtitle_text import SubtitleCue, turns_of

_LONGEST_CUE = 1_000_000
_TIMING = regex(r"\s*([\d:.,]+)\s*-{1,3} ?>\s*([\d:.,]+)(?:\s|X1|$)")
_LIKE_TIMING = regex(r"\s*+(?:-?\d+:\S*\s*+(?:-->|- ?>)|\S*\s*+-->\s*+\d+:\d)")
_CUT_TIMING = regex(r"\d+(?::[\d:.,]*\s*-{0,2})?")
_REMARK = regex(r"NOTE(?:\s|$)")
_LABEL = regex(r"^NOTE Estimated by (.+?)(?:, (\d+)% done)?\s*$", re.MULTILINE)


def written(turns: Iterable[Turn], estimate: EstimateLabel | None = None) -> str:
    """As WebVTT. A turn without words is a cue with only its voice."""
    blocks = ["WEBVTT", *([f"NOTE {estimate.words.replace('-->', '->')}"] if estimate else [])]
    for turn in turns:
        voice, words = (html.escape(" ".join(text.split()), quote=False) for text in (turn.speaker, turn.text))
        blocks.append(f"{_stamp(turn.start)} --> {_stamp(turn.end)}\n{f'<v {voice}>' * bool(voice)}{words}")
    return "\n\n".join(blocks) + "\n"


def estimate_in(opening: str) -> EstimateLabel | None:
    found = _LABEL.search(opening)
    return EstimateLabel(found[1], int(found[2] or 100) / 100) if found else None


def _stamp(seconds: float) -> str:
    minutes, thousandths = divmod(round(1000 * max(seconds, 0)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"


def read(path: Path) -> list[Turn]:
    text = read_text(path)
    lines = text.split("\n")
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    # WebVTT forbids an arrow in the words, and SRT does not.
    timings = [
        at
        for at, line in enumerate(lines)
        if _LIKE_TIMING.match(line)
        or (is_vtt and "-->" in line and not lines[at - 1].strip() and not _REMARK.match(line))
    ]
    timings = timings or [at for at, line in enumerate(lines) if _TIMING.fullmatch(line.rstrip())]  # in bare seconds
    if not timings and not is_vtt and text.strip():
        name = "SRT" if path.suffix.lower() == ".srt" else "WebVTT"
        raise FileError(path, f"this is not {name}, or it is cut off: it has no cue with times.")
    _check_ending(path, lines, timings)
    cues = []
    for at, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        body = lines[at + 1 : following]
        if following < len(lines) and body and body[-1].strip().isdecimal() and (len(body) > 1 or not is_vtt):
            del body[-1]  # the next cue's number
        if is_vtt:  # whose cues end at an empty line; in SRT those turn up inside the words
            del body[next((n for n, line in enumerate(body) if not line.strip() and (n or not line)), len(body)) :]
        if sum(map(len, body)) > _LONGEST_CUE:
            cause = f"a cue holds more than {_LONGEST_CUE:,} characters, which is the limit. Split it."
            raise FileError(path, cause, f"line {at + 1}")
        cues.append(SubtitleCue(*_interval(path, lines[at], at + 1), "\n".join(body)))
    return turns_of(cues)


def _check_ending(path: Path, lines: list[str], timings: list[int]) -> None:
    last = max((at for at, line in enumerate(lines) if line.strip()), default=0)
    before = lines[last - 1].strip() if last else ""
    opens_cue = not before or (before.isdecimal() and not lines[last - 2].strip())
    unended = last == len(lines) - 1 and last in timings[-1:]
    if unended or (opens_cue and _CUT_TIMING.fullmatch(lines[last].strip())):
        raise FileError(path, "the file is cut off in the middle of a cue's times.", f"line {last + 1}")


def _interval(path: Path, line: str, number: int) -> tuple[float, float]:
    timing = _TIMING.match(line)
    # Some programs put a colon before the milliseconds.
    times = [parse_time(re.sub(r":(\d{3})$", r".\1", time)) for time in timing.groups()] if timing else [None, None]
    start, end = times
    if start is None or end is None or not start <= end < limits.SECONDS:
        cause = f'"{line.strip()[:60]}" is not a start and a later end. Write 00:00:01.000 --> 00:00:04.000.'
        raise FileError(path, cause, f"line {number}")
    return start, end
