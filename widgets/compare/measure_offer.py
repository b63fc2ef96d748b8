"""The line above Findings that says what could be searched too if it were measured, and starts that."""

from typing import NamedTuple, Self

from PySide6.QtWidgets import QFrame

from cuelens.core.batches import MeasureBatch
from cuelens.core.measuring.job import Unmeasured, unmeasured
from cuelens.core.study import Study, clips
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import label, row
from cuelens.widgets.asking.asker import Asker
from cuelens.widgets.controls import push_button
from cuelens.widgets.dialogs.prompts import showing_errors


class MeasuringLeft(NamedTuple):
    """What measuring would add to the fields that are searched."""

    words: str
    rows: list[int]  # the questions whose clips have something to measure

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """Returns None if nothing is left. It looks at files, so it is not for the window's thread."""
        rows = clips.questions_with_files(study)
        left = [_described(part) for part in unmeasured(study, rows)]
        return cls(f"Not searched, because not measured yet: {'; '.join(left)}.", rows) if left else None


def _described(part: Unmeasured) -> str:
    if part.is_of_questions:
        return part.title.lower()
    what = part.title.lower() if part.needs_models else "length, cuts, motion and more"
    return f"{what} in {count_of(part.count, 'clip')}"


class MeasureOffer(QFrame):
    """Is hidden while nothing is left to measure."""

    def __init__(self, asker: Asker) -> None:
        super().__init__()
        self.setObjectName("scope")
        self._asker = asker
        self._left: MeasuringLeft | None = None
        self.words = label(wrap=True)
        self.button = push_button("Measure", "Measure in the background. Any download is announced first")
        self.button.clicked.connect(self._start)
        layout = row(self.words, self.button, spacing=12, margins=(12, 5, 8, 5))
        layout.setStretchFactor(self.words, 1)
        self.setLayout(layout)
        self.hide()
        asker.queue.changed.connect(self._refresh)

    def offer(self, left: MeasuringLeft | None) -> None:
        self._left = left
        self._refresh()

    def _refresh(self) -> None:
        self.setVisible(self._left is not None)
        if self._left is None:
            return
        is_measuring = any(task.is_open and isinstance(task.batch, MeasureBatch) for task in self._asker.queue.tasks)
        self.button.setEnabled(not is_measuring)
        if is_measuring:
            self.words.setText("Measuring. The findings are worked out again as the new fields arrive.")
        else:
            self.words.setText(self._left.words)

    def _start(self) -> None:
        with showing_errors(self.window(), "Nothing was measured"):
            self._asker.measure(self._left.rows if self._left else [])
