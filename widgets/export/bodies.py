"""The people of a clip, painted as the body pane paints them, but with no OpenGL."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from ...core.body.framing import Framing
from ...core.errors import CueLensError
from ...viewers import theme
from ...viewers.body import overlays
from ...viewers.body.renderer import Shot, developed, ray_cast
from .material import Material, Size

_SAMPLES = 140_000
_ELBOW_ROOM = 0.72  # nobody can zoom out of a movie, so a narrow pane leaves room for a stretched arm


class Bodies:
    def __init__(self, material: Material, start: float, size: Size, scale: float) -> None:
        """Lines and labels are `scale` times as large as in the window."""
        self._material, self._scale = material, scale
        self._size = round(size[0] / scale), round(size[1] / scale)
        self._framing = Framing(material.tracks.people)
        share = _ELBOW_ROOM if len(material.tracks.people) == 1 else 1.0
        self._framing.look_from("start", start, aspect=min(1.5, share * size[0] / size[1]))

    def paint(self, painter: QPainter, time: float, labelled: bool) -> None:
        """From the painter's origin. Times should rise, for the camera follows."""
        framing, area = self._framing, QRectF(0, 0, *self._size)
        figures = framing.advance(time)
        shot = Shot(
            time, framing.camera, self._size, figures, self._scale, ground=framing.ground, paints=framing.paints
        )
        try:
            developed(shot, partial(ray_cast, budget=_SAMPLES))
        except CueLensError as error:
            self._material.complain(str(error))
        painter.save()
        painter.scale(self._scale, self._scale)
        painter.setClipRect(area)
        overlays.draw_floor(painter, shot)
        overlays.draw_bodies(painter, shot)
        # Even without labels: an estimate, or a bystander, must not pass for a recording of the subject.
        taken = overlays.draw_origin(painter, area, framing.people)
        if labelled:
            overlays.draw_names(painter, shot, framing.people)
            overlays.draw_legend(painter, area, framing.people)
            painter.setPen(theme.colour("muted"))
            at_foot = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(10, 6, -10, -6 - taken), at_foot, overlays.absences(shot, framing.people))
        painter.restore()
