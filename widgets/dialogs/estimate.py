"""The choices for estimating one clip or all that are listed."""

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

_WHISPERS = ("tiny", "base", "small", "medium", "large-v3-turbo")
_FOUND = "Find it"


@dataclass(frozen=True)
class EstimateRequest:
    choices: list[EstimateOptions]
    is_for_all: bool
    again: bool
    preferences: ModelPreferences  # with its models and folder, for the one-click offers too


class EstimateDialog(QDialog):
    def __init__(
        self, preferences: ModelPreferences, clip: str | None, listed: int, has: Collection[str], parent: QWidget
    ) -> None:
        """`clip` is the current one's name, `has` the kinds of track that it has, and `listed` a number of clips."""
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
        self.count.setSpecialValueText(_FOUND)
        self.language = _choice([_FOUND, "English", "Chinese"], _FOUND)
        whispers, usual = [f"openai/whisper-{size}" for size in _WHISPERS], preferences.whisper or default_whisper()
        self.whisper = _choice(whispers, usual)
        self.weights = QLineEdit(preferences.weights, placeholderText="None: download them, checked by hash")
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
        offline = "A folder with BlazePose's and the voice models' files, for working offline"
        form.add("&Folder of weights", self.weights, offline, row(self.weights, browse))
        words = "It runs on this computer, and can be cancelled. A clip that came with timed words keeps them."
        buttons = accept_cancel_buttons(self, "&Estimate", "Start, in the background")
        self.setLayout(column(form, label(words, "muted", wrap=True), buttons, spacing=10, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(520)
        for kind, tick in ((POSE, self.pose), (SPEECH, self.speech)):
            tick.setChecked(kind not in has or len(has) > 1)
            tick.toggled.connect(self._follow)
        self.clips.currentIndexChanged.connect(self._follow)
        self._follow()

    def wish(self) -> EstimateRequest:
        kept, language, whisper = (
            replace(self._preferences),
            self.language.currentText().strip(),
            self.whisper.currentText(),
        )
        kept.detector, kept.weights = self.detector.text().strip(), self.weights.text().strip()
        kept.whisper = "" if whisper.strip() == default_whisper() else whisper.strip()
        count, language = self.count.value() or None, "" if language == _FOUND else language
        choices = [
            *[EstimateOptions(POSE, kept.detector, kept.weights)] * self.pose.isChecked(),
            *[EstimateOptions(SPEECH, kept.whisper, kept.weights, count, language)] * self.speech.isChecked(),
        ]
        return EstimateRequest(choices, bool(self.clips.currentData()), self.again.isChecked(), kept)

    def _follow(self) -> None:
        self.again.setEnabled(bool(self.clips.currentData()))
        self.detector.setEnabled(self.pose.isChecked())
        for control in (self.count, self.language, self.whisper):
            control.setEnabled(self.speech.isChecked())

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "The folder of weights", self.weights.text()):
            self.weights.setText(name)


def _choice(items: list[str], current: str) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(items)
    box.setCurrentText(current)
    return box
