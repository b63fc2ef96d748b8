"""The options, each with how many of all the runs chose it."""

from collections import defaultdict

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from ...core.records import Outcome, Run
from ...core.scoring.verdicts import right_keys
from ...core.study.words import option_words
from ...core.text import count_of
from ...viewers import theme
from ...viewers.parts import ElidedLabel, clear, column, label, tip
from ...viewers.state.selection import Case

_ALL_SHOWN = 6  # of more options than this, those that nobody chose are summed up
_LONG = 70  # characters, beyond which options stand two to a row


class Chip(QFrame):
    def __init__(self, words: str, is_reference: bool, runs: list[Run], total: int) -> None:
        super().__init__()
        self.setObjectName("option")
        self.setAccessibleName(words)
        self._share = len(runs) / max(total, 1)
        self._ink = "good" if is_reference else "muted"
        self.setProperty("reference", is_reference)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        people, models = sum(run.is_human for run in runs), sum(not run.is_human for run in runs)
        parts = [
            "Reference" * is_reference,
            count_of(people, "person", "people") * bool(people),
            count_of(models, "model") * bool(models),
        ]
        self.words = label(words, wrap=True)
        self.count = ElidedLabel(" · ".join(filter(None, parts)) or "nobody" * bool(total), "muted")
        self.count.setStyleSheet(f"ElidedLabel {{ color: {theme.colour(self._ink).name()}; font-size: 11px }}")
        self.count.setToolTip("")
        self.setLayout(column(self.words, None, self.count, spacing=0, margins=(8, 2, 6, 3)))
        self.setToolTip(tip("\n".join([words, *(run.name for run in runs)])))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(self._ink, alpha=42))
            painter.drawRoundedRect(QRectF(1, 1, (self.width() - 2) * self._share, self.height() - 2), 5, 5)


class Tally(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chips: list[Chip] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)

    def show_case(self, case: Case) -> None:
        clear(self._grid)
        self.chips = self._chips(case)
        long = any(len(chip.words.text()) > _LONG for chip in self.chips)
        rows = -(-len(self.chips) // (2 if long else 7))
        columns = -(-len(self.chips) // max(rows, 1))
        for number in range(max(columns, self._grid.columnCount())):
            self._grid.setColumnStretch(number, int(number < columns))
        for number, chip in enumerate(self.chips):
            self._grid.addWidget(chip, *divmod(number, columns))
            chip.show()  # now, or its height would not count when the panel is laid out

    @staticmethod
    def _chips(case: Case) -> list[Chip]:
        question = case.question
        if question is None:
            return []
        chosen: dict[str | None, list[Run]] = defaultdict(list)
        for answers in case.answers.values():
            # A run counts once, for what most of its repeats say.
            read = [
                a.assessment.reading
                for a in answers
                if a.assessment.final.outcome not in (Outcome.MISSING, Outcome.STALE)
            ]
            if read:
                chosen[max(read, key=read.count)].append(answers[0].run)
        total = sum(map(len, chosen.values()))
        if not question.options:
            return [Chip(reference, True, [], 0) for reference in question.references]
        right = right_keys(question)
        keys = [key for key, _ in question.options]
        shown = keys if len(keys) <= _ALL_SHOWN else [key for key in keys if key in right or key in chosen]
        chips = [Chip(option_words(question, key), key in right, chosen.get(key, []), total) for key in shown]
        chips += [Chip(f"{text} (not an option)", True, [], 0) for text in question.references if text not in keys]
        if None in chosen:
            chips.append(Chip("No option read", False, chosen[None], total))
        if others := [option_words(question, key) for key in keys if key not in shown]:
            chips.append(Chip(f"{len(others)} more", False, [], total))
            chips[-1].setToolTip(tip("\n".join(others)))
        return chips
