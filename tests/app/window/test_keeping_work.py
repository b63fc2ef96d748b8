"""No review is lost: not to a rename, a second window, a kill or a long import."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from cuelens.app.window.main_window import open_windows
from cuelens.app.window.settings import WindowSettings
from cuelens.app.window.snapshot import settle
from cuelens.core.folders import data_folder
from cuelens.core.importing import loose_files
from cuelens.core.review.marking import mark
from cuelens.core.study import Study, clips
from cuelens.viewers.state.speaker_editor import SpeakerEditor
from tests.support.driving import answering, go_to
from tests.support.estimates import TURNS, scripted_estimates
from tests.widgets.review.test_review_keys import chosen, keys, of

TAG = "Visual Grounding"


def tags(path):
    return of(path, "blind", "tags")[0]


def focused(window):
    window.activateWindow()
    QApplication.processEvents()
    return window


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as job:
        job.execute("BEGIN IMMEDIATE")
        yield job


def leave_a_tag_pending(open_window, path):
    window = open_window(path)
    with locked(path):
        keys(window, "1")
        window.close()
    assert tags(path) == []


def leave_a_file_of_the_first_release(path, run):
    """Such a file names its study by the path alone."""
    step = ["tester", Study.now(), [["tag", ["sample", "count", run, 0], TAG, True]], None, 0]
    file = data_folder() / "pending" / "sample-0123456789abcdef.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"study": str(path), "steps": [step]}))
    return file


@pytest.fixture
def blind_uid(sample):
    with Study(sample) as study:
        return study.catalog.find_run("blind").uid


def test_a_window_follows_its_study_to_a_new_name(window, sample, qtbot):
    new = sample.rename(sample.with_name("renamed.cuelens"))
    keys(window, "1")
    assert tags(new) == [TAG] and not sample.exists() and window.pending.isHidden()
    assert window.windowTitle().startswith("renamed") and str(new) in window.banner.text.text()
    window.query.set_query(f'tag:"{TAG}"')
    settle(window)
    assert window.query.count.text() == "1 of 4"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems only find a study in its old folder")
def test_a_window_follows_its_study_into_another_folder(window, sample):
    (sample.parent / "done").mkdir()
    new = sample.rename(sample.parent / "done" / sample.name)
    keys(window, "1")
    assert tags(new) == [TAG]


def test_pending_edits_go_to_the_renamed_study_once_and_not_to_its_copy(open_window, sample):
    leave_a_tag_pending(open_window, sample)
    copy = shutil.copy2(sample, sample.with_name("copy.cuelens"))
    new = sample.rename(sample.with_name("renamed.cuelens"))
    for path in (copy, new):
        open_window(path).close()
    assert (tags(new), tags(copy)) == ([TAG], [])
    with Study(new) as study:
        assert len(study.catalog.edits) == 1
    assert list((data_folder() / "pending").iterdir()) == []


def test_edits_follow_a_study_that_is_moved_to_another_disk_while_open(open_window, sample):
    window, new = open_window(sample), shutil.copy2(sample, sample.with_name("moved.cuelens"))
    sample.unlink()
    keys(window, "1")
    assert "moved or deleted" in window.pending.text.text()
    window.close()
    open_window(new)
    assert tags(new) == [TAG]


def test_two_windows_keep_their_pending_edits_apart(open_window, sample):
    first, second = open_window(sample), open_window(sample)
    with locked(sample):
        keys(focused(first), "1")
        keys(focused(second), "2")
        first.close()
        second.close()
    open_window(sample)
    assert len(tags(sample)) == 2


def test_a_pending_verdict_does_not_replace_a_later_one(open_window, sample):
    window = open_window(sample)
    with locked(sample):
        keys(window, "O")
        window.close()
    with Study(sample) as study:
        mark(study, [1], study.catalog.find_run("blind"), verdict="wrong")
    open_window(sample)
    assert of(sample, "blind", "verdict")[0] == "wrong"


@pytest.mark.parametrize("name", ["sample.cuelens", "renamed.cuelens"])
def test_pending_edits_of_the_first_release_apply(open_window, sample, blind_uid, name):
    file = leave_a_file_of_the_first_release(sample, blind_uid)
    open_window(new := sample.rename(sample.with_name(name)))
    assert tags(new) == [TAG] and not file.exists()


def test_such_edits_are_only_offered_where_two_studies_fit(open_window, sample, blind_uid):
    leave_a_file_of_the_first_release(sample, blind_uid)
    copy = shutil.copy(sample, sample.with_name("copy.cuelens"))
    assert open_window(copy).banner.isHidden() and tags(copy) == []
    window = open_window(new := sample.rename(sample.with_name("renamed.cuelens")))
    assert tags(new) == [] and str(sample) in window.banner.text.text()
    window.banner.more.click()
    assert (tags(new), tags(copy)) == ([TAG], [])


def test_notes_from_two_windows_are_both_shown(open_window, sample, qtbot):
    windows = {"too dark": open_window(sample), "cut too early": open_window(sample)}
    for text, window in windows.items():
        keys(focused(window), "Return")
        QTest.keyClicks(window.notes.text, text)
    for window in windows.values():
        keys(focused(window), "Return")
    assert of(sample, "blind", "note")[0] == "too dark\ncut too early"
    for window in windows.values():
        facts = window.answers.cards[1].facts
        qtbot.waitUntil(lambda facts=facts: all(text in facts.toPlainText() for text in windows))
    keys(window, "Return")
    window.notes.text.setText("only this")
    keys(window, "Return")
    assert of(sample, "blind", "note")[0] == "only this"


def test_words_taken_to_a_time_that_has_a_note_are_added_to_it(window, sample):
    for text, pressed in (("first", ["Down"]), ("second", ["Down"])):
        keys(window, "Return")
        QTest.keyClicks(window.notes.text, text)
        keys(window, *pressed, "Return")
    assert of(sample, "blind", "note")[0] == "first\nsecond"


TYPIST = """
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from cuelens.app.startup import application
app = application("offscreen")
from cuelens.app.window.main_window import MainWindow
window = MainWindow(Path(sys.argv[1]))
window.show()
window.selection.select(2, play=False)
window.review_cursor.go_to(2, window.selection.study.catalog.find_run("judged").uid)
window.notes.open((2.25, 2.25))
QTest.keyClicks(window.notes.text, "the left hand is hid")
print("typed", flush=True)
app.exec()
"""


def test_a_note_that_was_being_typed_comes_back_after_a_kill(open_window, sample):
    with subprocess.Popen([sys.executable, "-c", TYPIST, sample], stdout=subprocess.PIPE, env=os.environ) as typist:
        try:
            assert typist.stdout.readline() == b"typed\n"
            beside = open_window(sample)
            assert beside.notes.isHidden()  # the draft is the other window's while that lives
            beside.close()
        finally:
            typist.kill()
    window = open_window(sample)
    assert (chosen(window), window.notes.text.text()) == (("hand", "judged"), "the left hand is hid")
    QTest.keyClicks(window.notes.text, "den")
    keys(window, "Return")
    assert "Note at 00:02.25: the left hand is hidden" in window.answers.cards[2].facts.toPlainText()
    window.close()
    assert open_window(sample).notes.isHidden()


def test_a_dropped_draft_leaves_nothing(window):
    keys(window, "Return")
    QTest.keyClicks(window.notes.text, "never mind")
    assert len(list((data_folder() / "drafts").glob("*.json"))) == 1
    keys(window, "Esc")
    assert list((data_folder() / "drafts").iterdir()) == []


@pytest.mark.parametrize("copied_at_once", [1 << 30, 0])
def test_keys_show_at_once_while_a_command_holds_the_lock(window, sample, qtbot, monkeypatch, copied_at_once):
    monkeypatch.setattr("cuelens.viewers.state.step_saver._COPIED_AT_ONCE", copied_at_once)
    with locked(sample):
        keys(window, "O", "1", "2", "2", "3", "Ctrl+Z", "S")
        assert [name for name, key in window.review.types.items() if key.is_on] == [TAG]
        assert window.review.overturn.is_on and window.review.star.is_on
        assert window.answers.cards[1].headline.text().startswith("Right")
        assert window.review.progress.text() == "1 of 4 reviewed"
        assert window.pending.isVisible() and of(sample, "blind", "verdict", "tags")[0] == ("wrong", [])
    qtbot.waitUntil(window.pending.isHidden)
    assert of(sample, "blind", "verdict", "tags")[0] == ("right", [TAG]) and window.review.star.is_on


def test_the_window_goes_on_while_a_long_write_commits(window, sample, qtbot):
    with locked(sample) as job:
        job.execute("INSERT INTO meta VALUES ('long', 'write')")
        qtbot.waitUntil(lambda: window.reviewer.saver.is_previewing, timeout=20_000)
        job.execute("ROLLBACK")
        job.execute("BEGIN EXCLUSIVE")  # as during a commit, when nothing can be read
        window.action_map["go.next"].trigger()
        window.action_map["review.type-1"].trigger()
        assert chosen(window) == ("hand", "alpha") and window.review.types[TAG].is_on
    qtbot.waitUntil(window.pending.isHidden)
    assert of(sample, "alpha", "tags")[1] == [TAG]


def test_a_track_is_slid_while_the_study_is_locked(window, sample, qtbot):
    go_to(window, "tone")
    with locked(sample):
        window.stage.alignment.slide(window.stage.alignment.current, 0.5)
        window.stage.alignment.keep()
        settle(window)
        assert window.scene.tracks.turns[0].start == pytest.approx(0.7)
    qtbot.waitUntil(window.pending.isHidden)
    with Study(sample) as study:
        assert clips.load(study, window.scene.clip.row).tracks[0].offset == 0.5


@pytest.fixture
def during_import(window, write, monkeypatch):
    """Imports a run from the File menu, and calls a function while that holds the study's lock."""
    holds_lock, may_end, store = threading.Event(), threading.Event(), loose_files.store_videos

    def slowly(*arguments):
        holds_lock.set()
        may_end.wait(60)
        return store(*arguments)

    def during_import(act):
        def look():
            if holds_lock.is_set() and window.background.isVisible():
                timer.stop()
                try:
                    act()
                finally:
                    may_end.set()

        timer = QTimer(interval=20)
        timer.timeout.connect(look)
        timer.start()
        window.action_map["file.add"].trigger()

    monkeypatch.setattr(loose_files, "store_videos", slowly)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([write("late.csv", "id,response\ncount,B\n")], ""))
    return during_import


def test_keys_show_at_once_while_this_window_imports(window, sample, during_import, qtbot):
    seen = []

    def review():
        QTest.keyClick(window.focusWidget(), "1")
        seen.extend([QApplication.activeModalWidget(), window.review.types[TAG].is_on, tags(sample)])
        seen.append(window.action_map["file.add"].isEnabled())

    during_import(review)
    assert seen == [None, True, [], False]
    qtbot.waitUntil(lambda: window.answers.summary.text() == "Models: 2 of 4 right")
    assert tags(sample) == [TAG] and window.pending.isHidden() and window.background.isHidden()


def test_closing_during_an_import_cancels_it_and_keeps_the_keys(window, sample, during_import, qtbot):
    during_import(lambda: (QTest.keyClick(window.focusWidget(), "1"), window.close()))
    qtbot.waitUntil(lambda: not open_windows)
    assert tags(sample) == [TAG] and of(sample, "late", "tags") == []


def test_a_new_estimate_keeps_one_name_and_lists_the_other(window, monkeypatch, qtbot):
    def estimate(turns):
        scripted_estimates(monkeypatch, turns)
        with answering({QMessageBox: lambda box: box.defaultButton().click()}):
            window.action_map["estimate.speakers"].trigger()
        qtbot.waitUntil(lambda: not window.asker.queue.tasks, timeout=20_000)
        settle(window)

    monkeypatch.setattr(window.asker, "agree_to", lambda _: None)
    go_to(window, "tone")
    estimate(TURNS)
    for old, new in (("Speaker 1", "Ann"), ("Speaker 3", "Cy")):
        SpeakerEditor(window.scene, window.stage.alignment).rename(old, new)
        settle(window)
    estimate(TURNS[:3])
    assert "Ann" in window.scene.tracks.speakers and "Cy" not in window.scene.tracks.speakers
    assert window.banner.isVisible() and "the name Cy" in window.banner.text.text()


def test_a_question_that_was_read_in_an_earlier_window_is_not_answered_blind(open_window, sample):
    window = open_window(sample, WindowSettings())
    go_to(window, "hand")
    go_to(window, "count")
    window.close()
    window = open_window(sample, WindowSettings())
    window.query.set_query("id:hand", at_once=True)  # it is not painted before the blind page hides it
    window.modes.go_blind(judging=False)
    window.modes.answering.input.options.setCurrentRow(0)
    window.modes.answering.go_on()
    assert [edit.value["blind"] for edit in window.selection.study.catalog.edits] == [False]
