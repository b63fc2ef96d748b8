"""Sliding tracks against the video. The sample's body is lowest at 1 s and 3 s of its own time."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from cuelens.core.records import TrackFile
from cuelens.core.study import Study, edits
from cuelens.core.tracks import write_pose
from tests.support.driving import (
    badge_texts,
    click_badge,
    click_lane,
    drag_lane,
    lane_titles,
    number_on_screen,
    pelvis_height,
    press,
    seek,
)
from tests.support.scenes import add_clip, stored_clip, view, write_boxes
from tests.support.studies import NAMES, squatting

LOWEST = pytest.approx(0.48, abs=0.01)
STANDING = pytest.approx(0.93, abs=0.01)


@pytest.fixture
def files(sample_folder):
    return sample_folder / "clips"


@pytest.fixture
def guessed(tmp_path, files):
    """Two clips whose pose was guessed to start half a second in."""
    for _ in range(2):
        add_clip(
            tmp_path / "s.cuelens", [view(files / "squat.mp4")], [TrackFile("pose", files / "squat.h5", 0.5, False)]
        )
    return tmp_path / "s.cuelens"


def placement(path, row=1):
    (track,) = stored_clip(path, row).tracks
    return pytest.approx(track.offset, abs=0.011), track.verified


def test_the_body_follows_a_drag_of_its_lane_and_the_offset_is_there_on_reopening(open_window, guessed):
    window = open_window(guessed)
    seek(window, 2.5)
    assert pelvis_height(window) == STANDING
    drag_lane(window, "Pelvis height", 1.5, 2.5, release=False)
    assert (pelvis_height(window), number_on_screen(window)) == (LOWEST, 75)
    assert placement(guessed) == (0.5, False)
    QTest.mouseRelease(window.stage.timeline, Qt.MouseButton.LeftButton)
    assert (placement(guessed), placement(guessed, 2)) == ((1.5, True), (0.5, False))
    window.close()
    window = open_window(guessed)
    seek(window, 2.5)
    assert pelvis_height(window) == LOWEST


def test_escape_cancels_a_drag(open_window, guessed):
    window = open_window(guessed)
    seek(window, 1.5)
    drag_lane(window, "Pelvis height", 1.5, 2.5, release=False)
    press(window, "Esc")
    QTest.mouseRelease(window.stage.timeline, Qt.MouseButton.LeftButton)
    assert (pelvis_height(window), placement(guessed)) == (LOWEST, (0.5, False))


def test_a_click_on_a_track_moves_the_playhead_and_not_the_track(open_window, guessed):
    window = open_window(guessed)
    click_lane(window, "Pelvis height", 2.015)
    press(window)
    assert (number_on_screen(window), placement(guessed)) == (60, (0.5, False))


def test_a_guess_shows_as_unverified_until_it_is_confirmed(open_window, guessed):
    window = open_window(guessed)
    assert badge_texts(window) == ["Unverified alignment: confirm"]
    click_badge(window, "Unverified")
    assert (badge_texts(window), placement(guessed)) == ([], (0.5, True))


def test_reset_returns_to_the_imported_guess(open_window, guessed):
    window = open_window(guessed)
    drag_lane(window, "Pelvis height", 1.5, 1)
    assert placement(guessed) == (0, True)
    click_badge(window, "Reset")
    assert placement(guessed) == (0.5, False)
    assert "Unverified alignment: confirm" in badge_texts(window)


def test_keys_slide_by_frames_and_a_slide_stays_with_its_clip_when_the_reviewer_moves_on(open_window, guessed, qtbot):
    window = open_window(guessed)
    for key in ("track.far-later", "track.far-later", "track.earlier", "go.next"):
        window.action_map[key].trigger()
    qtbot.waitUntil(lambda: not window.stage.alignment.sliding, timeout=20_000)
    assert stored_clip(guessed).tracks[0].offset == pytest.approx(0.5 + 19 / 30)
    assert placement(guessed, 2) == (0.5, False)
    with Study(guessed) as study:
        assert study.db.execute("SELECT count(*) FROM edits").fetchone() == (1,)
        assert edits.standing(study.db)[0].author == "tester"


def test_closing_the_window_keeps_a_slide_made_a_moment_before(open_window, guessed):
    window = open_window(guessed)
    window.action_map["track.far-earlier"].trigger()
    window.close()
    assert placement(guessed) == (0.5 - 1 / 3, True)


def test_playback_goes_on_through_a_slide(open_window, guessed, qtbot):
    window = open_window(guessed)
    press(window, "Space", "Alt+Shift+Right")
    qtbot.waitUntil(lambda: not window.stage.alignment.sliding, timeout=20_000)
    assert (window.clock.playing, placement(guessed)) == (True, (0.5 + 1 / 3, True))


def test_dragging_one_speaker_moves_their_whole_file_even_if_it_was_only_found_beside_the_video(
    open_window, tmp_path, files
):
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "talk.mp4")]))
    seek(window, 2)
    assert window.stage.video.caption == "Two: Hello there"
    drag_lane(window, "One", 1, 2)
    assert (window.stage.video.caption, placement(tmp_path / "s.cuelens")) == ("One: Good morning", (1, True))
    seek(window, 3.5)
    assert window.stage.video.caption == "Two: Hello there"
    press(window, "Alt+0")
    assert placement(tmp_path / "s.cuelens") == (0, True)


def test_each_file_has_a_lane_that_slides_it_alone(open_window, tmp_path, files):
    other = shutil.copy(files / "squat.h5", tmp_path / "other.h5")
    boxes = write_boxes(tmp_path / "a_0.pkl", range(60), (10, 10, 20, 20), (5, 5, 40, 90))
    tracks = [TrackFile("pose", files / "squat.h5"), TrackFile("pose", other), TrackFile("boxes", boxes)]
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "squat.mp4")], tracks))
    second = lane_titles(window)[2]
    drag_lane(window, second, 1, 1.5)
    drag_lane(window, "Person 1", 1, 2)
    offsets = {track.path.name: track.offset for track in stored_clip(tmp_path / "s.cuelens").tracks}
    assert offsets == pytest.approx({"squat.h5": 0, "other.h5": 0, second: 0.5, "a_0.pkl": 1}, abs=0.011)


def test_the_keys_slide_the_transcript_that_is_shown_and_not_a_copy_of_it(open_window, tmp_path, files, write, qtbot):
    copy = write("talk.srt", "1\n00:00:00,200 --> 00:00:03,000\nGood morning Hello there\n")
    tracks = [TrackFile("speech", path) for path in (copy, shutil.copy(files / "talk.vtt", tmp_path / "talk.vtt"))]
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "talk.mp4")], tracks))
    seek(window, 1.7)
    press(window, "Alt+Shift+Right")
    assert window.stage.video.caption == "One: Good morning"


def test_a_drag_in_a_window_brings_in_what_lay_outside_it(open_window, tmp_path, files, write):
    write_pose(tmp_path / "long.h5", [squatting(np.arange(3000) / 30, lowest=[62.5])])
    speech = write("long.vtt", "WEBVTT\n\n01:02.200 --> 01:02.800\n<v Late>At last\n")
    tracks = [TrackFile("pose", tmp_path / "long.h5", -60), TrackFile("speech", speech, -60)]
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "squat.mp4", -1)], tracks, duration=2))
    seek(window, 1.5)
    assert (pelvis_height(window), window.stage.video.caption) == (STANDING, "")
    drag_lane(window, "Speech", 1.2, 0.2)
    drag_lane(window, "Pelvis height", 1.2, 0.2, release=False)
    assert (pelvis_height(window), window.stage.video.caption) == (LOWEST, "Late: At last")


def test_a_pose_that_misses_the_clip_says_by_how_much(open_window, tmp_path, files):
    tracks = [TrackFile("pose", files / "squat.h5", 302, False)]
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "squat.mp4")], tracks, duration=2))
    assert window.stage.timeline.lanes[-1].absence.endswith("The nearest sample is 300.00 s after its end.")


def test_a_slide_that_cannot_be_stored_is_put_back_with_the_reason(open_window, guessed, monkeypatch):
    warnings = []
    monkeypatch.setattr(QMessageBox, "warning", lambda parent, title, text: warnings.append(text))
    window = open_window(guessed)
    window.selection.study.db.execute("PRAGMA query_only = ON")
    seek(window, 1.5)
    drag_lane(window, "Pelvis height", 1.5, 2.5)
    assert pelvis_height(window) == LOWEST
    assert "read-only" in warnings[0]


@pytest.mark.parametrize(
    ("count", "settings", "is_guess"), [(240, {}, True), (240, {"rate": 60}, False), (120, {}, False)]
)
def test_a_rate_that_nothing_settles_is_tagged_as_a_guess(open_window, tmp_path, files, count, settings, is_guess):
    np.savez(tmp_path / "pose.npz", joints=squatting(np.linspace(0, 4, count)).joints, joint_names=NAMES)
    track = TrackFile("pose", tmp_path / "pose.npz", settings=settings)
    window = open_window(add_clip(tmp_path / "s.cuelens", [view(files / "squat.mp4")], [track]))
    assert badge_texts(window) == (["Rate is a guess: set it in Tracks (T)"] if is_guess else [])
