"""Which answers and questions fail which of the audit's checks, with the checks that compare runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Outcome, Run
from cuelens.core.scoring.checks import BIT, JUDGED, Check
from cuelens.core.scoring.verdicts import FINAL

from .option_arrays import OptionArrays
from .outcomes import RunOutcomes
from .run_setups import is_varied, is_without_video

NEARLY_ALL = 0.8
FEWEST_VOTES = 3
_ALL_CHECKS = sum(BIT.values())
_SIDES = (JUDGED[Outcome.RIGHT], JUDGED[Outcome.WRONG])

Votes = NDArray[np.float64]  # by option and question. A run has one vote, which its repeats share


class QuestionChecks:
    """The checks of questions, as against their answers."""

    def __init__(self, runs: Sequence[Run], votes: Callable[[Sequence[Run]], Votes], choices: OptionArrays) -> None:
        # A model that saw no video, or a turned one, is no witness against a reference.
        witnesses = [
            run for run in runs if not (run.is_human or is_without_video(run) or is_varied(run, "mirror", "reverse"))
        ]
        self.people, self.models = votes([run for run in runs if run.is_human]), votes(witnesses)
        self.favourite = self._favourite(choices)  # the position that nearly all prefer to the reference, or -1
        no_option = (choices.counts > 0) & choices.has_reference & (choices.reference < 0)
        self.of_questions = no_option * BIT[Check.BAD_REFERENCE] | (self.favourite >= 0) * BIT[Check.CONSENSUS]

    def _favourite(self, choices: OptionArrays) -> NDArray[np.int64]:
        votes, found = self.people + self.models, np.full(len(choices.counts), -1)
        total = votes.sum(axis=0)
        at = np.flatnonzero((total >= FEWEST_VOTES - 1e-9) & (votes.max(axis=0) >= NEARLY_ALL * total - 1e-9))
        top, people = votes[:, at].argmax(axis=0), self.people[:, at].sum(axis=0)
        # Many models with one bias must not outvote a few people.
        agreed = (people == 0) | (2 * self.people[top, at] > people)
        found[at] = np.where(agreed & (choices.reference[at] >= 0) & ~choices.right[at, top], top, -1)
        return found


class Suspects(QuestionChecks):
    """For all of a study's questions and answers."""

    def __init__(self, runs: Sequence[Run], outcomes: Mapping[int, RunOutcomes], choices: OptionArrays) -> None:
        self._outcomes, self._size = outcomes, len(choices.counts)
        super().__init__(runs, lambda voters: self._votes(voters, choices), choices)

    @cached_property
    def of_answers(self) -> dict[int, NDArray[np.uint16]]:
        """By run."""
        found = {run: own["flags"] & _ALL_CHECKS for run, own in self._outcomes.items()}
        for run, at in self._judged_both_ways().items():
            found[run][at] |= BIT[Check.BOTH_WAYS]
        return found

    def questions(self, checks: Iterable[Check]) -> NDArray[np.bool_]:
        """Whether each question, or any answer to it, fails one of the checks."""
        bits = sum(BIT[check] for check in checks)
        found: NDArray[np.bool_] = (self.of_questions & bits) > 0
        for run, flags in self.of_answers.items():
            found |= self._outcomes[run].count((flags & bits) > 0, self._size) > 0
        return found

    def _votes(self, runs: Sequence[Run], choices: OptionArrays) -> Votes:
        shape = (max(int(choices.counts.max(initial=0)), 1), self._size)
        whole, shared = np.zeros(shape, np.uint16), np.zeros(shape)
        positions = np.arange(shape[0], dtype=np.int16)[:, None]
        for own in (self._outcomes[run.row] for run in runs):
            said = own[f"{FINAL}_said"]
            if own.has_repeats:
                at, read = own["question"] - 1, said >= 0
                np.add.at(shared, (said[read], at[read]), 1 / np.bincount(at)[at[read]])
            else:
                whole[:, own.where] += said == positions
        return whole + shared

    def _judged_both_ways(self) -> dict[int, NDArray[np.int64]]:
        """By run, the places of the judged answers whose words were judged both right and wrong for their question."""
        likely = self._maybe_both_ways()
        keys = {run: _keys(self._outcomes[run], at) for run, at in likely.items()}
        sides = []
        for side in _SIDES:
            each = (keys[run][self._outcomes[run]["flags"][at] & side > 0] for run, at in likely.items())
            ordered = np.sort(np.concatenate([np.zeros(0, np.int64), *each]))
            sides.append(ordered.compress(np.diff(ordered, prepend=-1) > 0))
        both = np.intersect1d(sides[0], sides[1], assume_unique=True)
        if not len(both):
            return {}
        return {run: likely[run][both.take(both.searchsorted(own), mode="clip") == own] for run, own in keys.items()}

    def _maybe_both_ways(self) -> dict[int, NDArray[np.int64]]:
        """Spares sorting every reply: each sets one of 64 bits of its question, and only those on both sides remain."""
        seen = np.zeros((len(_SIDES), self._size), np.uint64)
        for own in self._outcomes.values():
            for line, side in zip(seen, _SIDES, strict=True):
                bits = _bits(own, side)
                if own.has_repeats:
                    np.bitwise_or.at(line, own["question"] - 1, bits)
                else:
                    line[own.where] |= bits
        both = seen[0] & seen[1]
        each = self._outcomes.items() if both.any() else ()
        return {run: np.flatnonzero(both[own.where] & _bits(own, sum(_SIDES)) > 0) for run, own in each}


def _bits(own: RunOutcomes, sides: int) -> NDArray[np.uint64]:
    return np.asarray(np.left_shift(own["flags"] & sides > 0, own["reply"] & 63, dtype=np.uint64))


def _keys(own: RunOutcomes, at: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray(own.packed["question"][at].astype(np.int64) << 32 | own["reply"][at])
