"""Reads and writes RTTM speaker turns, the format of pyannote and the NIST tools. A file may hold many recordings.

An estimate names its models in the sixth field of each line, as "estimated:MODELS". That field is for words, which
scorers pass over, whereas some of them refuse a comment.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import Turn
from cuelens.core.text import parse_number
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.estimates import EstimateLabel

_OTHER_TYPES = frozenset(  # of line, beside SPEAKER
    {
        "SEGMENT",
        "NOSCORE",
        "NO_RT_METADATA",
        "LEXEME",
        "NON-LEX",
        "NON-SPEECH",
        "FILLER",
        "EDIT",
        "IP",
        "SU",
        "CB",
        "A/P",
        "SPKR-INFO",
    }
)
_LABEL = "estimated:"


def to_rttm(turns: Iterable[Turn], recording: str, estimate: EstimateLabel | None) -> str:
    """Returns the text of an RTTM file. One speaker's turns that touch become one."""
    stretches: dict[str, list[list[float]]] = {}
    for turn in sorted(turns, key=lambda turn: turn.start):
        spans = stretches.setdefault(_one_word(turn.speaker), [])
        if spans and turn.start <= spans[-1][1] + 1e-3:
            spans[-1][1] = max(spans[-1][1], turn.end)
        else:
            spans.append([turn.start, turn.end])
    name = _one_word(recording)
    label = _LABEL + _one_word(estimate.models.replace(" + ", "+")) if estimate else "<NA>"
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} {label} <NA> {speaker} <NA> <NA>\n"
        for (start, end), speaker in sorted((span, speaker) for speaker, spans in stretches.items() for span in spans)
    )


def estimate_in(opening: str) -> EstimateLabel | None:
    """Returns the label in the start of a file's text, if it has one."""
    label = re.search(rf"\s{_LABEL}(\S+)", opening)
    return EstimateLabel(label[1].replace("+", " + ")) if label else None


def _one_word(text: str) -> str:
    return "_".join(text.split()) or "<NA>"


def read(path: Path, recording: str | None = None) -> list[Turn]:
    """Returns the turns of the named recording. By default that is the one named like the file, or the only one."""
    by_name = recordings(path)
    # One file often holds a whole corpus, so pick the recording by name.
    if name := recording_named(list(by_name), recording or path.stem):
        return by_name[name]
    if not by_name or (recording is None and len(by_name) == 1):
        return next(iter(by_name.values()), [])
    listed = ", ".join(list(by_name)[:8])
    if recording is None:
        raise FileError(path, f"it holds several recordings ({listed}). Name the file or the clip after one.")
    raise FileError(path, f'it has no recording "{recording}", only {listed}.')


def recordings(path: Path) -> dict[str, list[Turn]]:
    """Returns the turns of every recording in a file, by its name."""
    limits.check_size(path, limits.SPEECH_BYTES)
    by_name: dict[str, list[Turn]] = {}
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines, 1):
        cells = line.split()
        if not cells or cells[0].startswith((";", "#")) or cells[0].upper() in _OTHER_TYPES:
            continue
        # Some writers stop at the speaker. On a last line with no end, that name may be cut short.
        if cells[0].upper() != "SPEAKER" or len(cells) < (9 if number == len(lines) else 8):
            raise FileError(path, "this is not a whole RTTM line. The file may be cut off.", f"line {number}")
        # A recording named after a file can have spaces in it. Then <NA> <NA> shows where the times are.
        start_column = next((n - 2 for n in range(5, len(cells) - 3) if cells[n] == cells[n + 1] == "<NA>"), 3)
        start, length = parse_number(cells[start_column]), parse_number(cells[start_column + 1])
        if start is None or length is None or length < 0 or abs(start) + length > limits.SECONDS:
            cause = f'"{cells[start_column]} {cells[start_column + 1]}" is not a start and a length in seconds.'
            raise FileError(path, cause, f"line {number}")
        speaker = " ".join(cells[start_column + 4 : max(start_column + 5, len(cells) - 2)])
        turn = Turn(start, round(start + length, 9), "" if speaker == "<NA>" else speaker)
        by_name.setdefault(" ".join(cells[1 : start_column - 1]), []).append(turn)
    return by_name


def recording_named(names: list[str], wanted: str) -> str | None:
    """Returns the recording of this name, or the only one whose name is whole words of it: dev00 for ami_dev00."""
    if wanted in names:
        return wanted
    wanted_words = _words(wanted)
    matches = [name for name in names if _words(name) == wanted_words]
    # A bare number could be part of any name.
    matches = matches or [name for name in names if _words(name) in wanted_words and re.search(r"[^\W\d_]", name)]
    return matches[0] if len(matches) == 1 else None


@lru_cache(maxsize=2**14)  # an import asks about each of a corpus's recordings for every clip
def _words(name: str) -> str:
    """Returns a name's words in lower case, with a space on both sides of each, and without a media file's ending."""
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"\.(wav|flac|mp[34])$", "", name.casefold()))) + " "
