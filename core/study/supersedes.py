"""Which edit replaced which. A link names both by uid alone, so it can travel without either of them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence

from cuelens.core.records import Edit

from .edits import COLUMNS, STANDING, edit_of

Link = tuple[str, str]  # the uid of the old edit, and of the new one


def load(db: sqlite3.Connection) -> list[Link]:
    return db.execute("SELECT old, new FROM supersedes").fetchall()


def add(db: sqlite3.Connection, links: Sequence[Link]) -> list[Edit]:
    """Stores links, and returns the edits that stood until then."""
    replaced = db.execute(
        f"SELECT {COLUMNS} FROM edits WHERE uid IN (SELECT value FROM json_each(?)) AND {STANDING}",
        (json.dumps([old for old, _ in links]),),
    ).fetchall()
    db.executemany("INSERT OR IGNORE INTO supersedes VALUES (?, ?)", links)
    return list(map(edit_of, replaced))


class Ancestry:
    """A study's links, to be followed back from some of its edits."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._older: dict[str, list[str]] = defaultdict(list)
        self.replaced: set[str] = set()
        for old, new in load(db):
            self._older[new].append(old)
            self.replaced.add(old)
        found = db.execute("SELECT DISTINCT new FROM supersedes WHERE new NOT IN (SELECT uid FROM edits)")
        # Withdrawals of which the study has only been told, by a part or a table.
        self.unseen_ends = [uid for (uid,) in found if uid not in self.replaced]

    def links_to(self, uids: Iterable[str]) -> list[Link]:
        """Returns every link on a way that ends at one of these edits."""
        waiting, links = list(uids), set[Link]()
        while waiting:
            new = waiting.pop()
            found = {(old, new) for old in self._older.get(new, ())} - links
            links |= found
            waiting += [old for old, _ in found]
        return sorted(links)
