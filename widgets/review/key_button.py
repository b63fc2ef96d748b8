"""A flat button that shows its key, for the review panel and the list of disagreements."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described


class KeyButton(QAbstractButton):
    """Paints a key's cap and some words, and calls `action` when it is clicked. It never takes the focus."""

    def __init__(self, key: str, words: str, action: Callable[[], object], about: str = "", pixels: int = 12) -> None:
        super().__init__()
        self._key, self._pixels, self._about = key, pixels, about
        self.is_on = False
        self.setText(words)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setFont(theme.font(pixels))
        self.clicked.connect(lambda: action())

    def setText(self, text: str) -> None:
        super().setText(text.replace("&", "&&"))  # else Qt would make a shortcut of it
        described(self, text, self._about if text in self._about else f"{text}\n{self._about}".strip())

    def show_state(self, is_on: bool, words: str | None = None) -> None:
        """Highlights the button or not, and perhaps changes its words."""
        self.is_on = is_on
        if words is not None and words != self.text():
            self.setText(words)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(self._cap_width() + self.fontMetrics().horizontalAdvance(self.text()) + 15, self._pixels + 9)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._cap_width() + 20, self._pixels + 9)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.is_on or (self.underMouse() and self.isEnabled()):
                painter.setBrush(theme.colour("picked" if self.is_on else "raised"))
                painter.drawRoundedRect(QRectF(self.rect()), 4, 4)
            cap = QRectF(3, 2.5, self._cap_width(), self.height() - 5)
            painter.setBrush(theme.colour("accent" if self.is_on else "line"))
            painter.drawRoundedRect(cap, 3, 3)
            painter.setFont(theme.font(self._pixels - 1, bold=True))
            painter.setPen(theme.colour("on_accent" if self.is_on else "text"))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, self._key)
            painter.setFont(theme.font(self._pixels))
            painter.setPen(theme.colour("text"))
            room = QRectF(cap.right() + 6, 0, self.width() - cap.right() - 7, self.height())
            words = painter.fontMetrics().elidedText(
                self.text().replace("&&", "&"), Qt.TextElideMode.ElideMiddle, int(room.width())
            )
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, words)

    def _cap_width(self) -> int:
        return max(self._pixels + 4, self.fontMetrics().horizontalAdvance(self._key) + 7)
