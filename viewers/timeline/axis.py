"""Converts between clip time and the timeline's pixels."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class TimeAxis:
    """The seconds in view, and the pixels that they cover. The timeline makes one for each paint and each event."""

    start: float
    end: float
    left: float
    right: float

    @property
    def scale(self) -> float:
        """Pixels a second."""
        return max(self.right - self.left, 1) / max(self.end - self.start, 1e-6)

    def x(self, seconds: float) -> float:
        return self.left + (seconds - self.start) * self.scale

    def time(self, x: float) -> float:
        return self.start + (x - self.left) / self.scale

    def clip_time(self, x: float, duration: float) -> float:
        """Returns the time at x as an edit stores it: within the clip, and in hundredths of a second."""
        return round(min(max(self.time(x), 0.0), duration), 2)

    def ticks(self, apart: float = 70) -> tuple[list[float], float]:
        """Returns round times at least `apart` pixels from each other, and the step between them."""
        steps = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
        step = next(
            (step for step in steps if step * self.scale >= apart),
            3600 * math.ceil(apart / self.scale / 3600),
        )
        return [n * step for n in range(math.ceil(self.start / step), math.floor(self.end / step) + 1)], step
