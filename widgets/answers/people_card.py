"""The first column: what people answered, or the reference and an invitation to answer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton

from cuelens.core.answer_words import reference_words
from cuelens.core.cases import CaseSummary, score_of
from cuelens.core.formats.benchmarks.definitions import known_benchmarks
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, escape_markup, label, row
from cuelens.viewers.state.review_cursor import ReviewCursor
from cuelens.viewers.state.selection import Selection

from . import markup
from .markup import TextBox
from .run_card import CARD_MARGINS


class PeopleCard(QFrame):
    def __init__(self, selection: Selection, reviewing: ReviewCursor, answer_blind: QAction) -> None:
        super().__init__()
        self.setObjectName("card")
        self._selection, self._reviewing = selection, reviewing
        self.setFixedWidth(164)
        self.score = ElidedLabel(style="muted")
        self.text = TextBox("People's answers")
        self.button = QPushButton("Answer blind")
        self.button.setToolTip("Answer the listed questions without seeing their references, as a person's run (H)")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(answer_blind.trigger)
        self.setLayout(
            column(
                row(label("People", "title"), None, self.score),
                self.text,
                self.button,
                spacing=4,
                margins=CARD_MARGINS,
            )
        )

    def refresh(self) -> None:
        case = self._selection.case
        if (question := case.question) is None:
            return
        people = CaseSummary.of(case.row, question, case.clip, case.answers.values()).people
        answers = [answer for person in people for answer in person.answers]
        # The line beside the title has room only for the first part of the score.
        score, _, unscored = score_of(people).words().partition(", ")
        self.score.setText(score)
        lines, chosen = [markup.muted(unscored)] if unscored else [], self._reviewing.answer
        markup.show_as_chosen(self, chosen is not None and chosen.run.is_human)
        for answer in answers:
            reading, outcome = answer.assessment.reading, answer.assessment.final.outcome
            said = f"<b>{escape_markup(reading or answer.response.strip() or '–')}</b>"
            if reading and answer.response.strip(" .").casefold() != reading.casefold():
                said += escape_markup(f" “{answer.response.strip()}”")
            reason = answer.assessment.final.reason if not question.options and outcome.scored else ""
            line = (
                f"{markup.mark_markup(outcome)} {said} {markup.muted(answer.run.name + f': {reason}' * bool(reason))}"
            )
            lines += [
                f'<a name="chosen"><u>{line}</u></a>' if answer is chosen else line,
                *markup.tags_and_notes_markup(answer),
            ]
        if not answers:
            references = reference_words(question)
            lines = [
                markup.muted("Nobody has answered."),
                markup.muted("Reference: ") + escape_markup(references),
            ]
        catalog = self._selection.study.catalog
        benchmark, datasets = (
            known_benchmarks().get(catalog.benchmarks.get(question.dataset, "")),
            catalog.column("dataset"),
        )
        if (
            benchmark
            and benchmark.is_published(int((datasets.codes == datasets.values.index(question.dataset)).sum()))
            and (published := benchmark.published_human(question.task))
        ):
            lines.append(markup.muted(f"In the paper, people score {published[0]:.1%} on {published[1]}."))
        self.text.setHtml(f'<div style="font-size: 12px">{"<br>".join(lines)}</div>')
        self.text.scrollToAnchor("chosen")
