"""The edits in force, in memory. The log only grows, so after a write only what it touched is read again."""

import sqlite3
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import REVIEW_ACTIONS, Edit, EditTarget
from cuelens.core.study import edit_conflicts, edits
from cuelens.core.study.edits import COLUMNS, STANDING

_MOST_FOLLOWED = 2000  # after more new edits than this, reading all is as quick
_SINCE = "later.author = ? AND later.time > ?"


class EditIndex:
    def __init__(self, db: sqlite3.Connection, size: int, earlier: "EditIndex | None" = None) -> None:
        """`earlier` must be of the same questions."""
        self._size = size
        found = db.execute("SELECT author, count(*), max(time) FROM edits GROUP BY author")
        self._authors: dict[str, tuple[int, str]] = {author: (count, last) for author, count, last in found}
        self._links: int = db.execute("SELECT count(*) FROM supersedes").fetchone()[0]
        self._by_question: dict[EditTarget, list[Edit]] = {}  # under an empty target, those of no question
        self._by_row: dict[int, list[Edit]] = {}
        self._reviewed: dict[str | None, NDArray[np.bool_]] = {}
        if earlier is None or (touched := self._touched_since(db, earlier)) is None:
            self._take(db, edits.standing(db))
            return
        self._by_question, self._by_row = earlier._by_question.copy(), earlier._by_row.copy()
        query = f"SELECT {COLUMNS} FROM edits WHERE dataset IS ? AND question IS ? AND {STANDING} ORDER BY time, uid"
        rows = self._take(db, (edits.edit_of(own) for key in touched for own in db.execute(query, key[:2])), touched)
        for author, before in earlier._reviewed.items():
            now = self._reviewed[author] = before.copy()
            for row in rows:
                now[row - 1] = any(is_review(edit, author) for edit in self.on(row))

    @cached_property
    def edits(self) -> list[Edit]:
        """Oldest first."""
        return sorted(chain(*self._by_question.values()), key=lambda edit: (edit.time, edit.uid))

    def on(self, row: int) -> list[Edit]:
        """Those of a question and of its answers."""
        return self._by_row.get(row, [])

    def having(self, counts: Callable[[Edit], bool]) -> NDArray[np.bool_]:
        """The questions with such an edit."""
        found = np.zeros(self._size, bool)
        found[[row - 1 for row, own in self._by_row.items() if any(map(counts, own))]] = True
        return found

    def reviewed(self, author: str | None = None) -> NDArray[np.bool_]:
        """The questions that the author, or anyone, has reviewed."""
        if author not in self._reviewed:
            self._reviewed[author] = self.having(lambda edit: is_review(edit, author))
        return self._reviewed[author].copy()

    def _take(self, db: sqlite3.Connection, standing: Iterable[Edit], touched: Iterable[EditTarget] = ()) -> list[int]:
        """Replaces what is known of these edits' questions and of the touched ones, and returns their rows."""
        found: dict[EditTarget, list[Edit]] = {question: [] for question in touched}
        for target, own in edit_conflicts.by_target(standing).items():
            found.setdefault(EditTarget(*target[:2]), []).extend(edit_conflicts.in_force(own))
        rows = edits.rows_of(db, found)
        by_row = {row: own for question, own in found.items() if 0 < (row := rows.get(question.key, 0)) <= self._size}
        self._by_question |= found
        self._by_row |= by_row
        return list(by_row)

    def _touched_since(self, db: sqlite3.Connection, earlier: "EditIndex") -> set[EditTarget] | None:
        """None unless all that is new is later than what its author had before. A merge can bring older edits."""
        touched, links = [], 0
        for author, (count, _) in self._authors.items():
            before, last = earlier._authors.get(author, (0, ""))
            if count == before:
                continue
            if count - before > _MOST_FOLLOWED:
                return None
            new = db.execute(f"SELECT dataset, question FROM edits later WHERE {_SINCE}", (author, last)).fetchall()
            if len(new) != count - before:
                return None
            superseded = db.execute(
                f"""SELECT e.dataset, e.question FROM edits later JOIN supersedes ON new = later.uid
                    JOIN edits e ON e.uid = old WHERE {_SINCE}""",
                (author, last),
            ).fetchall()
            touched += new + superseded
            links += len(superseded)
        return {EditTarget(*key) for key in touched} if links == self._links - earlier._links else None


def is_review(edit: Edit, author: str | None = None) -> bool:
    return edit.action in REVIEW_ACTIONS and author in (None, edit.author)
