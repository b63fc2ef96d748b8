"""The clip's tracks and views, with their offsets and settings. A change shows in the window at once, and is kept."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QFrame, QPushButton, QScrollArea, QWidget

from cuelens.core.errors import FileError
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.tracks import recordings_in
from cuelens.core.tracks.estimates import shows_bystanders
from cuelens.core.tracks.limits import RATES
from cuelens.core.tracks.skeleton import UNITS, UP_AXES
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.common.basic_widgets import ElidedLabel, clear_layout, column, described, label, plain_tooltip, row
from cuelens.viewers.common.threads import WorkerThread
from cuelens.viewers.state.alignment import TrackAlignment
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.timeline.track_lanes import about_person
from cuelens.widgets.controls import Dropdown, check_box, close_button, push_button

_KINDS = {"pose": "3D pose", "speech": "Speech", "boxes": "Person boxes"}
_PARTS = {".rttm": "Recording", ".eaf": "Tier"}
_SETTINGS = {
    "units": "What the file's lengths are in. Change it if the body has the wrong size",
    "up": "The file's axis that points up. Change it if the body lies down",
    "recording": "The part of the file that belongs to this clip",
}
_LONGEST_OFFSET = 1e7
_MOST_HEIGHT = 420


class TrackDialog(QDialog):
    """It follows the current clip and is not modal, so that the clip can be played to check a change."""

    def __init__(self, scene: Scene, alignment: TrackAlignment, attaching: Sequence[QAction], parent: QWidget) -> None:
        super().__init__(parent)
        self._scene, self._alignment = scene, alignment
        self._worker = WorkerThread(self, "recordings")
        self._listed: object = None
        self._row: int | None = None  # the clip that the cards are of
        self.cards: dict[TrackKey, TrackCard] = {}
        self.views: list[ViewCard] = []
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(720)
        self._list = column()
        self._inside = QWidget()
        self._inside.setObjectName("clear")
        self._inside.setLayout(column(self._list, None, spacing=0))
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(self._inside)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.problems = label(style="problem", wrap=True)
        self._attaching = [push_button(action.text(), "Choose a file to add to this clip") for action in attaching]
        for each, action in zip(self._attaching, attaching, strict=True):
            each.clicked.connect(action.trigger)
        close = close_button()
        close.clicked.connect(self.accept)
        note = label("A positive offset makes a track or a view later. Changes are kept as you make them.", "muted")
        buttons = row(*self._attaching, None, close)
        self.setLayout(column(note, self._scroll, self.problems, buttons, margins=(12, 10, 12, 12)))
        for signal in (scene.cleared, scene.tracks_loaded, scene.tracks_moved):
            signal.connect(self._refresh)
        scene.closed.connect(self.reject)
        self._refresh()
        first = next(iter([*self.cards.values(), *self.views]), None)
        (first.offset if first else close).setFocus()

    def done(self, result: int) -> None:
        self._alignment.keep()
        self._worker.close()
        super().done(result)

    def _refresh(self) -> None:
        clip, tracks = self._scene.clip, self._scene.tracks
        if self._scene.loading:
            if clip is None or clip.row != self._row:  # so that no card changes a clip that is not its own
                self._listed = None
                clear_layout(self._list)
            return
        if (listed := (clip and (clip.row, len(clip.views)), set(map(track_key, tracks.files)))) != self._listed:
            self._listed = listed
            self._rebuild()
        for card, view in zip(self.views, clip.views if clip else (), strict=True):
            card.show_view(view)
        for file in tracks.files:
            self.cards[track_key(file)].show_file(file)
        self.problems.setText("\n".join(tracks.problems.values()))
        self.problems.setVisible(bool(tracks.problems))
        self._fit()

    def _rebuild(self) -> None:
        clip, files = self._scene.clip, self._scene.tracks.files
        self._row = clip.row if clip else None
        self.setWindowTitle(f"Tracks of {clip.name}" if clip else "Tracks")
        for each in self._attaching:
            each.setEnabled(clip is not None)
        clear_layout(self._list)
        self.views = [ViewCard(at, view, self._alignment) for at, view in enumerate(clip.views if clip else ())]
        self.cards = {track_key(file): TrackCard(file, self._scene, self._alignment) for file in files}
        none = [] if files else [label("This clip has no tracks." if clip else "This question has no clip.")]
        for widget in (*self.cards.values(), *none, *self.views):
            self._list.addWidget(widget)
            widget.show()
        paths = [file.path for file in files if file.kind == "speech"]
        self._worker.submit(lambda _: _recordings(paths), self._offer_recordings)

    def _offer_recordings(self, recordings: dict[Path, list[str]]) -> None:
        if self._listed is not None:
            for path, names in recordings.items():
                self.cards["speech", path].offer_recordings(names)
            self._fit()

    def _fit(self) -> None:
        self._list.invalidate()
        needed = max(self._list.heightForWidth(self.minimumWidth() - 24), self._list.minimumSize().height())
        self._scroll.setMinimumHeight(min(needed + 2, _MOST_HEIGHT))


class _FileCard(QFrame):
    """A file with its offset."""

    def __init__(self, kind: str, name: str, path: str, *buttons: QPushButton) -> None:
        super().__init__()
        self.setObjectName("panel")
        title = ElidedLabel(name, "title", Qt.TextElideMode.ElideMiddle)
        title.setToolTip(plain_tooltip(path))
        self.offset = _number(f"Offset of {name}", " s", -_LONGEST_OFFSET, _LONGEST_OFFSET, 0.1)
        self.offset.setToolTip("Clip time = the file's own time + offset")
        self.offset.setFixedWidth(128)
        self._guard(self.offset)
        self.confirm = push_button("Unverified: confirm", "The offset is a guess. Click if it lines up.", "unverified")
        self._settings = row()
        heading = row(label(kind, "muted"), title, None, self.confirm, *buttons, label("Offset", "muted"), self.offset)
        self._lines = column(heading, self._settings, margins=(10, 7, 8, 7))
        self.setLayout(self._lines)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _guard(self, control: QWidget) -> None:
        """The wheel scrolls the list. It must not change, and so store, whatever passes under the pointer."""
        control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        control.installEventFilter(self)


class ViewCard(_FileCard):
    def __init__(self, number: int, view: CameraView, alignment: TrackAlignment) -> None:
        file = (view.path or Path(view.named)).name
        super().__init__("View", file if view.name in file else f"{view.name}: {file}", str(view.path or view.named))
        self.offset.setToolTip("Where the file starts in the clip. A clip that starts 60 s into it has −60.")
        self.offset.valueChanged.connect(lambda seconds: alignment.place_view(number, seconds))
        self.confirm.clicked.connect(lambda: alignment.place_view(number))

    def show_view(self, view: CameraView) -> None:
        _show_number(self.offset, view.offset)
        self.confirm.setVisible(not view.verified)


class TrackCard(_FileCard):
    def __init__(self, file: TrackFile, scene: Scene, alignment: TrackAlignment) -> None:
        reset = push_button("Reset", "Back to the offset that was imported")
        detach = push_button("Detach", "Takes it off this clip. The file itself stays.")
        super().__init__(_KINDS.get(file.kind, file.kind), file.path.name, str(file.path), reset, detach)
        self._file, self._scene, self._alignment = file, scene, alignment
        self.reset, self.detach = reset, detach
        self.choices: dict[str, QComboBox] = {}
        self.offset.valueChanged.connect(lambda seconds: alignment.set_offset(self._file, seconds))
        self.confirm.clicked.connect(lambda: alignment.confirm(self._file))
        reset.clicked.connect(lambda: alignment.reset(self._file))
        detach.clicked.connect(lambda: alignment.change(self._file, detached=True))
        self.rate = _number("Rate", " a second", 0, RATES[1], 1)
        self.rate.valueChanged.connect(lambda rate: self._set("rate", rate))
        self.first_person = check_box(
            "First-person video: these people are bystanders, not the camera's wearer",
            "A bystander's pose is never given to a model as the subject's",
        )
        self.first_person.clicked.connect(self._set_first_person)
        if file.kind == "pose" and file.path in scene.tracks.estimates:
            self._settings.addWidget(self.first_person)
        elif file.kind == "pose":
            self._add_choice("units", "Units", UNITS)
            self._add_choice("up", "Up axis", UP_AXES)
            self._add("Rate", self.rate)
            self.rate.setToolTip("Samples a second. 0 goes back to the file's or the video's rate.")
            self.rate.setMinimumWidth(190)
        self.about = label(style="muted", wrap=True)
        self.about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lines.addWidget(self.about)

    def offer_recordings(self, names: list[str]) -> None:
        if len(names) > 1 or self._file.settings.get("recording"):
            self._add_choice("recording", _PARTS.get(self._file.path.suffix.lower(), "Subtitles"), names)
            self.show_file(self._file)

    def show_file(self, file: TrackFile) -> None:
        self._file = file
        tracks = self._scene.tracks
        person = next(
            (p for p, its in zip(tracks.people, tracks.people_from, strict=True) if its.path == file.path), None
        )
        found = {"units": person.units, "up": person.up} if person else {}
        for setting, choice in self.choices.items():
            chosen = file.settings.get(setting)
            if not chosen and setting in found:
                choice.setItemText(0, f"Automatic: {found[setting]}")
            choice.setCurrentIndex(max(choice.findData(chosen), 0) if chosen else 0)
        rate = file.settings.get("rate") or 0
        if not rate:
            how = "" if person is None else f": {person.rate or 1 / person.step:.4g}"
            if person and (person.rate_is_guessed or not person.timed):
                how += " (a guess)"
            self.rate.setSpecialValueText(f"Automatic{how}")
        _show_number(self.offset, file.offset)
        _show_number(self.rate, rate)
        self.confirm.setVisible(not file.verified)
        boxes = [each for each, its in zip(tracks.boxes, tracks.boxes_from, strict=True) if its.path == file.path]
        is_estimate = file.path in tracks.estimates
        self.about.setText(tracks.describe_estimate(file)[1] if is_estimate else "\n".join(map(about_person, boxes)))
        self.about.setVisible(bool(self.about.text()))
        self.first_person.setChecked(
            bool(is_estimate and self._scene.clip and shows_bystanders(self._scene.clip, file))
        )
        self.reset.setEnabled(abs(file.offset - self._alignment.imported(file).offset) > 1e-6)

    def _add(self, title: str, control: QWidget) -> None:
        self._settings.addWidget(label(title, "muted"))
        self._settings.addWidget(control)
        self._settings.addStretch(1)
        self._guard(control)
        control.show()

    def _add_choice(self, setting: str, title: str, values: Iterable[str]) -> None:
        choice = self.choices[setting] = described(Dropdown(), title, _SETTINGS[setting])
        choice.setMinimumContentsLength(36 if setting == "recording" else 9)
        choice.addItem("Automatic")
        for value in values:
            choice.addItem(value, value)
        choice.activated.connect(lambda: self._set(setting, choice.currentData()))
        self._add(title, choice)

    def _set_first_person(self, is_so: bool) -> None:
        self._alignment.change(replace(self._file, settings={**self._file.settings, "first_person": is_so}))

    def _set(self, setting: str, value: object) -> None:
        """No value leaves the setting to be worked out."""
        settings = {name: old for name, old in self._file.settings.items() if name != setting}
        self._alignment.change(replace(self._file, settings={**settings, setting: value} if value else settings))


def _recordings(paths: list[Path]) -> dict[Path, list[str]]:
    found = {}
    for path in paths:
        with suppress(FileError):  # the dialog already says what is wrong with the file
            found[path] = recordings_in(path)
    return found


def _show_number(box: QDoubleSpinBox, value: float) -> None:
    if box.value() != round(value, box.decimals()):  # else it would undo what is being typed
        with QSignalBlocker(box):
            box.setValue(value)


def _number(name: str, suffix: str, least: float, most: float, step: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=3, suffix=suffix, singleStep=step)
    box.setRange(least, most)
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    return box
