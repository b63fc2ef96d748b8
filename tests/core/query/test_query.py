"""Which questions each term of the query language selects, and what the query bar completes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelens.core.errors import CueLensError
from cuelens.core.query.language import completions, select
from cuelens.core.query.syntax import Term, parse, quote, unfinished
from cuelens.core.study import Study

IDS = ["count", "hand", "tone", "why"]


@pytest.fixture
def catalog(sample):
    with Study(sample) as study:
        yield study.catalog


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "count hand tone why"),
        ("SQUATS how", "count"),
        ('"is the tone"', "tone"),
        ("tone", "tone"),
        ("-squat", "tone why"),
        ('task:"hand use"', "hand"),
        ("task:“Hand Use”,Tone", "hand tone"),
        ("task:*t* -task:Tone", "count why"),
        ("id:sample/tone,why dataset:sample", "tone why"),
        ("difficulty:2..3", "count tone"),
        ("difficulty:2-3", "count tone"),
        ("difficulty:>2", "count why"),
        ("difficulty:<=2", "hand tone"),
        ("start:2", "hand"),
        ('start:""', "why"),
        ("clip:talk", "tone why"),
        ("ref:B,joy", "count tone"),
        ('ref:"neither hand"', "hand"),
        ("said:blind=A", "count"),
        ('said:alpha="left hand"', "hand"),
        ("said:any=anger", "tone"),
        ("right:alpha", "count tone"),
        ("wrong:blind", "count hand tone"),
        ("right:any", "count hand tone why"),
        ("wrong:any -right:alp", "hand"),
        ("wrong:all", ""),
        ("right:humans", "count"),
        ("wrong:humans", ""),
        ("is:suspect", "hand why"),
        ("is:misread", "hand"),
        ("is:refused", "hand"),
        ("is:missing,label", "tone why"),
        ("is:unreviewed is:choice", "count hand"),
        ("tag:x", ""),
    ],
)
def test_what_a_query_selects(catalog, query, expected):
    assert [IDS[row - 1] for row in select(catalog, query)] == expected.split()


def test_right_and_wrong_follow_the_chosen_verdicts(catalog):
    assert select(catalog, "wrong:all", "rules").tolist() == [2]
    assert select(catalog, "right:all", "recorded").tolist() == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('task:"Hand', "never closed"),
        ("tusk:x", 'no field "tusk".*difficulty'),
        ("task:", "needs a value"),
        ("is:odd", "unreviewed"),
        ("wrong:gamma", 'no run "gamma"'),
        ("wrong:p", "several runs"),
        ("said:alpha", "RUN=B"),
    ],
)
def test_a_bad_query_says_how_to_mend_it(catalog, query, message):
    with pytest.raises(CueLensError, match=message):
        select(catalog, query)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("diff", ["difficulty:"]),
        ('squat -task:Tone,"Hand ', ['squat -task:Tone,"Hand Use"']),
        ("wrong:al", ["wrong:all", "wrong:alpha"]),
        ("said:blind=j", ["said:blind=joy"]),
        ("squat ", []),
    ],
)
def test_completions_finish_the_last_term(catalog, typed, offered):
    assert completions(catalog, typed) == offered


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('ab ",:-=é', min_size=1), min_size=1, max_size=3), st.booleans())
def test_any_quoted_values_parse_back_and_every_prefix_can_be_completed(values, negated):
    query = "-" * negated + "task:" + ",".join(map(quote, values))
    assert parse(query) == [Term("task", tuple(values), negated)]
    assert all(query.startswith(unfinished(query[:length])[0]) for length in range(len(query)))
