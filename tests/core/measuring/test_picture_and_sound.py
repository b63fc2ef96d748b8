import numpy as np
import pytest

from cuelens.core.importing import import_files
from cuelens.core.media import VideoReader
from tests.support.clips import number_on, write_clip
from tests.support.footage import measured, shot, tone, write_frames


@pytest.fixture
def measure(tmp_path):
    def measure(frames, **options):
        name = f"clip{len(list(tmp_path.glob('*.mp4')))}"
        import_files(tmp_path / "s.cuelens", [write_frames(tmp_path / f"{name}.mp4", frames, **options)])
        return measured(tmp_path / "s.cuelens")[name]

    return measure


def flat(colour, count=20):
    return [np.full((72, 128, 3), colour)] * count


def faded(frames):
    return [frame * min(1, number / 10, (len(frames) - 1 - number) / 10) for number, frame in enumerate(frames)]


def between_bars(frames):
    return [np.pad(frame[:, 40:88], ((0, 0), (40, 40), (0, 0))) for frame in frames]


def captioned(frames):
    caption = np.random.default_rng(0).choice([20, 240], (6, 50, 1)).repeat(2, 0).repeat(2, 1)
    return [np.concatenate([frame[:60], np.pad(caption, ((0, 0), (14, 14), (0, 0))).repeat(3, 2)]) for frame in frames]


@pytest.mark.parametrize(
    ("frames", "cuts"),
    [
        pytest.param(lambda: shot(1) + shot(2, pan=0.2) + shot(3, 0.4) + shot(1), 3, id="four shots"),
        pytest.param(lambda: shot(1, pan=2) + shot(2, pan=-2), 1, id="fast pans"),
        pytest.param(lambda: [frame / 6 for frame in shot(1) + shot(2)], 1, id="dark"),
        pytest.param(lambda: between_bars(shot(1) + shot(2)), 1, id="black bars"),
        pytest.param(lambda: flat((200, 0, 0)) + flat((0, 0, 200)) + flat(0), 2, id="plain colours"),
        pytest.param(lambda: shot(1) + flat(255, 2) + shot(2), 1, id="through white"),
        pytest.param(lambda: shot(1) + flat(255, 4) + shot(1), 0, id="flash"),
        pytest.param(lambda: shot(1) + [frame / 3 for frame in shot(1)], 0, id="light switched off"),
        pytest.param(lambda: faded(shot(1)) + faded(shot(2)), 0, id="fades"),
        pytest.param(lambda: shot(1) + captioned(shot(1)), 0, id="caption"),
        pytest.param(lambda: shot(2)[:1] + shot(1), 0, id="one stray frame"),
    ],
)
def test_only_cuts_count_as_cuts(measure, frames, cuts):
    assert measure(frames())["clip_cuts"] == cuts


def test_motion_rises_with_speed_and_ignores_cuts_and_fades(measure):
    still, slow, fast = (measure(shot(1, pan=pan))["clip_motion"] for pan in (0, 0.05, 0.3))
    assert still < 0.005
    assert 0.05 < slow < fast / 2
    assert measure(shot(1) + shot(2))["clip_motion"] < 0.005
    assert measure(faded(shot(1, 2)))["clip_motion"] < 0.02


@pytest.mark.parametrize(("rate", "size"), [(10, (128, 72)), (25, (320, 180)), (60, (128, 72))])
def test_measures_do_not_depend_on_the_frame_rate_or_the_resolution(measure, rate, size):
    usual = measure(shot(1, pan=0.1) + shot(2))
    other = measure(shot(1, pan=0.1, rate=rate, size=size) + shot(2, rate=rate, size=size), rate=rate)
    assert (other["clip_length"], other["clip_cuts"]) == (2, 1)
    assert other["clip_motion"] == pytest.approx(usual["clip_motion"], rel=0.12)
    assert other["clip_brightness"] == pytest.approx(usual["clip_brightness"], abs=0.01)


def test_brightness_runs_from_black_to_white(measure):
    levels = [measure(frames)["clip_brightness"] for frames in (flat(0), flat(255), flat(0, 10) + flat(204, 30))]
    assert levels == pytest.approx([0, 1, 0.6], abs=0.01)


def test_a_still_picture_has_only_a_brightness(measure):
    entry = measure(flat(51, 1))
    assert {name for name in entry if name.startswith("clip_") and entry[name] is not None} == {"clip_brightness"}


def test_loudness_is_the_power_of_the_sound_and_blank_without_any(measure):
    assert measure(shot(1), sound=tone(1, 0.5))["clip_loudness"] == pytest.approx(-9.0, abs=0.3)
    assert measure(shot(1), sound=tone(1, 0.05))["clip_loudness"] == pytest.approx(-29.0, abs=0.3)
    assert measure(shot(1), sound=tone(1, 0))["clip_loudness"] == -96
    assert measure(shot(1))["clip_loudness"] is None


def test_a_window_is_measured_on_its_own_stretch_of_the_recording(tmp_path, study_of):
    frames = flat(51, 60) + shot(1) + shot(2)
    write_frames(tmp_path / "long.mp4", frames, sound=np.concatenate([tone(2, 0.5), tone(2, 0.05)]))
    windows = (
        "clip,recording,start,end\nearly,long.mp4,0,2\nlate,long.mp4,2,4\nover,long.mp4,3.5,9\npast,long.mp4,7,9\n"
    )
    questions = "id,video,question,answer\n" + "".join(f"{n},{n},Why?,So\n" for n in ("early", "late", "over", "past"))
    clips = measured(study_of({"clips.csv": windows, "questions.csv": questions}))
    assert [clips[name]["clip_length"] for name in clips] == [2, 2, 0.5, None]
    assert [clips[name]["clip_cuts"] for name in clips] == [0, 1, 0, None]
    assert clips["early"]["clip_brightness"] == pytest.approx(0.2, abs=0.01)
    assert [clips[name]["clip_loudness"] for name in ("early", "late")] == pytest.approx([-9, -29], abs=0.5)
    assert "outside" in clips["past"]["clip_problem"]


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg4"])
def test_thumbnails_are_of_the_frames_that_were_asked_for(tmp_path, codec):
    wanted = list(range(5, 100, 3))
    with VideoReader(write_clip(tmp_path / "clip.mp4", 100, codec)) as reader:
        assert [number_on(picture) for picture in reader.thumbnails(wanted, (80, 48))] == wanted


def test_real_clips_have_their_cuts_and_no_others(shared, path):
    # These are model-labelled. They have lightning, and fast hands.
    cuts = {"search/134": 0, "search/312": 4, "people/first_person_pan": 0}
    for name in cuts:
        import_files(path, [shared / f"{name}.mp4"])
    assert [entry["clip_cuts"] for entry in measured(path).values()] == list(cuts.values())
