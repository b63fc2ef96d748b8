"""The layout of the Review page: the question list on the left, and on the right the stage above the answers."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from cuelens.viewers.common.settings import SavedSettings
from cuelens.viewers.stage import Stage
from cuelens.widgets.answers.panel import AnswersPanel


class ReviewPage(QSplitter):
    """Shares the window's room among the panes. The user drags its splitters, and a stage with no picture collapses."""

    def __init__(self, side: QWidget, stage: Stage, answers: AnswersPanel) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=6)
        self.side, self.stage, self._answers = side, stage, answers
        self._is_stage_alone = False
        self._is_collapsed = False  # whether the heights are those for a collapsed stage
        self._before_collapse: QByteArray | None = None  # a state, since `sizes` include what a long question takes
        self.rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        self.rows.addWidget(stage)
        self.rows.addWidget(answers)
        self.addWidget(side)
        self.addWidget(self.rows)
        stage.collapsed.connect(self.follow_stage)

    def reset_sizes(self) -> None:
        self.setSizes([266, 1082])
        self.stage.reset_sizes()
        self._reset_heights()

    def show_stage_alone(self, alone: bool) -> None:
        """Hides the list and the answers for a mode's panel, or shows them again."""
        self._is_stage_alone = alone
        self.side.setVisible(not alone)
        self._answers.set_away(alone)
        self.setMinimumWidth(360 if alone else 0)
        self.stage.set_plain(alone)

    def follow_stage(self) -> None:
        """Gives the answers the room of a stage that has collapsed, and takes it back for one that has not."""
        if self._is_stage_alone or self._is_collapsed == self.stage.is_collapsed:
            return
        self._is_collapsed = self.stage.is_collapsed
        if self._is_collapsed:
            self._before_collapse = self.rows.saveState()
            self.rows.setSizes([self.stage.maximumHeight(), 10_000])
        elif self._before_collapse:
            with self._without_answers_minimum():
                self.rows.restoreState(self._before_collapse)
        else:
            self._reset_heights()

    def save_settings(self, saved: SavedSettings) -> None:
        """Saves no sizes from while a pane has given up its room, or a panel beside the page has taken some."""
        is_narrowed = (outer := self.parentWidget()) is not None and self.width() < outer.width()
        for name, splitter in self._splitters().items():
            is_borrowed = self.stage.is_collapsed or (is_narrowed and splitter is not self.rows)
            if all(splitter.sizes()) and not is_borrowed:
                saved.layout[name] = splitter.saveState()

    def restore_settings(self, saved: SavedSettings) -> None:
        for name, splitter in self._splitters().items():
            if name in saved.layout:
                splitter.restoreState(saved.layout[name])

    def _splitters(self) -> dict[str, QSplitter]:
        return {"columns": self, "rows": self.rows, "panes": self.stage.panes}

    def _reset_heights(self) -> None:
        """Gives the answers what three short replies need, and a fifth of any height beyond a laptop's."""
        self._before_collapse = None
        if not self.stage.is_collapsed:
            height = self.window().height()
            answers_height = 256 + max(0, height - 768) // 5
            with self._without_answers_minimum():
                self.rows.setSizes([height - 48 - answers_height, answers_height])

    @contextmanager
    def _without_answers_minimum(self) -> Iterator[None]:
        """A splitter raises new sizes to each pane's minimum for good, but the answers' minimum is one question's."""
        minimum = self._answers.minimumHeight()
        self._answers.setMinimumHeight(1)
        yield
        self._answers.setMinimumHeight(minimum)
