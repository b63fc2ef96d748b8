"""Turns the laid-out pages of a figure into the bytes of a PNG, an SVG or a PDF."""

import math
import re
from collections.abc import Iterable
from unicodedata import normalize

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from cuelens.core.errors import CueLensError
from cuelens.viewers.common import theme

from .blocks import SMOOTH, Block, as_image
from .figure_options import DPI
from .figure_panel import FAMILIES, figure_style

_TALLEST_PICTURE = 32_000  # Qt paints no further
_LETTER_TABLE = re.compile(rb"beginbfrange\n[<>\[\]0-9A-Fa-f\s]*endbfrange")
_LETTERS = re.compile(rb"(?<=\[)[^\]]*|<\w{4}>$", re.MULTILINE)
_LOOKALIKE = re.compile(rb"<(0009|2F[0-9A-D][0-9A-F])>", re.IGNORECASE)


def png(pages: Iterable[Block]) -> bytes:
    """Returns the only page as a picture that states its resolution."""
    (page,) = pages
    if page.height > _TALLEST_PICTURE:
        raise CueLensError("The figure is too tall for a PNG. Choose fewer cases or runs, or save a .pdf.")
    image = as_image(page, theme.colour("panel"))
    image.setDotsPerMeterX(round(DPI / 0.0254))
    image.setDotsPerMeterY(round(DPI / 0.0254))
    data = QBuffer()
    image.save(data, "PNG")  # type: ignore[call-overload]
    return bytes(data.data().data())


def _paint(page: Block, painter: QPainter) -> None:
    painter.setRenderHints(SMOOTH)
    painter.fillRect(QRectF(0, 0, page.width, page.height), theme.colour("panel"))
    page.paint(painter)


def svg(pages: Iterable[Block]) -> bytes:
    """Returns the only page as an SVG with real text."""
    (page,) = pages
    drawing, drawn, size = QSvgGenerator(), QBuffer(), QSize(round(page.width), round(page.height))
    drawing.setOutputDevice(drawn)
    drawing.setResolution(DPI)
    drawing.setSize(size)
    drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
    drawing.setTitle("Figure")
    with QPainter(drawing) as painter:
        _paint(page, painter)
    # Qt names one font, and a reader without it would get a serif.
    family = figure_style().font().family()
    fallbacks = ", ".join(dict.fromkeys([family, *FAMILIES, "sans-serif"]))
    text = bytes(drawn.data().data()).decode()
    return text.replace(f'font-family="{family}"', f'font-family="{fallbacks}"').encode()


def pdf(pages: Iterable[Block]) -> bytes:
    """Returns the pages as a PDF, each cropped to its content."""
    data = QBuffer()
    data.open(QBuffer.OpenModeFlag.WriteOnly)
    writer, painter = QPdfWriter(data), QPainter()
    writer.setResolution(DPI)
    writer.setCreator("CueLens")
    try:
        for page in pages:
            points = QSizeF(math.ceil(page.width * 72 / DPI), math.ceil(page.height * 72 / DPI))
            writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
            writer.setPageMargins(QMarginsF())
            if painter.isActive():
                writer.newPage()
            else:
                painter.begin(writer)
            _paint(page, painter)
    finally:
        if painter.isActive():
            painter.end()
    return _LETTER_TABLE.sub(_as_typed, bytes(data.data().data()))


def _as_typed(table: re.Match[bytes]) -> bytes:
    """Mends a PDF's table of characters, so that its text copies as it was typed.

    Qt says that a glyph is the lowest character that has it: a space copies as a tab, and 手 as its radical. The table
    keeps its length, so the file's offsets hold.
    """

    def usual(character: re.Match[bytes]) -> bytes:
        return b"<%04X>" % ord(normalize("NFKC", chr(int(character[1], 16))).replace("\t", " "))

    return _LETTERS.sub(lambda letters: _LOOKALIKE.sub(usual, letters[0]), table[0])
