"""The dialogs for a table's columns, an import's report, and the runs."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from cuelens.core.formats import detect
from cuelens.core.importing import import_files
from cuelens.widgets.dialogs.import_mapping import ImportMappingDialog
from cuelens.widgets.dialogs.import_report import ImportReportDialog
from cuelens.widgets.dialogs.runs import RunsDialog
from tests.support.driving import answering, drop
from tests.support.reading import listed, runs_of

ODD = "Item No,Model Output,Second try\ncount,B,A\n"


def test_a_dropped_folder_is_reported_and_its_unknown_table_is_mapped_from_the_report(window, qtbot, write, sample):
    write("more/late.csv", "id,response\ncount,B\nnone,A\n")
    with answering({QMessageBox: lambda box: box.defaultButton().click()}):
        drop(window, write("more/odd.csv", ODD).parent)
        qtbot.waitUntil(lambda: window.file_context.report is not None, timeout=60_000)
    assert window.banner.text.text().startswith("Read 1 file; 1 new answer; 1 row unmatched; 1 file skipped.")
    assert "--map" not in window.banner.text.text()
    window.banner.more.click()
    report = window.findChild(ImportReportDialog)
    assert [report.files.item(0, at).text() for at in range(4)] == ["late.csv", "answers", "2", "1"]

    seen = []

    def choose_columns(dialog):
        def give(column, field):
            dialog.roles[column].setCurrentIndex(dialog.roles[column].findData(field))
            seen.append((dialog.summary.text(), dialog.go.isEnabled()))

        give("Item No", "")
        give("Item No", "id")
        give("Second try", "response")
        dialog.remember.setChecked(True)
        dialog.go.click()

    with answering({ImportMappingDialog: choose_columns}):
        report.map.click()
    assert seen == [
        ("It cannot be read yet", False),
        ("It will be read as 1 answer by 1 model to 1 question", True),
        ("It will be read as 2 answers by 2 models to 1 question", True),
    ]
    assert listed(sample, "run", "response", where="id:count")[-2:] == [("Model Output", "B"), ("Second try", "A")]
    assert not window.file_context.report.unmapped
    assert import_files(sample, [write("next.csv", ODD.replace("B,A", "A,B"))]).files[0].new_answers == 2


@pytest.fixture
def table(window, write, sample):
    import_files(sample, [write("one.csv", "id,response\ncount,B\n"), write("two.csv", "id,response\ntone,A\n")])
    window.action_map["answers.table"].trigger()
    return window.findChild(RunsDialog)


def cell(dialog, run, column):
    (found,) = dialog.table.findItems(run, Qt.MatchFlag.MatchExactly)
    return dialog.table.item(found.row(), column)


def enter(qtbot, dialog, run, column, text):
    dialog.table.editItem(cell(dialog, run, column))
    editor = dialog.table.indexWidget(dialog.table.indexFromItem(cell(dialog, run, column)))
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)


def test_a_cell_of_the_runs_table_is_kept_or_refused_as_it_is_entered(table, qtbot, sample):
    enter(qtbot, table, "one", 2, "many")
    qtbot.waitUntil(lambda: "whole number" in table.problem.text(), timeout=60_000)
    enter(qtbot, table, "one", 2, "16")
    qtbot.waitUntil(table.problem.isHidden, timeout=60_000)
    assert runs_of(sample)["one"]["frames"] == 16


def test_runs_are_joined_removed_and_restored_from_the_table(table, window, sample):
    for run in ("one", "two"):
        for column in range(table.table.columnCount()):
            cell(table, run, column).setSelected(True)
    table.join.click()
    assert (runs_of(sample)["one"]["questions"], "two" in runs_of(sample)) == (2, False)
    table.table.selectRow(cell(table, "one", 0).row())
    for summary in ("Models: 1 of 3 right", "Models: 2 of 4 right"):
        table.remove.click()
        assert window.answers.summary.text() == summary


def test_a_nested_file_is_shown_as_a_tree_and_read_by_its_leaves(qapp, write, path):
    film = {"film": "a.mp4", "fragen": [{"frage": "Wer winkt?", "soll": "Ana", "lauf": {"gesagt": "Ana"}}]}
    file = write("ergebnis.json", json.dumps({"Gesten": [film], "Haltung": [film | {"film": "b.mp4"}]}))
    dialog = ImportMappingDialog(detect.load_rows(file), None)

    def names_under(item):
        return {item.child(at).text(0): names_under(item.child(at)) for at in range(item.childCount())}

    assert names_under(dialog.columns.invisibleRootItem()) == {
        "film": {},
        "list": {},
        "fragen": {"frage": {}, "soll": {}, "lauf": {"gesagt": {}}},
    }
    for column, field in {"film": "video", "list": "task", "soll": "answer", "lauf.gesagt": "response"}.items():
        dialog.roles[column].setCurrentIndex(dialog.roles[column].findData(field))
    import_files(path, [file], mapping=dialog.mapping)
    dialog.deleteLater()
    assert listed(path, "task", "response", "verdict") == [("Gesten", "Ana", "right"), ("Haltung", "Ana", "right")]
