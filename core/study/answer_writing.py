"""Adds answers and their recorded or judge verdicts: many at once from a file, or one at a time as a model replies.

Nothing is overwritten. Answering a question again adds an attempt, and judging an answer again adds a verdict.
Only an answer's own columns, such as a confidence, follow its file.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

from cuelens.core.answer import COLUMNS_CHANGED, Answer
from cuelens.core.records import AS_IT_IS, Outcome, Reply, Run, Verdict, VerdictSource
from cuelens.core.stored_json import to_json

from . import outcomes, runs, sql
from .answers import AnswerKey, ImportedAnswers
from .cuts import FrameConverter
from .sql import among
from .study import Study

_ONE_ANSWER = "run = ? AND question = ? AND repeat = ? AND attempt = ?"
# These are in the order of Verdict's fields.
_VERDICT_COLUMNS = (
    "source",
    "outcome",
    "author",
    "reading",
    "reason",
    "score",
    "derived",
    "fault",
    "unsure",
    "top_mark",
)
_NO_VERDICT = Verdict(VerdictSource.RECORDED, Outcome.UNJUDGED, reason="the file holds no verdict that is known")


class NewAnswer(NamedTuple):
    """A reply that is about to be stored, with the row and revision of the question that it answers."""

    question: int
    revision: int
    reply: Reply


NewAnswerTuple = tuple[int, int, Reply]  # as a NewAnswer, which takes an import ten times as long to make
_RepeatKey = tuple[int, int]  # the question's row, and the repeat
_AlreadyStored = tuple[int, NewAnswerTuple]  # a file's answer, after the number of the attempt that holds it


class AddedCounts(NamedTuple):
    """What `add_from_file` added to a run."""

    answers: int  # reruns included
    reruns: int  # answers to questions that the run had answered before
    verdicts: int  # on answers that were there already
    reversals: int  # those of the verdicts that turn right into wrong, or wrong into right
    changed: int  # answers that were there already, and whose own columns are others now
    whole: ImportedAnswers | None  # set if these answers are all that the run has, and all of them count


class _StoredAttempt(NamedTuple):
    number: int
    source: int | None
    response: str
    frames: str | None
    is_try: bool
    revision: int
    fields: str | None


class _VerdictColumns(NamedTuple):
    """Verdicts that are about to be stored, as columns."""

    question: Sequence[int]
    repeat: Sequence[int]
    attempt: Sequence[int]
    number: Sequence[int]
    revision: Sequence[int]
    verdict: Sequence[Verdict]


# Answers from a file


def add_from_file(
    db: sqlite3.Connection, run: Run, source: int, incoming: Sequence[NewAnswerTuple], renews: bool
) -> AddedCounts:
    """Adds what is new among a file's answers for one run. The caller updates the run's outcomes.

    With `renews`, the recorded verdicts so far came from a misreading of this file, and none outlasts this reading.
    """
    if any(reply.frames for _, _, reply in incoming) and (converter := FrameConverter(db, None)).has_cuts:
        replies = converter.as_imported([(row, reply) for row, _, reply in incoming])
        incoming = [(row, revision, reply) for (row, revision, _), reply in zip(incoming, replies, strict=True)]
    is_first_file = not db.execute("SELECT 1 FROM answers WHERE run = ?", (run.row,)).fetchone()
    earlier = {} if is_first_file else _stored_attempts(db, run, incoming)
    has_repeats = any(reply.repeat for _, _, reply in incoming)
    by_repeat = sorted(incoming, key=lambda answer: answer[2].repeat) if has_repeats else incoming
    answers = sorted(by_repeat, key=itemgetter(0))
    distinct = {(row, reply.repeat) for row, _, reply in answers} if has_repeats else {row for row, _, _ in answers}
    attempts = [0] * len(answers)
    already_stored: list[_AlreadyStored] = []
    if earlier or len(distinct) < len(answers):
        answers, attempts, already_stored = _sort_out(answers, earlier, source, renews)
    new_verdicts, reversals = _add_newer_verdicts(db, run, already_stored, renews)
    changed = _update_columns(db, run, already_stored, earlier)

    columns = _insert_answers(db, run, answers, attempts, source)
    recorded, judged = [reply.recorded for _, _, reply in answers], [reply.judged for _, _, reply in answers]
    keys = columns["question"], columns["repeat"], attempts
    if any(recorded):
        _insert_verdicts_present(db, run, [*keys, [0] * len(answers), columns["revision"], recorded])
    if any(judged):
        numbers = [0 if verdict is None else 1 for verdict in recorded]
        _insert_verdicts_present(db, run, [*keys, numbers, columns["revision"], judged])

    reruns, whole = len(attempts) - attempts.count(0), None
    if is_first_file and not reruns and not any(columns["shown"]):
        whole = ImportedAnswers(columns["question"], columns["revision"], columns["response"], recorded, judged)
    return AddedCounts(len(answers), reruns, new_verdicts, reversals, changed, whole)


def differs_from(db: sqlite3.Connection, run: Run, incoming: Sequence[NewAnswerTuple]) -> bool:
    """Returns whether any of these replies contradicts what the run is known to have said."""
    earlier = _stored_attempts(db, run, incoming)
    responses = {(row, reply.repeat): reply.response.strip() for row, _, reply in incoming} if earlier else {}
    for key, response in responses.items():
        stored_responses = {attempt.response.strip() for attempt in earlier.get(key, ()) if not attempt.is_try} - {""}
        if response and stored_responses and response not in stored_responses:
            return True
    return False


def withdraw(db: sqlite3.Connection, source: int, rows: Sequence[int]) -> list[Run]:
    """Deletes a file's answers to questions that they were not meant for.

    Returns the runs that had any. The caller updates their outcomes.
    """
    misplaced = f"answers WHERE source = {source:d} AND {among('question', rows)}"
    affected = {run for (run,) in db.execute(f"SELECT DISTINCT run FROM {misplaced}")}
    key = "run, question, repeat, attempt"
    db.execute(f"DELETE FROM verdicts WHERE ({key}) IN (SELECT {key} FROM {misplaced})")
    db.execute(f"DELETE FROM {misplaced}")
    return [run for run in runs.load(db, removed=None) if run.row in affected]


# Answers and verdicts that are given in CueLens


def add_answer(study: Study, run: Run, answer: NewAnswer) -> None:
    """Stores one answer and updates the run's outcomes. It counts in place of the run's earlier one, which is kept."""
    with study.transaction(keeps_questions=True):
        append_answer(study.db, run, answer)
        outcomes.update(study.db, [run], [answer.question])
        study.check_inputs([answer.question])  # a track may have changed while the model was answering


def append_answer(db: sqlite3.Connection, run: Run, answer: NewAnswer, parent: int | None = None) -> int:
    """Stores one answer as the next attempt, and returns that number. With `parent`, it is a try of that attempt."""
    (attempt,) = db.execute(
        "SELECT coalesce(max(attempt) + 1, 0) FROM answers WHERE run = ? AND question = ? AND repeat = ?",
        (run.row, answer.question, answer.reply.repeat),
    ).fetchone()
    reply = FrameConverter(db, [answer.question]).in_recording(answer.question, answer.reply)
    _insert_answers(db, run, [answer._replace(reply=reply)], [attempt], None, parent)
    return int(attempt)


def set_withdrawn(db: sqlite3.Connection, runs: Sequence[int], question: int, edit: str, withdrawn: bool) -> list[int]:
    """Withdraws or restores the answer that a person gave by the edit of this name. Returns the runs that hold it."""
    rows = db.execute(
        f"""UPDATE answers SET withdrawn = ? WHERE {among("run", runs)} AND question = ? AND source IS NULL
            AND json_extract(fields, '$.edit') = ? RETURNING run""",
        (withdrawn, question, edit),
    )
    return [run for (run,) in rows]


def add_verdict(study: Study, answer: Answer, revision: int, verdict: Verdict) -> None:
    """Stores a judge's verdict, given against this revision of the question. It is dropped if the answer has moved."""
    with study.transaction(keeps_questions=True):
        if key := stored_key(study.db, answer):
            (number,) = study.db.execute(f"SELECT count(*) FROM verdicts WHERE {_ONE_ANSWER}", key).fetchone()
            _insert_verdicts(study.db, answer.run, _as_columns([(*key[1:], number, revision, verdict)]))
            outcomes.update(study.db, [answer.run], [answer.question])


def stored_key(db: sqlite3.Connection, answer: Answer) -> tuple[int, ...] | None:
    """Returns the answer's primary key, or None if it has moved since it was read, as when its run was joined."""
    key = (answer.run.row, answer.question, *answer.key)
    return key if db.execute(f"SELECT 1 FROM answers WHERE {_ONE_ANSWER}", key).fetchone() else None


def keep_rubric(study: Study, name: str, text: str) -> None:
    """Stores the text of a judge's rubric under the name by which its verdicts refer to it."""
    with study.transaction(keeps_questions=True):
        study.db.execute("INSERT OR IGNORE INTO meta (key, value) VALUES (?, ?)", (name, text))


# Telling a file's new answers from those that are stored already


def _question_range(rows: Sequence[int]) -> str:
    """Returns an SQL condition that spares a run which comes in many files from being read whole for each."""
    return f"question BETWEEN {min(rows):d} AND {max(rows):d}"


def _stored_attempts(
    db: sqlite3.Connection, run: Run, incoming: Sequence[NewAnswerTuple]
) -> dict[_RepeatKey, list[_StoredAttempt]]:
    attempts = defaultdict(list)
    for values in db.execute(
        f"""SELECT question, repeat, attempt, source, response, frames, parent IS NOT NULL, revision, fields
            FROM answers WHERE run = ? AND {_question_range([row for row, _, _ in incoming])}
            ORDER BY question, repeat, attempt""",
        (run.row,),
    ):
        attempts[values[:2]].append(_StoredAttempt._make(values[2:]))
    return attempts


def _sort_out(
    answers: list[NewAnswerTuple], earlier: dict[_RepeatKey, list[_StoredAttempt]], source: int, renews: bool
) -> tuple[list[NewAnswerTuple], list[int], list[_AlreadyStored]]:
    """Returns the answers to add, the attempt number of each, and the answers that are stored already."""
    by_key: dict[_RepeatKey, list[NewAnswerTuple]] = defaultdict(list)
    for answer in answers:
        by_key[answer[0], answer[2].repeat].append(answer)
    is_rerun = not renews and _is_written_over(by_key, earlier, source)
    new_answers: list[NewAnswerTuple] = []
    numbers: list[int] = []
    already_stored = []
    for key, to_add in by_key.items():
        next_number = 0
        if attempts := earlier.get(key):
            next_number = attempts[-1].number + 1
            same, to_add = _split_off_stored(to_add, [attempt for attempt in attempts if not attempt.is_try], source)
            if same and is_rerun and not to_add and attempts[-1].revision != same[1][1]:
                to_add = [same[1]]  # the same reply as before, but to the question as it is now
            elif same:
                already_stored.append(same)
        if to_add:
            new_answers += to_add
            numbers += range(next_number, next_number + len(to_add))
    return new_answers, numbers, already_stored


def _is_written_over(
    by_key: dict[_RepeatKey, list[NewAnswerTuple]], earlier: dict[_RepeatKey, list[_StoredAttempt]], source: int
) -> bool:
    """Returns whether a file that was imported before has other replies where it had some, and has not only grown."""
    for key, answers in by_key.items():
        responses = [attempt.response.strip() for attempt in earlier.get(key, ()) if attempt.source == source]
        if responses and answers[0][2].response.strip() not in responses:
            return True
    return False


def _split_off_stored(
    answers: list[NewAnswerTuple], attempts: list[_StoredAttempt], source: int
) -> tuple[_AlreadyStored | None, list[NewAnswerTuple]]:
    """Splits a file's rows for one question and repeat into the last that is stored already, and those to add."""
    from_file = [attempt for attempt in attempts if attempt.source == source]
    if from_file and len(from_file) <= len(answers) and all(map(_is_same, from_file, answers)):  # it has at most grown
        return (from_file[-1].number, answers[len(from_file) - 1]), answers[len(from_file) :]
    for attempt in (attempts[-1], *from_file[-1:]):
        if _is_same(attempt, answers[-1]):
            return (attempt.number, answers[-1]), []
    return None, answers[-1:] if from_file else answers


def _is_same(attempt: _StoredAttempt, answer: NewAnswerTuple) -> bool:
    reply = answer[2]
    # Harnesses trim the replies when they write a scored copy.
    return attempt.response.strip() == reply.response.strip() and _frames_text(reply.frames) in (None, attempt.frames)


def _update_columns(
    db: sqlite3.Connection,
    run: Run,
    already_stored: list[_AlreadyStored],
    earlier: dict[_RepeatKey, list[_StoredAttempt]],
) -> int:
    """Gives stored answers the own columns that a file has for them now, and returns how many that changes.

    Columns that the file lacks stay as they are. A new attempt would have cost the answer its verdicts and tries.
    """
    in_file = {name for _, (_, _, reply) in already_stored for name in reply.fields or ()}
    now, updates = Study.now(), []
    for number, (row, _, reply) in already_stored if in_file else ():
        stored = next(attempt for attempt in earlier[row, reply.repeat] if attempt.number == number)
        before = json.loads(stored.fields or "{}")
        after = {name: value for name, value in before.items() if name not in in_file} | dict(reply.fields or {})
        if after != before and stored.source is not None:
            updates.append((to_json(after | {COLUMNS_CHANGED: now}), run.row, row, reply.repeat, number))
    db.executemany(f"UPDATE answers SET fields = ? WHERE {_ONE_ANSWER}", updates)
    return len(updates)


def _add_newer_verdicts(
    db: sqlite3.Connection, run: Run, already_stored: list[_AlreadyStored], renews: bool
) -> tuple[int, int]:
    """Adds the verdicts that a file gives to stored answers. Returns how many are new, and how many are reversals."""
    to_check = [
        (number, answer) for number, answer in already_stored if renews or answer[2].recorded or answer[2].judged
    ]
    if not to_check:
        return 0, 0
    stored_verdicts: dict[AnswerKey, list[Verdict]] = defaultdict(list)
    judged_revisions: dict[AnswerKey, int] = {}  # of each answer's newest verdict
    verdict_of = cache(Verdict)
    for values in db.execute(
        f"""SELECT question, repeat, attempt, revision, {", ".join(_VERDICT_COLUMNS)} FROM verdicts WHERE run = ?
            AND {_question_range([answer[0] for _, answer in to_check])} ORDER BY question, repeat, attempt, number""",
        (run.row,),
    ):
        stored_verdicts[values[:3]].append(verdict_of(*values[4:]))
        judged_revisions[values[:3]] = values[3]
    new_rows, reversals = [], 0
    for attempt, (row, revision, reply) in to_check:
        key = row, reply.repeat, attempt
        verdicts = stored_verdicts[key]
        is_outdated = renews and any(verdict.source == VerdictSource.RECORDED for verdict in verdicts)
        recorded = reply.recorded or (_NO_VERDICT if is_outdated else None)
        for verdict in filter(None, (recorded, reply.judged)):
            previous = [other for other in verdicts if other.source == verdict.source][-1:]
            if verdict not in previous or (is_outdated and judged_revisions[key] != revision):
                if previous and {previous[0].outcome, verdict.outcome} == {Outcome.RIGHT, Outcome.WRONG}:
                    reversals += 1
                new_rows.append((*key, len(verdicts), revision, verdict))
                verdicts.append(verdict)
    _insert_verdicts(db, run, _as_columns(new_rows))
    return len(new_rows), reversals


# Inserting


@lru_cache(maxsize=4096)
def _frames_text(frames: tuple[int, ...] | None) -> str | None:
    return None if frames is None else " ".join(map(str, frames))


def _insert_answers(
    db: sqlite3.Connection,
    run: Run,
    answers: Sequence[NewAnswerTuple],
    attempts: list[int],
    source: int | None,
    parent: int | None = None,
) -> dict[str, list[Any]]:
    """Returns the columns that it stored."""
    replies = [reply for _, _, reply in answers]
    # Many replies share one mapping of fields, which is then encoded only once.
    fields_by_id = {id(reply.fields): reply.fields for reply in replies if reply.fields}
    json_by_id = {key: to_json(fields) for key, fields in fields_by_id.items()}
    columns: dict[str, list[Any]] = {
        "question": [row for row, _, _ in answers],
        "repeat": [reply.repeat for reply in replies],
        "attempt": attempts,
        "revision": [revision for _, revision, _ in answers],
        "response": [reply.response for reply in replies],
        "prompt": [reply.prompt for reply in replies],
        "frames": [None if reply.frames is None else _frames_text(reply.frames) for reply in replies],
        "fields": [json_by_id[id(reply.fields)] if reply.fields else None for reply in replies],
        "shown": [
            None if reply.shown is AS_IT_IS or reply.shown == AS_IT_IS else to_json(reply.shown) for reply in replies
        ],
    }
    sql.insert(db, "answers", columns, run=run.row, source=source, parent=parent)
    return columns


def _as_columns(rows: Sequence[tuple[Any, ...]]) -> _VerdictColumns:
    return _VerdictColumns(*([row[position] for row in rows] for position in range(len(_VerdictColumns._fields))))


def _insert_verdicts_present(db: sqlite3.Connection, run: Run, columns: list[Any]) -> None:
    """Takes the columns of `_VerdictColumns`, and skips the answers whose verdict is None."""
    verdicts = columns[-1]
    if not all(verdicts):
        columns = [list(compress(column, verdicts)) for column in columns]
    _insert_verdicts(db, run, _VerdictColumns(*columns))


def _insert_verdicts(db: sqlite3.Connection, run: Run, new: _VerdictColumns) -> None:
    columns = new._asdict()
    verdicts = columns.pop("verdict")
    distinct = dict(zip(map(id, verdicts), verdicts, strict=True)).values()
    constants: dict[str, Any] = {}
    for name in _VERDICT_COLUMNS:
        field = itemgetter(Verdict._fields.index(name))
        values = set(map(field, distinct))
        if len(values) == 1:
            constants[name] = values.pop()
        elif name in ("source", "outcome"):  # sqlite3 is slow to take a subclass of str
            columns[name] = list(map({member: member.value for member in values}.get, map(field, verdicts)))
        else:
            columns[name] = list(map(field, verdicts))
    sql.insert(db, "verdicts", columns, run=run.row, **constants)
