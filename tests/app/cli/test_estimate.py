"""`cuelens estimate`, with the real models on the demo's clips."""

import shutil

import pytest

from cuelens.app.cli import main
from cuelens.core.records import CameraView
from cuelens.core.study import Study, clips
from cuelens.core.tracks import read_pose, read_speech
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.resources import FOLDER
from tests.support.clips import write_clip
from tests.support.scenes import add_clip, stored_clip, view, write_sound
from tests.support.studies import cli_json, run_cli

TALK = FOLDER / "demo" / "clips" / "conversation.mp4"


def test_a_transcript_is_written_beside_the_video_and_attaches_itself_as_an_estimate(tmp_path, path):
    video = shutil.copy(TALK, tmp_path / "talk.mp4")
    (entry,) = cli_json("estimate", "speakers", video, "--model", "openai/whisper-tiny", "--language", "en")
    assert entry["estimator"].startswith("whisper-tiny + ")
    assert (entry["file"], entry["found"]) == (str(tmp_path / "talk.vtt"), ["Speaker 1", "Speaker 2"])
    tracks = load_tracks(stored_clip(add_clip(path, [view(video)])), None)
    assert [estimate.models for _, estimate in tracks.estimated] == [entry["estimator"]]
    (sorry,) = (turn for turn in tracks.turns if "train" in turn.text)
    assert (sorry.speaker, sorry.end) == ("Speaker 2", pytest.approx(6.67, abs=0.3))


def test_a_studys_clips_are_estimated_in_their_windows_and_a_bad_one_costs_only_itself(tmp_path, path, write):
    video = shutil.copy(TALK, tmp_path / "talk.mp4")
    add_clip(path, [view(write("broken.mp4", b"not a video"))])
    add_clip(path, [view(video, -7.0)], duration=3.5)
    add_clip(path, [view(TALK)])  # which has its speakers beside it
    done = run_cli("estimate", "speakers", path, "--no-words")
    assert (done.returncode, done.stdout.partition(",")[0]) == (0, "clip 2: 1 speaker")
    assert "clip 1: broken.mp4: " in done.stderr and "Skipped 1 clip that had speakers" in done.stderr
    clip = stored_clip(path, 2)
    turns, (file,) = load_tracks(clip, None).turns, clip.tracks
    assert (turns[0].start, turns[-1].end) == pytest.approx((0.3, 3.15), abs=0.3)
    assert (file.path.parent, read_speech(file.path)[0].start) == (
        tmp_path / "s-estimates",
        pytest.approx(7.3, abs=0.3),
    )
    assert "Skipped 2 clips" in run_cli("estimate", "speakers", path, "--no-words").stderr
    assert stored_clip(path, 2) == clip


def test_people_are_looked_for_in_the_view_that_is_not_first_person(tmp_path, path):
    write_clip(tmp_path / "a.mp4", 3)
    write_clip(tmp_path / "b.mp4", 3)
    add_clip(
        path, [CameraView("ego", "a.mp4", tmp_path / "a.mp4"), CameraView("exo", "b.mp4", tmp_path / "b.mp4", 0.5)]
    )
    (entry,) = cli_json("estimate", "pose", path)
    with Study(path) as study:
        (file,) = clips.load(study, 1).tracks
    assert (entry["found"], read_pose(file.path), file.settings["view"], file.offset) == ([], [], 1, 0.5)
    assert file.estimator == entry["estimator"] == "BlazePose + detr-resnet-50"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pose gone.mp4", "gone.mp4: there is no such file."),
        ("pose s.wav", "s.wav: it has no picture"),
        ("speakers v.mp4", "v.mp4: it has no sound"),
        ("pose v.mp4", "v.h5: this exists already, and is no estimate"),
        ("pose v.mp4 --out v.rttm", "v.rttm: an estimate of the people is written as .h5 or .hdf5."),
        ("speakers s.wav --out s.h5", "is written as .vtt or .rttm."),
        ("speakers s.wav --out no/s.vtt", "no: there is no such folder."),
        ("speakers s.wav --weights no", "no: there is no such folder of weights."),
        ("speakers s.wav --speakers 0", "--speakers"),
        ("speakers s.wav --where a", "--where needs a study"),
        ("pose v.mp4 --speakers 2", "--speakers is for speakers"),
        ("pose v.mp4 --out p.h5 --model no.tflite", "no.tflite: there is no such file."),
        ("pose v.mp4 --out p.h5 --model .", "holds neither a detector nor"),
        ("pose .", "this is a folder, not a study. Make one with: cuelens import"),
        ("pose s.cuelens --out p.h5", "--out is for one video"),
        ("pose s.cuelens --view 2 --again", "clip 1 has no view 2."),
    ],
)
def test_bad_input_is_named_before_any_model_is_loaded(arguments, cause, tmp_path, path, write, monkeypatch, capsys):
    write_clip(tmp_path / "v.mp4", 2)
    write_sound(tmp_path / "s.wav", 1)
    add_clip(path, [view(tmp_path / "v.mp4")])
    mine = write("v.h5", b"mine")
    monkeypatch.chdir(tmp_path)
    assert main(["estimate", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert mine.read_bytes() == b"mine"
