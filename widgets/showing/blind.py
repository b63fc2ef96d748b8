"""What answering blind and judging blind share: an order of questions, and a clock."""

import random
import time
from collections.abc import Mapping

from PySide6.QtGui import QAction

from ...core.records import Status
from ...core.study import questions
from ...core.study.edits import current_user
from ...core.study.questions import Stored
from ...viewers.playback.player import Player
from ..review.reviewer import Reviewer
from .panel import ModePanel


class Blind(ModePanel):
    stored: Stored

    def __init__(self, reviewer: Reviewer, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions, 36)
        self.user, self.given, self._since = current_user(), 0, 0.0
        rows = self.selection.rows
        self.rows: list[int] = rows[~self.selection.study.catalog.has_status(Status.DROPPED)[rows - 1]].tolist()
        random.Random(self.user + self.page).shuffle(self.rows)  # a file's order can follow its labels
        self.rows.sort(key=lambda row: row not in self.selection.seen)  # they are taken from the end
        self._is_waiting = False  # for the clip
        player.scene.opened.connect(self._start_clock)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._since

    def show_question(self, row: int) -> None:
        self.stored = questions.load(self.selection.study.db, [row])[row]
        super().show_question(row)
        self._since, self._is_waiting = time.monotonic(), self.player.scene.opening

    def _start_clock(self) -> None:
        """Again once the clip is there, so that a slow disk does not count."""
        if self._is_waiting:
            self._since, self._is_waiting = time.monotonic(), False
