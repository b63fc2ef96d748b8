"""What a file would change about questions that the study has, worked out before any of it is written."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import ImportChoice, InDoubt
from cuelens.core.formats.tables import cells
from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text

from .options import OnConflict, dataset_choice
from .similarity import alike
from .video_identity import video_fields

# The parts of a question, as messages call them. Any other part is a field, and is called by its column's name.
TEXT, OPTIONS, REFERENCE, VIDEO, INTERVAL, TASK, GROUP, ID = (
    f"the {name}" for name in ("text", "options", "reference", "video", "interval", "task", "group", "id")
)
_SCORED_BY = (TEXT, OPTIONS, REFERENCE)
_FEW = 2  # so many changes are a plain correction even in a short file

content = attrgetter(*(field.name for field in fields(Question) if field.name not in ("videos", "dataset")))


def parts_of(question: Question) -> dict[str, Any]:
    """Returns the parts that are not empty."""
    has_interval = question.start is not None or question.end is not None
    parts = {
        TEXT: question.text,
        OPTIONS: question.options and (question.kind, question.options),
        REFERENCE: question.references,
        INTERVAL: has_interval and (question.start, question.end),
        TASK: question.task,
        GROUP: question.group,
        **question.fields,
    }
    return {name: value for name, value in parts.items() if value}


def held_by(questions: Iterable[Question], mapping: Mapping[str, str]) -> set[str]:
    """Returns the parts that a file speaks of: those that any of its rows fills, and those mapped to nothing."""
    held = {part for question in questions for part in parts_of(question)}
    held |= {part for part, name in ((TASK, "task"), (GROUP, "group"), (INTERVAL, "start")) if name in mapping}
    return held | set(filter(None, mapping.values()))  # a column that is mapped is no longer a field


class QuestionChange(NamedTuple):
    """What one row would do to one question."""

    old: StoredQuestion
    new: Question  # the old one, with what the row holds
    altered: frozenset[str]  # the parts that had another value
    emptied: frozenset[str]

    def without(self, parts: Collection[str]) -> "QuestionChange":
        """Returns the change that leaves these parts as they were."""
        kept = {*parts, REFERENCE} if OPTIONS in parts else set(parts)  # a letter goes with its options
        old = parts_of(self.old.question)
        values = parts_of(self.new) | {part: old[part] for part in kept & old.keys()}
        return QuestionChange(self.old, _with_parts(self.new, values), self.altered - kept, self.emptied - kept)


def change_of(old: StoredQuestion, row: Question, may_empty: Collection[str]) -> QuestionChange:
    """A blank cell empties only the parts in `may_empty`, which are those that came from this very file."""
    known = old.question
    before, given = parts_of(known), parts_of(row)
    if known.options and row.references and not row.options:
        given[REFERENCE] = _as_keys(row.references, known)
    elif row.options and known.references and not row.references:
        given[REFERENCE] = _as_keys([_follow(key, known, row) for key in known.references], row)
    emptied = frozenset(part for part in before if part in may_empty and part not in parts_of(row))
    altered = frozenset(
        part for part in parts_of(row) if part in before and not _is_same(part, before[part], given[part])
    )
    values = {part: value for part, value in (before | given).items() if part not in emptied}
    return QuestionChange(old, _with_parts(replace(known, videos=row.videos), values), altered, emptied)


def check_correction(
    path: Path, dataset: str, free_name: str, changes: Sequence[QuestionChange], is_resized: bool
) -> None:
    """Stops the import unless the changes to a file's own questions are a plain correction.

    `is_resized` is set if the file has more questions than it had, or fewer.
    """
    many = max(_FEW, len(changes) // 2)
    emptied = [change for change in changes if change.emptied.intersection(_SCORED_BY)]
    unlike = [c for c in changes if VIDEO in c.altered or (TEXT in c.altered and not alike(c.new, c.old.question))]
    rekeyed = [change for change in changes if REFERENCE in change.altered]
    if emptied:
        doubt = f"it is blank where {dataset} has {_counted(c.emptied for c in emptied)}{_first(emptied)}."
    elif len(unlike) > many:
        changed = f"{_counted(c.altered for c in unlike)} in {dataset}{_first(unlike)}"
        doubt = f"it changes {changed}, which is too much for a correction."
    elif len(rekeyed) > (_FEW if is_resized else max(_FEW, len(changes) // 4)) and _cannot_be_told_apart(rekeyed):
        doubt = (
            f"it changes {_counted(c.altered for c in rekeyed)}{_first(rekeyed)}. "
            "Its questions are too alike to show whether they were renumbered."
        )
    else:
        return
    raise InDoubt(path, doubt, _choices(dataset, free_name, changes))


def conflict(
    path: Path, dataset: str, free_name: str, changes: Sequence[QuestionChange], more: Sequence[ImportChoice]
) -> InDoubt:
    """Returns the doubt over a file that would change what another file gave. A supplement has no `free_name`."""
    doubt = f"it would change {_counted(c.altered for c in changes)} in {dataset}{_first(changes)}."
    return InDoubt(path, doubt, [*_choices(dataset, free_name, changes), *more])


def _choices(dataset: str, free_name: str, changes: Sequence[QuestionChange]) -> list[ImportChoice]:
    def choice(value: OnConflict, does: str) -> ImportChoice:
        return ImportChoice(f"--on-conflict {value}", does, {"on_conflict": value.value}, value.capitalize())

    parts = {part for change in changes for part in change.altered | change.emptied}
    stale = sum(bool((c.altered | c.emptied) & {TEXT, OPTIONS, VIDEO}) for c in changes)
    sequel = f" Answers so far to {count_of(stale, 'question')} become stale." if stale else ""
    if INTERVAL in parts:
        sequel += " Answers that were given on an earlier interval become stale."
    if REFERENCE in parts:
        sequel += " Answers are scored by the new references."
    choices = []
    if free_name:
        does = f"Its questions become a dataset of their own, and {dataset} stays as it is."
        choices.append(dataset_choice(free_name, does, "Make the dataset"))
    choices.append(choice(OnConflict.REPLACE, f"The file's values replace those of {dataset}.{sequel}"))
    if VIDEO in parts:
        does = "The same, but its videos are the same clips under other names, and make no answer stale."
        choices.append(choice(OnConflict.RELINK, does))
    if ID not in parts:  # else answers that count as this file does would join the wrong questions
        choices.append(choice(OnConflict.KEEP, f"The dataset {dataset} keeps what it holds, and gains what it lacks."))
    return choices


def _counted(parts: Iterable[Iterable[str]]) -> str:
    counts = Counter(part for some in parts for part in sorted(some))
    return " and ".join(f"{part} of {count_of(count, 'question')}" for part, count in counts.most_common(3))


def _first(changes: Sequence[QuestionChange]) -> str:
    return f" (first: {changes[0].old.question.id})"


def _cannot_be_told_apart(changes: Sequence[QuestionChange]) -> bool:
    known = {
        (new.text, new.options, new.start, old.clip, *video_fields(new.fields).values()) for old, new, _, _ in changes
    }
    return 2 * len(known) <= len(changes)


def _is_same(part: str, one: Any, other: Any) -> bool:
    if one == other or part not in _SCORED_BY:
        return bool(one == other)
    if part == OPTIONS:
        return [(key, fold_text(text)) for key, text in one[1]] == [(key, fold_text(text)) for key, text in other[1]]
    return fold_text(one) == fold_text(other) if part == TEXT else set(one) == set(other)


def _as_keys(references: Sequence[str], question: Question) -> tuple[str, ...]:
    return tuple(key for reference in references for key in cells.parse_references(reference, question.options))


def _follow(key: str, old: Question, new: Question) -> str:
    """Returns the key that an option has among the new options, which may be in another order."""
    text = fold_text(old.option_text(key) or "")
    if fold_text(new.option_text(key) or "") == text:
        return key
    return next((option.key for option in new.options if fold_text(option.text) == text), key)


def _with_parts(question: Question, parts: Mapping[str, Any]) -> Question:
    blank = Question(question.id, "")
    rest = dict(parts)
    kind, options = rest.pop(OPTIONS, (blank.kind, ()))
    start, end = rest.pop(INTERVAL, (None, None))
    return replace(
        question,
        text=rest.pop(TEXT, ""),
        kind=kind,
        options=options,
        references=rest.pop(REFERENCE, ()),
        start=start,
        end=end,
        task=rest.pop(TASK, ""),
        group=rest.pop(GROUP, ""),
        fields=rest,
    )
