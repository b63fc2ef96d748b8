"""Adding a backend, choosing it in the commands, and what becomes of a study whose backend is not installed."""

import json
import threading

import pytest

from cuelens.app.cli import main
from cuelens.core.errors import CueLensError
from cuelens.core.inference.asking import ask, ask_all
from cuelens.core.inference.backends import Backend
from cuelens.core.inference.message import Completion
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.standard_tries import observations, why_wrong
from cuelens.core.inference.tries import is_original_model, original_model, promote
from cuelens.core.workers.errors import ModelUnavailable
from tests.support.asking import QUIET, answer_of, question_of
from tests.support.backends import CountingBackend, registered

COUNTER = Model("counter", backend="counting")
FLAGS = ("--backend", "counting", "--model", "counter")


@pytest.fixture
def counting():
    with registered("counting", CountingBackend):
        yield


@pytest.mark.usefixtures("counting")
def test_a_new_backend_answers_tries_and_judges_through_the_commands(sample, capsys):
    def cli_json(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    (answer,) = cli_json("ask", sample, "--where", "id:count", *FLAGS)
    assert (answer["run"], answer["verdict"]) == ("counter 8 frames, with counting", "right")
    assert answer["probabilities"] == {"A": 0.125, "B": 0.75, "C": 0.125}
    assert cli_json("ask", sample, "--where", "id:count", *FLAGS) == []
    (attempt,) = cli_json("try", sample, "count", "--run", answer["run"], "--frames", 2, "--backend", "counting")
    assert (attempt["response"], attempt["same"], attempt["stand_in"]) == ("A", False, False)
    observed = {
        row["step"]: row["observed"] for row in cli_json("why", sample, "count", "--run", answer["run"], *FLAGS)
    }
    assert observed["few_frames"] == 'Says "one" with 2 frames (wrong).'
    (verdict,) = cli_json("judge", sample, "--run", "alpha", *FLAGS)
    assert verdict["verdict"] == "wrong" and verdict["judge"].startswith("counter with the counting backend, rubric")


@pytest.mark.usefixtures("counting")
@pytest.mark.parametrize("command", ["ask", "try", "why", "judge"])
def test_the_help_lists_every_backend(command, capsys):
    assert main([command, "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "counting: Answers by the number of frames." in text and "ollama: Sends the frames" in text


@pytest.mark.usefixtures("counting")
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--backend", "other"), "Use one of: transformers, openai, ollama, counting."),
        (("--backend", "counting", "--adapter", "lora"), "The counting backend takes no adapter."),
        (("--backend", "transformers", "--server", "localhost"), "The transformers backend takes no server."),
        (("--backend", "ollama"), "The ollama backend needs a server's address."),
        (("--server", "localhost", "--remote-code"), "A server loads its own adapters and code."),
        (("--backend", "counting", "--audio"), "m cannot hear."),
        (("--backend", "counting", "--as-video"), "but not one video."),
    ],
)
def test_what_a_backend_cannot_take_is_refused(sample, capsys, flags, cause):
    assert main(["ask", str(sample), "--model", "m", *flags]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.usefixtures("counting")
def test_each_backend_has_its_own_runs_and_a_study_never_chooses_one_that_may_send_frames_away(study, runner, server):
    models = COUNTER, Model("counter", server=server.url), Model("counter", server=server.url, backend="openai")
    first, second, third = (ask(study, runner, Setup(model, 0), 1, QUIET) for model in models)
    assert first.uid != second.uid == third.uid and not Setup(Model("counter"), 0).matches(first.settings)
    answer = answer_of(study, "count", first.name)
    assert [is_original_model(study, answer, model) for model in (*models[:2], Model("counter"))] == [
        True,
        False,
        False,
    ]
    assert original_model(study, answer) is None


def test_a_backend_that_takes_at_once_is_asked_on_several_threads(study, runner):
    pair = threading.Barrier(2, timeout=30)

    class Paired(Backend):
        summary = "Answers only two at a time."
        options = frozenset({"at_once"})

        def answer(self, model, message, reporter):
            pair.wait()
            return Completion("B")

    with registered("paired", Paired):
        assert len(list(ask_all(study, runner, Setup(Model("m", backend="paired"), 0), [1, 2], QUIET))) == 2


def test_tries_by_a_backend_that_is_not_installed_can_be_read_and_promoted_but_not_asked_again(study, runner):
    original = answer_of(study, "count", "alpha")
    with registered("counting", CountingBackend):
        tries = list(why_wrong(study, runner, original, COUNTER, QUIET))
    observed = observations(question_of(study, original), original, tries)
    assert any(observation.words.startswith("counter is a stand-in") for observation in observed)
    assert promote(study, tries[0]).name.endswith("with counting")
    with pytest.raises(ModelUnavailable, match='"counting" is not installed'):
        ask(study, runner, Setup(COUNTER, 0), 1, QUIET)


def test_a_setup_on_a_built_in_backend_is_stored_as_released_studies_have_it():
    stored = {"model": {"name": "m", "adapter": "", "remote_code": False, "server": "http://host/v1"}, "frames": 2}
    assert Setup.from_dict(stored).as_dict() == stored
    assert Setup(Model("m", server="http://host/v1", backend="openai"), 2).as_dict() == stored
    with pytest.raises(CueLensError, match="loads its own adapters"):
        Setup(Model("m", "lora", server="http://host/v1"))
