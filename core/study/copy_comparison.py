"""What two copies of a study have in common, and a merge need not go through. SQLite finds that many times faster."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from . import Study

_QUESTIONS = """SELECT json_group_array(json_array(q.id, d.name, q.key, c.key, coalesce(imported, revision), task, grp,
    q.fields, quoted, position, number, text, kind, options, refs, start, end, wording)) FROM questions q
    JOIN revisions ON question = q.id JOIN datasets d ON d.id = dataset LEFT JOIN clips c ON c.id = clip
    WHERE q.id <= ?"""
_CONTENTS = {
    "answers": "parent, withdrawn, response, prompt, frames, a.fields, shown",
    "verdicts": "a.number, a.source, outcome, author, reading, reason, score, derived, fault",
}
_NAMES = """JOIN questions q ON q.id = a.question JOIN datasets d ON d.id = q.dataset
    JOIN revisions r ON r.question = q.id AND r.number = a.revision"""


class CopyDifferences(NamedTuple):
    runs: set[str]  # by uid
    rows: list[int] | None  # the other's questions that may bring something; None is all


def find_differences(
    study: Study, other: Study, uids: Iterable[str], progress: Callable[[str], None]
) -> CopyDifferences:
    """Where both number their questions and revisions alike, as most copies do, the numbers stand for them."""

    def agree(query: str, value: object) -> bool:
        mine, theirs = (
            own.db.execute(f"SELECT CAST(({query}) AS BLOB)", (value,)).fetchone() for own in (study, other)
        )
        return bool(mine == theirs)

    common = min(own.db.execute("SELECT coalesce(max(id), 0) FROM questions").fetchone()[0] for own in (study, other))
    is_aligned = agree(_QUESTIONS, common)
    about, joins = ("question, revision", "") if is_aligned else ("d.name, q.key, r.wording, r.refs", _NAMES)
    queries = [
        f"""SELECT json_group_array(json_array({about}, repeat, attempt, {columns})) FROM {table} a {joins}
            WHERE run = (SELECT id FROM runs WHERE uid = ?)"""
        for table, columns in _CONTENTS.items()
    ]
    runs = set(uids)
    for uid, name in study.db.execute("SELECT uid, name FROM runs ORDER BY id").fetchall():
        progress(f"Comparing {name}")
        if uid in runs and all(agree(query, uid) for query in queries):
            runs.remove(uid)
    if runs or not is_aligned:
        return CopyDifferences(runs, None)
    found = other.db.execute(
        """SELECT q.id FROM questions q JOIN datasets d ON d.id = q.dataset WHERE q.id > ?
           OR EXISTS (SELECT 1 FROM edits WHERE dataset = d.name AND question = q.key) ORDER BY q.id""",
        (common,),
    )
    return CopyDifferences(runs, [row for (row,) in found])
