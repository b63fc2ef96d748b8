"""A Python function as the model: its run, its tries and its evidence, and what happens when it fails or is edited."""

import json
from functools import partial

import numpy as np
import pytest

import cuelens
from cuelens.app.cli import main

CHOICES = "id:count,hand"
pytestmark = pytest.mark.filterwarnings("ignore::cuelens.app.api.warning.CueLensWarning")


@pytest.fixture
def study(opened):
    return opened


def needs_third_frame(frames, prompt, times, letters):
    """Says B only while it can see the picture at 2.5 s."""
    sees = any(abs(time - 2.5) < 0.1 and frame.std() > 1 for frame, time in zip(frames, times, strict=True))
    return ("B", {"A": 0.1, "B": 0.9}) if sees else ("A", {letter: 1 + 7 * (letter == "A") for letter in letters})


def responses(study, run):
    return {row["question"]: row["response"] for row in study.rows() if row["run"] == run}


def test_a_function_gets_frames_and_a_prompt_and_its_replies_make_a_run(study):
    calls = []

    def model(frames, prompt):
        calls.append(([frame.copy() for frame in frames], prompt))
        frames[0][:] = 0  # which must not reach the next question on this clip
        return "B"

    rows = study.ask(model, run="mine", frames=3, where=CHOICES)
    assert [(row["question"], row["run"], row["verdict"]) for row in rows] == [
        ("count", "mine", "right"),
        ("hand", "mine", "wrong"),
    ]
    (first, prompt), (second, _) = calls
    assert "How many squats?" in prompt and [(each.shape, each.dtype) for each in first] == [((192, 320, 3), "u1")] * 3
    assert np.array_equal(first, second)
    assert [row["frames"] for row in study.frames(run="mine")] == [[20, 60, 100]] * 2
    with pytest.warns(cuelens.CueLensWarning, match="has answered 2 of these"):
        assert study.ask(model, run="mine", frames=3, where=CHOICES) == []
    with cuelens.open(study.path) as reopened:  # the log that it keeps is no edit
        assert [row["question"] for row in reopened.ask(model, run="mine", frames=3)] == ["tone", "why"]


def test_tries_and_evidence_use_the_function_and_its_probabilities(study):
    (row,) = study.ask(needs_third_frame, run="mine", frames=4, where="id:count")
    assert row["probabilities"] == {"A": 0.1, "B": 0.9, "C": 0}
    attempt = study.try_again("count", run="mine", frames=2)
    assert (attempt["response"], attempt["same"], attempt["stand_in"]) == ("A", False, False)
    assert study.tries("count", run="mine") == [attempt]
    marks = study.evidence("count", run="mine")
    assert [mark["effect"] for mark in marks] == pytest.approx([0, 0, 0.8, 0])
    assert not any(mark["stand_in"] for mark in marks)
    (summary,) = study.evidence(where="id:count", run="mine", by="frames", model=needs_third_frame)
    assert summary["rests_on"] == ["the frames in the interval", "frame 75"] and not summary["stand_in"]
    observed = {row["step"]: row["observed"] for row in study.why("count", run="mine", no_evidence=True)}
    assert observed["no_video"] == 'Says "one" without the video (wrong).'


def test_a_function_that_names_the_sound_or_the_history_is_given_it(study):
    given = []

    def listener(frames, prompt, sound, sound_rate, history):
        given.append((prompt, len(sound) / sound_rate, float(np.abs(sound).max()), history))
        return "joy"

    study.ask(listener, run="mine", frames=1, where="id:tone")
    assert study.follow_up("tone", "Why?", run="mine")[0]["stand_in"] is False
    (first, seconds, peak, no_history), (later, _, _, history) = given
    assert seconds == pytest.approx(4, abs=0.1) and 0.05 < peak <= 1
    assert (no_history, later, history) == ([], "Why?", [(first, "joy")])
    with pytest.raises(cuelens.CueLensError, match="has no parameter called sound"):
        study.ask(lambda frames, prompt: "joy", audio=True)


class Constant:
    def __init__(self, reply):
        self.reply = reply

    def __call__(self, pictures, text):
        return self.reply


def test_lambdas_partials_objects_and_methods_are_models_with_runs_of_their_own(study):
    def fixed(reply, frames, prompt, times=None):
        return reply

    models = [
        lambda frames, prompt: "A",
        lambda prompt, frames: "B" if isinstance(prompt, str) else "",
        partial(fixed, "A"),
        partial(fixed, "B", times=()),
        Constant("A"),
        Constant("B").__call__,
        Constant("C"),
    ]
    rows = [study.ask(model, frames=0, where="id:count")[0] for model in models]
    assert [row["response"] for row in rows] == list("ABABABC") and len({row["run"] for row in rows}) == 7


def test_finished_answers_stay_after_a_failure_or_an_interrupt_and_asking_again_goes_on(study):
    outcomes = ["B", KeyboardInterrupt(), ZeroDivisionError("no frames"), None, "Resting", "C", "joy"]

    def flaky(frames, prompt):
        if isinstance(outcome := outcomes.pop(0), BaseException):
            raise outcome
        return outcome

    with pytest.raises(KeyboardInterrupt):
        study.ask(flaky, run="mine", frames=0)
    assert responses(study, "mine") == {"count": "B"}
    with pytest.warns(cuelens.CueLensWarning) as said, pytest.raises(cuelens.CueLensError, match="failed on 2"):
        study.ask(flaky, run="mine", frames=0)
    assert "hand failed: flaky raised ZeroDivisionError: no frames." in str(said[1].message)
    assert "tone failed: flaky returned None." in str(said[2].message)
    study.ask(flaky, run="mine", frames=0)
    assert responses(study, "mine") == {"count": "B", "hand": "C", "tone": "joy", "why": "Resting"}


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (lambda frames: "A", {}, "It must take (frames, prompt)"),
        (lambda frames, prompt, seed: "A", {}, "'seed'"),
        (lambda frames, prompt: ["A"], {}, "returned ['A']"),
        (lambda frames, prompt: ("A", {"A": -0.1, "B": -2}), {}, "not a logit"),
        (lambda frames, prompt: ("A", {"one": 1}), {}, "options' letters: A, B, C"),
        (lambda frames, prompt: 1 / 0, {}, "raised ZeroDivisionError"),
        (Constant("A"), {"run": "Alpha"}, 'There is a run called "alpha" already'),
        (Constant("A"), {"frame": 2}, "no option frame="),
        (Constant("A"), {"frames": "8"}, "Give a whole number"),
        (Constant("A"), {"adapter": "lora"}, "Leave out adapter="),
        (None, {}, "Name a model"),
    ],
)
def test_what_cannot_be_a_model_or_a_reply_is_refused_and_stores_nothing(study, model, options, cause):
    before = study.rows()
    with pytest.raises(cuelens.CueLensError) as raised:
        study.ask(model, where="id:count", **{"frames": 0} | options)
    assert cause in str(raised.value) and study.rows() == before


def test_an_edited_function_takes_over_the_name_and_none_of_the_old_answers_or_evidence(study):
    notebook = {"__name__": "__main__"}

    def ask(cell, where=CHOICES, **options):
        exec(cell, notebook)
        return study.ask(notebook["model"], run="mine", frames=2, where=where, **options)

    first = "REPLY = 'A'\ndef model(frames, prompt):\n    return REPLY"
    ask(first, "id:count")
    study.evidence("count", run="mine")
    assert ask(f"# the cell is run again\n{first}", "id:count") == []
    notebook["REPLY"] = "B"
    with pytest.raises(cuelens.CueLensError, match="has changed since it answered"):
        study.try_again("count", run="mine", frames=1)
    assert study.try_again("count", run="mine", model=notebook["model"])["stand_in"]

    with pytest.warns(cuelens.CueLensWarning, match="The function has changed") as said:
        ask("")
    *_, kept_as, _, version, _ = str(said[0].message).split('"')
    assert (responses(study, "mine"), responses(study, kept_as)) == ({"count": "B", "hand": "B"}, {"count": "A"})
    assert {mark["response"] for mark in study.evidence("count", run="mine")} == {"B"}
    assert study.tries("count", run="mine") == []

    ask("def model(frames, prompt):\n    return 'C'", version=version)  # the user says that it is the first
    assert responses(study, "mine") == {"count": "A", "hand": "C"}
    assert not study.try_again("count", run="mine", model=notebook["model"])["stand_in"]


def test_one_function_under_two_names_makes_two_runs_and_names_of_setups_make_twins(study):
    for name, frames in (("epoch 1", 1), ("epoch 2", 1), ("epoch 2 blind", 0)):
        assert len(study.ask(Constant("B"), run=name, frames=frames, where="id:count")) == 1
    first, second, blind = (run.settings["model"] for run in study.catalog.runs if run.name.startswith("epoch"))
    assert first != second == blind


def test_a_function_can_judge(study):
    verdicts = study.judge(lambda frames, prompt: f"Verdict: {'wrong' if 'For fun' in prompt else 'right'}")
    assert {row["run"]: row["verdict"] for row in verdicts} == {"alpha": "wrong", "judged": "right"}


def test_commands_show_what_a_function_stored_and_say_that_they_cannot_ask_it(study, capsys):
    def command(*arguments):
        capsys.readouterr()
        code = main([arguments[0], str(study.path), *arguments[1:], "--run", "mine", "--json"])
        printed = capsys.readouterr()
        return list(map(json.loads, printed.out.splitlines())) if code == 0 else printed.err

    study.ask(needs_third_frame, run="mine", frames=4, where=CHOICES)
    attempt, marks = study.try_again("count", run="mine", mirror=True), study.evidence("count", run="mine")
    assert (command("tries", "count"), command("evidence", "count")) == ([attempt], marks)
    assert command("frames") == study.frames(run="mine")
    for arguments in (("try", "count"), ("why", "count"), ("evidence", "hand"), ("evidence", "--where", "")):
        assert "is a Python function, which a study does not keep" in command(*arguments)
    study.free_models()
    with pytest.raises(cuelens.CueLensError, match="Give it as the model in Python"):
        study.try_again("count", run="mine")
    assert not study.try_again("count", run="mine", model=needs_third_frame)["stand_in"]
    assert "Says B only" not in "".join(study.db.iterdump())
