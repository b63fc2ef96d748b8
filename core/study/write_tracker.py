"""Tracks what a connection has itself written, so that its next catalog need not read everything else again."""

import sqlite3

from cuelens.core.query.catalog import TrackedWrites

# By the trigger's name: the event that it watches, and the run that this concerns. NULL stands for a status.
_TRIGGERS = {
    "outcomes_added": ("INSERT ON main.outcomes", "new.run"),
    "outcomes_changed": ("UPDATE ON main.outcomes", "new.run"),
    "outcomes_deleted": ("DELETE ON main.outcomes", "old.run"),
    "status_changed": ("UPDATE OF status ON main.questions WHEN old.status != new.status", "NULL"),
}


class WriteTracker:
    """Hears of each write to outcomes and statuses through temporary triggers, which leave nothing in the file.

    So nothing may write around those triggers, as `Connection.blobopen` would.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self.is_complete = True  # `Study` clears this when another connection has written too
        self._written: set[int | None] = set()
        if not db.execute("PRAGMA query_only").fetchone()[0]:
            db.create_function("written", 1, self._written.add)
            for name, (event, run) in _TRIGGERS.items():
                db.execute(f"CREATE TEMP TRIGGER {name} AFTER {event} BEGIN SELECT written({run}); END")

    def take(self) -> TrackedWrites | None:
        """Returns all that was written since the last call, or None if another connection has written too."""
        runs = {run for run in self._written if run is not None}
        writes = TrackedWrites(runs, None in self._written) if self.is_complete else None
        self._written.clear()
        self.is_complete = True
        return writes
