"""What a reviewer can do, each as the changes that `steps.commit` stores."""

import sqlite3
import string
from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import uuid4

from cuelens.core.answer import Answer, target_of
from cuelens.core.errors import CueLensError
from cuelens.core.records import Change, EditAction, EditTarget, Kind, Option, Outcome, Question, Status, VerdictSource
from cuelens.core.scoring.verdicts import assess
from cuelens.core.stored_json import digest
from cuelens.core.study import edit_conflicts, questions
from cuelens.core.study.answers import verdict_basis
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text
from cuelens.resources import load_json

Span = tuple[float, float]  # clip time; a moment has one time twice


def verdict(stored: StoredQuestion, answer: Answer, outcome: Outcome | None) -> Change:
    value = outcome and {"outcome": outcome, "reason": "", "basis": verdict_basis(stored, answer)}
    return Change(EditAction.VERDICT, target_of(stored.question, answer), "", value)


def blind_verdict(stored: StoredQuestion, answer: Answer, outcome: Outcome, seconds: float) -> Change:
    value = {"outcome": outcome, "basis": verdict_basis(stored, answer), "seconds": round(seconds, 1)}
    return Change(EditAction.BLIND, target_of(stored.question, answer), "", value)


def is_right_without_reviewer(question: Question, answer: Answer, author: str) -> bool | None:
    """What a reviewer upholds or overturns: the verdict without their own. None where nothing has judged it."""
    others = [
        verdict
        for verdict in reversed(answer.assessment.verdicts)
        if verdict.source is not VerdictSource.RULES
        and (verdict.source, verdict.author) != (VerdictSource.REVIEWER, author)
    ]
    stale = answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE
    outcome = assess(question, answer.response, others, stale, answer.shown, answer.finish).final.outcome
    return None if outcome in (Outcome.UNJUDGED, Outcome.JUDGE_FAILED, Outcome.STALE) else outcome is Outcome.RIGHT


def tag(target: EditTarget, name: str, given: bool = True) -> Change:
    return Change(EditAction.TAG, target, checked_name(name, "A tag"), given or None)


def note(target: EditTarget, text: str, span: Span | None = None) -> Change:
    """A reviewer has one note for each moment or span of a target, and one with no time. Empty text withdraws it."""
    if span is None:
        return Change(EditAction.NOTE, target, "", {"text": text} if text else None)
    start, end = (round(seconds, 3) for seconds in sorted(span))
    return Change(
        EditAction.NOTE, target, f"{start:.3f}-{end:.3f}", {"text": text, "span": [start, end]} if text else None
    )


def star(question: Question, runs: Sequence[str] | None) -> Change:
    """`runs` are the uids of those to show with it. None takes the star away."""
    return Change(EditAction.STAR, target_of(question), "", None if runs is None else {"runs": list(runs)})


def status(question: Question, new: Status) -> Change:
    return Change(EditAction.QUESTION, target_of(question), "status", new or None)


def revision(db: sqlite3.Connection, row: int, new: Question) -> list[Change]:
    """Only the parts that differ, so that two reviewers' changes to other parts of a question both hold."""
    check_question(new)
    imported, now = (_parts(questions.load(db, [row], imported=own)[row].question) for own in (True, False))
    return [
        Change(EditAction.QUESTION, target_of(new), name, None if value == imported[name] else value)
        for name, value in _parts(new).items()
        if value != now[name]
    ]


def addition(db: sqlite3.Connection, new: Question, clip: int | None) -> Change:
    """A question for the dataset of `new`, under an id that no other copy of the study will give."""
    check_question(new)
    key = db.execute("SELECT key FROM clips WHERE id = ?", (clip,)).fetchone()
    value = _parts(new) | {"task": new.task, "group": new.group, "clip": key and key[0]}
    return Change(EditAction.QUESTION, EditTarget(new.dataset, f"added-{uuid4().hex[:8]}"), "added", value)


def person_answer(stored: StoredQuestion, response: str, seconds: float | None = None, blind: bool = False) -> Change:
    asked = {"wording": stored.wording, "interval": [stored.question.start, stored.question.end]}
    value = {"response": response, "blind": blind, "seconds": seconds and round(seconds, 1), **asked}
    return Change(EditAction.ANSWER, target_of(stored.question), uuid4().hex[:12], value)


def with_option(question: Question, text: str) -> Question:
    """With a reply as one more option. An open question's reference becomes an option beside it."""
    text = " ".join(text.split())
    texts = [own for _, own in question.options] or list(question.references[:1])
    if not text:
        raise CueLensError("The reply is empty, so it cannot be an option.")
    if fold_text(text) in map(fold_text, texts):
        raise CueLensError(f"“{text[:80]}” is {'an option' if question.options else 'the reference'} already.")
    if question.kind is Kind.LABEL:
        return replace(question, options=(*question.options, Option(text, text)))
    if question.options:
        free = [key for key in string.ascii_uppercase if question.option_text(key) is None]
        if not free:
            raise CueLensError("A question can have 26 options at most.")
        return replace(question, options=(*question.options, Option(free[0], text)))
    ordered = sorted([*texts, text], key=digest)  # so that the reference is not always A
    options = tuple(map(Option, string.ascii_uppercase, ordered))
    return replace(
        question, kind=Kind.CHOICE, options=options, references=tuple(key for key, own in options if own != text)
    )


def check_question(question: Question) -> None:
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
    own = edit_conflicts.named(db, EditAction.TYPES).get("")
    return list(load_json("benchmarks/soma.json")["error_types"] if own is None else own)


def set_error_types(names: Iterable[str]) -> Change:
    distinct = {fold_text(name): " ".join(name.split()) for name in names if name.strip()}
    return Change(EditAction.TYPES, EditTarget(), "", list(distinct.values()))


def saved_query(name: str, query: str | None) -> Change:
    return Change(EditAction.QUERY, EditTarget(), checked_name(name, "A saved query"), query)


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
