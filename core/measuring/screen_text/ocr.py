"""Finds the lines of text in a picture with PaddleOCR's detector, and reads each with its recogniser.

Importing this module loads ONNX Runtime and OpenCV, so only the worker process does.
"""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cuelens.core.media.orientation import Picture
from cuelens.core.workers.onnx import onnx_session

from .lines import TextLine
from .model_files import DETECTOR, RECOGNISER

_DETECTOR_PIXELS = 640 * 352  # every picture is scaled to about this area
_DETECTOR_STRIDE = 32  # its input's sides are multiples of this
_MIN_PIXEL_SCORE, _MIN_BOX_SCORE = 0.3, 0.5
_MIN_CORE_HEIGHT = 2  # pixels. The detector marks only the core of a line
_MARGIN = 1.6  # PaddleOCR's "unclip ratio", by which a core grows back into the whole line
_MAX_LINES = 20  # only the tallest lines of a picture are read
_LINE_HEIGHT, _MAX_LINE_WIDTH = 48, 1600  # pixels, for the recogniser
_COLUMN_SHAPE = 1.5  # a box that is this many times as tall as wide is written downwards

Corners = NDArray[np.float32]  # a box's x and y, clockwise from its top left


class TextReader:
    """Holds the two loaded networks."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._detector = onnx_session(files[DETECTOR.name])
        self._recogniser = onnx_session(files[RECOGNISER.name])
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *characters, " "]  # the first class means "no character here"

    def read(self, picture: Picture) -> list[TextLine]:
        """Returns whatever looks like a line of text in an RGB picture, from the top down, with how sure that is."""
        bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
        boxes = sorted(self._detect(bgr), key=lambda box: -min(_sides(box[0])))[:_MAX_LINES]
        lines = []
        for corners, score in sorted(boxes, key=lambda box: box[0][:, 1].mean()):
            thickness, length = sorted(_sides(corners))
            line = _cut_out(bgr, corners)
            lines.append(TextLine(*self._recognise(line), score, length / thickness, _variety(line)))
        return lines

    def _detect(self, bgr: Picture) -> Iterator[tuple[Corners, float]]:
        """Yields the box of each line, and the detector's mean score within it."""
        size = np.array(bgr.shape[1::-1])
        scale = math.sqrt(_DETECTOR_PIXELS / size.prod())
        scaled_size = np.maximum(1, np.round(size * scale / _DETECTOR_STRIDE)).astype(int) * _DETECTOR_STRIDE
        scores = _run(self._detector, _resize(bgr, *scaled_size.tolist()))[0]
        count, labels, stats, _ = cv2.connectedComponentsWithStats((scores > _MIN_PIXEL_SCORE).astype(np.uint8))
        for label in range(1, count):
            left, top, width, height, _ = stats[label]
            rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
            score = float(scores[rows + top, columns + left].mean())
            centre, (width, height), angle = cv2.minAreaRect(np.c_[columns + left, rows + top].astype(np.float32))
            if score < _MIN_BOX_SCORE or min(width, height) < _MIN_CORE_HEIGHT:
                continue
            width, height = width + 1, height + 1  # from the pixels' centres to their edges
            growth = _MARGIN * width * height / (width + height)
            corners = cv2.boxPoints((centre, (width + growth, height + growth), angle))
            yield _clockwise((corners + 0.5) * size / scaled_size), score

    def _recognise(self, line: Picture) -> tuple[str, float]:
        """Returns the text in the picture of one line, and the mean probability of its characters."""
        width = min(_MAX_LINE_WIDTH, max(_LINE_HEIGHT, round(_LINE_HEIGHT * line.shape[1] / line.shape[0])))
        probabilities = _run(self._recogniser, _resize(line, width, _LINE_HEIGHT))
        classes = probabilities.argmax(1)
        # The network gives a class for each narrow column, so one character may fill several in a row.
        starts = np.flatnonzero((classes > 0) & (np.diff(classes, prepend=0) != 0))
        text = "".join(self._alphabet[number] for number in classes[starts])
        return " ".join(text.split()), float(probabilities.max(1)[starts].mean()) if len(starts) else 0.0


def _variety(line: Picture) -> float:
    """Returns how unlike a regular pattern the picture of a line is, from 0 to 1.

    It is low if the rows are alike, as in a fence or a bar code, and if one shape repeats, as in a chain.
    """
    grey = line.mean(axis=2)
    grey -= grey.mean(axis=1, keepdims=True)
    height, width = grey.shape
    energies = np.linalg.svd(grey, compute_uv=False) ** 2
    if energies.sum() < 1:
        return 0.0
    overlaps = np.fft.irfft((np.abs(np.fft.rfft(grey, 2 * width)) ** 2).sum(axis=0))
    shifts = np.arange(height // 3, width // 2)
    repetition = (overlaps[shifts] / overlaps[0] * width / (width - shifts)).max(initial=0)
    return 1 - float(max(energies[0] / energies.sum(), repetition))


def _run(session: Any, bgr: Picture) -> NDArray[np.float32]:
    scaled = bgr.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    output: NDArray[np.float32] = session.run(None, {session.get_inputs()[0].name: scaled})[0][0]
    return output


def _resize(picture: Picture, width: int, height: int) -> Picture:
    method = cv2.INTER_AREA if height < picture.shape[0] else cv2.INTER_LINEAR
    resized: Picture = cv2.resize(picture, (width, height), interpolation=method)
    return resized


def _clockwise(corners: NDArray[np.floating]) -> Corners:
    by_x = corners[np.argsort(corners[:, 0])]
    (top_left, bottom_left), (top_right, bottom_right) = (pair[np.argsort(pair[:, 1])] for pair in (by_x[:2], by_x[2:]))
    return np.array([top_left, top_right, bottom_right, bottom_left], np.float32)


def _sides(corners: Corners) -> tuple[float, float]:
    """Returns a box's width and height."""
    return math.dist(corners[0], corners[1]), math.dist(corners[0], corners[3])


def _cut_out(picture: Picture, corners: Corners) -> Picture:
    """Returns what is inside a box, turned so that it reads from left to right."""
    width, height = (max(1, round(side)) for side in _sides(corners))
    upright = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    transform = cv2.getPerspectiveTransform(corners, upright)
    line: Picture = cv2.warpPerspective(
        picture, transform, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.ascontiguousarray(np.rot90(line)) if height >= _COLUMN_SHAPE * width else line
