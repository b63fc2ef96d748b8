"""Joining copies of a study. It is a union, so any order gives the same questions, answers and edits."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import PERSONAL_ACTIONS, Edit, EditAction, EditTarget
from cuelens.core.review import applying
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study import Study, edits, export_inventory, operations, outcomes, portable, runs, supersedes
from cuelens.core.study.copy_comparison import find_differences
from cuelens.core.study.portable import AttemptRecord, EditRecord, QuestionRecord, StudyHeader
from cuelens.core.text import count_of

from . import answer_history, duplicate_runs, partial_lists, redaction
from .duplicate_runs import Chunks
from .id_mapping import IdMapping
from .question_check import QuestionCheck
from .rerun_check import Arrival, RerunCheck
from .run_moves import MERGE_AUTHOR, RunMoves, retire_outdated
from .undone_imports import LeftOut, UndoneImports

Progress = Callable[[str], None]


@dataclass
class MergeReport:
    questions: int = 0
    changed: int = 0  # questions that the other copy had imported later
    clips: int = 0
    answers: int = 0
    verdicts: int = 0
    edits: int = 0
    withdrawals: int = 0  # edits that an export says have been taken back
    left_out: LeftOut = field(default_factory=LeftOut)
    authors: list[str] = field(default_factory=list)  # of those edits
    home: Callable[[EditTarget], EditTarget] = lambda target: target  # what this study calls a target of the other

    @property
    def words(self) -> str:
        counts = {
            "withdrawn edit": self.withdrawals,
            "question": self.questions,
            "changed question": self.changed,
            "clip": self.clips,
            "answer": self.answers,
            "verdict": self.verdicts,
        }
        parts = [f"{count_of(self.edits, 'edit')} by {', '.join(self.authors)}"] if self.edits else []
        words = "; ".join(parts + [count_of(count, noun) for noun, count in counts.items() if count]) or "nothing new"
        return f"{words}; {self.left_out_words}" if self.left_out else words

    @property
    def left_out_words(self) -> str:
        return self.left_out.words


def merge(study: Study, others: Sequence[Path], progress: Progress = lambda _: None) -> list[MergeReport]:
    """All of them or none. The other files are only read."""
    study.check_writable()
    description = operations.OperationDescription(f"Merged {', '.join(path.name for path in others)}")
    with operations.undoable(study, description):
        gains = []
        for path in others:
            if path.resolve() == study.path:
                raise FileError(path, "this is the study itself. Name the copies to merge into it.")
            with Study(path, read_only=True) as other, other.reading():
                gains.append(_take(study, other, progress))
        return gains


def _take(study: Study, other: Study, progress: Progress) -> MergeReport:
    head = portable.read_header(other)
    head.links = supersedes.load(other.db)
    uids, rows = find_differences(study, other, head.runs, progress)

    def chunks() -> Iterable[list[QuestionRecord]]:
        with other.explained():
            for at, chunk in enumerate(portable.read_in_chunks(other, rows, uids)):
                progress(f"Reading {other.path.name}: question {at * portable.CHUNK_SIZE + 1:,}")
                copy_pictures(study, other, portable.pictures_in(chunk))
                yield chunk

    return merge_records(study, head, chunks, other.path)


def copy_pictures(study: Study, other: Study, digests: Iterable[str]) -> None:
    for name in digests:
        found = other.db.execute("SELECT digest, data FROM pictures WHERE digest = ?", (name,)).fetchall()
        with study.explained():
            study.db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", found)


def merge_records(study: Study, head: StudyHeader, chunks: Chunks, origin: Path) -> MergeReport:
    with study.transaction(), study.explained():
        undone = UndoneImports(study, head)
        housing, ours = IdMapping(study, head, undone.sources), portable.read_header(study)
        head = replace(head, edits=[*head.edits, *duplicate_runs.joins(study, ours, head, chunks, housing.names)])
        moves = RunMoves(ours.edits, head.edits)
        head = undone.filter_head(head, chunks, housing.names, moves)
        merger = _Merger(study, head, origin, housing, moves, undone)

        def home(target: EditTarget) -> EditTarget:
            if undone.is_left_out(target):
                raise FileError(
                    origin,
                    f"its review of {'/'.join(target.key)} is about an import that you have undone. "
                    f"Import {undone.left_out.file_names} again first, or remove that row.",
                )
            return moves.moved(study, target._replace(dataset=housing.names[target.key[0]]))

        gained = merger.take(chunks)
        undone.note_retired_verdicts(home)
        return replace(gained, home=home, left_out=undone.left_out)


class _Merger:
    def __init__(
        self, study: Study, head: StudyHeader, origin: Path, housing: IdMapping, moves: RunMoves, undone: UndoneImports
    ) -> None:
        self._study, self._db, self._head, self._housing, self.moves = study, study.db, head, housing, moves
        self._imported = dict(self._db.execute("SELECT id, imported FROM sources"))
        self._clip_names = dict(self._db.execute("SELECT key, name FROM clips"))
        self._sameness = QuestionCheck(study.db, head, origin)
        self._gained = MergeReport()
        self._undone = undone
        self._reruns = RerunCheck(study.db, head, origin)
        self._new_edits: list[Edit] = []
        self._links = list(head.links)
        self._answered: dict[str, set[int]] = defaultdict(set)  # by run, the questions with something new
        self._revised: list[int] = []

    def take(self, chunks: Chunks) -> MergeReport:
        db, housing = self._db, self._housing
        housing.add_runs(self._head, self.moves)
        db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", self._head.rubrics.items())
        self._log(self._head.edits)
        moved = self.moves.make(self._study)
        self._runs = {run.uid: run.row for run in runs.load(db, removed=None)}
        for chunk in chunks():
            keys = [(housing.names[dossier.dataset], dossier.id) for dossier in chunk]
            rows = edits.rows_of(db, (EditTarget(*key) for key in keys))
            needed = None if self.moves else {uid for dossier in chunk for uid, _ in dossier.answers}
            known = portable.read_questions(self._study, list(rows.values()), needed)
            for dossier, key in zip(chunk, keys, strict=True):
                self._question(dossier, rows.get(key), known.get(rows.get(key, 0)))
        self._sameness.check()
        self._reruns.check(lambda: self._arrivals(chunks))
        has_questions = db.execute("SELECT 1 FROM questions").fetchone()
        for clip in self._head.clips:
            if not has_questions or housing.has_clip(clip):
                housing.clip(clip)
        changed = self._replace_edits()
        if self.moves:
            edits.move(db, partial(self.moves.moved, self._study))
            moved += self._runs
            for old in self.moves.twins:
                if (new := self.moves.home(old, None)) != old:
                    changed += duplicate_runs.pass_on(self._study, old, new)
        retire_outdated(self._study)
        partial_lists.reconcile(db)
        self._finish(set(moved), changed)
        return self._gained

    def _replace_edits(self) -> list[Edit]:
        """Returns the edits that stood here, and that the other has replaced or withdrawn."""

        def thing(edit: Edit) -> tuple[object, ...]:
            return edit.action, edit.target.key, edit.name, edit.author

        new = set(map(thing, self._new_edits))
        replaced = supersedes.add(self._db, self._undone.filter_links(self._links))
        self._gained.withdrawals = sum(
            edit.action in PERSONAL_ACTIONS and edit.value is not None and thing(edit) not in new for edit in replaced
        )
        return replaced

    def _finish(self, moved: set[str], changed: list[Edit]) -> None:
        db = self._db
        applying.revise_runs(db, self._housing.new_runs)
        applying.revise_questions(db, self._revised)
        applying.apply_edits(db, list({edit.uid: edit for edit in (*self._new_edits, *changed)}.values()))
        everyone = runs.load(db, removed=None)
        outcomes.update(db, [run for run in everyone if run.uid in moved or run.uid in self._housing.new_runs])
        for run in everyone:
            if run.uid not in self._housing.new_runs and (rows := self._answered[run.uid] | set(self._revised)):
                outcomes.update(db, [run], sorted(rows))
        self._gained.changed = len(self._revised)
        if not db.execute("SELECT 1 FROM questions").fetchone():
            self._gained.clips = len(self._head.clips.keys() - self._clip_names.keys())
        authors = [edit.author for edit in self._new_edits if edit.author != MERGE_AUTHOR]
        self._gained.edits, self._gained.authors = len(authors), sorted(set(authors))

    def _question(self, new: QuestionRecord, row: int | None, own: QuestionRecord | None) -> None:
        db, housing = self._db, self._housing
        self._sameness.note(housing.names[new.dataset], own, new)
        self._links += [link for each in new.links.values() for link in each]
        if self._undone:
            remainder = self._undone.filter_question(new, row, own, partial(self._run_here, new.dataset))
            if remainder is None:
                return
            new = remainder
        if row is None or own is None:
            row = db.execute(
                "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, '')",
                (housing.dataset(new.dataset), new.id, housing.clip(new.clip), new.imported, *self._details(new)),
            ).lastrowid
            assert row is not None
            self._gained.questions += 1
        elif own.clip is None and new.clip and not new.is_undone:
            db.execute("UPDATE questions SET clip = ? WHERE id = ?", (housing.clip(new.clip), row))
        self._log(new.edits)
        ids, numbers = self._add_revisions(row, new, own)
        if own and not new.is_undone:
            self._update(row, new, own, ids, numbers[new.imported])
        known = own.answers if own else {}
        for (uid, repeat), attempts in new.answers.items():
            key = (self._run_here(new.dataset, uid), repeat)
            if numbers != list(range(len(numbers))) or known.get(key) != attempts:
                theirs = [self._renumbered(attempt, numbers) for attempt in attempts]
                before = known.get(key, [])
                if before or key[0] not in housing.new_runs:
                    self._reruns.compare(key[0], self._head.runs[uid][0], new, before, attempts)
                known[key] = (
                    answer_history.merge_attempts(before, theirs, ids) if before and before != theirs else theirs
                )
                self._store(row, *key, before, known[key])

    def _run_here(self, dataset: str, uid: str) -> str:
        """Returns the uid of the run here that holds what the other's run answered in one of its datasets."""
        home = self.moves.home(uid, self._housing.names[dataset])
        return home if home in self._runs else uid

    def _arrivals(self, chunks: Chunks) -> Iterable[Arrival]:
        for chunk in chunks():
            for question in chunk:
                dataset = self._housing.names[question.dataset]
                for (uid, repeat), attempts in question.answers.items():
                    yield self._run_here(question.dataset, uid), (dataset, question.id, repeat), attempts

    def _add_revisions(self, row: int, new: QuestionRecord, own: QuestionRecord | None) -> tuple[list[str], list[int]]:
        """Returns the id of each of the question's revisions here, and this study's number for each of the other's."""
        contents = [revision.content for revision in own.revisions] if own else []
        ids, numbers = list(map(redaction.revision_id, contents)), []
        for content, source, edit in new.revisions:
            name = redaction.revision_id(content)
            number = ids.index(name) if name in ids else len(ids)
            if number == len(ids):
                ids.append(name)
                contents.append(content)
                self._db.execute(_ADD_REVISION, (row, number, *content, self._housing.source(source), edit))
            elif redaction.is_withheld_revision(contents[number]) and not redaction.is_withheld_revision(content):
                self._db.execute(_FILL_REVISION, (*content, self._housing.source(source), row, number))
            numbers.append(number)
        return ids, numbers

    def _update(self, row: int, new: QuestionRecord, own: QuestionRecord, ids: list[str], imported: int) -> None:
        """Takes the other's version of a question, if that is the later one."""
        clips = [self._clip_names.get(own.clip), new.clip and self._head.clips[new.clip][0]]
        has_other_clip = None not in clips and clips[0] != clips[1]
        differs = ids[imported] != ids[own.imported] or has_other_clip or not self._adds_nothing(new, own)
        is_later = differs and self._is_later(new, own)
        if has_other_clip and (export_inventory.has_answers(self._db, row) if is_later else new.answers):
            self._sameness.check_videos(own, new)
        if is_later:
            db, housing = self._db, self._housing
            db.execute(
                """UPDATE questions SET revision = ?, imported = NULL, task = ?, grp = ?, fields = ?, source = ?,
                   quoted = ?, position = ?, clip = coalesce(?, clip) WHERE id = ?""",
                (imported, *self._details(new), housing.clip(new.clip if has_other_clip else None), row),
            )
            values = (self._head.sources[new.source][4] if new.source else "", housing.source(new.source))
            db.execute("UPDATE sources SET imported = max(imported, ?) WHERE id = ?", values)
            self._revised.append(row)

    def _adds_nothing(self, new: QuestionRecord, own: QuestionRecord) -> bool:
        """Whether the other's task, group and fields are this study's, or are what an export leaves of them."""
        theirs, ours = list(new.details), list(own.details)
        if theirs == ours:
            return True
        is_exported = new.source and json.loads(self._head.sources[new.source][5]).get("in_part")
        fields, public = json.loads(theirs.pop(2)), redaction.public_question_fields(ours.pop(2))
        return bool(is_exported or not self._head.is_whole) and theirs == ours and fields.items() <= public.items()

    def _is_later(self, new: QuestionRecord, own: QuestionRecord) -> bool:
        """Of two versions: one from a question file, then one that replaced the other, then the later import.

        Of two from one import, an export may have taken fields out of one.
        """

        def rank(one: QuestionRecord, rival: QuestionRecord, time: str) -> tuple[object, ...]:
            ids = [redaction.revision_id(revision.content) for revision in one.revisions]
            has_seen = redaction.revision_id(rival.revisions[rival.imported].content) in ids
            return not one.details[3], has_seen, time, len(one.details[2]), digest([ids[one.imported], one.details])

        time = self._head.sources[new.source][4] if new.source else ""
        return rank(new, own, time) > rank(own, new, self._imported.get(own.source, ""))

    def _details(self, new: QuestionRecord) -> tuple[object, ...]:
        return *new.details[:3], self._housing.source(new.source), *new.details[3:]

    def _renumbered(self, attempt: AttemptRecord, numbers: Sequence[int]) -> AttemptRecord:
        verdicts = [(numbers[revision], *rest) for revision, *rest in attempt.verdicts]
        source = self._housing.source(attempt.source)
        return attempt._replace(revision=numbers[attempt.revision], source=source, verdicts=verdicts)

    def _store(self, row: int, uid: str, repeat: int, own: list[AttemptRecord], woven: list[AttemptRecord]) -> None:
        if woven != own:
            key = (self._runs[uid], row, repeat)
            for table in ("answers", "verdicts") if own else ():
                self._db.execute(f"DELETE FROM {table} WHERE run = ? AND question = ? AND repeat = ?", key)
            for number, parent, revision, source, withdrawn, (*said, shown), verdicts in woven:
                self._db.execute(_ADD_ANSWER, (*key, number, revision, source, *said, parent, shown, withdrawn))
                self._db.executemany(_ADD_VERDICT, [(*key, number, at, *each) for at, each in enumerate(verdicts)])
            self._answered[uid].add(row)
            for attempts, sign in ((woven, 1), (own, -1)):
                self._gained.answers += sign * sum(not redaction.is_withheld_attempt(each) for each in attempts)
            self._gained.verdicts += sum(len(new.verdicts) for new in woven) - sum(len(old.verdicts) for old in own)

    def _log(self, log: Iterable[EditRecord]) -> None:
        for edit in map(self._localised, log):
            if not partial_lists.is_needless(self._db, edit) and self._db.execute(edits.ADD, edit).rowcount:
                self._new_edits.append(edits.edit_of(edit[:-2]))

    def _localised(self, edit: EditRecord) -> EditRecord:
        """With this study's names for datasets and clips, and with what an export had taken out of settings."""
        names = self._housing.names
        edit = edit._replace(dataset=names.get(edit.dataset or "", edit.dataset))
        if edit.action in partial_lists.LISTS and (value := json.loads(edit.value)):
            members = [[names.get(dataset, dataset), *rest] for dataset, *rest in value["members"]]
            return edit._replace(value=to_json(value | {"members": members}))
        if edit.action in (EditAction.TRACK, EditAction.VIEW):
            clip, *rest = json.loads(edit.name)
            edit = edit._replace(name=to_json([self._housing.clip_key(clip), *rest]))
            restore = partial(redaction.restored_corrections, known=self._housing.track_settings(edit.name))
        elif (edit.action, edit.name) == (EditAction.RUN, "settings"):
            known = next((run.settings for run in runs.load(self._db, removed=None) if run.uid == edit.run), {})
            restore = partial(redaction.restored_settings, known=known)
        else:
            return edit

        def restored(text: str) -> str:
            return to_json((value := json.loads(text)) and restore(value))

        return edit._replace(value=restored(edit.value), prior=edit.prior and restored(edit.prior))


_ADD_REVISION = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT uid FROM edits WHERE uid = ?))"
_FILL_REVISION = """UPDATE revisions SET text = ?, kind = ?, options = ?, refs = ?, start = ?, end = ?, wording = ?,
    source = ? WHERE question = ? AND number = ?"""
_ADD_ANSWER = "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)"
_ADD_VERDICT = f"INSERT INTO verdicts VALUES ({', '.join('?' * 14)})"
