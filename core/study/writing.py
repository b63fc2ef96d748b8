"""Adding answers and verdicts."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..records import AS_IT_IS, Outcome, Reply, Run, Verdict
from . import outcomes, questions, runs
from .answers import Answer
from .questions import to_json
from .study import Study

_ADD_ANSWER = "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, 0)"
_ONE_ANSWER = "run = ? AND question = ? AND repeat = ? AND attempt = ?"
_ADD_VERDICT = "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Incoming(NamedTuple):
    question: int
    revision: int
    reply: Reply


class _Attempt(NamedTuple):
    number: int
    revision: int
    source: int | None
    response: str
    frames: str | None
    is_try: bool


class Added(NamedTuple):
    answers: int  # reruns included
    reruns: int
    verdicts: int  # for answers that were there already
    reversals: int  # those of them that turn right into wrong, or wrong into right


def add_from_file(db: sqlite3.Connection, run: Run, source: int, incoming: Iterable[Incoming]) -> Added:
    """Adds what is new among a file's answers for one run. The caller updates the run's outcomes."""
    known = _attempts(db, run)
    judged: dict[tuple[int, int, int], list[Verdict]] = defaultdict(list)
    for row, repeat, attempt, *content in db.execute(
        """SELECT question, repeat, attempt, source, outcome, author, reading, reason, score, derived, fault
           FROM verdicts WHERE run = ? ORDER BY question, repeat, attempt, number""",
        (run.row,),
    ):
        judged[row, repeat, attempt].append(Verdict(*content))
    by_key: dict[tuple[int, int], list[Incoming]] = defaultdict(list)
    for item in incoming:
        by_key[item.question, item.reply.repeat].append(item)

    answers, verdicts, reruns, rejudged, reversals = [], [], 0, 0, 0
    for key in sorted(by_key):
        items, attempt = by_key[key], 0
        if earlier := known.get(key):
            attempt = earlier[-1].number + 1
            same, items = _new_among(items, [old for old in earlier if not old.is_try], source)
            if same:
                old, (_, revision, reply) = same
                given = judged[*key, old.number]
                for verdict in filter(None, (reply.recorded, reply.judged)):
                    last = [other for other in given if other.source == verdict.source][-1:]
                    if verdict not in last:
                        reversals += {v.outcome for v in (*last, verdict)} == {Outcome.RIGHT, Outcome.WRONG}
                        verdicts.append((run.row, *key, old.number, len(given), revision, *_verdict_row(verdict)))
                        given.append(verdict)
                        rejudged += 1
        for item in items:
            answers.append(_answer_row(run, item, attempt, source))
            if item.reply.recorded:
                verdicts.append((run.row, *key, attempt, 0, item.revision, *_verdict_row(item.reply.recorded)))
            if item.reply.judged:
                number = int(item.reply.recorded is not None)
                verdicts.append((run.row, *key, attempt, number, item.revision, *_verdict_row(item.reply.judged)))
            reruns += attempt > 0
            attempt += 1
    db.executemany(_ADD_ANSWER, answers)
    db.executemany(_ADD_VERDICT, verdicts)
    return Added(len(answers), reruns, rejudged, reversals)


def differs_from(db: sqlite3.Connection, run: Run, incoming: Iterable[Incoming]) -> bool:
    """Whether any of these replies contradicts what the run is known to have said."""
    known = _attempts(db, run)
    last = {(item.question, item.reply.repeat): item.reply.response.strip() for item in incoming}
    said = {key: {old.response.strip() for old in known.get(key, ()) if not old.is_try} - {""} for key in last}
    return any(response and said[key] and response not in said[key] for key, response in last.items())


def withdraw(db: sqlite3.Connection, source: int, rows: Sequence[int]) -> list[Run]:
    """Takes back a file's answers to questions that they were not meant for. The caller updates the runs' outcomes."""
    own = f"answers WHERE source = {source:d} AND {questions.among('question', rows)}"
    affected = {run for (run,) in db.execute(f"SELECT DISTINCT run FROM {own}")}
    key = "run, question, repeat, attempt"
    db.execute(f"DELETE FROM verdicts WHERE ({key}) IN (SELECT {key} FROM {own})")
    db.execute(f"DELETE FROM {own}")
    return [run for run in runs.load(db, removed=None) if run.row in affected]


def add_answer(study: Study, run: Run, item: Incoming) -> None:
    """Stores one answer that was given here. It supersedes the run's earlier one, which is kept."""
    with study.transaction(keeps_questions=True):
        append_answer(study.db, run, item)
        outcomes.update(study.db, [run], [item.question])


def append_answer(db: sqlite3.Connection, run: Run, item: Incoming, parent: int | None = None) -> int:
    """Returns its attempt."""
    (attempt,) = db.execute(
        "SELECT coalesce(max(attempt) + 1, 0) FROM answers WHERE run = ? AND question = ? AND repeat = ?",
        (run.row, item.question, item.reply.repeat),
    ).fetchone()
    db.execute(_ADD_ANSWER, _answer_row(run, item, attempt, None, parent))
    return int(attempt)


def add_verdict(study: Study, answer: Answer, revision: int, verdict: Verdict) -> None:
    """Stores a judge's verdict, given against this revision of the question."""
    with study.transaction(keeps_questions=True):
        if key := stored_key(study.db, answer):
            (number,) = study.db.execute(f"SELECT count(*) FROM verdicts WHERE {_ONE_ANSWER}", key).fetchone()
            study.db.execute(_ADD_VERDICT, (*key, number, revision, *_verdict_row(verdict)))
            outcomes.update(study.db, [answer.run], [answer.question])


def stored_key(db: sqlite3.Connection, answer: Answer) -> tuple[int, ...] | None:
    """None if the answer has moved since it was read, as when its run is joined or split."""
    key = (answer.run.row, answer.question, *answer.key)
    return key if db.execute(f"SELECT 1 FROM answers WHERE {_ONE_ANSWER}", key).fetchone() else None


def keep_rubric(study: Study, name: str, text: str) -> None:
    with study.transaction(keeps_questions=True):
        study.db.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", (name, text))


def _attempts(db: sqlite3.Connection, run: Run) -> Mapping[tuple[int, int], list[_Attempt]]:
    known = defaultdict(list)
    for row, repeat, *rest in db.execute(
        """SELECT question, repeat, attempt, revision, source, response, frames, parent IS NOT NULL FROM answers
           WHERE run = ? ORDER BY question, repeat, attempt""",
        (run.row,),
    ):
        known[row, repeat].append(_Attempt(*rest))
    return known


def _new_among(
    items: list[Incoming], earlier: list[_Attempt], source: int
) -> tuple[tuple[_Attempt, Incoming] | None, list[Incoming]]:
    """Splits a file's rows for one answer into the last that is stored already, and those to add."""

    def same(old: _Attempt, item: Incoming) -> bool:
        frames = _frames_text(item.reply.frames)
        # Harnesses trim the replies when they write a scored copy.
        return old.response.strip() == item.reply.response.strip() and frames in (None, old.frames)

    own = [old for old in earlier if old.source == source]
    if own and len(own) <= len(items) and all(map(same, own, items)):  # the same file, perhaps grown
        return (own[-1], items[len(own) - 1]), items[len(own) :]
    for old in (earlier[-1], *own[-1:]):
        if same(old, items[-1]):
            return (old, items[-1]), []
    return None, items[-1:] if own else items


@lru_cache(maxsize=4096)
def _frames_text(frames: tuple[int, ...] | None) -> str | None:
    return None if frames is None else " ".join(map(str, frames))


def _answer_row(
    run: Run, item: Incoming, attempt: int, source: int | None, parent: int | None = None
) -> tuple[object, ...]:
    reply = item.reply
    fields = to_json(reply.fields) if reply.fields else None
    key = (run.row, item.question, reply.repeat, attempt)
    shown = None if reply.shown == AS_IT_IS else to_json(reply.shown)
    return *key, item.revision, source, reply.response, reply.prompt, _frames_text(reply.frames), fields, parent, shown


@lru_cache(maxsize=4096)
def _verdict_row(v: Verdict) -> tuple[object, ...]:
    return v.source.value, v.outcome.value, v.author, v.reading, v.reason, v.score, int(v.derived), v.fault
