"""Scores of many runs at once. Where no question was asked twice, they are all a matter of counting."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.records import Outcome, Run, Status
from cuelens.core.scoring.metrics import Proportion, label_metrics
from cuelens.core.scoring.verdicts import FINAL, VERDICT_SOURCES

from .catalog import NOT_ASKED, Catalog, Mask
from .language import select
from .option_arrays import OptionArrays
from .outcomes import OUTCOME_CODES, PackedOutcomes

Codes = NDArray[np.uint8]  # as `Catalog.codes` gives them: a line per run


class RunScore(NamedTuple):
    """A run's score on those of some questions that it answered."""

    total: int
    correct: float
    unscored: float
    accuracy: float | None  # None if no answer is right or wrong, since 0 would say that they are all wrong
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, total: int, correct: float, unscored: float, proportion: Proportion) -> Self:
        if unscored >= total:
            return cls(total, correct, unscored, None, None)
        return cls(total, correct, unscored, proportion.mean, proportion.interval)


def run_scores(codes: Codes, at: NDArray[np.int64], clips: NDArray[np.int64]) -> list[RunScore | None]:
    """None for a run that answered none of the questions."""
    # Per run: its counts, then the sums over clips of each product of right and asked, which give the variance.
    sums = np.zeros((6, len(codes)), np.int64)
    for places in _by_clip(at, clips):
        own, size = codes.take(places, axis=1), len(places)
        asked, right = own != NOT_ASKED, own == OUTCOME_CODES[Outcome.RIGHT]
        counts = [_count(asked), _count(right), _count(own <= OUTCOME_CODES[Outcome.WRONG])]
        hits = _per_clip(right)
        squares = _total(hits * hits) if size > 1 else counts[1]
        if size == 1 or asked.all():
            sums += [*counts, squares, size * counts[1], size * counts[0]]
        else:
            given = _per_clip(asked)
            sums += [*counts, squares, _total(hits * given), _total(given * given)]
    return [_tally(*own) if own[0] else None for own in sums.T.tolist()]


def accuracies(codes: Codes, at: NDArray[np.int64]) -> list[float | None]:
    """None for a run that has no answer among the questions that is right or wrong."""
    own = codes if len(at) == codes.shape[1] else codes.take(at, axis=1)
    counts = (
        _count(own != NOT_ASKED),
        _count(own == OUTCOME_CODES[Outcome.RIGHT]),
        _count(own <= OUTCOME_CODES[Outcome.WRONG]),
    )
    return [right / total if judged else None for total, right, judged in np.transpose(counts).tolist()]


def _by_clip(at: NDArray[np.int64], clips: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """For each number of questions that clips have, a table of the questions with a column per clip."""
    ordered = at[np.argsort(clips[at], kind="stable")]
    starts = np.flatnonzero(np.diff(clips[ordered], prepend=-1))
    sizes = np.diff(starts, append=len(at))
    for size in np.flatnonzero(np.bincount(sizes)):
        yield ordered[starts[sizes == size] + np.arange(size)[:, None]]


def _per_clip(chosen: NDArray[np.bool_]) -> NDArray[np.integer]:
    """In the smallest type that holds a product of two."""
    return np.asarray(chosen.view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(chosen.shape[1] ** 2)))


def _count(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.array([np.count_nonzero(line) for line in chosen], np.int64)  # far quicker than with an axis


def _total(numbers: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.asarray(numbers.sum(axis=1, dtype=np.int64))


def _tally(total: int, right: int, judged: int, right_right: int, right_asked: int, asked_asked: int) -> RunScore:
    variance = (total**2 * right_right - 2 * total * right * right_asked + right**2 * asked_asked) / total**4
    return RunScore.of(total, right, total - judged, Proportion(right / total, total, total**2 / asked_asked, variance))


class QuestionShares(NamedTuple):
    """Per question: whether a run has an answer, and the share of its repeats that are right, and unscored."""

    asked: NDArray[np.bool_]
    right: NDArray[np.number]  # small whole numbers for a run without repeats
    unscored: NDArray[np.number]

    @classmethod
    def of(cls, catalog: Catalog, run: Run, verdicts: str) -> Self:
        own = catalog.outcomes_of(run)
        outcome = own[verdicts]
        repeats, right, unscored = (
            own.count(counted, catalog.size)
            for counted in (
                np.ones(len(outcome), bool),
                outcome == OUTCOME_CODES[Outcome.RIGHT],
                outcome > OUTCOME_CODES[Outcome.WRONG],
            )
        )
        if not own.has_repeats:
            return cls(repeats > 0, right.view(np.int8), unscored.view(np.int8))
        return cls(repeats > 0, right / np.maximum(repeats, 1), unscored / np.maximum(repeats, 1))

    def answered(self, at: NDArray[np.int64]) -> NDArray[np.int64]:
        return at if self.asked.all() else at.compress(self.asked.take(at))

    def judged(self, at: NDArray[np.int64]) -> bool:
        """Whether any answer to these questions is right or wrong."""
        # The first few nearly always settle it, which saves a pass over a large study.
        return any((self.asked[part] & (self.unscored[part] < 1)).any() for part in (at[:64], at))

    def tally(
        self, own: NDArray[np.int64], clips: NDArray[np.int64], weights: NDArray[np.float64] | None = None
    ) -> RunScore | None:
        """On questions that it answered."""
        if not len(own):
            return None
        right = self.right.take(own)
        proportion = Proportion.of(right, clips.take(own), weights)
        return RunScore.of(len(own), sum_shares(right), sum_shares(self.unscored.take(own)), proportion)


class Scorer:
    """Scores runs on one group of questions after another: all at once, but for those with repeats."""

    def __init__(self, catalog: Catalog, runs: Sequence[Run], verdicts: str) -> None:
        self._catalog, self._codes = catalog, catalog.codes(runs, verdicts)
        repeating = (at for at, run in enumerate(runs) if catalog.outcomes_of(run).has_repeats)
        self._shares = {at: QuestionShares.of(catalog, runs[at], verdicts) for at in repeating}

    def tallies(self, at: NDArray[np.int64]) -> list[RunScore | None]:
        found = run_scores(self._codes, at, self._catalog.clips)
        for number, own in self._shares.items():
            found[number] = own.tally(own.answered(at), self._catalog.clips)
        return found

    def accuracies(self, at: NDArray[np.int64]) -> list[float | None]:
        """None for a run whose answers to the questions are all unscored."""
        found = accuracies(self._codes, at)
        for number, own in self._shares.items():
            found[number] = float(own.right[own.answered(at)].mean()) if own.judged(at) else None
        return found

    def answered(self, number: int, at: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of the questions that the run in this place answered."""
        return at.compress(self._codes[number].take(at) != NOT_ASKED)


def score_fields(tally: RunScore, questions: int) -> dict[str, Any]:
    """As scripts get them."""
    return {
        "total": tally.total,
        "correct": tally.correct,
        "unscored": tally.unscored,
        "accuracy": tally.accuracy,
        "ci": tally.interval and list(tally.interval),
        "coverage": tally.total / questions,
    }


def group_by_code(at: NDArray[np.int64], codes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The questions with each code, lowest code first. `codes` has one for every question of the study."""
    if not len(at):
        return []
    own = codes.take(at)
    order = np.argsort(own.astype(np.min_scalar_type(own.max())), kind="stable")  # small types sort in linear time
    return np.split(at.take(order), np.flatnonzero(np.diff(own.take(order))) + 1)


def select_checked(catalog: Catalog, where: str, verdicts: str) -> NDArray[np.int64]:
    if verdicts not in VERDICT_SOURCES:
        raise CueLensError(f'There are no "{verdicts}" verdicts. Use one of: {", ".join(VERDICT_SOURCES)}.')
    return select(catalog, where, verdicts)


def counted_questions(catalog: Catalog, verdicts: str) -> Mask:
    """Dropped questions leave the final scores, and stay in the others."""
    return ~catalog.has_status(Status.DROPPED) | (verdicts != FINAL)


def sum_shares(shares: NDArray[np.number]) -> float:
    """A whole number, unless repeats of a question disagree."""
    total = round(float(shares.sum()), 9)
    return int(total) if total.is_integer() else total


def option_positions(
    choices: OptionArrays, at: NDArray[np.int64], read: NDArray[np.int64], right: Mask
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Per answer, the position of the reference and of the option that it counts as; negative where there is none.

    The verdict decides whether it is a hit. The reading only says where a miss went.
    """
    reads_right = choices.right[at, read]
    truth = np.where(reads_right, read, choices.reference[at])
    return truth, np.where(right, truth, np.where(reads_right, -1, read))


def label_figures(catalog: Catalog, packed: PackedOutcomes, verdicts: str) -> dict[str, float]:
    packed = packed[catalog.choices.reference[packed["question"] - 1] >= 0]
    if not len(packed):
        return {}
    at, texts = packed["question"].astype(np.int64) - 1, catalog.choices.texts
    read, right = packed[f"{verdicts}_said"].astype(np.int64), packed[verdicts] == OUTCOME_CODES[Outcome.RIGHT]
    truth, said = option_positions(catalog.choices, at, read, right)
    # Each of NO_LABEL is a class, numbered after the real ones.
    classes = np.where(said < -1, len(catalog.choices.names) - said, texts[at, said])
    return label_metrics(texts[at, truth].astype(np.int64), classes)
