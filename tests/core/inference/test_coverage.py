"""A model is asked only on what the recording holds, and given only tracks whose timing is known."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cuelens.core.errors import CueLensError
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask_all
from cuelens.core.inference.model import Model
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.standard_tries import why_wrong
from cuelens.core.records import CameraView, Clip, Question, TrackFile
from cuelens.core.study import Study
from cuelens.core.tracks import write_pose
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.progress import ProgressReporter
from tests.support.asking import QUIET, answer_of, tried
from tests.support.clips import beeps, number_on, write_clip
from tests.support.studies import NAMES, STANDING, squatting


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """It lasts 4 s, at 30 frames a second."""
    return write_clip(tmp_path_factory.mktemp("video") / "take.mp4", sound=beeps(4), muxer={"movflags": "faststart"})


def planned(video, window=(0, None), interval=(None, None), tracks=(), fields=None, **choices):
    start, end = window
    view = CameraView("", video.name, video, -start)
    clip = Clip(1, "clip", (view,), tuple(tracks), end and end - start, fields or {})
    question = Question("q", "What?", dataset="d", start=interval[0], end=interval[1])
    return plan_inputs(Setup(Model("any"), **{"frames": 2} | choices), question, clip)


@pytest.mark.parametrize("window", [(10, 15), (4, 6), (10, None), (2, 8), (3.8, 4.6)])
@pytest.mark.parametrize("choices", [{}, {"frames": 0, "audio": True}])
def test_a_window_past_the_recordings_end_is_refused(video, window, choices):
    with pytest.raises(MissingInput, match=r"d/q is on the window .* of take\.mp4, which ends at 00:04\.00"):
        planned(video, window, **choices)


def test_picked_frames_need_only_a_window_that_reaches_the_recording(video):
    assert planned(video, (2, 8), picked=(70, 80)).recipe.frames == (70, 80)
    with pytest.raises(MissingInput, match="which ends at 00:04"):
        planned(video, (10, 15), picked=(119,))


@pytest.mark.parametrize("interval", [(10, 15), (4, 6), (10, None), (7, 7), (2, 8), (3.8, 4.6)])
@pytest.mark.parametrize("choices", [{}, {"frames": 0, "audio": True}])
def test_an_interval_past_the_clips_end_is_refused(video, interval, choices):
    with pytest.raises(MissingInput, match=r"d/q is about .*, but its clip ends at 00:04\.00"):
        planned(video, interval=interval, interval_only=True, **choices)


def test_an_interval_is_measured_against_its_window_and_what_the_recording_has_of_it(video):
    with pytest.raises(MissingInput, match=r"its clip ends at 00:01\.00"):
        planned(video, (1, 2), (1.5, 2.5), interval_only=True)
    with pytest.raises(MissingInput, match=r"its clip ends at 00:02\.00"):
        planned(video, (2, 12), (5, 6), interval_only=True)
    assert planned(video, (2, 12), (0, 1), interval_only=True).recipe.frames == (67, 82)


def test_times_that_overshoot_by_rounding_give_what_was_recorded_and_no_silence(video):
    for plan in (planned(video, (2, 5), audio=True), planned(video, interval=(2, 5), interval_only=True, audio=True)):
        assert (plan.recipe.frames, plan.sound.seconds) == ((75, 105), pytest.approx(2))
    assert planned(video, interval=(1, 1), interval_only=True).recipe.frames == (30,)


def test_a_view_that_starts_after_the_stretch_is_refused(video):
    with pytest.raises(MissingInput, match=r"take\.mp4 starts at 00:03\.00"):
        planned(video, (-3, None), (0, 1), interval_only=True)
    with pytest.raises(MissingInput, match=r"starts 00:03\.00 into the clip"):
        planned(video, (-3, 1))
    assert planned(video, (-3, None)).recipe.frames == (30, 90)


def test_a_whole_clip_must_hold_the_interval_or_have_been_cut_to_it(video):
    with pytest.raises(MissingInput, match=r"is about 01:00\.00 to 01:10\.00, but its clip ends"):
        planned(video, interval=(60, 70))
    assert planned(video, interval=(60, 64)).recipe.frames == planned(video, interval=(2, 8)).recipe.frames == (30, 90)
    with pytest.raises(MissingInput, match="its clip ends"):
        planned(video, interval=(60, 64), prompt="{interval}{question}")
    assert planned(video, (10, 15), (60, 70), frames=0).video is None


def test_a_clip_of_twice_the_intervals_length_was_not_cut_to_it(video):
    with pytest.raises(MissingInput, match="its clip ends"):
        planned(video, (1, 3), (4, 5))


def test_a_video_that_is_cut_off_serves_only_the_stretches_that_it_still_has(video, write):
    cut = write("cut.mp4", video.read_bytes()[: video.stat().st_size * 3 // 4])
    with pytest.raises(MissingInput, match=r"the whole of cut\.mp4, but the file is cut off"):
        planned(cut)
    assert planned(cut, interval=(0, 0.5), interval_only=True).recipe.frames == (3, 11)


def test_ask_skips_such_a_question_and_try_and_why_say_the_cause(video, write, path, runner, served, server):
    clips = write("clips.csv", f"clip,recording,start,end\ninside,{video},1,2\nafter,{video},10,15\n")
    asked = write("questions.csv", "id,video,question,A,B,answer\nq1,inside,Who?,a,b,A\nq2,after,Who else?,a,b,A\n")
    import_files(path, [clips, asked, write("old.csv", "id,response\nq1,B\nq2,B\n")])
    warnings = []
    with Study(path) as study:
        done = list(ask_all(study, runner, Setup(served, 1), [1, 2], ProgressReporter(warn=warnings.append)))
        assert [row["question"] for row in done] == ["q1"]
        assert warnings[0].startswith("skipped: ") and "q2 is on the window 00:10.00 to 00:15.00" in warnings[0]
        with pytest.raises(CueLensError, match="which ends at 00:04"):
            tried(study, runner, served, "q2", "old")
        with pytest.raises(CueLensError, match="which ends at 00:04"):
            list(why_wrong(study, runner, answer_of(study, "q2", "old"), served, QUIET))
    assert [list(map(number_on, request.pictures)) for request in server.requests] == [[45]]


def test_a_pose_whose_offset_is_a_guess_is_not_drawn(video, tmp_path):
    write_pose(tmp_path / "pose.h5", [squatting(np.arange(240) / 60)])
    file = TrackFile("pose", tmp_path / "pose.h5")
    assert len(planned(video, tracks=[file], pose=True).recipe.poses) == 2
    with pytest.raises(MissingInput, match=r"pose\.h5, but where it starts is a guess"):
        planned(video, tracks=[replace(file, verified=False)], pose=True)


def test_a_pose_with_no_rate_is_drawn_only_if_its_length_or_a_setting_gives_one(video, tmp_path):
    def drawn(real_rate, count, **settings):
        np.savez(tmp_path / "pose.npz", joints=squatting(np.arange(count) / real_rate).joints, joint_names=NAMES)
        file = TrackFile("pose", tmp_path / "pose.npz", settings=settings)
        return np.array([bone[:4] for bone in planned(video, tracks=[file], pose=True).recipe.poses[1]])

    with pytest.raises(MissingInput, match="its rate is a guess"):
        drawn(60, 240)
    assert drawn(60, 240, rate=60) == pytest.approx(drawn(30, 120), abs=0.01)
    assert drawn(30, 119) == pytest.approx(drawn(30, 120), abs=0.01)


def test_an_ego_exo_pose_that_counts_twice_the_videos_frames_is_read_at_60_a_second(video, write):
    joints = {name: dict(zip("xyz", place, strict=True)) for name, place in STANDING.items()}

    def drawn(frames, **settings):
        pose = write("pose.json", json.dumps({str(n): [{"annotation3D": joints}] for n in range(frames)}))
        return planned(video, tracks=[TrackFile("pose", pose, settings=settings)], pose=True).recipe.poses

    assert drawn(120) == drawn(240) == drawn(240, rate=60)
    with pytest.raises(MissingInput, match="its rate is a guess"):
        drawn(180)


def test_speakers_whose_alignment_is_a_guess_are_not_put_to_the_words(video, write):
    words = TrackFile("speech", write("words.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n"))
    turns = TrackFile("speech", write("turns.rttm", "SPEAKER clip 1 0 4 <NA> <NA> Ana <NA> <NA>\n"))
    assert "said:\nAna: Hello\n" in planned(video, tracks=[words, turns], transcript=True).prompt
    assert "said:\nHello\n" in planned(video, tracks=[words, replace(turns, verified=False)], transcript=True).prompt


def test_the_whole_clips_transcript_is_not_passed_off_as_the_intervals(video):
    given = {"interval": (1, 2), "fields": {"transcript": "All of it"}, "transcript": True}
    assert "All of it" in planned(video, **given).prompt
    with pytest.raises(MissingInput, match="no transcript of its interval"):
        planned(video, interval_only=True, **given)
