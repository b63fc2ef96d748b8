"""Joins that rest on ids alone: which dataset they mean, and whether they count as its ids do.

Replies are a witness. Under the right join a model's replies agree with the references more often than under a wrong
one. That never makes a join by itself: it confirms what the ids suggest, or puts it in doubt.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import sqrt
from pathlib import Path

from cuelens.core.errors import ImportChoice, InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.records import Kind, Outcome, Question
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text

from .datasets import Dataset
from .options import Numbering, dataset_choice
from .similarity import alike, are_distinctive, same_references

_COUNTER = re.compile(r"(.*?)([0-9]{1,9})")
_SAMPLE = 200
_FEW = 5  # fewer ids than these show no pattern
# Standard errors by which one join must lead another, to reopen a tie, to confirm what the ids suggest, and to
# contradict it.
HINTS, CONFIRMS, _CONTRADICTS = 1.0, 2.0, 3.3
_STEPS = {Numbering.PLUS_ONE: 1, Numbering.MINUS_ONE: -1}
_TITLES = {
    Numbering.PLUS_ONE: "Add 1 to each id",
    Numbering.MINUS_ONE: "Take 1 from each id",
    Numbering.AS_WRITTEN: "Take the ids as they are",
    Numbering.FORMER: "Take the ids as they were before the renumbering",
}

Join = Callable[[Question], StoredQuestion | None]  # from what a row says of its question to that question


class FileRows:
    """A file's rows: what each says of its question, and its reply if the file has any."""

    def __init__(self, contents: Contents, mentions: Sequence[Question]) -> None:
        self.path, self.mentions, self.answers = contents.path, mentions, contents.answers
        self._stated = contents.stated_references
        self._sample = range(0, len(mentions), len(mentions) // _SAMPLE + 1)
        self._verdicts: dict[tuple[int, int], bool] = {}  # by mention and question

    @cached_property
    def _replies(self) -> dict[int, str]:
        """One for each mention of the sample. The references that a file states are better witnesses than replies."""
        places = {self.mentions[at].id: at for at in self._sample}
        if self._stated:
            return {at: self._stated[name] for name, at in places.items() if name in self._stated}
        return {places[row.about.id]: row.reply.response for row in self.answers if row.about.id in places}

    @property
    def say_which_question(self) -> bool:
        """Whether their texts would show up a wrong join."""
        return are_distinctive([self.mentions[at] for at in self._sample])

    @property
    def name_videos(self) -> bool:
        return any(self.mentions[at].videos or self.mentions[at].fields for at in self._sample)

    def lead(self, join: Join, rival: Join) -> float:
        """Returns by how many standard errors the replies are right more often under `join` (a sign test)."""
        pairs = [(self._is_right(at, join), self._is_right(at, rival)) for at in self._replies]
        wins, losses = pairs.count((True, False)), pairs.count((False, True))
        return (wins - losses) / sqrt(wins + losses or 1)

    def are_all_right(self, join: Join) -> bool:
        return all(self._is_right(at, join) for at in self._replies)

    def state_other_references(self, join: Join) -> bool:
        """Whether more than a quarter of the references that the file states are not those of their questions."""
        pairs = [(stored.question, self._replies[at]) for at in self._replies if (stored := join(self.mentions[at]))]
        named = [
            (question, cells.parse_references(stated, question.options)) for question, stated in pairs if self._stated
        ]
        known = [(q, keys) for q, keys in named if q.references and keys and (q.option_text(keys[0]) or not q.options)]
        others = sum(not same_references(question, replace(question, references=keys)) for question, keys in known)
        return others > max(1, len(known) / 4)

    def all_fit(self, join: Join) -> bool:
        return all(map(join, self.mentions))

    def cover(self, dataset: Dataset, join: Join) -> bool:
        """Whether they are about each of the dataset's questions, and about no other."""
        return self.all_fit(join) and len({about.id for about in self.mentions}) >= dataset.size

    def described(self, join: Join, dataset: Dataset) -> str:
        """Returns what a join would give, in words."""
        rows = {stored.row for about in self.mentions if (stored := join(about))}
        words = f"They join {len(rows):,} of the {count_of(len(dataset.questions), 'question')} of {dataset.name}"
        judged = [right for at in self._replies if (right := self._is_right(at, join)) is not None]
        return words + (f", and {sum(judged) / len(judged):.0%} match their references." if judged else ".")

    def other_clips(self, dataset: Dataset, join: Join) -> float:
        """Returns the share of them that name another video than their question has. It is 1 if none has one."""
        pairs = [(about, stored) for at in self._sample if (stored := join(about := self.mentions[at]))]
        return sum(dataset.has_other_clip(*pair) for pair in pairs) / len(pairs) if pairs else 1

    def _is_right(self, at: int, join: Join) -> bool | None:
        if (stored := join(self.mentions[at])) is None or not stored.question.references:
            return None
        question, reply = stored.question, self._replies[at]
        if question.kind is Kind.OPEN:
            return any(fold_text(reference) in fold_text(reply) for reference in question.references)
        if (at, stored.row) not in self._verdicts:
            self._verdicts[at, stored.row] = rule_verdict(question, reply).outcome is Outcome.RIGHT
        return self._verdicts[at, stored.row]


def choose_dataset(rows: FileRows, rivals: Sequence[Dataset], folders: Mapping[Dataset, Path]) -> Dataset:
    """Returns the one dataset that the rows must mean, of several that their ids fit, or stops the import.

    `folders` has the folder of each dataset's question file.
    """

    def leads(dataset: Dataset) -> list[float]:
        return [rows.lead(dataset.with_id, rival.with_id) for rival in rivals if rival is not dataset]

    if (home := beside(rows.path, rivals, folders)) and min(leads(home)) > -CONFIRMS:
        return home
    covered = [dataset for dataset in rivals if rows.cover(dataset, dataset.with_id)]
    if len(covered) == 1:
        others = [rival for rival in rivals if rival is not covered[0] and rows.all_fit(rival.with_id)]
        if not others and min(leads(covered[0])) > -CONFIRMS:
            return covered[0]
        lead = min(leads(covered[0]))
        is_confirmed = lead >= CONFIRMS or (lead > 0 and rows.are_all_right(covered[0].with_id))
        if is_confirmed and all(is_subset(covered[0], other) for other in others):
            return covered[0]
    raise which_dataset(rows, rivals, f"its ids fit {' and '.join(dataset.name for dataset in rivals)} alike.")


def which_dataset(rows: FileRows, rivals: Sequence[Dataset], doubt: str) -> InDoubt:
    choices = [dataset_choice(dataset.name, rows.described(dataset.with_id, dataset)) for dataset in rivals]
    return InDoubt(rows.path, doubt, choices)


def beside(path: Path, rivals: Sequence[Dataset], folders: Mapping[Dataset, Path]) -> Dataset | None:
    """Returns the dataset in whose folder a file lies, if that folder holds no rival and lies in no rival's."""
    homes = [dataset for dataset in rivals if dataset in folders and path.is_relative_to(folders[dataset])]
    if len(homes) != 1 or any(rival not in folders for rival in rivals):
        return None
    inside = [rival for rival in rivals if folders[rival].is_relative_to(folders[homes[0]])]
    return homes[0] if len(inside) == 1 else None


def is_subset(part: Dataset, whole: Dataset) -> bool:
    """Whether nearly all of one dataset's questions are in the other, as those of a benchmark's mini set are."""
    sample = list(part.questions.values())[:: len(part.questions) // _SAMPLE + 1]
    return sum(
        part.clip_name(stored) in map(whole.clip_name, whole.having("text", fold_text(stored.question.text)))
        for stored in sample
    ) >= 0.9 * len(sample)


def renumbered(rows: FileRows, numbering: str, dataset: Dataset) -> list[Question]:
    """Returns the mentions with the ids that their questions have in the dataset."""
    return list(map(_renaming(rows, numbering, dataset), rows.mentions))


def _renaming(rows: FileRows, numbering: str, dataset: Dataset) -> Callable[[Question], Question]:
    if numbering == Numbering.FORMER:
        return partial(_under, _likeliest_former(rows, dataset))
    return partial(_shifted, _STEPS[Numbering(numbering)], dataset) if numbering in _STEPS else lambda about: about


def _shifted(step: int, dataset: Dataset, about: Question) -> Question:
    if not (counter := _COUNTER.fullmatch(about.id)):
        return about
    width = len(counter[2]) if counter[2].startswith("0") else 0
    names = [f"{counter[1]}{int(counter[2]) + step:0{digits}d}" for digits in (width, len(counter[2]))]
    shifted = [replace(about, id=name) for name in names]
    return next(filter(dataset.with_id, shifted), shifted[0])


def _likeliest_former(rows: FileRows, dataset: Dataset) -> Mapping[str, str]:
    """Returns, of the numberings that the dataset had, the one that the rows fit best."""

    def fit(ids: Mapping[str, str]) -> tuple[bool, float]:
        join = partial(former_question, dataset, ids)
        return rows.all_fit(join), rows.lead(join, dataset.with_id)

    return max(reversed(dataset.former_ids), key=fit, default={})


def check_numbering(rows: FileRows, dataset: Dataset) -> None:
    """Stops the import if the ids seem to count from another number than the dataset's do."""
    fits = all(dataset.with_ids(rows.mentions))
    has_other_videos = rows.name_videos and rows.other_clips(dataset, dataset.with_id) > 0.5
    for numbering, step in _STEPS.items():
        shifted = _join(rows, numbering, dataset)
        lead = rows.lead(shifted, dataset.with_id)
        if not fits and (rows.all_fit(shifted) or _overhang(rows, dataset) == -step):
            sign = "they fit better"
        elif lead >= _CONTRADICTS:
            sign = "its replies match the references far more often"
        elif has_other_videos and rows.other_clips(dataset, shifted) == 0:
            sign = "its videos are the right ones"
        elif step < 0 and lead > -CONFIRMS and _starts_at_the_second(rows, dataset):
            sign = "they start with the first question"
        else:
            continue
        way = "added to" if step > 0 else "taken from"
        doubt = f"its ids may count from another number than those of {dataset.name}: {sign} if 1 is {way} each."
        raise which_numbering(rows, dataset, doubt, numbering)


def which_numbering(rows: FileRows, dataset: Dataset, doubt: str, other: Numbering) -> InDoubt:
    choices = [
        ImportChoice(
            f"--ids {way}", rows.described(_join(rows, way, dataset), dataset), {"ids": way.value}, _TITLES[way]
        )
        for way in (other, Numbering.AS_WRITTEN)
    ]
    return InDoubt(rows.path, doubt, choices)


def _numbers(names: Iterable[str]) -> list[int]:
    return [int(counter[2]) for name in names if (counter := _COUNTER.fullmatch(name))]


def _overhang(rows: FileRows, dataset: Dataset) -> int:
    """Returns -1 if the ids start at 0 for the dataset's 1 and end before its end, 1 for the reverse, and else 0."""
    theirs, mine = _numbers(dataset.questions), _numbers(about.id for about in rows.mentions)
    if not (theirs and mine) or {min(mine), min(theirs)} != {0, 1}:
        return 0
    step = min(mine) - min(theirs)
    return step if (max(mine) < max(theirs) if step < 0 else max(mine) == max(theirs) + 1) else 0


def _starts_at_the_second(rows: FileRows, dataset: Dataset) -> bool:
    """Whether the ids are 1, 2, 3 and so on, for a dataset that has an id 0 too."""
    first = _COUNTER.fullmatch(rows.mentions[0].id)
    if not first or int(first[2]) != 1 or not dataset.with_id(_shifted(-1, dataset, rows.mentions[0])):
        return False
    numbers = set(_numbers(about.id for about in rows.mentions))
    return len(numbers) >= _FEW and numbers == set(range(1, len(numbers) + 1))


def check_belonging(rows: FileRows, dataset: Dataset) -> None:
    """Stops the import if the ids that fit the dataset may do so only by chance."""
    strangers = dataset.with_ids(rows.mentions).count(None)
    if rows.name_videos and rows.other_clips(dataset, dataset.with_id) > 0.5:
        doubt = f"its ids fit {dataset.name}, but its videos are other ones."
    elif rows.state_other_references(dataset.with_id):
        doubt = f"its ids fit {dataset.name}, but many of the references that it states are other ones."
    elif (
        strangers >= max(_FEW, len(rows.mentions) / 5)
        and has_row_numbers(dataset)
        and rows.lead(dataset.with_id, _join(rows, Numbering.PLUS_ONE, dataset)) < CONFIRMS
    ):
        doubt = f"{strangers:,} of its ids are not in {dataset.name}, so the others may fit it by chance."
    else:
        return
    wait = ImportChoice("--ids other", "They wait in the study for their own questions.", {"ids": "other"}, "Join none")
    raise InDoubt(rows.path, doubt, [*which_dataset(rows, [dataset], doubt).choices, wait])


def under_current_ids(rows: FileRows, dataset: Dataset, stored_replies: set[tuple[int, str]]) -> list[Question]:
    """Returns the mentions with the ids that a renumbered dataset has now, or stops the import.

    A file that is imported again keeps the numbering under which it repeats its `stored_replies`, each with its
    question's row. Any other file counts as the question file does now, unless there are signs against that.
    """

    def repeated(ids: Mapping[str, str]) -> int:
        pairs = {(q.row, row.reply.response) for row in rows.answers if (q := former_question(dataset, ids, row.about))}
        return len(pairs & stored_replies)

    best = max([{}, *reversed(dataset.former_ids)], key=repeated)
    former = _join(rows, Numbering.FORMER, dataset)
    if stored_replies and repeated(best) >= 0.95 * len(stored_replies):
        if rows.lead(dataset.with_id, partial(former_question, dataset, best)) < _CONTRADICTS:
            return [_under(best, about) for about in rows.mentions]
    elif (rows.all_fit(dataset.with_id) or not rows.all_fit(former)) and rows.lead(former, dataset.with_id) < CONFIRMS:
        check_numbering(rows, dataset)
        return list(rows.mentions)
    raise before_or_after(rows, dataset)


def before_or_after(rows: FileRows, dataset: Dataset) -> InDoubt:
    doubt = f"the questions of {dataset.name} are renumbered, and these ids may be from before that or after."
    return which_numbering(rows, dataset, doubt, Numbering.FORMER)


def _join(rows: FileRows, numbering: Numbering, dataset: Dataset) -> Join:
    renamed = _renaming(rows, numbering, dataset)

    def join(about: Question) -> StoredQuestion | None:
        stored = dataset.with_id(renamed(about))
        return stored if stored and (not about.text or alike(about, stored.question)) else None

    return join


def former_question(dataset: Dataset, ids: Mapping[str, str], about: Question) -> StoredQuestion | None:
    return dataset.with_id(_under(ids, about))


def _under(ids: Mapping[str, str], about: Question) -> Question:
    return replace(about, id=ids[about.id]) if about.id in ids else about


def has_row_numbers(dataset: Dataset) -> bool:
    """Whether its ids are row numbers, which any other question file could have too."""
    numbers = _numbers(dataset.questions)
    return len(numbers) == len(dataset.questions) and max(numbers, default=0) <= len(numbers)
