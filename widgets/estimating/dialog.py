"""The choices for estimating one clip or all that are listed."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from ...core.estimating.choices import POSE, SPEECH, Choices, default_whisper
from ...core.estimating.pose.parts import DETECTOR
from ...core.text import count_of
from ...viewers.parts import column, label, row
from ..asking.asker import Preferences
from ..dialogs import closing_buttons
from ..tables import push_button

_WHISPERS = ("tiny", "base", "small", "medium", "large-v3-turbo")
_FOUND = "Find it"


@dataclass(frozen=True)
class Wish:
    choices: list[Choices]
    is_for_all: bool
    again: bool
    preferences: Preferences  # with its models and folder, for the one-click offers too


class EstimateDialog(QDialog):
    def __init__(
        self, preferences: Preferences, clip: str | None, listed: int, has: Collection[str], parent: QWidget
    ) -> None:
        """`clip` is the current one's name, `has` the kinds of track that it has, and `listed` a number of clips."""
        super().__init__(parent)
        self.setWindowTitle("Estimate people and speakers")
        self._preferences = preferences
        self.clips = QComboBox()
        if clip:
            self.clips.addItem(f"This clip: {clip}", False)
        if listed:
            self.clips.addItem(f"The {count_of(listed, 'clip')} in the list", True)
        self.clips.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.again = QCheckBox("Also those that have such a track al&ready")
        self.again.setToolTip("A new estimate takes an older one's place, without its corrections")
        self.pose, self.speech = QCheckBox("&People and their 3D pose"), QCheckBox("&Speakers and their words")
        self.detector = QLineEdit(preferences.detector, placeholderText=DETECTOR)
        self.detector.setToolTip("A transformers object detector: its hub id or its folder")
        self.count = QSpinBox(maximum=32)
        self.count.setSpecialValueText(_FOUND)
        self.language = _choice([_FOUND, "English", "Chinese"], _FOUND, "Any that Whisper knows, by name or code")
        whispers, usual = [f"openai/whisper-{size}" for size in _WHISPERS], preferences.whisper or default_whisper()
        self.whisper = _choice(whispers, usual, "A Whisper model: its hub id or its folder. Larger ones are slower.")
        self.weights = QLineEdit(preferences.weights, placeholderText="None: download them, checked by hash")
        self.weights.setToolTip("A folder with BlazePose's and the voice models' files, for working offline")
        self.weights.setAccessibleName("Folder of weights")
        browse = push_button("Choose…")
        browse.clicked.connect(self._browse)
        self._form = form = QFormLayout()
        form.addRow("&Clips", self.clips)
        form.addRow("", self.again)
        form.addRow(self.pose)
        form.addRow("&Detector", self.detector)
        form.addRow(self.speech)
        form.addRow("&How many speak", self.count)
        form.addRow("&Language", self.language)
        form.addRow("&Whisper", self.whisper)
        form.addRow("Folder of weights", row(self.weights, browse))
        words = "It runs on this computer, and can be cancelled. A clip that came with timed words keeps them."
        buttons = closing_buttons(self, "&Estimate")
        self.setLayout(column(form, label(words, "muted", wrap=True), buttons, spacing=10, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(520)
        for kind, tick in ((POSE, self.pose), (SPEECH, self.speech)):
            tick.setChecked(kind not in has or len(has) > 1)
            tick.toggled.connect(self._follow)
        self.clips.currentIndexChanged.connect(self._follow)
        self._follow()

    def wish(self) -> Wish:
        kept, language, whisper = (
            replace(self._preferences),
            self.language.currentText().strip(),
            self.whisper.currentText(),
        )
        kept.detector, kept.weights = self.detector.text().strip(), self.weights.text().strip()
        kept.whisper = "" if whisper.strip() == default_whisper() else whisper.strip()
        count, language = self.count.value() or None, "" if language == _FOUND else language
        choices = [
            *[Choices(POSE, kept.detector, kept.weights)] * self.pose.isChecked(),
            *[Choices(SPEECH, kept.whisper, kept.weights, count, language)] * self.speech.isChecked(),
        ]
        return Wish(choices, bool(self.clips.currentData()), self.again.isChecked(), kept)

    def _follow(self) -> None:
        self.again.setEnabled(bool(self.clips.currentData()))
        self.detector.setEnabled(self.pose.isChecked())
        for control in (self.count, self.language, self.whisper):
            control.setEnabled(self.speech.isChecked())

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "The folder of weights", self.weights.text()):
            self.weights.setText(name)


def _choice(items: list[str], current: str, about: str) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(items)
    box.setCurrentText(current)
    box.setToolTip(about)
    return box
