"""Reading, finding and adding runs."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from cuelens.core.query.run_setups import imply_settings, twins
from cuelens.core.records import Run
from cuelens.core.stored_json import to_json
from cuelens.core.text import parse_number

_SAMPLE = 200


def most_frames(db: sqlite3.Connection, run: Run) -> int | None:
    """The most that its first answers recorded. A short clip has fewer."""
    (found,) = db.execute(
        """SELECT json_group_array(frames) FROM (SELECT frames FROM answers WHERE run = ? AND parent IS NULL LIMIT ?)
           WHERE frames NOT NULL""",
        (run.row, _SAMPLE),
    ).fetchone()
    return max((len(frames.split()) for frames in json.loads(found)), default=None)


def with_implied_settings(db: sqlite3.Connection, run: Run) -> Run:
    """The run with `model`, and with `frames`, `video` and `audio` where they can be told. Its own settings win."""
    return imply_settings(run, most_frames(db, run))


SETTINGS = ("model", "frames", "video", "audio", "tuning", "sampling")  # those that a user can set


def load(db: sqlite3.Connection, *, removed: bool | None = False) -> list[Run]:
    """The runs in use, or the removed ones, or with None both."""
    found = db.execute(
        "SELECT id, uid, name, kind, settings FROM runs WHERE removed = coalesce(?, removed) ORDER BY id", (removed,)
    )
    return [Run(row, uid, name, kind, json.loads(settings)) for row, uid, name, kind, settings in found]


def add(db: sqlite3.Connection, name: str, kind: str, origin: str, settings: Mapping[str, Any] | None = None) -> Run:
    """Adds a run under `name`, numbered if that is taken.

    Its permanent id follows from its name and `origin`, so that two people who import the same file into
    their own copies get the same run.
    """
    taken = {run.name.casefold() for run in load(db, removed=None)}
    free, number = name, 1
    while free.casefold() in taken:
        number += 1
        free = f"{name} ({number})"
    uid = str(uuid5(NAMESPACE_OID, to_json([free, kind, origin])))
    while db.execute("SELECT 1 FROM runs WHERE uid = ?", (uid,)).fetchone():  # a run that has been renamed since
        uid = str(uuid5(NAMESPACE_OID, uid))
    values = (uid, free, kind, to_json(settings or {}))
    row = db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, 0)", values).lastrowid
    assert row is not None
    return Run(row, uid, free, kind, settings or {})


def source_names(db: sqlite3.Connection) -> dict[tuple[int, str], list[str]]:
    """The files behind each run and dataset."""
    names: dict[tuple[int, str], list[str]] = {}
    for run, dataset, name, _ in db.execute(
        """SELECT DISTINCT r.run, d.name, s.name, s.id FROM run_sources r JOIN sources s ON s.id = r.source
           JOIN datasets d ON d.id = r.dataset ORDER BY s.id"""
    ):
        names.setdefault((run, dataset), []).append(name)
    return names


def table(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """One entry per run, removed ones too, as `cuelens runs --json` prints them."""
    everyone, in_use, files = load(db, removed=None), load(db), source_names(db)
    answered = {run.row: _answered(db, run) for run in everyone}
    entries = []
    for run in everyone:
        counts = answered[run.row]
        comparable = [other for other in in_use if counts.keys() & answered[other.row].keys()]
        entries.append(
            {"run": run.name, "kind": run.kind}
            | {name: run.settings.get(name) for name in SETTINGS}
            | {
                "fps": parse_number(str(run.settings.get("fps", ""))),  # with it, `frames` is only the most
                "claimed": list(run.settings.get("claimed", ())),
                "datasets": list(counts),
                "questions": sum(counts.values()),
                "sources": list(
                    dict.fromkeys(name for dataset in counts for name in files.get((run.row, dataset), ()))
                ),
                "twins": [{"run": other.name, "differs": name} for other, name in twins(run, comparable)],
                "removed": run not in in_use,
            }
        )
    return entries


def _answered(db: sqlite3.Connection, run: Run) -> dict[str, int]:
    """How many questions of each dataset."""
    found = db.execute(
        """SELECT d.name, count(*) FROM questions q JOIN datasets d ON d.id = q.dataset
           WHERE q.id IN (SELECT question FROM answers WHERE run = ? AND NOT withdrawn) GROUP BY d.id""",
        (run.row,),
    )
    return dict(found)
