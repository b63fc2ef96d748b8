"""The actions for reviewing, fixing questions and sharing."""

from typing import TYPE_CHECKING

from cuelens.core.records import Outcome, Status
from cuelens.widgets.review.undoing import undo

from .action import MODES, Action, has_listed, has_question
from .menus import edit, share

if TYPE_CHECKING:
    from .main_window import MainWindow


def _has_answer(w: "MainWindow") -> bool:
    return w.reviewing.answer is not None


def _has_time(w: "MainWindow") -> bool:
    return has_question(w) and w.clock.duration > 0


def _error_type(number: int) -> Action:
    title = "Give that error type, or take it away" * (number == 1)
    return Action(
        f"review.type-{number}",
        "Edit",
        title,
        (str(number),),
        lambda w: w.reviewer.toggle_type(number - 1),
        enabled=has_question,
        in_menu=False,
    )


# fmt: off
REVIEW_ACTIONS = (
    Action("review.undo", "Edit", "Undo", ("Ctrl+Z",), lambda w: undo(w, w.reviewer), "undo", anywhere=True),
    Action("review.redo", "Edit", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), lambda w: undo(w, w.reviewer, True), "redo",
           anywhere=True),
    Action("review.history", "Edit", "History…", ("Ctrl+H",), edit.show_history, anywhere=True),
    Action("review.next-answer", "Edit", "Choose the next answer", ("Tab",), lambda w: w.reviewing.cycle(1),
           enabled=has_question, parted=True),
    Action("review.last-answer", "Edit", "Choose the previous answer", ("Shift+Tab",), lambda w: w.reviewing.cycle(-1),
           enabled=has_question),
    Action("review.uphold", "Edit", "Uphold the verdict; with none, right", ("U",), lambda w: w.reviewer.judge(True),
           enabled=_has_answer),
    Action("review.overturn", "Edit", "Overturn the verdict; with none, wrong", ("O",),
           lambda w: w.reviewer.judge(False), enabled=_has_answer),
    Action("review.withdraw", "Edit", "Withdraw your verdict", ("Shift+U",), lambda w: w.reviewer.withdraw_verdict(),
           enabled=_has_answer),
    *map(_error_type, range(1, 10)),
    Action("review.tag", "Edit", "Give any tag, or take it away…", ("#",), edit.choose_tag, enabled=has_question,
           parted=True),
    Action("review.types", "Edit", "Edit the error types…", ("Shift+T",), edit.edit_types, anywhere=True),
    Action("review.star", "Edit", "Star the question", ("S",), lambda w: w.reviewer.toggle_star(),
           enabled=has_question),
    Action("review.note", "Edit", "Write a note", ("Return", "Enter"), lambda w: w.notes.open(), enabled=has_question,
           parted=True),
    Action("review.note-here", "Edit", "Write a note at this moment", ("Shift+Return",),
           lambda w: w.notes.open((w.clock.time, w.clock.time)), enabled=_has_time),
    Action("review.from", "Edit", "Mark a span from here", ("Shift+I",), lambda w: w.reviewing.mark_start(w.clock.time),
           enabled=_has_time),
    Action("review.to", "Edit", "Mark it to here", ("Shift+O",), lambda w: w.reviewing.mark_end(w.clock.time),
           enabled=_has_time),
    Action("review.more", "Edit", "Select the next question too", ("Shift+J",), lambda w: w.reviewing.extend(1),
           enabled=has_listed, parted=True),
    Action("review.fewer", "Edit", "Select the previous one too", ("Shift+K",), lambda w: w.reviewing.extend(-1),
           enabled=has_listed),
    Action("review.all", "Edit", "Select the whole list", ("Ctrl+A",), lambda w: w.reviewing.choose_all(),
           enabled=has_listed),
    Action("review.sample", "Edit", "Draw a sample…", ("Ctrl+D",), edit.draw_sample, enabled=has_listed,
           anywhere=True),
    Action("review.alone", "Edit", "Hide colleagues' tags and notes", ("Ctrl+Shift+H",), edit.hide_others,
           checked=lambda w: w.selection.only_author is not None, parted=True),
    Action("review.name", "Edit", "Your name as a reviewer…", (), edit.choose_name, anywhere=True),

    Action("question.accept", "Question", "Accept it", ("Q",), lambda w: w.reviewer.toggle_status(Status.ACCEPTED),
           enabled=has_question),
    Action("question.drop", "Question", "Drop it, or bring it back", ("Del",),
           lambda w: w.reviewer.toggle_status(Status.DROPPED), enabled=has_question),
    Action("question.edit", "Question", "Edit it, or its reference…", ("F2", "Shift+Q"), edit.edit_question,
           enabled=has_question, parted=True),
    Action("question.interval", "Question", "Make the marked span its interval", ("Ctrl+K",),
           lambda w: w.reviewer.take_span_as_interval(), enabled=_has_time),
    Action("question.option", "Question", "Make the chosen answer an option…", ("Shift+F2",), edit.make_option,
           enabled=_has_answer),
    Action("question.add", "Question", "Add a question at the playhead…", ("Ctrl+N",), edit.add_question,
           enabled=lambda w: has_question(w) or w.selection.case.clip),
    Action("question.blind", "Question", "Drop all that were solved without video…", (), edit.drop_solved_blind,
           enabled=has_listed, anywhere=True, parted=True),
    Action("answers.mine", "Question", "Answer the list blind", ("H",), lambda w: w.modes.go_blind(judging=False),
           enabled=has_listed, parted=True),
    Action("question.judge", "Question", "Judge the list's answers blind", ("Shift+H",),
           lambda w: w.modes.go_blind(judging=True), enabled=has_listed),

    Action("share.present", "Share", "Present", ("F5",), share.present, enabled=has_question, anywhere=True),
    Action("share.reels", "Share", "Reels…", ("Ctrl+R",), share.edit_reels, enabled=has_question, anywhere=True),
    Action("share.export", "Share", "Export…", ("Ctrl+E",), share.export, enabled=has_question),
    Action("share.merge", "Share", "Merge colleagues' copies…", ("Ctrl+Shift+M",), share.merge, anywhere=True,
           parted=True),
    Action("share.settle", "Share", "Disagreements…", ("Ctrl+Shift+D",), share.settle, anywhere=True),

    Action("present.next", "Presenting", "Reveal more, or go on", ("Right", "PgDown", "Return"),
           lambda w: w.modes.presenter.step(1), modes=("present",)),
    Action("present.back", "Presenting", "Go back", ("Left", "PgUp"), lambda w: w.modes.presenter.step(-1),
           modes=("present",)),
    Action("present.skip", "Presenting", "Next case", ("Down",),
           lambda w: w.modes.presenter.go(w.modes.presenter.place + 1), modes=("present",)),
    Action("present.previous", "Presenting", "Previous case", ("Up",),
           lambda w: w.modes.presenter.go(w.modes.presenter.place - 1), modes=("present",)),
    Action("present.received", "Presenting", "Replay what each model received", ("R",),
           lambda w: w.modes.presenter.replay(), modes=("present",)),
    Action("mode.leave", "Presenting", "Leave", ("Esc",), lambda w: w.modes.escape(), modes=MODES),
    Action("answer.go", "Blind", "Give the answer, or go on", ("Return", "Enter"), lambda w: w.modes.answering.go_on(),
           modes=("answer",)),
    Action("judge.right", "Blind", "The reply is right", ("R",), lambda w: w.modes.judging.judge(Outcome.RIGHT),
           modes=("judge",)),
    Action("judge.wrong", "Blind", "The reply is wrong", ("W",), lambda w: w.modes.judging.judge(Outcome.WRONG),
           modes=("judge",)),
    Action("judge.back", "Blind", "Take the last verdict back", ("Backspace",), lambda w: w.modes.judging.back(),
           modes=("judge",)),
    Action("blind.skip", "Blind", "Skip", ("PgDown",), lambda w: w.modes.skip(), modes=("answer", "judge")),
)
# fmt: on
