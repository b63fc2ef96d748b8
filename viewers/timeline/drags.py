"""What the pointer holds on a track's lane: the whole track, or one edge of a turn."""

from dataclasses import dataclass

from cuelens.core.records import TrackFile, Turn
from cuelens.viewers.state.speaker_editor import with_edge_at

_SLIDE_PIXELS, _EDGE_PIXELS = 8, 3  # a press that strays less than this is a click


@dataclass
class Grab:
    file: TrackFile
    x: float
    moved: bool = False

    def reaches(self, x: float) -> bool:
        """Whether it has become a drag."""
        self.moved |= abs(x - self.x) >= _SLIDE_PIXELS
        return self.moved


@dataclass
class Edge:
    turn: Turn
    file: TrackFile
    is_end: bool
    x: float
    span: tuple[float, float] | None = None  # the turn's, once it has been dragged

    def drag(self, x: float, time: float) -> None:
        if self.span or abs(x - self.x) >= _EDGE_PIXELS:
            self.span = with_edge_at(self.turn, self.is_end, time)
