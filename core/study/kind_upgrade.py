"""Gives the questions of a study from before format 4 the kinds of answer that those formats lacked.

Such a study holds a number as an open question, and an ordering as a choice with several references. Only kinds and
implied options change here. Wordings and references stay, so no answer goes stale and no verdict is retired.
"""

import json
import sqlite3
from collections import defaultdict

from cuelens.core.records import PAIR_FIELD, Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.recognition import as_kind, recognise_kinds
from cuelens.core.stored_json import parse_options, parse_references, to_json

_ROTATION_STEP = 1_000_000  # VLMEvalKit adds a multiple of this to the index of a question's rotation


def upgrade_kinds(db: sqlite3.Connection) -> None:
    """Recognises each dataset's questions as an import would now. MimeQA's are all for its judge, and stay open."""
    datasets = db.execute("SELECT id FROM datasets WHERE json_extract(info, '$.benchmark') IS NOT 'MimeQA'").fetchall()
    for (dataset,) in datasets:
        revisions: dict[int, dict[int, Question]] = defaultdict(dict)
        imported = {}
        for row, number, text, kind, options, references, task, is_imported in db.execute(
            """SELECT q.id, r.number, r.text, r.kind, r.options, r.refs, q.task,
               r.number = coalesce(q.imported, q.revision)
               FROM questions q JOIN revisions r ON r.question = q.id WHERE q.dataset = ?""",
            (dataset,),
        ).fetchall():
            question = Question("", text, Kind(kind), parse_options(options), parse_references(references), task=task)
            revisions[row][number] = question
            if is_imported:
                imported[row] = question
        for (row, old), new in zip(imported.items(), recognise_kinds(list(imported.values())), strict=True):
            for number, revision in revisions[row].items():
                upgraded = new if revision is old else upgraded_like(revision, new)
                if upgraded is not revision:
                    db.execute(
                        "UPDATE revisions SET kind = ?, options = ? WHERE question = ? AND number = ?",
                        (upgraded.kind.value, to_json(upgraded.options), row, number),
                    )
    _pair_rotations(db)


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
