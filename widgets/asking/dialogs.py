"""Choosing a model and where it runs, and choosing a judge."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from cuelens.core.errors import CueLensError
from cuelens.core.inference.model import Model
from cuelens.core.inference.prompts import stock_wording
from cuelens.core.inference.suggestions import suggestions_for, this_machine
from cuelens.core.scoring.default_judge.equivalence import DEFAULT_MODEL
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, described, label, row
from cuelens.widgets.controls import Form, check_box, push_button
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons
from cuelens.widgets.tables import cell, fit_columns, table

from .asker import Asker
from .change_form import token_limit_box

_DEFAULT = "The default, for a CPU"


class ModelsDialog(QDialog):
    def __init__(self, asker: Asker, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Models and server")
        self._asker, own, machine = asker, asker.preferences, this_machine()
        suited = suggestions_for(machine)
        self.table = table("Suggested models", "A click chooses one", ["Model", "Download", "Memory", "Note"])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setRowCount(len(suited))
        for line, model in enumerate(suited):
            for at, text in enumerate(
                (model.name, f"{model.download:g} GB", f"{machine.needs(model):.0f} GB", model.note)
            ):
                self.table.setItem(line, at, cell(text))
        fit_columns(self.table, 200)
        self.table.setFixedHeight(36 + 28 * len(suited))
        self.name = QLineEdit(name, placeholderText="A hub id, a folder, or its name on the server")
        self.adapter = QLineEdit(
            asker.adapters.get(name, ""), placeholderText="None; or a PEFT adapter's hub id or folder"
        )
        self.remote_code = check_box(
            "Let this model run its own code on this computer, until the window closes",
            "Some models need the Python files in their repository. Allow it only for one that you trust",
        )
        self.remote_code.setChecked(name in asker.trusted)
        self.max_tokens = token_limit_box(own.max_tokens)
        self.server = QLineEdit(own.server, placeholderText="None; or one such as http://localhost:8000/v1")
        self.at_once = QSpinBox(minimum=1, maximum=64, value=own.at_once, suffix=" at once")
        self.timeout = QSpinBox(minimum=1, maximum=86_400, value=round(own.timeout), suffix=" s time-out")
        described(self.at_once, "Requests at once", "How many requests the server gets at a time")
        described(self.timeout, "Time-out", "How long to wait for the whole of one reply")
        self.problem = label(style="problem", wrap=True)
        self.table.itemSelectionChanged.connect(lambda: self.name.setText(suited[self.table.currentRow()].name))
        self.name.textChanged.connect(lambda: self.remote_code.setChecked(False))
        self.server.textChanged.connect(self._enable)
        form = Form()
        form.add("&Model", self.name, "The model that Ask uses")
        form.add("&Adapter", self.adapter, "Fine-tuned weights to lay over it, such as a LoRA")
        form.addRow("", self.remote_code)
        form.add("&Token limit", self.max_tokens, self.max_tokens.toolTip())
        form.add("&Server", self.server, "Leave it empty to run the model on this computer")
        form.addRow("", row(self.at_once, self.timeout, None))
        about = (
            "With a server, the frames, sound and questions go to it, and nothing runs here. It must speak OpenAI's "
            "chat interface. Its key is read from CUELENS_API_KEY, or for OpenAI from OPENAI_API_KEY, and is "
            "never stored."
        )
        intro = label(f"These fit in {machine.words}. You are asked before anything is downloaded.", "muted")
        self.setLayout(
            column(
                intro,
                self.table,
                form,
                label(about, "muted", wrap=True),
                self.problem,
                accept_cancel_buttons(self, "Use", "Ask with these from now on"),
                spacing=8,
                margins=(14, 12, 14, 12),
            )
        )
        self.setMinimumWidth(680)
        self.name.setFocus()
        self._enable()

    def accept(self) -> None:
        from cuelens.core.inference.backends.servers.address import checked_url

        own, name, address = self._asker.preferences, self.name.text().strip(), self.server.text().strip()
        try:
            own.server = address and checked_url(address)
        except CueLensError as error:
            self.problem.setText(str(error))
            return
        own.at_once, own.timeout = self.at_once.value(), self.timeout.value()
        own.max_tokens = self.max_tokens.value()
        self._asker.adapters[name] = self.adapter.text().strip()
        (self._asker.trusted.add if self.remote_code.isChecked() else self._asker.trusted.discard)(name)
        self._asker.changed.emit()
        super().accept()

    def _enable(self) -> None:
        served = bool(self.server.text().strip())
        for part in (self.table, self.adapter, self.remote_code):
            part.setEnabled(not served)
        for box in (self.at_once, self.timeout):
            box.setEnabled(served)


class JudgeDialog(QDialog):
    def __init__(self, asker: Asker, questions: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Judge open answers")
        self._asker, own = asker, asker.preferences
        self.model = QComboBox(editable=True)
        self.model.addItems(
            [_DEFAULT, *(model.name for model in suggestions_for(this_machine()) if model.takes == "text")]
        )
        self.model.setCurrentText(own.judge or _DEFAULT)
        self.on_server = check_box(
            f"On {own.server}" if own.server else "On a server (set one under Ask, Models and server)",
            "The questions, references and replies then go to it",
        )
        self.on_server.setEnabled(bool(own.server))
        self.on_server.setChecked(bool(own.server) and own.judge_on_server)
        self.rubric = QPlainTextEdit(own.rubric or stock_wording("rubric"), tabChangesFocus=True)
        self.max_tokens = token_limit_box(own.judge_max_tokens)
        self.about = label(style="muted", wrap=True)
        usual = push_button("Usual rubric", "Put the rubric that CueLens comes with in place of this one")
        usual.clicked.connect(lambda: self.rubric.setPlainText(stock_wording("rubric")))
        form = Form()
        form.add("&Judge", self.model, "A suggested model, a hub id, a folder, or its name on the server")
        form.addRow("", self.on_server)
        form.add("&Rubric", self.rubric, "What the judge is told about when a reply is right")
        form.add("&Token limit", self.max_tokens, "The most that the judge may write. If it is cut off, it has failed")
        intro = label(f"Judges every answer to the {count_of(questions, 'open question')} in the list.", wrap=True)
        self.setLayout(
            column(
                intro,
                form,
                self.about,
                row(usual, accept_cancel_buttons(self, "Judge", "Start, in the background")),
                spacing=8,
                margins=(14, 12, 14, 12),
            )
        )
        self.rubric.setMinimumHeight(130)
        self.model.currentTextChanged.connect(self._describe)
        self.on_server.toggled.connect(self._describe)
        self._describe()
        self.setMinimumWidth(620)

    def chosen(self) -> tuple[Model, str | None]:
        """The judge, and its rubric if that is not the usual one. They are remembered."""
        own, name, text = self._asker.preferences, self._name, self.rubric.toPlainText().strip()
        own.judge, own.judge_on_server = name, self.on_server.isChecked()
        own.judge_max_tokens = self.max_tokens.value()
        own.rubric = None if text in ("", stock_wording("rubric")) else text
        if own.judge_on_server:
            return Model(name, server=own.server), own.rubric
        return Model(name, remote_code=name in self._asker.trusted), own.rubric if name else None

    @property
    def _name(self) -> str:
        return self.model.currentText().strip().removeprefix(_DEFAULT)

    def _describe(self) -> None:
        has_rubric = bool(self._name) or self.on_server.isChecked()
        self.rubric.setEnabled(has_rubric)
        self.max_tokens.setEnabled(has_rubric)
        self.about.setText(
            "Name any instruction model. If it fails or gives no clear verdict, the answer is marked judge failed."
            if has_rubric
            else f"Word matching with {DEFAULT_MODEL}, in English. It takes no rubric, and was measured on factual "
            "questions, not on mime: check a sample of its verdicts."
        )
