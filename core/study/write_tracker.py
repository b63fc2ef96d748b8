"""What a connection has itself written, so that it need not read the rest again."""

import sqlite3
from typing import NamedTuple

_WATCHED = {
    "outcomes_added": ("INSERT ON main.outcomes", "new.run"),
    "outcomes_changed": ("UPDATE ON main.outcomes", "new.run"),
    "outcomes_deleted": ("DELETE ON main.outcomes", "old.run"),
    "status_changed": ("UPDATE OF status ON main.questions WHEN old.status != new.status", "NULL"),
}


class TrackedWrites(NamedTuple):
    runs: set[int]  # the rows of those whose outcomes were written, as they are whenever their answers change
    statuses: bool


class WriteTracker:
    """SQLite tells it of each write, by temporary triggers, which leave nothing in the file."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.are_all = True  # until another connection has written too
        self._seen: set[int | None] = set()
        if not db.execute("PRAGMA query_only").fetchone()[0]:
            db.create_function("written", 1, self._seen.add)
            for name, (event, run) in _WATCHED.items():
                db.execute(f"CREATE TEMP TRIGGER {name} AFTER {event} BEGIN SELECT written({run}); END")

    def take(self) -> TrackedWrites | None:
        """All that was written since the last call, if that is known."""
        touched = (
            TrackedWrites({run for run in self._seen if run is not None}, None in self._seen) if self.are_all else None
        )
        self._seen.clear()
        self.are_all = True
        return touched
