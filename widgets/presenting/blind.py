"""The panels in which a person answers questions without their references, or judges replies without their verdicts.

`core.review.blind` decides what is put to the person, and whether an answer counts as blind.
"""

import time
from collections.abc import Mapping, Sequence

from PySide6.QtGui import QAction

from cuelens.core.answer import Answer
from cuelens.core.answer_words import option_words, reference_words
from cuelens.core.case_spans import ALL_SPANS
from cuelens.core.cases import slides_for, summarise
from cuelens.core.errors import CueLensError
from cuelens.core.records import EditTarget, Outcome
from cuelens.core.review import blind, changes
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.study import questions, windows
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of
from cuelens.core.user import current_user
from cuelens.viewers.common.basic_widgets import clear_layout, column, escape_markup, layout_widget, row
from cuelens.viewers.playback.player import Player
from cuelens.widgets.answers.markup import muted
from cuelens.widgets.review.commands import ReviewCommands

from .answer_inputs import AnswerInput, input_for
from .case_sheet import Reveal, card, heading
from .mode_panel import ModePanel


class BlindPanel(ModePanel):
    """What answering and judging share: the questions still to come, the one on show (`stored`), and a stopwatch."""

    stored: StoredQuestion

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions, 36)
        self.user = current_user()
        self.given = 0  # how many answers or verdicts the user has given in this sitting
        selection = self.selection
        order = blind.shuffled_rows(selection.study.catalog, selection.rows, self.user, self.page, selection.seen)
        self.rows = order[::-1]  # the questions still to come, with the next one last
        self._shown_at = 0.0
        self._is_waiting_for_clip = False
        player.scene.opened.connect(self._restart_clock)

    @property
    def seconds(self) -> float:
        """How long the user has looked at what is on show."""
        return time.monotonic() - self._shown_at

    def show_question(self, row: int) -> None:
        self.stored = questions.load(self.selection.study.db, [row])[row]
        super().show_question(row)
        self._shown_at, self._is_waiting_for_clip = time.monotonic(), self.player.scene.opening

    def _restart_clock(self) -> None:
        """Starts the time again once the clip has opened, so that a slow disk does not count."""
        if self._is_waiting_for_clip:
            self._shown_at, self._is_waiting_for_clip = time.monotonic(), False


class BlindAnswering(BlindPanel):
    """Asks the user each listed question, stores the answer in their run, and then reveals everyone's answers."""

    page = "answer"
    input: AnswerInput  # for the question on show

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        answered = blind.answered_rows(self.selection.study.catalog, self.user)
        self.rows = [row for row in self.rows if row not in answered]
        self._total, self.is_revealed = len(self.rows), False
        self._go, self._skip = self.key("answer.go", "↵", ""), self.key("blind.skip", "PgDn", "Skip")
        self._input_area = layout_widget(column())
        keys = [("answer.from", "I", "Start here"), ("answer.to", "O", "End here"), ("play.span", "⇧Space", "Play it")]
        self._span_keys = layout_widget(row(*(self.key(*key) for key in keys), None, spacing=4))
        self.lay_out([self._span_keys, self._input_area], [self._go, self._skip])

    @property
    def summary(self) -> str:
        sentences = []
        if self.given:
            sentences.append(f"You answered {count_of(self.given, 'question')}, in the run “{self.user}”.")
        if not self.rows and (self.is_revealed or not self._total):
            sentences.append("The list has no question that you have not answered.")
        return " ".join(sentences)

    @property
    def _has_video(self) -> bool:
        """Whether a video of the question on show was found, on whose timeline a span can be marked."""
        clip = self.selection.case.clip
        return clip is not None and any(view.path for view in clip.views)

    def start(self) -> None:
        self.skip()

    def skip(self) -> None:
        """Goes on to the next question without storing an answer."""
        if not self.rows:
            self.finished.emit()
            return
        self.sheet.show_markup(lambda _: "")
        self.show_question(self.rows.pop())
        question = self.stored.question
        layout = self._input_area.layout()
        assert layout is not None
        self.setFocusProxy(None)  # type: ignore[arg-type]
        clear_layout(layout)
        self.input = input_for(question, self.reviewer.review_cursor, self._has_video)
        self.input.confirmed.connect(self.go_on)
        layout.addWidget(self.input)
        self._show_controls(asking=True)
        self.sheet.show_markup(lambda size: heading(question.text, size))
        progress = f"{self._total - len(self.rows):,} of {self._total:,}"
        self.status.setText(f"Answering blind  ·  {progress}  ·  {self.input.hint}")

    def mark(self, is_end: bool) -> None:
        """Puts the start or the end of the answer at the playhead, if a span is asked for."""
        if self.input.marks_span and not self.is_revealed:
            cursor = self.reviewer.review_cursor
            (cursor.mark_end if is_end else cursor.mark_start)(round(self.player.clock.time, 2))

    def go_on(self) -> None:
        """Stores the answer and reveals the case, or goes on to the next question if the case is revealed."""
        if self.is_revealed:
            self.skip()
            return
        stored, study = self.stored, self.selection.study
        try:
            response = self.input.response()
        except CueLensError as error:
            self.status.setText(str(error))
            return
        is_blind = blind.is_unseen(study, stored, self.user, self.selection.seen)
        seconds = self.seconds
        scene, window = self.player.scene, {}
        if scene.clip and (clip_windows := windows.load(study.db, [stored.row]).get(stored.row)):
            if scene.footage:
                window = windows.to_store(clip_windows, scene.view, scene.clip, scene.footage)._asdict()
            elif scene.sound:
                heard = [view.path for view in scene.clip.views].index(scene.sound.path)
                window = clip_windows.views[heard]._asdict()
        self.reviewer.do(changes.person_answer(stored, response, seconds, blind=is_blind, window=window))
        self.given += 1
        self._show_controls(asking=False)
        self.reviewer.review_cursor.mark(None)
        self._reveal()
        note = "" if is_blind else " You had seen this question before, which is recorded."
        words = option_words(stored.question, rule_verdict(stored.question, response).reading or response)
        self.status.setText(f"You answered {words}, in {seconds:.1f} s.{note}")

    def _reveal(self) -> None:
        """Shows the reference and everyone's answers, unless they could give away a partner that is still to come."""
        selection, row = self.selection, self.stored.row
        if any(partner.row in self.rows for partner in selection.case.partners):
            why = muted("Its reference stays hidden, since a question that counts with it is still to come.")
            self.sheet.show_markup(lambda size: heading(self.stored.question.text, size) + why)
            return
        selection.seen.add(row)
        # The lanes could give away the answer to another question on this clip.
        self.player.scene.set_blind(any(neighbour.row in self.rows for neighbour in selection.case.neighbours))
        selection.show_spans(ALL_SPANS)
        self.sheet.show_case(summarise(selection.study, slides_for(selection.study, [row]))[0], Reveal.VERDICTS)

    def _show_controls(self, *, asking: bool) -> None:
        self.is_revealed = not asking
        for control in (self._input_area, self.input, self._skip):
            control.setVisible(asking)
        self._span_keys.setVisible(asking and self.input.marks_span and self._has_video)
        next_words = "Next question" if self.rows else "Finish"
        self._go.show_state(False, "Answer, and reveal" if asking else next_words)
        self.sheet.setMaximumHeight(self.window().height() // 4 if asking else 100_000)
        self.setFocusProxy(self.input if asking else None)  # type: ignore[arg-type]
        self.setFocus()


class BlindJudging(BlindPanel):
    """Shows one reply at a time beside the reference, without its run or verdicts, and stores the user's verdict."""

    page = "judge"

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        self._waiting: list[Answer] = []  # the answers still to judge, with the one on screen last
        self._judged: list[Answer] = []
        self._pins = self.selection.active_pins
        keys = [self.key("judge.right", "R", "Right", 15), self.key("judge.wrong", "W", "Wrong", 15)]
        self.lay_out([], [*keys, self.key("blind.skip", "PgDn", "Skip"), self.key("judge.back", "⌫", "Back")])

    @property
    def summary(self) -> str:
        sentences = []
        if self.given:
            sentences.append(f"You gave {count_of(self.given, 'blind verdict')}.")
        if not self._waiting:
            sentences.append("The list has no other answer for you to judge.")
        if self.given:
            sentences.append(
                "Blind verdicts change no score: Compare has them under Verdict agreement and Corrected accuracy."
            )
        return " ".join(sentences)

    @property
    def answer(self) -> Answer:
        """The answer on show."""
        return self._waiting[-1]

    def start(self) -> None:
        self._show()

    def skip(self) -> None:
        """Goes on to the next reply."""
        self._waiting.pop()
        self._show()

    def judge(self, outcome: Outcome) -> None:
        """Stores a blind verdict on the reply on show, and goes on to the next."""
        self.reviewer.do(changes.blind_verdict(self.stored, self.answer, outcome, self.seconds))
        self._judged.append(self.answer)
        self.given += 1
        self.skip()

    def back(self) -> None:
        """Takes the last verdict back, and asks again."""
        if self._judged:
            self.reviewer.undo(follow=False)
            self.given -= 1
            self._waiting.append(self._judged.pop())
            self._show()

    def _show(self) -> None:
        while self.rows and not self._waiting:
            self._waiting = self._answers_to(self.rows.pop())
        if not self._waiting:
            self.finished.emit()
            return
        answer = self.answer
        if answer.question != self.selection.case.row or not self.player.scene.blind or not self._shown_at:
            self.show_question(answer.question)
        self._shown_at = time.monotonic()
        question = self.stored.question
        options = ("<br>" if question.is_lettered else ", ").join(
            escape_markup(option_words(question, key)) for key, _ in question.options
        )
        references = escape_markup(reference_words(question))
        self.sheet.show_markup(
            lambda size: (
                heading(question.text, size)
                + options
                + card(muted("Reference"), references, size)
                + card(muted("Is this reply right?"), escape_markup(answer.response.strip()), size)
            )
        )
        self.status.setText(f"Judging blind  ·  {self.given:,} judged  ·  {self._still_to_come()}")

    def _answers_to(self, row: int) -> list[Answer]:
        """Returns the answers to judge of the question that has just been taken from `rows`."""
        selection = self.selection
        return blind.answers_to_judge(selection.study, row, self.user, selection.sampled.get(row), self._pins)

    def _still_to_come(self) -> str:
        return count_of(len(self.rows) + len({waiting.question for waiting in self._waiting}) - 1, "more question")


class SampleJudging(BlindJudging):
    """Judges a sample's answers in a given order, whatever the list holds. So `rows` has a question for each answer."""

    def __init__(
        self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction], sample: Sequence[EditTarget]
    ) -> None:
        super().__init__(reviewer, player, actions)
        self._sample = list(reversed(sample))
        self.rows = [self.selection.study.catalog.rows_by_key[answer.key] for answer in self._sample]

    @property
    def summary(self) -> str:
        if self.given:
            return f"You gave {count_of(self.given, 'blind verdict')}."
        return "" if self._waiting else "The sample has no other answer for you to judge. A larger one would."

    def _answers_to(self, row: int) -> list[Answer]:
        return blind.answers_to_judge(self.selection.study, row, self.user, [self._sample.pop()], None)

    def _still_to_come(self) -> str:
        return f"{len(self.rows) + len(self._waiting) - 1:,} more in the sample"
