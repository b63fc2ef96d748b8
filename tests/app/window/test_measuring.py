import shutil
from dataclasses import replace

import pytest

from cuelens.app.window.snapshot import settle
from cuelens.core.importing import import_files
from cuelens.core.measuring.job import unmeasured
from cuelens.core.measuring.registry import MEASURES


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    for measure in MEASURES:
        if measure.needs_models:
            monkeypatch.setitem(MEASURES._entries, measure.name, replace(measure, is_installed=lambda: False))


def test_measuring_the_list_shows_the_values_or_the_cause_under_the_question(
    qtbot, open_window, tmp_path, sample_folder
):
    folder = shutil.copytree(sample_folder, tmp_path / "files")
    import_files(tmp_path / "s.cuelens", [folder])
    (folder / "clips/talk.mp4").write_bytes(b"")
    window = open_window(tmp_path / "s.cuelens")
    line = window.answers.measures
    assert not line.isVisible()

    window.action_map["measure.clips"].trigger()
    (task,) = window.jobs.batches
    qtbot.waitUntil(lambda: task.state == "done" and "Repetitions 2" in line.values.text(), timeout=30_000)
    assert (task.title, task.done, task.warnings) == ("Measures: 2 clips", 2, ["talk.mp4: the file is empty."])
    assert line.isVisible()
    assert "clip_repetitions" in line.values.toolTip()

    window.selection.search_now("is:broken_clip")
    settle(window)
    assert (line.problem.text(), line.values.text()) == ("Not measured: talk.mp4: the file is empty.", "")

    window.action_map["measure.clips"].trigger()
    assert window.jobs.batches == [task]


def test_a_batch_that_is_cancelled_between_two_steps_keeps_the_clips_that_it_has_finished(qtbot, window, study):
    queue = window.asker.queue

    def cancel_after_one_clip(task, _):
        if task.done == 1:
            queue.forget(task)

    queue.stored.connect(cancel_after_one_clip)
    window.asker.measure()
    qtbot.waitUntil(lambda: [work.count for work in unmeasured(study)] == [1], timeout=30_000)
