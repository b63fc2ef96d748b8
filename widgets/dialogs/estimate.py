"""The dialog in which the user chooses what to estimate, for this clip or for all that are listed."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QLineEdit, QSpinBox, QWidget

from cuelens.core.estimating.options import POSE, SPEECH, EstimateOptions, default_whisper
from cuelens.core.estimating.pose.model_files import DETECTOR
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.widgets.asking.asker import ModelPreferences
from cuelens.widgets.controls import Dropdown, Form, check_box, push_button

from .prompts import accept_cancel_buttons

_WHISPER_SIZES = ("tiny", "base", "small", "medium", "large-v3-turbo")
_AUTOMATIC = "Find it"


@dataclass(frozen=True)
class EstimateRequest:
    """What the user chose in the dialog."""

    options: list[EstimateOptions]  # one for each kind of estimate
    is_for_all: bool  # whether it is for the listed clips, and not just this one
    again: bool  # whether clips that have such a track are estimated too
    preferences: ModelPreferences  # with the chosen models and folder, which the one-click estimates then use too


class EstimateDialog(QDialog):
    """Collects the choices, and starts nothing itself."""

    def __init__(
        self, preferences: ModelPreferences, clip: str | None, listed: int, kinds: Collection[str], parent: QWidget
    ) -> None:
        """`clip` is the current clip's name, `kinds` the kinds of track that it has, and `listed` a number of clips."""
        super().__init__(parent)
        self.setWindowTitle("Estimate people and speakers")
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
        self.pose = check_box("&People and their 3D pose", "Finds each person in the picture, with a box and a body")
        self.speech = check_box("&Speakers and their words", "Finds who speaks when, and writes down what they say")
        self.detector = QLineEdit(preferences.detector, placeholderText=DETECTOR)
        self.count = QSpinBox(maximum=32)
        self.count.setSpecialValueText(_AUTOMATIC)
        self.language = _editable_choice([_AUTOMATIC, "English", "Chinese"], _AUTOMATIC)
        whispers = [f"openai/whisper-{size}" for size in _WHISPER_SIZES]
        self.whisper = _editable_choice(whispers, preferences.whisper or default_whisper())
        self.weights = QLineEdit(preferences.weights, placeholderText="None: download them, checked by hash")
        self._lay_out()
        for kind, tick in ((POSE, self.pose), (SPEECH, self.speech)):
            tick.setChecked(kind not in kinds or len(kinds) > 1)  # what the clip lacks, or else both
            tick.toggled.connect(self._enable_controls)
        self.clips.currentIndexChanged.connect(self._enable_controls)
        self._enable_controls()

    def request(self) -> EstimateRequest:
        whisper, language = self.whisper.currentText().strip(), self.language.currentText().strip()
        preferences = replace(
            self._preferences,
            detector=self.detector.text().strip(),
            weights=self.weights.text().strip(),
            whisper="" if whisper == default_whisper() else whisper,
        )
        options = []
        if self.pose.isChecked():
            options.append(EstimateOptions(POSE, preferences.detector, preferences.weights))
        if self.speech.isChecked():
            speakers, language = self.count.value() or None, "" if language == _AUTOMATIC else language
            options.append(EstimateOptions(SPEECH, preferences.whisper, preferences.weights, speakers, language))
        return EstimateRequest(options, bool(self.clips.currentData()), self.again.isChecked(), preferences)

    def _lay_out(self) -> None:
        browse = push_button("Choose…", "Choose the folder of weights")
        browse.clicked.connect(self._browse)
        form = Form()
        form.add("&Clips", self.clips, "This clip, or those of all listed questions")
        form.addRow("", self.again)
        form.addRow(self.pose)
        form.add("&Detector", self.detector, "A transformers object detector: its hub id or its folder")
        form.addRow(self.speech)
        form.add("&How many speak", self.count, "Give the number if you know it: quiet speakers are often missed")
        form.add("&Language", self.language, "Any that Whisper knows, by name or code")
        form.add("&Whisper", self.whisper, "A Whisper model: its hub id or its folder. Larger ones are slower.")
        tooltip = "A folder with BlazePose's and the voice models' files, for working offline"
        form.add("&Folder of weights", self.weights, tooltip, row(self.weights, browse))
        note = "It runs on this computer, and can be cancelled. A clip that came with timed words keeps them."
        buttons = accept_cancel_buttons(self, "&Estimate", "Start, in the background")
        self.setLayout(column(form, label(note, "muted", wrap=True), buttons, spacing=10, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(520)

    def _enable_controls(self) -> None:
        self.again.setEnabled(bool(self.clips.currentData()))
        self.detector.setEnabled(self.pose.isChecked())
        for control in (self.count, self.language, self.whisper):
            control.setEnabled(self.speech.isChecked())

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "The folder of weights", self.weights.text()):
            self.weights.setText(name)


def _editable_choice(entries: list[str], current: str) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(entries)
    box.setCurrentText(current)
    return box
