"""Across the window for as long as an edit is not saved."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from ...core.text import count_of
from ...viewers.parts import button, label, row
from ...viewers.state.saving import Saver


class PendingBar(QFrame):
    def __init__(self, saver: Saver, save_as: QAction) -> None:
        super().__init__()
        self.setObjectName("alarm")
        self._saver = saver
        self.text = label(wrap=True)
        layout = row(self.text, button(save_as, words=True), margins=(10, 4, 6, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()
        saver.changed.connect(self._refresh)

    def _refresh(self) -> None:
        saver, count = self._saver, len(self._saver.pending)
        cause = saver.problem.partition(". ")[0].rstrip(".")
        fate = "even if you close the window" if saver.is_safe else "but only while this window is open"
        self.text.setText(
            f"{count_of(count, 'edit')} not saved: {cause}. CueLens keeps {'it' if count == 1 else 'them'} and tries "
            f"again, {fate}. Save as puts all in a copy of the study."
        )
        self.setVisible(bool(count))
