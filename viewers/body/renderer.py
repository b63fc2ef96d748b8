"""Turns the people at one moment into a picture, with OpenGL where it works and by ray casting elsewhere."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication, QImage, QOffscreenSurface

from ...core.body import raycast
from ...core.body.camera import Camera, Region
from ...core.body.figure import Figure
from ...core.body.mesh import Mesh, mesh_of
from ...core.body.paint import Paint
from ..state.jobs import FOR_THE_BODY, Worker
from . import opengl

# Samples per picture. Edges are smoothed with up to four a pixel where that fits.
_BUDGET_MOVING = {"OpenGL": 600_000, "ray casting": 70_000}
_BUDGET_STILL = 1_200_000


@dataclass
class Shot:
    """One drawn moment. The floor and the labels use its camera, so that they always fit the picture."""

    time: float
    camera: Camera
    size: tuple[int, int]
    figures: dict[int, Figure] = field(default_factory=dict)  # by person, for those who are there
    pixel_ratio: float = 1.0
    moving: bool = False
    ground: float = 0.0  # the height at which the floor is drawn
    paints: Sequence[Paint] = ()  # by person
    image: QImage | None = None
    region: Region | None = None
    drawn_by: str = ""


def _pixels(shot: Shot, region: Region, budget: int) -> tuple[int, int]:
    scale = min(2 * shot.pixel_ratio, math.sqrt(budget / (region.width * region.height)))
    return max(1, round(region.width * scale)), max(1, round(region.height * scale))


def ray_cast(shot: Shot, mesh: Mesh, region: Region, budget: int) -> QImage:
    pixels = _pixels(shot, region, budget)
    picture = raycast.draw(mesh, shot.camera, shot.size, region, pixels)
    return QImage(picture.data, *pixels, QImage.Format.Format_RGBA8888_Premultiplied).copy()


def developed(shot: Shot, draw: Callable[[Shot, Mesh, Region], QImage]) -> Shot:
    """The shot with its picture, unless nobody is in view."""
    solids = [solid for person, figure in shot.figures.items() for solid in figure.solids(shot.paints[person])]
    if not solids:
        return shot
    mesh = mesh_of(solids)
    shot.region = region = shot.camera.region_of(mesh, shot.size)
    if region is not None:
        width, height = (round(length * shot.pixel_ratio) for length in region[2:])
        shot.image = draw(shot, mesh, region).scaled(width, height, mode=Qt.TransformationMode.SmoothTransformation)
    return shot


class Renderer(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = Worker(self, "body", gives_way=FOR_THE_BODY)
        self._platform = QGuiApplication.platformName()
        self._surface: QOffscreenSurface | None = None
        self._canvas: opengl.Canvas | None = None
        self._use_gl: bool | None = None  # None until it has been tried
        self._waiting: Callable[[], None] | None = None
        self._prober = Worker(self, "opengl")

    def request(self, shot: Shot, done: Callable[[Shot], None], failed: Callable[[str], None]) -> None:
        """The picture in progress is finished, and only the newest of those that wait is drawn."""
        if self._use_gl is None:  # the ray caster takes longer to load than OpenGL does to try
            self._waiting = partial(self.request, shot, done, failed)
            self.try_opengl()
        else:
            self._worker.submit(lambda _: developed(shot, self._image), done, failed, keep_running=True)

    def try_opengl(self) -> None:
        if self._use_gl is None and not self._prober.busy:
            self._prober.submit(lambda _: opengl.works(self._platform), self._probed)

    def cancel(self) -> None:
        self._waiting = None
        self._worker.cancel()

    def close(self) -> None:
        self._prober.close()
        self._worker.close(lambda: self._canvas.close() if self._canvas else None)

    def _probed(self, works: bool) -> None:
        if works:
            self._surface = QOffscreenSurface(parent=self)
            self._surface.create()
        self._use_gl, waiting, self._waiting = works, self._waiting, None
        if waiting:
            waiting()

    def _image(self, shot: Shot, mesh: Mesh, region: Region) -> QImage:
        shot.drawn_by = "OpenGL" if self._use_gl else "ray casting"
        budget = _BUDGET_MOVING[shot.drawn_by] if shot.moving else _BUDGET_STILL
        if self._use_gl and self._surface is not None:
            try:
                self._canvas = self._canvas or opengl.Canvas(self._surface)
                matrix = shot.camera.clip_matrix(shot.size, region)
                pixels = _pixels(shot, region, budget)
                return self._canvas.draw(mesh.vertices, shot.camera.lit(mesh), mesh.triangles, matrix, pixels)
            except opengl.NoOpenGL:
                self._use_gl = False
                return self._image(shot, mesh, region)
        return ray_cast(shot, mesh, region, budget)
