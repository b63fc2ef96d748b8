"""Finds the runs and questions in which two copies of a study differ, so that a merge can skip the rest.

Each copy packs its rows into one JSON text, and the texts are compared. That is many times faster than reading the
rows in Python.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .study import Study

_QUESTIONS = """SELECT json_group_array(json_array(q.id, d.name, q.key, c.key, coalesce(imported, revision), task, grp,
    q.fields, quoted, position, number, text, kind, options, refs, start, end, wording)) FROM questions q
    JOIN revisions ON question = q.id JOIN datasets d ON d.id = dataset LEFT JOIN clips c ON c.id = clip
    WHERE q.id <= ?"""
_COMPARED_COLUMNS = {
    "answers": "parent, withdrawn, response, prompt, frames, a.fields, shown",
    "verdicts": "a.number, a.source, outcome, author, reading, reason, score, derived, fault, unsure, top_mark",
}
_JOIN_NAMES = """JOIN questions q ON q.id = a.question JOIN datasets d ON d.id = q.dataset
    JOIN revisions r ON r.question = q.id AND r.number = a.revision"""


class CopyDifferences(NamedTuple):
    """What a merge must read of the other copy."""

    runs: set[str]  # the uids of the other copy's runs whose answers or verdicts differ
    rows: list[int] | None  # the other copy's questions that may bring something; None is all


def find_differences(
    study: Study, other: Study, uids: Iterable[str], progress: Callable[[str], None]
) -> CopyDifferences:
    """Returns what a merge must read of `other`, whose runs have these uids."""

    def agree(query: str, value: object) -> bool:
        as_bytes = f"SELECT CAST(({query}) AS BLOB)"
        return bool(study.db.execute(as_bytes, (value,)).fetchone() == other.db.execute(as_bytes, (value,)).fetchone())

    shared_rows = min(_last_row(study), _last_row(other))
    # Where both number their questions and revisions alike, as most copies do, the numbers can stand for them.
    is_aligned = agree(_QUESTIONS, shared_rows)
    asked, joins = ("question, revision", "") if is_aligned else ("d.name, q.key, r.wording, r.refs", _JOIN_NAMES)
    queries = [
        f"""SELECT json_group_array(json_array({asked}, repeat, attempt, {columns})) FROM {table} a {joins}
            WHERE run = (SELECT id FROM runs WHERE uid = ?)"""
        for table, columns in _COMPARED_COLUMNS.items()
    ]
    runs = set(uids)
    for uid, name in study.db.execute("SELECT uid, name FROM runs ORDER BY id").fetchall():
        progress(f"Comparing {name}")
        if uid in runs and all(agree(query, uid) for query in queries):
            runs.remove(uid)
    if runs or not is_aligned:
        return CopyDifferences(runs, None)
    new_or_edited = other.db.execute(
        """SELECT q.id FROM questions q JOIN datasets d ON d.id = q.dataset WHERE q.id > ?
           OR EXISTS (SELECT 1 FROM edits WHERE dataset = d.name AND question = q.key) ORDER BY q.id""",
        (shared_rows,),
    )
    return CopyDifferences(runs, [row for (row,) in new_or_edited])


def _last_row(study: Study) -> int:
    return int(study.db.execute("SELECT coalesce(max(id), 0) FROM questions").fetchone()[0])
