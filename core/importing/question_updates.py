"""Works out what a file would change about questions that the study has, before any of it is written.

A question is compared part by part: its text, its options, its reference, each other column, and so on. A file may
correct the parts that it gave itself, and add those that are lacking. Anything more raises InDoubt, unless the user has
chosen with `--on-conflict`.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from cuelens.core.errors import ImportChoice, InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.records import Kind, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.recognition import as_kind, recognise_kinds, with_references
from cuelens.core.study import Study, questions, sources
from cuelens.core.study.datasets import has_answers
from cuelens.core.study.questions import StoredQuestion, on_video, reworded, wording_of
from cuelens.core.text import count_of, fold_text

from .datasets import Dataset, Datasets, default_dataset_name
from .options import OnConflict, dataset_choice
from .similarity import content_of, same_options, similar_text
from .source_files import CONTRIBUTED_PARTS, SourceFile
from .video_identity import has_other_video_field, video_fields

# The parts of a question, as messages call them. Any other part is a field, and is called by its column's name.
TEXT, OPTIONS, KIND, REFERENCE, VIDEO, INTERVAL, TASK, GROUP, ID = (
    f"the {name}" for name in ("text", "options", "kind", "reference", "video", "interval", "task", "group", "id")
)
_SCORED_PARTS = frozenset({TEXT, OPTIONS, REFERENCE})
_FEW_CHANGES = 2  # so many are a plain correction even in a short file


class QuestionUpdate(NamedTuple):
    """What one question is to become."""

    question: Question
    clip: int | None
    source: int  # the file that it is then from
    wording: str
    quoted: bool
    takes_id: bool  # from its row
    has_other_video: bool
    has_same_video: bool = False  # whether any other clip is known to show what its old one did


class QuestionDiff(NamedTuple):
    """How one row differs from its question."""

    old: StoredQuestion
    new: Question  # the old one, with what the row holds
    altered: frozenset[str]  # the parts that had another value
    emptied: frozenset[str]

    @property
    def changed(self) -> frozenset[str]:
        return self.altered | self.emptied

    def only_additions(self) -> "QuestionDiff":
        """Returns the diff that leaves every part that the question has as it is."""
        unchanged = {*self.changed, REFERENCE} if OPTIONS in self.changed else self.changed  # letters go with options
        old_parts = parts_of(self.old.question)
        parts = parts_of(self.new) | {part: old_parts[part] for part in unchanged & old_parts.keys()}
        return QuestionDiff(self.old, _with_parts(self.new, parts), frozenset(), frozenset())


class UpdatePlanner:
    """Plans the updates that one file makes to the questions of one dataset."""

    def __init__(
        self,
        study: Study,
        datasets: Datasets,
        dataset: Dataset,
        contents: Contents,
        source: SourceFile,
        is_supplement: bool,
    ) -> None:
        self._db, self._datasets, self._dataset, self._videos = study.db, datasets, dataset, datasets.videos
        self._contents, self._source, self._on_conflict = contents, source, source.options.on_conflict
        self._is_supplement = is_supplement
        self._may_be_question_file = not (is_supplement or dataset.is_only_annotated_by(contents))
        self._has_answers = has_answers(study.db, dataset.row)
        self._versions = _versions_of(study, source.row)
        self._contributions = sources.info_entries(study.db, CONTRIBUTED_PARTS)
        # The parts that this file, and that other files, have given to questions that were not from them.
        self._contributed_here, self._contributed_elsewhere = set[str](), set[str]()
        for row, by_dataset in self._contributions.items():
            parts = self._contributed_here if row in self._versions else self._contributed_elsewhere
            parts.update(by_dataset.get(dataset.name, ()))

    def plan(
        self,
        rows: Sequence[Question],
        known: Mapping[int, StoredQuestion],
        clips: Mapping[int, int | None],
        renamed: Set[int],
        edited: Mapping[int, StoredQuestion],
    ) -> dict[int, QuestionUpdate]:
        """Returns an update for each of the `known` questions, by its row's index, or raises InDoubt.

        `clips` are those that the rows name. `renamed` are the rows that give their question another id. `edited`
        has, by their rows in the study, the questions that reviewers have changed.
        """
        in_file = _parts_in_file(rows, self._contents.mapping)
        diffs = {index: self._diff(old, rows[index], clips[index], in_file) for index, old in known.items()}
        if self._on_conflict is None:
            self._check_conflicts(
                [self._conflict(diff, rows[index], index in renamed, edited) for index, diff in diffs.items()]
            )
            if not self._source.is_reread:
                self._check_corrections([diff for diff in diffs.values() if not diff.old.quoted])
        elif self._on_conflict == OnConflict.KEEP:
            diffs = {index: diff.only_additions() for index, diff in diffs.items()}
        self._record_contributions(diffs.values())
        quoted = [diff for diff in diffs.values() if diff.old.quoted]
        renames_videos = 2 * sum(VIDEO in diff.altered for diff in quoted) > len(quoted)  # as some harnesses do
        return {
            index: self._update(diff, rows[index], clips[index], index in renamed, renames_videos)
            for index, diff in diffs.items()
        }

    def _is_from_this_file(self, stored: StoredQuestion) -> bool:
        return stored.source in self._versions

    def _diff(self, old: StoredQuestion, row: Question, clip: int | None, in_file: set[str]) -> QuestionDiff:
        if clip == old.clip and content_of(row) == content_of(old.question):  # as most rows of a corrected file are
            return QuestionDiff(old, old.question, frozenset(), frozenset())
        # A blank cell empties only a part that came from this very file.
        if old.quoted and self._may_be_question_file:  # a result file's other columns are about its run
            may_empty = set(old.question.fields) - self._contributed_elsewhere
        elif self._is_from_this_file(old):
            may_empty = in_file - self._contributed_elsewhere
        else:
            may_empty = in_file & self._contributed_here
        diff = _compare(old, row, may_empty)
        has_other_clip = bool(old.clip and clip and clip != old.clip and self._videos.differ(old.clip, clip))
        if has_other_clip or has_other_video_field(row, old.question):
            return diff._replace(altered=diff.altered | {VIDEO})
        return diff

    def _conflict(
        self, diff: QuestionDiff, row: Question, is_renamed: bool, edited: Mapping[int, StoredQuestion]
    ) -> QuestionDiff:
        """Returns the diff with only the altered parts that another file gave, and that no reviewer has changed so."""
        old, parts = diff.old, diff.altered
        if not (parts or is_renamed):
            return diff
        if old.quoted and self._may_be_question_file:
            parts = frozenset()
        elif self._is_from_this_file(old):
            parts &= self._contributed_elsewhere
        else:
            parts -= self._contributed_here
            if is_renamed:
                parts |= {ID}
        if parts and old.row in edited:
            beyond_edit = _compare(edited[old.row], row, ()).altered
            if parts & _SCORED_PARTS and not beyond_edit & _SCORED_PARTS:
                beyond_edit -= old.question.fields.keys()  # columns such as an answer's text follow the edit
            parts &= beyond_edit | {VIDEO, ID}
        return diff._replace(altered=frozenset(parts))

    def _check_conflicts(self, diffs: Sequence[QuestionDiff]) -> None:
        """Raises InDoubt if the file would change what another file gave."""
        if not (conflicts := [diff for diff in diffs if diff.altered]):
            return
        choices = self._choices(conflicts)
        if column := self._contents.reference_column:
            does = f"{column} holds a model's replies, which become a run."
            choices.append(
                ImportChoice(f"--map response={column}", does, {"mapping": {"response": column}}, "Add a run")
            )
        altered = _count_parts(diff.altered for diff in conflicts)
        question = f"it would change {altered} in {self._dataset.name}{_first_id(conflicts)}."
        raise InDoubt(self._contents.path, question, choices)

    def _check_corrections(self, diffs: Sequence[QuestionDiff]) -> None:
        """Raises InDoubt unless the changes to a file's earlier questions are a plain correction."""
        name = self._dataset.name
        emptied = [diff for diff in diffs if diff.emptied & _SCORED_PARTS]
        replaced = [
            diff
            for diff in diffs
            if VIDEO in diff.altered or (TEXT in diff.altered and not similar_text(diff.new, diff.old.question))
        ]
        new_references = [diff for diff in diffs if REFERENCE in diff.altered]
        size_before = sum(
            self._is_from_this_file(stored) and "~" not in key for key, stored in self._dataset.questions.items()
        )
        has_same_size = len(self._contents.questions) == size_before
        most_new_references = max(_FEW_CHANGES, len(diffs) // 4) if has_same_size else _FEW_CHANGES
        if emptied:
            parts = _count_parts(diff.emptied for diff in emptied)
            question = f"it is blank where {name} has {parts}{_first_id(emptied)}."
        elif len(replaced) > max(_FEW_CHANGES, len(diffs) // 2):
            parts = _count_parts(diff.altered for diff in replaced)
            question = f"it changes {parts} in {name}{_first_id(replaced)}, which is too much for a correction."
        elif len(new_references) > most_new_references and _cannot_be_told_apart(new_references):
            parts = _count_parts(diff.altered for diff in new_references)
            question = (
                f"it changes {parts}{_first_id(new_references)}. "
                "Its questions are too alike to show whether they were renumbered."
            )
        else:
            return
        raise InDoubt(self._contents.path, question, self._choices(diffs))

    def _choices(self, diffs: Sequence[QuestionDiff]) -> list[ImportChoice]:
        """Returns the user's ways out of a doubt about these diffs."""

        def on_conflict(value: OnConflict, does: str) -> ImportChoice:
            return ImportChoice(f"--on-conflict {value}", does, {"on_conflict": value.value}, value.capitalize())

        name, path, parts = self._dataset.name, self._contents.path, {part for diff in diffs for part in diff.changed}
        choices = []
        if not self._is_supplement:
            new_name = self._datasets.unused_name(default_dataset_name(path, is_result_file=False), path)
            does = f"Its questions become a dataset of their own, and {name} stays as it is."
            choices.append(dataset_choice(new_name, does, "Make the dataset"))
        does = f"The file's values replace those of {name}."
        if stale := sum(bool(diff.changed & {TEXT, OPTIONS, VIDEO}) for diff in diffs):
            does += f" Answers so far to {count_of(stale, 'question')} become stale."
        if INTERVAL in parts:
            does += " Answers that were given on an earlier interval become stale."
        if REFERENCE in parts:
            does += " Answers are scored by the new references."
        choices.append(on_conflict(OnConflict.REPLACE, does))
        if VIDEO in parts:
            does = "The same, but its videos are the same clips under other names, and make no answer stale."
            choices.append(on_conflict(OnConflict.RELINK, does))
        if ID not in parts:  # else answers that count as this file does would join the wrong questions
            does = f"The dataset {name} keeps what it holds, and gains what it lacks."
            choices.append(on_conflict(OnConflict.KEEP, does))
        return choices

    def _record_contributions(self, diffs: Iterable[QuestionDiff]) -> None:
        """Records which parts the file gives to other files' questions, since it may correct those later."""
        parts: set[str] = set()
        for diff in diffs:
            if not (self._is_from_this_file(diff.old) or self._takes_over(diff)):
                parts |= diff.altered | (parts_of(diff.new).keys() - parts_of(diff.old.question).keys())
        if parts:
            by_dataset = dict(self._contributions.get(self._source.row, {}))
            by_dataset[self._dataset.name] = sorted(parts | self._contributed_here)
            sources.set_info_entry(self._db, self._source.row, CONTRIBUTED_PARTS, by_dataset)

    def _takes_over(self, diff: QuestionDiff) -> bool:
        """Returns whether this file becomes the question's source, from which its cleaned copy is written."""
        if not self._may_be_question_file:
            return False
        old, new = diff.old.question, diff.new
        completes = (new.text and not old.text) or (new.options and not old.options)
        replaces = self._on_conflict in (OnConflict.REPLACE, OnConflict.RELINK)
        return bool(diff.old.quoted or diff.old.source is None or diff.altered or completes or replaces)

    def _update(
        self, diff: QuestionDiff, row: Question, clip: int | None, is_renamed: bool, renames_videos: bool
    ) -> QuestionUpdate:
        old, new, is_from_this_file = diff.old, diff.new, self._is_from_this_file(diff.old)
        if new is old.question and clip == old.clip and is_from_this_file and not (old.quoted or diff.altered):
            return QuestionUpdate(new, clip, self._source.row, old.wording, False, is_renamed, False)
        is_source = is_from_this_file or self._takes_over(diff)
        keeps_old = self._on_conflict == OnConflict.KEEP
        if old.clip and (clip is None or keeps_old or not (is_source or VIDEO in diff.altered)):
            clip = old.clip
        wording = reworded(old.wording, new) if self._is_reworded(diff) else old.wording
        is_relinked = self._on_conflict == OnConflict.RELINK or (old.quoted and renames_videos)
        was_misread = self._source.is_reread and is_from_this_file  # the file has always named this video
        has_other_video = VIDEO in diff.altered and not (is_relinked or was_misread)
        if has_other_video:
            before = self._videos.label(old.clip, replace(old.question, videos=()))
            wording = on_video(wording, before, self._videos.label(clip, replace(new, videos=row.videos)))
        return QuestionUpdate(
            question=replace(new, position=row.position) if is_source and not self._is_supplement else new,
            clip=clip,
            source=self._source.row if is_source or old.source is None else old.source,
            wording=wording,
            quoted=old.quoted and not is_source,
            takes_id=is_renamed and (is_from_this_file or not keeps_old),
            has_other_video=has_other_video,
            has_same_video=VIDEO not in diff.altered or is_relinked,
        )

    def _is_reworded(self, diff: QuestionDiff) -> bool:
        """Returns whether the question gets a new wording digest, which makes the answers so far stale."""
        old, new = diff.old, diff.new
        if old.quoted and same_options(new, old.question) and similar_text(new, old.question):
            return False  # the question file only mends the spelling of a result file's copy
        if not self._has_answers:
            return wording_of(new) != wording_of(old.question)
        if self._source.is_reread and self._is_from_this_file(old):
            return False  # the file says what it always said
        if diff.changed & {TEXT, OPTIONS}:
            return True
        if wording_of(new) == wording_of(old.question):
            return False
        # It only gains a text or options. That is a rewording if it brings back a wording that the question had.
        return reworded(old.wording, new) in questions.wordings(self._db, old.row)


def parts_of(question: Question) -> dict[str, Any]:
    """Returns the parts of a question that are not empty, by name."""
    has_interval = question.start is not None or question.end is not None
    parts = {
        TEXT: question.text,
        OPTIONS: question.options and (question.kind, question.options),
        REFERENCE: question.references,
        KIND: not question.options and question.kind is not Kind.OPEN and question.kind,
        INTERVAL: has_interval and (question.start, question.end),
        TASK: question.task,
        GROUP: question.group,
        **question.fields,
    }
    return {name: value for name, value in parts.items() if value}


def _with_parts(question: Question, parts: Mapping[str, Any]) -> Question:
    """Returns the question with exactly these parts. It is the inverse of `parts_of`."""
    fields = dict(parts)
    kind, options = fields.pop(OPTIONS, (fields.get(KIND, Kind.OPEN), ()))
    fields.pop(KIND, None)
    start, end = fields.pop(INTERVAL, (None, None))
    return replace(
        question,
        text=fields.pop(TEXT, ""),
        kind=kind,
        options=options,
        references=fields.pop(REFERENCE, ()),
        start=start,
        end=end,
        task=fields.pop(TASK, ""),
        group=fields.pop(GROUP, ""),
        fields=fields,
    )


def _parts_in_file(rows: Iterable[Question], mapping: Mapping[str, str]) -> set[str]:
    """Returns the parts that a file speaks of: those that any of its rows fills, and those mapped to nothing."""
    parts = {part for row in rows for part in parts_of(row)}
    parts |= {part for part, name in ((TASK, "task"), (GROUP, "group"), (INTERVAL, "start")) if name in mapping}
    return parts | set(filter(None, mapping.values()))  # a column that is mapped is not a field


def _versions_of(study: Study, row: int) -> set[int]:
    """Returns a source's row, with those of files that are gone and had its name or contents: it before it moved."""
    source = sources.with_row(study.db, row)
    name, versions = study.real_path(source.path).name, {row}
    for other in sources.load(study.db):
        path = study.real_path(other.path)
        if (path.name == name or other.digest == source.digest) and not path.exists():
            versions.add(other.row)
    return versions


def _compare(old: StoredQuestion, row: Question, may_empty: Collection[str]) -> QuestionDiff:
    """Returns how a row differs from its question. A blank cell empties only the parts in `may_empty`."""
    known = old.question
    if known.has_own_options and not row.has_own_options:  # the row's "yes" or "3" is the text of one of those
        row = as_kind(row, Kind.OPEN)
    before, in_row = parts_of(known), parts_of(row)
    after = before | in_row
    if known.has_own_options and row.references and not row.options:
        after[REFERENCE] = _as_keys(row.references, known)
    elif row.has_own_options and known.references and not row.references:
        after[REFERENCE] = _as_keys([_key_in_new_order(key, known, row) for key in known.references], row)
    emptied = frozenset(part for part in before if part in may_empty and part not in in_row)
    altered = frozenset(part for part in in_row if part in before and not _is_same(part, before[part], after[part]))
    parts = {part: value for part, value in after.items() if part not in emptied}
    new = _with_kind(_with_parts(replace(known, videos=row.videos), parts), known, row)
    if REFERENCE in in_row and REFERENCE in before and new.kind is known.kind:
        is_same = kind_of(new).meaning(new) == kind_of(new).meaning(known)
        altered = altered - {REFERENCE} if is_same else altered | {REFERENCE}
    return QuestionDiff(old, new, altered, emptied)


def _with_kind(combined: Question, known: Question, row: Question) -> Question:
    """Settles the kind of a question whose options and references may have come from two files."""
    if not combined.references or (combined.kind, combined.references) == (known.kind, known.references):
        return combined
    if known.has_own_options and combined.options == known.options and not row.references:
        return replace(combined, kind=known.kind)  # a file without references cannot tell what kind they make it
    if combined.has_own_options and not (row.has_own_options and row.references):
        combined = recognise_kinds([combined])[0]
    return with_references(replace(combined, references=known.references), combined.references)


def _is_same(part: str, before: Any, after: Any) -> bool:
    """Returns whether two values of a part mean the same. Case and spacing do not count in texts and options."""
    if before == after:
        return True
    if part == OPTIONS and Kind.YES_NO in (before[0], after[0]):  # its options only follow its reference
        return True
    if part == OPTIONS:
        return [(key, fold_text(text)) for key, text in before[1]] == [(key, fold_text(text)) for key, text in after[1]]
    if part == TEXT:
        return fold_text(before) == fold_text(after)
    return part == REFERENCE and set(before) == set(after)


def _as_keys(references: Sequence[str], question: Question) -> tuple[str, ...]:
    return tuple(key for reference in references for key in cells.parse_references(reference, question.options))


def _key_in_new_order(key: str, old: Question, new: Question) -> str:
    """Returns the key that an option has among the new options, which may be in another order."""
    text = fold_text(old.option_text(key) or "")
    if fold_text(new.option_text(key) or "") == text:
        return key
    return next((option.key for option in new.options if fold_text(option.text) == text), key)


def _cannot_be_told_apart(diffs: Sequence[QuestionDiff]) -> bool:
    """Returns whether at least half of the questions are the same as another in all but their references."""
    distinct = {
        (new.text, new.options, new.start, old.clip, *video_fields(new.fields).values()) for old, new, _, _ in diffs
    }
    return 2 * len(distinct) <= len(diffs)


def _count_parts(parts_by_question: Iterable[Iterable[str]]) -> str:
    """Returns words such as "the text of 3 questions and the options of 1 question"."""
    counts = Counter(part for parts in parts_by_question for part in sorted(parts))
    return " and ".join(f"{part} of {count_of(count, 'question')}" for part, count in counts.most_common(3))


def _first_id(diffs: Sequence[QuestionDiff]) -> str:
    return f" (first: {diffs[0].old.question.id})"
