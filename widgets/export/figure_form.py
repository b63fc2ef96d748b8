"""The figure dialog's controls for one case: its frames, its runs and the phrases to highlight."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from cuelens.core.answer_words import headline
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described, plain_tooltip, row
from cuelens.widgets.controls import Dropdown, Form, check_box
from cuelens.widgets.render.clip_assets import ClipAssets
from cuelens.widgets.render.figure_options import (
    EVEN,
    FEWEST_FRAMES,
    MOST_FRAMES,
    FigurePanel,
    PageSetup,
    strip_for,
    with_more_times,
)

_BY_HAND = -2  # the other choices of frames are EVEN, and the places of the runs that saw them
_TIME = "When in the clip this frame is taken"


class ClipFacts(NamedTuple):
    """What the controls need to know of a case, and only opening its clip tells. The preview's worker gathers it."""

    times: list[float]  # of the panel's frames
    duration: float
    seen: Mapping[int, int]  # how many frames of the clip a run saw, by its place, for those that saw any
    seen_by: int  # the place of the run whose frames the panel has, or EVEN
    span: tuple[float, float]
    has_picture: bool
    has_body: bool
    has_speech: bool

    @classmethod
    def of(cls, panel: FigurePanel, assets: ClipAssets, paper: PageSetup) -> "ClipFacts":
        case, strip = panel.summary, strip_for(panel, assets, paper)
        counts = (len(assets.seen(case, model.answer).frames) for model in case.models)
        return cls(
            list(strip.times),
            assets.duration,
            {place: count for place, count in enumerate(counts) if count},
            strip.seen_by,
            assets.span(case),
            assets.footage is not None,
            bool(assets.tracks.people),
            bool(assets.spoken(case, *assets.span(case))),
        )


class CaseForm(QWidget):
    """Edits one `FigurePanel`. Each change replaces `panel` and emits `changed`."""

    changed = Signal()

    def __init__(self, panel: FigurePanel) -> None:
        super().__init__()
        self.panel = panel
        self._facts: ClipFacts | None = None
        self.count = QSpinBox(minimum=FEWEST_FRAMES, maximum=MOST_FRAMES)
        self.source = described(Dropdown(), "Which frames", "As a run saw them, spread evenly, or at your own times")
        self.times = [QDoubleSpinBox(singleStep=0.1, suffix=" s") for _ in range(MOST_FRAMES)]
        self.body = check_box("3D &body", "Draw the pose at each frame's time")
        self.speech = check_box("Spoken &words", "Quote what is said in the interval")
        self.runs = QListWidget()
        self.runs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.runs.setIconSize(QSize(14, 14))
        self.runs.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.phrases = QPlainTextEdit(tabChangesFocus=True)
        self.phrases.setPlaceholderText("One phrase a line. With none, the words that the rules read are highlighted.")
        self.phrases.setFixedHeight(76)
        grid = QGridLayout()
        grid.setSpacing(4)
        for place, box in enumerate(self.times):
            described(box, f"Time of frame {place + 1}", _TIME)
            box.valueChanged.connect(partial(self._change_time, place))
            grid.addWidget(box, *divmod(place, 3))
            grid.setColumnStretch(place % 3, 1)
        frames = row(self.count, self.source)
        frames.setStretchFactor(self.source, 1)
        self.rows = Form(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.add("&Frames", self.count, "How many frames the strip has", frames)
        self.rows.add("&Times", self.times[0], _TIME, grid)
        self.rows.addRow("", row(self.body, self.speech, None, spacing=16))
        self.rows.add("&Runs", self.runs, "Tick those whose answers are shown")
        self.rows.add("&Highlight", self.phrases, "Phrases to mark in the replies")
        for spin in (self.count, *self.times):
            spin.setKeyboardTracking(False)
        self.count.valueChanged.connect(self._choose_frames)
        self.source.activated.connect(self._choose_source)
        self.body.clicked.connect(lambda on: self._change(replace(self.panel, body=on)))
        self.speech.clicked.connect(lambda on: self._change(replace(self.panel, speech=on)))
        self.runs.itemChanged.connect(self._choose_runs)
        self.phrases.textChanged.connect(self._choose_phrases)
        self.show_panel(panel)

    def show_panel(self, panel: FigurePanel) -> None:
        """Shows another case. Its frames cannot be changed until `show_facts` is called."""
        self.panel, self._facts = panel, None
        with QSignalBlocker(self.runs), QSignalBlocker(self.phrases):
            self.runs.clear()
            for place, answer in enumerate(model.answer for model in panel.summary.models):
                item = QListWidgetItem(theme.verdict_mark(answer.assessment.final.outcome), answer.run.name, self.runs)
                item.setCheckState(Qt.CheckState.Checked if place in panel.runs else Qt.CheckState.Unchecked)
                item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, headline(panel.summary.question, answer))
                item.setToolTip(plain_tooltip(f"{answer.run.name}\n{answer.response}"))
            self.runs.setCurrentRow(0)
            self.phrases.setPlainText("\n".join(panel.phrases))
        for control in (self.count, self.source, *self.times, self.body, self.speech):
            control.setEnabled(False)

    def show_facts(self, facts: ClipFacts) -> None:
        """Enables the controls that the clip allows, and shows the times of the frames."""
        is_new, self._facts, panel = self._facts is None, facts, self.panel
        for control in (self.count, self.source, *self.times):
            control.setEnabled(facts.has_picture or facts.has_body)
        for box, has, wanted in (
            (self.body, facts.has_body, panel.body),
            (self.speech, facts.has_speech, panel.speech),
        ):
            box.setEnabled(has and facts.has_picture)
            box.setChecked(has and (wanted or not facts.has_picture))
        if is_new:
            self._list_sources(facts)
        by_hand = isinstance(panel.frames, tuple)
        self.source.setCurrentIndex(self.source.findData(_BY_HAND if by_hand else facts.seen_by))
        self._show_times(facts.times)

    def _list_sources(self, facts: ClipFacts) -> None:
        self.source.clear()
        for place, count in facts.seen.items():
            self.source.addItem(f"Seen by {self.panel.summary.models[place].run.name} ({count})", place)
        self.source.addItem("Spread evenly", EVEN)
        self.source.addItem("At the times below", _BY_HAND)

    def _show_times(self, times: list[float]) -> None:
        assert self._facts is not None
        self._facts = self._facts._replace(times=times)
        with QSignalBlocker(self.count):
            self.count.setMinimum(min(len(times), FEWEST_FRAMES))  # a run may have seen fewer
        _set_value(self.count, len(times))
        for place, box in enumerate(self.times):
            box.setVisible(place < len(times))
            if box.maximum() != (last := round(self._facts.duration, 2)):
                with QSignalBlocker(box):
                    box.setMaximum(last)
            if place < len(times):
                _set_value(box, round(times[place], 2))

    def _change(self, panel: FigurePanel) -> None:
        self.panel = panel
        if isinstance(panel.frames, tuple) and self._facts:
            self._show_times(list(panel.frames))
        self.changed.emit()

    def _choose_source(self) -> None:
        source = self.source.currentData()
        if source == _BY_HAND and self._facts:
            self._choose_times(self._facts.times)
        else:
            self._change(replace(self.panel, frames=None, seen_by=source))

    def _choose_frames(self, count: int) -> None:
        if self._facts and isinstance(self.panel.frames, tuple):
            self._choose_times(with_more_times(self._facts.times[:count], count, self._facts.span))
        else:
            self._change(replace(self.panel, frames=max(count, FEWEST_FRAMES)))

    def _change_time(self, place: int, time: float) -> None:
        """Takes one typed time. The others stay exact: rounded as they are shown, they could name the frame before."""
        if self._facts is not None:
            self.source.setCurrentIndex(self.source.findData(_BY_HAND))
            times = self._facts.times
            self._choose_times([*times[:place], time, *times[place + 1 :]])

    def _choose_times(self, times: list[float]) -> None:
        assert self._facts is not None
        if len(times) < FEWEST_FRAMES:
            times = with_more_times(times, FEWEST_FRAMES, self._facts.span)
        self._change(replace(self.panel, frames=tuple(times), seen_by=self._facts.seen_by))

    def _choose_runs(self) -> None:
        ticked = [
            place for place in range(self.runs.count()) if self.runs.item(place).checkState() is Qt.CheckState.Checked
        ]
        self._change(replace(self.panel, runs=tuple(ticked)))

    def _choose_phrases(self) -> None:
        lines = (line.strip() for line in self.phrases.toPlainText().splitlines())
        self._change(replace(self.panel, phrases=tuple(filter(None, lines))))


def _set_value(box: QSpinBox | QDoubleSpinBox, value: float) -> None:
    """Sets a box without a signal. It leaves one that has the value, where the user may be typing the next."""
    if box.value() != value:
        with QSignalBlocker(box):
            box.setProperty("value", value)
