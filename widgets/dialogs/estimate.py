"""The dialog in which the user chooses what to estimate, for this clip or for all that are listed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDoubleSpinBox, QFileDialog, QLineEdit, QSpinBox, QWidget

from cuelens.core.estimating.options import EstimateChoice, EstimateOptions
from cuelens.core.estimating.protocol import Estimator
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.widgets.asking.asker import ModelPreferences
from cuelens.widgets.controls import Dropdown, Form, check_box, push_button

from .prompts import accept_cancel_buttons

_AUTOMATIC = "Find it"

_Control = QCheckBox | QComboBox | QDoubleSpinBox | QSpinBox


@dataclass(frozen=True)
class EstimateRequest:
    """What the user chose in the dialog."""

    options: list[EstimateOptions]  # one for each chosen estimator
    is_for_all: bool  # whether it is for the listed clips, and not just this one
    again: bool  # whether clips that have such a track are estimated too
    preferences: ModelPreferences  # with the chosen models and folder, which the one-click estimates then use too


class _EstimatorRows:
    """One estimator's rows of the form: its check box, and while that is ticked its choices and its model."""

    def __init__(self, estimator: Estimator, model: str, form: Form) -> None:
        self._estimator, self._form = estimator, form
        title = estimator.title[:1].upper() + estimator.title[1:]
        self.tick = check_box(f"&{title}" if estimator.key else title, estimator.help or title)
        form.addRow(self.tick)
        self.controls = {choice.name: _add_control(choice, form) for choice in estimator.choices}
        self.model = None
        if estimator.model_choice:
            self.model = _editable_choice(estimator.model_choice.suggestions, model or estimator.default_model())
            form.add(estimator.model_choice.title, self.model, estimator.model_choice.help)
        self.tick.toggled.connect(self._show_controls)
        self._show_controls(False)

    def options(self, weights: str) -> EstimateOptions:
        model = self.model.currentText().strip() if self.model else ""
        choices = {name: _value_of(control) for name, control in self.controls.items()}
        is_default = not model or model == self._estimator.default_model()
        return EstimateOptions(self._estimator.name, "" if is_default else model, weights, choices)

    def _show_controls(self, is_ticked: bool) -> None:
        for control in filter(None, [*self.controls.values(), self.model]):
            self._form.setRowVisible(control, is_ticked)


class EstimateDialog(QDialog):
    """Collects the choices, and starts nothing itself."""

    def __init__(
        self, preferences: ModelPreferences, clip: str | None, listed: int, present: Collection[str], parent: QWidget
    ) -> None:
        """`clip` is the current clip's name, `present` the estimators that it has a track of, `listed` a count."""
        super().__init__(parent)
        self.setWindowTitle("Estimate tracks")
        self._preferences = preferences
        self.clips = Dropdown()
        if clip:
            self.clips.addItem(f"This clip: {clip}", False)
        if listed:
            self.clips.addItem(f"The {count_of(listed, 'clip')} in the list", True)
        self.again = check_box(
            "Also those that have such a track al&ready",
            "A new estimate takes an older one's place, without its corrections",
        )
        self.weights = QLineEdit(preferences.weights, placeholderText="None: download them, checked by hash")
        browse = push_button("Choose…", "Choose the folder of weights")
        browse.clicked.connect(self._browse)

        form = Form()
        form.add("&Clips", self.clips, "This clip, or those of all listed questions")
        form.addRow("", self.again)
        self.parts = {
            estimator.name: _EstimatorRows(estimator, preferences.estimate_models.get(estimator.name, ""), form)
            for estimator in ESTIMATORS
        }
        tooltip = "A folder with the networks that are single files, for working offline"
        form.add("&Folder of weights", self.weights, tooltip, row(self.weights, browse))
        note = label("It runs on this computer, in the background, and can be cancelled.", "muted")
        buttons = accept_cancel_buttons(self, "&Estimate", "Start, in the background")
        self.setLayout(column(form, note, None, buttons, spacing=10, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(520)

        for name, part in self.parts.items():  # what the clip lacks, or else everything
            part.tick.setChecked(name not in present or len(present) == len(self.parts))
        self.clips.currentIndexChanged.connect(self._enable_again)
        self._enable_again()

    def request(self) -> EstimateRequest:
        weights = self.weights.text().strip()
        options = {name: part.options(weights) for name, part in self.parts.items()}
        models = self._preferences.estimate_models | {name: chosen.model for name, chosen in options.items()}
        preferences = replace(
            self._preferences, estimate_models={name: model for name, model in models.items() if model}, weights=weights
        )
        ticked = [options[name] for name, part in self.parts.items() if part.tick.isChecked()]
        return EstimateRequest(ticked, bool(self.clips.currentData()), self.again.isChecked(), preferences)

    def _enable_again(self) -> None:
        self.again.setEnabled(bool(self.clips.currentData()))

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "The folder of weights", self.weights.text()):
            self.weights.setText(name)


def _add_control(choice: EstimateChoice, form: Form) -> _Control:
    control: _Control
    if isinstance(choice.default, bool):
        control = check_box(choice.title, choice.help)
        control.setChecked(choice.default)
        form.addRow("", control)
        return control
    if isinstance(choice.default, str):
        control = _editable_choice([choice.default or _AUTOMATIC, *choice.suggestions], choice.default or _AUTOMATIC)
    elif choice.default is None:
        control = QSpinBox(minimum=int(choice.least) - 1, maximum=int(choice.most), value=int(choice.least) - 1)
        control.setSpecialValueText(_AUTOMATIC)
    else:
        control = QDoubleSpinBox(decimals=3, minimum=choice.least, maximum=choice.most, value=choice.default)
    form.add(choice.title, control, choice.help)
    return control


def _value_of(control: _Control) -> bool | str | float | None:
    if isinstance(control, QCheckBox):
        return control.isChecked()
    if isinstance(control, QComboBox):
        return "" if (text := control.currentText().strip()) == _AUTOMATIC else text
    return None if control.text() == _AUTOMATIC else control.value()


def _editable_choice(entries: Sequence[str], current: str) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(entries)
    box.setCurrentText(current)
    return box
