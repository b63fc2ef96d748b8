"""Typesets plain text as blocks, wrapped and cut to a width and a number of lines. Nothing is taken as markup."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QTextCharFormat, QTextLayout, QTextOption

from cuelens.viewers.common import theme

from .blocks import Block

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_LEADING = 1.3  # a line's height, in sizes of the type
_NARROWEST = 0.2  # of the type's size: no more letters than that allows can fit


class StyledText(NamedTuple):
    """A piece of text in one colour of the theme, perhaps bold or highlighted."""

    text: str
    ink: str = "text"
    bold: bool = False
    marked: bool = False


RichText = Sequence[StyledText]


def printable(text: str) -> str:
    """Returns text on one line, and without the characters that XML forbids."""
    return re.sub(r"\s+", " ", _UNPRINTABLE.sub("\ufffd", text))


@dataclass(frozen=True)
class TextStyle:
    """A font and its size, which measures and typesets text."""

    pixels: int
    marker: str  # the colour behind marked pieces
    family: str = ""  # the application's, if none
    italic: bool = False

    @property
    def line(self) -> int:
        """The height of a line, in pixels."""
        return round(self.pixels * _LEADING)

    def sized(self, factor: float) -> "TextStyle":
        """Returns this style at `factor` times its size."""
        return replace(self, pixels=round(self.pixels * factor))

    def font(self, bold: bool = False) -> QFont:
        font = theme.font(self.pixels, bold)
        if self.family:
            font.setFamily(self.family)
            font.setBold(bold)
        font.setItalic(self.italic)
        # Unhinted letters are as wide on every device, and without ligatures a PDF's text copies as it was typed.
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        for feature in ("liga", "calt"):
            font.setFeature(QFont.Tag(feature), 0)
        return font

    def typeset(self, pieces: RichText, width: float, lines: int = 1) -> Block:
        """Returns text as a block of at most so many lines. What does not fit is replaced with an ellipsis."""
        pieces = _first(_tidied(pieces), self.capacity(width, lines) + 1)
        if not self.fits(pieces, width, lines):

            def cut(length: int) -> RichText:
                start = _tidied(_first(pieces, length))
                return [*start, (start or pieces)[-1]._replace(text="…", marked=False)]

            pieces = self.longest(cut, sum(len(piece.text) for piece in pieces), width, lines)
        return self._block(pieces, width)

    def shrunk_for(self, texts: Sequence[RichText], width: float, least: int) -> "TextStyle":
        """Returns this style at the largest size, down to `least`, at which each of these texts fits on a line."""
        sizes = [replace(self, pixels=pixels) for pixels in range(self.pixels, min(least, self.pixels) - 1, -1)]
        return next((style for style in sizes if all(style.fits(text, width, 1) for text in texts)), sizes[-1])

    def typeset_name(self, name: str, width: float) -> Block:
        """Returns a run's name on one line. A long one loses its middle, since runs of one model differ at the end."""

        def version(length: int) -> RichText:
            short = f"{name[:length]}…{name[len(name) - length :]}"
            return [StyledText(short if 2 * length < len(name) - 1 else name, bold=True)]

        return self.typeset(self.longest(version, len(name), width, 1), width)

    def capacity(self, width: float, lines: int) -> int:
        """Returns a number of characters that is sure not to fit, so that longer text need not be measured."""
        return int(lines * max(width, self.pixels) / self.pixels / _NARROWEST)

    def fits(self, pieces: RichText, width: float, lines: int) -> bool:
        """Returns whether text can be wrapped into so many lines of this width."""
        pieces = _tidied(pieces)
        if sum(len(piece.text) for piece in pieces) > self.capacity(width, lines):
            return False
        return self._layout(pieces, width).lineCount() <= lines

    def longest(self, version: Callable[[int], RichText], most: int, width: float, lines: int) -> RichText:
        """Returns the longest `version(n)` that fits, for n up to `most`, or else `version(0)`."""
        fitting = bisect_left(range(most + 1), True, key=lambda at: not self.fits(version(at), width, lines))
        return version(max(fitting - 1, 0))

    def _layout(self, pieces: RichText, width: float) -> QTextLayout:
        font = self.font()
        layout = QTextLayout("".join(piece.text for piece in pieces), font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setUseDesignMetrics(True)
        layout.setTextOption(option)
        layout.setFormats([self._format(*styled_range) for styled_range in _style_ranges(pieces)])
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(max(width, self.pixels))
            # By the baseline, since a fallback font may be taller.
            line.setPosition(QPointF(0, (line.lineNumber() + 0.5) * self.line + 0.35 * self.pixels - line.ascent()))
        layout.endLayout()
        return layout

    def _format(self, piece: StyledText, start: int, end: int) -> QTextLayout.FormatRange:
        char_format = QTextCharFormat()
        char_format.setFontWeight(self.font(piece.bold).weight())
        char_format.setForeground(theme.colour(piece.ink))
        format_range = QTextLayout.FormatRange()
        format_range.start, format_range.length, format_range.format = start, end - start, char_format
        return format_range

    def _block(self, pieces: RichText, width: float) -> Block:
        if not pieces:
            return Block(0, 0)
        layout = self._layout(pieces, width)
        lines = [layout.lineAt(number) for number in range(layout.lineCount())]
        marks = []
        for piece, start, end in _with_positions(pieces):
            for number, line in enumerate(lines if piece.marked else ()):
                first, last = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
                for glyphs in line.glyphRuns(first, last - first) if first < last else ():
                    box, spill = glyphs.boundingRect(), self.pixels / 14
                    marks.append(
                        QRectF(box.left() - spill, number * self.line + 1, box.width() + 2 * spill, self.line - 2)
                    )

        def paint(painter: QPainter) -> None:
            for box in marks:
                painter.fillRect(box, QColor(self.marker))
            layout.draw(painter, QPointF())

        return Block(max(line.naturalTextWidth() for line in lines), len(lines) * self.line, paint)


def _tidied(pieces: RichText) -> list[StyledText]:
    """Returns printable pieces, without doubled spaces between them or spaces at either end."""
    tidy: list[StyledText] = []
    for piece in pieces:
        text = printable(piece.text)
        if text := text.lstrip() if not tidy or tidy[-1].text.endswith(" ") else text:
            tidy.append(piece._replace(text=text))
    if tidy:
        tidy[-1] = tidy[-1]._replace(text=tidy[-1].text.rstrip())
    return [piece for piece in tidy if piece.text]


def _first(pieces: RichText, length: int) -> list[StyledText]:
    """Returns the first so many characters."""
    starts = accumulate((len(piece.text) for piece in pieces), initial=0)
    with_starts = zip(pieces, starts, strict=False)
    return [piece._replace(text=piece.text[: length - start]) for piece, start in with_starts if start < length]


def _with_positions(pieces: RichText) -> list[tuple[StyledText, int, int]]:
    """Returns each piece with its start and end as Qt counts, where an emoji is two characters."""
    edges = list(accumulate((len(piece.text.encode("utf-16-le")) // 2 for piece in pieces), initial=0))
    return list(zip(pieces, edges, edges[1:], strict=False))


def _style_ranges(pieces: RichText) -> list[tuple[StyledText, int, int]]:
    """Joins neighbours that look alike, so that a highlight does not split a line of an SVG."""
    ranges: list[tuple[StyledText, int, int]] = []
    for piece, start, end in _with_positions(pieces):
        if ranges and (ranges[-1][0].ink, ranges[-1][0].bold) == (piece.ink, piece.bold):
            start = ranges.pop()[1]
        ranges.append((piece, start, end))
    return ranges
