"""What is put to a person who answers or judges blind, and what counts as blind."""

import numpy as np

from cuelens.core.answer import target_of
from cuelens.core.records import Outcome, Status
from cuelens.core.review import blind, changes
from cuelens.core.review.marking import mark
from tests.support.reviewing import answer_as, answer_of, do, revise, stored, undo


def test_dropped_questions_are_left_out_and_seen_ones_come_last(study):
    mark(study, [2], status=Status.DROPPED)
    order = blind.shuffled_rows(study.catalog, np.arange(1, 5), "tester", "answer", set())
    assert sorted(order) == [1, 3, 4]
    assert blind.shuffled_rows(study.catalog, np.arange(1, 5), "tester", "answer", {order[0]}) == order[1:] + order[:1]


def test_a_question_is_asked_again_once_its_answer_is_stale(study):
    assert blind.answered_rows(study.catalog, "tester") == set()
    answer_as(study, "tester", "count", "B")
    assert blind.answered_rows(study.catalog, "tester") == {1}
    revise(study, "count", start=1.0)
    assert blind.answered_rows(study.catalog, "tester") == set()


def test_a_question_that_was_seen_or_ever_reviewed_is_not_answered_blind(study):
    question = stored(study, "count")
    assert blind.is_unseen(study, question, "tester", set()) and not blind.is_unseen(study, question, "tester", {1})
    mark(study, [1], tags=["dark"])
    undo(study)
    assert not blind.is_unseen(study, question, "tester", set()) and blind.is_unseen(study, question, "other", set())


def test_the_answers_to_judge_are_the_sampled_or_the_pinned_that_have_no_blind_verdict_yet(study):
    def runs(sampled=None, pinned=None):
        return {answer.run.name for answer in blind.answers_to_judge(study, 1, "tester", sampled, pinned)}

    question, alpha = stored(study, "count"), answer_of(study, "count", "alpha")
    assert runs() == {"alpha", "blind", "judged"} and runs(pinned={alpha.run.uid}) == {"alpha"}
    assert runs(sampled=[target_of(question.question, answer_of(study, "count", "p1"))]) == {"p1"}
    do(study, changes.blind_verdict(question, alpha, Outcome.RIGHT, 1.0))
    assert runs() == {"blind", "judged"}
