"""Adding answers and verdicts."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.records import AS_IT_IS, Outcome, Reply, Run, Verdict, VerdictSource
from cuelens.core.stored_json import to_json

from . import outcomes, runs, sql
from .answers import ImportedAnswers
from .cuts import FrameConverter
from .sql import among
from .study import Study

_ONE_ANSWER = "run = ? AND question = ? AND repeat = ? AND attempt = ?"
_OF_A_VERDICT = "source outcome author reading reason score derived fault"
_NO_VERDICT = Verdict(VerdictSource.RECORDED, Outcome.UNJUDGED, reason="the file holds no verdict that is known")


class NewAnswer(NamedTuple):
    question: int
    revision: int
    reply: Reply


NewAnswerTuple = tuple[int, int, Reply]  # as an Incoming, which takes ten times as long to make
Key = tuple[int, int]  # question and repeat


class _Attempt(NamedTuple):
    number: int
    source: int | None
    response: str
    frames: str | None
    is_try: bool
    revision: int


class _Verdicts(NamedTuple):
    """To add, as columns."""

    question: Sequence[int]
    repeat: Sequence[int]
    attempt: Sequence[int]
    number: Sequence[int]
    revision: Sequence[int]
    verdict: Sequence[Verdict]


class AddedCounts(NamedTuple):
    answers: int  # reruns included
    reruns: int
    verdicts: int  # for answers that were there already
    reversals: int  # those of them that turn right into wrong, or wrong into right
    whole: ImportedAnswers | None  # if these answers are all that the run has, and all of them count


def add_from_file(
    db: sqlite3.Connection, run: Run, source: int, incoming: Sequence[NewAnswerTuple], renews: bool
) -> AddedCounts:
    """Adds what is new among a file's answers for one run. The caller updates the run's outcomes.

    With `renews`, the recorded verdicts so far came from a misreading of this file, and none outlasts this reading.
    """
    is_first = not db.execute("SELECT 1 FROM answers WHERE run = ?", (run.row,)).fetchone()
    known = {} if is_first else _attempts(db, run, incoming)
    has_repeats = any(reply.repeat for _, _, reply in incoming)
    items = sorted(sorted(incoming, key=lambda item: item[2].repeat) if has_repeats else incoming, key=itemgetter(0))
    distinct = {(row, reply.repeat) for row, _, reply in items} if has_repeats else {row for row, _, _ in items}
    attempts = [0] * len(items)
    stored: list[tuple[int, NewAnswerTuple]] = []
    if known or len(distinct) < len(items):
        items, attempts, stored = _sifted(items, known, source, renews)
    rejudged, reversals = _add_newer_verdicts(db, run, stored, renews)
    replies = [reply for _, _, reply in items]
    columns = _insert_answers(db, run, items, attempts, source)
    recorded, judged = [reply.recorded for reply in replies], [reply.judged for reply in replies]
    for verdicts, numbers in (
        (recorded, [0] * len(items)),
        (judged, [int(verdict is not None) for verdict in recorded] if any(judged) else []),
    ):
        own: list[Any] = [columns["question"], columns["repeat"], attempts, numbers, columns["revision"], verdicts]
        if any(verdicts):
            own = own if all(verdicts) else [list(compress(column, verdicts)) for column in own]
            _insert_verdicts(db, run, _Verdicts(*own))
    reruns = len(attempts) - attempts.count(0)
    is_whole = is_first and not reruns and not any(columns["shown"])
    whole = (
        ImportedAnswers(columns["question"], columns["revision"], columns["response"], recorded, judged)
        if is_whole
        else None
    )
    return AddedCounts(len(items), reruns, rejudged, reversals, whole)


def differs_from(db: sqlite3.Connection, run: Run, incoming: Sequence[NewAnswerTuple]) -> bool:
    """Whether any of these replies contradicts what the run is known to have said."""
    known = _attempts(db, run, incoming)
    last = {(row, reply.repeat): reply.response.strip() for row, _, reply in incoming} if known else {}
    for key, response in last.items():
        said = {old.response.strip() for old in known.get(key, ()) if not old.is_try} - {""}
        if response and said and response not in said:
            return True
    return False


def withdraw(db: sqlite3.Connection, source: int, rows: Sequence[int]) -> list[Run]:
    """Takes back a file's answers to questions that they were not meant for. The caller updates the runs' outcomes."""
    own = f"answers WHERE source = {source:d} AND {among('question', rows)}"
    affected = {run for (run,) in db.execute(f"SELECT DISTINCT run FROM {own}")}
    key = "run, question, repeat, attempt"
    db.execute(f"DELETE FROM verdicts WHERE ({key}) IN (SELECT {key} FROM {own})")
    db.execute(f"DELETE FROM {own}")
    return [run for run in runs.load(db, removed=None) if run.row in affected]


def add_answer(study: Study, run: Run, item: NewAnswer) -> None:
    """Stores one answer that was given here. It supersedes the run's earlier one, which is kept."""
    with study.transaction(keeps_questions=True):
        append_answer(study.db, run, item)
        outcomes.update(study.db, [run], [item.question])


def append_answer(db: sqlite3.Connection, run: Run, item: NewAnswer, parent: int | None = None) -> int:
    """Returns its attempt."""
    (attempt,) = db.execute(
        "SELECT coalesce(max(attempt) + 1, 0) FROM answers WHERE run = ? AND question = ? AND repeat = ?",
        (run.row, item.question, item.reply.repeat),
    ).fetchone()
    reply = FrameConverter(db, [item.question]).in_recording(item.question, item.reply)
    _insert_answers(db, run, [item._replace(reply=reply)], [attempt], None, parent)
    return int(attempt)


def add_verdict(study: Study, answer: Answer, revision: int, verdict: Verdict) -> None:
    """Stores a judge's verdict, given against this revision of the question."""
    with study.transaction(keeps_questions=True):
        if key := stored_key(study.db, answer):
            (number,) = study.db.execute(f"SELECT count(*) FROM verdicts WHERE {_ONE_ANSWER}", key).fetchone()
            _insert_verdicts(study.db, answer.run, _as_columns([(*key[1:], number, revision, verdict)]))
            outcomes.update(study.db, [answer.run], [answer.question])


def stored_key(db: sqlite3.Connection, answer: Answer) -> tuple[int, ...] | None:
    """None if the answer has moved since it was read, as when its run is joined or split."""
    key = (answer.run.row, answer.question, *answer.key)
    return key if db.execute(f"SELECT 1 FROM answers WHERE {_ONE_ANSWER}", key).fetchone() else None


def keep_rubric(study: Study, name: str, text: str) -> None:
    with study.transaction(keeps_questions=True):
        study.db.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", (name, text))


def _span(rows: Sequence[int]) -> str:
    """An SQL condition that spares a run in many files from being read whole for each."""
    return f"question BETWEEN {min(rows):d} AND {max(rows):d}"


def _attempts(db: sqlite3.Connection, run: Run, incoming: Sequence[NewAnswerTuple]) -> dict[Key, list[_Attempt]]:
    known = defaultdict(list)
    for found in db.execute(
        f"""SELECT question, repeat, attempt, source, response, frames, parent IS NOT NULL, revision FROM answers
            WHERE run = ? AND {_span([row for row, _, _ in incoming])} ORDER BY question, repeat, attempt""",
        (run.row,),
    ):
        known[found[:2]].append(_Attempt._make(found[2:]))
    return known


def _sifted(
    items: list[NewAnswerTuple], known: dict[Key, list[_Attempt]], source: int, renews: bool
) -> tuple[list[NewAnswerTuple], list[int], list[tuple[int, NewAnswerTuple]]]:
    """The items to add and their attempts. Then those that are stored already, each after its attempt."""
    by_key: dict[Key, list[NewAnswerTuple]] = defaultdict(list)
    for item in items:
        by_key[item[0], item[2].repeat].append(item)
    is_rerun = not renews and _is_written_over(by_key, known, source)
    new: list[NewAnswerTuple] = []
    attempts: list[int] = []
    stored = []
    for key, own in by_key.items():
        attempt = 0
        if earlier := known.get(key):
            attempt = earlier[-1].number + 1
            same, own = _new_among(own, [old for old in earlier if not old.is_try], source)
            if same and is_rerun and not own and earlier[-1].revision != same[1][1]:
                own = [same[1]]  # the same reply as before, but to the question as it is now
            elif same:
                stored.append(same)
        if own:
            new += own
            attempts += range(attempt, attempt + len(own))
    return new, attempts, stored


def _is_written_over(by_key: dict[Key, list[NewAnswerTuple]], known: dict[Key, list[_Attempt]], source: int) -> bool:
    """Whether a file that was imported before has other replies where it had some, and has not only grown."""
    for key, items in by_key.items():
        said = [old.response.strip() for old in known.get(key, ()) if old.source == source]
        if said and items[0][2].response.strip() not in said:
            return True
    return False


def _new_among(
    items: list[NewAnswerTuple], earlier: list[_Attempt], source: int
) -> tuple[tuple[int, NewAnswerTuple] | None, list[NewAnswerTuple]]:
    """Splits a file's rows for one answer into the last that is stored already, and those to add."""
    own = [old for old in earlier if old.source == source]
    if own and len(own) <= len(items) and all(map(_is_same, own, items)):  # the same file, perhaps grown
        return (own[-1].number, items[len(own) - 1]), items[len(own) :]
    for old in (earlier[-1], *own[-1:]):
        if _is_same(old, items[-1]):
            return (old.number, items[-1]), []
    return None, items[-1:] if own else items


def _is_same(old: _Attempt, item: NewAnswerTuple) -> bool:
    reply = item[2]
    # Harnesses trim the replies when they write a scored copy.
    return old.response.strip() == reply.response.strip() and _frames_text(reply.frames) in (None, old.frames)


def _add_newer_verdicts(
    db: sqlite3.Connection, run: Run, stored: list[tuple[int, NewAnswerTuple]], renews: bool
) -> tuple[int, int]:
    """Those that a file gives to stored answers. Returns how many are new, and how many of them are reversals."""
    stored = [(attempt, item) for attempt, item in stored if renews or item[2].recorded or item[2].judged]
    if not stored:
        return 0, 0
    known: dict[tuple[int, int, int], list[Verdict]] = defaultdict(list)
    revisions: dict[tuple[int, int, int], int] = {}  # of each answer's newest verdict
    verdict_of = cache(Verdict)
    for found in db.execute(
        f"""SELECT question, repeat, attempt, revision, {_OF_A_VERDICT.replace(" ", ", ")} FROM verdicts
            WHERE run = ? AND {_span([item[0] for _, item in stored])} ORDER BY question, repeat, attempt, number""",
        (run.row,),
    ):
        known[found[:3]].append(verdict_of(*found[4:]))
        revisions[found[:3]] = found[3]
    new, reversals = [], 0
    for attempt, (row, revision, reply) in stored:
        given = known[row, reply.repeat, attempt]
        is_outdated = renews and any(verdict.source == VerdictSource.RECORDED for verdict in given)
        for verdict in filter(None, (reply.recorded or (_NO_VERDICT if is_outdated else None), reply.judged)):
            last = [other for other in given if other.source == verdict.source][-1:]
            if verdict not in last or (is_outdated and revisions[row, reply.repeat, attempt] != revision):
                reversals += {v.outcome for v in (*last, verdict)} == {Outcome.RIGHT, Outcome.WRONG}
                new.append((row, reply.repeat, attempt, len(given), revision, verdict))
                given.append(verdict)
    _insert_verdicts(db, run, _as_columns(new))
    return len(new), reversals


@lru_cache(maxsize=4096)
def _frames_text(frames: tuple[int, ...] | None) -> str | None:
    return None if frames is None else " ".join(map(str, frames))


def _insert_answers(
    db: sqlite3.Connection,
    run: Run,
    items: Sequence[NewAnswerTuple],
    attempts: list[int],
    source: int | None,
    parent: int | None = None,
) -> dict[str, list[Any]]:
    """Returns the columns that it stored."""
    replies = [reply for _, _, reply in items]
    fields = {id(reply.fields): reply.fields for reply in replies if reply.fields}
    texts = {key: to_json(own) for key, own in fields.items()}
    columns: dict[str, list[Any]] = {
        "question": [row for row, _, _ in items],
        "repeat": [reply.repeat for reply in replies],
        "attempt": attempts,
        "revision": [revision for _, revision, _ in items],
        "response": [reply.response for reply in replies],
        "prompt": [reply.prompt for reply in replies],
        "frames": [None if reply.frames is None else _frames_text(reply.frames) for reply in replies],
        "fields": [texts[id(reply.fields)] if reply.fields else None for reply in replies],
        "shown": [None if (own := reply.shown) is AS_IT_IS or own == AS_IT_IS else to_json(own) for reply in replies],
    }
    sql.insert(db, "answers", columns, run=run.row, source=source, parent=parent)
    return columns


def _as_columns(rows: Sequence[tuple[Any, ...]]) -> _Verdicts:
    return _Verdicts(*([row[at] for row in rows] for at in range(len(_Verdicts._fields))))


def _insert_verdicts(db: sqlite3.Connection, run: Run, new: _Verdicts) -> None:
    columns = new._asdict()
    verdicts = columns.pop("verdict")
    distinct = dict(zip(map(id, verdicts), verdicts, strict=True)).values()
    same: dict[str, Any] = {}
    for name in _OF_A_VERDICT.split():
        field = itemgetter(Verdict._fields.index(name))
        values = set(map(field, distinct))
        if len(values) == 1:
            same[name] = values.pop()
        elif name in ("source", "outcome"):  # sqlite3 is slow to take a subclass of str
            columns[name] = list(map({own: own.value for own in values}.get, map(field, verdicts)))
        else:
            columns[name] = list(map(field, verdicts))
    sql.insert(db, "verdicts", columns, run=run.row, **same)
