"""Checking the judge in the window, from the dialog to the corrected accuracy."""

from PySide6.QtWidgets import QDialog

from cuelens.core.analysis import analyse
from cuelens.widgets.review.judge_check_dialog import JudgeCheckDialog
from tests.support.driving import answering
from tests.widgets.review.test_review_keys import keys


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
