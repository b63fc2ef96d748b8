"""Estimating from the window, with the real models on the demo's clips."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from cuelens.app.window.settings import WindowSettings
from cuelens.app.window.snapshot import settle
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.workers.downloads import format_size
from cuelens.resources import FOLDER
from cuelens.widgets.dialogs.estimate import EstimateDialog
from tests.support.driving import answering, go_to, lane_titles, press
from tests.support.scenes import stored_clip

CLIPS = FOLDER / "demo" / "clips"
MINUTES = 600_000
DOWNLOAD = {QMessageBox: lambda box: box.defaultButton().click()}


@pytest.fixture
def bare(study_of, tmp_path, write):
    """The demo's clips without their poses. The mime's question is about a second of a window of 3 s."""
    for name in ("mime.mp4", "conversation.mp4", "conversation.vtt"):
        shutil.copy(CLIPS / name, tmp_path)
    write("conversation.vtt", "WEBVTT\n\n00:00.500 --> 00:02.700\nMorning\n\n00:03.800 --> 00:06.700\nSorry\n")
    questions = "id,video,question,answer,start,end\nm,cut,What?,a,1.5,2.5\nc,conversation.mp4,Who?,b,,\n"
    return study_of({"clips.csv": "clip,recording,start,end\ncut,mime.mp4,2,5\n", "q.csv": questions})


def test_one_click_fills_the_body_pane_beginning_with_the_questions_interval(open_window, bare, qtbot):
    window, firsts = open_window(bare), []
    window.scene.tracks_loaded.connect(lambda: firsts.extend(one.times[0] for one in window.scene.tracks.people))
    offer = window.stage._offers["estimate.pose"]
    assert offer.isVisible() and not window.stage.body.isVisible()
    with answering(DOWNLOAD):
        QTest.mouseClick(offer, Qt.MouseButton.LeftButton)
    assert not offer.isVisible() and window.jobs.isVisible()
    qtbot.waitUntil(lambda: not any(task.is_open for task in window.asker.queue.tasks), timeout=MINUTES)
    settle(window)
    assert [task.status for task in window.asker.queue.tasks] == []
    (person,) = window.scene.tracks.people
    assert (person.times[0], person.times[-1]) == pytest.approx((0, 3), abs=0.1)
    assert firsts[0] == pytest.approx(1.5, abs=0.1) or len(firsts) == 1  # a quick machine is done in one go
    assert window.stage.body.rendering.shapes and "People, estimated" in lane_titles(window)
    assert not (offer.isVisible() or window.jobs.isVisible())

    with answering(DOWNLOAD):
        window.action_map["estimate.pose"].trigger()
    (again,) = window.asker.queue.tasks
    qtbot.waitUntil(lambda: again.share > 0.5 or not again.is_open, timeout=MINUTES)
    window.jobs.end_first()
    window.selection.reload()
    settle(window)
    assert [estimate.done for _, estimate in window.scene.tracks.estimated] == [1]


def test_the_list_is_estimated_in_the_background_and_can_be_resumed_after_closing(open_window, bare, qtbot):
    def only_speakers(dialog):
        dialog.clips.setCurrentIndex(1)
        for name, part in dialog.parts.items():
            part.tick.setChecked(name == "speakers")
        dialog.parts["speakers"].model.setCurrentText("openai/whisper-tiny")
        dialog.parts["speakers"].controls["speakers"].setValue(2)
        dialog.accept()

    window = open_window(bare, WindowSettings())
    go_to(window, "c")
    with answering({EstimateDialog: only_speakers, **DOWNLOAD}):
        window.action_map["estimate.choose"].trigger()
    window.close()
    window = open_window(bare, WindowSettings())
    (task,) = window.asker.queue.tasks
    assert (task.title, task.state) == ("Speakers: 2 clips", "interrupted")
    with answering(DOWNLOAD):
        window.jobs.resume_first()
    (task,) = window.asker.queue.tasks
    qtbot.waitUntil(lambda: not task.is_open, timeout=MINUTES)
    settle(window)
    assert (task.state, task.done, task.total) == ("done", 1, 1)
    assert task.warnings == ["cut: mime.mp4: it has no sound, so no speakers can be found in it."]
    spoken = [(turn.speaker, turn.text) for turn in window.scene.tracks.turns if turn.text]
    assert spoken == [("Speaker 1", "Morning"), ("Speaker 2", "Sorry")]
    assert window.asker.preferences.estimate_models == {"speakers": "openai/whisper-tiny"}


def test_a_model_that_cannot_be_had_starts_nothing_and_is_not_remembered(open_window, bare, tmp_path):
    def mistype(dialog):
        dialog.weights.setText(str(tmp_path / "nowhere"))
        dialog.accept()

    window, messages = open_window(bare), []
    with answering({EstimateDialog: mistype}), answering({QMessageBox: lambda box: messages.append(box.text())}):
        press(window, "Ctrl+Shift+P")
    assert "nowhere: there is no such folder of weights" in messages[0]
    assert (window.asker.queue.tasks, window.asker.preferences.weights) == ([], "")


def test_nothing_is_downloaded_unless_the_user_agrees(open_window, bare, tmp_path, monkeypatch):
    window, asked = open_window(bare), []
    monkeypatch.setattr("cuelens.core.estimating.weights.cache_folder", lambda: tmp_path / "cache")
    with answering({QMessageBox: lambda box: asked.append(box.text())}):
        press(window, "Shift+P")
    assert f"Download {format_size(ESTIMATORS['pose'].download_size(EstimateOptions('pose')))}?" in asked[0]
    assert (window.asker.queue.tasks, stored_clip(bare).tracks, Path(tmp_path, "cache").exists()) == ([], (), False)
