"""The line above Findings that says what could be searched too if it were measured, and starts that."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from cuelens.core.batches import MeasureBatch
from cuelens.viewers.common.basic_widgets import label, row
from cuelens.widgets.asking.asker import Asker
from cuelens.widgets.controls import push_button
from cuelens.widgets.dialogs.prompts import showing_errors

if TYPE_CHECKING:
    from cuelens.core.measuring.job import Unmeasured


class MeasureOffer(QFrame):
    """Is hidden while nothing is left to measure."""

    def __init__(self, asker: Asker) -> None:
        super().__init__()
        self.setObjectName("scope")
        self._asker = asker
        self._unmeasured: Sequence[Unmeasured] = ()
        self.words = label(wrap=True)
        self.button = push_button("Measure", "Measure in the background. Any download is announced first")
        self.button.clicked.connect(self._start)
        layout = row(self.words, self.button, spacing=12, margins=(12, 5, 8, 5))
        layout.setStretchFactor(self.words, 1)
        self.setLayout(layout)
        self.hide()
        asker.queue.changed.connect(self._refresh)

    def offer(self, unmeasured: "Sequence[Unmeasured]") -> None:
        self._unmeasured = unmeasured
        self._refresh()

    def _refresh(self) -> None:
        self.setVisible(bool(self._unmeasured))
        is_measuring = any(task.is_open and isinstance(task.batch, MeasureBatch) for task in self._asker.queue.tasks)
        self.button.setEnabled(not is_measuring)
        if is_measuring:
            self.words.setText("Measuring. The findings are worked out again as the new fields arrive.")
        else:
            left = "; ".join(part.words for part in self._unmeasured)
            self.words.setText(f"More could be searched once it is measured. {left}.")

    def _start(self) -> None:
        with showing_errors(self.window(), "Nothing was measured"):
            self._asker.measure()
