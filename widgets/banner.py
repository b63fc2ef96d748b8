"""JOINED: say what this file does."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QToolButton,
)

from cuelens.viewers.common.basic_widgets import described, label, plain_tooltip, row

_BANNER_LINES = 3


class Banner(QFrame):
    """News that should be seen but needs no answer."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QToolButton()
        dismiss.setText("Dismiss")
        dismiss.setToolTip("Hide this message (Esc)")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss.clicked.connect(self.hide)
        self.more = described(QToolButton(), "Show all", "Show all of this message")
        self.more.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(self.text, self.more, dismiss, margins=(10, 4, 6, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, lines: Sequence[str], whole: QAction | None = None) -> None:
        """`whole` shows all of the news."""
        if whole:
            self.more.setDefaultAction(whole)
        self.more.setVisible(whole is not None)
        rest = f"and {len(lines) - _BANNER_LINES} more" + (" in the report" if whole else "; point here to read them")
        more = [rest] * (len(lines) > _BANNER_LINES)
        self.text.setText("\n".join([*lines[:_BANNER_LINES], *more]))
        self.text.setToolTip(plain_tooltip("\n".join(lines)) if more else "")
        self.setVisible(bool(lines))
