"""Telling tracks from other files, and reading damaged ones without a crash."""

import json
import os
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelens.core.errors import FileError
from cuelens.core.tracks import read_boxes, read_pose, read_speech
from cuelens.core.tracks.discovery import track_kind_of, track_names
from tests.support import track_files as made
from tests.support.track_files import BODY

SEGMENTS = [{"start": 1, "end": 2, "text": "Hello"}]
NOT_TRACKS = {
    "questions": [{"id": 1, "text": "Why?", "start": 1, "end": 2, "Answer": "A"}],
    "grounding": [{"video_id": "a", "text": "a man waves", "timestamp": [1, 2]}],
    "utterances": [{"text": "No way", "start": 1, "end": 2, "emotion": "joy"}],
    "rows with transcripts": [{"id": 1, "segments": SEGMENTS}, {"id": 2, "segments": SEGMENTS}],
    "a question after its transcript": {"segments": SEGMENTS * 2000, "Question": "Why?"},
    "chat": [{"text": "Hello", "timestamp": "2025-01-01T10:00"}],
    "vocabulary": {"words": [{"word": "hello", "count": 3}]},
    "no segments yet": {"video": "a.mp4", "segments": []},
    "harness": {"args": {}, "logs": [{"doc": {"text": "a", "start": 1}, "resps": [["B"]]}]},
    "numbered": {"1": [{"question": "Why?", "start": 1}]},
}


@pytest.mark.parametrize("case", NOT_TRACKS)
def test_a_benchmarks_json_is_not_a_track(write, case):
    assert track_kind_of(write("a.json", json.dumps(NOT_TRACKS[case]))) is None


def test_json_lines_and_other_pickles_are_not_tracks(write):
    assert track_kind_of(write("a.json", (json.dumps({"segments": SEGMENTS}) + "\n") * 2)) is None
    assert track_kind_of(write("a.pkl", pickle.dumps({0: "A", 1: "B"}))) is None


def test_a_long_or_cut_off_track_is_still_known(write):
    transcript = json.dumps({"text": "so " * 50_000, "segments": SEGMENTS * 9})
    assert track_kind_of(write("a.json", transcript.encode("utf-16"))) == "speech"
    assert track_kind_of(write("a.json", transcript[:-20])) == "speech"
    assert track_kind_of(write("a.json", made.egoexo_text({n: {} for n in range(9000)} | {9000: BODY}))) == "pose"


def test_tracks_are_listed_under_their_videos_stem(write, tmp_path):
    for name in ("a.mp4", "a.BVH", "a.en.srt", "a_0.pkl", "a.b.mp4", "a.b.eaf", "a_1.mp4", "a_1_0.pkl", "a.csv"):
        write(name, "")
    assert track_names(tmp_path) == {
        "a": ["a.BVH", "a.csv", "a.en.srt", "a_0.pkl"],
        "a.b": ["a.b.eaf"],
        "a_1": ["a_1_0.pkl"],
    }


POINTS = made.standing(BODY, 3)
FILES = {
    "a.bvh": (read_pose, made.body_bvh(frames=2)),
    "b.bvh": (read_pose, made.body_bvh(lambda name: f"j{list(BODY).index(name)}", frames=2)),
    "a.trc": (read_pose, made.trc_text(list(BODY)[:4], POINTS[:, :4])),
    "a.npy": (read_pose, made.npy_bytes(POINTS.astype("f4"))),
    "a.npz": (read_pose, made.npz_bytes(joints=POINTS, fps=25, names=list(BODY))),
    "xdata.npz": (read_pose, made.npz_bytes(segment_tXYZ=POINTS[:, :23], timestamps_us=[0, 4167, 8333])),
    "pose.json": (read_pose, made.egoexo_text({1: {"nose": (1, 2, 3)}, 4: {"left_hip": (1, 2, 3)}})),
    "a.srt": (read_speech, made.srt_text([(0, 900, "Ana: Hi"), (1000, 2000, "- Yes\n- No")])),
    "a.vtt": (read_speech, "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>Hi &amp; bye\n\nNOTE a\n"),
    "a.rttm": (read_speech, "SPEAKER a 1 0.5 1.25 <NA> <NA> A <NA> <NA>\n" * 2),
    "a.json": (read_speech, json.dumps({"segments": [SEGMENTS[0] | {"words": [{"word": "Hello", "start": 1}]}]})),
    "a.eaf": (read_speech, made.eaf_text([({"TIER_ID": "A"}, [(1, "x", "a"), ("x", 9, "b"), ("A.0", "c")])])),
    "a.pkl": (read_boxes, made.person_pickle([1, 2])),
}
PATCHES = st.one_of(
    st.binary(max_size=3), st.sampled_from([b"-", b"9", b"\n", b"e99", b"nan", b'"', b"}", b"\t", b" "])
)


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@settings(made.seeded, max_examples=200)
@given(st.data())
def test_a_damaged_file_gives_a_sound_track_or_one_line_that_names_it(write, name, data):
    read, content = FILES[name]
    damaged = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(damaged)))
        damaged[at : at + data.draw(st.sampled_from([0, 1, 1, 2, 20, 10**6]))] = data.draw(PATCHES)
    path = write(name, bytes(damaged))
    track_kind_of(path)
    try:
        contents = read(path)
    except FileError as error:
        assert error.path == path
        assert "\n" not in str(error)
        return
    if read is read_speech:
        assert all(turn.start <= turn.end < 1e11 for turn in contents)
    else:
        for track in contents if read is read_pose else [contents]:
            assert np.isfinite(track.times).all() and (np.diff(track.times) > 0).all()


@pytest.mark.parametrize("name", [name for name in FILES if ".np" not in name])
def test_a_file_past_the_limit_is_refused_unread(write, name):
    os.truncate(path := write(name, FILES[name][1]), 2**30)
    with pytest.raises(FileError, match=r"larger than \d+ MB"):
        FILES[name][0](path)
