"""The options, each with how many of all the runs chose it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from cuelens.core.cases import CaseSummary, TallyEntry
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, clear_layout, column, label, plain_tooltip

_ALL_SHOWN = 6  # of more options than this, those that nobody chose are summed up
_LONG = 70  # characters, beyond which options stand two to a row


class OptionChip(QFrame):
    def __init__(self, choice: TallyEntry, anyone_chose: bool) -> None:
        super().__init__()
        self.setObjectName("option")
        self.setAccessibleName(choice.words)
        self._share = choice.share
        self._ink = "good" if choice.is_reference else "muted"
        self.setProperty("reference", choice.is_reference)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.words = label(choice.words, wrap=True)
        self.count = ElidedLabel(" · ".join(choice.who) or ("nobody" if anyone_chose else ""), "muted")
        self.count.setStyleSheet(f"ElidedLabel {{ color: {theme.colour(self._ink).name()}; font-size: 11px }}")
        self.count.setToolTip("")
        self.setLayout(column(self.words, None, self.count, spacing=0, margins=(8, 2, 6, 3)))
        self.setToolTip(plain_tooltip("\n".join([choice.words, *(run.name for run in choice.runs)])))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(self._ink, alpha=42))
            painter.drawRoundedRect(QRectF(1, 1, (self.width() - 2) * self._share, self.height() - 2), 5, 5)


class TallyView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chips: list[OptionChip] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)

    def show_case(self, case: CaseSummary) -> None:
        clear_layout(self._grid)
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
    def _chips(case: CaseSummary) -> list[OptionChip]:
        choices, others = case.tally(_ALL_SHOWN)
        anyone_chose = any(choice.runs for choice in choices)
        chips = [OptionChip(choice, anyone_chose) for choice in choices]
        if others:
            chips.append(OptionChip(TallyEntry(f"{len(others)} more", False), anyone_chose))
            chips[-1].setToolTip(plain_tooltip("\n".join(choice.words for choice in others)))
        return chips
