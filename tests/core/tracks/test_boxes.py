"""Reading Data-Juicer's person boxes, and refusing pickles that hold anything but numbers."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks import read_boxes
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.discovery import track_kind_of
from tests.support.track_files import person_pickle, seeded


@seeded
@given(st.lists(st.integers(0, 5000), min_size=1, max_size=20), st.integers(2, 5), st.booleans())
def test_a_track_of_any_protocol_and_numpy_version_is_read_back(write, frames, protocol, old_numpy):
    data = person_pickle(frames, protocol)
    if old_numpy and protocol < 4:  # whose names are plain lines
        data = data.replace(b"numpy._core", b"numpy.core")
    path = write("a_0.pkl", data)
    track = read_boxes(path)
    assert track_kind_of(path) == "boxes"
    assert track.frames.tolist() == sorted(set(frames))
    assert track.faces.tolist() == [[n, n + 10, n + 20, n + 30] for n in track.frames]
    assert track.bodies.tolist() == [[n, n + 100, n + 200, n + 300] for n in track.frames]


@pytest.mark.parametrize("faces", [[[1, 2, 3, 4]], [np.array([1, 2, 3, 4])], np.array([[1, 2, 3, 4]], ">f4")])
def test_boxes_may_be_lists_and_the_body_may_be_absent(write, faces):
    track = read_boxes(write("a.pkl", person_pickle([7], xy_bbox=faces, xy_human_bbox={})))
    assert track.faces.tolist() == [[1, 2, 3, 4]]
    assert np.isnan(track.bodies).all()


class Opens:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_never_run(write, tmp_path, protocol):
    path = write("a.pkl", person_pickle([1], protocol, extra=Opens(tmp_path / "ran")))
    with pytest.raises(FileError, match="nothing was run"):
        read_boxes(path)
    assert not (tmp_path / "ran").exists()


def doubled(times):
    value = [0]
    for _ in range(times):
        value = [value, value]
    return value


BAD = {
    "cut": (person_pickle([1, 2])[:-30], "cut off"),
    "faces": (pickle.dumps({0: [{"age": 30}]}), "not a Data-Juicer person track"),
    "short": (person_pickle([1, 2], xy_bbox=np.zeros((1, 4))), "2 frames need a box each"),
    "negative": (person_pickle([-1]), "not a list of frame numbers"),
    "objects": (person_pickle([1], xy_bbox=np.array([{}])), "something other than numbers"),
    "vast": (person_pickle([1], xy_bbox=doubled(100)), "does not hold numbers"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_pickle_is_named_with_the_cause(write, case):
    with pytest.raises(FileError, match=f"a.pkl.*{BAD[case][1]}"):
        read_boxes(write("a.pkl", BAD[case][0]))


def test_boxes_follow_the_videos_own_frame_times_and_leave_with_the_person(write):
    file = TrackFile("boxes", write("a_0.pkl", person_pickle([2, 3, 5, 20, 21, 99])), 1.0, settings={"speaking": True})
    clip = Clip(1, "a", (), (file,))
    (track,) = load_tracks(clip, np.arange(30) / 10).boxes
    assert (track.label, track.speaking) == ("Person 1", True)
    assert np.array(track.spans) == pytest.approx(np.array([(1.2, 1.6), (3.0, 3.2)]))
    shown = [track.at(time) for time in (1.15, 1.2, 1.45, 1.55, 2.0, 3.15, 3.2)]
    assert [boxes and boxes[0][0] for boxes in shown] == [None, 2, 3, 5, None, 21, None]
    assert "another video's" in load_tracks(clip, np.arange(2) / 10).problems["boxes"]
