"""In place of the question list while debugging: what to change for the next try."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLayout,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from cuelens.core.errors import CueLensError
from cuelens.core.inference.message import Region
from cuelens.core.inference.model import Model
from cuelens.core.inference.prompts import template_for, title_of
from cuelens.core.inference.setup import MAX_FRAMES, ORDERS, Setup
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import action_button, column, described, label, row
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.controls import Dropdown, check_box, push_button

_TICKS = {
    "interval_only": ("Interval only", "Take the frames, sound and words from the question's interval"),
    "mirrored": ("Mirrored", "Flip the frames left to right"),
    "pose": ("Pose drawn", "Draw the 3D pose as a stick figure in a corner of each frame"),
    "as_video": ("As one video", "Pass the frames through the model's video input, and not as separate pictures"),
    "audio": ("Sound", "For models that hear"),
    "transcript": ("Transcript", "Give what is said as text"),
    "title": ("Title", "Give the video's title as text"),
    "shuffle_options": ("Shuffle options", "List the options in another order"),
}
_FOCUS = {"": "Whole picture", "crop": "Crop to", "box": "Red box on"}
_THINKING = {None: "Its default", True: "On", False: "Off"}
_DRAWN, _ZOOMED = "Drawn region", "Zoomed part"
_ANY = Model("any")


class _NumberBox(QSpinBox):
    def event(self, event: QEvent) -> bool:
        """A letter is no number, so it is left to the actions: type 16 and press A."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.text().isalpha():
            return False
        return super().event(event)


def frames_box() -> QSpinBox:
    box = _NumberBox(maximum=MAX_FRAMES, value=8, suffix=" frames")
    box.setSpecialValueText("no video")
    box.valueChanged.connect(lambda count: box.setSuffix(" frame" if count == 1 else " frames"))
    box.setAccessibleName("Frames")
    box.setToolTip("How many frames the model gets, evenly spread. 0 asks without the video.")
    return box


def token_limit_box(value: int = 0) -> QSpinBox:
    """Its value 0 stands for a limit that is raised as needed."""
    box = _NumberBox(maximum=1_000_000, singleStep=256, value=value, suffix=" tokens")
    box.setSpecialValueText("As needed")
    return described(box, "Token limit", "The most that the model may write. A reply that is cut off is not scored")


class ChangeForm(QFrame):
    def __init__(
        self,
        selection: Selection,
        scene: Scene,
        debugging: DebugState,
        zoomed: Callable[[], Region | None],
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._selection, self._scene, self._debugging, self._zoomed = selection, scene, debugging, zoomed
        self._base, self._template, self._view = Setup(_ANY), "", 0
        self._filled_for: object = None
        self._region: Region | None = None
        self.original = _choice("Whose answer", "The run whose answer is tried again")
        self.order = _choice("Order", "The order in which the frames are given", map(str.capitalize, ORDERS))
        self.focus = _choice("Focus", "Crop the frames to one part, or draw a red box on it", _FOCUS.values())
        self.target = _choice("Focus on", "A person, a region that you drag on the video, or the part zoomed into")
        self.thinking = _choice("Thinking", "Whether the model thinks before it answers", _THINKING.values())
        self.frames, self.picked = frames_box(), label(style="muted", wrap=True)
        self.max_tokens = token_limit_box()
        # Room for its largest number would make the form wider than its panel.
        self.max_tokens.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.ticks = {name: check_box(*words) for name, words in _TICKS.items()}
        self.prompt = QPlainTextEdit(tabChangesFocus=True)
        described(self.prompt, "Prompt", "{question}, {options} and {interval} are filled in")
        self.prompt.setMinimumHeight(70)
        self.differs = label(wrap=True)
        self.reset = push_button("Reset", "Back to how the original was asked")
        batch = push_button("Ask all listed…", actions["ask.listed"].toolTip())
        self._lay_out(actions, row(self.reset, batch))
        for part in (self.reset, batch, *self.ticks.values()):
            part.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reset.clicked.connect(self._fill)
        batch.clicked.connect(actions["ask.listed"].trigger)
        self.original.activated.connect(lambda: debugging.start(self.original.currentData()))
        for box in (self.order, self.focus, self.target, self.thinking):
            box.currentIndexChanged.connect(self._describe)
        for signal in (
            self.frames.valueChanged,
            self.max_tokens.valueChanged,
            self.prompt.textChanged,
            *(tick.toggled for tick in self.ticks.values()),
        ):
            signal.connect(self._describe)
        debugging.changed.connect(self._follow)
        debugging.marked.connect(self._take_marks)
        scene.tracks_loaded.connect(self._offer)

    @property
    def is_prompt_edited(self) -> bool:
        return self.prompt.toPlainText() != self._template

    def setup(self, model: Model) -> Setup:
        from cuelens.core.inference.setup import with_spread_frames

        base, ticks = self._base, {name: tick.isChecked() for name, tick in self.ticks.items()}
        spread = {"frames": self.frames.value(), "interval_only": ticks.pop("interval_only")}
        spread["view"] = base.view if self._scene.view == self._view else self._scene.view
        own = (
            base
            if all(getattr(base, name) == value for name, value in spread.items())
            else with_spread_frames(base, **spread)
        )
        if self._debugging.picked:
            own = replace(own, frames=1, picked=self._debugging.picked, view=self._scene.view)
        focus, target, text = (
            list(_FOCUS)[self.focus.currentIndex()],
            self.target.currentData(),
            self.prompt.toPlainText(),
        )
        region = {_DRAWN: self._debugging.region or base.region, _ZOOMED: self._zoomed()}.get(target)
        if focus and own.frames and not isinstance(target, int) and region is None:
            raise CueLensError(
                "Drag over the video to draw the region." if target == _DRAWN else "Zoom into the video first (Z)."
            )
        return replace(
            own,
            model=model,
            order=ORDERS[self.order.currentIndex()],
            focus=focus,
            person=target if isinstance(target, int) else None,
            region=region,
            prompt=text if self.is_prompt_edited else base.prompt,
            thinking=list(_THINKING)[self.thinking.currentIndex()],
            max_tokens=self.max_tokens.value() or None,
            **ticks,  # type: ignore[arg-type]
        )

    def _lay_out(self, actions: Mapping[str, QAction], buttons: QLayout) -> None:
        grid = QGridLayout()
        grid.setSpacing(5)
        lines = [
            (label("Frames", "muted"), self.frames),
            (label("Order", "muted"), self.order),
            (self.focus, self.target),
            *zip(list(self.ticks.values())[::2], list(self.ticks.values())[1::2], strict=True),
            (label("Thinking", "muted"), self.thinking),
            (label("Token limit", "muted"), self.max_tokens),
        ]
        for at, line in enumerate(lines):
            for place, part in enumerate(line):
                grid.addWidget(part, at + bool(at), place)
        grid.addWidget(self.picked, 1, 0, 1, 2)
        self._changes = QWidget()
        self._changes.setObjectName("clear")
        self._changes.setLayout(column(grid, label("Prompt", "muted"), self.prompt, spacing=4))
        area = QScrollArea(widgetResizable=True)
        area.setWidget(self._changes)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        head = row(label("Change one thing", "question"), None, action_button(actions["ask.leave"], pixels=14))
        self.setLayout(column(head, self.original, area, self.differs, buttons, margins=(10, 6, 8, 8)))
        self.setMinimumWidth(250)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _follow(self) -> None:
        original = self._debugging.original
        self.original.clear()
        for answer in sorted(self._debugging.candidates if original else (), key=lambda answer: answer.run.row):
            self.original.addItem(theme.verdict_mark(answer.assessment.final.outcome), answer.run.name, answer.run)
            if original and answer.run.row == original.run.row:
                self.original.setCurrentIndex(self.original.count() - 1)
        self._changes.setEnabled(original is not None)
        filled_for = original and (original.question, original.run.row, original.key)
        if filled_for != self._filled_for or original is None:
            self._filled_for = filled_for
            self._fill()

    def _fill(self) -> None:
        """As the original was asked."""
        original, question, study = self._debugging.original, self._selection.case.question, self._selection.study
        if original is None or question is None:
            self.differs.setText("No model has answered this question yet. Ask one, and then vary its answer.")
            return
        from cuelens.core.inference.tries import setup_of

        base = self._base = setup_of(study, original, question, _ANY)
        self._template = base.prompt or template_for(question, study.catalog.benchmarks.get(question.dataset, ""))
        self._view = self._scene.view
        self.frames.setValue(base.frames)
        self.order.setCurrentIndex(ORDERS.index(base.order))
        self.focus.setCurrentIndex(list(_FOCUS).index(base.focus))
        self.thinking.setCurrentIndex(list(_THINKING).index(base.thinking))
        self.max_tokens.setValue(base.max_tokens or 0)
        self.prompt.setPlainText(self._template)
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(base, name))
        self._debugging.mark()
        self._offer()

    def _offer(self) -> None:
        """Only the changes that this clip and question allow."""
        question, scene, tracks = self._selection.case.question, self._scene, self._scene.tracks
        if not self._debugging.original or question is None:
            return
        words = any(turn.text for turn in tracks.turns) or question.fields.get("utterance")
        allowed = {
            "interval_only": question.start is not None or question.end is not None,
            "pose": tracks.subject,
            "audio": scene.view in scene.media.sounds,
            "transcript": words or (scene.clip and scene.clip.fields.get("transcript")),
            "title": title_of(question, scene.clip),
            "shuffle_options": len(question.options) > 1,
        }
        for name, tick in self.ticks.items():
            tick.setEnabled(bool(allowed.get(name, True)) or tick.isChecked())
            tick.setToolTip(_TICKS[name][1] + ". There is none here." * (not tick.isEnabled()))
        self.target.clear()
        for target, name in [*enumerate(person.label for person in tracks.boxes), (_DRAWN, _DRAWN), (_ZOOMED, _ZOOMED)]:
            self.target.addItem(name, target)
        if self._base.focus:
            self.target.setCurrentIndex(
                self.target.findData(_DRAWN if self._base.person is None else self._base.person)
            )
        self._describe()

    def _take_marks(self) -> None:
        if self._debugging.region not in (None, self._region):
            self.target.setCurrentIndex(self.target.findData(_DRAWN))
            self.focus.setCurrentIndex(self.focus.currentIndex() or 1)
        self._region = self._debugging.region
        self._describe()

    def _describe(self) -> None:
        picked = self._debugging.picked
        self.picked.setText(f"{count_of(len(picked), 'frame')} picked on the timeline." if picked else "")
        self.picked.setVisible(bool(picked))
        self.frames.setEnabled(not picked)
        self.target.setEnabled(self.focus.currentIndex() > 0)
        try:
            changes = ", ".join(self.setup(_ANY).changes_from(self._base))
            self.differs.setText(f"Differs: {changes}." if changes else "Nothing here differs yet.")
        except CueLensError as error:
            self.differs.setText(str(error))


def _choice(name: str, about: str, entries: Iterable[str] = ()) -> Dropdown:
    box = described(Dropdown(entries), name, about)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box
