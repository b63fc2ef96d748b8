"""Checks the joins that rest on ids alone: which dataset the ids mean, and whether they count as its ids do.

The replies are evidence. Under the right join, a model's replies agree with the references more often than under a
wrong one. The "lead" of one join over another is that difference in standard errors, by a sign test on up to 200 rows.
A lead never makes a join by itself: it confirms what the ids suggest, or puts it in doubt.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import sqrt
from pathlib import Path
from random import Random

from cuelens.core.errors import ImportChoice, InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables import cells
from cuelens.core.records import Kind, Outcome, Question
from cuelens.core.scoring.extraction.cleaning import clean
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text

from .datasets import Dataset
from .options import Numbering, dataset_choice
from .question_matching import SAMPLE_SIZE
from .similarity import are_distinctive, same_references, similar_text

WEAK_LEAD = 1.0  # reopens a choice that the ids leave open
CLEAR_LEAD = 2.0  # confirms what the ids suggest
_DECISIVE_LEAD = 3.3  # contradicts what the ids suggest
_LEAD_OVER_CHANCE = 2.5
_WIDER_SAMPLE = 2000  # rows, on which a decisive lead must hold too
_END_OF_REPLY = 500  # characters
_FIRST_LOOK = 40  # replies
_MIN_IDS = 5  # fewer ids than these show no pattern
_NUMBERED_ID = re.compile(r"(.*?)([0-9]{1,9})")
_SHIFTS = {Numbering.PLUS_ONE: 1, Numbering.MINUS_ONE: -1}
_TITLES = {
    Numbering.PLUS_ONE: "Add 1 to each id",
    Numbering.MINUS_ONE: "Take 1 from each id",
    Numbering.AS_WRITTEN: "Take the ids as they are",
    Numbering.FORMER: "Take the ids as they were before the renumbering",
}

Join = Callable[[Question], StoredQuestion | None]  # from what a row says of its question to that question


class JoinEvidence:
    """Holds a file's mentions and replies, and measures how well any join suits them."""

    def __init__(self, contents: Contents, mentions: Sequence[Question], sample_size: int = SAMPLE_SIZE) -> None:
        self._contents = contents
        self.path, self.mentions, self.answers = contents.path, mentions, contents.answers
        self._stated_references = contents.stated_references
        self._sample = range(0, len(mentions), len(mentions) // sample_size + 1)
        self._verdicts: dict[tuple[int, int], bool] = {}  # by mention and question

    @cached_property
    def _replies(self) -> dict[int, str]:
        """A reply for each mention of the sample.

        References that the file states are better evidence, and replace them.
        """
        indices = {self.mentions[index].id: index for index in self._sample}
        if stated := self._stated_references:
            return {index: stated[name] for name, index in indices.items() if name in stated}
        return {indices[row.about.id]: _ends_of(row.reply.response) for row in self.answers if row.about.id in indices}

    @property
    def has_distinctive_texts(self) -> bool:
        """Whether the rows' texts would show up a wrong join."""
        return are_distinctive([self.mentions[index] for index in self._sample])

    @property
    def may_name_videos(self) -> bool:
        return any(self.mentions[index].videos or self.mentions[index].fields for index in self._sample)

    def has_decisive_lead(self, join: Join, rival: Join) -> bool:
        """Returns whether `lead` is decisive, also on more rows, and `join` does better than chance.

        Any join leads the right one if the model is worse than chance, as on questions that were made to mislead it.
        A join that is behind on a part of the replies is not tried on all.
        """
        is_behind = self.lead(join, rival, every=len(self._replies) // _FIRST_LOOK + 1) < -WEAK_LEAD
        if is_behind or self.lead(join, rival) < _DECISIVE_LEAD:
            return False
        wider = JoinEvidence(self._contents, self.mentions, _WIDER_SAMPLE)
        ids = [mention.id for mention in self.mentions]
        others = dict(zip(ids, Random(0).sample(self.mentions, len(ids)), strict=True))
        beats_chance = wider.lead(join, lambda mention: join(others[mention.id])) >= _LEAD_OVER_CHANCE
        return beats_chance and wider.lead(join, rival) >= _DECISIVE_LEAD

    def lead(self, join: Join, rival: Join, every: int = 1) -> float:
        """Returns by how many standard errors the replies are right more often under `join` than under `rival`."""
        pairs = [(self._is_right(index, join), self._is_right(index, rival)) for index in list(self._replies)[::every]]
        wins, losses = pairs.count((True, False)), pairs.count((False, True))
        return (wins - losses) / sqrt(wins + losses or 1)

    def are_all_right(self, join: Join) -> bool:
        return all(self._is_right(index, join) for index in self._replies)

    def states_other_references(self, join: Join) -> bool:
        """Returns whether over a quarter of the references that the file states are not their questions'."""
        if not self._stated_references:
            return False
        agreements = []
        for index, stated in self._replies.items():
            if stored := join(self.mentions[index]):
                question = stored.question
                keys = cells.parse_references(stated, question.options)
                if question.references and keys and (question.option_text(keys[0]) or not question.options):
                    agreements.append(same_references(question, replace(question, references=keys)))
        return agreements.count(False) > max(1, len(agreements) / 4)

    def all_match(self, join: Join) -> bool:
        return all(map(join, self.mentions))

    def covers(self, dataset: Dataset) -> bool:
        """Returns whether the ids are those of each of the dataset's questions, and of no other."""
        return self.all_match(dataset.with_id) and len({mention.id for mention in self.mentions}) >= dataset.size

    def describe(self, join: Join, dataset: Dataset) -> str:
        """Returns what a join would give, as a sentence for the user's choice."""
        rows = {stored.row for mention in self.mentions if (stored := join(mention))}
        words = f"They join {len(rows):,} of the {count_of(len(dataset.questions), 'question')} of {dataset.name}"
        verdicts = [is_right for index in self._replies if (is_right := self._is_right(index, join)) is not None]
        return words + (f", and {sum(verdicts) / len(verdicts):.0%} match their references." if verdicts else ".")

    def other_clip_share(self, dataset: Dataset, join: Join) -> float:
        """Returns the share of the rows that name another video than their question's, or 1 if none is joined."""
        sample = [self.mentions[index] for index in self._sample]
        pairs = [(mention, stored) for mention in sample if (stored := join(mention))]
        return sum(dataset.has_other_clip(*pair) for pair in pairs) / len(pairs) if pairs else 1

    def _is_right(self, index: int, join: Join) -> bool | None:
        if (stored := join(self.mentions[index])) is None or not stored.question.references:
            return None
        question, reply = stored.question, self._replies[index]
        if question.kind is Kind.OPEN:
            return any(fold_text(reference) in fold_text(reply) for reference in question.references)
        if (index, stored.row) not in self._verdicts:
            self._verdicts[index, stored.row] = rule_verdict(question, reply).outcome is Outcome.RIGHT
        return self._verdicts[index, stored.row]


def _ends_of(reply: str) -> str:
    """Shortens a very long reply, which is read once for each join. Its ends show well enough which join fits."""
    if len(reply) <= 4 * _END_OF_REPLY:
        return reply
    text = clean(reply).strip()
    return text if len(text) <= 2 * _END_OF_REPLY else f"{text[:_END_OF_REPLY]}\n{text[-_END_OF_REPLY:]}"


# Which dataset the ids mean.


def choose_dataset(evidence: JoinEvidence, rivals: Sequence[Dataset], folders: Mapping[Dataset, Path]) -> Dataset:
    """Returns the one dataset that a file must mean, of several that its ids fit, or raises InDoubt.

    `folders` has the folder of each dataset's question file. No rival may have a clear lead, and one of these must
    hold:

    - The file lies in that dataset's folder, and the folders of the others lie elsewhere.
    - It answers exactly that dataset's questions, and the others lack some of its ids.
    - It answers exactly a subset of a larger dataset, and the subset has a clear lead, or makes every reply right.
    """

    def least_lead(dataset: Dataset) -> float:
        return min(evidence.lead(dataset.with_id, rival.with_id) for rival in rivals if rival is not dataset)

    if (nearest := dataset_beside(evidence.path, rivals, folders)) and least_lead(nearest) > -CLEAR_LEAD:
        return nearest
    covered = [dataset for dataset in rivals if evidence.covers(dataset)]
    if len(covered) == 1:
        dataset, lead = covered[0], least_lead(covered[0])
        larger = [rival for rival in rivals if rival is not dataset and evidence.all_match(rival.with_id)]
        if not larger and lead > -CLEAR_LEAD:
            return dataset
        is_confirmed = lead >= CLEAR_LEAD or (lead > 0 and evidence.are_all_right(dataset.with_id))
        if is_confirmed and all(_is_subset(dataset, whole) for whole in larger):
            return dataset
    raise dataset_doubt(evidence, rivals, f"its ids fit {' and '.join(dataset.name for dataset in rivals)} alike.")


def dataset_doubt(evidence: JoinEvidence, rivals: Sequence[Dataset], question: str) -> InDoubt:
    """Returns the doubt that lets the user choose between these datasets."""
    choices = [dataset_choice(dataset.name, evidence.describe(dataset.with_id, dataset)) for dataset in rivals]
    return InDoubt(evidence.path, question, choices)


def dataset_beside(path: Path, rivals: Sequence[Dataset], folders: Mapping[Dataset, Path]) -> Dataset | None:
    """Returns the dataset in whose folder a file lies, if that folder holds no rival and lies in no rival's."""
    enclosing = [dataset for dataset in rivals if dataset in folders and path.is_relative_to(folders[dataset])]
    if len(enclosing) != 1 or any(rival not in folders for rival in rivals):
        return None
    inside = [rival for rival in rivals if folders[rival].is_relative_to(folders[enclosing[0]])]
    return enclosing[0] if len(inside) == 1 else None


def check_belongs_to(evidence: JoinEvidence, dataset: Dataset) -> None:
    """Raises InDoubt if the ids that fit the dataset may do so only by chance."""
    unknown_ids = dataset.with_ids(evidence.mentions).count(None)
    if evidence.may_name_videos and evidence.other_clip_share(dataset, dataset.with_id) > 0.5:
        question = f"its ids fit {dataset.name}, but its videos are other ones."
    elif evidence.states_other_references(dataset.with_id):
        question = f"its ids fit {dataset.name}, but many of the references that it states are other ones."
    elif (
        unknown_ids >= max(_MIN_IDS, len(evidence.mentions) / 5)
        and has_row_numbers(dataset)
        and evidence.lead(dataset.with_id, _join_under(Numbering.PLUS_ONE, evidence, dataset)) < CLEAR_LEAD
    ):
        question = f"{unknown_ids:,} of its ids are not in {dataset.name}, so the others may fit it by chance."
    else:
        return
    wait = ImportChoice("--ids other", "They wait in the study for their own questions.", {"ids": "other"}, "Join none")
    raise InDoubt(evidence.path, question, [*dataset_doubt(evidence, [dataset], question).choices, wait])


def has_row_numbers(dataset: Dataset) -> bool:
    """Returns whether a dataset's ids are row numbers, which any other question file could have too."""
    numbers = _numbers_in(dataset.questions)
    return len(numbers) == len(dataset.questions) and max(numbers, default=0) <= len(numbers)


def _is_subset(part: Dataset, whole: Dataset) -> bool:
    """Returns whether nearly all of one dataset's questions are in the other, as those of a mini set are."""
    sample = list(part.questions.values())[:: len(part.questions) // SAMPLE_SIZE + 1]
    shared = sum(
        part.clip_name(stored) in map(whole.clip_name, whole.look_up("text", fold_text(stored.question.text)))
        for stored in sample
    )
    return shared >= 0.9 * len(sample)


# How the ids count.


def check_numbering(evidence: JoinEvidence, dataset: Dataset) -> None:
    """Raises InDoubt if the ids seem to count from another number than the dataset's do."""
    all_match = all(dataset.with_ids(evidence.mentions))
    has_other_videos = evidence.may_name_videos and evidence.other_clip_share(dataset, dataset.with_id) > 0.5
    for numbering, shift in _SHIFTS.items():
        shifted = _join_under(numbering, evidence, dataset)
        if not all_match and (evidence.all_match(shifted) or _range_offset(evidence, dataset) == -shift):
            sign = "they fit better"
        elif evidence.has_decisive_lead(shifted, dataset.with_id):
            sign = "its replies match the references far more often"
        elif has_other_videos and evidence.other_clip_share(dataset, shifted) == 0:
            sign = "its videos are the right ones"
        elif (
            shift < 0
            and _starts_at_second_question(evidence, dataset)
            and evidence.lead(shifted, dataset.with_id) > -CLEAR_LEAD
        ):
            sign = "they start with the first question"
        else:
            continue
        way = "added to" if shift > 0 else "taken from"
        question = f"its ids may count from another number than those of {dataset.name}: {sign} if 1 is {way} each."
        raise _numbering_doubt(evidence, dataset, question, numbering)


def apply_numbering(evidence: JoinEvidence, numbering: str, dataset: Dataset) -> list[Question]:
    """Returns the mentions with the ids that their questions have in the dataset, under the user's `--ids`."""
    return list(map(_id_converter(numbering, evidence, dataset), evidence.mentions))


def with_current_ids(evidence: JoinEvidence, dataset: Dataset, stored_replies: set[tuple[int, str]]) -> list[Question]:
    """Returns the mentions with the ids that their questions have in a renumbered dataset, or raises InDoubt.

    A file that is imported again keeps the numbering under which it repeats its `stored_replies`, each with its
    question's row. Any other file counts as the question file does, unless there are signs against that.
    """

    def repeated_replies(ids: Mapping[str, str]) -> int:
        join = former_join(dataset, ids)
        replies = {(stored.row, row.reply.response) for row in evidence.answers if (stored := join(row.about))}
        return len(replies & stored_replies)

    best_ids = max([{}, *reversed(dataset.former_ids)], key=repeated_replies)
    former = _join_under(Numbering.FORMER, evidence, dataset)
    if stored_replies and repeated_replies(best_ids) >= 0.95 * len(stored_replies):
        if evidence.lead(dataset.with_id, former_join(dataset, best_ids)) < _DECISIVE_LEAD:
            return [_with_new_id(best_ids, mention) for mention in evidence.mentions]
    else:
        only_former_ids_match = not evidence.all_match(dataset.with_id) and evidence.all_match(former)
        if not only_former_ids_match and evidence.lead(former, dataset.with_id) < CLEAR_LEAD:
            check_numbering(evidence, dataset)
            return list(evidence.mentions)
    raise renumbering_doubt(evidence, dataset)


def renumbering_doubt(evidence: JoinEvidence, dataset: Dataset) -> InDoubt:
    """Returns the doubt whether a file's ids are from before a dataset was renumbered, or after."""
    question = f"the questions of {dataset.name} are renumbered, and these ids may be from before that or after."
    return _numbering_doubt(evidence, dataset, question, Numbering.FORMER)


def former_join(dataset: Dataset, ids: Mapping[str, str]) -> Join:
    """Returns the join under one of the dataset's `former_ids`."""
    return lambda mention: dataset.with_id(_with_new_id(ids, mention))


def _numbering_doubt(evidence: JoinEvidence, dataset: Dataset, question: str, other: Numbering) -> InDoubt:
    choices = []
    for numbering in (other, Numbering.AS_WRITTEN):
        does = evidence.describe(_join_under(numbering, evidence, dataset), dataset)
        choices.append(ImportChoice(f"--ids {numbering}", does, {"ids": numbering.value}, _TITLES[numbering]))
    return InDoubt(evidence.path, question, choices)


def _join_under(numbering: Numbering, evidence: JoinEvidence, dataset: Dataset) -> Join:
    """Returns the join by converted ids, which leaves out a row whose text is not its question's."""
    convert = _id_converter(numbering, evidence, dataset)

    def join(mention: Question) -> StoredQuestion | None:
        stored = dataset.with_id(convert(mention))
        return stored if stored and (not mention.text or similar_text(mention, stored.question)) else None

    return join


def _id_converter(numbering: str, evidence: JoinEvidence, dataset: Dataset) -> Callable[[Question], Question]:
    if numbering == Numbering.FORMER:
        return partial(_with_new_id, _likeliest_former_ids(evidence, dataset))
    if numbering in _SHIFTS:
        return partial(_with_shifted_id, _SHIFTS[Numbering(numbering)], dataset)
    return lambda mention: mention


def _with_new_id(ids: Mapping[str, str], mention: Question) -> Question:
    return replace(mention, id=ids[mention.id]) if mention.id in ids else mention


def _with_shifted_id(shift: int, dataset: Dataset, mention: Question) -> Question:
    """Returns the mention with `shift` added to the number in its id, padded with zeros as the dataset's ids are."""
    if not (parts := _NUMBERED_ID.fullmatch(mention.id)):
        return mention
    prefix, digits = parts.groups()
    widths = (len(digits) if digits.startswith("0") else 0, len(digits))
    shifted = [replace(mention, id=f"{prefix}{int(digits) + shift:0{width}d}") for width in widths]
    return next(filter(dataset.with_id, shifted), shifted[0])


def _likeliest_former_ids(evidence: JoinEvidence, dataset: Dataset) -> Mapping[str, str]:
    """Returns, of the numberings that the dataset had, the one that the rows fit best."""

    def fit(ids: Mapping[str, str]) -> tuple[bool, float]:
        join = former_join(dataset, ids)
        return evidence.all_match(join), evidence.lead(join, dataset.with_id)

    return max(reversed(dataset.former_ids), key=fit, default={})


def _numbers_in(ids: Iterable[str]) -> list[int]:
    return [int(parts[2]) for name in ids if (parts := _NUMBERED_ID.fullmatch(name))]


def _range_offset(evidence: JoinEvidence, dataset: Dataset) -> int:
    """Returns -1 if the ids start at 0 for the dataset's 1 and end before its end, 1 for the reverse, and else 0."""
    in_dataset, in_file = _numbers_in(dataset.questions), _numbers_in(mention.id for mention in evidence.mentions)
    if not (in_dataset and in_file):
        return 0
    starts = min(in_file), min(in_dataset)
    if starts == (0, 1) and max(in_file) < max(in_dataset):
        return -1
    if starts == (1, 0) and max(in_file) == max(in_dataset) + 1:
        return 1
    return 0


def _starts_at_second_question(evidence: JoinEvidence, dataset: Dataset) -> bool:
    """Returns whether the ids are 1, 2, 3 and so on, for a dataset that has an id 0 too."""
    first = evidence.mentions[0]
    if _numbers_in([first.id]) != [1] or not dataset.with_id(_with_shifted_id(-1, dataset, first)):
        return False
    numbers = set(_numbers_in(mention.id for mention in evidence.mentions))
    return len(numbers) >= _MIN_IDS and numbers == set(range(1, len(numbers) + 1))
