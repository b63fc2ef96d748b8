"""Which questions `reply:` and `reason:` select."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelens.core.errors import CueLensError
from cuelens.core.query.language import completions, select
from cuelens.core.query.reply_terms import holds_phrase, reply_term
from cuelens.core.query.words import WordIndex, words_of
from cuelens.core.records import Outcome, Reply, Verdict, VerdictSource
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from cuelens.core.study.answer_writing import NewAnswer, add_answer, add_verdict
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.replies import StoredTexts
from cuelens.core.study.tries import add_try

QUESTIONS = "id,question,answer\n" + "".join(f"{name},What is in the still image?,a cat\n" for name in "abcd")
ANSWERS = """id,model,response,correct,explanation
a,qwen,"A STILL
**image**, so x=3.",false,It invents a dog
b,qwen,Still images of distilled water,false,Too vague
c,qwen,Die STRAẞE ist leer; 这是静止图像,true,
a,my run,I can’t tell,false,Too vague
b,my run,The man's still image,false,
d,temp=0.7,A still image,false,
c,"big, slow",A still image,false,
"""


@pytest.fixture
def study(study_of):
    with Study(study_of({"questions.csv": QUESTIONS, "answers.csv": ANSWERS})) as study:
        yield study


def found(study, query):
    return "".join("abcd"[row - 1] for row in select(study.catalog, query))


def test_replies_are_found_by_whole_words_in_any_case_and_by_run(study):
    expected = {
        'reply:"still image"': "abcd",
        'reply:qwen="still image"': "a",
        '-reply:QW="Still Image"': "bcd",
        "reply:till": "",
        "reply:qwen=images,strasse": "bc",
        'reply:qwen=water,"my run"="can\'t"': "ab",
        "reply:静止": "c",
        "reply:man": "b",
        "reply:can": "",
        'reply:"my run"="still image"': "b",
        'reply:"my run=still image"': "b",
        'reply:temp=0.7="still image"': "d",
        'reply:"temp=0.7"=still': "d",
        'reply:"big, slow"=still': "c",
        'reply:"x=3"': "a",
        'reply:qwen="x = 3"': "a",
        "reply:qwen=x=3": "a",
        "reply:all=still": "bd",
        "reply:any=tell": "a",
        "reply:humans=still": "",
        "reason:vague": "ab",
        "reason:qwen=vague": "b",
        "reason:still": "",
    }
    assert {query: found(study, query) for query in expected} == expected


def test_a_written_term_finds_its_run_whatever_the_name(study):
    terms = {run.name: reply_term("reply", [run], [("still", "image"), ("can't",)]) for run in study.catalog.runs}
    assert {name: found(study, term) for name, term in terms.items()} == {
        "qwen": "a",
        "my run": "ab",
        "temp=0.7": "d",
        "big, slow": "c",
    }


def test_mistakes_are_explained(study):
    for query, message in {
        "reply:nobody=still": 'There is no run "nobody".*quotation marks',
        "reply:qwen=": "needs words",
        'reply:"?"': "needs words",
        "reply:=still": "needs a run",
        "reply:imag*": "whole words",
    }.items():
        with pytest.raises(CueLensError, match=message):
            select(study.catalog, query)


def test_only_the_reply_that_counts_is_searched(study):
    qwen = study.catalog.find_run("qwen")
    assert found(study, "reply:qwen=water") == found(study, "reason:qwen=vague") == "b"
    add_try(study, next(AnswerReader(study.db, [1]).answers(qwen)), NewAnswer(1, 0, Reply("water")), {})
    add_answer(study, qwen, NewAnswer(2, 0, Reply("A kettle")))
    assert found(study, "reply:qwen=water") == found(study, "reason:qwen=vague") == ""
    assert found(study, "reply:kettle") == "b"
    for reason in ("No cat is named", "A kettle is no animal"):
        answer = next(AnswerReader(study.db, [2]).answers(qwen))
        add_verdict(study, answer, answer.revision, Verdict(VerdictSource.JUDGE, Outcome.WRONG, "j", reason=reason))
    assert (found(study, "reason:cat"), found(study, "reason:animal")) == ("", "b")


def test_a_review_does_not_make_the_replies_be_read_again(study, monkeypatch):
    assert found(study, "reply:water") == "b"
    mark(study, [2], study.catalog.find_run("qwen"), verdict=Outcome.RIGHT, author="me")
    monkeypatch.delattr(StoredTexts, "candidates")
    assert found(study, "reply:water right:qwen") == "b"


def test_completions_offer_runs_and_never_words_of_replies(study):
    assert "reply:" in completions(study.catalog, "rep")
    assert completions(study.catalog, "wrong:any reply:my") == ['wrong:any reply:"my run"=']
    assert completions(study.catalog, "reason:te") == ['reason:"temp=0.7"=']
    assert completions(study.catalog, "reply:sti") == completions(study.catalog, "reply:qwen=") == []


def test_an_imported_column_of_the_same_name_wins_unless_a_run_is_named(study_of):
    questions = "id,question,answer,reason\na,Why?,so,causal\nb,How?,so,other\n"
    with Study(study_of({"q.csv": questions, "one.csv": "id,response,correct,explanation\nb,no,0,causal\n"})) as study:
        assert (found(study, "reason:causal"), found(study, "reason:one=causal")) == ("a", "b")
        assert found(study, "term.reason:causal") == "b"


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text("aAs'’ _.\nß图", max_size=14), st.text("as' 图", min_size=1, max_size=5))
def test_the_quick_search_agrees_with_splitting_the_whole_text(text, phrase):
    if words := tuple(words_of(phrase)):
        assert holds_phrase(text, words) == WordIndex([text]).containing(phrase)[0]
