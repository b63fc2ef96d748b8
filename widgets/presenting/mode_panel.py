"""What the three modes share: a panel beside the clip, with a sheet and the keys that work."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from cuelens.viewers.common.basic_widgets import ElidedLabel, column, row
from cuelens.viewers.playback.player import Player
from cuelens.widgets.review.commands import ReviewCommands
from cuelens.widgets.review.key_button import KeyButton

from .case_sheet import CaseSheet


class ModePanel(QFrame):
    finished = Signal()
    page = ""  # the actions' name for it

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction], lines: int) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.reviewer, self.selection, self.player, self._actions = reviewer, reviewer.selection, player, actions
        self.status, self.sheet = ElidedLabel(style="muted"), CaseSheet(lines)
        self.leave = self.key("mode.leave", "Esc", "Leave")

    @property
    def summary(self) -> str:
        """For when the mode has ended."""
        return ""

    def start(self) -> None:
        raise NotImplementedError

    def shut_down(self) -> None:
        """Before it is deleted."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):  # for a case that is too long for the sheet
            bar = self.sheet.verticalScrollBar()
            bar.setValue(bar.value() + self.sheet.height() // 3 * (1 if event.key() == Qt.Key.Key_Down else -1))
        else:
            super().keyPressEvent(event)

    def key(self, name: str, cap: str, words: str, pixels: int = 12) -> KeyButton:
        return KeyButton(cap, words, self._actions[name].trigger, self._actions[name].text(), pixels)

    def lay_out(self, below: list[QWidget], keys: list[KeyButton]) -> None:
        line = row(*keys, None, self.leave, spacing=4)
        layout = column(self.status, self.sheet, *below, line, spacing=8, margins=(18, 12, 14, 10))
        layout.setStretchFactor(self.sheet, 1)
        self.setLayout(layout)

    def show_question(self, row: int) -> None:
        """Its lanes, captions and body are hidden before anything of it is drawn."""
        self.player.scene.set_blind(True)
        self.selection.select(row)
