"""The summary of a case: its tally, its score, its stretch and the excerpt of a reply."""

from dataclasses import replace
from itertools import product

import pytest

from cuelens.core.answer_words import asked_words, headline
from cuelens.core.cases import CaseScore, CaseSummary, slides_for, summarise
from cuelens.core.query.outcomes import OUTCOMES
from cuelens.core.records import Clip, Outcome, Question, Shown, Turn
from cuelens.core.reply_excerpts import ReplyExcerpt
from cuelens.core.study import Study
from cuelens.core.tracks.turns import turns_within
from tests.support.cases import answer, write_unanswered


@pytest.fixture
def study(tmp_path):
    with Study(write_unanswered(tmp_path)) as study:
        yield study


def summary(study, key="mixed"):
    return summarise(study, slides_for(study, [study.catalog.find_question(key)]))[0]


@pytest.mark.parametrize(
    ("replies", "outcome", "shown", "counted", "words"),
    [
        ("BAAAA", "right", "A", "A. left", "4 of 5 repeats right"),
        ("ACBBB", "wrong", "B", "B. right", "1 of 5 repeats right"),
        ("BBBB ", "wrong", "B", "B. right", "0 of 5 repeats right, 1 unscored"),
        ("A  ", "right", "A", "A. left", "1 of 3 repeats right, 2 unscored"),
        ("AB", "wrong", "B", "Repeats differ", "1 of 2 repeats right"),
        ("AABC", "wrong", "B", "Repeats differ", "2 of 4 repeats right"),
        ("??A", "unparsed", "?", "No option read", "1 of 3 repeats right, 2 unscored"),
        ("  ", "missing", " ", None, "2 repeats unscored"),
    ],
)
def test_a_run_with_repeats_counts_once_by_its_majority(study, replies, outcome, shown, counted, words):
    answer(study, "run", "mixed", *replies)
    case = summary(study)
    (model,) = case.models
    assert (model.outcome, model.answer.response, model.repeats_words) == (outcome, shown, words)
    assert [choice.words for choice in case.tally(8)[0] if choice.runs] == ([counted] if counted else [])


def test_the_list_and_the_queries_add_up_repeats_as_the_summary_does(study):
    for number, replies in enumerate(product(["A", "B", "", "?"], repeat=3)):
        answer(study, f"run {number}.", "mixed", *replies)
    models = summary(study).models
    codes = study.catalog.codes([model.run for model in models], "final")[:, 0]
    assert [OUTCOMES[code] for code in codes] == [model.outcome for model in models]
    for model in models[::5]:
        assert bool(study.rows(where=f'right:"{model.run.name}"')) == (model.outcome is Outcome.RIGHT)


def test_nothing_judged_is_never_none_right():
    assert CaseScore.of([Outcome.UNJUDGED, Outcome.STALE]).words() == "2 unscored"
    assert CaseScore.of([Outcome.UNJUDGED]).words("other run") == "1 other run unscored"
    assert CaseScore.of([Outcome.WRONG, Outcome.MISSING]).words() == "0 of 2 right, 1 unscored"
    assert CaseScore.of([]).words() == ""


def test_a_reply_says_how_it_ended_and_how_it_was_asked(study):
    answer(study, "a", "mixed", "B", fields={"finish": "length"})
    answer(study, "b", "mixed", "", fields={"finish": "content_filter"})
    answer(study, "c", "mixed", "A", shown=Shown(("B", "C", "A")))
    answer(study, "d", "mixed", "B", shown=Shown(mirrored=True))
    case = summary(study)
    assert [(headline(case.question, m.answer), asked_words(case.question, m.answer)) for m in case.models] == [
        ("Unparsed (cut off)", ""),
        ("Refused (filtered)", ""),
        ("Wrong: B. right", "options shuffled, so its A is B"),
        ("Right: B. right", "judged for the mirrored clip"),
    ]


def test_a_long_reply_is_cut_around_the_words_that_were_read_or_else_keeps_both_ends(study):
    answer(study, "a", "mixed", "Let me look. " * 90 + "The answer is B. " + "That is all. " * 90)
    answer(study, "a", "open", "At first " + "and on " * 900 + "to greet")
    read = ReplyExcerpt.of(summary(study).models[0].answer).shortened(60)
    assert [part.text for part in read if part.is_marked] == ["B"]
    assert (read[0].is_gap, read[-1].is_gap) == (True, True)
    start, gap, end = ReplyExcerpt.of(summary(study, "open").models[0].answer).shortened(60)
    assert (start.text[:8], gap.is_gap, end.text[-8:]) == ("At first", True, "to greet")
    assert len(start.text + end.text) <= 60


@pytest.mark.parametrize(
    ("start", "end", "duration", "stretch"),
    [
        (None, None, 20, (0, 20)),
        (5, 6, 20, (3.5, 7.5)),
        (1, 30, 20, (0, 20)),
        (130, 135, 120, None),
        (130, 135, 5.1, (0, 5.1)),  # the clip has been cut to the interval
    ],
)
def test_the_stretch_is_the_interval_with_some_context_within_the_clip(start, end, duration, stretch):
    assert CaseSummary(1, Question("q", "", start=start, end=end), None).stretch(duration) == stretch


def test_speech_that_crosses_the_edge_of_a_stretch_is_cut_there():
    turns = [Turn(0, 2, "A", "before"), Turn(0, 10, "A", "aaaa bbbb cccc dddd eeee"), Turn(4, 5, "B", "inside")]
    assert turns_within(turns, (4.5, 5.5)) == [Turn(4.5, 5.5, "A", "… cccc …"), Turn(4.5, 5, "B", "inside")]


def test_speech_that_overruns_a_whole_recording_is_kept_but_not_what_follows_a_window():
    turn = Turn(0, 10, "A", "aaaa bbbb cccc dddd eeee")
    case = CaseSummary(1, Question("q", ""), Clip(1, "clip", ()))
    assert case.speech([turn], 3) == [turn]
    window = replace(case, clip=replace(case.clip, duration=3))
    assert window.speech([turn], 3) == [Turn(0, 3, "A", "aaaa bbbb …")]


@pytest.mark.parametrize(
    ("columns", "rows", "words"),
    [
        ("correct", ("3", "5"), "Wrong (3 of 5)"),
        ("correct,gpt_score", ("yes,4", "no,5"), "Right (4 of 5)"),
        ("correct,gpt_score", ("yes,4", "no,1"), "Right"),  # the scale is not known
    ],
)
def test_a_mark_is_shown_with_its_scale(study_of, columns, rows, words):
    lines = [f"{number},Why {number}?,To rest,For fun,{marks}" for number, marks in enumerate(rows)]
    with Study(study_of({"m.csv": "\n".join([f"id,question,answer,response,{columns}", *lines])})) as study:
        (case,) = summarise(study, slides_for(study, [1]))
        assert headline(case.question, case.models[0].answer) == words and study.score()[0]["mean_mark"] > 1
