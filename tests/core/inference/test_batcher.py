"""How the messages that are under way at once reach the worker. The worker is a stand-in that notes its calls."""

import threading
from functools import partial

import pytest

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.backends.local import batching
from cuelens.core.inference.message import Completion, Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.workers.errors import MissingInput
from cuelens.core.workers.process import WorkerProcess
from cuelens.core.workers.progress import ProgressReporter

MODEL, QUIET = Model("owner/model"), ProgressReporter()


@pytest.fixture
def calls(monkeypatch):
    """The worker echoes prompts. "bad" fails, "heavy" kills a batch of over two, and "slow" waits to be cancelled."""
    calls = []

    def call(_process, task, reporter, model, messages=()):
        if task == "load":
            return {"abilities": {}, "batch_size": 4}
        calls.append(prompts := [message["prompt"] for message in messages])
        while "slow" in prompts:
            reporter.status("Answering")
            if reporter.cancelled():
                raise Cancelled
        if prompts == ["bad"]:
            raise MissingInput("It is bad.")
        if "heavy" in prompts and len(prompts) > 2:
            raise CueLensError("The model's process was killed.")
        return [None if prompt == "bad" else Completion(prompt)._asdict() for prompt in prompts]

    monkeypatch.setattr(WorkerProcess, "call", call)
    return calls


def run_each(runner, prompts, reporter=QUIET):
    def prepare(prompt, reporter):
        return partial(runner.answer, MODEL, Message(prompt), reporter)

    runner.abilities(MODEL, QUIET)
    outcomes = runner.run_each(MODEL, prompts, prepare, reporter)
    return {prompt: str(getattr(outcome, "response", outcome)) for prompt, outcome in outcomes}


@pytest.fixture
def only_full_batches(monkeypatch):
    monkeypatch.setattr(batching, "_QUIET_SECONDS", 20)


def test_messages_go_in_batches_and_each_gets_its_own_reply_or_error(calls, only_full_batches):
    prompts = [*"abcdefghijk", "bad"]
    with ModelRunner() as runner:
        assert run_each(runner, prompts) == {prompt: prompt for prompt in prompts} | {"bad": "It is bad."}
    assert sorted(map(len, calls)) == [1, 4, 4, 4] and ["bad"] in calls


def test_a_batch_that_kills_the_worker_is_halved(calls, only_full_batches):
    prompts = ["a", "heavy", "b", "c"]
    with ModelRunner() as runner:
        assert run_each(runner, prompts) == {prompt: prompt for prompt in prompts}
    assert list(map(len, calls)) == [4, 2, 2]


def test_cancelling_stops_the_batch_and_those_that_wait_and_the_next_message_is_answered(calls):
    is_answering = threading.Event()
    with ModelRunner() as runner:
        with pytest.raises(Cancelled):
            run_each(runner, ["slow"] * 20, ProgressReporter(lambda *_: is_answering.set(), is_answering.is_set))
        assert runner.answer(MODEL, Message("next"), QUIET).response == "next"
    assert len(calls) == 2


def test_the_batch_size_can_be_chosen(calls, monkeypatch):
    with ModelRunner() as runner:
        monkeypatch.setenv("CUELENS_BATCH_SIZE", "1")
        run_each(runner, "abc")
        assert calls == [["a"], ["b"], ["c"]]
        monkeypatch.setenv("CUELENS_BATCH_SIZE", "many")
        with pytest.raises(CueLensError, match='CUELENS_BATCH_SIZE is "many"'):
            run_each(runner, "abc")
