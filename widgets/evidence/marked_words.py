"""Puts the evidence's marks on the words of the question and its options, where the answers pane shows them."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QLabel

from cuelens.core.answer_words import option_words
from cuelens.core.records import Question
from cuelens.viewers.state.evidence import EvidenceState

from .markup import mark_at, marked_text


class MarkedWords(QObject):
    """Keeps the labels of a question and its options up with the evidence. They are plain text without marks."""

    def __init__(self, evidence: EvidenceState, parent: QObject) -> None:
        super().__init__(parent)
        self._evidence = evidence
        self._question: Question | None = None
        self._labels: dict[str, tuple[QLabel, str]] = {}  # each with its text, by option, or by "" for the question
        evidence.changed.connect(self._mark)

    def show_question(self, question: Question, label: QLabel, option_labels: Sequence[QLabel]) -> None:
        """Writes the question in its label. The options' labels have their words already."""
        by_words = {option.text(): option for option in option_labels}
        self._question, self._labels = question, {"": (label, question.text or question.id)}
        for key, _ in question.options:
            if (words := option_words(question, key)) in by_words:
                self._labels[key] = by_words[words], words
        self._mark()

    def _mark(self) -> None:
        display, question = self._evidence.display, self._question
        for key, (label, text) in self._labels.items():
            spans = []
            if display and question and display.first.question == question:
                own = question.option_text(key) or "" if key else question.text
                lead = len(text) - len(own)  # such as "B. "
                if text.endswith(own):
                    spans = [((start + lead, end + lead), drawn) for (start, end), drawn in display.word_marks(key)]
            label.setTextFormat(Qt.TextFormat.RichText if spans else Qt.TextFormat.PlainText)
            label.setText(marked_text(text, spans) if spans else text)
            if spans:
                label.setTextInteractionFlags(
                    label.textInteractionFlags() | Qt.TextInteractionFlag.LinksAccessibleByMouse
                )
                label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                label.linkActivated.connect(self._open, Qt.ConnectionType.UniqueConnection)

    def _open(self, address: str) -> None:
        if (display := self._evidence.display) and (drawn := mark_at(display, address)):
            self._evidence.mark_clicked.emit(drawn)
