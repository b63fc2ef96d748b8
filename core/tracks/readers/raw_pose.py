"""What the pose readers share: a pose in its file's own units and axes, and the parsing of rows of numbers."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.text import parse_number
from cuelens.core.tracks.pose import PoseTrack, Series
from cuelens.core.tracks.skeleton import UP_AXES, likely_units, likely_up, metres_per_unit, z_up

_SAMPLES = 2000  # of each person, from which the units and the up axis are worked out
# Missing values, with the ways in which Windows C libraries print NaN and infinity.
_MISSING = re.compile(r"|[-+]?(nan(\(\w*\))?|inf|1[.,]#\w+)|#?n/?a|null|none", re.IGNORECASE)


@dataclass(frozen=True)
class RawPose:
    """What a pose reader returns: the people as the file has them, and what its format says of their axes."""

    # In the file's own units and axes. All have the same joints, unless the file states its units and its up axis.
    people: list[PoseTrack]
    units: str = ""  # where the file states them
    ups: tuple[str, ...] = UP_AXES  # the axes that can be up, the usual one first
    has_floor: bool = False  # whether the format usually has the floor at height 0

    def upright(self, units: str | None, up: str | None) -> list[PoseTrack]:
        """Returns the people in metres with Z up.

        Units and an up axis that are given outrank the file's. What neither gives is worked out from the body.
        """
        if not self.people:
            return []
        names = self.people[0].names
        alike = [person.joints for person in self.people if person.names == names]
        seen = [joints[np.isfinite(joints).any(axis=(1, 2))] for joints in alike]
        sample = np.concatenate([joints[:: len(joints) // _SAMPLES + 1] for joints in seen])
        units = units or self.units or likely_units(sample, names)
        scale = np.float32(metres_per_unit(units, sample, names))
        up, is_guessed = (up, False) if up else likely_up(sample * scale, names, self.ups, self.has_floor)
        return [
            replace(person, joints=z_up(person.joints, up) * scale, units=units, up=up, up_is_guessed=is_guessed)
            for person in self.people
        ]


def numbers_of(path: Path, cells: list[str], line: int) -> Series:
    """Returns a row's numbers, which may have decimal points or commas. A missing value is NaN."""
    try:
        return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
    except ValueError:
        numbers = [np.nan if _MISSING.fullmatch(cell) else parse_number(cell) for cell in cells]
    if None in numbers:
        raise FileError(path, f"{cells[numbers.index(None)][:40]!r} is not a number.", f"line {line}")
    return np.array(numbers)
