"""The standard tries, on scripted models whose faults are known."""

import pytest

from cuelens.core.inference.model import Model
from cuelens.core.inference.standard_tries import observations, why_wrong
from cuelens.core.study import run_changes
from tests.support.asking import QUIET, answer_of, question_of
from tests.support.servers import ended


@pytest.fixture
def observe(study, runner, server):
    with study.transaction():
        study.db.execute(
            """UPDATE revisions SET refs = '["B"]' WHERE question = 2"""
        )  # the right hand; alpha said left
    run_changes.describe(study, study.catalog.find_run("alpha"), {"model": "scripted"})

    def observe(reply, model="scripted", question="hand"):
        server.reply, original = reply, answer_of(study, question, "alpha")
        tries = list(why_wrong(study, runner, original, Model(model, server=server.url), QUIET))
        observed = observations(question_of(study, original), original, tries)
        return {observation.step: observation.words for observation in observed}

    return observe


def test_a_model_that_says_the_same_whatever_it_sees(observe, server):
    assert observe(lambda request: request.letter_of("left hand")) == {
        "unknown": "The prompt was not recorded, so ours was used.",
        "repeat": 'The answer came back: "left hand".',
        "no_video": "Same answer without the video.",
        "few_frames": "Same answer with 1 frame.",
        "many_frames": "Same answer with 16 frames.",
        "interval": "Same answer on the interval only.",
        "mirrored": 'Still says "left hand" when mirrored (right for the mirrored clip).',
        "options": "Same answer with the options shuffled.",
    }
    assert [len(request.pictures) for request in server.requests] == [2, 0, 1, 16, 2, 2, 2]


def test_one_that_needs_more_frames_and_otherwise_keeps_to_a_letter(observe):
    seen = observe(lambda request: "B" if len(request.pictures) > 8 else "A")
    assert seen["many_frames"] == 'Says "right hand" with 16 frames (right).'
    assert seen["options"].startswith("Keeps the letter A with the options shuffled, which is now")


def test_an_answer_that_does_not_come_back_is_said_not_to(observe):
    seen = observe(lambda _: "neither hand")
    assert seen["repeat"] == 'The answer did not come back: now "neither hand" (wrong). The rest is compared with that.'


def test_another_model_is_a_stand_in_and_never_the_cause(observe):
    seen = observe(lambda _: "left hand", model="other")
    assert seen["stand_in"] == "other is a stand-in: this is how it behaves, not what the original relied on."
    assert seen["repeat"] == 'The stand-in gives the same answer, "left hand".'


def test_an_open_answer_is_only_changed_or_unchanged_when_mirrored(observe):
    seen = observe(
        lambda request: "To rest" if request.pictures and request.pictures[0][-1, 0, 2] > 100 else "For fun",
        question="why",
    )
    assert seen["mirrored"] == 'Words it as "To rest" when mirrored (not scored).' and "options" not in seen


def test_a_step_that_fails_is_left_out_and_counted(observe):
    seen = observe(lambda request: (400, {"error": "too many pictures"}) if len(request.pictures) > 8 else "A")
    assert "many_frames" not in seen and seen["unfinished"] == "That is 6 of the 7 tries."


@pytest.mark.parametrize(
    ("reason", "words"), [("length", "was cut off"), ("content_filter", "was withheld by the service's filter")]
)
def test_replies_that_are_cut_off_or_withheld_are_not_the_same_answer(observe, reason, words):
    seen = observe(lambda request: "B" if len(request.pictures) > 8 else ended("A, but", reason))
    assert seen["repeat"] == f"The reply {words}, so nothing is compared with it."
    assert seen["no_video"] == f"The reply without the video {words}."
    assert seen["many_frames"] == 'Says "right hand" with 16 frames (right).'


def test_replies_that_name_no_option_keep_no_letter(observe):
    replies = iter(range(10))
    assert observe(lambda _: f"Hard to say, take {next(replies)}")["options"].startswith('Says "Hard to say')
