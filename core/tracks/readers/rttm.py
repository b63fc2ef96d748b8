"""RTTM speaker turns, as pyannote and the NIST tools write them."""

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

_OTHER_TYPES = frozenset(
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


def written(turns: Iterable[Turn], recording: str, estimate: EstimateLabel | None) -> str:
    """One speaker's turns that touch become one.

    The models are named in the field for words, which scorers pass over. Some of them refuse a comment.
    """
    stretches: dict[str, list[list[float]]] = {}
    for turn in sorted(turns, key=lambda turn: turn.start):
        own = stretches.setdefault(_one_word(turn.speaker), [])
        if own and turn.start <= own[-1][1] + 1e-3:
            own[-1][1] = max(own[-1][1], turn.end)
        else:
            own.append([turn.start, turn.end])
    name, label = _one_word(recording), _LABEL + _one_word(estimate.models.replace(" + ", "+")) if estimate else "<NA>"
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {end - start:.3f} {label} <NA> {speaker} <NA> <NA>\n"
        for (start, end), speaker in sorted((span, speaker) for speaker, spans in stretches.items() for span in spans)
    )


def estimate_in(opening: str) -> EstimateLabel | None:
    found = re.search(rf"\s{_LABEL}(\S+)", opening)
    return EstimateLabel(found[1].replace("+", " + ")) if found else None


def _one_word(text: str) -> str:
    return "_".join(text.split()) or "<NA>"


def read(path: Path, recording: str | None = None) -> list[Turn]:
    found = recordings(path)
    # One file often holds a whole corpus, so pick the recording by name.
    if name := recording_named(list(found), recording or path.stem):
        return found[name]
    if not found or (recording is None and len(found) == 1):
        return next(iter(found.values()), [])
    listed = ", ".join(list(found)[:8])
    if recording is None:
        raise FileError(path, f"it holds several recordings ({listed}). Name the file or the clip after one.")
    raise FileError(path, f'it has no recording "{recording}", only {listed}.')


def recordings(path: Path) -> dict[str, list[Turn]]:
    limits.check_size(path, limits.SPEECH_BYTES)
    found: dict[str, list[Turn]] = {}
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines, 1):
        cells = line.split()
        if not cells or cells[0].startswith((";", "#")) or cells[0].upper() in _OTHER_TYPES:
            continue
        # Some writers stop at the speaker. On a last line with no end, that name may be cut short.
        if cells[0].upper() != "SPEAKER" or len(cells) < (9 if number == len(lines) else 8):
            raise FileError(path, "this is not a whole RTTM line. The file may be cut off.", f"line {number}")
        # A recording named after a file can have spaces in it. Then <NA> <NA> shows where the times are.
        at = next((n - 2 for n in range(5, len(cells) - 3) if cells[n] == cells[n + 1] == "<NA>"), 3)
        start, length = parse_number(cells[at]), parse_number(cells[at + 1])
        if start is None or length is None or length < 0 or abs(start) + length > limits.SECONDS:
            cause = f'"{cells[at]} {cells[at + 1]}" is not a start and a length in seconds.'
            raise FileError(path, cause, f"line {number}")
        speaker = " ".join(cells[at + 4 : max(at + 5, len(cells) - 2)])
        turn = Turn(start, round(start + length, 9), "" if speaker == "<NA>" else speaker)
        found.setdefault(" ".join(cells[1 : at - 1]), []).append(turn)
    return found


def recording_named(names: list[str], wanted: str) -> str | None:
    """The recording of this name, or the only one whose name is whole words of it: dev00 for ami_dev00."""
    if wanted in names:
        return wanted
    whole = _words(wanted)
    fitting = [name for name in names if _words(name) == whole]
    # A bare number could be part of any name.
    fitting = fitting or [name for name in names if _words(name) in whole and re.search(r"[^\W\d_]", name)]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=2**14)  # an import asks about each of a corpus's recordings for every clip
def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"\.(wav|flac|mp[34])$", "", name.casefold()))) + " "
