"""Which samples and verdicts count for the corrected accuracy."""

import numpy as np
import pytest

from cuelens.core.analysis import analyse
from cuelens.core.analysis.judge_check import plan_check
from cuelens.core.analysis.sampling import SampleRequest, draw_sample, freeze_as_set
from cuelens.core.importing import import_files
from cuelens.core.records import Outcome
from cuelens.core.review import blind, changes
from cuelens.core.study import Study
from tests.support.reviewing import do, revise, stored

HEADER = "id,task,question,answer,response,correct\n"


def rows(numbers):
    """The file's judge accepts half of the replies. A person would accept half of those: the ones that say "true"."""
    return HEADER + "".join(
        f"q{n},t{n % 3},Why {n}?,Rest,{'false' if n % 4 else 'true'} {n},{n % 2 == 0}\n" for n in numbers
    )


@pytest.fixture
def study(tmp_path, write):
    import_files(tmp_path / "s.cuelens", [write("alpha.csv", rows(range(200)))])
    with Study(tmp_path / "s.cuelens") as opened:
        yield opened


def judge(study, targets, change=lambda *given: changes.blind_verdict(*given, 1.0), author="tester"):
    made = []
    for target in targets:
        question = stored(study, "/".join(target.key))
        for answer in blind.answers_to_judge(study, question.row, "nobody", [target] if target.run else None, None):
            made.append(change(question, answer, Outcome.RIGHT if "true" in answer.response else Outcome.WRONG))
    do(study, *made, author=author)


def start_check(study, size):
    check = plan_check(study, "", size)
    do(study, check.change)
    return check.answers


def freeze(study, request):
    members = draw_sample(study, request).members
    do(study, freeze_as_set(study.catalog, "drawn", members, request))
    return members


def figures(study, **request):
    (entry,) = analyse(study, "corrected", **request)["corrected"] or [None]
    return entry


def test_a_judged_sample_corrects_the_judge_and_a_larger_one_goes_on_from_it(study):
    assert figures(study) is None
    first = start_check(study, 40)
    assert (figures(study)["accuracy"], figures(study)["to_judge"]) == (None, 40)
    judge(study, first)
    before = figures(study)
    assert before["uncorrected"] == 0.5 and before["accuracy"] == pytest.approx(0.5 - before["disagree"] / 40)
    assert before["ci"][0] < 0.25 < before["ci"][1] and plan_check(study, "", 40).change is None
    larger = start_check(study, 200)
    assert larger[:40] == first and figures(study) == before | {"set": "check2", "to_judge": 160}
    judge(study, larger[40:])
    assert figures(study)["accuracy"] == pytest.approx(0.25)


def test_verdicts_that_were_not_blind_neither_count_nor_mend_the_sample(study):
    sample = start_check(study, 40)
    judge(study, sample, changes.verdict)
    assert figures(study)["judged"] == 0
    judge(study, sample, author="colleague")
    assert figures(study)["uncorrected"] == 0.5 and figures(study)["disagree"] > 0


@pytest.mark.parametrize(
    "drawn",
    [
        SampleRequest(30, "right:alpha", "answers"),
        SampleRequest(30, of="wrong"),
        SampleRequest(30, "task:t1"),
        SampleRequest(30, "", "answers", by="task", equal=True),
    ],
)
def test_a_sample_that_is_not_simply_random_does_not_count(study, drawn):
    judge(study, freeze(study, drawn))
    assert figures(study) is None


def test_a_sample_of_questions_counts_for_the_questions_that_it_was_drawn_from(study):
    judge(study, freeze(study, SampleRequest(30, "task:t1", seed=4)))
    assert (figures(study, where="task:t1")["judged"], figures(study, where="task:t1")["total"]) == (30, 67)


def test_blind_verdicts_outside_the_sample_or_its_order_do_not_count(study):
    sample = start_check(study, 60)
    judge(study, sample[:20])
    before = figures(study)
    judge(study, [sample[50], *plan_check(study, "", 100).answers[60:]])
    assert figures(study) == before | {"to_judge": 39}


def test_a_skipped_answer_or_a_lapsed_verdict_could_go_either_way(study):
    sample = start_check(study, 40)
    judge(study, sample[:5] + sample[6:])
    skipping = figures(study)
    judge(study, [sample[5]])
    whole = figures(study)
    assert skipping["judged"] == 39 and np.ptp(skipping["ci"]) > np.ptp(whole["ci"]) + 0.01
    revise(study, sample[5].question, references=("Sleep",))
    assert (figures(study)["judged"], figures(study)["to_judge"]) == (39, 1)


def test_answers_that_come_later_need_a_new_draw_which_keeps_the_verdicts(study, write, tmp_path):
    judge(study, start_check(study, 40))
    import_files(study.path, [write("alpha.csv", rows(range(400)))])
    assert figures(study) is None
    start_check(study, 40)
    assert figures(study)["total"] == 400 and 0 < figures(study)["to_judge"] < 40


@pytest.mark.parametrize("of", ["questions", "answers"])
def test_repeats_share_their_questions_weight(tmp_path, write, of):
    lines = [f"q{n},{r},Why {n}?,Rest,{n % 2 == 0} {r},true".lower() for n in range(8) for r in range(1 + 2 * (n % 2))]
    table = write("alpha.csv", "\n".join(["id,repeat,question,answer,response,correct", *lines]))
    import_files(tmp_path / "s.cuelens", [table])
    with Study(tmp_path / "s.cuelens") as study:
        judge(study, freeze(study, SampleRequest(16, of=of)))
        assert (figures(study)["judged"], figures(study)["accuracy"]) == (16, pytest.approx(0.5))
