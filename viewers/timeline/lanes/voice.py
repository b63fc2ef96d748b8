"""The line that sums up each speaker's voice. The voice's plots and its pauses are lanes as any track's are."""

from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from cuelens.core.tracks.kinds.voice import Voice
from cuelens.viewers.common import theme
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import Lane, LaneContext, LaneSection, TrackLane, draw_words


def build_lanes(context: LaneContext) -> list[Lane]:
    scene = context.scene
    return [] if scene.plain else [VoiceSummaryLane(context, track) for track in scene.tracks.of_kind(Voice)]


class VoiceSummaryLane(TrackLane):
    """Says how high, how fast and how loudly each speaker talks in the clip."""

    title = "Voices"
    section = LaneSection.SOUND
    height = 13

    def __init__(self, context: LaneContext, track: Voice) -> None:
        super().__init__(context, track.file)
        lines = _summaries(track, context.scene.duration) or ["No speech by one voice alone was found"]
        self.words = "  ·  ".join(lines)
        self.about = "\n".join([*lines, context.scene.tracks.estimates[track.file.path].words])

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        painter.setFont(theme.font(10))
        draw_words(painter, box, theme.colour("muted"), self.words)


@lru_cache(maxsize=1)
def _summaries(track: Voice, duration: float) -> list[str]:
    """This is cached, since lanes are built anew at every step."""
    return track.summaries(0, duration)
