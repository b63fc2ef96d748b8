"""The tags at the end of a track's lane: its offset with a reset, or that its alignment or rate is a guess."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from cuelens.core.records import TrackFile
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.common import theme
from cuelens.viewers.state.alignment import TrackAlignment

from .lane import Lane, PointerTarget

_HEIGHT = 15
_PIXELS = 11


class Badge(NamedTuple):
    box: QRectF
    text: str
    ink: str
    target: PointerTarget


def tags_of(boxes: list[tuple[Lane, QRectF]], alignment: TrackAlignment, tracks: ClipTracks) -> list[Badge]:
    """A file's tags stand on the first of its lanes."""
    metrics = QFontMetrics(theme.font(_PIXELS))
    tags, seen = [], set[TrackKey]()
    posed = zip(tracks.people, tracks.people_from, strict=True)
    guessed_rates = {track_key(file) for person, file in posed if person.rate_is_guessed}
    for lane, box in boxes:
        right = box.right() - 1
        for file in lane.files:
            if track_key(file) in seen:
                continue
            seen.add(track_key(file))
            name = f"{file.path.name}: " if len(lane.files) > 1 else ""
            words = list(_words(file, name, alignment))
            if track_key(file) in guessed_rates:
                why = f"{file.path.name} states no rate, and has another number of frames than the video."
                words.append((f"{name}Rate is a guess: set it in Tracks (T)", "warning", PointerTarget(why)))
            for text, ink, target in reversed(words):
                width = metrics.horizontalAdvance(text) + 12
                tags.append(Badge(QRectF(right - width, box.top(), width, _HEIGHT), text, ink, target))
                right -= width + 3
    return tags


def draw_tag(painter: QPainter, tag: Badge) -> None:
    painter.setFont(theme.font(_PIXELS))
    painter.setBrush(theme.colour("panel"))
    painter.setPen(QPen(theme.colour(tag.ink if tag.target.click else "line"), 1))
    painter.drawRoundedRect(tag.box.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
    painter.setPen(theme.colour(tag.ink))
    painter.drawText(tag.box, Qt.AlignmentFlag.AlignCenter, tag.text)


def _words(file: TrackFile, name: str, alignment: TrackAlignment) -> Iterator[tuple[str, str, PointerTarget]]:
    imported = alignment.imported(file).offset
    moved = abs(file.offset - imported) > 1e-6
    if moved or track_key(file) == alignment.chosen:
        text = f"{name}offset {file.offset:+.2f} s" + f" (moved {file.offset - imported:+.2f})" * bool(
            moved and imported
        )
        yield text.replace(" -", " −"), "text", PointerTarget(f"The offset of {file.path.name}", slides=file)
    if alignment.sliding and track_key(file) == alignment.chosen:
        yield "Esc cancels", "muted", PointerTarget("")
    elif moved:
        yield (
            "Reset",
            "accent",
            PointerTarget(f"Back to {imported:+.2f} s, as imported", partial(alignment.reset, file)),
        )
    if not file.verified:
        why = (
            f"Where {file.path.name} starts in this clip is a guess. Click if it lines up, or drag the lane to mend it."
        )
        yield f"{name}Unverified alignment: confirm", "warning", PointerTarget(why, partial(alignment.confirm, file))
