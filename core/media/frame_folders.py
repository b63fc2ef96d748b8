"""Treats a folder of numbered pictures as a video, as some benchmarks supply their clips.

FFmpeg's concat demuxer plays the pictures from a list, so everything that decodes a video decodes such a folder too.
"""

import os
import re
from collections import defaultdict
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.text import parse_number

PICTURE_ENDINGS = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp"})
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_RATE_IN_NAME = re.compile(r"(?<![0-9.])([0-9]{1,3}(?:\.[0-9]+)?)fps|fps[_=-]?([0-9]{1,3}(?:\.[0-9]+)?)", re.I)
_RATE_FILE = "fps.txt"
HOW_TO_SET_RATE = (
    f"Set the rate in the clip's Tracks dialog, or write it in a file {_RATE_FILE} in that folder or the one above."
)
RATES = (0.001, 1000.0)  # the least and the most that a folder may have
_MAX_STRAYS = 1  # pictures in a folder that are no frames, such as a cover
_MOST_SAMPLED = 128  # a folder with more frames than this is taken to hold all of its video's
_SAMPLED_RATE, _FULL_RATE = 1.0, 25.0


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - it never raises


def frame_names(folder: Path) -> list[str]:
    """Returns the names of a folder's frames in the order of their numbers, or none if it is no folder of frames.

    Frames are pictures whose names differ only in one number. If two numbers vary, the folder may hold several clips.
    """
    series: dict[str, list[str]] = defaultdict(list)
    try:
        names = os.listdir(folder)  # noqa: PTH208 - a folder may hold 100,000 frames
    except (OSError, ValueError):
        return []
    for name in names:
        if name[name.rfind(".") :].lower() in PICTURE_ENDINGS and not name.startswith("."):
            series[_NUMBER.sub("0", name)].append(name)
    frames = max(series.values(), key=len, default=[])
    numbers = {name: tuple(map(float, _NUMBER.findall(name))) for name in frames}
    strays = sum(map(len, series.values())) - len(frames)
    if not frames or not numbers[frames[0]] or strays > min(_MAX_STRAYS, len(frames) - 1):
        return []
    frames.sort(key=numbers.__getitem__)
    # A second number that rises with the first, such as the frame's time, is no sign of another clip.
    varying = [set(column) for column in zip(*numbers.values(), strict=True) if len(set(column)) > 1]
    return frames if not varying or len(varying[0]) == len(frames) else []


def stated_rate(folder: Path) -> float | None:
    """Returns the frames per second that is given for the folder or for one of the two above it.

    It is the number in a file fps.txt, or else that in a name such as frames_fps3.
    """
    for holder in (folder, folder.parent, folder.parent.parent):
        if rate := _rate_in_file(holder / _RATE_FILE):
            return rate
    for name in reversed(folder.parts[-3:]):
        if (match := _RATE_IN_NAME.search(name)) and (rate := float(match[1] or match[2])):
            return rate
    return None


def _rate_in_file(path: Path) -> float | None:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            rate = parse_number(file.read(40).lower().replace("fps", "").strip())
    except (OSError, ValueError):
        return None
    return rate if rate and RATES[0] <= rate <= RATES[1] else None


def frame_rate(folder: Path, frame_count: int) -> float:
    """Returns the frames per second at which a folder plays. Pictures store none, so it is assumed if not stated."""
    return stated_rate(folder) or (_SAMPLED_RATE if frame_count <= _MOST_SAMPLED else _FULL_RATE)


def assumed_rate_note(folder: Path) -> str:
    """Returns the sentence that tells the user at what rate a folder plays, and how to give the true one."""
    rate = frame_rate(folder, len(frame_names(folder)))
    return f"a folder of frames has no rate, so its times assume {rate:g} per second. {HOW_TO_SET_RATE}"


def playlist(folder: Path, first: int) -> bytes:
    """Returns the list from which FFmpeg plays a folder's frames from `first` on. Raises FileError if it has none."""
    names = frame_names(folder)
    if not names or re.search(r"[\r\n]", f"{folder}{names[0]}"):
        raise FileError(folder, "this folder holds no frames, which are pictures numbered as 001.jpg and 002.jpg are.")
    rate = frame_rate(folder, len(names))
    lines = ["ffconcat version 1.0"]
    for name in names[first:]:
        quoted = f"{folder.absolute()}/{name}".replace("'", r"'\''")
        lines.append(f"file 'file:{quoted}'\noption pattern_type none\nduration {1 / rate:.6f}")
    return os.fsencode("\n".join(lines) + "\n")
