"""Keeps a merge from bringing back an import that was undone in this study, and says what it left out for that.

Questions and answers name the file that they came from. Added fields, references, recorded verdicts and runs'
settings do not, so those are recognised by the rows that the undo took away. `undone_clips` does the same for clips.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cuelens.core.records import PERSONAL_ACTIONS, EditAction, EditTarget
from cuelens.core.stored_json import to_json
from cuelens.core.study import datasets, edits, operations, runs, sources, undone_rows
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.edits import EditRecord, Link
from cuelens.core.study.portable import (
    AttemptRecord,
    QuestionDetails,
    QuestionRecord,
    RunRecord,
    StudyHeader,
    VerdictRecord,
)
from cuelens.core.study.undone_rows import UndoneVersion
from cuelens.core.text import count_of

from .duplicate_runs import ReadChunks
from .redaction import (
    attempt_id,
    is_withheld_attempt,
    public_clip_key,
    public_question_fields,
    public_settings,
    public_verdict,
    revision_id,
)
from .run_moves import RunMoves
from .undone_clips import UndoneClips


@dataclass
class LeftOut:
    """What a merge did not take, because it belongs to an import that was undone."""

    rows: int = 0  # questions, their versions, clips, tracks, answers and recorded verdicts
    reviewers: list[str] = field(default_factory=list)  # the author of each review of those
    files: set[str] = field(default_factory=set)  # the names of the files whose import was undone

    def __bool__(self) -> bool:
        return bool(self.rows or self.reviewers)

    @property
    def words(self) -> str:
        """Part of a sentence that says what was left out, and how to get any reviews of it."""
        words = f"left out {count_of(self.rows, 'row')} of an import that you have undone"
        if not self.reviewers:
            return words
        reviews = f"{count_of(len(self.reviewers), 'review')} of it by {', '.join(sorted(set(self.reviewers)))}"
        return f"{words}, and {reviews}. To get both, import {self._file_names} again and then repeat this"

    @property
    def refusal(self) -> str:
        """Why a row of a table is refused that someone has typed into, and whose question or answer was left out."""
        return f"it is about an import that you have undone. Import {self._file_names} again first, or remove the row."

    @property
    def _file_names(self) -> str:
        return ", ".join(sorted(self.files)) or "its files"


class UndoneImports:
    """Takes what undone imports had added out of their records, as one merge reads them.

    It is false if their questions and runs can hold nothing that was undone. It notes what it takes out in `left_out`.
    """

    def __init__(self, db: sqlite3.Connection, our_header: StudyHeader, header: StudyHeader) -> None:
        self._db, self._our_header = db, our_header
        digests = operations.undone_files(db)
        self.sources = {row for row, source in header.sources.items() if source.digest in digests}  # their rows
        self.left_out = LeftOut(files={header.sources[row].name for row in self.sources})
        # What the undos took away from things that are still here:
        self._versions: dict[int, list[UndoneVersion]] = defaultdict(list)  # by the question's row
        self._verdicts: dict[tuple[str, int, int], set[Any]] = defaultdict(set)  # by run, row and repeat
        self._settings: dict[str, dict[str, Any]] = defaultdict(dict)  # by the run's uid
        self.clips = UndoneClips(db, our_header)
        # What this merge has left out, under their names:
        self._runs: set[str] = set()
        self._targets: set[EditTarget] = set()  # questions and single answers
        self._edits: list[EditRecord] = []
        self._doubtful_verdicts: list[EditRecord] = []  # taken, and perhaps about a reply or a wording that was not
        for undo in undone_rows.undos_of(db, digests):
            self._read_undo(undo, header)

    def __bool__(self) -> bool:
        return bool(self.sources or self._versions or self._verdicts or self._settings)

    def _read_undo(self, undo: operations.Operation, header: StudyHeader) -> None:
        """Notes what an undo took away, unless they may have the same from a later file, such as a corrected one."""
        db, files = self._db, undone_rows.files(self._db, undo)
        self.left_out.files.update(name for name, _ in files)
        later_files = self._later_files(undo, header, min((imported for _, imported in files), default=""))
        if not (files and later_files.difference(*(run.sources for run in header.runs.values()))):
            for version in undone_rows.question_versions(db, undo):
                self._versions[version.row].append(version)
            self.clips.read_undo(undo)
        rescored = {uid for uid, run in header.runs.items() if run.sources & later_files}
        for uid, settings in undone_rows.run_settings(db, undo):
            if uid not in rescored:
                self._settings[uid] |= public_settings(json.loads(settings))
        uids = {run.row: run.uid for run in runs.load(db, removed=None) if run.uid not in rescored}
        for run, row, repeat, verdict in undone_rows.verdicts(db, undo, uids):
            self._verdicts[uids[run], row, repeat].add(_verdict_id(verdict))

    def _later_files(self, undo: operations.Operation, header: StudyHeader, since: str) -> set[int]:
        """Returns their files that may have taken the undone files' place: unknown here, and imported later."""
        if any(source.digest in undo.files for source in header.sources.values()):
            return set()
        ours = {source.digest for source in sources.load(self._db)}
        later = {row for row, source in header.sources.items() if source.digest not in ours and source.imported > since}
        return later - self.sources

    def filter_header(
        self, header: StudyHeader, read_chunks: ReadChunks, dataset_names: Mapping[str, str], moves: RunMoves
    ) -> StudyHeader:
        """Returns their header without undone files, and without the new runs that would be left with no answers."""
        header, count = self.clips.filter_header(header)
        self.left_out.rows += count
        if not self:
            return header
        remaining_datasets = set(header.datasets)
        if self.sources:
            remaining_datasets, answered, emptied = self._survey(read_chunks(), dataset_names)
            emptied |= {uid for uid, run in header.runs.items() if run.sources & self.sources}
            ours = {run.uid for run in runs.load(self._db, removed=None)}
            ours |= {moves.destination(uid, None) for uid in ours}
            self._runs = {uid for uid in emptied - answered - ours if moves.destination(uid, None) not in ours}
        remaining_runs = {}
        for uid, run in header.runs.items():
            if uid not in self._runs:
                files = [
                    file for file in run.files if file.source not in self.sources and file.dataset in remaining_datasets
                ]
                remaining_runs[uid] = self._filter_settings(uid, run)._replace(files=files)
        return replace(
            header,
            runs=remaining_runs,
            edits=[edit for edit in header.edits if edit.run not in self._runs],
        )

    def _survey(
        self, chunks: Iterable[list[QuestionRecord]], dataset_names: Mapping[str, str]
    ) -> tuple[set[str], set[str], set[str]]:
        """Returns their datasets that will be here, their runs that keep an answer, and those that lose one."""
        our_datasets = {dataset.name for dataset in datasets.load(self._db)}
        remaining = {theirs for theirs, ours in dataset_names.items() if ours in our_datasets}
        answered, emptied = set(), set()
        for chunk in chunks:
            keys = [(dataset_names[question.dataset], question.id) for question in chunk]
            rows = edits.rows_of(self._db, (EditTarget(*key) for key in keys))
            for question, key in zip(chunk, keys, strict=True):
                stays = question.source not in self.sources or key in rows
                if stays:
                    remaining.add(question.dataset)
                for (uid, _), attempts in question.answers.items():
                    if stays and any(_is_reply(attempt) and attempt.source not in self.sources for attempt in attempts):
                        answered.add(uid)
                    else:
                        emptied.add(uid)
        return remaining, answered, emptied

    def _filter_settings(self, uid: str, run: RunRecord) -> RunRecord:
        """Returns a run that we have too, without the settings that an undone import gave it."""
        if uid not in self._settings or uid not in self._our_header.runs:
            return run
        settings = json.loads(run.settings)
        undone = {
            name for name, value in public_settings(settings).items() if (name, value) in self._settings[uid].items()
        }
        return run._replace(settings=to_json({name: value for name, value in settings.items() if name not in undone}))

    def filter_question(
        self, row: int | None, ours: QuestionRecord | None, theirs: QuestionRecord, run_here: Callable[[str], str]
    ) -> QuestionRecord | None:
        """Returns one of their questions without what was undone, or None if the question itself was.

        `run_here` returns our uid for one of their runs.
        """
        if ours is None and theirs.source in self.sources:
            self.left_out.rows += 1 + len(theirs.answers)
            self._targets.add(EditTarget(theirs.dataset, theirs.id))
            self._edits += theirs.edits
            return None
        rows_before, answers = self.left_out.rows, {}
        for (uid, repeat), attempts in theirs.answers.items():
            run = run_here(uid)
            our_attempts = ours.answers.get((run, repeat), []) if ours else []
            remaining = self._filter_attempts(
                attempts, our_attempts, self._verdicts.get((run, row or 0, repeat), set())
            )
            if uid not in self._runs and (remaining == attempts or any(map(_is_reply, remaining))):
                answers[uid, repeat] = remaining
            elif not our_attempts:
                self._targets.add(EditTarget(theirs.dataset, theirs.id, uid, repeat))
        self._edits += [edit for edit in theirs.edits if self.is_left_out(edit.target)]
        taken_edits = [edit for edit in theirs.edits if not self.is_left_out(edit.target)]
        theirs = replace(theirs, answers=answers, edits=taken_edits)
        if ours and row:
            theirs = self._filter_version(ours, theirs, self._versions.get(row, []))
        if self.left_out.rows > rows_before:
            verdicts = (edit for edit in taken_edits if edit.action == EditAction.VERDICT and not edit.is_withdrawal)
            self._doubtful_verdicts += [edit for edit in verdicts if not edits.exists(self._db, edit.uid)]
        return theirs

    def _filter_attempts(
        self, theirs: list[AttemptRecord], ours: Sequence[AttemptRecord], undone_verdicts: set[Any]
    ) -> list[AttemptRecord]:
        """Leaves out the undone replies with their tries, and the undone verdicts on the other replies."""
        unmatched, undone_numbers, remaining = list(ours), set[int | None](), []
        for attempt in theirs:
            match = next((candidate for candidate in unmatched if attempt_id(candidate) == attempt_id(attempt)), None)
            if match:
                unmatched.remove(match)
                remaining.append(self._filter_verdicts(attempt, match, undone_verdicts))
            elif attempt.source in self.sources or attempt.parent in undone_numbers:
                undone_numbers.add(attempt.number)
                self.left_out.rows += 1
            else:
                remaining.append(attempt)
        return remaining

    def _filter_verdicts(self, theirs: AttemptRecord, ours: AttemptRecord, undone_verdicts: set[Any]) -> AttemptRecord:
        unmatched, remaining = Counter(map(_verdict_id, ours.verdicts)), []
        for verdict in theirs.verdicts:
            verdict_id = _verdict_id(verdict)
            unmatched[verdict_id] -= 1
            if unmatched[verdict_id] < 0 and verdict_id in undone_verdicts:
                self.left_out.rows += 1
            else:
                remaining.append(verdict)
        return theirs._replace(verdicts=remaining)

    def _filter_version(
        self, ours: QuestionRecord, theirs: QuestionRecord, undone: Sequence[UndoneVersion]
    ) -> QuestionRecord:
        """Marks their version of a question if it was undone whole, and else takes the undone details out of it."""
        their_id = revision_id(theirs.imported_revision.content)
        has_other_content = their_id != revision_id(ours.imported_revision.content)
        has_undone_content = has_other_content and any(revision_id(version.content) == their_id for version in undone)
        if has_undone_content or self.sources & {theirs.source, theirs.imported_revision.source}:
            if has_other_content or _without_undone(theirs.details, ours.details, [theirs.details]) != theirs.details:
                self.left_out.rows += 1
            return replace(theirs, is_undone=True)
        details = _without_undone(theirs.details, ours.details, undone)
        undone_clips = {
            public_clip_key(version.clip) for version in undone if version.clip and version.clip != ours.clip
        }
        has_undone_clip = theirs.clip is not None and public_clip_key(theirs.clip) in undone_clips
        if details != theirs.details or has_undone_clip:
            self.left_out.rows += 1
        return replace(theirs, details=details, clip=None if has_undone_clip else theirs.clip)

    def is_left_out(self, target: EditTarget) -> bool:
        """Returns whether a question or an answer, as they name it, was not taken."""
        return target.run in self._runs or target in self._targets or EditTarget(*target[:2]) in self._targets

    def filter_links(self, links: Sequence[Link]) -> list[Link]:
        """Returns the links without those to edits that were left out, and notes the reviews among these edits."""
        replaced = {old for old, _ in links}
        self._doubtful_verdicts = [edit for edit in self._doubtful_verdicts if edit.uid not in replaced]
        left_out = {edit.uid: edit for edit in self._edits if not edits.exists(self._db, edit.uid)}
        for edit in left_out.values():
            if edit.uid not in replaced and (not edit.is_withdrawal or edit.action not in PERSONAL_ACTIONS):
                self.left_out.reviewers.append(edit.author)
        return [(old, new) for old, new in links if new not in left_out]

    def note_retired_verdicts(self, target_here: Callable[[EditTarget], EditTarget | None]) -> None:
        """Notes the verdicts that arrived and do not count, as they are on a reply or a wording that was left out."""
        by_uid = {run.uid: run for run in runs.load(self._db, removed=None)}
        for edit in {edit.uid: edit for edit in self._doubtful_verdicts}.values():
            target = target_here(edit.target)
            assert target is not None
            (row,) = edits.rows_of(self._db, [target]).values()
            reader = AnswerReader(self._db, [row])
            answers = reader.answers(by_uid[target.run]) if target.run in by_uid else ()
            bases = {verdict_basis(reader.questions[row], answer) for answer in answers}
            if json.loads(edit.value)["basis"] not in bases:
                self.left_out.reviewers.append(edit.author)


def _is_reply(attempt: AttemptRecord) -> bool:
    """Returns whether an attempt is neither a try nor the placeholder of a replaced reply."""
    return attempt.parent is None and not is_withheld_attempt(attempt)


def _verdict_id(verdict: VerdictRecord) -> tuple[Any, ...]:
    """Returns a verdict without its revision, which each study numbers for itself."""
    return public_verdict(verdict)[1:]


def _without_undone(
    theirs: QuestionDetails, ours: QuestionDetails, undone: Sequence[UndoneVersion | QuestionDetails]
) -> QuestionDetails:
    """Returns their task, group and fields with our values in the place of the undone ones."""
    fields, our_fields = json.loads(theirs.fields), json.loads(ours.fields)
    their_public, our_public = public_question_fields(theirs.fields), public_question_fields(ours.fields)
    for version in undone:
        if theirs.task == version.task:
            theirs = theirs._replace(task=ours.task)
        if theirs.group == version.group:
            theirs = theirs._replace(group=ours.group)
        for name, value in public_question_fields(version.fields).items():
            if (name, value) in their_public.items() and (name, value) not in our_public.items():
                if name in our_fields:
                    fields[name] = our_fields[name]
                else:
                    fields.pop(name, None)
    return theirs if fields == json.loads(theirs.fields) else theirs._replace(fields=to_json(fields))
