"""RULES_VERSION must rise whenever the rules read, score or audit a reply differently.

rules_corpus.json holds made-up questions and replies for every rule. rules_phrases.txt holds a match for each
alternative in the rules' patterns, and each is tried in several sentences. A new phrase in a pattern is seen only once
it is added there.
"""

import hashlib
import json
from itertools import product
from pathlib import Path

from cuelens.core.records import AS_IT_IS, Finish, Kind, Option, Outcome, Question, Shown, Verdict, VerdictSource
from cuelens.core.scoring.checks import assessment_flags, reply_flags
from cuelens.core.scoring.rules_version import RULES_DIGEST, RULES_VERSION
from cuelens.core.scoring.verdicts import VERDICT_SOURCES, assess

from . import test_kinds
from .test_numerals import SPELLINGS, number_question
from .test_other_languages import REPLIES

CORPUS = json.loads(Path(__file__).with_name("rules_corpus.json").read_text(encoding="utf-8"))
PHRASES = Path(__file__).with_name("rules_phrases.txt").read_text(encoding="utf-8").splitlines()
SENTENCES = ["Well, {} right hand.", "Well, right hand {}.", "Left hand. {} B", "She jumps 2 {} and 3 times."]
GIVEN = [
    Verdict(VerdictSource.RECORDED, Outcome.RIGHT),
    Verdict(VerdictSource.RECORDED, Outcome.WRONG, reading="B: right hand"),
    Verdict(VerdictSource.RECORDED, Outcome.RIGHT, reading="A", derived=True),
    Verdict(VerdictSource.RECORDED, Outcome.RIGHT, fault="it was picked at random"),
    Verdict(VerdictSource.JUDGE, Outcome.JUDGE_FAILED),
    Verdict(VerdictSource.JUDGE, Outcome.WRONG),
    Verdict(VerdictSource.REVIEWER, Outcome.RIGHT),
    Verdict(VerdictSource.REVIEWER, Outcome.WRONG),
    Verdict(VerdictSource.REVIEWER, Outcome.WRONG, retired=True),
    Verdict(VerdictSource.REVIEWER, Outcome.RIGHT, settles=True),
]
SHOWN = [AS_IT_IS, Shown(order=("B", "A")), Shown(mirrored=True), Shown(backwards=True)]


def question_of(text, options, kind="choice", references=1):
    texts = options.split(" | ")
    listed = tuple(map(Option, texts if kind == "label" else "ABCDEFGHIJKLMNOPQRSTUVWXYZ", texts))
    return Question("q", text, Kind(kind), listed, tuple(key for key, _ in listed[:references]))


def assessments():
    """Yields each reply's assessment on its own question and on three others; then the phrases'; then varied cases."""
    hands = question_of("Which hand opens the door?", "left hand | right hand")
    others = [
        hands,
        question_of("How many times does she jump?", "1 | 2 | 3 | 0"),
        question_of("What is the speaker's intent?", "thank | complain | agree | ask for help", "label"),
    ]
    for group in CORPUS:
        questions = [question_of(group["question"], group["options"], group["kind"]), *others]
        for reply, question in product(group["replies"], questions):
            yield assess(question, reply)
    for question, answers in test_kinds.REPLIES:
        yield from (assess(question, reply) for reply in answers)
    yield from (assess(number_question(text), reply) for text, reply, _ in SPELLINGS)
    for line in REPLIES.strip().split("\n"):
        yield assess(hands, line[2:])
    for phrase, sentence in product(PHRASES, SENTENCES):
        yield assess(others[1] if "jumps" in sentence else hands, sentence.format(phrase))
    for reply, older, newer in product(["A", "B", "Not the left hand.", "I cannot tell.", ""], GIVEN, GIVEN):
        yield assess(hands, reply, [older, newer])
    questions = [
        hands,
        question_of("Which way does the cart roll?", "up | down"),
        question_of("Which hand waves first?", "left | right"),
        question_of("What does the sign say?", "stop | go"),
        question_of("What colour is the cart?", "red | red"),
        question_of("Which parts move? Select all that apply.", "head | arms", "multi_select", references=2),
        question_of("Who waves?", "the man | the woman", references=0),
        Question("q", "Why does he wave?", references=("to greet her",)),
    ]
    for question, reply, shown, finish, stale in product(questions, "AB", SHOWN, [None, *Finish], [False, True]):
        yield assess(question, reply, stale=stale, shown=shown, finish=finish)


def digest():
    """Covers what a study stores. Reasons and spans are worked out when they are shown, and so are left out."""
    results = [reply_flags(reply) for group in CORPUS for reply in group["replies"]]
    for assessment in assessments():
        rules = assessment.by_source[VerdictSource.RULES]
        by_source = [(assessment.outcome(source), assessment.said(source)) for source in VERDICT_SOURCES]
        results.append(
            [by_source, rules.rival, rules.denied, rules.closeness, assessment.disputed, assessment_flags(assessment)]
        )
    return hashlib.sha256(json.dumps(results).encode()).hexdigest()[:16]


def test_the_rules_read_the_corpus_as_their_version_did():
    current = digest()
    version = int(RULES_DIGEST.partition("-")[0])
    assert f"{RULES_VERSION}-{current}" == RULES_DIGEST, (
        "Some reply is read, scored or audited differently. If that was not meant, undo the change. If it was, set "
        f'RULES_VERSION = {version + 1} and RULES_DIGEST = "{version + 1}-{current}" in core/scoring/rules_version.py, '
        "so that studies work their outcomes out again. If only this test or its corpus has changed, keep the version "
        f'and set RULES_DIGEST = "{version}-{current}".'
    )
