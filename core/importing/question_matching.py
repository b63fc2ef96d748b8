"""Which of a dataset's questions each row of a file means. Where that is in doubt, none."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from cuelens.core.formats.contents import IdKind
from cuelens.core.records import Question
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import fold_text

from .clip_linker import clip_name
from .datasets import Dataset, Marks
from .ordering import counterparts
from .similarity import (
    agree,
    alike,
    are_distinctive,
    contains,
    of_other_part,
    same_fields,
    same_options,
    same_references,
)

NO_SUCH = "match no question"
SEVERAL = "fit several questions equally well"
CONTRADICTS = "give another right answer than the question with their id"
_SAMPLE = 200
_MOST_CANDIDATES = 300
_COPY = 0.75  # the share of its questions that a corrected copy leaves as they were

Found = StoredQuestion | str  # the question, or why there is none
Scores = list[dict[int, tuple[tuple[int, ...], StoredQuestion]]]  # for each mention, its candidates by row


class Matches(NamedTuple):
    found: list[Found]
    by_id: bool
    soundness: float = 1.0  # the share of them that agree in text, options and references

    @property
    def size(self) -> int:
        return list(map(type, self.found)).count(StoredQuestion)


class Matcher:
    """`mentions` are what a file says of each of its questions. `whole` is set for a question file."""

    def __init__(self, mentions: Sequence[Question], ids: IdKind, whole: bool = False) -> None:
        self.mentions, self._ids, self._whole = mentions, ids, whole

    def match(self, dataset: Dataset, *, known_to_belong: bool = False) -> Matches:
        if self._ids is IdKind.PER_TASK and not self._whole:
            return Matches(self._by_sequence(dataset), True)
        if self._ids is IdKind.POSITIONS:
            return Matches(self._by_content(dataset, {}), False)
        found = dataset.with_ids(self.mentions)
        misfits = {
            at
            for at, about in enumerate(self.mentions)
            if about.text and (stored := found[at]) and about.text != stored.question.text
            if _is_another(about, stored, dataset)
        }
        if 2 * len(misfits) > len(found) - found.count(None):
            return Matches(self._by_content(dataset, {}), False)
        if misfits and not self._whole:
            sound: dict[int, Found] = {at: stored for at, stored in enumerate(found) if stored and at not in misfits}
            return Matches(self._by_content(dataset, sound), True, len(sound) / (len(sound) + len(misfits)))
        abouts, known = list(compress(self.mentions, found)), list(filter(None, found))
        step = len(known) // _SAMPLE + 1
        sample = [(about, stored.question) for about, stored in zip(abouts[::step], known[::step], strict=True)]
        soundness = sum(agree(*pair) for pair in sample) / max(len(sample), 1)
        if soundness <= 0.5:
            # No ids are shared, or they count differently, as from 0 in one file and from 1 in the other.
            others = Matches(self._by_content(dataset, {}), False)
            texts = [pair for pair in sample if pair[0].text and pair[1].text]
            elsewhere = list(map(dataset.has_other_clip, abouts, known))
            same_set = known_to_belong or (
                2 * sum(alike(*pair) for pair in texts) >= len(texts) and 2 * sum(elsewhere) <= len(elsewhere)
            )
            if not (known and same_set) or others.size >= max(2, 2 * soundness * len(known), len(known) / 2):
                return others
        if len(known) == len(found):
            return Matches([*known], True, soundness)
        settled = {
            at: stored or NO_SUCH
            for at, (about, stored) in enumerate(zip(self.mentions, found, strict=True))
            if stored or (about.id and self._ids is not IdKind.DERIVED)
        }
        return Matches(self._by_content(dataset, settled), True, soundness)

    def repeats(self, dataset: Dataset, matches: Matches) -> bool:
        """Whether this is another copy of the dataset's question file: not renumbered, and not about other clips."""
        pairs = self._pairs(matches)
        if self._ids is IdKind.BENCHMARK and any(dataset.with_id(about) is not stored for about, stored in pairs):
            return False
        sample = pairs[:: len(pairs) // _SAMPLE + 1]
        is_templated = not are_distinctive([about for about, _ in sample])

        def is_same(about: Question, stored: StoredQuestion) -> bool:
            known = stored.question
            has_words = "utterance" in about.fields or contains(fold_text(about.text), fold_text(known.text))
            if is_templated and about.text and known.text and not same_fields(about, known):
                return False
            return has_words and agree(about, known) and not dataset.has_other_clip(about, stored)

        return sum(is_same(*pair) for pair in sample) >= _COPY * len(sample)

    def only_looks_alike(self, dataset: Dataset, matches: Matches) -> bool:
        """Whether rows with one template for wording have other clips or references than their matches have."""
        pairs = self._pairs(matches)
        sample = [pair for pair in pairs[:: len(pairs) // _SAMPLE + 1] if pair[0].text and pair[1].question.text]
        others = sum(dataset.has_other_clip(a, found) or not same_references(a, found.question) for a, found in sample)
        return others > max(1, (1 - _COPY) * len(sample)) and not are_distinctive([about for about, _ in sample])

    def _pairs(self, matches: Matches) -> list[tuple[Question, StoredQuestion]]:
        return [
            (a, found)
            for a, found in zip(self.mentions, matches.found, strict=True)
            if isinstance(found, StoredQuestion)
        ]

    def checked(self, dataset: Dataset) -> list[StoredQuestion | None]:
        """By id, each row only if its words agree, or its reference where either side has no words."""

        def confirmed(about: Question, stored: StoredQuestion | None) -> StoredQuestion | None:
            if stored is None:
                return None
            has_words = "utterance" in about.fields and "utterance" in stored.question.fields
            return stored if (alike if has_words else agree)(about, stored.question) else None

        return [confirmed(about, dataset.with_id(about)) for about in self.mentions]

    @cached_property
    def _marks(self) -> list[Marks]:
        return [Marks.of(about, clip_name(about.videos) if about.videos else "") for about in self.mentions]

    def _by_content(self, dataset: Dataset, settled: dict[int, Found]) -> list[Found]:
        if len(settled) == len(self.mentions):
            return list(settled.values())
        if not (dataset.questions or settled):
            return [NO_SUCH] * len(self.mentions)
        in_order = counterparts(self.mentions, dataset, self._whole)
        taken = {found.row for found in settled.values() if not isinstance(found, str)}
        scores: Scores = []
        crowded = set()
        for at, (about, marks) in enumerate(zip(self.mentions, self._marks, strict=True)):
            scores.append({})
            if at in settled:
                continue
            near = dataset.having("both", marks[:2]) if marks.text and marks.options else []
            near = near or dataset.having("text", marks.text) or dataset.having("options", marks.options)
            if len(near) > _MOST_CANDIDATES:
                crowded.add(at)
                near = []
            placed = [in_order[at]] if at in in_order else []
            for stored in (*near, *placed, *dataset.having("clip", marks.clip)[:_MOST_CANDIDATES]):
                in_place = stored is in_order.get(at)
                if self._ids is IdKind.POSITIONS and stored.quoted and of_other_part(about, stored.question):
                    continue
                if _fits(about, marks, stored.question, dataset.marks(stored), in_place) and (
                    stored.row not in taken or not about.id
                ):
                    scores[-1][stored.row] = (_score(about, marks, stored, dataset, in_place), stored)
            if not (scores[-1] or about.id) and (named := dataset.questions.get(about.text)):
                scores[-1][named.row] = ((), named)  # its question column holds ids
        exclusive = [bool(about.id) for about in self.mentions]
        found = _settle(scores, exclusive)
        return [
            settled.get(at) or (SEVERAL if at in crowded and one == NO_SUCH and not self._whole else one)
            for at, one in enumerate(found)
        ]

    def _by_sequence(self, dataset: Dataset) -> list[Found]:
        """Rows that name no task, though ids may repeat between tasks. Each task's rows follow one another."""
        with_id = [dataset.having("bare id", about.id) for about in self.mentions]
        candidates = [
            [stored for stored in found if agree(about, stored.question)]
            for about, found in zip(self.mentions, with_id, strict=True)
        ]
        before, after = _chains(candidates, 1), _chains(candidates[::-1], -1)[::-1]
        scores: Scores = [
            {s.row: ((up[_place(s)] + down[_place(s)],), s) for s in found}
            for found, up, down in zip(candidates, before, after, strict=True)
        ]
        found = _settle(scores, [True] * len(scores))
        return [CONTRADICTS if one == NO_SUCH and same else one for one, same in zip(found, with_id, strict=True)]


def _is_another(about: Question, stored: StoredQuestion, dataset: Dataset) -> bool:
    """Whether a row has the words of another question of the dataset, and is no misspelt copy of this one."""
    text = fold_text(about.text)
    return not contains(text, fold_text(stored.question.text)) and bool(dataset.having("text", text))


def _fits(about: Question, marks: Marks, other: Question, theirs: Marks, in_place: bool) -> bool:
    if marks.clip and theirs.clip and marks.clip != theirs.clip:
        return False
    if marks.options and theirs.options and marks.options != theirs.options and about.text and other.text:
        return False
    if None not in (about.start, other.start) and (about.start, about.end) != (other.start, other.end):
        return in_place and marks.text == theirs.text
    if marks.text and theirs.text:
        return contains(marks.text, theirs.text) or (in_place and same_references(about, other) and alike(about, other))
    return in_place or bool(marks.clip and theirs.clip)


def _score(about: Question, marks: Marks, stored: StoredQuestion, dataset: Dataset, in_place: bool) -> tuple[int, ...]:
    other = stored.question
    same_task = bool(about.task) and about.task.casefold().replace(" ", "_") == other.task.casefold().replace(" ", "_")
    agrees = same_options(about, other) and same_references(about, other)
    return in_place, marks.text == dataset.marks(stored).text, agrees, same_task


def _settle(scores: Scores, exclusive: Sequence[bool]) -> list[Found]:
    """Each mention's one best candidate. Exclusive mentions are different questions, and cannot share one."""
    found: list[Found] = []
    claims: dict[int, list[tuple[tuple[int, ...], int]]] = defaultdict(list)
    for at, candidates in enumerate(scores):
        top = max((score for score, _ in candidates.values()), default=None)
        best = [stored for score, stored in candidates.values() if score == top]
        found.append(best[0] if len(best) == 1 else SEVERAL if best else NO_SUCH)
        if top is not None and len(best) == 1 and exclusive[at]:
            claims[best[0].row].append((top, at))
    for rivals in claims.values():
        rivals.sort(reverse=True)
        tied = len(rivals) > 1 and rivals[0][0] == rivals[1][0]
        for _, at in rivals[0 if tied else 1 :]:
            found[at] = SEVERAL if tied else NO_SUCH
    return found


def _place(stored: StoredQuestion) -> tuple[str, int]:
    return stored.question.task, stored.question.position or 0


def _chains(candidates: list[list[StoredQuestion]], step: int) -> list[dict[tuple[str, int], int]]:
    """For each candidate, how many rows up to it follow its task's order without a gap."""
    lengths: list[dict[tuple[str, int], int]] = [{}]
    for found in candidates:
        places = map(_place, found)
        lengths.append({(task, at): lengths[-1].get((task, at - step), 0) + 1 for task, at in places})
    return lengths[1:]
