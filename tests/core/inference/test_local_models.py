"""Local models, for real: a small trained one, and tiny untrained ones of other families."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.asking import ask, ask_all, prepare_question
from cuelens.core.inference.backends.local import batching
from cuelens.core.inference.message import Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.tries import promote
from cuelens.core.workers.progress import ProgressReporter
from tests.support.asking import QUIET, answer_of, tried
from tests.support.clips import numbered
from tests.support.folders import ROOT
from tests.support.studies import MODEL

pytestmark = pytest.mark.xdist_group("models")
SMALL = Model(MODEL)


def worker_pid(runner):
    return runner.backend(SMALL).process.pid


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ModelRunner() as runner:
        patch.setenv("HF_MODULES_CACHE", str(tmp_path_factory.mktemp("modules")))
        yield runner


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    command = [sys.executable, "-m", "tests.support.tiny_models", folder, SMALL.name]
    subprocess.run(command, cwd=ROOT, check=True)
    return lambda name, **more: Model(str(folder / name), **more)


def test_the_model_sees_the_frames_and_its_answer_is_kept_with_them(study, runner):
    with study.transaction():
        study.db.execute("UPDATE revisions SET text = 'Which colours are in the picture?' WHERE question = 4")
    run = ask(study, runner, Setup(SMALL, 1), 4, QUIET)
    ask(study, runner, Setup(SMALL, 0), 4, QUIET)
    seeing, blind = (row for row in study.rows() if row["run"].startswith("Smol"))
    assert {"red", "blue"} <= set(seeing["response"].lower().replace(",", " ").replace(".", " ").split())
    assert seeing["response"] != blind["response"]
    assert (seeing["frames"], blind["frames"]) == ([50], [])
    assert seeing["prompt"] == "Which colours are in the picture?\nAnswer in one short sentence."
    assert {"model": MODEL, "frames": 1, "video": True}.items() <= run.settings.items()
    assert run.settings["revision"] and run.settings["transformers"]
    assert worker_pid(runner) != os.getpid()


def test_the_letter_that_it_writes_is_the_likeliest_under_the_options_own_keys(study, runner):
    for shuffled in (False, True):
        attempt = tried(study, runner, SMALL, "count", "blind", shuffle_options=shuffled, frames=1)
        shares = attempt.probabilities
        assert sum(shares.values()) == pytest.approx(1, abs=0.001) and list(shares) == ["A", "B", "C"]
        assert max(shares, key=shares.get) == attempt.assessment.reading


def test_a_cancelled_answer_stores_nothing_and_the_next_one_works(study, runner):
    events = []
    reporter = ProgressReporter(lambda _, text: events.append(text), lambda: "Looking at 2 frames" in events)
    with pytest.raises(Cancelled):
        ask(study, runner, Setup(SMALL, 2), 1, reporter)
    assert len(study.catalog.runs) == 6
    assert ask(study, runner, Setup(SMALL, 0), 1, QUIET).name == "SmolVLM2-256M no video"


def test_a_folder_that_holds_no_model_is_a_clear_error(study, runner, tmp_path):
    with pytest.raises(CueLensError, match=f"{tmp_path.name} could not be loaded"):
        ask(study, runner, Setup(Model(str(tmp_path)), 0), 1, QUIET)


def test_a_batch_outlives_a_killed_worker_and_asks_only_the_rest_next_time(study, runner, tiny):
    setup, warnings, killed = Setup(tiny("text"), 0, max_tokens=128), [], []

    def kill_once(kind, _):
        if kind == "text" and not killed:
            killed.append(worker_pid(runner))
            os.kill(killed[0], signal.SIGKILL)

    with pytest.raises(CueLensError, match="failed on 1 question"):
        list(ask_all(study, runner, setup, [1, 2], ProgressReporter(kill_once, warn=warnings.append)))
    assert "sample/count failed: The model's process was killed" in warnings[0]
    assert worker_pid(runner) not in (None, *killed)
    assert [row["question"] for row in ask_all(study, runner, setup, [1, 2], QUIET)] == ["count"]


@pytest.mark.parametrize(("family", "as_video"), [("llava", False), ("qwen", False), ("qwen", True)])
def test_other_families_take_the_frames_and_remember_only_the_same_ones(runner, tiny, family, as_video):
    def probabilities(*numbers, prompt="Which?"):
        video = {"frames": numbers, "rate": 30} if as_video else None
        message = Message(prompt, [numbered(n) for n in numbers], letters="AB", new_tokens=2, video=video)
        return runner.answer(tiny(family), message, QUIET).probabilities[-1].letters

    first = probabilities(5, 90)
    assert first not in (probabilities(127, 1), probabilities(5, 90, prompt="Who?"), probabilities())
    assert probabilities(5, 90) == first


def test_a_model_that_hears_gets_the_sound_and_one_that_does_not_says_so(study, runner, tiny):
    with study.transaction():
        study.db.execute("UPDATE questions SET clip = 2 WHERE key = 'count'")
    heard, deaf = (
        tried(study, runner, tiny("hearing"), "count", "blind", audio=audio, max_tokens=2) for audio in (True, False)
    )
    assert heard.label.startswith("With sound") and heard.fields["sound_seconds"] == 4
    assert heard.fields["prompt_tokens"] - deaf.fields["prompt_tokens"] == 4 * 25 + 2  # with the two that enclose it
    with pytest.raises(CueLensError, match="text cannot hear"):
        tried(study, runner, tiny("text"), "count", "blind", audio=True)


def test_a_text_model_is_asked_without_video_and_an_adapter_makes_another_run(study, runner, tiny):
    warnings = []
    models = tiny("text"), tiny("text", adapter=tiny("lora").name)
    plain, tuned = (
        ask(study, runner, Setup(model, max_tokens=8), 1, ProgressReporter(warn=warnings.append)) for model in models
    )
    assert (plain.name, tuned.name, tuned.settings["tuning"]) == ("text no video", "text + lora no video", "lora")
    assert "takes no pictures" in warnings[0] and tuned.settings["peft"]
    assert answer_of(study, "count", plain.name).response != answer_of(study, "count", tuned.name).response


def test_a_run_keeps_the_precision_that_it_began_in_and_another_makes_another_run(study, runner, tiny, monkeypatch):
    setup = Setup(tiny("llava"), 0, max_tokens=2)
    if runner.abilities(setup.model, QUIET).precision != "bfloat16-mixed":
        pytest.skip("this computer lacks bfloat16")
    monkeypatch.setenv("CUELENS_PRECISION", "float32")
    run = ask(study, runner, setup, 1, QUIET)
    monkeypatch.delenv("CUELENS_PRECISION")
    (row,) = ask_all(study, runner, setup, [1, 2], QUIET)
    answers = [answer_of(study, question, run.name) for question in ("count", row["question"])]
    answers.append(tried(study, runner, setup.model, "count", run.name, shuffle_options=True))
    assert [answer.fields["dtype"] for answer in answers] == [run.settings["dtype"]] * 3 == ["float32"] * 3

    monkeypatch.setenv("CUELENS_PRECISION", "bfloat16")
    assert [row["run"] for row in ask_all(study, runner, setup, [1], QUIET)] == [f"{run.name}, bfloat16"]
    attempt = tried(study, runner, setup.model, "count", run.name)
    monkeypatch.delenv("CUELENS_PRECISION")
    assert promote(study, attempt).name == f"{run.name}, bfloat16"
    monkeypatch.setenv("CUELENS_PRECISION", "half")
    with pytest.raises(CueLensError, match="Set it to float32, "):
        ask(study, runner, setup, 1, QUIET)


def test_a_run_begun_in_a_precision_that_this_computer_lacks_goes_on_in_a_run_of_its_own(study, runner, tiny):
    setup, warnings = Setup(tiny("text"), 0, max_tokens=2), []
    run = ask(study, runner, setup, 1, QUIET)
    with study.transaction():
        study.db.execute(
            "UPDATE runs SET settings = json_set(settings, '$.dtype', 'float16') WHERE name = ?", [run.name]
        )
    rows = list(ask_all(study, runner, setup, [1, 2], ProgressReporter(warn=warnings.append)))
    assert [row["run"] for row in rows] == [f"{run.name}, {run.settings['dtype']}"] * 2 and "lacks float16" in warnings[
        0
    ]
    assert not list(ask_all(study, runner, setup, [1, 2], QUIET))


def test_a_batch_run_gives_the_answers_that_single_questions_get(study, runner, tiny, monkeypatch):
    monkeypatch.setenv("CUELENS_PRECISION", "float32")
    setup, statuses = Setup(tiny("llava"), 2, max_tokens=3), []
    alone = {row: prepare_question(study, runner, setup, row, QUIET)().incoming.reply for row in (1, 2, 3, 4)}
    monkeypatch.setenv("CUELENS_BATCH_SIZE", "4")
    monkeypatch.setattr(batching, "_QUIET_SECONDS", 20)
    rows = list(ask_all(study, runner, setup, list(alone), ProgressReporter(lambda _, text: statuses.append(text))))
    monkeypatch.delenv("CUELENS_BATCH_SIZE")
    runner.abilities(setup.model, QUIET)
    assert "Answering 4 at once" in statuses
    for row in rows:
        assert row["response"] == alone[study.catalog.find_question(row["question"])].response


def test_the_likelihood_of_a_reply_follows_the_pictures(runner):
    def likelihoods(colour):
        picture = np.full((48, 64, 3), colour, np.uint8)
        message = Message("What colour is this?", [picture], new_tokens=0, scored=["It is red.", "It is blue."])
        return runner.answer(SMALL, message, QUIET).log_likelihoods

    (red_on_red, blue_on_red), (red_on_blue, blue_on_blue) = likelihoods((255, 0, 0)), likelihoods((0, 0, 255))
    assert 0 > red_on_red > blue_on_red + 0.5 and 0 > blue_on_blue > red_on_blue + 0.5


def test_thinking_reaches_the_chat_template(runner, tiny):
    on, off = (runner.answer(tiny("text"), Message("Hm", thinking=way, new_tokens=3), QUIET) for way in (True, False))
    assert on.text.startswith("<think>") and "<think>" not in off.text


def test_a_models_own_code_runs_only_when_it_is_allowed(study, runner, tiny):
    mark = Path(tiny("own code ran").name)
    with pytest.raises(CueLensError, match="allow remote code"):
        ask(study, runner, Setup(tiny("own"), 0), 1, QUIET)
    assert not mark.exists()
    assert ask(study, runner, Setup(tiny("own", remote_code=True), 0, max_tokens=2), 1, QUIET).settings["remote_code"]
    assert mark.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory")
def test_running_out_of_memory_says_so_and_ends_the_worker(runner, tiny):
    runner.answer(tiny("llava"), Message("Hm", new_tokens=1), QUIET)
    worker = psutil.Process(worker_pid(runner))
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + (20 << 20),) * 2)
    with pytest.raises(CueLensError, match="ran out of memory"):
        runner.answer(tiny("llava"), Message("Hm", [numbered(1, 2000, 2000)] * 16), QUIET)
    assert worker_pid(runner) is None
