"""What a reviewer can do, each as the changes that `steps.commit` stores."""

import sqlite3
import string
from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import uuid4

from ...resources import load_json
from ..errors import CueLensError
from ..records import Kind, Option, Outcome, Question, Source, Status
from ..scoring.verdicts import assess
from ..study import marks, questions
from ..study.answers import Answer, target_of, verdict_basis
from ..study.edits import Act, Change, Target
from ..study.questions import Stored
from ..text import fold

Span = tuple[float, float]  # clip time; a moment has one time twice


def verdict(stored: Stored, answer: Answer, outcome: Outcome | None) -> Change:
    value = outcome and {"outcome": outcome, "reason": "", "basis": verdict_basis(stored, answer)}
    return Change(Act.VERDICT, target_of(stored.question, answer), "", value)


def blind_verdict(stored: Stored, answer: Answer, outcome: Outcome, seconds: float) -> Change:
    value = {"outcome": outcome, "basis": verdict_basis(stored, answer), "seconds": round(seconds, 1)}
    return Change(Act.BLIND, target_of(stored.question, answer), "", value)


def held_right(question: Question, answer: Answer, author: str) -> bool | None:
    """What a reviewer upholds or overturns: the verdict without their own. None where nothing has judged it."""
    others = [
        verdict
        for verdict in reversed(answer.assessment.verdicts)
        if verdict.source is not Source.RULES and (verdict.source, verdict.author) != (Source.REVIEWER, author)
    ]
    stale = answer.assessment.outcome(Source.RULES) is Outcome.STALE
    outcome = assess(question, answer.response, others, stale, answer.shown, answer.finish).final.outcome
    return None if outcome in (Outcome.UNJUDGED, Outcome.JUDGE_FAILED, Outcome.STALE) else outcome is Outcome.RIGHT


def tag(target: Target, name: str, given: bool = True) -> Change:
    return Change(Act.TAG, target, checked_name(name, "A tag"), given or None)


def note(target: Target, text: str, span: Span | None = None) -> Change:
    """A reviewer has one note for each moment or span of a target, and one with no time. Empty text withdraws it."""
    if span is None:
        return Change(Act.NOTE, target, "", {"text": text} if text else None)
    start, end = (round(seconds, 3) for seconds in sorted(span))
    return Change(Act.NOTE, target, f"{start:.3f}-{end:.3f}", {"text": text, "span": [start, end]} if text else None)


def star(question: Question, runs: Sequence[str] | None) -> Change:
    """`runs` are the uids of those to show with it. None takes the star away."""
    return Change(Act.STAR, target_of(question), "", None if runs is None else {"runs": list(runs)})


def status(question: Question, new: Status) -> Change:
    return Change(Act.QUESTION, target_of(question), "status", new or None)


def revision(db: sqlite3.Connection, row: int, new: Question) -> list[Change]:
    """Only the parts that differ, so that two reviewers' changes to other parts of a question both hold."""
    check(new)
    imported, now = (_parts(questions.load(db, [row], imported=own)[row].question) for own in (True, False))
    return [
        Change(Act.QUESTION, target_of(new), name, None if value == imported[name] else value)
        for name, value in _parts(new).items()
        if value != now[name]
    ]


def addition(db: sqlite3.Connection, new: Question, clip: int | None) -> Change:
    """A question for the dataset of `new`, under an id that no other copy of the study will give."""
    check(new)
    key = db.execute("SELECT key FROM clips WHERE id = ?", (clip,)).fetchone()
    value = _parts(new) | {"task": new.task, "group": new.group, "clip": key and key[0]}
    return Change(Act.QUESTION, Target(new.dataset, f"added-{uuid4().hex[:8]}"), "added", value)


def own_answer(stored: Stored, response: str, seconds: float | None = None, blind: bool = False) -> Change:
    asked = {"wording": stored.wording, "interval": [stored.question.start, stored.question.end]}
    value = {"response": response, "blind": blind, "seconds": seconds and round(seconds, 1), **asked}
    return Change(Act.ANSWER, target_of(stored.question), uuid4().hex[:12], value)


def with_option(question: Question, text: str) -> Question:
    """With a reply as one more option. An open question's reference becomes an option beside it."""
    text = " ".join(text.split())
    texts = [own for _, own in question.options] or list(question.references[:1])
    if not text:
        raise CueLensError("The reply is empty, so it cannot be an option.")
    if fold(text) in map(fold, texts):
        raise CueLensError(f"“{text[:80]}” is {'an option' if question.options else 'the reference'} already.")
    if question.kind is Kind.LABEL:
        return replace(question, options=(*question.options, Option(text, text)))
    if question.options:
        free = [key for key in string.ascii_uppercase if question.option_text(key) is None]
        if not free:
            raise CueLensError("A question can have 26 options at most.")
        return replace(question, options=(*question.options, Option(free[0], text)))
    ordered = sorted([*texts, text], key=questions.digest)  # so that the reference is not always A
    options = tuple(map(Option, string.ascii_uppercase, ordered))
    return replace(
        question, kind=Kind.CHOICE, options=options, references=tuple(key for key, own in options if own != text)
    )


def check(question: Question) -> None:
    keys = [key for key, _ in question.options]
    if not (question.text.strip() or question.options):
        raise CueLensError("The question needs its text.")
    if question.kind is not Kind.OPEN and len(keys) < 2:
        raise CueLensError("A question with options needs at least two.")
    if len(set(keys)) < len(keys):
        raise CueLensError("Two options have one name.")
    if question.start is not None and question.end is not None and question.end < question.start:
        raise CueLensError("The interval ends before it starts.")


def error_types(db: sqlite3.Connection) -> list[str]:
    own = marks.named(db, Act.TYPES).get("")
    return list(load_json("benchmarks/soma.json")["error_types"] if own is None else own)


def set_error_types(names: Iterable[str]) -> Change:
    distinct = {fold(name): " ".join(name.split()) for name in names if name.strip()}
    return Change(Act.TYPES, Target(), "", list(distinct.values()))


def saved_query(name: str, query: str | None) -> Change:
    return Change(Act.QUERY, Target(), checked_name(name, "A saved query"), query)


def checked_name(name: str, what: str) -> str:
    if not name.strip():
        raise CueLensError(f"{what} needs a name.")
    return name.strip()


def _parts(question: Question) -> dict[str, object]:
    return {
        "wording": {"text": question.text, "kind": question.kind, "options": list(map(list, question.options))},
        "references": list(question.references),
        "interval": [question.start, question.end],
    }
