"""Reads the cues of WebVTT and SRT files, each a line of times with words under it, and writes WebVTT.

A line that looks like a cue's times and is not is an error, so that its words never join the cue before. An estimate
names its models in a WebVTT NOTE, as "NOTE Estimated by MODELS", and may put a turn's `TurnNotes` before its cue, as
"NOTE Turn: JSON".
"""

import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import Turn, TurnNotes
from cuelens.core.text import parse_time
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.estimates import EstimateLabel

from .subtitle_text import SubtitleCue, turns_of

_LONGEST_CUE = 1_000_000
_TIMING = re.compile(r"\s*([\d:.,]+)\s*-{1,3} ?>\s*([\d:.,]+)(?:\s|X1|$)")
_LIKE_TIMING = re.compile(r"\s*+(?:-?\d+:\S*\s*+(?:-->|- ?>)|\S*\s*+-->\s*+\d+:\d)")
_CUT_TIMING = re.compile(r"\d+(?::[\d:.,]*\s*-{0,2})?")
_REMARK = re.compile(r"NOTE(?:\s|$)")
_TURN_NOTES = "NOTE Turn: "
_ESTIMATOR = re.compile(r"^NOTE Estimator: (\S+)", re.MULTILINE)
_LABEL = re.compile(r"^NOTE Estimated by (.+?)(?:, (\d+)% done)?\s*$", re.MULTILINE)


def to_webvtt(turns: Iterable[Turn], estimate: EstimateLabel | None = None) -> str:
    """Returns the text of a WebVTT file. A turn without words is a cue with only its voice."""
    blocks = ["WEBVTT", *([f"NOTE {estimate.words.replace('-->', '->')}"] if estimate else [])]
    if estimate and estimate.by:
        blocks.append(f"NOTE Estimator: {estimate.by}")
    for turn in turns:
        voice, words = (html.escape(" ".join(text.split()), quote=False) for text in (turn.speaker, turn.text))
        voice_tag = f"<v {voice}>" if voice else ""
        notes = {
            name: value
            for name, value in turn.notes._replace(view=None)._asdict().items()
            if value != getattr(TurnNotes(), name)
        }
        if estimate and notes:
            blocks.append(_TURN_NOTES + json.dumps(notes).replace(">", "\\u003e"))
        blocks.append(f"{_timestamp(turn.start)} --> {_timestamp(turn.end)}\n{voice_tag}{words}")
    return "\n\n".join(blocks) + "\n"


def estimate_in(opening: str) -> EstimateLabel | None:
    """Returns the label in the start of a file's text, if it has one."""
    label, estimator = _LABEL.search(opening), _ESTIMATOR.search(opening)
    return EstimateLabel(label[1], int(label[2] or 100) / 100, estimator[1] if estimator else "") if label else None


def _timestamp(seconds: float) -> str:
    minutes, thousandths = divmod(round(1000 * max(seconds, 0)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"


def read(path: Path) -> list[Turn]:
    text = read_text(path)
    lines = text.split("\n")
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    timings = _timing_lines(lines, is_vtt)
    if not timings and not is_vtt and text.strip():
        name = "SRT" if path.suffix.lower() == ".srt" else "WebVTT"
        raise FileError(path, f"this is not {name}, or it is cut off: it has no cue with times.")
    _check_ending(path, lines, timings)
    cues = []
    for index, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        body = _cue_text(lines[index + 1 : following], is_vtt, is_last=following == len(lines))
        if sum(map(len, body)) > _LONGEST_CUE:
            cause = f"a cue holds more than {_LONGEST_CUE:,} characters, which is the limit. Split it."
            raise FileError(path, cause, f"line {index + 1}")
        notes = _notes_in(lines[max(index - 2, 0)])
        cues.append(SubtitleCue(*_interval(path, lines[index], index + 1), "\n".join(body), notes=notes))
    return turns_of(cues)


def _notes_in(line: str) -> TurnNotes:
    """Returns the notes on a turn that a line holds. A remark that only looks like them holds none."""
    if line.startswith(_TURN_NOTES):
        with suppress(ValueError, TypeError, OverflowError, RecursionError):
            notes = TurnNotes(**json.loads(line.removeprefix(_TURN_NOTES)))
            watched, face, moment, size, alternative, _, in_doubt = notes
            shares = [float(share) for share in (moment, *face)]
            is_box = (len(face), len(size)) in ((0, 0), (4, 2)) and all(0 <= share <= 1 for share in shares)
            if is_box and isinstance(alternative, str | None):
                size = tuple(map(int, size))
                return TurnNotes(bool(watched), tuple(shares[1:]), shares[0], size, alternative, None, bool(in_doubt))
    return TurnNotes()


def _timing_lines(lines: list[str], is_vtt: bool) -> list[int]:
    """Returns the positions of the lines that are meant as a cue's times, whether or not they can be read."""

    def is_timing(index: int, line: str) -> bool:
        if _LIKE_TIMING.match(line):
            return True
        # WebVTT forbids an arrow in the words, and SRT does not.
        return is_vtt and "-->" in line and not lines[index - 1].strip() and not _REMARK.match(line)

    with_clock_times = [index for index, line in enumerate(lines) if is_timing(index, line)]
    return with_clock_times or [index for index, line in enumerate(lines) if _TIMING.fullmatch(line.rstrip())]


def _cue_text(lines: list[str], is_vtt: bool, is_last: bool) -> list[str]:
    """Returns a cue's own lines among those between its times and the next cue's."""
    if not is_last and lines and lines[-1].strip().isdecimal() and (len(lines) > 1 or not is_vtt):
        lines = lines[:-1]  # the next cue's number
    if is_vtt:  # its cues end at an empty line, which in SRT may turn up inside the words
        for index, line in enumerate(lines):
            if not line or (index and not line.strip()):  # rolling captions open with a line of one space
                return lines[:index]
    return lines


def _check_ending(path: Path, lines: list[str], timings: list[int]) -> None:
    """Raises FileError if the file stops in the middle of a cue's times."""
    last = max((index for index, line in enumerate(lines) if line.strip()), default=0)
    before = lines[last - 1].strip() if last else ""
    opens_cue = not before or (before.isdecimal() and not lines[last - 2].strip())
    unended = last == len(lines) - 1 and last in timings[-1:]
    if unended or (opens_cue and _CUT_TIMING.fullmatch(lines[last].strip())):
        raise FileError(path, "the file is cut off in the middle of a cue's times.", f"line {last + 1}")


def _interval(path: Path, line: str, number: int) -> tuple[float, float]:
    """Returns the start and the end in a line of times."""
    timing = _TIMING.match(line)
    # Some programs put a colon before the milliseconds.
    times = [parse_time(re.sub(r":(\d{3})$", r".\1", time)) for time in timing.groups()] if timing else [None, None]
    start, end = times
    if start is None or end is None or not start <= end < limits.SECONDS:
        cause = f'"{line.strip()[:60]}" is not a start and a later end. Write 00:00:01.000 --> 00:00:04.000.'
        raise FileError(path, cause, f"line {number}")
    return start, end
