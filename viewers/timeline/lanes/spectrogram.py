"""The lane of the sound's spectrogram, and the cache and thread that supply it in tiles."""

import math
from collections import OrderedDict
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, qRgb
from PySide6.QtWidgets import QMenu, QWidget

from cuelens.core.clips.loading import Soundtrack
from cuelens.core.errors import FileError
from cuelens.core.media.spectrogram import HIGHEST, spectrogram
from cuelens.core.text import format_time
from cuelens.viewers.common import theme
from cuelens.viewers.common.threads import BACKGROUND_NICENESS, STEP_SECONDS, Job, WorkerThread
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import Lane, LaneSection, PointerTarget, add_entry, draw_words, new_menu

_COLUMNS, _MOST_TILES = 256, 200  # a tile takes 64 kB
_FINEST_STEP = 0.002  # seconds in a column
_LEVELS_PER_DECIBEL, _RANGE = 2, 60  # in a tile's bytes, where 255 is full scale; decibels that are shown
_UNDER_PEAK = 12  # decibels by which a voice's strongest harmonic is under its loudest sample
_SMOOTH = Qt.TransformationMode.SmoothTransformation
_SHADES = ((0, 0, 4), (66, 10, 104), (147, 38, 103), (221, 81, 58), (252, 165, 10), (252, 255, 164))


class _SpectrogramTile(NamedTuple):
    sound: Soundtrack
    step: float  # seconds in a column
    number: int

    @property
    def start(self) -> float:
        return self.number * _COLUMNS * self.step


class Spectrograms(QObject):
    """Says whether the spectrogram is wanted, works it out on a background thread, and caches the latest tiles."""

    toggled = Signal()
    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_shown = False
        self._worker: WorkerThread | None = None  # most windows never need it
        self._images: OrderedDict[_SpectrogramTile, QImage | str] = OrderedDict()  # a text says why there is none
        self._requested: set[_SpectrogramTile] = set()

    def show(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        if self._worker and not is_shown:
            self._worker.cancel()
            self._requested = set()
        self.toggled.emit()

    def add_entry_to(self, menu: QMenu) -> QMenu:
        add_entry(menu, "Spectrogram", partial(self.show, not self.is_shown), self.is_shown)
        return menu

    def get(self, tiles: list[_SpectrogramTile]) -> list[QImage | str | None]:
        """Returns the cached tiles, and None for the rest. Those are made, and `arrived` says when to ask again."""
        missing = [tile for tile in tiles if tile not in self._images]
        for tile in set(tiles).difference(missing):
            self._images.move_to_end(tile)
        if missing and not (self._worker and self._worker.busy and self._requested.issuperset(missing)):
            self._requested = set(missing)

            def work(job: Job) -> None:
                for tile in missing:
                    job.post(partial(self._store, tile, _image_of(tile, job)))

            self._worker = self._worker or WorkerThread(
                self, "spectrogram", niceness=BACKGROUND_NICENESS, reads_files=True
            )
            self._worker.submit(work, lambda _: None, after=STEP_SECONDS)
        return [self._images.get(tile) for tile in tiles]

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _store(self, tile: _SpectrogramTile, image: QImage | str) -> None:
        self._images[tile] = image
        if len(self._images) > _MOST_TILES:
            self._images.popitem(last=False)
        self.arrived.emit()


class SpectrogramLane(Lane):
    """Shows how strong each frequency is, with the low ones at the bottom. It fills as its tiles arrive."""

    title = "Spectrogram"
    about = f"The sound's frequencies from 0 to {HIGHEST // 1000} kHz. Brighter is stronger, over {_RANGE} dB"
    section = LaneSection.SOUND
    height = 64
    stretch = 3
    has_menu = True

    def __init__(self, sound: Soundtrack, full_scale: float, spectrograms: Spectrograms) -> None:
        """`full_scale` is the level of the sound's loud samples, from 0 to 1."""
        self._sound, self._spectrograms = sound, spectrograms
        self._brightest = round(20 * math.log10(full_scale)) - _UNDER_PEAK

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        step = _FINEST_STEP * 2 ** max(0, round(math.log2(1 / (axis.scale * _FINEST_STEP))))
        seconds, end = _COLUMNS * step, min(axis.end, self._sound.end)
        tiles = [
            _SpectrogramTile(self._sound, step, n) for n in range(int(axis.start // seconds), math.ceil(end / seconds))
        ]
        images = self._spectrograms.get(tiles)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or there would be seams between the tiles
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for tile, image in zip(tiles, images, strict=True):
            place = QRectF(axis.x(tile.start), box.top(), seconds * axis.scale, box.height())
            if isinstance(image, QImage):
                image.setColorTable(_colours(self._brightest))
                painter.drawImage(place, image.scaled(_COLUMNS, int(box.height()), mode=_SMOOTH))
            else:
                draw_words(painter, place, theme.colour("muted"), image or "Working it out…")
        if images and isinstance(images[0], QImage):
            painter.setFont(theme.font(9))
            painter.setPen(QColor(*_SHADES[-1]))
            for hertz in (2000, 4000, 6000):
                painter.drawText(QPointF(box.left() + 3, _y_of(hertz, box) + 3), f"{hertz // 1000} kHz")

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        hertz = max(0.0, HIGHEST * (box.bottom() - point.y()) / box.height())
        return PointerTarget(f"{format_time(axis.time(point.x()))}, about {round(hertz, -2):,.0f} Hz")

    def title_menu(self, parent: QWidget) -> QMenu:
        return self._spectrograms.add_entry_to(new_menu(parent))


def _y_of(hertz: float, box: QRectF) -> float:
    return box.bottom() - box.height() * hertz / HIGHEST


def _image_of(tile: _SpectrogramTile, job: Job) -> QImage | str:
    try:
        decibels = spectrogram(tile.sound.path, tile.sound.start + tile.start, tile.step, _COLUMNS, job.cancelled)
    except FileError as error:
        return str(error)
    levels = np.ascontiguousarray(np.clip(255 + _LEVELS_PER_DECIBEL * decibels, 0, 255).T[::-1], np.uint8)
    return QImage(levels.data, _COLUMNS, len(levels), _COLUMNS, QImage.Format.Format_Indexed8).copy()


@lru_cache(maxsize=4)
def _colours(brightest: int) -> list[int]:
    """Returns the colour of each of a tile's bytes, if this many decibels are to be the brightest."""
    decibels = (np.arange(256) - 255) / _LEVELS_PER_DECIBEL
    stops = np.linspace(max(brightest - _RANGE, decibels[0]), brightest, len(_SHADES))
    channels = (np.interp(decibels, stops, channel).astype(int).tolist() for channel in zip(*_SHADES, strict=True))
    return [qRgb(*colour) for colour in zip(*channels, strict=True)]
