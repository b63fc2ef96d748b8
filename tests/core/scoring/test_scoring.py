"""How the rules' verdict and the other sources' add up to an answer's final verdict."""

import pytest

from cuelens.core.records import Finish, Kind, Option, Outcome, Question, Verdict, VerdictSource
from cuelens.core.scoring.verdicts import assess
from tests.support.reading import listed, scores

HANDS = tuple(map(Option, "ABCD", ["left hand", "right hand", "both hands", "neither hand"]))
QUESTION = Question("q", "Which hand?", Kind.CHOICE, HANDS, ("B",))


@pytest.mark.parametrize(
    ("reply", "given", "outcome", "source"),
    [
        ("B", [], "right", "rules"),
        ("B", [("recorded", "wrong")], "wrong", "recorded"),
        ("A", [("recorded", "wrong"), ("reviewer", "right")], "right", "reviewer"),
        ("A", [("judge", "right"), ("recorded", "unjudged")], "right", "judge"),
        ("B", [("judge", "judge_failed")], "right", "rules"),
        ("Hm", [("judge", "wrong"), ("judge", "right")], "right", "judge"),
        ("Hm", [("judge", "judge_failed")], "judge_failed", "judge"),
        ("Hm", [("recorded", "unjudged")], "unparsed", "rules"),
        ("I can't tell.", [], "refused", "rules"),
        (" ", [], "missing", "rules"),
    ],
)
def test_the_final_verdict(reply, given, outcome, source):
    final = assess(QUESTION, reply, [Verdict(VerdictSource(s), Outcome(o)) for s, o in given]).final
    assert (final.outcome, final.source) == (outcome, source)


def test_our_rules_outrank_a_derived_verdict_which_stays_as_recorded():
    assessment = assess(QUESTION, "B", [Verdict(VerdictSource.RECORDED, Outcome.WRONG, derived=True)])
    assert (assessment.outcome("final"), assessment.outcome("recorded")) == ("right", "wrong")


def test_options_with_the_same_text_are_equally_right():
    twins = Question("q", "?", Kind.CHOICE, tuple(map(Option, "ABC", ["left", "right", "Left."])), ("A",))
    assert [assess(twins, reply).final.outcome for reply in "ABC"] == ["right", "wrong", "right"]


@pytest.mark.parametrize(
    ("reply", "outcome"), [("not sarcastic", "unparsed"), ("I can't tell if it is sarcastic.", "refused")]
)
def test_the_authors_rule_gives_no_final_credit_for_a_denial_or_a_refusal(reply, outcome):
    labels = tuple(Option(label, label) for label in ("sincere", "sarcastic"))
    derived = Verdict(VerdictSource.RECORDED, Outcome.RIGHT, reading="sarcastic", derived=True)
    assessment = assess(Question("q", "Tone?", Kind.LABEL, labels, ("sarcastic",)), reply, [derived])
    assert (assessment.outcome("recorded"), assessment.outcome("final"), assessment.reading) == ("right", outcome, None)
    missed = [derived._replace(outcome=Outcome.WRONG)]
    assessment = assess(Question("q", "Tone?", Kind.LABEL, labels, ("sincere",)), reply, missed)
    assert (assessment.outcome("final"), assessment.said("final")) == ("wrong", None)
    assert assessment.said("recorded") == "sarcastic"


@pytest.mark.parametrize(
    ("finish", "outcome"),
    [(None, "right"), (Finish.STOP, "right"), (Finish.LENGTH, "unparsed"), (Finish.FILTER, "refused")],
)
def test_only_a_reply_that_the_model_ended_is_scored(finish, outcome):
    question = Question("q", "Which hand?", Kind.CHOICE, (Option("A", "left"), Option("B", "right")), ("A",))
    assert assess(question, "A", finish=finish).final.outcome == outcome


@pytest.mark.parametrize(
    "text", ["Which parts move? Select all that apply.", "Put the steps in order.", "Which two does he use?"]
)
def test_one_of_several_options_that_are_all_needed_is_wrong(study_of, text):
    rows = [(1, text, "A"), (2, text, "A and B"), (3, "What does he lift in order to drink?", "A")]
    table = "".join(f"{number},{asked},cup,mug,hat,A | B,{reply}\n" for number, asked, reply in rows)
    path = study_of({"m.csv": "id,question,A,B,C,answer,response\n" + table})
    assert listed(path, "verdict") == [("wrong",), ("right",), ("right",)]
    assert scores(path)[0]["correct"] == 2
