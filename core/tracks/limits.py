"""The limits on the size of a track file, and the checks that readers make before they allocate anything large."""

from pathlib import Path

from cuelens.core.errors import FileError

MEGABYTE = 1 << 20
SPEECH_BYTES = 128 * MEGABYTE
POSE_TEXT_BYTES = 512 * MEGABYTE
ARRAY_BYTES = 2048 * MEGABYTE
PICKLE_BYTES = 32 * MEGABYTE
ARRAYS = 1000  # in one .npz
JOINTS = 2000  # in one frame
PEOPLE = 32
POSITIONS = 100_000_000  # frames times joints
VALUES = 200_000_000  # in one file of signals
NESTING = 200
SECONDS = 1e10  # leaves room for times counted from 1970
PAUSE_SECONDS = 86_400.0  # between two samples
RATES = (0.01, 100_000.0)  # the lowest and the highest, in samples a second


def check_size(path: Path, most: int | None = None) -> int:
    """Returns a file's size in bytes. Raises FileError if it is missing, or larger than `most`."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise FileError.from_os(path, error) from error
    if most is not None and size > most:
        raise FileError(path, f"it is larger than {most // MEGABYTE:,} MB, the limit for such a file. Split it.")
    return size


def check_positions(path: Path, frames: int, joints: int, people: int = 1) -> None:
    """Raises FileError if a pose has too many people, joints, or frames times joints."""
    if people > PEOPLE:
        raise FileError(path, f"it would hold {people:,} people, and the limit is {PEOPLE}.")
    if joints > JOINTS:
        raise FileError(path, f"it has {joints:,} points a frame, and the limit is {JOINTS:,}. Save the joints alone.")
    if frames * joints > POSITIONS:
        cause = f"{frames:,} frames of {joints:,} joints are past the limit of {POSITIONS:,} positions. Split it."
        raise FileError(path, cause)


def check_values(path: Path, count: int) -> None:
    """Raises FileError if a table or a file of signals holds too many values."""
    if count > VALUES:
        raise FileError(path, f"it holds {count:,} values, and the limit is {VALUES:,}. Split it.")


def check_nesting(path: Path, depth: int) -> None:
    """Raises FileError if a file's structure is nested too deeply."""
    if depth > NESTING:
        raise FileError(path, f"it is nested more than {NESTING} levels deep, the limit for a track.")
