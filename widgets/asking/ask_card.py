"""The last card in the row of answers. The user chooses a model in it, asks it this question and watches it answer."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFrame, QProgressBar, QPushButton, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.backends import backend_of, describe_model
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.suggestions import Suggestion, suggestion_named, suggestions_for
from cuelens.core.records import Run
from cuelens.core.workers.hardware import this_machine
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

_OTHER_HUB_ID, _FOLDER = "Another hub id…", "A folder…"


class AskCard(QFrame):
    """Holds the chosen model's name and the one task that the user is waiting for. While debugging, it makes tries."""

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
        self.setFixedWidth(206)
        self._selection = selection
        self._scene = scene
        self._debugging = debugging
        self._asker = asker
        self._form = form
        self._task: ModelTask | None = None
        self._debugged_run: int | None = None
        self._build(actions)

        self._hardware_thread = WorkerThread(self, "machine", uses_qt=False)
        find_suggestions = partial(
            self._hardware_thread.submit,
            lambda _: suggestions_for(this_machine()),
            self._list_models,
            after=STEP_SECONDS,
        )
        QTimer.singleShot(0, self, find_suggestions)  # once the window is up
        for signal in (scene.opened, selection.selected, asker.changed):
            signal.connect(self.refresh)
        debugging.changed.connect(self._follow_original)
        asker.queue.changed.connect(self._show_task)
        asker.queue.stored.connect(self._on_stored)
        self.refresh()

    def _build(self, actions: Mapping[str, QAction]) -> None:
        self.model = QComboBox(editable=True)
        self.model.setAccessibleName("Model")
        self.model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.model.setCompleter(None)  # type: ignore[arg-type]
        self.model.textActivated.connect(self._on_model_chosen)
        self.model.currentTextChanged.connect(self.refresh)
        self.frames = frames_box()
        self.interval = QCheckBox("interval")
        self.interval.setToolTip("Take the frames from the question's interval, not the whole clip")
        self.interval.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._frame_choices = QWidget()  # while debugging, the form has these
        self._frame_choices.setLayout(row(self.frames, self.interval))
        self.button, self.why = QPushButton("Ask"), QPushButton("Why wrong?")
        self.button.setObjectName("primary")
        for push, action in ((self.button, actions["answers.ask"]), (self.why, actions["ask.why"])):
            push.setToolTip(action.toolTip())
            push.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            push.clicked.connect(action.trigger)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the answer")
        self.text = TextBox("Ask's reply")
        top = row(self.model, action_button(actions["ask.models"], pixels=15), spacing=2)
        top.setStretchFactor(self.model, 1)
        buttons = row(self.button, self.why, spacing=4)
        margins = (7, 7, 7, CARD_MARGINS[3])
        self.setLayout(column(top, self._frame_choices, self.text, self._progress, buttons, spacing=4, margins=margins))
        self._progress.hide()

    @property
    def asking(self) -> bool:
        return self._task is not None

    @property
    def chosen(self) -> Model:
        return self._asker.model_named(self.model.currentText().strip())

    def setup(self) -> Setup:
        """Returns how Ask would ask this question. Raises CueLensError if the choices are incomplete."""
        if self._debugging.original:
            return self._form.setup(self.chosen)
        self.frames.interpretText()
        limit = self._asker.preferences.max_tokens or None
        return Setup(self.chosen, self.frames.value(), self.interval.isChecked(), self._scene.view, max_tokens=limit)

    def refresh(self) -> None:
        """Updates the buttons, and says what Ask would do unless it is at work."""
        original, model = self._debugging.original, self.chosen
        how_to_install = backend_of(model).how_to_install()
        self._frame_choices.setVisible(original is None and not how_to_install)
        self.why.setEnabled(bool(self._debugging.candidates) and not self.asking)
        if self.asking:
            self.button.setText("Cancel")
            return
        self.button.setText("Ask again" if original else "Ask")
        suggestion = suggestion_named(model.name)
        name = f"{model.name}. {suggestion.note}" if suggestion else model.name
        self.model.setToolTip(
            plain_tooltip(f"{name}\nIts id on the Hugging Face hub, its folder, or its name on the server")
        )
        markup = muted(how_to_install or describe_model(model).notice)
        if original and model.name:
            from cuelens.core.inference.tries import is_original_model

            if not is_original_model(self._selection.study, original, model):
                markup = _coloured("A stand-in: not known to be this run's model. ", "warning") + markup
        self._show_text(markup)

    def ask_or_cancel(self) -> None:
        case, original = self._selection.case, self._debugging.original
        if self._task:
            self._asker.queue.cancel(self._task)
        elif case.question and original:
            self._begin(lambda title: self._asker.try_again(original, self.setup(), title))
        elif case.question:
            self._begin(lambda title: self._asker.ask(self.setup(), case.row, title))

    def why_wrong(self) -> None:
        """Starts debugging if need be, and runs the standard tries."""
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
        self._hardware_thread.close()

    def _begin(self, start: Callable[[str], ModelTask]) -> None:
        """Calls `start` with a title for the task, and shows that task or why it did not start."""
        assert self._selection.case.question
        try:
            if how_to_install := backend_of(self.chosen).how_to_install():
                raise CueLensError(how_to_install)
            self._task = start(self._selection.case.question.id)
        except Cancelled:
            return
        except CueLensError as error:
            self._show_text(_coloured(str(error), "bad"))
            return
        self.refresh()
        self._show_task(self._task)
        self.started.emit()

    def _show_task(self, task: ModelTask) -> None:
        if task is not self._task:
            return
        self._progress.setVisible(task.is_open)
        if not task.is_open:
            self._task = None
            self.refresh()
            self._show_text(_ending_markup(task) + _coloured(" ".join(task.warnings), "warning"))
            return
        show_progress(self._progress, task)
        reply = task.text.strip()
        self._show_text(muted(f"{task.title}: {status_of(task)}… ") + escape_markup(reply))
        self.text.verticalScrollBar().setValue(self.text.verticalScrollBar().maximum())
        if reply:
            self.streamed.emit(task.text)

    def _on_stored(self, task: ModelTask, stored: object) -> None:
        if task.is_quick and stored is not None:
            self._selection.reload()
            if isinstance(stored, Run):
                self.answered.emit(stored)

    def _follow_original(self) -> None:
        """Offers a run's own model when its answer is first debugged, unless the user has chosen where models run."""
        original, preferences = self._debugging.original, self._asker.preferences
        if original and original.run.row != self._debugged_run and not (preferences.server or preferences.backend):
            from cuelens.core.inference.tries import original_model

            model = original_model(self._selection.study, original)
            if model and not model.backend:
                suggestion = suggestion_named(model.name)
                name = suggestion.name if suggestion else model.name
                self._asker.adapters[name] = model.adapter
                self.model.setCurrentText(name)
        self._debugged_run = original.run.row if original else None
        self.refresh()

    def _list_models(self, suggestions: list[Suggestion]) -> None:
        typed = self.model.currentText()
        self.model.addItems([*(model.name for model in suggestions), _OTHER_HUB_ID, _FOLDER])
        self.model.setCurrentText(typed or suggestions[0].name)

    def _show_text(self, markup: str) -> None:
        self.text.setHtml(f'<div style="font-size: 12px">{markup}</div>')
        self.text.setToolTip(plain_tooltip(self.text.toPlainText()))

    def _on_model_chosen(self, text: str) -> None:
        if text == _OTHER_HUB_ID:
            self.model.clearEditText()
            self.model.setFocus()
        elif text == _FOLDER:
            folder = QFileDialog.getExistingDirectory(self, "The model's folder")
            self.model.setCurrentText(folder or self.model.itemText(0))


def _ending_markup(task: ModelTask) -> str:
    if task.state == "failed":
        return _coloured(f"{task.status} ", "bad")
    if task.state == "cancelled":
        return muted("Cancelled. " + ("The tries so far are kept. " if task.done else "Nothing was stored. "))
    return muted(f"{task.title}: answered and stored. ")


def _coloured(text: str, colour: str) -> str:
    return f'<span style="color: {theme.colour(colour).name()}">{escape_markup(text)}</span>'
