"""Finding a place in a study for another's files, datasets, runs and clips."""

import json
import os
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study, cuts
from cuelens.core.study.portable import StudyHeader

from .redaction import public_clip_key, public_source_path, restored_settings
from .run_moves import RunMoves


class IdMapping:
    """Each is added when it is first asked for, so that a part of a study brings only what it needs."""

    def __init__(self, study: Study, head: StudyHeader, undone_sources: set[int]) -> None:
        self._undone_sources = undone_sources
        self._study, self._db, self._head = study, study.db, head
        self.source, self.dataset, self.clip = cache(self._source), cache(self._dataset), cache(self._clip)
        self.names = {name: self._name_of(name) for name in head.datasets}  # what this study calls each dataset
        self.new_runs: dict[str, str] = {}  # their own names, by uid
        self._unrelated: set[int] = set()  # the other's sources that only runs which are new here came from

    def add_runs(self, head: StudyHeader, moves: RunMoves) -> None:
        """Adds the runs of `head`, which is the first head without what was undone here."""
        db, self._head = self._db, head
        everyone = {uid for (uid,) in db.execute("SELECT uid FROM runs")} | self._head.runs.keys()
        for uid, (name, kind, settings, removed, _) in self._head.runs.items():
            if known := db.execute("SELECT settings FROM runs WHERE uid = ?", (uid,)).fetchone():
                ours, theirs = json.loads(known[0]), json.loads(settings)
                first, second = sorted([restored_settings(ours, theirs), restored_settings(theirs, ours)], key=to_json)
                db.execute("UPDATE runs SET settings = ? WHERE uid = ?", (to_json(first | second), uid))
            elif moves.home(uid, None) not in everyone - {uid}:
                db.execute("INSERT INTO runs VALUES (NULL, ?1, ?1, ?2, ?3, ?4)", (uid, kind, settings, removed))
                self.new_runs[uid] = name
        sources = {uid: {file[0] for file in run[-1]} for uid, run in self._head.runs.items()}
        self._unrelated = {source for uid in self.new_runs for source in sources[uid]}
        self._unrelated -= {source for uid in sources.keys() - self.new_runs.keys() for source in sources[uid]}
        for uid, (*_, files) in self._head.runs.items():
            for source, dataset, named in files:
                db.execute(
                    """INSERT OR IGNORE INTO run_sources SELECT id, ?1, ?2, ?3 FROM runs WHERE uid = ?4
                       AND (?3 != '' OR NOT EXISTS
                            (SELECT 1 FROM run_sources WHERE run = runs.id AND source = ?1 AND dataset = ?2))""",
                    (self.source(source), self.dataset(dataset), named, moves.home(uid, self.names[dataset])),
                )

    def _places(self, stored: str) -> list[Path]:
        """A copy that was sent back has the paths of the study that it was made from."""
        places = [Path(os.path.normpath(self._head.folder / stored)), self._study.real_path(stored)]
        return sorted(places, key=lambda path: not os.path.exists(path))  # noqa: PTH110 - it never raises

    def _path(self, stored: str) -> str:
        return self._study.stored_path(self._places(stored)[0])

    def _source(self, number: int | None) -> int | None:
        """The same file, or else another version of it. A namesake that gave another run is another file."""
        if number is None:
            return None
        stored, name, content, kind, imported, info = self._head.sources[number]
        places = set(map(self._study.stored_path, self._places(stored)))
        namesakes = self._db.execute("SELECT id, path, digest FROM sources WHERE name = ?", (name,)).fetchall()
        ranked = [
            (other != content, path not in places and public_source_path(path) != public_source_path(stored), row)
            for row, path, other in namesakes
        ]
        differs, is_elsewhere, row = min(ranked, default=(True, True, 0))
        if not differs or not (is_elsewhere or number in self._unrelated):
            return int(row)
        if number in self._undone_sources:  # with a row of its own, the file would pass for imported
            return row or None
        path = self._path(stored) if stored != public_source_path(stored) else stored
        if path in (other for _, other, _ in namesakes):
            path = public_source_path(f"{digest(content)}/{name}")
        info = info if self._head.is_whole else to_json(json.loads(info) | {"in_part": True})
        values = (path, name, content, kind, imported, info)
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

    @cached_property
    def _clip_keys(self) -> dict[str, str]:
        return {public_clip_key(key): key for (key,) in self._db.execute("SELECT key FROM clips")}

    def clip_key(self, key: str) -> str:
        """Returns what this study calls a clip of the other."""
        return self._clip_keys.get(public_clip_key(key), key)

    def track_settings(self, name: str) -> list[dict[str, Any]]:
        """Returns all the settings that edits here have given the track of this name, oldest first."""
        found = self._db.execute(
            """SELECT json_extract(value, '$.settings') FROM edits WHERE dataset IS NULL AND question IS NULL
               AND action = 'track' AND name = ? ORDER BY time""",
            (name,),
        )
        return [json.loads(settings) for (settings,) in found if settings]

    def has_clip(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM clips WHERE key = ?", (self.clip_key(key),)).fetchone())

    def _clip(self, key: str | None) -> int | None:
        """A clip that the study has keeps its files, and gains those that it lacks or has only cuts of."""
        if key is None:
            return None
        db, (name, duration, fields, source, views, tracks) = self._db, self._head.clips[key]
        is_new, key = not self.has_clip(key), self.clip_key(key)
        if is_new:
            db.execute(
                "INSERT INTO clips VALUES (NULL, ?, ?, ?, ?, ?)", (key, name, duration, fields, self.source(source))
            )
        row, known = db.execute("SELECT id, fields FROM clips WHERE key = ?", (key,)).fetchone()
        ours, theirs = json.loads(known), json.loads(fields)
        if lacking := {name: theirs[name] for name in theirs.keys() - ours.keys() - {cuts.FIELD, "listed"}}:
            db.execute("UPDATE clips SET fields = ? WHERE id = ?", (to_json(ours | lacking), row))
        if not is_new:  # a cut never stands in for a recording that the study knows
            cut = cuts.Cut.of(theirs)
            views = [
                [view[0], cut.original_named(view[1]), None, *view[3:]] if cut.video(view[2]) else view
                for view in views
            ]
            tracks = [track for track in tracks if Path(track[1]).name not in cut.tracks]
            if cut.spans is not None:  # nor does an estimate of a stretch stand for the whole clip
                tracks = [track for track in tracks if not track[4]]
        self._add_views(row, views, cuts.Cut.of(ours))
        self._add_tracks(row, tracks, cuts.Cut.of(ours), is_new)
        return int(row)

    def _add_views(self, clip: int, views: Sequence[Sequence[Any]], cut: cuts.Cut) -> None:
        known = dict(self._db.execute("SELECT position, path FROM views WHERE clip = ?", (clip,)))
        for at, (view, named, path, *timing) in enumerate(views):
            if at not in known or (path and (known[at] is None or (cut.video(known[at]) and self._exists(path)))):
                values = (clip, at, view, named, path and self._path(path), *timing)
                self._db.execute("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def _add_tracks(self, clip: int, tracks: Sequence[Sequence[Any]], cut: cuts.Cut, is_new: bool) -> None:
        found = self._db.execute("SELECT kind, path FROM tracks WHERE clip = ?", (clip,))
        known = {(kind, Path(path).name) for kind, path in found}
        originals = {origin.name for origin in cut.tracks.values()}
        for kind, path, *rest in tracks:
            name = Path(path).name
            # A file that is only named would hide the cut of it, or the tracks that lie beside the video.
            is_useful = is_new or (self._head.is_whole and name not in originals) or self._exists(path)
            if (kind, name) not in known and is_useful:
                values = (clip, kind, self._path(path), *rest)
                self._db.execute("INSERT OR IGNORE INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def _exists(self, stored: str) -> bool:
        return os.path.exists(self._places(stored)[0])  # noqa: PTH110 - it never raises
