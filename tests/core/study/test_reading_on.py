"""A large study is left unread for the window, and is read in steps that survive a kill and others' writes."""

import json
from contextlib import suppress

import pytest

from cuelens.core.errors import Cancelled, StillReading
from cuelens.core.importing import import_files
from cuelens.core.query import language
from cuelens.core.study import Study, outcomes, reading_on, unread_runs
from tests.support.reviewing import revise

COUNT = 6


@pytest.fixture
def unread(path, write, monkeypatch):
    """A study with one unread run, which is right on every second question and answers each twice."""
    monkeypatch.setattr(unread_runs, "QUICK_WORK", 0)
    monkeypatch.setattr(reading_on, "STEP_SECONDS", 0)  # one question a step
    question = {"question": "Which hand waves?", "choices": ["left", "right"], "answer": "B"}
    rows = [
        question | {"id": f"q{number}", "repeat": repeat, "response": f"She waves her {('left', 'right')[number % 2]}."}
        for number in range(COUNT)
        for repeat in (0, 1)
    ]
    with unread_runs.left_to_background():
        import_files(path, [write("model.jsonl", "\n".join(map(json.dumps, rows)))])
    return path


def read_steps(path, count, then=None):
    """Reads on as the worker does. After `count` steps it calls `then`, or else stops. Returns what it reported."""
    steps = []

    def progress(step):
        steps.append(step)
        if len(steps) == count + 1:
            if then is None:
                raise Cancelled
            then()

    with unread_runs.left_to_background(), Study(path) as study, suppress(Cancelled):
        reading_on.read_unread_runs(study, progress)
    return steps


def stored_correct(path):
    """Returns the run's score from its stored outcomes, which must equal those of reading it all at once."""
    with unread_runs.left_to_background(), Study(path) as study:
        (run,) = study.catalog.runs
        assert outcomes.stored(study.db, run) == outcomes.Packer(study.db, None).pack(run).tobytes()
        return study.score()[0]["correct"]


def test_questions_can_be_listed_but_a_half_read_run_gives_no_score(unread):
    read_steps(unread, 3)
    with unread_runs.left_to_background(), Study(unread) as study:
        assert len(language.select(study.catalog, "hand")) == COUNT
        for needs_outcomes in (study.score, lambda: language.select(study.catalog, "wrong:model")):
            with pytest.raises(StillReading, match="replies of model are still being read"):
                needs_outcomes()


def test_reading_goes_on_where_it_was_stopped(unread):
    read_steps(unread, 4)
    assert read_steps(unread, COUNT)[0] == "Reading the replies of model: 8 of 12"
    assert stored_correct(unread) == 3


def test_a_command_reads_the_rest_and_gives_final_figures(unread):
    read_steps(unread, 2)
    with Study(unread) as study:
        assert study.score()[0]["correct"] == 3
    assert stored_correct(unread) == 3


@pytest.mark.parametrize("most_changed", [2000, 1])
def test_edits_that_are_made_while_a_run_is_read_count(unread, monkeypatch, most_changed):
    def edit():  # one question that has been read, and one that has only been loaded
        with Study(unread) as other:
            revise(other, "q0", references=("A",))
            revise(other, "q4", references=("A",))

    monkeypatch.setattr(unread_runs, "_MOST_CHANGED", most_changed)
    read_steps(unread, 2, edit)
    assert stored_correct(unread) == 5
