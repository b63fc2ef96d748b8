"""Joining copies of a study. It is a union, so any order gives the same questions, answers and edits."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..errors import FileError
from ..study import Study, edits, outcomes, runs
from ..study.edits import Act, Edit, Target
from ..study.questions import digest, to_json
from ..text import count_of
from . import applying, bundles, weaving
from .bundles import Attempt, Dossier, Head, Logged
from .housing import Housing
from .likeness import differing
from .moves import Moves, retire_outdated
from .twins import Chunks, renamed, twins_of

Progress = Callable[[str], None]


@dataclass
class Gained:
    questions: int = 0
    changed: int = 0  # questions that the other copy had imported later
    clips: int = 0
    answers: int = 0
    verdicts: int = 0
    edits: int = 0
    authors: list[str] = field(default_factory=list)  # of those edits
    home: Callable[[Target], Target] = lambda target: target  # what this study calls a target of the other

    @property
    def words(self) -> str:
        nouns = ("question", "changed question", "clip", "answer", "verdict")
        counts = zip((self.questions, self.changed, self.clips, self.answers, self.verdicts), nouns, strict=True)
        parts = [f"{count_of(self.edits, 'edit')} by {', '.join(self.authors)}"] * bool(self.edits)
        return "; ".join(parts + [count_of(count, noun) for count, noun in counts if count]) or "nothing new"


def merge(study: Study, others: Sequence[Path], progress: Progress = lambda _: None) -> list[Gained]:
    """All of them or none. The other files are only read."""
    study.check_writable()
    with study.transaction():
        gains = []
        for path in others:
            if path.resolve() == study.path:
                raise FileError(path, "this is the study itself. Name the copies to merge into it.")
            with Study(path, read_only=True) as other, other.reading():
                gains.append(take(study, other, None, progress))
        return gains


def take(study: Study, other: Study, rows: Sequence[int] | None, progress: Progress) -> Gained:
    head = bundles.head_of(other, rows)
    uids, rows = differing(study, other, head.runs, progress) if rows is None else (set(head.runs), rows)

    def chunks() -> Iterable[list[Dossier]]:
        with other.explained():
            for at, chunk in enumerate(bundles.in_chunks(other, rows, uids)):
                progress(f"Reading {other.path.name}: question {at * bundles.CHUNK + 1:,}")
                for name in bundles.pictures_in(chunk):
                    found = other.db.execute("SELECT digest, data FROM pictures WHERE digest = ?", (name,)).fetchall()
                    with study.explained():
                        study.db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", found)
                yield chunk

    return absorb(study, head, chunks, other.path)


def absorb(study: Study, head: Head, chunks: Chunks, origin: Path) -> Gained:
    with study.transaction(), study.explained():
        names = Housing(study, head).names
        if twins := twins_of(study, head, chunks, names):
            head, chunks = renamed(head, chunks, twins)
        merger = _Merger(study, head, origin)

        def home(target: Target) -> Target:
            own = target._replace(dataset=names[target.key[0]], run=twins.get(target.run or "", target.run))
            return merger.moves.moved(study, own)

        return replace(merger.take(chunks()), home=home)


class _Merger:
    def __init__(self, study: Study, head: Head, origin: Path) -> None:
        self._study, self._db, self._head, self._origin = study, study.db, head, origin
        self._housing = Housing(study, head)
        self.moves = Moves(bundles.head_of(study, []).edits, head.edits)
        self._imported = dict(self._db.execute("SELECT id, imported FROM sources"))
        self._clip_names = dict(self._db.execute("SELECT key, name FROM clips"))
        self._gained = Gained()
        self._new_edits: list[Edit] = []
        self._links: list[tuple[str, str]] = []
        self._answered: dict[str, set[int]] = defaultdict(set)  # by run, the questions with something new
        self._revised: list[int] = []
        self._likeness: dict[str, list[bool]] = defaultdict(list)  # by dataset, whether each shared id is one question

    def take(self, chunks: Iterable[list[Dossier]]) -> Gained:
        db, housing = self._db, self._housing
        housing.add_runs(self.moves)
        db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", self._head.rubrics.items())
        self._log(self._head.edits)
        moved = self.moves.make(self._study)
        self._runs = {run.uid: run.row for run in runs.load(db, removed=None)}
        for chunk in chunks:
            keys = [(housing.names[dossier.dataset], dossier.id) for dossier in chunk]
            rows = edits.rows_of(db, (Target(*key) for key in keys))
            needed = None if self.moves else {uid for dossier in chunk for uid, _ in dossier.answers}
            known = bundles.dossiers(self._study, list(rows.values()), needed)
            for dossier, key in zip(chunk, keys, strict=True):
                self._question(dossier, rows.get(key), known.get(rows.get(key, 0)))
        self._check_likeness()
        has_questions = db.execute("SELECT 1 FROM questions").fetchone()
        for clip in self._head.clips:
            if not has_questions or housing.has_clip(clip):
                housing.clip(clip)
        db.executemany(edits.LINK, self._links)
        if self.moves:
            edits.move(db, partial(self.moves.moved, self._study))
            moved += self._runs
        retire_outdated(self._study)
        self._finish(set(moved))
        return self._gained

    def _finish(self, moved: set[str]) -> None:
        db = self._db
        applying.revise_runs(db, self._housing.new_runs)
        applying.revise_questions(db, self._revised)
        applying.apply(db, self._new_edits)
        everyone = runs.load(db, removed=None)
        outcomes.update(db, [run for run in everyone if run.uid in moved or run.uid in self._housing.new_runs])
        for run in everyone:
            if run.uid not in self._housing.new_runs and (rows := self._answered[run.uid] | set(self._revised)):
                outcomes.update(db, [run], sorted(rows))
        self._gained.changed = len(self._revised)
        if not db.execute("SELECT 1 FROM questions").fetchone():
            self._gained.clips = len(self._head.clips.keys() - self._clip_names.keys())
        self._gained.edits = len(self._new_edits)
        self._gained.authors = sorted({edit.author for edit in self._new_edits})

    def _question(self, new: Dossier, row: int | None, own: Dossier | None) -> None:
        db, housing = self._db, self._housing
        if row is None or own is None:
            row = db.execute(
                "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, '')",
                (housing.dataset(new.dataset), new.id, housing.clip(new.clip), new.imported, *self._details(new)),
            ).lastrowid
            assert row is not None
            self._gained.questions += 1
        elif own.clip is None and new.clip:
            db.execute("UPDATE questions SET clip = ? WHERE id = ?", (housing.clip(new.clip), row))
        self._log(new.edits)
        contents = [revision.content for revision in own.revisions] if own else []
        numbers = []
        for content, source, edit in new.revisions:
            if content not in contents:
                db.execute(_ADD_REVISION, (row, len(contents), *content, housing.source(source), edit))
                contents.append(content)
            numbers.append(contents.index(content))
        if own:
            wordings = [{revision.content[-1] for revision in each.revisions} for each in (own, new)]
            self._likeness[own.dataset].append(not wordings[0].isdisjoint(wordings[1]))
            clips = [self._clip_names.get(own.clip), new.clip and self._head.clips[new.clip][0]]
            has_other_clip = None not in clips and clips[0] != clips[1]
            differs = numbers[new.imported] != own.imported or list(new.details) != list(own.details) or has_other_clip
            if differs and self._is_later(new, own):
                db.execute(
                    """UPDATE questions SET revision = ?, imported = NULL, task = ?, grp = ?, fields = ?, source = ?,
                       quoted = ?, position = ?, clip = coalesce(?, clip) WHERE id = ?""",
                    (
                        numbers[new.imported],
                        *self._details(new),
                        housing.clip(new.clip if has_other_clip else None),
                        row,
                    ),
                )
                values = (self._head.sources[new.source][4] if new.source else "", housing.source(new.source))
                db.execute("UPDATE sources SET imported = max(imported, ?) WHERE id = ?", values)
                self._revised.append(row)
        known = own.answers if own else {}
        for (uid, repeat), attempts in new.answers.items():
            home = self.moves.home(uid, housing.names[new.dataset])
            key = (home if home in self._runs else uid, repeat)
            if numbers != list(range(len(numbers))) or known.get(key) != attempts:
                theirs = [self._renumbered(attempt, numbers) for attempt in attempts]
                before = known.get(key, [])
                known[key] = weaving.attempts(before, theirs, contents) if before and before != theirs else theirs
                self._store(row, *key, before, known[key])

    def _is_later(self, new: Dossier, own: Dossier) -> bool:
        """Of two versions: one from a question file, then one that replaced the other, then the later import."""

        def rank(one: Dossier, rival: Dossier, time: str) -> tuple[object, ...]:
            has_seen = rival.revisions[rival.imported].content in [revision.content for revision in one.revisions]
            return not one.details[3], has_seen, time, digest([one.revisions[one.imported].content, one.details])

        time = self._head.sources[new.source][4] if new.source else ""
        return rank(new, own, time) > rank(own, new, self._imported.get(own.source, ""))

    def _details(self, new: Dossier) -> tuple[object, ...]:
        return *new.details[:3], self._housing.source(new.source), *new.details[3:]

    def _renumbered(self, attempt: Attempt, numbers: Sequence[int]) -> Attempt:
        verdicts = [(numbers[revision], *rest) for revision, *rest in attempt.verdicts]
        source = self._housing.source(attempt.source)
        return attempt._replace(revision=numbers[attempt.revision], source=source, verdicts=verdicts)

    def _store(self, row: int, uid: str, repeat: int, own: list[Attempt], woven: list[Attempt]) -> None:
        if woven != own:
            key = (self._runs[uid], row, repeat)
            for table in ("answers", "verdicts") if own else ():
                self._db.execute(f"DELETE FROM {table} WHERE run = ? AND question = ? AND repeat = ?", key)
            for number, parent, revision, source, withdrawn, (*said, shown), verdicts in woven:
                self._db.execute(_ADD_ANSWER, (*key, number, revision, source, *said, parent, shown, withdrawn))
                self._db.executemany(_ADD_VERDICT, [(*key, number, at, *each) for at, each in enumerate(verdicts)])
            self._answered[uid].add(row)
            self._gained.answers += len(woven) - len(own)
            self._gained.verdicts += sum(len(new.verdicts) for new in woven) - sum(len(old.verdicts) for old in own)

    def _log(self, log: Iterable[Logged]) -> None:
        names = self._housing.names
        for edit in log:
            edit = edit._replace(dataset=names.get(edit.dataset or "", edit.dataset))
            if edit.action in (Act.SET, Act.REEL) and (value := json.loads(edit.value)):
                members = [[names.get(dataset, dataset), *rest] for dataset, *rest in value["members"]]
                edit = edit._replace(value=to_json(value | {"members": members}))
            if self._db.execute(edits.ADD, edit[:-1]).rowcount:
                self._new_edits.append(edits.edit_of(edit[:-3]))
            self._links += [(old, edit.uid) for old in edit.supersedes]

    def _check_likeness(self) -> None:
        for dataset, alike in self._likeness.items():
            if 2 * sum(alike) < len(alike):
                raise FileError(
                    self._origin,
                    f"its dataset {dataset} has this study's ids but other questions, so they cannot be joined.",
                )


_ADD_REVISION = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT uid FROM edits WHERE uid = ?))"
_ADD_ANSWER = "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)"
_ADD_VERDICT = f"INSERT INTO verdicts VALUES ({', '.join('?' * 14)})"
