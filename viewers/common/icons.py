"""Draws Material Design's icons from the font that QtAwesome ships. Panes get them through `theme.icon`.

QtAwesome itself is not imported: with QtPy and all its fonts, it would make the window's start a fifth slower.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Loads the font. Returns its family, and the hexadecimal code of each glyph by name."""
    spec = find_spec("qtawesome")
    assert spec and spec.submodule_search_locations
    folder = Path(spec.submodule_search_locations[0], "fonts")
    font_id = QFontDatabase.addApplicationFont(str(max(folder.glob("materialdesignicons6-*.ttf"))))
    codes = json.loads(max(folder.glob("materialdesignicons6-*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(font_id)[0], codes


@lru_cache(512)
def _draw_glyph(letter: str, ink: int, width: int, height: int, scale: float) -> QPixmap:
    pixmap = QPixmap(round(width * scale), round(height * scale))
    pixmap.setDevicePixelRatio(scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    font = QFont(_font()[0])
    font.setPixelSize(max(1, round(0.875 * min(width, height))))
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor.fromRgba(ink))
        painter.drawText(QRect(0, 0, width, height), Qt.AlignmentFlag.AlignCenter, letter)
    return pixmap


class _GlyphEngine(QIconEngine):
    """Draws one letter of the font at whatever size Qt asks for. The colours are RGBA numbers."""

    def __init__(self, letter: str, ink: int, disabled: int) -> None:
        super().__init__()
        self._letter, self._ink, self._disabled = letter, ink, disabled

    def clone(self) -> QIconEngine:
        return _GlyphEngine(self._letter, self._ink, self._disabled)

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        ink = self._disabled if mode == QIcon.Mode.Disabled else self._ink
        return _draw_glyph(self._letter, ink, max(size.width(), 1), max(size.height(), 1), scale)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1.0)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.scaledPixmap(rect.size(), mode, state, painter.device().devicePixelRatioF()))


def glyph_icon(name: str, ink: QColor, disabled: QColor) -> QIcon:
    """Returns the icon of this name, in the colour `ink`, or in `disabled` on a control that is off."""
    return QIcon(_GlyphEngine(chr(int(_font()[1][name], 16)), ink.rgba(), disabled.rgba()))
