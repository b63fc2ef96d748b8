"""The dialog that asks how large a sample to judge blind, for the corrected accuracy."""

from PySide6.QtWidgets import QDialog, QSpinBox, QWidget

from cuelens.core.analysis.judge_check import last_size_and_seed
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, label
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.controls import Dropdown, Form
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons

_WHAT_HAPPENS = (
    "You judge a random sample of answers blind. Compare then shows each run's accuracy, corrected for the judge's "
    "errors. You can stop at any time and go on later, also with a larger sample: your verdicts are kept."
)


class JudgeCheckDialog(QDialog):
    """Once it is accepted, `count` and `run_name` say what to draw."""

    def __init__(self, selection: Selection, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check the judge")
        catalog = selection.study.catalog
        self.count, self.run = QSpinBox(minimum=1, maximum=100_000), Dropdown()
        self.count.setValue(last_size_and_seed(catalog)[0])
        self.count.selectAll()
        self.run.addItems(["Each model", *(run.name for run in selection.runs)])
        form = Form()
        form.addRow("From", label(selection.query or "All questions", wrap=True))
        form.add("&Answers", self.count, "How many answers of a run to judge, with those that you have judged")
        form.add("&Of", self.run, "Whose answers are drawn")
        words, is_open = _WHAT_HAPPENS, catalog.of_kinds(lambda kind: kind.needs_judge)[selection.rows - 1]
        if is_open.any() and (others := int((~is_open).sum())):
            words += f"\n\nThe list has {count_of(others, 'question')} that the rules score. To leave those out, "
            words += "list is:open first."
        buttons = accept_cancel_buttons(self, "&Judge blind", "Draw the sample, and start judging it")
        self.setLayout(column(label(words, wrap=True), form, buttons, spacing=12, margins=(16, 14, 16, 14)))
        self.resize(480, self.heightForWidth(480))

    @property
    def run_name(self) -> str | None:
        """The chosen run, or None for each model."""
        return self.run.currentText() if self.run.currentIndex() else None
