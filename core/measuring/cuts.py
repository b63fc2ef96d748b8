"""Finds the cuts in a video, from thumbnails of its frames.

A cut is a step from one thumbnail to the next that stands out from the steps around it, and after which the earlier
picture does not come back. Fast motion, fades and dissolves change the picture over many steps, so none stands out. A
light that is switched on leaves the edges where they were, and after a flash the picture comes back.
"""

from collections.abc import Sequence

import numpy as np

from .thumbnails import PictureChange, Plane, SmallFrame, difference, pixel_change

_SHORTEST_SHOT = 0.1  # seconds. Less than this at either end of a clip is a slip in trimming it
_LONGEST_FLASH = 0.45  # seconds
_SAME_CUT = 0.21  # seconds within which two steps are one cut, such as one through a white frame
_STEPS_AROUND = 5  # on each side, which say how much the picture usually changes there
_KEPT_AROUND = 9  # thumbnails on each side of the step that is being judged; they outlast the longest flash

_LEAST_CHANGE = 0.15  # of the pixels' values, over the contrast
_LEAST_JUMP = 1.0  # how many times the usual change
_LEAST_FADING = 0.15  # the share of a step's change that its neighbours must continue, for it to be part of a fade
_LEAST_NOVELTY = 0.62  # see `_novelty`. Cuts between scenes give 0.9 or more, and captions and sudden moves under 0.6
# Less will do where little else moves, as when another person sits before the same wall.
_LEAST_NOVELTY_IN_CALM, _JUMP_FROM_CALM = 0.5, 8
_COLOUR_WEIGHT = 0.7
_WHOLE_AREA = 0.6  # a change to less of the picture than this counts for less


class CutFinder:
    """Takes a video's thumbnails in order, and keeps only the last few. `finish` returns the times of the cuts."""

    def __init__(self) -> None:
        self._frames: dict[int, SmallFrame] = {}  # by their position among all
        # A step goes by the position of the thumbnail that it leads to.
        self._changes: dict[int, float] = {}
        self._differences: dict[int, PictureChange] = {}
        self._count = 0
        self.steps: list[float] = []  # the times of the cuts so far, even of those at the clip's very ends

    def add(self, frame: SmallFrame) -> None:
        at, self._count = self._count, self._count + 1
        self._frames[at] = frame
        if at:
            self._changes[at] = pixel_change(self._frames[at - 1], frame)
        self._judge(at - _KEPT_AROUND)
        for kept in (self._frames, self._changes, self._differences):
            kept.pop(at - 2 * _KEPT_AROUND, None)

    def finish(self, start: float, end: float) -> list[float]:
        """`start` and `end` are the clip's. A cut's time is that of the first thumbnail after it."""
        for step in range(self._count - _KEPT_AROUND, self._count):
            self._judge(step)
        return [time for time in self.steps if start + _SHORTEST_SHOT < time < end - _SHORTEST_SHOT / 2]

    def _judge(self, step: int) -> None:
        if step < 1 or (self.steps and self._frames[step].time - self.steps[-1] < _SAME_CUT):
            return
        if self._is_cut(step):
            self.steps.append(self._frames[step].time)

    def _is_cut(self, step: int) -> bool:
        change = self._changes[step]
        if change < _LEAST_CHANGE * (max(self._frames[at].contrast for at in (step - 1, step)) + 8):
            return False
        sides = [
            [other for away in range(1, _STEPS_AROUND + 1) if (other := step + side * away) in self._changes]
            for side in (-1, 1)
        ]
        usual_change = _usual([[self._changes[other] for other in side] for side in sides])
        if change < _LEAST_JUMP * usual_change or self._is_in_fade(step):
            return False
        if _novelty(self._difference(step), PictureChange(0, 0, 0)) < _LEAST_NOVELTY_IN_CALM / 2:
            return False  # it is no cut whatever is usual, and that takes long to work out
        around = [[self._difference(other) for other in side] for side in sides]
        usual = PictureChange(*(_usual([[other[part] for other in side] for side in around]) for part in range(3)))
        least = _LEAST_NOVELTY_IN_CALM if change >= _JUMP_FROM_CALM * usual_change else _LEAST_NOVELTY
        return _novelty(self._difference(step), usual) >= least and not self._comes_back(step, usual)

    def _difference(self, step: int) -> PictureChange:
        if step not in self._differences:
            self._differences[step] = difference(self._frames[step - 1], self._frames[step])
        return self._differences[step]

    def _is_in_fade(self, step: int) -> bool:
        """Returns whether a step is one of three in a row that take the pixels the same way."""

        def shift_at(other: int) -> Plane:
            return (self._frames[other].rgb.astype(np.float32) - self._frames[other - 1].rgb).ravel()

        shift = shift_at(step)
        goes_along = [
            other in self._changes and float(shift_at(other) @ shift) > _LEAST_FADING * float(shift @ shift)
            for other in range(step - 2, step + 3)
        ]
        return any(all(goes_along[first : first + 3]) for first in range(3))

    def _comes_back(self, step: int, usual: PictureChange) -> bool:
        """Returns whether a frame soon after the step shows the same as one just before it, as around a flash."""
        earlier = [frame for at, frame in self._frames.items() if at < step]
        later = [frame for at, frame in self._frames.items() if at >= step]
        pairs = [(earlier[-1], frame) for frame in later[1:]] + [(frame, later[0]) for frame in earlier[:-1]]
        is_recoloured = self._difference(step).colours > 0.6
        for first, second in pairs:
            if second.time - first.time <= _LONGEST_FLASH:
                across = difference(first, second)
                # In fast motion, only the colours are still the same after a flash.
                if _novelty(across, usual) < _LEAST_NOVELTY / 2 or (is_recoloured and across.colours < 0.15):
                    return True
        return False


def _novelty(found: PictureChange, usual: PictureChange) -> float:
    """Returns how much more two frames differ than is usual. Colours count only as far as the edges differ too."""
    edges = (found.edges - usual.edges) / max(1 - usual.edges, 0.5)
    colours = min(found.edges, max(0.0, found.colours - usual.colours))
    return (edges + _COLOUR_WEIGHT * colours) * min(1.0, found.area / _WHOLE_AREA)


def _usual(sides: Sequence[Sequence[float]]) -> float:
    """Returns a usual value of the steps on both sides of one. On each, the highest is left out: it may be a cut."""
    levels = [sorted(side)[-2] for side in sides if len(side) > 1]
    return sum(levels) / len(levels) if levels else 0.0
