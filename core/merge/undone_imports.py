"""Keeps a merge from bringing back an import that was undone in this study, and says what it left out for that.

Questions and answers name the file that they came from. Added fields, references and recorded verdicts do not, so
those are recognised by the rows that the undo took away.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cuelens.core.records import PERSONAL_ACTIONS, EditAction, EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, changesets, edits, operations, runs
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.portable import AttemptRecord, EditRecord, QuestionRecord, StudyHeader
from cuelens.core.study.supersedes import Link
from cuelens.core.text import count_of

from .redaction import attempt_id, is_withheld_attempt, public_question_fields, public_verdict, revision_id
from .run_moves import RunMoves


@dataclass
class LeftOut:
    """What a merge did not take, because it belongs to an import that was undone."""

    rows: int = 0  # questions, versions of questions, answers and recorded verdicts
    reviewers: list[str] = field(default_factory=list)  # the author of each review of those
    files: set[str] = field(default_factory=set)  # the names of the files whose import was undone

    def __bool__(self) -> bool:
        return bool(self.rows or self.reviewers)

    @property
    def words(self) -> str:
        words = f"left out {count_of(self.rows, 'row')} of an import that you have undone"
        if not self.reviewers:
            return words
        reviews = f"{count_of(len(self.reviewers), 'review')} of it by {', '.join(sorted(set(self.reviewers)))}"
        return f"{words}, and {reviews}. To get both, import {self.file_names} again and then repeat this"

    @property
    def file_names(self) -> str:
        return ", ".join(sorted(self.files)) or "its files"


class _Version(NamedTuple):
    """A question as an undone import had left it."""

    revision: str
    task: str
    group: str
    fields: str


class UndoneImports:
    """Takes what undone imports had added out of another study's contents, as a merge reads them."""

    def __init__(self, study: Study, head: StudyHeader) -> None:
        self._db = study.db
        digests = operations.undone_files(study.db)
        self.sources = {number for number, source in head.sources.items() if source[2] in digests}
        self.left_out = LeftOut(files={head.sources[number][1] for number in self.sources})
        self._versions: dict[int, list[_Version]] = defaultdict(list)  # by the question's row
        self._verdicts: dict[tuple[str, int, int], set[Any]] = defaultdict(set)  # by run, row and repeat
        self._clip_fields: dict[str, dict[str, Any]] = defaultdict(dict)  # by the clip's key
        self._runs: set[str] = set()  # that are left out whole
        self._targets: set[EditTarget] = set()  # the questions and answers that are left out, as the other names them
        self._edits: list[EditRecord] = []  # that are left out
        self._verdict_edits: list[
            EditRecord
        ] = []  # that were taken, and may be about a reply or a wording that was not
        for operation in operations.load(study.db):
            if operation.undoes and digests.intersection(operation.files):
                self._read_undo(operation, head)

    def __bool__(self) -> bool:
        return bool(self.sources or self._versions or self._verdicts or self._clip_fields)

    def _read_undo(self, undo: operations.Operation, head: StudyHeader) -> None:
        """Notes what an undo took away, unless the other study may have the same from a later file of its own."""
        db = self._db
        files = _removed(db, undo.row, "sources", "name digest imported")
        files = [(name, imported) for name, digest, imported in files if digest in undo.files]
        self.left_out.files.update(name for name, _ in files)
        later_files = set()
        if not any(source[2] in undo.files for source in head.sources.values()):
            ours = {digest for (digest,) in db.execute("SELECT digest FROM sources")}
            since = min((imported for _, imported in files), default="")
            later_files = {n for n, source in head.sources.items() if source[2] not in ours and source[4] > since}
            later_files -= self.sources
        run_files = {uid: {file[0] for file in run[-1]} for uid, run in head.runs.items()}
        if not later_files.difference(*run_files.values()):
            self._read_versions(undo.row)
        gone = {row for (row,) in _removed(db, undo.row, "runs", "id", "NOT remains")}
        for run in runs.load(db, removed=None):
            if run.row not in gone and later_files.isdisjoint(run_files.get(run.uid, ())):
                columns = "question repeat revision source outcome author reading reason score derived fault"
                for row, repeat, *verdict in _removed(db, undo.row, "verdicts", columns, f"c0 = {run.row:d}"):
                    self._verdicts[run.uid, row, repeat].add(_verdict_id(verdict))

    def _read_versions(self, changeset: int) -> None:
        db, content = self._db, "text kind options refs start end wording"
        revisions = {row[:2]: row[2:] for row in _removed(db, changeset, "revisions", f"question number {content}")}
        for row, revision, imported, *details in _removed(
            db, changeset, "questions", "id revision imported task grp fields", "remains"
        ):
            key = (row, revision if imported is None else imported)
            query = f"SELECT {content.replace(' ', ', ')} FROM revisions WHERE question = ? AND number = ?"
            if stored := revisions.get(key) or db.execute(query, key).fetchone():
                self._versions[row].append(_Version(revision_id(stored), *details))
        for key, fields in _removed(db, changeset, "clips", "key fields", "remains"):
            self._clip_fields[key] |= json.loads(fields)

    def filter_head(
        self,
        head: StudyHeader,
        chunks: Callable[[], Iterable[list[QuestionRecord]]],
        names: Mapping[str, str],
        moves: RunMoves,
    ) -> StudyHeader:
        """Returns the head without undone files, and without the runs that would be left with no answers."""
        if not self:
            return head
        datasets = set(head.datasets)
        if self.sources:
            datasets, answered, emptied = self._survey(chunks(), names)
            emptied |= {uid for uid, run in head.runs.items() if any(file[0] in self.sources for file in run[-1])}
            ours = {run.uid for run in runs.load(self._db, removed=None)}
            ours |= {moves.home(uid, None) for uid in ours}
            self._runs = {uid for uid in emptied - answered - ours if moves.home(uid, None) not in ours}
        kept_runs: dict[str, Sequence[Any]] = {
            uid: [*run, [file for file in files if file[0] not in self.sources and file[1] in datasets]]
            for uid, (*run, files) in head.runs.items()
            if uid not in self._runs
        }
        clips = {key: self._filter_clip(key, clip) for key, clip in head.clips.items()}
        return replace(head, runs=kept_runs, clips=clips, edits=[e for e in head.edits if e.run not in self._runs])

    def _survey(
        self, chunks: Iterable[list[QuestionRecord]], names: Mapping[str, str]
    ) -> tuple[set[str], set[str], set[str]]:
        """Returns the datasets that will be here, the runs that keep an answer, and the runs that lose one."""
        here = {name for (name,) in self._db.execute("SELECT name FROM datasets")}
        datasets = {theirs for theirs, ours in names.items() if ours in here}
        answered, emptied = set(), set()
        for chunk in chunks:
            rows = edits.rows_of(self._db, (EditTarget(names[question.dataset], question.id) for question in chunk))
            for question in chunk:
                stays = question.source not in self.sources or (names[question.dataset], question.id) in rows
                if stays:
                    datasets.add(question.dataset)
                for (uid, _), attempts in question.answers.items():
                    if stays and any(a.source not in self.sources and _is_answer(a) for a in attempts):
                        answered.add(uid)
                    else:
                        emptied.add(uid)
        return datasets, answered, emptied

    def _filter_clip(self, key: str, clip: Sequence[Any]) -> Sequence[Any]:
        if not (undone := self._clip_fields.get(key)):
            return clip
        name, duration, fields, *rest = clip
        kept = {name: value for name, value in json.loads(fields).items() if (name, value) not in undone.items()}
        return [name, duration, to_json(kept), *rest]

    def filter_question(
        self, theirs: QuestionRecord, row: int | None, ours: QuestionRecord | None, run_here: Callable[[str], str]
    ) -> QuestionRecord | None:
        """Returns one of the other's questions without what was undone, or None if the question itself was."""
        if ours is None and theirs.source in self.sources:
            self.left_out.rows += 1 + len(theirs.answers)
            self._targets.add(EditTarget(theirs.dataset, theirs.id))
            self._edits += theirs.edits
            return None
        rows_before, answers = self.left_out.rows, {}
        for (uid, repeat), attempts in theirs.answers.items():
            known = ours.answers.get((run_here(uid), repeat), []) if ours else []
            kept = self._filter_attempts(attempts, known, self._verdicts.get((run_here(uid), row or 0, repeat), set()))
            if uid not in self._runs and (kept == attempts or any(map(_is_answer, kept))):
                answers[uid, repeat] = kept
            elif not known:
                self._targets.add(EditTarget(theirs.dataset, theirs.id, uid, repeat))
        self._edits += [edit for edit in theirs.edits if self.is_left_out(edit.target)]
        theirs = replace(theirs, answers=answers, edits=[e for e in theirs.edits if not self.is_left_out(e.target)])
        if ours and row:
            theirs = self._filter_version(theirs, ours, self._versions.get(row, []))
        if self.left_out.rows > rows_before:
            verdicts = (edit for edit in theirs.edits if edit.action == EditAction.VERDICT and edit.value != "null")
            self._verdict_edits += [edit for edit in verdicts if not edits.exists(self._db, edit.uid)]
        return theirs

    def _filter_attempts(
        self, attempts: list[AttemptRecord], known: Sequence[AttemptRecord], undone_verdicts: set[Any]
    ) -> list[AttemptRecord]:
        """Leaves out the undone replies with their tries, and the undone verdicts on the other replies."""
        unmatched, undone, kept = list(known), set[int | None](), []
        for attempt in attempts:
            twin = next((ours for ours in unmatched if attempt_id(ours) == attempt_id(attempt)), None)
            if twin:
                unmatched.remove(twin)
                kept.append(self._filter_verdicts(attempt, twin, undone_verdicts))
            elif attempt.source in self.sources or attempt.parent in undone:
                undone.add(attempt.number)
                self.left_out.rows += 1
            else:
                kept.append(attempt)
        return kept

    def _filter_verdicts(self, attempt: AttemptRecord, twin: AttemptRecord, undone_verdicts: set[Any]) -> AttemptRecord:
        unmatched, kept = Counter(map(_verdict_id, twin.verdicts)), []
        for verdict in attempt.verdicts:
            unmatched[name := _verdict_id(verdict)] -= 1
            if unmatched[name] < 0 and name in undone_verdicts:
                self.left_out.rows += 1
            else:
                kept.append(verdict)
        return attempt._replace(verdicts=kept)

    def _filter_version(
        self, theirs: QuestionRecord, ours: QuestionRecord, undone: Sequence[_Version]
    ) -> QuestionRecord:
        """Puts this study's wording, references, task, group and fields in the place of the undone ones."""
        their_id, our_id = (revision_id(side.revisions[side.imported].content) for side in (theirs, ours))
        is_undone = their_id != our_id and any(version.revision == their_id for version in undone)
        if is_undone or self.sources & {theirs.source, theirs.revisions[theirs.imported].source}:
            if their_id != our_id or _details_without(theirs, ours, [_Version("", *theirs.details[:3])]):
                self.left_out.rows += 1
            return replace(theirs, is_undone=True)
        if details := _details_without(theirs, ours, undone):
            self.left_out.rows += 1
            return replace(theirs, details=details)
        return theirs

    def is_left_out(self, target: EditTarget) -> bool:
        """Whether a question or an answer, as the other study names it, was not taken."""
        return target.run in self._runs or target in self._targets or EditTarget(*target[:2]) in self._targets

    def filter_links(self, links: Sequence[Link]) -> list[Link]:
        """Returns the links without those to edits that were left out, and notes the reviews among these edits."""
        replaced = {old for old, _ in links}
        self._verdict_edits = [edit for edit in self._verdict_edits if edit.uid not in replaced]
        left_out = {edit.uid: edit for edit in self._edits if not edits.exists(self._db, edit.uid)}
        for edit in left_out.values():
            if edit.uid not in replaced and (edit.value != "null" or edit.action not in PERSONAL_ACTIONS):
                self.left_out.reviewers.append(edit.author)
        return [(old, new) for old, new in links if new not in left_out]

    def note_retired_verdicts(self, target_here: Callable[[EditTarget], EditTarget]) -> None:
        """Notes the verdicts that arrived and do not count, as they are on a reply or a wording that was left out."""
        by_uid = {run.uid: run for run in runs.load(self._db, removed=None)}
        for edit in {edit.uid: edit for edit in self._verdict_edits}.values():
            target = target_here(edit.target)
            (row,) = edits.rows_of(self._db, [target]).values()
            reader = AnswerReader(self._db, [row])
            answers = reader.answers(by_uid[target.run]) if target.run in by_uid else ()
            bases = {verdict_basis(reader.questions[row], answer) for answer in answers}
            if json.loads(edit.value)["basis"] not in bases:
                self.left_out.reviewers.append(edit.author)


def _is_answer(attempt: AttemptRecord) -> bool:
    return attempt.parent is None and not is_withheld_attempt(attempt)


def _verdict_id(verdict: Sequence[Any]) -> tuple[Any, ...]:
    """Without its revision, which each study numbers for itself."""
    return public_verdict(verdict)[1:]


def _details_without(theirs: QuestionRecord, ours: QuestionRecord, undone: Sequence[_Version]) -> list[Any] | None:
    """Returns their details with our values in the place of undone ones, or None if they hold no such value."""
    task, group, text, *rest = theirs.details
    if any(task == version.task for version in undone):
        task = ours.details[0]
    if any(group == version.group for version in undone):
        group = ours.details[1]
    fields, our_fields = json.loads(text), json.loads(ours.details[2])
    public, our_public = public_question_fields(text), public_question_fields(ours.details[2])
    for version in undone:
        for name, value in public_question_fields(version.fields).items():
            if (name, value) in public.items() and (name, value) not in our_public.items():
                if name in our_fields:
                    fields[name] = our_fields[name]
                else:
                    fields.pop(name, None)
    if (task, group, fields) == (*theirs.details[:2], json.loads(text)):
        return None
    return [task, group, to_json(fields), *rest]


def _removed(db: sqlite3.Connection, changeset: int, table: str, columns: str, where: str = "1") -> list[Any]:
    """Returns some columns of the rows that an undo changed or deleted, as they were before it."""
    slots = ", ".join(changesets.slot_of(db, table, column) for column in columns.split())
    query = f"SELECT {slots} FROM changed_rows WHERE changeset = ? AND tbl = ? AND existed AND {where}"
    return db.execute(query, (changeset, table)).fetchall()
