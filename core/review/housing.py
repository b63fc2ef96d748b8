"""Finding a place in a study for another's files, datasets, runs and clips."""

import json
import os
from functools import cache
from pathlib import Path

from ..study import Study
from ..study.questions import to_json
from .bundles import Head
from .moves import Moves


class Housing:
    """Each is added when it is first asked for, so that a part of a study brings only what it needs."""

    def __init__(self, study: Study, head: Head) -> None:
        self._study, self._db, self._head = study, study.db, head
        self.source, self.dataset, self.clip = cache(self._source), cache(self._dataset), cache(self._clip)
        self.names = {name: self._name_of(name) for name in head.datasets}  # what this study calls each dataset
        self.new_runs: dict[str, str] = {}  # their own names, by uid

    def add_runs(self, moves: Moves) -> None:
        db = self._db
        everyone = {uid for (uid,) in db.execute("SELECT uid FROM runs")} | self._head.runs.keys()
        for uid, (name, kind, settings, removed, _) in self._head.runs.items():
            if known := db.execute("SELECT settings FROM runs WHERE uid = ?", (uid,)).fetchone():
                first, second = map(json.loads, sorted([known[0], settings]))
                db.execute("UPDATE runs SET settings = ? WHERE uid = ?", (to_json(first | second), uid))
            elif moves.home(uid, None) not in everyone - {uid}:
                db.execute("INSERT INTO runs VALUES (NULL, ?1, ?1, ?2, ?3, ?4)", (uid, kind, settings, removed))
                self.new_runs[uid] = name
        for uid, (*_, files) in self._head.runs.items():
            for source, dataset, named in files:
                db.execute(
                    "INSERT OR IGNORE INTO run_sources SELECT id, ?, ?, ? FROM runs WHERE uid = ?",
                    (self.source(source), self.dataset(dataset), named, moves.home(uid, self.names[dataset])),
                )

    def _places(self, stored: str) -> list[Path]:
        """A copy that was sent back has the paths of the study that it was made from."""
        places = [Path(os.path.normpath(self._head.folder / stored)), self._study.real_path(stored)]
        return sorted(places, key=lambda path: not os.path.exists(path))  # noqa: PTH110 - it never raises

    def _path(self, stored: str) -> str:
        return self._study.stored_path(self._places(stored)[0])

    def _source(self, number: int | None) -> int | None:
        if number is None:
            return None
        stored, name, digest, kind, imported, info = self._head.sources[number]
        known = self._db.execute(
            """SELECT id FROM sources WHERE name = ?1 AND (digest = ?2 OR path IN (?3, ?4))
               ORDER BY digest != ?2, path NOT IN (?3, ?4), id""",
            (name, digest, *map(self._study.stored_path, self._places(stored))),
        ).fetchone()
        if known:
            return int(known[0])
        info = info if self._head.is_whole else to_json(json.loads(info) | {"in_part": True})
        values = (self._path(stored), name, digest, kind, imported, info)
        return self._db.execute("INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?)", values).lastrowid

    def _name_of(self, name: str) -> str:
        """Two people who open one folder under two names have one dataset."""
        source = self._head.datasets[name][0]
        found = self._db.execute(
            "SELECT d.name FROM datasets d LEFT JOIN sources s ON s.id = source WHERE d.name = ? OR digest = ?",
            (name, source and self._head.sources[source][2]),
        )
        own = [own for (own,) in found if own == name or own not in self._head.datasets]
        return str(own[0]) if len(own) == 1 else name

    def _dataset(self, name: str) -> int:
        source, info = self._head.datasets[name]
        find = "SELECT id FROM datasets WHERE name = ?", (self.names[name],)
        if not self._db.execute(*find).fetchone():
            self._db.execute("INSERT INTO datasets VALUES (NULL, ?, ?, ?)", (name, self.source(source), info))
        return int(self._db.execute(*find).fetchone()[0])

    def has_clip(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM clips WHERE key = ?", (key,)).fetchone())

    def _clip(self, key: str | None) -> int | None:
        """A clip that the study has keeps its own files, and gains those that it lacks."""
        if key is None:
            return None
        db, (name, duration, fields, source, views, tracks) = self._db, self._head.clips[key]
        if not self.has_clip(key):
            db.execute(
                "INSERT INTO clips VALUES (NULL, ?, ?, ?, ?, ?)", (key, name, duration, fields, self.source(source))
            )
        (row,) = db.execute("SELECT id FROM clips WHERE key = ?", (key,)).fetchone()
        linked = {at for (at,) in db.execute("SELECT position FROM views WHERE clip = ? AND path NOT NULL", (row,))}
        for at, (view, named, path, *timing) in enumerate(views):
            if at not in linked:
                values = (row, at, view, named, path and self._path(path), *timing)
                db.execute("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        own = {
            (kind, Path(path).name) for kind, path in db.execute("SELECT kind, path FROM tracks WHERE clip = ?", (row,))
        }
        for kind, path, *rest in tracks:
            if (kind, Path(path).name) not in own:
                db.execute("INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?)", (row, kind, self._path(path), *rest))
        return int(row)
