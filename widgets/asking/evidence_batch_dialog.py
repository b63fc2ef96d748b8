"""Asks whose answers to the listed questions are to get evidence, says how long that will take, and starts it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from cuelens.core.batches import EvidenceBatch
from cuelens.core.errors import CueLensError
from cuelens.core.evidence.many_answers import EvidenceForMany, models_for_runs
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.evidence.reliance import KINDS_FOR_RELIANCE
from cuelens.core.inference.backends import RequestLimits, describe_model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.records import Run
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.widgets.controls import Dropdown, Form, check_box
from cuelens.widgets.dialogs.progress import run_with_study
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons, ask_confirmation, showing_errors

from .asker import Asker

_ABOUT = (
    "Evidence is measured for each answer, and Compare adds it up under Evidence. Frames tell whether an answer rests "
    "on the interval or on nothing visual. Parts tell of the face and the hands, and need an estimated pose."
)


class EvidenceBatchDialog(QDialog):
    """Stays open until the batch has been started, so that a choice which takes too long can be changed."""

    def __init__(self, asker: Asker, runs: Sequence[Run], rows: Sequence[int], name: str, parent: QWidget) -> None:
        """`runs` are the models' runs, with the likeliest first. `name` is the model to offer on a server."""
        super().__init__(parent)
        self.setWindowTitle(f"Measure evidence for {count_of(len(rows), 'question')}")
        self._asker, self._runs, self._rows = asker, runs, rows
        self.run = Dropdown([*(run.name for run in runs), *(["All runs"] if len(runs) > 1 else [])])
        runs_elsewhere = asker.preferences.server or asker.preferences.backend
        self.name = QLineEdit(name if runs_elsewhere else "", placeholderText=f"The run's own; or such as {name}")
        self.kinds = {kind: check_box(kind.capitalize(), f"Measure evidence by {kind}") for kind in EvidenceKind}
        for kind in KINDS_FOR_RELIANCE:
            self.kinds[kind].setChecked(True)
        form = Form()
        form.add("&Run", self.run, "Whose answers")
        form.add("&Model", self.name, "The model to ask. Any but the run's own is a stand-in")
        form.addRow("By", row(*self.kinds.values(), None, spacing=10))
        buttons = accept_cancel_buttons(self, "&Next", "See how long it will take")
        self.setLayout(column(label(_ABOUT, "muted", wrap=True), form, buttons, spacing=10, margins=(16, 14, 16, 14)))

    def accept(self) -> None:
        with showing_errors(self, "Nothing was measured"):
            batch, words = self._planned()
            if ask_confirmation(self, "Measure", words):
                self._asker.start(batch)
                super().accept()

    def _planned(self) -> tuple[EvidenceBatch, str]:
        """Returns the batch, and the words that say what it will do."""
        kinds = tuple(kind for kind, box in self.kinds.items() if box.isChecked())
        if not kinds:
            raise CueLensError("Choose at least one kind of evidence.")
        runs, rows = self._runs[self.run.currentIndex() :][:1] or self._runs, self._rows
        wanted, limits = self._asker.model_named(self.name.text().strip()), self._asker.preferences
        title = f"Evidence: {self.run.currentText()}, {count_of(len(rows), 'question')}"

        def plan(study: Study, _: object) -> tuple[EvidenceBatch, str]:
            study.check_writable()
            models, remarks = models_for_runs(study, runs, rows, wanted)
            with ModelRunner(RequestLimits(limits.at_once, limits.timeout)) as runner:
                forecast = EvidenceForMany(study, models, rows, kinds).forecast(runner)
            places = " and ".join(dict.fromkeys(describe_model(model).place for model in models.values()))
            ending = f"They are made {places}. You can stop at any time, and go on later."
            return EvidenceBatch(title, rows, models, kinds), "\n\n".join(filter(None, [forecast, remarks, ending]))

        return run_with_study(self, "Working out how long it will take", self._asker.queue.path, plan)
