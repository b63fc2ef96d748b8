"""The last column: choose a model, ask it this question, and watch it answer."""

from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import urlsplit

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFrame, QProgressBar, QPushButton, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.suggestions import Suggestion, suggestions, suggestions_for, this_machine
from cuelens.core.records import Run
from cuelens.core.workers.downloads import HOW_TO_INSTALL, models_installed
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import action_button, column, escape_markup, plain_tooltip, row
from cuelens.viewers.common.settings import SavedSettings
from cuelens.viewers.common.threads import STEP_SECONDS, WorkerThread
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.model_queue import ModelTask
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.answers.markup import TextBox, muted
from cuelens.widgets.answers.run_card import CARD_MARGINS

from .asker import Asker
from .change_form import ChangeForm, frames_box
from .task_progress import show_progress, status_of

_HUB, _FOLDER = "Another hub id…", "A folder…"


class AskCard(QFrame):
    started = Signal()
    answered = Signal(object)  # the run
    streamed = Signal(str)  # the reply so far

    def __init__(
        self,
        selection: Selection,
        scene: Scene,
        debugging: DebugState,
        asker: Asker,
        form: ChangeForm,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self._selection, self._scene, self._debugging, self._asker, self._form = (
            selection,
            scene,
            debugging,
            asker,
            form,
        )
        self._task: ModelTask | None = None
        self._debugged: object = None
        self.setFixedWidth(206)

        self.model = QComboBox(editable=True)
        self.model.setAccessibleName("Model")
        self.model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.model.setCompleter(None)  # type: ignore[arg-type]
        self.model.textActivated.connect(self._choose)
        self.model.currentTextChanged.connect(self.refresh)
        self.frames = frames_box()
        self.interval = QCheckBox("interval")
        self.interval.setToolTip("Take the frames from the question's interval, not the whole clip")
        self.interval.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._plain = QWidget()
        self._plain.setLayout(row(self.frames, self.interval))
        self.button, self.why = QPushButton("Ask"), QPushButton("Why wrong?")
        self.button.setObjectName("primary")
        for own, name in ((self.button, "answers.ask"), (self.why, "ask.why")):
            own.setToolTip(actions[name].toolTip())
            own.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            own.clicked.connect(actions[name].trigger)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the answer")
        self.text = TextBox("Ask's reply")
        top, buttons = (
            row(self.model, action_button(actions["ask.models"], pixels=15), spacing=2),
            row(self.button, self.why, spacing=4),
        )
        top.setStretchFactor(self.model, 1)
        margins = (7, 7, 7, CARD_MARGINS[3])
        self.setLayout(column(top, self._plain, self.text, self._progress, buttons, spacing=4, margins=margins))
        self._progress.hide()
        self._looking = WorkerThread(self, "machine", uses_qt=False)
        look = partial(self._looking.submit, lambda _: suggestions_for(this_machine()), self._offer, after=STEP_SECONDS)
        QTimer.singleShot(0, self, look)  # once the window is up
        for signal in (scene.opened, selection.selected, asker.changed):
            signal.connect(self.refresh)
        debugging.changed.connect(self._follow_original)
        asker.queue.changed.connect(self._hear)
        asker.queue.stored.connect(self._stored)
        self.refresh()

    @property
    def asking(self) -> bool:
        return self._task is not None

    @property
    def chosen(self) -> Model:
        return self._asker.model_named(self.model.currentText().strip())

    def setup(self) -> Setup:
        if self._debugging.original:
            return self._form.setup(self.chosen)
        self.frames.interpretText()
        limit = self._asker.preferences.max_tokens or None
        return Setup(self.chosen, self.frames.value(), self.interval.isChecked(), self._scene.view, max_tokens=limit)

    def refresh(self) -> None:
        """Says what Ask would do, unless it is at work."""
        original = self._debugging.original
        can_ask = bool(self.chosen.server) or models_installed()
        self._plain.setVisible(original is None and can_ask)
        self.why.setEnabled(bool(self._debugging.candidates) and not self.asking)
        self.button.setText("Cancel" if self.asking else "Ask again" if original else "Ask")
        if self.asking:
            return
        model = self.chosen
        known = next((own for own in suggestions() if model.name in (own.name, own.id)), None)
        name = f"{model.name}. {known.note}" if known else model.name
        self.model.setToolTip(
            plain_tooltip(f"{name}\nIts id on the Hugging Face hub, its folder, or its name on the server")
        )
        words = muted(_about(model, known) if can_ask else HOW_TO_INSTALL)
        if original and model.name:
            from cuelens.core.inference.tries import is_original_model

            if not is_original_model(self._selection.study, original, model):
                words = _inked("A stand-in: not known to be this run's model. ", "warning") + words
        self._say(words)

    def ask_or_cancel(self) -> None:
        case, original = self._selection.case, self._debugging.original
        if self._task:
            self._asker.queue.cancel(self._task)
        elif case.question and original:
            self._begin(lambda title: self._asker.try_again(original, self.setup(), title))
        elif case.question:
            self._begin(lambda title: self._asker.ask(self.setup(), case.row, title))

    def why_wrong(self) -> None:
        if not self._debugging.active:
            self._debugging.start()
        if (original := self._debugging.original) and not self._task:
            self._begin(lambda title: self._asker.why_wrong(original, self.chosen, title))

    def save_settings(self, saved: SavedSettings) -> None:
        saved.general["model"] = self.model.currentText()
        saved.general["frames"] = self.frames.value()

    def restore_settings(self, saved: SavedSettings) -> None:
        self.model.setCurrentText(saved.general.get("model") or self.model.currentText())
        self.frames.setValue(saved.general.get("frames", self.frames.value()))

    def shut_down(self) -> None:
        self._looking.close()

    def _begin(self, start: Callable[[str], ModelTask]) -> None:
        assert self._selection.case.question
        try:
            if not (self.chosen.server or models_installed()):
                raise CueLensError(HOW_TO_INSTALL)
            self._task = start(self._selection.case.question.id)
        except Cancelled:
            return
        except CueLensError as error:
            self._say(_inked(str(error), "bad"))
            return
        self.refresh()
        self._hear(self._task)
        self.started.emit()

    def _hear(self, task: ModelTask) -> None:
        if task is not self._task:
            return
        self._progress.setVisible(task.is_open)
        if task.is_open:
            show_progress(self._progress, task)
            reply = task.text.strip()
            self._say(muted(f"{task.title}: {status_of(task)}… ") + escape_markup(reply))
            self.text.verticalScrollBar().setValue(self.text.verticalScrollBar().maximum())
            self.streamed.emit(task.text) if reply else None
            return
        self._task = None
        self.refresh()
        ending = {
            "done": muted(f"{task.title}: answered and stored. "),
            "cancelled": muted(
                "Cancelled. " + ("The tries so far are kept. " if task.done else "Nothing was stored. ")
            ),
            "failed": _inked(f"{task.status} ", "bad"),
        }
        self._say(ending[task.state] + _inked(" ".join(task.warnings), "warning"))

    def _stored(self, task: ModelTask, item: object) -> None:
        if task.is_quick:
            self._selection.reload()
            if isinstance(item, Run):
                self.answered.emit(item)

    def _follow_original(self) -> None:
        """Another run's answer is first tried with that run's own model."""
        original = self._debugging.original
        if original and original.run.row != self._debugged and not self._asker.preferences.server:
            from cuelens.core.inference.tries import original_model

            if model := original_model(self._selection.study, original):
                name = next((known.name for known in suggestions() if known.id == model.name), model.name)
                self._asker.adapters[name] = model.adapter
                self.model.setCurrentText(name)
        self._debugged = original and original.run.row
        self.refresh()

    def _offer(self, suited: list[Suggestion]) -> None:
        typed = self.model.currentText()
        self.model.addItems([*(model.name for model in suited), _HUB, _FOLDER])
        self.model.setCurrentText(typed or suited[0].name)

    def _say(self, markup: str) -> None:
        self.text.setHtml(f'<div style="font-size: 12px">{markup}</div>')
        self.text.setToolTip(plain_tooltip(self.text.toPlainText()))

    def _choose(self, text: str) -> None:
        if text == _HUB:
            self.model.clearEditText()
            self.model.setFocus()
        elif text == _FOLDER:
            folder = QFileDialog.getExistingDirectory(self, "The model's folder")
            self.model.setCurrentText(folder or self.model.itemText(0))


def _about(model: Model, known: Suggestion | None) -> str:
    if model.server:
        return f"Frames and question go to {urlsplit(model.server).netloc}."
    other = "It runs on this computer." if model.name else "Give a folder, or a hub id such as owner/name."
    words = f"It runs on this computer, from a {known.download:g}\u00a0GB download." if known else other
    return (
        words
        + f" With the adapter {model.adapter}." * bool(model.adapter)
        + " Its own code may run." * model.remote_code
    )


def _inked(text: str, ink: str) -> str:
    return f'<span style="color: {theme.colour(ink).name()}">{escape_markup(text)}</span>'
