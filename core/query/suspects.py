"""Finds which of a study's questions and answers fail which of the audit's checks, for `is:suspect` and the audit.

The checks of a single answer are in `scoring.checks`, and their results are in the packed outcomes. The checks here
compare runs. `audit_findings` puts the results for one question into words.
"""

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

# A reference is in doubt if at least so many runs chose an option, and at least this share chose the same wrong one.
FEWEST_VOTES = 3
NEARLY_ALL = 0.8
_ALL_CHECKS = sum(BIT.values())
_JUDGED_FLAGS = (JUDGED[Outcome.RIGHT], JUDGED[Outcome.WRONG])

Votes = NDArray[np.float64]  # by option and question. A run has one vote, which its repeats share


class QuestionChecks:
    """The results of the checks that put a question in doubt, rather than an answer."""

    people: Votes
    models: Votes
    favourite: NDArray[np.int64]  # the position of the option that nearly all prefer to the reference, or -1
    of_questions: NDArray[np.int64]  # the bits of the checks that each question fails

    def __init__(self, runs: Sequence[Run], votes: Callable[[Sequence[Run]], Votes], choices: OptionArrays) -> None:
        # A model that saw no video, or a mirrored or reversed one, says nothing against a reference.
        models = [
            run for run in runs if not (run.is_human or is_without_video(run) or is_varied(run, "mirror", "reverse"))
        ]
        self.people, self.models = votes([run for run in runs if run.is_human]), votes(models)
        self.favourite = self._find_favourites(choices)
        has_bad_reference = (choices.counts > 0) & choices.has_reference & (choices.reference < 0)
        self.of_questions = np.where(has_bad_reference, BIT[Check.BAD_REFERENCE], 0)
        self.of_questions[self.favourite >= 0] |= BIT[Check.CONSENSUS]

    def _find_favourites(self, choices: OptionArrays) -> NDArray[np.int64]:
        votes, favourites = self.people + self.models, np.full(len(choices.counts), -1)
        total = votes.sum(axis=0)
        agreed = np.flatnonzero((total >= FEWEST_VOTES - 1e-9) & (votes.max(axis=0) >= NEARLY_ALL * total - 1e-9))
        top, people = votes[:, agreed].argmax(axis=0), self.people[:, agreed].sum(axis=0)
        # Many models with one bias must not outvote a few people.
        people_agree = (people == 0) | (2 * self.people[top, agreed] > people)
        is_wrong = (choices.reference[agreed] >= 0) & ~choices.right[agreed, top]
        favourites[agreed] = np.where(people_agree & is_wrong, top, -1)
        return favourites


class Suspects(QuestionChecks):
    """The results of all checks, for all of a study's questions and answers. `Catalog.suspects` makes it."""

    def __init__(self, runs: Sequence[Run], outcomes: Mapping[int, RunOutcomes], choices: OptionArrays) -> None:
        self._outcomes, self._size = outcomes, len(choices.counts)
        super().__init__(runs, lambda voters: self._votes(voters, choices), choices)

    @cached_property
    def of_answers(self) -> dict[int, NDArray[np.uint16]]:
        """By the run's row, the bits of the checks that each of its answers fails."""
        flags = {run: answers["flags"] & _ALL_CHECKS for run, answers in self._outcomes.items()}
        for run, positions in self._judged_both_ways().items():
            flags[run][positions] |= BIT[Check.BOTH_WAYS]
        return flags

    def questions(self, checks: Iterable[Check]) -> NDArray[np.bool_]:
        """Returns a mask of the questions that fail one of the checks, or have an answer that does."""
        bits = sum(BIT[check] for check in checks)
        mask: NDArray[np.bool_] = (self.of_questions & bits) > 0
        for run, flags in self.of_answers.items():
            mask |= self._outcomes[run].count((flags & bits) > 0, self._size) > 0
        return mask

    def _votes(self, runs: Sequence[Run], choices: OptionArrays) -> Votes:
        shape = (max(int(choices.counts.max(initial=0)), 1), self._size)
        whole_votes, shared_votes = np.zeros(shape, np.uint16), np.zeros(shape)
        positions = np.arange(shape[0], dtype=np.int16)[:, None]
        for answers in (self._outcomes[run.row] for run in runs):
            chosen = answers[f"{FINAL}_said"]
            if answers.has_repeats:
                indices, is_read = answers["question"] - 1, chosen >= 0
                np.add.at(shared_votes, (chosen[is_read], indices[is_read]), 1 / np.bincount(indices)[indices[is_read]])
            else:
                whole_votes[:, answers.where] += chosen == positions
        return whole_votes + shared_votes

    def _judged_both_ways(self) -> dict[int, NDArray[np.int64]]:
        """Returns, by run, the positions of the answers whose very words were judged both right and wrong."""
        candidates = self._maybe_both_ways()
        keys = {run: _reply_keys(self._outcomes[run], positions) for run, positions in candidates.items()}
        distinct_keys = []  # of the replies that were judged right, and of those that were judged wrong
        for flag in _JUDGED_FLAGS:
            by_run = (keys[run][self._outcomes[run]["flags"][at] & flag > 0] for run, at in candidates.items())
            ordered = np.sort(np.concatenate([np.zeros(0, np.int64), *by_run]))
            distinct_keys.append(ordered.compress(np.diff(ordered, prepend=-1) > 0))
        both = np.intersect1d(distinct_keys[0], distinct_keys[1], assume_unique=True)
        if not len(both):
            return {}
        return {
            run: candidates[run][both.take(both.searchsorted(run_keys), mode="clip") == run_keys]
            for run, run_keys in keys.items()
        }

    def _maybe_both_ways(self) -> dict[int, NDArray[np.int64]]:
        """Narrows the answers down with a small Bloom filter, which spares sorting every reply.

        Each reply sets one of 64 bits of its question, among the right or among the wrong. Only the replies whose bit
        is set in both remain.
        """
        filters = np.zeros((len(_JUDGED_FLAGS), self._size), np.uint64)
        for answers in self._outcomes.values():
            for line, flag in zip(filters, _JUDGED_FLAGS, strict=True):
                bits = _reply_bits(answers, flag)
                if answers.has_repeats:
                    np.bitwise_or.at(line, answers["question"] - 1, bits)
                else:
                    line[answers.where] |= bits
        both = filters[0] & filters[1]
        if not both.any():
            return {}
        return {
            run: np.flatnonzero(both[answers.where] & _reply_bits(answers, sum(_JUDGED_FLAGS)) > 0)
            for run, answers in self._outcomes.items()
        }


def _reply_bits(answers: RunOutcomes, flags: int) -> NDArray[np.uint64]:
    """Returns, for each answer with one of the flags, one bit that its checksum picks. The others get 0."""
    return np.asarray(np.left_shift(answers["flags"] & flags > 0, answers["reply"] & 63, dtype=np.uint64))


def _reply_keys(answers: RunOutcomes, positions: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns numbers that are equal for answers with the same question and the same words."""
    return np.asarray(answers.packed["question"][positions].astype(np.int64) << 32 | answers["reply"][positions])
