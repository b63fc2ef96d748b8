"""Merges another study's questions, answers and edits into this one.

A merge is a union, so any order gives the same result. Where that would need a guess, it raises FileError and changes
nothing. Throughout the package, "ours" is the study that is written, and "theirs" the one that is only read.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import PERSONAL_ACTIONS, Edit, EditTarget
from cuelens.core.review import applying
from cuelens.core.stored_json import digest
from cuelens.core.study import (
    Study,
    added_tracks,
    edits,
    evidence_rows,
    follow_up_rows,
    operations,
    outcomes,
    portable,
    portable_writing,
    runs,
    windows,
)
from cuelens.core.study.copy_comparison import find_differences
from cuelens.core.study.edits import EditRecord
from cuelens.core.study.portable import AttemptRecord, QuestionRecord, StudyHeader
from cuelens.core.text import count_of

from . import duplicate_runs, partial_lists
from .answer_history import merge_attempts
from .duplicate_runs import ReadChunks
from .evidence_copying import copy_evidence, copy_follow_ups, is_part
from .id_mapping import IN_PART, IdMapping, match_datasets
from .question_check import QuestionCheck
from .redaction import is_withheld_attempt, is_withheld_revision, public_question_fields, revision_id
from .rerun_check import RerunCheck, TheirAnswer
from .run_moves import MERGE_AUTHOR, RunMoves
from .undone_imports import LeftOut, UndoneImports


@dataclass
class MergeReport:
    """What a study gained from one other study."""

    questions: int = 0
    changed: int = 0  # questions that the other copy had imported later
    clips: int = 0
    answers: int = 0
    verdicts: int = 0
    edits: int = 0
    authors: list[str] = field(default_factory=list)  # of those edits
    withdrawals: int = 0  # edits that an export says have been taken back
    evidence: int = 0  # measurements, each of one kind for one answer
    evidence_left: int = 0  # those that were made on a part's own videos
    follow_ups: int = 0
    follow_ups_left: int = 0  # likewise
    left_out: LeftOut = field(default_factory=LeftOut)
    # Returns our name for one of their questions or answers, or None if that was left out.
    target_here: Callable[[EditTarget], EditTarget | None] = lambda target: target

    @property
    def words(self) -> str:
        """The report as part of a sentence, such as "2 edits by Ann; 1 question"."""
        counts = {
            "withdrawn edit": self.withdrawals,
            "question": self.questions,
            "changed question": self.changed,
            "clip": self.clips,
            "answer": self.answers,
            "verdict": self.verdicts,
            "follow-up": self.follow_ups,
        }
        gains = [f"{count_of(self.edits, 'edit')} by {', '.join(self.authors)}"] if self.edits else []
        gains += [count_of(count, noun) for noun, count in counts.items() if count]
        if self.evidence:
            gains.append(f"{count_of(self.evidence, 'measurement')} of evidence")
        words = "; ".join(gains) or "nothing new"
        if self.evidence_left:
            left = count_of(self.evidence_left, "measurement")
            words += f"; left out {left} of evidence, which can be shown only with the part's own videos"
        if self.follow_ups_left:
            words += f"; left out {count_of(self.follow_ups_left, 'follow-up')} on the part's own videos"
        return f"{words}; {self.left_out.words}" if self.left_out else words


def merge(study: Study, others: Sequence[Path], progress: Callable[[str], None] = lambda _: None) -> list[MergeReport]:
    """Merges study files into `study`, all or none, as one step that can be undone. Returns a report for each."""
    study.check_writable()
    description = operations.OperationDescription(f"Merged {', '.join(path.name for path in others)}")
    with operations.undoable(study, description):
        reports = []
        for path in others:
            if path.resolve() == study.path:
                raise FileError(path, "this is the study itself. Name the copies to merge into it.")
            with Study(path, read_only=True) as other, other.reading():
                reports.append(_merge_study(study, other, progress))
        return reports


def _merge_study(study: Study, other: Study, progress: Callable[[str], None]) -> MergeReport:
    header = portable.read_header(other)
    header.links = edits.links(other.db)
    differing = find_differences(study, other, header.runs, progress)

    def read_chunks() -> Iterator[list[QuestionRecord]]:
        with other.explained():
            for number, chunk in enumerate(portable.read_in_chunks(other, differing.rows, differing.runs)):
                progress(f"Reading {other.path.name}: question {number * portable.CHUNK_SIZE + 1:,}")
                portable_writing.copy_pictures(study, other, portable.pictures_in(chunk))
                yield chunk

    report = merge_records(study, header, read_chunks, other.path)
    added_tracks.copy_missing(study.db, other.db)
    left = evidence_rows.count(other.db), sum(1 for _ in follow_up_rows.every_row(other.db))
    if any(left) and is_part(header) and not is_part(portable.read_header(study)):
        report.evidence_left, report.follow_ups_left = left
    else:
        report.evidence = copy_evidence(study, other, report.target_here)
        report.follow_ups = copy_follow_ups(study, other, report.target_here)
    return report


def merge_records(study: Study, header: StudyHeader, read_chunks: ReadChunks, origin: Path) -> MergeReport:
    """Merges portable records into a study. `origin` is the file that they came from, which errors name."""
    with study.transaction(), study.explained():
        our_header, dataset_names = portable.read_header(study), match_datasets(study.db, header)
        joins = duplicate_runs.find_joins(study, our_header, header, read_chunks, dataset_names)
        header = replace(header, edits=[*header.edits, *joins])
        moves = RunMoves(our_header.edits, header.edits)
        undone = UndoneImports(study.db, our_header, header)
        header = undone.filter_header(header, read_chunks, dataset_names, moves)
        ids = IdMapping(study, header, dataset_names, undone.sources)
        return _Merger(study, our_header, header, origin, ids, moves, undone).merge(read_chunks)


class _Merger:
    """One merge in progress. It stores their records question by question, and then brings the study up to date."""

    def __init__(
        self,
        study: Study,
        our_header: StudyHeader,
        header: StudyHeader,
        origin: Path,
        ids: IdMapping,
        moves: RunMoves,
        undone: UndoneImports,
    ) -> None:
        self._study, self._db = study, study.db
        self._our_header, self._header = our_header, header
        self._ids, self._moves, self._undone = ids, moves, undone
        self._question_check = QuestionCheck(study.db, header, origin)
        self._rerun_check = RerunCheck(study.db, our_header, header, origin)
        self._report = MergeReport(left_out=undone.left_out, target_here=self._target_here)
        self._run_rows: dict[str, int] = {}  # by uid
        self._new_edits: list[Edit] = []
        self._links = list(header.links)
        self._answered_rows: dict[str, set[int]] = defaultdict(set)  # by run, the questions with something new
        self._revised_rows: list[int] = []  # the questions of which their version has replaced ours

    def merge(self, read_chunks: ReadChunks) -> MergeReport:
        self._ids.add_runs(self._moves)
        portable_writing.add_rubrics(self._db, self._header.rubrics)
        self._add_edits(self._header.edits)
        moved_runs = self._moves.move_answers(self._study)
        self._run_rows = {run.uid: run.row for run in runs.load(self._db, removed=None)}
        for chunk in read_chunks():
            self._merge_chunk(chunk)
        self._question_check.check()
        self._rerun_check.check(lambda: self._their_answers(read_chunks))
        self._merge_clips()
        changed_edits = self._add_links()
        if self._moves:
            changed_edits += self._move_edits()
            moved_runs |= self._run_rows.keys()
        edits.supersede_moved(self._db)
        partial_lists.reconcile(self._db)
        self._update_study(moved_runs, changed_edits)
        self._undone.note_retired_verdicts(self._target_here)
        self._report.changed = len(self._revised_rows)
        authors = [edit.author for edit in self._new_edits if edit.author != MERGE_AUTHOR]
        self._report.edits, self._report.authors = len(authors), sorted(set(authors))
        return self._report

    def _target_here(self, target: EditTarget) -> EditTarget | None:
        if self._undone.is_left_out(target):
            return None
        return self._moves.moved_target(self._db, target._replace(dataset=self._ids.dataset_names[target.key[0]]))

    # Questions

    def _merge_chunk(self, chunk: Sequence[QuestionRecord]) -> None:
        keys = [(self._ids.dataset_names[theirs.dataset], theirs.id) for theirs in chunk]
        rows = edits.rows_of(self._db, (EditTarget(*key) for key in keys))
        needed_runs = None if self._moves else {uid for theirs in chunk for uid, _ in theirs.answers}
        our_questions = portable.read_questions(self._study, list(rows.values()), needed_runs)
        for theirs, key in zip(chunk, keys, strict=True):
            row = rows.get(key)
            self._merge_question(row, our_questions[row] if row else None, theirs)

    def _merge_question(self, row: int | None, ours: QuestionRecord | None, theirs: QuestionRecord) -> None:
        """`row` and `ours` are None if the study does not have the question yet."""
        self._question_check.compare(self._ids.dataset_names[theirs.dataset], ours, theirs)
        self._links += [link for links in theirs.links.values() for link in links]
        if self._undone:
            remainder = self._undone.filter_question(row, ours, theirs, partial(self._run_here, theirs.dataset))
            if remainder is None:
                return
            theirs = remainder
        if row is None:
            row = self._add_question(theirs)
        elif ours and ours.clip is None and theirs.clip and not theirs.is_undone:
            portable_writing.set_question_clip(self._db, row, self._ids.clip_row(theirs.clip))
        self._add_edits(theirs.edits)
        revision_ids, our_numbers = self._add_revisions(row, ours, theirs)
        if ours and not theirs.is_undone:
            self._take_later_version(row, ours, theirs, our_numbers[theirs.imported])
        self._merge_answers(row, ours, theirs, revision_ids, our_numbers)

    def _add_question(self, theirs: QuestionRecord) -> int:
        ids = self._ids
        dataset, clip, source = (
            ids.dataset_row(theirs.dataset),
            ids.clip_row(theirs.clip),
            ids.source_row(theirs.source),
        )
        self._report.questions += 1
        return portable_writing.add_question(
            self._db, dataset, theirs.id, clip, theirs.imported, source, theirs.details
        )

    def _add_revisions(
        self, row: int, ours: QuestionRecord | None, theirs: QuestionRecord
    ) -> tuple[list[str], list[int]]:
        """Adds the revisions that we lack. Returns the id of each of ours, and our number for each of theirs."""
        contents = [revision.content for revision in ours.revisions] if ours else []
        revision_ids, our_numbers = list(map(revision_id, contents)), []
        for revision in theirs.revisions:
            content, their_id = revision.content, revision_id(revision.content)
            if their_id in revision_ids:
                number = revision_ids.index(their_id)
                if is_withheld_revision(contents[number]) and not is_withheld_revision(content):
                    portable_writing.fill_revision(
                        self._db, row, number, content, self._ids.source_row(revision.source)
                    )
            else:
                number = len(revision_ids)
                revision_ids.append(their_id)
                contents.append(content)
                source = self._ids.source_row(revision.source)
                portable_writing.add_revision(self._db, row, number, revision._replace(source=source))
            our_numbers.append(number)
        return revision_ids, our_numbers

    def _take_later_version(self, row: int, ours: QuestionRecord, theirs: QuestionRecord, revision: int) -> None:
        """Makes their version of a question the imported one, if it is the later. `revision` is its number here."""
        has_other_clip = False
        if ours.clip in self._our_header.clips and theirs.clip:
            has_other_clip = self._our_header.clips[ours.clip].name != self._header.clips[theirs.clip].name
        their_id, our_id = revision_id(theirs.imported_revision.content), revision_id(ours.imported_revision.content)
        differs = their_id != our_id or has_other_clip or not self._has_our_details(ours, theirs)
        is_later = differs and self._is_later(ours, theirs)
        if has_other_clip and (portable_writing.has_answers(self._db, row) if is_later else theirs.answers):
            self._question_check.check_videos(ours, theirs)
        if not is_later:
            return
        source = self._ids.source_row(theirs.source)
        portable_writing.set_imported_version(self._db, row, revision, source, theirs.details)
        if has_other_clip:
            portable_writing.set_question_clip(self._db, row, self._ids.clip_row(theirs.clip))
        portable_writing.advance_import_time(self._db, source, _import_time(self._header, theirs))
        self._revised_rows.append(row)

    def _has_our_details(self, ours: QuestionRecord, theirs: QuestionRecord) -> bool:
        """Returns whether their task, group and fields are ours, or are what an export leaves of ours."""
        if theirs.details == ours.details:
            return True
        is_in_part = theirs.source and json.loads(self._header.sources[theirs.source].info).get(IN_PART)
        if self._header.is_whole and not is_in_part:
            return False
        has_our_fields = (
            json.loads(theirs.details.fields).items() <= public_question_fields(ours.details.fields).items()
        )
        return has_our_fields and theirs.details._replace(fields="") == ours.details._replace(fields="")

    def _is_later(self, ours: QuestionRecord, theirs: QuestionRecord) -> bool:
        their_rank = _version_rank(theirs, ours, _import_time(self._header, theirs))
        return their_rank > _version_rank(ours, theirs, _import_time(self._our_header, ours))

    # Answers

    def _merge_answers(
        self,
        row: int,
        ours: QuestionRecord | None,
        theirs: QuestionRecord,
        revision_ids: Sequence[str],
        our_numbers: list[int],
    ) -> None:
        our_answers = ours.answers if ours else {}
        is_numbered_alike = our_numbers == list(range(len(our_numbers)))
        for (their_run, repeat), attempts in theirs.answers.items():
            run = self._run_here(theirs.dataset, their_run)
            before = our_answers.get((run, repeat), [])
            if is_numbered_alike and before == attempts:
                continue
            if before or run not in self._ids.new_runs:
                self._rerun_check.compare(run, self._header.runs[their_run].name, theirs, before, attempts)
            merged = [self._renumbered(attempt, our_numbers) for attempt in attempts]
            if before and before != merged:
                merged = merge_attempts(before, merged, revision_ids)
            our_answers[run, repeat] = merged  # two of their runs may have become one here
            if merged != before:
                self._store_answer(row, run, repeat, before, merged)

    def _run_here(self, dataset: str, uid: str) -> str:
        """Returns the uid of our run that holds what their run answered in one of their datasets."""
        destination = self._moves.destination(uid, self._ids.dataset_names[dataset])
        return destination if destination in self._run_rows else uid

    def _their_answers(self, read_chunks: ReadChunks) -> Iterator[TheirAnswer]:
        for chunk in read_chunks():
            for theirs in chunk:
                dataset = self._ids.dataset_names[theirs.dataset]
                for (uid, repeat), attempts in theirs.answers.items():
                    yield self._run_here(theirs.dataset, uid), (dataset, theirs.id, repeat), attempts

    def _renumbered(self, attempt: AttemptRecord, our_numbers: Sequence[int]) -> AttemptRecord:
        """Returns one of their attempts with our numbers for its revisions and its source."""
        number, parent, revision, source, withdrawn, content, verdicts = attempt
        verdicts = [
            verdict if (ours := our_numbers[verdict.revision]) == verdict.revision else verdict._replace(revision=ours)
            for verdict in verdicts
        ]
        source = self._ids.source_row(source)
        return AttemptRecord(number, parent, our_numbers[revision], source, withdrawn, content, verdicts)

    def _store_answer(
        self, row: int, run: str, repeat: int, before: list[AttemptRecord], merged: list[AttemptRecord]
    ) -> None:
        """Puts an answer's merged history in the place of ours, and counts what that gains."""
        report = self._report
        if before:
            portable_writing.delete_attempts(self._db, self._run_rows[run], row, repeat)
        portable_writing.add_attempts(self._db, self._run_rows[run], row, repeat, merged)
        self._answered_rows[run].add(row)
        for attempts, sign in ((merged, 1), (before, -1)):
            for attempt in attempts:
                report.verdicts += sign * len(attempt.verdicts)
                if not is_withheld_attempt(attempt):
                    report.answers += sign

    # Clips and edits

    def _merge_clips(self) -> None:
        """Completes the clips that both have. A study without questions, which has only clips, takes all of theirs."""
        has_questions = portable_writing.has_questions(self._db)
        for key in self._header.clips:
            if self._ids.has_clip(key):
                self._ids.clip_row(key)
            elif not has_questions and self._undone.clips.was_undone(key):
                self._report.left_out.rows += 1
            elif not has_questions:
                self._ids.clip_row(key)
                self._report.clips += 1

    def _add_edits(self, records: Iterable[EditRecord]) -> None:
        for record in map(self._ids.edit_here, records):
            if not partial_lists.is_needless(self._db, record) and edits.add_record(self._db, record):
                self._new_edits.append(record.parsed())

    def _add_links(self) -> list[Edit]:
        """Stores their links. Returns the edits that stood here, and that they have replaced or withdrawn."""

        def subject(edit: Edit) -> tuple[object, ...]:
            return edit.action, edit.target.key, edit.name, edit.author

        new_subjects = set(map(subject, self._new_edits))
        replaced = edits.add_links(self._db, self._undone.filter_links(self._links))
        self._report.withdrawals = sum(
            edit.action in PERSONAL_ACTIONS and edit.value is not None and subject(edit) not in new_subjects
            for edit in replaced
        )
        return replaced

    def _move_edits(self) -> list[Edit]:
        """Makes edits follow the answers that moved to another run. Returns the new edits of runs."""
        edits.move(self._db, partial(self._moves.moved_target, self._db))
        passed_on = []
        for duplicate in self._moves.duplicates:
            if (run := self._moves.destination(duplicate, None)) != duplicate:
                passed_on += duplicate_runs.pass_on_edits(self._db, duplicate, run)
        return passed_on

    def _update_study(self, moved_runs: set[str], changed_edits: list[Edit]) -> None:
        """Makes names, questions and outcomes follow what has been stored."""
        db, new_runs = self._db, self._ids.new_runs
        applying.revise_runs(db, new_runs)
        applying.revise_questions(db, self._revised_rows)
        applying.apply_edits(db, list({edit.uid: edit for edit in (*self._new_edits, *changed_edits)}.values()))
        all_runs = runs.load(db, removed=None)
        if on_changed_clips := windows.questions_on(db, self._ids.changed_clips):
            outcomes.update(db, all_runs, on_changed_clips)
        outcomes.update(db, [run for run in all_runs if run.uid in moved_runs or run.uid in new_runs])
        for run in all_runs:
            if run.uid not in new_runs and (rows := self._answered_rows[run.uid] | set(self._revised_rows)):
                outcomes.update(db, [run], sorted(rows))


def _import_time(header: StudyHeader, question: QuestionRecord) -> str:
    """Returns when a question's file was imported, or "" if it came from none."""
    source = header.sources.get(question.source) if question.source else None
    return source.imported if source else ""


def _version_rank(version: QuestionRecord, rival: QuestionRecord, imported: str) -> tuple[object, ...]:
    """Returns a key by which the greater of two imported versions of a question is the one that counts.

    A version from a question file beats one from a result file. Then comes one that has replaced the other, and then
    the later import. Of two from one import, an export may have taken fields out of one. The digest settles ties.
    """
    revision_ids = [revision_id(revision.content) for revision in version.revisions]
    has_replaced_rival = revision_id(rival.imported_revision.content) in revision_ids
    tie_breaker = digest([revision_ids[version.imported], version.details])
    return not version.details.quoted, has_replaced_rival, imported, len(version.details.fields), tie_breaker
