"""Reviewers draw, move, resize, label and delete spans on their own tiers, by mouse and by keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox

from cuelens.app.window.snapshot import settle
from cuelens.core.importing import import_files
from cuelens.core.records import Status
from cuelens.core.review import spans
from cuelens.core.study import Study, tiers
from cuelens.core.tracks import Span
from tests.support.clips import write_clip
from tests.support.driving import answering, drag_lane, go_to, lane_point, lane_titles, press, seek
from tests.support.reviewing import do, stored


@pytest.fixture
def window(open_window, write, path, tmp_path):
    for name in "ab":
        write_clip(tmp_path / f"{name}.mp4", 50, rate=5)
    import_files(path, [write("q.csv", "id,video,question,answer\none,a.mp4,What?,x\ntwo,b.mp4,And?,x\n")])
    return open_window(path)


def drawn(window):
    found = tiers.spans_of(window.selection.study.db, stored(window.selection.study, "one").clip)
    return [(span.tier, round(span.start, 1), round(span.end, 1), span.label) for span in found]


def type_label(window, label, then="Return"):
    QTest.keyClicks(window.focusWidget(), label)
    press(window, then)


def naming(name):
    def answer(dialog):
        dialog.setTextValue(name)
        dialog.accept()

    return answering({QInputDialog: answer})


def choose(window, words):
    menu = QApplication.activePopupWidget()
    action = next(action for action in menu.actions() if action.text().startswith(words))
    menu.hide()
    action.trigger()
    menu.close()
    settle(window)


def test_spans_are_drawn_and_changed_with_the_mouse(window):
    timeline = window.stage.timeline
    with naming("Gesture"):
        window.action_map["tier.add"].trigger()
    window.activateWindow()
    drag_lane(window, "Gesture", 4, 2)
    type_label(window, "wave")
    assert drawn(window) == [("Gesture", 2, 4, "wave")]
    drag_lane(window, "Gesture", 3, 9.9)  # it stops at the clip's end, and keeps its length
    drag_lane(window, "Gesture", 8.01, 5)
    assert drawn(window) == [("Gesture", 5, 10, "wave")]
    drag_lane(window, "Gesture", 7, 3, release=False)
    press(window, "Esc")
    QTest.mouseRelease(timeline, Qt.MouseButton.LeftButton)
    QTest.mouseDClick(timeline, Qt.MouseButton.LeftButton, pos=lane_point(window, "Gesture", 7))
    type_label(window, "never mind", "Esc")
    assert drawn(window) == [("Gesture", 5, 10, "wave")]
    drag_lane(window, "Gesture", 1, 6)
    QTest.keyClicks(window.focusWidget(), "nod")
    go_to(window, "two")  # what was typed is kept, in its own clip
    assert drawn(window) == [("Gesture", 1, 6, "nod"), ("Gesture", 5, 10, "wave")]
    assert window.focusWidget() is window.questions and not timeline.tiers.spans
    go_to(window, "one")
    under = [timeline.target_at(lane_point(window, "Gesture", 5.5, down).toPointF()).words for down in (0.25, 0.75)]
    assert "nod" in under[0] and "wave" in under[1]
    QTest.mouseClick(timeline, Qt.MouseButton.RightButton, pos=lane_point(window, "Gesture", 2, 0.25))
    choose(window, "Delete the span")
    assert drawn(window) == [("Gesture", 5, 10, "wave")]


def test_all_of_it_works_from_the_keyboard_and_del_never_drops_the_question(window):
    seek(window, 1)
    with naming("Gesture"):
        press(window, ";", "Shift+Right", ";")
    window.activateWindow()
    type_label(window, "wave")
    press(window, "Shift+Right", ")", "}")
    assert drawn(window) == [("Gesture", 1.2, 3.2, "wave")]
    press(window, "Right", "(", "Shift+Right", "|", "Return")
    type_label(window, "nod")
    assert drawn(window) == [("Gesture", 2.4, 4.2, "nod")]
    press(window, "Esc", "Alt+.", "Del", "Del")
    assert (drawn(window), window.selection.case.status) == ([], Status.OPEN)
    press(window, "Ctrl+Z", "Ctrl+;")
    with naming("Hands"):
        choose(window, "Rename Gesture")
    assert drawn(window) == [("Hands", 2.4, 4.2, "nod")]
    press(window, "Ctrl+;")
    with answering({QMessageBox: lambda box: box.button(QMessageBox.StandardButton.Yes).click()}):
        choose(window, "Delete Hands")
    assert not drawn(window) and "Hands" not in lane_titles(window)


def test_spans_from_elsewhere_appear_and_are_hidden_when_blind_or_alone(window, path, qtbot):
    with Study(path) as study:
        do(study, *spans.additions(study.db, {stored(study, "one").clip: [Span("Gaze", 1, 2, "left")]}), author="Ann")
    qtbot.waitUntil(lambda: "Gaze" in lane_titles(window))
    press(window, "Ctrl+Shift+H")
    assert not window.stage.timeline.tiers.spans
    press(window, "Ctrl+Shift+H")
    assert window.stage.timeline.tiers.spans
    press(window, "H")
    assert window.scene.blind and "Gaze" not in lane_titles(window)
