"""The lanes of an estimated voice, and the spectrogram."""

import numpy as np
import pytest

from cuelens.app.window.snapshot import settle
from cuelens.core.importing import import_files
from cuelens.core.tracks import corrections
from tests.support.driving import lane_point, lane_titles
from tests.support.voices import frames_of, tone, voiced, write_sound

SPEECH = "WEBVTT\n\n00:00.000 --> 00:02.000\n<v Ana>Hi\n\n00:02.500 --> 00:04.000\n<v Bo>Hello\n"


@pytest.fixture
def window(open_window, write, path, tmp_path):
    write_sound(tmp_path / "a.wav", tone(np.repeat([1000.0, 5000.0], 32_000), 16_000))
    voiced(tmp_path / "a.voice.h5", frames_of((0.0, 1.0, 100), (1.5, 2.0, 100), (2.5, 4.0, 200)))
    write("a.vtt", SPEECH)
    import_files(path, [write("q.csv", "id,video,question,answer\n1,a.wav,Who?,Ana\n")])
    return open_window(path)


def lane(window, title):
    return next(lane for lane in window.stage.timeline.lanes if lane.title == title)


def test_the_voices_lanes_follow_a_rename(window):
    assert {"pitch", "loudness", "Pauses", "Voices"} <= set(lane_titles(window))
    tracks = window.scene.tracks
    window.stage.alignment.change(corrections.renamed(tracks.turns_from[0], tracks.turns, "Bo", "Cy", False))
    settle(window)
    assert [(curve.person, curve.range) for curve in lane(window, "pitch").curves] == [
        ("Ana", (100, 100)),
        ("Cy", (200, 200)),
    ]
    assert "Cy: pitch 200 Hz" in lane(window, "Voices").words


def test_the_spectrogram_comes_on_request_and_shows_each_tone_at_its_time(window, qtbot):
    assert "Spectrogram" not in lane_titles(window)
    window.action_map["track.spectrogram"].trigger()

    def brightest_kilohertz(seconds):
        picture, heights = window.stage.timeline.grab().toImage(), np.arange(0.5, 8, 0.05)
        points = (lane_point(window, "Spectrogram", seconds, 1 - height / 8) for height in heights)
        return heights[np.argmax([picture.pixelColor(point).lightness() for point in points])]

    qtbot.waitUntil(lambda: [brightest_kilohertz(time) for time in (1.8, 2.2)] == pytest.approx([1, 5], abs=0.25))
    lane(window, "Sound").title_menu(window).actions()[0].trigger()
    assert "Spectrogram" not in lane_titles(window)
