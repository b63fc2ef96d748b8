"""The dialog that draws a sample from the list, or takes pasted ids, and freezes it as a set."""

from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from cuelens.core.analysis import sampling
from cuelens.core.analysis.sampling import UNITS, DrawnSample, SampleRequest
from cuelens.core.analysis.slices import slice_fields
from cuelens.core.errors import CueLensError
from cuelens.core.records import Change, EditAction
from cuelens.core.study import Study
from cuelens.viewers.common.basic_widgets import column, label
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.controls import Dropdown, Form, check_box
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons

_STRATA_SHOWN = 14


class SampleDialog(QDialog):
    """Previews the sample as the choices change. Once it is accepted, `change` stores the set."""

    def __init__(self, selection: Selection, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Draw a sample")
        self._selection, catalog = selection, selection.study.catalog
        self.change: Change | None = None
        self._drawn: DrawnSample | None = None
        self._wants_to_close = False
        self._worker = WorkerThread(self, "sample")
        self.name = QLineEdit(f"sample{len(catalog.named(EditAction.SET)) + 1}")
        self.name.selectAll()
        self.count, self.seed = QSpinBox(minimum=1, maximum=1_000_000), QSpinBox(maximum=2**31 - 1)
        self.count.setValue(100)
        self.of, self.run, self.by = Dropdown(), Dropdown(), Dropdown()
        self.of.addItems(list(UNITS.values()))
        self.run.addItems(["All models", *(run.name for run in selection.runs)])
        self.by.addItems(["Nothing", "run", *slice_fields(catalog)])
        self.equal = check_box(
            "&Equal numbers from each, not in proportion", "What a small stratum lacks comes from the others"
        )
        self.ids = QPlainTextEdit(tabChangesFocus=True, placeholderText="Paste ids here to take those instead")
        self.ids.setFixedHeight(64)
        self.preview = label(style="muted", wrap=True)
        self.preview.setMinimumHeight(70)
        form = Form()
        form.addRow("From", label(selection.query or "All questions", wrap=True))
        form.add("&Name", self.name, "The query set:NAME lists the sample")
        form.add("&How many", self.count, "The sample's size")
        form.add("&Draw", self.of, "Questions, or single answers")
        form.add("&Of", self.run, "Whose answers are drawn")
        form.add("Stratify &by", self.by, "Each value of this field gets its share of the sample")
        form.addRow("", self.equal)
        form.add("&Seed", self.seed, "The same seed draws the same sample in any copy of the study")
        form.add("Or &ids", self.ids, "Ids of questions, in place of a random draw")
        self.setLayout(
            column(
                form,
                self.preview,
                accept_cancel_buttons(self, "&Freeze it", "Keep the sample as a set, and list it"),
                spacing=8,
                margins=(16, 14, 16, 14),
            )
        )
        for signal in (
            *(control.valueChanged for control in (self.count, self.seed)),
            *(control.currentIndexChanged for control in (self.of, self.run, self.by)),
            self.equal.toggled,
            self.ids.textChanged,
        ):
            signal.connect(self._draw)
        self.finished.connect(lambda: self._worker.close())
        self.resize(520, 0)
        self._draw()

    @property
    def wanted(self) -> SampleRequest | None:
        """The draw that the controls ask for, or None while there are pasted ids."""
        of = list(UNITS)[self.of.currentIndex()]
        runs = (self.run.currentText(),) if self.run.currentIndex() and of != "questions" else ()
        by = self.by.currentText() if self.by.currentIndex() else None
        request = SampleRequest(
            self.count.value(), self._selection.query, of, runs, by, self.equal.isChecked(), self.seed.value()
        )
        return None if self.ids.toPlainText().strip() else request

    def accept(self) -> None:
        """Closes with the sample, as soon as the draw that is under way has ended."""
        self._wants_to_close = self._worker.busy
        if self._drawn is None:
            return
        try:
            self.change = sampling.freeze_as_set(
                self._selection.study.catalog, self.name.text(), self._drawn.members, self.wanted
            )
        except CueLensError as error:
            self.preview.setText(str(error))
        else:
            super().accept()

    def _draw(self) -> None:
        wanted, text, path = self.wanted, self.ids.toPlainText(), self._selection.study.path
        for field in (self.count, self.of, self.by, self.seed):
            field.setEnabled(wanted is not None)
        self.run.setEnabled(wanted is not None and wanted.of != "questions")
        self.equal.setEnabled(wanted is not None and wanted.by is not None)
        self._drawn, self._wants_to_close = None, False

        def work(_: Job) -> DrawnSample:
            with Study(path) as study, study.reading():
                return (
                    sampling.draw_sample(study, wanted)
                    if wanted
                    else DrawnSample(sampling.parse_pasted_ids(study.catalog, text), [])
                )

        self._worker.submit(work, self._show, self.preview.setText)

    def _show(self, drawn: DrawnSample) -> None:
        self._drawn = drawn
        parts = [f"{name}: {share:,} of {size:,}" for name, share, size in drawn.strata[:_STRATA_SHOWN]]
        more = f"; and {len(drawn.strata) - _STRATA_SHOWN:,} more" if len(drawn.strata) > _STRATA_SHOWN else ""
        self.preview.setText(f"The set will have {len(drawn.members):,}. " + "; ".join(parts) + more)
        if self._wants_to_close:
            self.accept()
