"""Checking the judge in the window: its unsure answers, and the way from a sample to the corrected accuracy."""

from PySide6.QtWidgets import QDialog

from cuelens.core.analysis import analyse
from cuelens.widgets.review.judge_check_dialog import JudgeCheckDialog
from tests.support.driving import answering
from tests.support.reviewing import judge_unsurely
from tests.widgets.review.test_review_keys import chosen, keys


def test_a_check_can_be_left_and_resumed_and_ends_on_the_corrected_accuracy(window, qtbot):
    def choose(dialog):
        dialog.run.setCurrentText("alpha")
        QDialog.accept(dialog)

    def start():
        with answering({JudgeCheckDialog: choose}):
            window.action_map["question.check"].trigger()
        window.activateWindow()  # there is no window manager to do this when the dialogs close
        qtbot.waitUntil(window.isActiveWindow)

    def figures():
        (entry,) = analyse(window.selection.study, "corrected")["corrected"]
        return entry["set"], entry["judged"], entry["to_judge"]

    start()
    keys(window, "W", "Backspace", "R", "Esc")
    assert window.page == "compare" and window.pages.compare.view == "corrected" and figures() == ("check1", 1, 3)
    start()
    keys(window, "R", "R", "W")
    assert window.page == "compare" and window.selection.query == "" and figures() == ("check1", 4, 0)


def test_an_unsure_answer_comes_first_for_review_and_can_be_passed_over(window):
    judge_unsurely(window.selection.study, "why", "alpha")
    window.selection.reload()
    keys(window, "G")
    assert chosen(window) == ("why", "alpha") and window.review_cursor.answer.assessment.unsure
    keys(window, "G", "G")
    assert chosen(window)[0] == "hand"
