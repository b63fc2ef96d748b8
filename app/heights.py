"""The stage above the answers, and how they share the window's height."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from ..viewers.stage import Stage

_ROOM_FOR_TRIES = 36


class Rows(QSplitter):
    def __init__(self, stage: Stage, answers: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        self._stage = stage
        self._uncollapsed: list[int] = []
        self._without_tries: list[int] = []
        self.addWidget(stage)
        self.addWidget(answers)

    def share_as_usual(self) -> None:
        """The answers get what three short replies need, and a fifth of any height beyond a laptop's."""
        if not self._stage.is_collapsed:
            height = self.window().height()
            answers = 256 + max(0, height - 768) // 5
            self.setSizes([height - 48 - answers, answers])

    def follow_stage(self) -> None:
        if self._stage.is_collapsed:
            self._uncollapsed = self.sizes() if self.window().isVisible() else []
            self.setSizes([self._stage.maximumHeight(), 10_000])
        elif self._uncollapsed:
            self.setSizes(self._uncollapsed)
        else:
            self.share_as_usual()

    def make_room_for_tries(self, shown: bool) -> None:
        if not self._stage.is_collapsed:
            stage, answers = before = self.sizes()
            roomier = [stage - _ROOM_FOR_TRIES, answers + _ROOM_FOR_TRIES]
            self.setSizes(roomier if shown else self._without_tries or before)
            self._without_tries = before if shown else []
