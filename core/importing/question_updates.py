"""The plan for the questions that a file has in common with the study. It is made before any of them is written.

A file may correct what it gave itself, and add what is lacking. Anything more needs the user's word.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from cuelens.core.errors import ImportChoice
from cuelens.core.formats.contents import Contents
from cuelens.core.records import Question
from cuelens.core.study import Study, sources
from cuelens.core.study.questions import StoredQuestion, on_video, reworded, wording_of

from . import question_changes
from .dataset_matching import Datasets, only_annotates
from .datasets import Dataset
from .options import FileOptions, OnConflict
from .question_changes import ID, OPTIONS, REFERENCE, TEXT, VIDEO, QuestionChange, change_of, content, held_by, parts_of
from .similarity import alike, same_options
from .video_identity import has_other_video_field

_GAVE = "gave"  # in a source's info: by dataset, the parts that it gave to questions that are another file's


class Update(NamedTuple):
    """What one question is to become."""

    question: Question
    clip: int | None
    source: int
    wording: str
    quoted: bool
    takes_id: bool  # from its row
    has_other_video: bool


class Planner:
    """For one file and one dataset."""

    def __init__(
        self, study: Study, datasets: Datasets, dataset: Dataset, contents: Contents, source: int, options: FileOptions
    ) -> None:
        self._study, self._datasets, self._dataset = study, datasets, dataset
        self._contents, self._source, self._choice = contents, source, options.on_conflict
        self._videos = datasets.videos
        self._is_whole = not (contents.key or only_annotates(contents, dataset))  # it could be the questions' file
        self._has_answers = sources.has_answers(study.db, dataset.row)
        # A file that is gone, and had this one's name or contents, is this one before it moved.
        copies = sources.copies_of(study.db, source)
        paths = {row: study.real_path(path) for row, path in sources.source_paths(study.db).items()}
        alike_files = {row for row, path in paths.items() if path.name == contents.path.name or row in copies}
        self._itself = {source, *(row for row in alike_files if not paths[row].exists())}
        self._gave = sources.source_notes(study.db, _GAVE)
        gave = {row: set(parts.get(dataset.name, ())) for row, parts in self._gave.items()}
        self._given_here = {part for row in self._itself for part in gave.get(row, ())}
        self._given_elsewhere = {part for row, parts in gave.items() if row not in self._itself for part in parts}

    def plan(
        self,
        rows: Sequence[Question],
        known: Mapping[int, StoredQuestion],
        clips: Mapping[int, int | None],
        renamed: Set[int],
        edited: Mapping[int, StoredQuestion],
    ) -> dict[int, Update]:
        """Returns an update for each of the `known` questions, by its place among the rows, or stops the import.

        `clips` are those that the rows name. `renamed` are the rows that give their question another id. `edited`
        has, by their rows in the study, the questions that reviewers have changed.
        """
        held = held_by(rows, self._contents.mapping)
        changes = {at: self._change(old, rows[at], clips[at], held) for at, old in known.items()}
        disputes = {at: self._disputed(change, rows[at], at in renamed, edited) for at, change in changes.items()}
        if self._choice is None:
            self._check(list(changes.values()), list(disputes.values()))
        elif self._choice == OnConflict.KEEP:
            changes = {at: change.without(change.altered | change.emptied) for at, change in changes.items()}
        self._note_gifts(changes.values())
        quoted = [VIDEO in change.altered for change in changes.values() if change.old.quoted]
        has_other_names = 2 * sum(quoted) > len(quoted)  # as when a harness has its own names for the videos
        return {
            at: self._update(change, rows[at], clips[at], at in renamed, has_other_names)
            for at, change in changes.items()
        }

    def _is_own(self, old: StoredQuestion) -> bool:
        return old.source in self._itself

    def _change(self, old: StoredQuestion, row: Question, clip: int | None, held: set[str]) -> QuestionChange:
        if clip == old.clip and content(row) == content(old.question):  # as most rows of a corrected file are
            return QuestionChange(old, old.question, frozenset(), frozenset())
        may_empty = held - self._given_elsewhere if self._is_own(old) else held & self._given_here
        if old.quoted and self._is_whole:  # a result file's other columns are about its run
            may_empty = set(old.question.fields) - self._given_elsewhere
        change = change_of(old, row, may_empty)
        differs = bool(old.clip and clip and clip != old.clip and self._videos.differ(old.clip, clip))
        if differs or has_other_video_field(row, old.question):
            return change._replace(altered=change.altered | {VIDEO})
        return change

    def _disputed(
        self, change: QuestionChange, row: Question, is_renamed: bool, edited: Mapping[int, StoredQuestion]
    ) -> QuestionChange:
        """Returns the change with only those parts that another file gave, and that reviewers have not changed so."""
        old, parts = change.old, change.altered
        if not (parts or is_renamed):
            return change
        if old.quoted and self._is_whole:
            parts = frozenset()
        elif self._is_own(old):
            parts &= self._given_elsewhere
        else:
            parts = parts - self._given_here | ({ID} if is_renamed else set())
        if parts and old.row in edited:
            beyond_edit = change_of(edited[old.row], row, ()).altered
            if parts & {TEXT, OPTIONS, REFERENCE} and not beyond_edit & {TEXT, OPTIONS, REFERENCE}:
                beyond_edit -= old.question.fields.keys()  # columns such as an answer's text follow the edit
            parts &= beyond_edit | {VIDEO, ID}
        return change._replace(altered=frozenset(parts))

    def _check(self, changes: Sequence[QuestionChange], disputes: Sequence[QuestionChange]) -> None:
        contents, name = self._contents, self._dataset.name
        free_name = "" if contents.key else self._datasets.free_name(contents.path)
        if disputed := [change for change in disputes if change.altered]:
            more = []
            if column := contents.reference_column:
                does = f"{column} holds a model's replies, which become a run."
                more.append(
                    ImportChoice(f"--map response={column}", does, {"mapping": {"response": column}}, "Add a run")
                )
            raise question_changes.conflict(contents.path, name, free_name, disputed, more)
        if contents.is_reread:
            return
        had = sum(self._is_own(stored) and "~" not in key for key, stored in self._dataset.questions.items())
        corrections = [change for change in changes if not change.old.quoted]
        question_changes.check_correction(contents.path, name, free_name, corrections, len(contents.questions) != had)

    def _note_gifts(self, changes: Iterable[QuestionChange]) -> None:
        """Remembers which parts the file gives to other files' questions, since it may correct those later."""
        gifts: set[str] = set()
        for change in changes:
            if not (self._is_own(change.old) or self._takes_over(change)):
                gifts |= change.altered | (parts_of(change.new).keys() - parts_of(change.old.question).keys())
        if gifts:
            gave = {**self._gave.get(self._source, {}), self._dataset.name: sorted(gifts | self._given_here)}
            sources.note_source(self._study.db, self._source, _GAVE, gave)

    def _takes_over(self, change: QuestionChange) -> bool:
        """Whether this file becomes the question's own, from which its cleaned copy is written."""
        old, new = change.old.question, change.new
        if not self._is_whole:
            return False
        completes = (new.text and not old.text) or (new.options and not old.options)
        replaces = self._choice in (OnConflict.REPLACE, OnConflict.RELINK)
        return bool(change.old.quoted or change.old.source is None or change.altered or completes or replaces)

    def _update(
        self, change: QuestionChange, row: Question, clip: int | None, renamed: bool, has_other_names: bool
    ) -> Update:
        old, new = change.old, change.new
        if new is old.question and clip == old.clip and self._is_own(old) and not (old.quoted or change.altered):
            return Update(new, clip, self._source, old.wording, False, renamed, False)
        is_source = self._is_own(old) or self._takes_over(change)
        is_kept = self._choice == OnConflict.KEEP
        if old.clip and (clip is None or is_kept or not (is_source or VIDEO in change.altered)):
            clip = old.clip
        wording = old.wording
        is_reworded = bool((change.altered | change.emptied) & {TEXT, OPTIONS})
        if old.quoted and same_options(new, old.question) and alike(new, old.question):
            is_reworded = False  # the question file only mends the spelling of a result file's copy
        elif not self._has_answers:
            is_reworded = wording_of(new) != wording_of(old.question)
        elif self._contents.is_reread and self._is_own(old):
            is_reworded = False  # the file says what it always said
        elif not is_reworded and wording_of(new) != wording_of(old.question):
            is_reworded = reworded(wording, new) in sources.wordings_of(self._study.db, old.row)
        if is_reworded:
            wording = reworded(wording, new)
        is_relinked = self._choice == OnConflict.RELINK or (old.quoted and has_other_names)
        is_misread = self._contents.is_reread and self._is_own(old)  # the file has always named this video
        has_other_video = VIDEO in change.altered and not (is_relinked or is_misread)
        if has_other_video:
            before = self._videos.label(old.clip, replace(old.question, videos=()))
            wording = on_video(wording, before, self._videos.label(clip, replace(new, videos=row.videos)))
        return Update(
            replace(new, position=row.position) if is_source and not self._contents.key else new,
            clip,
            self._source if is_source or old.source is None else old.source,
            wording,
            old.quoted and not is_source,
            renamed and not (is_kept and not self._is_own(old)),
            has_other_video,
        )
