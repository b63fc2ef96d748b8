"""Batches that are stored, restored and resumed, with no window."""

import json

import pytest

from cuelens.core.batches import AskBatch, EstimateBatch, JudgeBatch, batch_from_dict
from cuelens.core.errors import CueLensError
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.records import Kind
from tests.support.asking import QUIET


def restored(batch):
    return batch_from_dict(json.loads(json.dumps(batch.as_dict())))


@pytest.mark.parametrize(
    "batch",
    [
        AskBatch.create(Setup(Model("m"), 2, focus="crop", region=(0, 0, 0.5, 1)), [4, 1, 70_000]),
        JudgeBatch.create(Model("", server="http://host/v1"), [4], "Be strict.", 70),
        EstimateBatch.create(EstimateOptions("speakers", choices={"speakers": 2}), [1, 2], "door", again=True, view=1),
    ],
)
def test_a_batch_comes_back_as_it_was_stored(batch):
    assert vars(restored(batch)) == vars(batch)


def test_a_restored_batch_asks_only_what_is_left(study, runner, served, server):
    runner.limits.at_once = 1
    batch = AskBatch.create(Setup(served, 0), [1, 2, 3])
    steps = batch.run(study, runner, QUIET)
    assert next(steps)["question"] == "count"
    steps.close()
    assert [row["question"] for row in restored(batch).run(study, runner, QUIET)] == ["hand", "tone"]
    assert len(server.requests) == 3


def test_a_batch_as_the_first_release_stored_it_is_resumed(study, runner, server):
    model = {"name": "m", "adapter": "", "remote_code": False, "server": server.url}
    stored = {"title": "Two questions", "setup": {"model": model, "frames": 0}, "rows": "eJxjZGBgYARiAAAUAAM="}
    assert {row["question"] for row in batch_from_dict(stored).run(study, runner, QUIET)} == {"count", "hand"}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("pose", EstimateOptions("pose", "/m/body.tflite", "/w")),
        ("speech", EstimateOptions("speakers", "tiny", "/w", {"speakers": 2, "language": "en", "words": True})),
    ],
)
def test_an_estimate_as_the_first_release_stored_it_keeps_its_choices(kind, options):
    chosen = {"model": "tiny", "weights": "/w", "speakers": 2, "language": "en", "words": True}
    stored = {"title": "Two clips", "rows": "eJxjZGBgYARiAAAUAAM=", "since": None, "view": None, "alone": False}
    estimate = {"kind": kind, **chosen, "landmarks": "/m/body.tflite"}
    assert batch_from_dict(stored | {"estimate": estimate}).options == options


def test_a_stored_batch_cannot_allow_remote_code_by_itself():
    model = Model("SmolVLM2-256M", remote_code=True)
    for batch in (AskBatch.create(Setup(model), [1]), JudgeBatch.create(model, [1], None, None)):
        trusted = [restored(batch).trusting(names).model.remote_code for names in ([], ["other"], [model.name])]
        assert trusted == [False, False, True]


def test_one_questions_frames_and_prompt_do_not_carry_over_unless_the_prompt_was_edited(study):
    setup = Setup(Model("m"), picked=(3, 9), prompt="Quick: {question}")
    plain, edited = (AskBatch.from_one_question(study, setup, [1, 2, 3, 4], kind) for kind in (None, Kind.CHOICE))
    assert (plain.setup, plain.rows) == (Setup(Model("m"), 2), [1, 2, 3, 4])
    assert (edited.setup.prompt, edited.rows) == (setup.prompt, [1, 2])


@pytest.mark.parametrize("stored", [{"title": "A batch"}, {"title": "A batch", "rows": "?", "judge": {}}, "text"])
def test_a_damaged_batch_is_refused(stored):
    with pytest.raises(CueLensError, match="not stored whole"):
        batch_from_dict(stored)
