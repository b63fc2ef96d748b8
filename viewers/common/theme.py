"""Gives every pane its colours, fonts, icons and verdict marks, in the dark or the light theme.

The colours are in `resources/themes.json`, and the style sheet is `resources/style.qss`.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from string import Template

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QApplication

from cuelens.core.records import Outcome
from cuelens.resources import FOLDER, load_json

from .icons import glyph_icon

_PALETTE_ROLES = {
    "window": (QPalette.ColorRole.Window,),
    "panel": (QPalette.ColorRole.Base, QPalette.ColorRole.Button),
    "raised": (QPalette.ColorRole.AlternateBase,),
    "text": (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText),
    "muted": (QPalette.ColorRole.PlaceholderText,),
    "accent": (QPalette.ColorRole.Highlight, QPalette.ColorRole.Link, QPalette.ColorRole.Accent),
    "on_accent": (QPalette.ColorRole.HighlightedText,),
}
_name = "dark"
_thread_theme: ContextVar[str | None] = ContextVar("theme", default=None)


def name() -> str:
    """Returns the name of the theme in use."""
    return _name


def apply(theme: str) -> None:
    """Restyles the application. Widgets that cache colours hear of it as a palette change."""
    global _name
    _name = theme if theme in ("dark", "light") else "dark"
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    base = application.font()
    if QFontDatabase.hasFamily("Inter"):
        base.setFamily("Inter")
    base.setPixelSize(13)
    application.setFont(base)
    palette = QPalette(colour("panel"), colour("window"))
    for key, roles in _PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(role, colour(key))
    for role in _PALETTE_ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("muted"))
    application.setPalette(palette)
    style = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    themes = load_json("themes.json")
    application.setStyleSheet(style.safe_substitute(themes["both"] | themes[_name], folder=FOLDER.as_posix()))


@contextmanager
def fixed(theme: str) -> Iterator[None]:
    """Makes this thread draw in one theme's colours meanwhile, whichever theme the window has. Exports use it."""
    token = _thread_theme.set(theme)
    try:
        yield
    finally:
        _thread_theme.reset(token)


def colour(key: str, number: int = 0, alpha: int = 255, of: str | None = None) -> QColor:
    """Returns a named colour, or the one at `number` in a named series. `of` is a theme other than the one in use."""
    themes = load_json("themes.json")
    value = themes["both"].get(key) or themes[of or _thread_theme.get() or _name][key]
    result = QColor(value[number % len(value)] if isinstance(value, list) else value)
    result.setAlpha(alpha)
    return result


def font(pixels: int, bold: bool = False) -> QFont:
    sized_font = QApplication.font()
    sized_font.setPixelSize(pixels)
    sized_font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return sized_font


def icon(glyph: str, ink: QColor | None = None) -> QIcon:
    """Returns the Material Design icon of this name, in the text's colour unless `ink` is given."""
    return glyph_icon(glyph, ink or colour("text"), colour("line"))


def outcome_key(outcome: Outcome | None) -> str:
    """Returns the name of a verdict's colour."""
    return "good" if outcome is Outcome.RIGHT else "bad" if outcome is Outcome.WRONG else "muted"


def draw_verdict_mark(painter: QPainter, box: QRectF, outcome: Outcome | None) -> None:
    """Draws a disc for right, a cross for wrong, a hollow diamond for unscored, and a dash for never asked (None)."""

    def at(x: float, y: float) -> QPointF:
        return QPointF(box.left() + x * box.width(), box.top() + y * box.height())

    ink = colour(outcome_key(outcome))
    weight = max(1.0, box.width() / (6 if outcome is Outcome.WRONG else 9))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(ink, weight, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if outcome is Outcome.RIGHT:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawEllipse(box)
        if box.width() >= 9:
            painter.setPen(QPen(colour("panel"), box.width() / 7, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPolyline([at(0.29, 0.52), at(0.44, 0.67), at(0.71, 0.36)])
    elif outcome is Outcome.WRONG:
        painter.drawLine(at(0.18, 0.18), at(0.82, 0.82))
        painter.drawLine(at(0.82, 0.18), at(0.18, 0.82))
    elif outcome is None:
        painter.drawLine(at(0.35, 0.5), at(0.65, 0.5))
    else:
        painter.drawPolygon(QPolygonF([at(0.5, 0.08), at(0.92, 0.5), at(0.5, 0.92), at(0.08, 0.5)]))
    painter.restore()


def verdict_mark(outcome: Outcome | None, pixels: int = 14) -> QPixmap:
    """Returns a verdict's mark as a picture, sharp on every screen."""
    ratio = math.ceil(max(screen.devicePixelRatio() for screen in QApplication.screens()))
    pixmap = QPixmap(pixels * ratio, pixels * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_verdict_mark(painter, QRectF(0.5, 0.5, pixels - 1, pixels - 1), outcome)
    return pixmap
