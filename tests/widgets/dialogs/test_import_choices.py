"""The dialog that asks which way an import in doubt should go on."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMessageBox

from cuelens.app.window.opening import prepare_study
from cuelens.core.importing import import_files
from cuelens.widgets.dialogs.import_choice import ImportChoiceDialog
from cuelens.widgets.review.history_dialog import HistoryDialog
from tests.support.driving import answering, drop, press
from tests.support.reading import listed, scores

QUESTIONS = "id,question,A,B,answer\n1,Which hand?,l,r,A\n2,Which foot?,l,r,B\n3,Which eye?,l,r,A\n"
FROM_ZERO = "id,response\n0,A\n1,B\n2,A\n"


def agree(box):
    box.defaultButton().click()


def test_a_doubt_shows_what_each_choice_would_do_and_one_serves_all_its_files(open_window, qtbot, write, path):
    import_files(path, [write("q.csv", QUESTIONS)])
    window, seen = open_window(path), []
    write("out/one.csv", FROM_ZERO)

    def choose(dialog):
        seen.extend(label.text() for label in dialog.findChildren(QLabel))
        QTest.keyClick(dialog, Qt.Key.Key_Return)
        assert dialog.isVisible() and not listed(path, "run")
        dialog.buttons.button(0).click()
        dialog.for_all.click()
        dialog.go.click()

    with answering({QMessageBox: agree, ImportChoiceDialog: choose}):
        drop(window, write("out/two.csv", FROM_ZERO).parent)
        qtbot.waitUntil(lambda: window.file_context.report is not None, timeout=60_000)
    assert seen[2:] == [
        "They join 3 of the 3 questions of q, and 100% match their references.",
        "They join 2 of the 3 questions of q, and 0% match their references.",
    ]
    assert [(entry["run"], entry["accuracy"]) for entry in scores(path)] == [("one", 1), ("two", 1)]


def test_a_folder_opens_as_it_was_when_the_question_about_its_new_file_is_cancelled(qapp, write):
    folder = write("in/q.csv", QUESTIONS).parent
    study, _ = prepare_study(None, [folder])
    write("in/m.csv", FROM_ZERO)
    with answering({ImportChoiceDialog: ImportChoiceDialog.reject}):
        again, report = prepare_study(None, [folder])
    assert (again, listed(study, "run")) == (study, [])
    assert "was not imported" in report.notes[0]


def test_undo_takes_an_import_back_once_agreed_and_redo_returns_it(open_window, write, path):
    import_files(path, [write("q.csv", QUESTIONS)])
    import_files(path, [write("more/m.csv", "id,question,response,answer\nx,Why?,So,So\n")])
    window = open_window(path)
    press(window, "End")
    with answering({QMessageBox: QMessageBox.reject}):
        press(window, "Ctrl+Z")
    assert window.selection.study.catalog.size == 4
    with answering({QMessageBox: agree}):
        for key, size in (("Ctrl+Z", 3), ("Ctrl+Shift+Z", 4)):
            press(window, key)
            assert len(window.selection.rows) == size


def test_the_history_undoes_an_import_and_keeps_later_reviews(open_window, write, path):
    import_files(path, [write("q.csv", QUESTIONS), write("old.csv", "id,response\n1,A\n")])
    import_files(path, [write("m.csv", "id,response\n1,A\n")])
    window = open_window(path)
    press(window, "S", "Ctrl+H")
    dialog = window.findChild(HistoryDialog)
    assert dialog.table.item(1, 4).text() == "Imported m.csv: 1 new answer"
    dialog.table.setCurrentCell(1, 0)
    with answering({QMessageBox: agree}):
        dialog.undo.click()
    assert listed(path, "run", where="is:starred") == [("old",)]
    dialog.close()
