import random

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from cuelens.core.records import Kind, Option, Outcome, Question, Source, Verdict
from cuelens.core.scoring.metrics import accuracy_interval, label_metrics
from cuelens.core.scoring.verdicts import assess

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
    final = assess(QUESTION, reply, [Verdict(Source(s), Outcome(o)) for s, o in given]).final
    assert (final.outcome, final.source) == (outcome, source)


def test_our_rules_outrank_a_derived_verdict_which_stays_as_recorded():
    assessment = assess(QUESTION, "B", [Verdict(Source.RECORDED, Outcome.WRONG, derived=True)])
    assert (assessment.outcome("final"), assessment.outcome("recorded")) == ("right", "wrong")


def test_options_with_the_same_text_are_equally_right():
    twins = Question("q", "?", Kind.CHOICE, tuple(map(Option, "ABC", ["left", "right", "Left."])), ("A",))
    assert [assess(twins, reply).final.outcome for reply in "ABC"] == ["right", "wrong", "right"]


def test_the_interval_is_wilsons_and_widens_when_a_clips_questions_fail_together():
    right = np.repeat([1.0, 0.0, 1.0, 1.0, 0.0] * 4, 5)
    assert accuracy_interval(right, np.arange(100)) == pytest.approx(binomtest(60, 100).proportion_ci(method="wilson"))
    assert accuracy_interval(right, np.arange(100) // 5) == pytest.approx(
        binomtest(12, 20).proportion_ci(method="wilson")
    )


def test_label_figures_equal_scikit_learns():
    chance = random.Random(0)
    truth, said = (
        chance.choices("abcd", [5, 3, 1, 1], k=200),
        chance.choices(["a", "b", "c", "e", None], k=200),
    )
    macro, weighted = (
        precision_recall_fscore_support(
            truth, [x or "-" for x in said], labels=list("abcde"), average=way, zero_division=0
        )
        for way in ("macro", "weighted")
    )
    expected = {
        "precision": macro[0],
        "recall": macro[1],
        "f1": macro[2],
        "wp": weighted[0],
        "wf1": weighted[2],
    }
    assert label_metrics(truth, said) == pytest.approx(expected)
