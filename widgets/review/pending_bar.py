"""The bar across the window that shows for as long as an edit is not saved."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from cuelens.core.study.study import BUSY
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import action_button, label, row
from cuelens.viewers.state.step_saver import StepSaver


class PendingBar(QFrame):
    """Says how many steps wait and why. It turns red, and offers Save as, if waiting alone may not help."""

    def __init__(self, saver: StepSaver, save_as: QAction) -> None:
        super().__init__()
        self._saver = saver
        self.text = label(wrap=True)
        self._save_as = action_button(save_as, words=True)
        layout = row(self.text, self._save_as, margins=(10, 4, 6, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()
        saver.changed.connect(self._refresh)

    def _refresh(self) -> None:
        saver, count = self._saver, len(self._saver.pending)
        edits, them = count_of(count, "edit"), "it" if count == 1 else "them"
        how_long = "even if you close the window" if saver.is_safe else "but only while this window is open"
        only_waits = saver.problem == BUSY and saver.is_safe
        if only_waits:
            words = f"{edits} to save: an import or another program is writing to the study. CueLens keeps {them}"
            self.text.setText(f"{words} until that is done, {how_long}.")
        else:
            cause = saver.problem.partition(". ")[0].rstrip(".")
            words = f"{edits} not saved: {cause}. CueLens keeps {them} and tries again, {how_long}."
            self.text.setText(f"{words} Save as puts all in a copy of the study.")
        self._save_as.setVisible(not only_waits)
        self.setObjectName("banner" if only_waits else "alarm")
        self.style().polish(self)
        self.setVisible(bool(count))
