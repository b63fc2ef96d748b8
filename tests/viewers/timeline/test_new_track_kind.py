"""One module and one registration give a new kind of track all that the built-in kinds have."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from cuelens.app.cli import main
from cuelens.app.window.snapshot import settle
from cuelens.core.records import TrackFile
from cuelens.core.tracks import TRACK_KINDS
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.widgets.dialogs.tracks import TrackDialog
from tests.app.window.test_file_menu import choose
from tests.support.blinks import Blinks, blinks_text
from tests.support.clips import write_clip
from tests.support.driving import badge_texts, drag_lane, lane_point, lane_titles, press
from tests.support.scenes import add_clip, stored_clip, view

TIMES = np.arange(120) / 10
BLINKS = blinks_text(TIMES, np.where(np.isin(TIMES, [1, 9]), 0.1, 0.9))
QUESTIONS = "id,video,question,answer,start,end\nlate,talk.mp4,Does she blink?,yes,8,10\n"
LANES = ["Video", "Eyes shut", "Threshold", "Eyes open"]


@pytest.fixture
def registered():
    TRACK_KINDS.register(Blinks.kind, Blinks)
    yield
    TRACK_KINDS.unregister(Blinks.kind)


@pytest.fixture
def video(tmp_path):
    return write_clip(tmp_path / "in" / "talk.mp4", 120, rate=10)


def cuelens(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def blinks_of(study):
    (track,) = load_tracks(stored_clip(study), None).loaded
    return track


def lane_of(window, title):
    return next(lane for lane in window.stage.timeline.lanes if lane.title == title)


@pytest.mark.parametrize("name", ["in/talk.csv", "in/tracks/talk.csv"])
def test_its_file_is_imported_with_the_video_of_its_name(registered, video, write, path, name):
    write("in/questions.csv", QUESTIONS)
    file = write(name, BLINKS)
    cuelens("import", path, video.parent)
    assert stored_clip(path).tracks == (TrackFile("blinks", file),)


def test_a_part_holds_only_the_stretch_of_its_question_on_the_same_clock(registered, video, write, path, tmp_path):
    write("in/questions.csv", QUESTIONS), write("in/talk.csv", BLINKS)
    cuelens("import", path, video.parent)
    cuelens("export", path, "--out", tmp_path / "part.cuelens")
    cut = blinks_of(tmp_path / "part.cuelens")
    assert tmp_path / "in" not in cut.file.path.parents
    assert (cut.times[0], cut.times[cut.eyes_open < 0.5].tolist()) == (6.5, [9])


def test_a_file_beside_the_video_is_drawn_and_slid(registered, video, write, path, open_window):
    write("in/talk.csv", BLINKS)
    window = open_window(add_clip(path, [view(video)]))
    assert lane_titles(window) == LANES
    assert lane_of(window, "Eyes open").words_at(1) == "0.1  (0.1 to 0.9)"
    drag_lane(window, "Eyes shut", 3, 5)
    assert blinks_of(path).file.offset == pytest.approx(2, abs=0.02)
    assert (lane_of(window, "Eyes open").words_at(3)[:3], badge_texts(window)[0]) == ("0.1", "Reset")
    timeline = window.stage.timeline
    assert "blink" in timeline.target_at(lane_point(window, "Eyes shut", 3.05).toPointF()).words


def test_it_is_attached_from_the_menu_and_listed_with_its_settings(registered, video, write, path, open_window):
    window = open_window(add_clip(path, [view(video)]))
    assert "other.csv: these are not blinks" in choose(window, "file.blinks", write("other.csv", "a\nb\n"))[0]
    assert choose(window, "file.blinks", write("other.csv", BLINKS)) == []
    settle(window)
    assert lane_titles(window) == LANES
    press(window, "T")
    (card,) = window.findChild(TrackDialog).cards.values()
    card.numbers["threshold"].setValue(0.95)
    settle(window)
    assert len(blinks_of(path).lanes()[0].spans) == len(TIMES)


def test_its_own_lane_has_its_own_drag_and_menu(registered, video, write, path, open_window):
    write("in/talk.csv", BLINKS)
    window = open_window(add_clip(path, [view(video)]))
    drag_lane(window, "Threshold", 6, 3)
    assert blinks_of(path).file.settings == {"threshold": 0.25}
    title = lane_point(window, "Threshold", 0)
    title.setX(40)
    QTest.mouseClick(window.stage.timeline, Qt.MouseButton.LeftButton, pos=title)
    menu = QApplication.activePopupWidget()
    menu.actions()[0].trigger()
    menu.close()
    settle(window)
    assert blinks_of(path).file.settings == {}


def test_it_can_be_a_clip_on_its_own(registered, write, path, open_window):
    cuelens("import", path, write("talk.csv", BLINKS))
    window = open_window(path)
    assert (window.stage.timeline.isVisible(), window.clock.duration) == (True, pytest.approx(11.9))


def test_a_stored_track_of_an_unknown_kind_says_so_and_costs_only_itself(video, write, path, open_window, tmp_path):
    write("in/talk.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>Hi\n")
    window = open_window(add_clip(path, [view(video)], [TrackFile("blinks", write("in/talk.csv", BLINKS))]))
    problem = 'The plug-in for "blinks" tracks is missing, so talk.csv is not shown.'
    assert (lane_titles(window), window.stage.track_problem.text()[: len(problem)]) == (["Video", "Ana"], problem)
    press(window, "T")
    dialog = window.findChild(TrackDialog)
    assert problem in dialog.problems.text()
    dialog.cards["blinks", tmp_path / "in" / "talk.csv"].detach.click()
    settle(window)
    assert window.scene.tracks.problems == {}


def test_a_part_leaves_out_a_track_of_an_unknown_kind_and_says_so(video, write, path, tmp_path, capsys):
    cuelens("import", path, write("in/questions.csv", QUESTIONS))
    add_clip(path, [view(video)], [TrackFile("blinks", write("in/talk.csv", BLINKS))], question="late")
    cuelens("export", path, "--out", tmp_path / "part.cuelens")
    assert "tracks is missing" in "".join(capsys.readouterr())
    assert list(tmp_path.rglob("talk*.csv")) == [tmp_path / "in" / "talk.csv"]
