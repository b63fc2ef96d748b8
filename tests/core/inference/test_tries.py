"""What a model is given for each change, and what is kept. The model is a server that records its requests."""

import base64
import io
import wave
from dataclasses import replace

import numpy as np
import pytest

from cuelens.core.errors import CueLensError
from cuelens.core.formats.sampling import Sampling
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask, ask_all, run_of
from cuelens.core.inference.given_pictures import pictures_given_for, reconstructed_frames
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.suggestions import suggestions_for
from cuelens.core.inference.tries import is_original_model, original_model, promote
from cuelens.core.records import Kind, Option, Question, Run, TrackFile
from cuelens.core.scoring.mirrored_references import transformed_references
from cuelens.core.study import clips, run_changes
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.hardware import Machine
from tests.support.asking import QUIET, answer_of, tried
from tests.support.clips import BEEP_EVERY, beep_pitch, number_on, pitch_of, write_clip
from tests.support.reading import lines
from tests.support.scenes import write_boxes
from tests.support.servers import with_logprobs
from tests.support.studies import MODEL


@pytest.fixture
def again(study, runner, served, server):
    """Tries alpha's answer with some changes. Gives the try and what the server received."""

    def again(question="count", run="alpha", **changes):
        return tried(study, runner, served, question, run, **changes), server.requests[-1]

    return again


@pytest.mark.parametrize(
    ("changes", "label", "frames"),
    [
        ({}, "Repeat", [15, 45, 75, 105]),
        ({"picked": (), "frames": 2}, "2 frames", [30, 90]),
        ({"picked": (), "interval_only": True}, "Interval only", [26, 48, 71, 93]),
        ({"picked": (7, 8)}, "2 picked frames", [7, 8]),
        ({"frames": 0}, "No video", []),
        ({"order": "reversed"}, "Frames reversed", [105, 75, 45, 15]),
    ],
)
def test_the_frames_that_it_is_given(again, changes, label, frames):
    attempt, request = again(**changes)
    assert (attempt.label, list(attempt.frames), list(map(number_on, request.pictures))) == (label, frames, frames)


def test_shuffled_frames_all_move_and_a_short_stretch_gives_each_once(again):
    frames = again(order="shuffled")[0].frames
    assert sorted(frames) == [15, 45, 75, 105] and all(np.array(frames) != sorted(frames))
    assert again("hand", picked=(), frames=64, interval_only=True)[0].frames == tuple(range(60, 78))


def test_mirrored_cropped_and_boxed_pictures(again, study, tmp_path):
    plain = again()[1].pictures[0]
    assert (again(mirrored=True)[1].pictures[0] == plain[:, ::-1]).all()
    assert (again(focus="crop", region=(0.5, 0.25, 1, 1))[1].pictures[0] == plain[48:, 160:]).all()
    with study.transaction():
        boxes = write_boxes(tmp_path / "p.pkl", range(60), (210, 110, 230, 130), (200, 100, 300, 180))
        clips.attach(study, 1, [TrackFile("boxes", boxes)])
    attempt, request = again(focus="box", person=0)
    assert [tuple(picture[140, 200]) == (255, 0, 0) for picture in request.pictures] == [True, True, False, False]
    assert (attempt.label, "red box" in request.prompt) == ("Red box on person 1", True)
    assert again(focus="crop", person=0)[1].pictures[0].shape == (100, 124, 3)
    with pytest.raises(MissingInput, match="no boxes for person 2"):
        again(focus="box", person=1)


def test_the_drawn_pose_squats_when_the_track_does_and_changes_sides_in_a_mirror(again):
    def orange(picture):
        return np.argwhere(np.abs(picture.astype(int) - (240, 147, 43)).sum(axis=-1) < 9)

    standing, lowest = again(pose=True, picked=(60, 90))[1].pictures
    assert orange(lowest)[:, 0].min() > orange(standing)[:, 0].min() + 10
    inset = 86  # pixels
    mirrored = again(pose=True, picked=(60,), mirrored=True)[1].pictures[0]
    assert orange(standing[:, -inset:])[:, 1].mean() > inset / 2 < orange(mirrored[:, :inset])[:, 1].mean()


def test_words_and_sound_come_from_the_interval_if_it_is_asked_for(again, study):
    assert "One: Good morning\nTwo: Hello there" in again("tone", transcript=True)[1].prompt
    with study.transaction():
        study.db.execute("UPDATE revisions SET start = 1.55, end = 2.55 WHERE question = 3")
        study.db.execute("""UPDATE questions SET fields = '{"Title": "At the door"}' WHERE id = 3""")
    attempt, request = again("tone", transcript=True, title=True, audio=True, interval_only=True)
    assert "At the door" in request.prompt and "Hello" in request.prompt and "morning" not in request.prompt
    assert attempt.label == "Interval only, with sound, with transcript, with title"
    with wave.open(io.BytesIO(base64.b64decode(request.parts[-2]["input_audio"]["data"]))) as sound:
        samples = np.frombuffer(sound.readframes(10**6), "<i2")
    first = np.flatnonzero(np.abs(samples) > 4000)[0]
    number = round((1.55 + first / 16_000) / BEEP_EVERY)
    assert (len(samples), first / 16_000) == (16_000, pytest.approx(number * BEEP_EVERY - 1.55, abs=0.01))
    assert pitch_of(samples[first : first + 1000], 16_000) == pytest.approx(beep_pitch(number), abs=20)
    for change in ("audio", "transcript", "title"):
        with pytest.raises(MissingInput, match="sample/count has no"):
            again(**{change: True})


def test_a_prompt_can_be_edited_and_thinking_asked_for(again):
    attempt, request = again(prompt="Say {json}: {question} <video>", thinking=True)
    assert request.prompt.startswith("Say {json}: How many squats? \nFirst think")
    assert request.body["chat_template_kwargs"] == {"enable_thinking": True} and request.body["max_tokens"] > 1000
    assert attempt.label == "Thinking on, prompt edited"


def test_shuffled_options_are_scored_by_what_they_say_in_a_try_and_in_a_run(again, study, server):
    def reply(request):
        right, wrong = request.letter_of("two"), request.letter_of("one")
        return with_logprobs(right, **{right: 0.6, wrong: 0.2})

    server.reply = reply
    attempt, request = again(shuffle_options=True)
    assert request.letter_of("two") == attempt.response != "B"
    assert (attempt.assessment.reading, attempt.assessment.final.outcome) == ("B", "right")
    assert attempt.probabilities == {"A": 0.25, "B": 0.75, "C": 0}
    run = promote(study, attempt)
    assert [(e["correct"], e["total"]) for e in study.score() if e["run"] == run.name] == [(1, 1)]


def test_a_recorded_prompt_is_repeated_and_its_options_change_places_within_it(again, study, write):
    prompt = "Look. How many squats?\n(A) one (B) two (C) three\nBest option:"
    import_files(
        study.path, [write("logged.jsonl", lines([{"id": "count", "response": "A", "prompt": f"<video>\n{prompt}"}]))]
    )
    study.refresh()
    assert again(run="logged")[1].prompt == prompt
    shuffled = again(run="logged", shuffle_options=True)[1].prompt
    assert shuffled != prompt and sorted(shuffled) == sorted(prompt)


def test_a_label_names_only_what_the_model_really_got(again):
    assert again(picked=(), frames=4)[0].label == "Repeat"
    assert again(picked=(9,), interval_only=True, order="shuffled")[0].label == "1 picked frame"
    with pytest.raises(MissingInput, match="no interval"):
        again("why", picked=(), interval_only=True)


def test_none_of_the_above_stays_last(again, study):
    with study.transaction():
        study.db.execute("UPDATE revisions SET options = replace(options, 'three', 'None of the above')")
    assert "A. two\nB. one\nC. None of the above" in again(shuffle_options=True)[1].prompt


def test_tries_count_nowhere_and_survive_importing_their_file_again(again, study, sample_folder):
    before = study.rows(), study.score(), study.runs()
    attempt, _ = again(mirrored=True)
    import_files(study.path, [sample_folder])
    assert (study.rows(), study.score(), study.runs()) == before
    assert again()[0].attempt == attempt.attempt + 1


def test_the_pictures_shown_are_the_ones_received_or_else_say_that_they_are_copies(again, study, tmp_path):
    attempt, request = again(mirrored=True, pose=True, focus="box", region=(0.1, 0.1, 0.5, 0.9))
    clip = clips.load(study, 1)
    pictures, _, note = pictures_given_for(study, attempt, clip)
    assert note.startswith("Exactly") and np.array_equal(pictures, request.pictures)
    for video in (None, write_clip(tmp_path / "other.mp4")):
        pictures, _, note = pictures_given_for(
            study, attempt, replace(clip, views=(replace(clip.views[0], path=video),))
        )
        assert note.startswith("Compressed copies") and np.abs(np.int16(pictures) - request.pictures).mean() < 6


def test_a_batch_goes_clip_by_clip_with_its_benchmarks_prompt(study, runner, served, server):
    runner.limits.at_once = 1
    with study.transaction():
        study.db.execute("UPDATE questions SET clip = 1 + (id + 1) % 2")
        study.db.execute("""UPDATE datasets SET info = '{"benchmark": "SOMA"}'""")
    done = ask_all(study, runner, Setup(served, 1), [1, 2, 3, 4], QUIET)
    assert [row["question"] for row in done] == ["count", "tone", "hand", "why"]
    assert "Left and right are their own" in server.requests[0].prompt
    with pytest.raises(CueLensError, match=r"needs \{question\}"):
        next(ask_all(study, runner, Setup(served, prompt="Same for all"), [1, 2], QUIET))


def test_each_change_is_another_run_and_a_released_runs_settings_still_fit():
    released = {"model": MODEL, "frames": 8, "video": True, "audio": False, "interval_only": False, "view": 0}
    first = Run(1, "uid", "name", "model", released | {"revision": "abc"})
    assert run_of([first], Setup(Model("SmolVLM2-256M"))) is first
    for change in (
        {"view": 1},
        {"mirrored": True},
        {"thinking": False},
        {"transcript": True},
        {"prompt": "{question}"},
    ):
        other = Setup(Model(MODEL), **change)
        assert run_of([first], other) is None
        assert run_of([replace(first, settings=other.settings)], Setup(Model(MODEL))) is None


@pytest.mark.parametrize(
    ("settings", "model", "is_original"),
    [
        ({"model": "smolvlm2-256m"}, Model(MODEL), True),
        ({"model": "Qwen2.5-VL-7B-Instruct"}, Model("Qwen/Qwen2.5-VL-7B-Instruct"), True),
        ({"model": "Qwen/Qwen2-VL-7B"}, Model("Qwen/Qwen2-VL-7B-Instruct"), False),
        ({"model": "smolvlm2-500m"}, Model(MODEL), False),
        ({"model": "smolvlm2-256m", "tuning": "LoRA"}, Model(MODEL), False),
        ({"model": "smolvlm2-256m"}, Model(MODEL, "someone/lora"), False),
        ({}, Model(MODEL), False),
    ],
)
def test_any_model_but_the_one_that_erred_is_a_stand_in(study, settings, model, is_original):
    run_changes.describe(study, study.catalog.find_run("alpha"), settings)
    assert is_original_model(study, answer_of(study, "count", "alpha"), model) is is_original


def test_a_study_never_chooses_a_server_or_remote_code_for_the_user(study, runner, served):
    run = ask(study, runner, Setup(served, 0), 1, QUIET)
    assert original_model(study, answer_of(study, "count", run.name)) is None


@pytest.mark.parametrize(
    ("question", "options", "mirrored", "backwards"),
    [
        ("Which hand waves?", ["Left hand", "Right hand"], "B", "A"),
        ("Which hand waves?", ["Both hands", "Left hand"], "A", "A"),
        ("Which hand waves?", ["Left hand", "Both hands"], "", "A"),
        ("How many hops?", ["3", "4"], "A", "A"),
        ("Which way do they turn?", ["Clockwise", "Anti-clockwise"], "B", "B"),
        ("What do they do?", ["Opens the door", "Closes the door"], "A", "B"),
        ("What do they do?", ["Drinks", "Eats"], "A", ""),
        ("What do they do?", ["Sits, then waves", "Waves, then sits"], "A", ""),
        ("What is in their left hand?", ["A cup", "A pen"], "", ""),
        ("Which hand moves first?", ["Left hand", "Right hand"], "", ""),
        ("Who speaks?", ["The man in the hat", "The man on the left"], "", ""),
        ("Which way does he walk?", ["East", "North"], "", ""),
        ("What colour does the light turn?", ["Red", "Green"], "A", ""),
        ("Which hand picks up the bar?", ["Left hand", "Right hand"], "B", ""),
        ("How many people are in the clip?", ["2", "3"], "A", "A"),
        ("What is written on it?", ["Exit", "Stop"], "", ""),
        ("他用哪只手？", ["左手", "右手"], "B", "A"),
    ],
)
def test_what_is_right_for_a_mirrored_or_reversed_clip(question, options, mirrored, backwards):
    asked = Question("q", question, Kind.CHOICE, tuple(map(Option, "AB", options)), ("A",))
    assert [transformed_references(asked, *ways) for ways in ((True, False), (False, True))] == [
        tuple(mirrored),
        tuple(backwards),
    ]


def test_sampling_rules_are_the_harnesses_own():
    ends, inside = (Sampling(rule, 16).pick(0, 299, 10) for rule in ("lmms-eval", "vlmevalkit"))
    assert (ends[:3], ends[-1], inside[:3], set(ends) & set(inside)) == ((0, 19, 39), 299, (17, 35, 52), set())
    assert Sampling("middle", 8).pick(0, 212, 7) == (13, 39, 66, 93, 119, 146, 173, 199)
    assert Sampling("2fps", 0).pick(100, 159, 2) == (100, 115, 130, 145)
    assert Sampling("lmms-eval", 16).pick(0, 8, 1) == tuple(range(9))


def test_an_imported_runs_frames_are_reconstructed_and_never_passed_off_as_recorded(again, study):
    run, clip = study.catalog.find_run("judged"), clips.load(study, 1)
    assert reconstructed_frames(answer_of(study, "count", "judged"), clip) is None
    run_changes.describe(study, run, {"frames": 3, "sampling": "lmms-eval"})
    answer = answer_of(study, "count", "judged")
    assert (answer.frames, reconstructed_frames(answer, clip), again(run="judged")[0].frames) == (
        None,
        (0, 59, 119),
        (0, 59, 119),
    )
    window = replace(clip, duration=1.0, views=(replace(clip.views[0], offset=-2.0),))
    assert reconstructed_frames(answer, window) == (60, 74, 89)
    assert "reconstructed" in pictures_given_for(study, answer, clip).note
    with pytest.raises(CueLensError, match="no sampling rule"):
        run_changes.describe(study, run, {"sampling": "random"})


@pytest.mark.parametrize(
    ("machine", "first"),
    [
        ((85, True), "Qwen3-VL-8B"),
        ((12, True), "Qwen3-VL-2B"),
        ((64, False), "SmolVLM2-500M"),
        ((2, False), "SmolVLM2-500M"),
    ],
)
def test_the_suggested_models_fit_the_machine_and_leave_out_the_test_model(machine, first):
    suited = suggestions_for(Machine(*machine))
    assert suited[0].name == first and MODEL not in [model.id for model in suited]
    assert all(model.memory_needed(Machine(*machine)) <= machine[0] for model in suited[1:])
