"""Paints each person's face box, body box, skeleton and name over the video."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from cuelens.core.media.orientation import Orientation
from cuelens.core.tracks.boxes import BoxTrack, on_picture, pixel_extent
from cuelens.core.tracks.pose import UNSURE, PoseTrack
from cuelens.core.tracks.skeleton import BONES, side_of
from cuelens.core.tracks.speaker_links import SpeakerLinks
from cuelens.viewers.common import theme

from .places import point_on, rect_on

_EDGE = QColor(0, 0, 0, 110)  # which shows on a bright picture
_ENDS = [
    (f"{side}_{near}", f"{side}_{far}", side)
    for side in ("left", "right")
    for near, far in (("wrist", "hand"), ("ankle", "toe"))
]
_DOTTED = {"nose", *(name for near, far, _ in (*BONES, *_ENDS) for name in (near, far))}


class PersonOverlay:
    """The boxes of one clip's people, converted to positions on its picture. The video pane makes one for each clip."""

    def __init__(self, people: list[BoxTrack], speaker_links: SpeakerLinks, orientation: Orientation | None) -> None:
        """Without a video there is no `orientation`, and the picture is taken to end where the boxes do."""
        reach = (16, 9) if all(person.is_placed for person in people) else pixel_extent(people)
        orientation = orientation or Orientation(reach, reach, False, False, False)
        self._people = on_picture(people, orientation)
        self._names = [speaker_links.name_of(number) for number in range(len(people))]
        self.size = orientation.size

    def draw(self, painter: QPainter, picture: QRectF, seconds: float, views: tuple[int, int] | None = None) -> None:
        """Paints the people at a time, which should lie within the frame on screen, since that may lag behind the
        clock.

        `views` has the numbers of this view and of the clip's first one, so that people are drawn only on the view that
        they were found in.
        """
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font(11, bold=True))
        outlined = {
            number: [rect_on(box, picture) for box in person.known_at(seconds)]
            for number, person in enumerate(self._people)
            if views is None or person.is_in(*views)
        }
        for number, boxes in outlined.items():
            ink, person = theme.colour("people", number), self._people[number]
            painter.setBrush(Qt.BrushStyle.NoBrush)
            width = 1 if person.is_placed else 2  # there the skeleton or the face is what to look at
            for pen in (QPen(_EDGE, width + 2), QPen(ink, width)):
                painter.setPen(pen)
                painter.drawRects(boxes)
            if person.estimated and (sample := person.sample_at(seconds)) is not None:
                _draw_skeleton(painter, picture, person.estimated, sample, ink)
        labels: list[QRectF] = []
        for number, boxes in outlined.items():
            if boxes and boxes[-1].intersects(painter.clipBoundingRect()):
                labels.append(self._draw_name(painter, boxes[-1], number, labels))

    def _draw_name(self, painter: QPainter, box: QRectF, number: int, taken: list[QRectF]) -> QRectF:
        """Paints a name above a box, or within its visible part, and clear of `taken`. Returns where it is."""
        tile, name = painter.clipBoundingRect(), self._names[number]
        width = painter.fontMetrics().horizontalAdvance(name) + 8
        left = max(min(box.left() - 1, tile.right() - width), tile.left())
        label = QRectF(left, max(box.top() - 15, tile.top()), width, 15)
        while any(label.intersects(other) for other in taken):
            label.translate(0, 4)
        painter.fillRect(label, theme.colour("people", number))
        painter.setPen(theme.colour("screen"))
        painter.drawText(label, Qt.AlignmentFlag.AlignCenter, name)
        return label


def _draw_skeleton(painter: QPainter, picture: QRectF, person: PoseTrack, sample: int, ink: QColor) -> None:
    """Paints those of an estimated person's joints that are seen, and the bones between them."""
    assert person.sighting
    seen = zip(person.names, person.sighting.points[sample], person.sighting.confidence[sample], strict=True)
    joints = {name: point_on(at, picture) for name, at, sure in seen if sure >= UNSURE and np.isfinite(at).all()}
    bones = [(near, far) for near, far, _ in (*BONES, *_ENDS) if near in joints and far in joints]
    body = rect_on(person.sighting.boxes[sample].astype(float), picture)
    weight = min(max(max(body.width(), body.height()) / 110, 1.2), 2.6)  # so that a small person still shows
    painter.save()
    painter.setClipRect(picture, Qt.ClipOperation.IntersectClip)
    for near, far in bones:
        side = side_of(near) if side_of(near) == side_of(far) and not far.endswith(("hip", "shoulder")) else None
        for pen in (QPen(_EDGE, weight + 1.4), QPen(theme.colour(side) if side else ink, weight)):
            painter.setPen(pen)
            painter.drawLine(QLineF(joints[near], joints[far]))
    painter.setPen(QPen(_EDGE, 1))
    for name in _DOTTED & joints.keys():
        painter.setBrush(theme.colour(side) if (side := side_of(name)) else ink)
        painter.drawEllipse(joints[name], 1.25 * weight, 1.25 * weight)
    painter.restore()
