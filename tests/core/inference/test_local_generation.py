"""What local models of each family really receive, and what is made of their tokens.

The models are untrained, so a test that needs a certain reply makes the network's last layer write it.
"""

import json
import re
import shutil
from functools import cache

import numpy as np
import pytest

from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask_all
from cuelens.core.inference.backends.local.thinking import ReplyDecoder, split_reply
from cuelens.core.inference.message import SOUND_RATE, Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.plan import plan_inputs
from cuelens.core.inference.setup import Setup
from cuelens.core.records import CameraView, Clip, Finish, Question
from cuelens.core.study import Study
from cuelens.core.workers.errors import MissingInput, ModelUnavailable
from cuelens.core.workers.networks import read_config
from cuelens.core.workers.progress import ProgressReporter
from tests.support.asking import answer_of
from tests.support.clips import beeps, numbered, write_clip

pytestmark = pytest.mark.xdist_group("families")
SEEING = ["qwen2_5_vl", "qwen3_vl", "qwen2_5_omni", "qwen3_omni", "gemma4", "internvl"]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    from tests.support import tiny_families

    return cache(lambda family: tiny_families.write(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="module")
def backend_of(folder_of):
    from cuelens.core.inference.backends.local import generation

    @cache
    def backend_of(family):
        model = Model(str(folder_of(family)))
        return generation.ReplyGenerator(model, read_config(model.name))

    return backend_of


@pytest.fixture
def answer(backend_of, monkeypatch):
    """Gives the result, and what went into the network, with the `text` of its tokens and what was `streamed`."""

    def answer(family, message, says="B<eos>"):
        backend = backend_of(family)
        tokenizer, generate, received = backend._tokenizer, backend.model.generate, {"streamed": []}
        script = iter(tokenizer.encode(says, add_special_tokens=False))

        def write(_layer, _inputs, scores):
            scores[0, -1, next(script, tokenizer.convert_tokens_to_ids("x"))] += 100

        def spy(**inputs):
            if "text" not in received:
                received.update(inputs, text=tokenizer.decode(inputs["input_ids"][0]))
            return generate(**inputs)

        with monkeypatch.context() as patch, backend.model.lm_head.register_forward_hook(write):
            patch.setattr(backend.model, "generate", spy)
            return backend.answer(message, received["streamed"].append), received

    return answer


@pytest.fixture(scope="module")
def video_message(tmp_path_factory):
    """The recording lasts 80 s. Its rate is 4 frames a second for the first 40 s, and then 8."""
    times = [*np.arange(0, 40, 1 / 4), *np.arange(40, 80, 1 / 8)]
    video = write_clip(tmp_path_factory.mktemp("video") / "long.mp4", times=times, size=(64, 48))

    def video_message(frames=4, window=(0, None), interval=(60, 70), **choices):
        start, end = window
        clip = Clip(1, "long", (CameraView("", video.name, video, -start),), duration=end and end - start)
        setup = Setup(Model("any"), frames, interval_only=True, as_video=True, **choices)
        plan = plan_inputs(setup, Question("q", "What?", start=interval[0], end=interval[1]), clip)
        timing = json.loads(json.dumps(plan.timing))
        return Message(plan.prompt, [numbered(frame, 64, 48) for frame in plan.recipe.frames], video=timing)

    return video_message


@pytest.mark.parametrize("order", ["forward", "reversed"])
@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("qwen2_5_vl", "second_per_grid_ts"),
        ("qwen2_5_omni", "video_second_per_grid"),
        ("qwen3_omni", "video_second_per_grid"),
    ],
)
def test_a_pair_of_four_frames_in_ten_seconds_is_said_to_last_five(answer, video_message, family, name, order):
    assert answer(family, video_message(order=order))[1][name].tolist() == [5.0]
    assert answer(family, video_message(8, interval=(0, 4), order=order))[1][name].tolist() == [1.0]


def test_models_that_read_times_get_the_frames_own_on_the_clips_clock(answer, video_message):
    text = answer("qwen3_vl", video_message())[1]["text"]
    assert "<62.5 seconds>" in text and "<67.5 seconds>" in text
    text = answer("qwen3_vl", video_message(window=(60, 70), interval=(None, None)))[1]["text"]
    assert "<2.5 seconds>" in text and "<7.5 seconds>" in text
    assert re.findall(r"\d\d:\d\d", answer("gemma4", video_message())[1]["text"]) == [
        "01:01",
        "01:03",
        "01:06",
        "01:08",
    ]


@pytest.mark.parametrize("frames", [1, 3])
@pytest.mark.parametrize("family", SEEING)
def test_one_frame_or_an_odd_number_goes_as_a_video(answer, video_message, family, frames):
    result, received = answer(family, video_message(frames))
    assert (result.response, result.prompt_tokens) == ("B", received["input_ids"].shape[1])
    assert "pixel_values_videos" in received or len(received["pixel_values"]) == frames
    if (family, frames) == ("qwen3_vl", 1):
        assert re.findall(r"<[\d.]+ seconds>", received["text"]) == ["<65.0 seconds>"]


def test_a_frame_is_one_picture_to_internvl_and_not_a_set_of_tiles(answer):
    received = answer("internvl", Message("What?", [numbered(1, 320, 180), numbered(2, 320, 180)]))[1]
    assert len(received["pixel_values"]) == 2


def sound_message(seconds):
    return Message("What?", sound=np.int16(beeps(seconds, SOUND_RATE) * 32767))


@pytest.mark.parametrize(("family", "limit"), [("qwen2_5_omni", 3), ("gemma4", 30)])
def test_a_sound_is_heard_to_its_end_or_refused(answer, family, limit):
    for seconds in (limit + 0.5, 2 * limit):
        with pytest.raises(MissingInput, match=f"hears at most {limit} s of sound, and this is {seconds:.1f} s"):
            answer(family, sound_message(seconds))
    short, whole = (answer(family, sound_message(seconds))[0] for seconds in (1, limit))
    assert (short.sound_seconds, whole.sound_seconds) == (1, limit)
    assert whole.prompt_tokens - short.prompt_tokens == pytest.approx(25 * (limit - 1), abs=1)


def test_a_model_whose_processor_cuts_nothing_hears_a_long_sound(answer):
    short, long = (answer("qwen3_omni", sound_message(seconds))[0] for seconds in (1, 10))
    assert (long.sound_seconds, long.prompt_tokens - short.prompt_tokens) == (10, 9 * 13)


def test_a_model_without_an_audio_encoder_does_not_claim_to_hear(backend_of):
    assert [backend_of(family).abilities.hears for family in ("gemma4", "gemma4_deaf")] == [True, False]


def test_a_batch_skips_the_sounds_that_are_too_long_and_records_what_was_heard(folder_of, runner, write, path):
    write_clip(path.with_name("talk.mp4"), 150, sound=beeps(5))
    rows = "".join(f"q{end},talk.mp4,What at {end}?,0,{end}\n" for end in (4, 4.5, 5, 2))
    import_files(path, [write("questions.csv", "id,video,question,start,end\n" + rows)])
    model, warnings = Model(str(folder_of("qwen2_5_omni"))), []
    setup = Setup(model, 0, interval_only=True, audio=True, max_tokens=2)
    with Study(path) as study:
        (row,) = ask_all(study, runner, setup, [1, 2, 3, 4], ProgressReporter(warn=warnings.append))
        assert answer_of(study, "q2", row["run"]).fields["sound_seconds"] == 2
    skipped = [words for words in warnings if words.startswith("skipped: ")]
    assert len(skipped) == 3 and "q4: " in skipped[0] and "hears at most 3 s" in skipped[0]


def test_qwen3_omni_stops_at_its_end_token(answer):
    result = answer("qwen3_omni", Message("What?", new_tokens=20), "B<|im_end|>user: more")[0]
    assert (result.response, result.finish) == ("B", Finish.STOP)


def test_a_reply_says_whether_it_ended_or_reached_the_limit(answer):
    whole, cut = (answer("thinker", Message("Hm", new_tokens=most), "Yes<eos>")[0] for most in (4, 3))
    assert [(result.response, result.finish) for result in (whole, cut)] == [("Yes", "stop"), ("Yes", "length")]
    assert (cut.prompt_tokens, cut.token_limit, cut.sound_seconds) == (2, None, None)


def test_a_reply_that_loops_is_cut_off_early_and_one_that_only_repeats_itself_is_not(answer):
    looping = answer("thinker", Message("Hm", new_tokens=1000), "B. " + "So on. " * 100)[0]
    assert (looping.finish, looping.token_limit, len(looping.response)) == (Finish.LENGTH, 129, 128)
    counting = "".join(f"Squat {number}. " for number in range(20))
    assert answer("thinker", Message("Hm", new_tokens=1000), counting + "<eos>")[0].finish is Finish.STOP


def test_a_full_context_is_the_limit_that_is_reported(answer):
    result = answer("untuned", Message("x" * 50, new_tokens=20), "y" * 20)[0]
    assert (result.response, result.finish, result.token_limit) == ("y" * 6, Finish.LENGTH, 6)


def test_a_model_that_only_continues_text_answers_with_one_line(answer):
    result, received = answer("untuned", Message("Who?", new_tokens=30), "\n Ana\nWho else?\nAnswer: Bo")
    assert (result.response, result.finish, "".join(received["streamed"]).strip()) == ("Ana", Finish.STOP, "Ana")


def test_gemma_4s_thinking_is_kept_apart_and_its_letters_give_no_probabilities(answer):
    says = "<|channel>thought\nA is out.<channel|>So B<eos>"
    result, received = answer("gemma4", Message("Which?", letters="AB", thinking=True), says)
    assert (result.thinking, result.response, result.finish) == ("A is out.", "So B", Finish.STOP)
    assert [(end, round(letters["B"])) for end, letters in result.probabilities] == [(4, 1)]
    assert "".join(received["streamed"]) == "<think>\nA is out.</think>So B"
    cut = answer("gemma4", Message("Which?", thinking=True, new_tokens=12), says)[0]
    assert (cut.thinking, cut.response, cut.finish) == ("A i", "", Finish.LENGTH)


def test_thinking_that_the_template_opened_is_kept_apart(answer):
    whole, cut = (
        answer("thinker", Message("Hm", thinking=True, new_tokens=most), "A? No.</think>\nB<eos>")[0]
        for most in (20, 2)
    )
    assert [(result.thinking, result.response) for result in (whole, cut)] == [("A? No.", "B"), ("A?", "")]


@pytest.mark.parametrize(
    ("special", "text"),
    [
        ([], "<think>Not A</think>B"),
        (["[THINK]", "[/THINK]"], "[THINK]Not A[/THINK]B"),
        (
            ["<|channel|>", "<|message|>", "<|end|>", "<|start|>"],
            "<|channel|>analysis<|message|>Not A<|end|><|start|>assistant<|channel|>final<|message|>B",
        ),
        (["<ponder>", "</ponder>"], "<ponder>Not A</ponder>B"),
    ],
)
def test_other_marks_of_thinking_and_those_that_a_model_declares(special, text):
    from tests.support.tiny_families import byte_tokenizer

    tokenizer = byte_tokenizer()
    tokenizer.add_tokens(special, special_tokens=True)
    tokenizer.response_template = {"fields": {"reasoning_content": {"open": "<ponder>", "close": "</ponder>"}}}
    assert split_reply(ReplyDecoder(tokenizer).decode(tokenizer.encode(text + "<eos>")), False) == ("Not A", "B")


def test_a_model_whose_files_lack_weights_is_refused_and_not_filled_with_random_ones(folder_of, tmp_path):
    import safetensors.torch

    from cuelens.core.inference.backends.local import loading

    folder = shutil.copytree(folder_of("thinker"), tmp_path / "model")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    del weights["lm_head.weight"]
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    with pytest.raises(ModelUnavailable, match=r"lacks some of its weights, such as lm_head\.weight"):
        loading.load(Model(str(folder)), read_config(str(folder)), "cpu")
