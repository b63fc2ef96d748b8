"""The first column: what people answered, or the reference and an invitation to answer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QInputDialog, QMenu, QMessageBox, QPushButton

from ...core.errors import CueLensError
from ...core.formats.benchmarks import benchmarks
from ...core.records import Outcome
from ...core.review import changes, steps
from ...core.study import questions
from ...viewers.parts import ElidedLabel, column, escaped, label, row
from ...viewers.state.selection import Selection
from . import wording
from .run_card import CARD_MARGINS
from .wording import TextBox


class PeopleCard(QFrame):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.setObjectName("card")
        self._selection = selection
        self.setFixedWidth(164)
        self.score = ElidedLabel(style="muted")
        self.text = TextBox("People's answers")
        self.button = QPushButton("Answer it yourself")
        self.button.setToolTip("Your answer is kept as a person's run, under your user name (H)")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(self.invite)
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
        answers = [answer for found in case.answers.values() for answer in found if answer.run.is_human]
        outcomes = [answer.assessment.final.outcome for answer in answers]
        replied = sum(outcome is not Outcome.MISSING for outcome in outcomes)
        judged = any(outcome.scored for outcome in outcomes)
        self.score.setText(f"{outcomes.count(Outcome.RIGHT)} of {replied} right" if judged else "")
        lines = []
        for answer, outcome in zip(answers, outcomes, strict=True):
            reading = answer.assessment.reading
            said = f"<b>{escaped(reading or answer.response.strip() or '–')}</b>"
            if reading and answer.response.strip(" .").casefold() != reading.casefold():
                said += escaped(f" “{answer.response.strip()}”")
            reason = answer.assessment.final.reason if not question.options and outcome.scored else ""
            lines.append(
                f"{wording.mark_markup(outcome)} {said} {wording.muted(answer.run.name + f': {reason}' * bool(reason))}"
            )
        if not answers:
            references = " or ".join(wording.option_words(question, key) for key in question.references)
            lines = [
                wording.muted("Nobody has answered."),
                wording.muted("Reference: ") + escaped(references or "none"),
            ]
        benchmark = benchmarks().get(self._selection.study.catalog.benchmarks.get(question.dataset, ""))
        if published := benchmark and benchmark.published_human(question.task):
            lines.append(wording.muted(f"In the paper, people score {published[0]:.1%} on {published[1]}."))
        self.text.setHtml(f'<div style="font-size: 12px">{"<br>".join(lines)}</div>')

    def invite(self) -> None:
        question, number = self._selection.case.question, self._selection.case.row
        if question is None:
            return
        if question.options:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for key, _ in question.options:
                words = wording.option_words(question, key)[:90].replace("&", "&&")
                menu.addAction(f"&{words}").triggered.connect(lambda _=False, key=key: self._store(number, key))
            menu.popup(self.button.mapToGlobal(self.button.rect().bottomLeft()))
            return
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Your answer")
        dialog.setLabelText(escaped(question.text[:160]))
        dialog.textValueSelected.connect(lambda text: self._store(number, text))
        dialog.open()

    def _store(self, number: int, response: str) -> None:
        if not response.strip():
            return
        try:
            stored = questions.load(self._selection.study.db, [number])[number]
            steps.commit(self._selection.study, steps.step_of([changes.own_answer(stored, response.strip())]))
        except CueLensError as error:
            QMessageBox.warning(self, "Your answer was not saved", escaped(f"{error}\n\nYour answer was: {response}"))
            return
        self._selection.reload()
