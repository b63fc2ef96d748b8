"""The stage above the answers, and how they share the window's height."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from cuelens.viewers.stage import Stage


class Rows(QSplitter):
    def __init__(self, stage: Stage, answers: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        self._stage, self._answers = stage, answers
        self._uncollapsed: QByteArray | None = None  # a state, as `sizes` include what a long question takes
        self.addWidget(stage)
        self.addWidget(answers)

    def reset_sizes(self) -> None:
        """The answers get what three short replies need, and a fifth of any height beyond a laptop's."""
        self._uncollapsed = None
        if not self._stage.is_collapsed:
            height = self.window().height()
            answers = 256 + max(0, height - 768) // 5
            with self._lasting():
                self.setSizes([height - 48 - answers, answers])

    def follow_stage(self) -> None:
        if self._stage.is_collapsed:
            self._uncollapsed = self.saveState()
            self.setSizes([self._stage.maximumHeight(), 10_000])
        elif self._uncollapsed:
            with self._lasting():
                self.restoreState(self._uncollapsed)
        else:
            self.reset_sizes()

    @contextmanager
    def _lasting(self) -> Iterator[None]:
        """A splitter raises the sizes that it is given to each part's least, for good. The answers' is only for now."""
        least = self._answers.minimumHeight()
        self._answers.setMinimumHeight(1)
        yield
        self._answers.setMinimumHeight(least)
