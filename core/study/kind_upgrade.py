"""Gives the questions of a study from before format 4 the kinds of answer that those formats lacked.

Such a study holds a number as an open question, and an ordering as a choice with several references. Only kinds and
implied options change here. Wordings and references stay, so no answer goes stale and no verdict is retired.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cuelens.core.records import PAIR_FIELD, Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.recognition import as_kind, recognise_kinds
from cuelens.core.stored_json import parse_options, parse_references, to_json

_ROTATION_STEP = 1_000_000  # VLMEvalKit adds a multiple of this to the index of a question's rotation


class OldQuestion(NamedTuple):
    """A question of an older study, or of its table of reviews."""

    task: str
    imported: int  # the number of the revision that was imported last
    revisions: Mapping[int, Sequence[Any]]  # by number. Each starts with its text, kind, options and references


def upgrade_kinds(db: sqlite3.Connection) -> None:
    """Changes the stored revisions of all of a study's questions."""
    for dataset, info in db.execute("SELECT id, info FROM datasets").fetchall():
        query = "SELECT id, task, coalesce(imported, revision) FROM questions WHERE dataset = ?"
        questions = db.execute(query, (dataset,)).fetchall()
        revisions: dict[int, dict[int, Sequence[Any]]] = defaultdict(dict)
        for row, number, *content in db.execute(
            """SELECT question, number, text, kind, options, refs FROM revisions
               JOIN questions q ON q.id = question WHERE q.dataset = ?""",
            (dataset,),
        ):
            revisions[row][number] = content
        old = [OldQuestion(task, imported, revisions[row]) for row, task, imported in questions]
        db.executemany(
            "UPDATE revisions SET kind = ?, options = ? WHERE question = ? AND number = ?",
            [(kind, options, questions[index][0], number) for index, number, kind, options in new_kinds(old, info)],
        )
    _pair_rotations(db)


def new_kinds(questions: Sequence[OldQuestion], dataset_info: str) -> Iterator[tuple[int, int, str, str]]:
    """Recognises one dataset's questions as an import would now. MimeQA's are all for its judge, and stay open.

    For each revision that changes, it yields its question's index, its number, its kind and its options as JSON.
    """
    if json.loads(dataset_info).get("benchmark") == "MimeQA":
        return
    revisions = [
        {
            number: Question("", text, Kind(kind), parse_options(options), parse_references(references), task=old.task)
            for number, (text, kind, options, references, *_) in old.revisions.items()
        }
        for old in questions
    ]
    imported = [by_number[old.imported] for old, by_number in zip(questions, revisions, strict=True)]
    for index, recognised in enumerate(recognise_kinds(imported)):
        for number, revision in revisions[index].items():
            upgraded = recognised if revision is imported[index] else upgraded_like(revision, recognised)
            if upgraded is not revision:
                yield index, number, upgraded.kind.value, to_json(upgraded.options)


def upgraded_like(revision: Question, imported: Question) -> Question:
    """Returns another revision of an imported question, written when there were three kinds, with its kind of today."""
    if revision.options:
        return recognise_kinds([revision])[0]
    is_recognised = imported.kind not in (Kind.CHOICE, Kind.LABEL, Kind.OPEN)
    upgraded = as_kind(revision, imported.kind) if is_recognised else revision
    return revision if kind_of(upgraded).problem_with(upgraded) else upgraded


def _pair_rotations(db: sqlite3.Connection) -> None:
    """Makes the rotations of VLMEvalKit's circular questions count together. They were stored as separate questions."""
    rotations: dict[tuple[object, ...], list[tuple[int, int, str]]] = defaultdict(list)
    for row, dataset, key, fields, text, options in db.execute(
        """SELECT q.id, q.dataset, q.key, q.fields, r.text, r.options FROM questions q
           JOIN revisions r ON r.question = q.id AND r.number = 0 JOIN sources s ON s.id = q.source
           WHERE s.format = 'VLMEvalKit' AND r.kind = 'choice' AND q.key != '' AND q.key NOT GLOB '*[^0-9]*'"""
    ).fetchall():
        index, texts = int(key) % _ROTATION_STEP, frozenset(text for _, text in parse_options(options))
        rotations[dataset, index, text, texts].append((row, index, fields))
    db.executemany(
        "UPDATE questions SET fields = ? WHERE id = ?",
        [
            (to_json(json.loads(fields) | {PAIR_FIELD: str(index)}), row)
            for members in rotations.values()
            if len(members) > 1
            for row, index, fields in members
        ],
    )
