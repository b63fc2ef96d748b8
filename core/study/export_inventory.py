"""Counts and lists what a study holds about some questions, which an export needs to know before it reads them."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.records import Status

from .answers import COUNTS
from .sql import among

_RATERS_FILES = "SELECT source FROM run_sources JOIN runs ON id = run WHERE kind = 'human'"


class RunInventory(NamedTuple):
    """How much one run holds about the chosen questions."""

    answers: int
    tries: int
    sources: set[int]  # the files that they came from


def answers_by_run(db: sqlite3.Connection, rows: Sequence[int]) -> dict[str, RunInventory]:
    """Returns, by uid, the inventory of each run in use that has an answer which counts."""
    inventories = {}
    for run, uid in db.execute("SELECT id, uid FROM runs WHERE NOT removed ORDER BY id").fetchall():
        by_source = db.execute(
            f"""SELECT source, sum(parent IS NULL), sum(parent NOT NULL) FROM answers a WHERE run = {run:d}
                AND {among("question", rows)} AND (a.parent NOT NULL OR {COUNTS}) GROUP BY source"""
        ).fetchall()
        if answers := sum(count for _, count, _ in by_source):
            sources = {source for source, _, _ in by_source if source}
            inventories[uid] = RunInventory(answers, sum(tries for _, _, tries in by_source), sources)
    return inventories


def raters_files(db: sqlite3.Connection) -> set[int]:
    """Returns the sources that hold people's answers."""
    return {source for (source,) in db.execute(_RATERS_FILES)}


def private_columns(db: sqlite3.Connection, rows: Sequence[int]) -> dict[int, set[str]]:
    """Returns, by question, its fields that came from raters' rows, or from the removed run that brought it."""
    columns = defaultdict(set)
    for row, name in db.execute(
        f"""SELECT a.question, cell.key FROM runs r CROSS JOIN answers a ON a.run = r.id
            JOIN questions q ON q.id = a.question, json_each(a.fields) cell, json_each(q.fields) field
            WHERE (r.kind = 'human' OR r.removed) AND {among("a.question", rows)} AND q.fields != '{{}}'
            AND (r.kind = 'human' AND a.source NOT NULL OR a.source = q.source)
            AND field.key = cell.key AND field.value IS cell.value
            UNION SELECT q.id, field.key FROM questions q, json_each(q.fields) field
            WHERE {among("q.id", rows)} AND q.quoted AND q.source IN ({_RATERS_FILES})"""
    ):
        columns[row].add(name)
    return columns


def columns_of_answer_rows(db: sqlite3.Connection, rows: Sequence[int]) -> list[tuple[int, str]]:
    """Returns each field's question and name, for the questions that came in the rows of their answers."""
    return db.execute(
        f"""SELECT q.id, field.key FROM questions q, json_each(q.fields) field
            WHERE {among("q.id", rows)} AND q.quoted"""
    ).fetchall()


def rubrics_used(db: sqlite3.Connection, rows: Sequence[int]) -> dict[str, str]:
    """Returns, by name, the rubrics by which the runs in use were judged on these questions."""
    rubrics = db.execute(
        f"""SELECT key, value FROM meta WHERE key LIKE 'rubric %' AND EXISTS (
                SELECT 1 FROM verdicts WHERE run IN (SELECT id FROM runs WHERE NOT removed)
                AND {among("question", rows)} AND instr(author, key))"""
    )
    return dict(rubrics)


def question_count(db: sqlite3.Connection) -> int:
    """Returns how many questions the study has, without those that were added and taken back."""
    return int(db.execute("SELECT count(*) FROM questions WHERE status != ?", (Status.WITHDRAWN,)).fetchone()[0])
