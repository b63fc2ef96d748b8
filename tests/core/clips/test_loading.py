"""Opening a clip with the one loader, and attaching a track to it."""

import json

import pytest

from cuelens.core.clips.attaching import attach_track, read_new_track
from cuelens.core.clips.loading import open_clip
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip, TrackFile
from cuelens.core.study import Study, clips
from cuelens.core.tracks.turns import turns_within
from tests.support.clips import write_clip
from tests.support.scenes import add_clip, stored_clip, view, write_sound

WORDS = [{"word": word, "start": 10 + second, "end": 11 + second} for second, word in enumerate(["one", "two", "six"])]
CAPTIONS = "WEBVTT\n\n00:00.000 --> 00:01.000\n<v Ana>Hi\n"


@pytest.mark.parametrize("with_margin", [False, True])
def test_a_window_s_words_keep_their_times_on_the_clip_s_clock(write, with_margin):
    transcript = write("talk.json", json.dumps({"segments": [{"start": 10, "end": 13, "words": WORDS}]}))
    clip = Clip(1, "window", (), (TrackFile("speech", transcript, -10),), duration=5)
    turns = open_clip(clip, RecordingCache(), with_margin=with_margin).tracks.turns
    assert [turn.text for turn in turns_within(turns, (1.2, 1.8))] == ["… two …"]


def test_a_view_or_a_track_that_cannot_be_read_costs_only_itself(tmp_path, write):
    views = view(tmp_path / "gone.mp4"), view(write_clip(tmp_path / "a.mp4", 20, rate=10), 1)
    tracks = TrackFile("pose", write("a.bvh", "noise")), TrackFile("speech", write("a.vtt", CAPTIONS))
    opened = open_clip(Clip(1, "a", (*views, view(write_sound(tmp_path / "a.wav", 1))), tracks), RecordingCache())
    assert (list(opened.media.pictures), list(opened.media.sounds), opened.tracks.speakers) == ([1], [2], ["Ana"])
    assert (opened.duration, [problem.partition(":")[0] for problem in opened.problems]) == (3, ["gone.mp4", "a.bvh"])


@pytest.mark.parametrize(
    ("old_name", "old_text", "attached"),
    [
        ("old.vtt", CAPTIONS, ["new.vtt", "old.vtt"]),
        ("old.vtt", "noise", ["new.vtt"]),
        ("a/new.vtt", CAPTIONS, ["new.vtt"]),
    ],
)
def test_a_new_track_joins_the_others_unless_they_are_unreadable_or_have_its_name(
    path, write, old_name, old_text, attached
):
    old_file, new_file = write(old_name, old_text), write("new.vtt", CAPTIONS)
    clip = stored_clip(add_clip(path, [], [TrackFile("speech", old_file)]))
    with Study(path) as study:
        attach_track(study, clip, open_clip(clip, RecordingCache()).tracks, read_new_track(clip, "speech", new_file))
        paths = sorted(file.path for file in clips.load(study, clip.row).tracks)
    assert paths == [new_file.with_name(name) for name in attached]
