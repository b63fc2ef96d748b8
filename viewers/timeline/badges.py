"""The badges at the right end of a track's lane: its offset with a reset, or that how it is read is a guess."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from cuelens.core.records import TrackFile
from cuelens.core.tracks.kinds.tables import TableTrack
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.common import theme

from .lane import Lane, LaneContext, PointerTarget

_HEIGHT = 15
_FONT_PIXELS = 11


class Badge(NamedTuple):
    """One badge, placed on its lane."""

    box: QRectF
    text: str
    ink: str  # a colour of the theme
    target: PointerTarget


def badges_of(boxes: list[tuple[Lane, QRectF]], context: LaneContext) -> list[Badge]:
    """Returns the badges of these lanes, placed from the right. A file's badges stand on the first of its lanes."""
    metrics = QFontMetrics(theme.font(_FONT_PIXELS))
    badges, done = [], set[TrackKey]()
    for lane, box in boxes:
        right = box.right() - 1
        for file in lane.files:
            if track_key(file) in done:
                continue
            done.add(track_key(file))
            prefix = f"{file.path.name}: " if len(lane.files) > 1 else ""
            for text, ink, target in reversed(list(_contents(file, prefix, context))):
                width = metrics.horizontalAdvance(text) + 12
                badges.append(Badge(QRectF(right - width, box.top(), width, _HEIGHT), text, ink, target))
                right -= width + 3
    return badges


def draw_badge(painter: QPainter, badge: Badge) -> None:
    painter.setFont(theme.font(_FONT_PIXELS))
    painter.setBrush(theme.colour("panel"))
    painter.setPen(QPen(theme.colour(badge.ink if badge.target.click else "line"), 1))
    painter.drawRoundedRect(badge.box.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
    painter.setPen(theme.colour(badge.ink))
    painter.drawText(badge.box, Qt.AlignmentFlag.AlignCenter, badge.text)


def _contents(file: TrackFile, prefix: str, context: LaneContext) -> Iterator[tuple[str, str, PointerTarget]]:
    """Yields the text, ink and target of each of a file's badges, from left to right."""
    alignment, tracks, name = context.alignment, context.scene.tracks, file.path.name
    imported = alignment.imported(file).offset
    is_moved, is_chosen = abs(file.offset - imported) > 1e-6, track_key(file) == alignment.chosen
    if is_moved or is_chosen:
        text = f"{prefix}offset {file.offset:+.2f} s"
        if is_moved and imported:
            text += f" (moved {file.offset - imported:+.2f})"
        yield text.replace(" -", " −"), "text", PointerTarget(f"The offset of {name}", drag=context.slide_of(file))
    if alignment.sliding and is_chosen:
        yield "Esc cancels", "muted", PointerTarget("")
    elif is_moved:
        reset = PointerTarget(f"Back to {imported:+.2f} s, as imported", partial(alignment.reset, file))
        yield "Reset", "accent", reset
    if not file.verified:
        why = f"Where {name} starts in this clip is a guess. Click if it lines up, or drag the lane to mend it."
        yield f"{prefix}Unverified alignment: confirm", "warning", PointerTarget(why, partial(alignment.confirm, file))
    if isinstance(table := tracks.track_of(file), TableTrack) and not table.timed:
        yield f"{prefix}Rate is a guess: set it in Tracks (T)", "warning", PointerTarget(table.about)
    with_files = zip(tracks.people, tracks.people_from, strict=True)
    bodies = [person for person, source in with_files if track_key(source) == track_key(file)]
    if any(person.rate_is_guessed for person in bodies):
        why = f"{name} states no rate, and its video's length does not settle it."
        yield f"{prefix}Rate is a guess: set it in Tracks (T)", "warning", PointerTarget(why)
    if any(person.up_is_guessed for person in bodies):
        why = f"{name} does not say which way is up, and the body does not show whether it stands or lies."
        yield f"{prefix}Up axis is a guess: set it in Tracks (T)", "warning", PointerTarget(why)
