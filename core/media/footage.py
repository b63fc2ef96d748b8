"""A view's pictures on its clip's clock."""

from dataclasses import dataclass
from pathlib import Path

from cuelens.core.records import Clip

from .container import SOUND_ENDINGS
from .index import FrameIndex


@dataclass(frozen=True, eq=False)
class Footage:
    """The pictures of one view."""

    path: Path
    index: FrameIndex
    offset: float  # clip time = the video's own time + offset

    @property
    def end(self) -> float:
        return self.offset + self.index.duration

    def covers(self, time: float) -> bool:
        return self.offset - 1e-6 <= time < self.end

    def frame_at(self, time: float) -> int:
        return self.index.frame_at(time - self.offset)

    def time_of(self, frame: int) -> float:
        return float(self.index.times[frame]) + self.offset

    def middle_of(self, frame: int) -> float:
        """Halfway through its time on screen, which no rounding of an offset moves into another frame."""
        return (self.time_of(frame) + (self.time_of(frame + 1) if frame + 1 < len(self.index.times) else self.end)) / 2


def cameras_of(clip: Clip | None) -> list[int]:
    """The views that should have a picture, going by their names."""
    views = clip.views if clip else ()
    return [at for at, view in enumerate(views) if (view.path or Path(view.named)).suffix.lower() not in SOUND_ENDINGS]
