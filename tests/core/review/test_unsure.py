"""A judge's doubt is kept, found by a query, and settled by a reviewer's verdict."""

from cuelens.core.merge.merging import merge
from cuelens.core.query import language
from cuelens.core.records import Outcome
from cuelens.core.review import changes
from cuelens.core.study import Study
from tests.core.merge.test_merging import copy_of
from tests.support.reviewing import answer_of, do, judge_unsurely, revise, stored


def unsure_ids(study):
    return [stored(study, int(row)).question.id for row in language.select(study.catalog, "is:unsure")]


def test_an_answer_is_unsure_until_a_reviewer_judges_it(study):
    assert unsure_ids(study) == []
    judge_unsurely(study, "why", "alpha")
    assert unsure_ids(study) == ["why"]
    do(study, changes.verdict(stored(study, "why"), answer_of(study, "why", "alpha"), Outcome.WRONG))
    assert unsure_ids(study) == []


def test_doubt_goes_with_a_verdict_that_is_retired(study):
    judge_unsurely(study, "why", "alpha")
    revise(study, "why", references=("To eat",))
    assert unsure_ids(study) == []


def test_a_merge_brings_the_doubt_along(sample):
    copy = copy_of(sample, "judged")
    with Study(copy) as study:
        judge_unsurely(study, "why", "alpha")
    with Study(sample) as study:
        merge(study, [copy])
        assert unsure_ids(study) == ["why"]
