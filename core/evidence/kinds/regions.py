"""Plans the passes that mask one region in every frame: large ones first, then small ones within them."""

from cuelens.core.evidence.marks import places_to_refine
from cuelens.core.evidence.records import Evidence, Omission, PlannedPass
from cuelens.core.inference.message import Region

from .base import PicturePlanner, inside

# The first regions are half as wide and high as the picture, and overlap by half. Were they a plain grid, something on
# one of its lines would never be hidden whole, and would seem not to matter.
_COARSE_NAMES = (
    ("top left", "top middle", "top right"),
    ("middle left", "centre", "middle right"),
    ("bottom left", "bottom middle", "bottom right"),
)
_QUARTERS = [(left, top, left + 0.5, top + 0.5) for top in (0, 0.5) for left in (0, 0.5)]
_SPLIT_AT_LEVEL = {1: 2, 2: 1}  # how many regions of the level before are split into quarters


class RegionPlanner(PicturePlanner):
    """Masks nine overlapping regions, then the quarters of those that mattered most, and then quarters again."""

    finest_level = max(_SPLIT_AT_LEVEL)

    def omissions(self) -> list[PlannedPass]:
        return [
            self._region(name, inside(self.visible, (column / 4, row / 4, column / 4 + 0.5, row / 4 + 0.5)), 0)
            for row, names in enumerate(_COARSE_NAMES)
            for column, name in enumerate(names)
        ]

    @property
    def most_refinements(self) -> int:
        return len(_QUARTERS) * sum(_SPLIT_AT_LEVEL.values())

    def refinements(self, evidence: Evidence, level: int) -> list[PlannedPass]:
        boxes: list[Region] = []
        for omission in places_to_refine(evidence, level - 1):
            if omission.box and not any(_overlap(omission.box, box) for box in boxes):
                boxes.append(omission.box)
        quarters = [inside(box, quarter) for box in boxes[: _SPLIT_AT_LEVEL[level]] for quarter in _QUARTERS]
        return [self._region(_name_of(quarter), quarter, level) for quarter in quarters]

    def _region(self, name: str, box: Region, level: int) -> PlannedPass:
        return self.masked_throughout(Omission(name, *self.span_of(self.frames), box, level), [box])


def _name_of(box: Region) -> str:
    left, top, right, bottom = (round(100 * side) for side in box)
    return f"{left}-{right}% across, {top}-{bottom}% down"


def _overlap(first: Region, second: Region) -> bool:
    return all(min(first[axis + 2], second[axis + 2]) - max(first[axis], second[axis]) > 1e-3 for axis in (0, 1))
