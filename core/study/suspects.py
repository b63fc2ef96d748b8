"""Which answers and questions fail which of the audit's checks, with the checks that compare runs."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..records import Outcome, Run
from ..scoring.checks import BIT, JUDGED, Check
from ..scoring.verdicts import FINAL
from .choices import Choices
from .outcomes import Packed
from .setups import is_blind, is_varied

NEARLY_ALL = 0.8
FEWEST_VOTES = 3
_ALL_CHECKS = sum(BIT.values())


class Suspects:
    """For some questions, whose row ids come in rising order. Arrays by question follow that order."""

    def __init__(
        self, runs: Sequence[Run], outcomes: Mapping[int, Packed], choices: Choices, rows: NDArray[np.int64]
    ) -> None:
        self.rows = rows
        self._outcomes = outcomes
        self._at = {run.row: np.searchsorted(rows, outcomes[run.row]["question"]) for run in runs}
        # A model that saw no video, or a turned one, is no witness against a reference.
        witnesses = [run for run in runs if not (run.is_human or is_blind(run) or is_varied(run, "mirror", "reverse"))]
        self.people = self._votes([run for run in runs if run.is_human], choices)
        self.models = self._votes(witnesses, choices)
        self.favourite = self._favourite(choices)  # the position that nearly all prefer to the reference, or -1
        no_option = (choices.counts > 0) & choices.has_reference & (choices.reference < 0)
        self.of_questions = no_option * BIT[Check.BAD_REFERENCE] | (self.favourite >= 0) * BIT[Check.CONSENSUS]
        both_ways = np.intersect1d(self._replies(Outcome.RIGHT), self._replies(Outcome.WRONG), assume_unique=True)
        self.of_answers = {run.row: self._flags(outcomes[run.row], both_ways) for run in runs}

    def questions(self, checks: Iterable[Check]) -> NDArray[np.bool_]:
        """Whether each question, or any answer to it, fails one of the checks."""
        bits = sum(BIT[check] for check in checks)
        found: NDArray[np.bool_] = (self.of_questions & bits) > 0
        for run, flags in self.of_answers.items():
            found[self._at[run][(flags & bits) > 0]] = True
        return found

    def _votes(self, runs: Sequence[Run], choices: Choices) -> NDArray[np.float64]:
        """By question and option. A run has one vote, which its repeats share."""
        votes = np.zeros(choices.texts.size)
        for run in runs:
            at, said = self._at[run.row], self._outcomes[run.row][f"{FINAL}_said"]
            share = 1 / np.bincount(at)[at]
            votes += np.bincount((at * choices.texts.shape[1] + said)[said >= 0], share[said >= 0], len(votes))
        return votes.reshape(choices.texts.shape)

    def _favourite(self, choices: Choices) -> NDArray[np.int64]:
        votes, each = self.people + self.models, np.arange(len(self.rows))
        top = votes.argmax(axis=1)
        total, people = votes.sum(axis=1), self.people.sum(axis=1)
        agreed = (total >= FEWEST_VOTES - 1e-9) & (votes[each, top] >= NEARLY_ALL * total - 1e-9)
        # Many models with one bias must not outvote a few people.
        agreed &= (people == 0) | (2 * self.people[each, top] > people)
        return np.where(agreed & (choices.reference >= 0) & ~choices.right[each, top], top, -1)

    def _replies(self, outcome: Outcome) -> NDArray[np.int64]:
        """The question and words of each reply that has been judged so."""
        keys = [_keys(packed[(packed["flags"] & JUDGED[outcome]) > 0]) for packed in self._outcomes.values()]
        ordered = np.sort(np.concatenate([np.zeros(0, np.int64), *keys]))
        return ordered.compress(np.diff(ordered, prepend=-1) > 0)

    @staticmethod
    def _flags(packed: Packed, both_ways: NDArray[np.int64]) -> NDArray[np.int64]:
        flags = packed["flags"].astype(np.int64)
        if len(both_ways):
            flags |= (((flags & sum(JUDGED.values())) > 0) & np.isin(_keys(packed), both_ways)) * BIT[Check.BOTH_WAYS]
        return flags & _ALL_CHECKS


def _keys(packed: Packed) -> NDArray[np.int64]:
    return np.asarray(packed["question"].astype(np.int64) << 32 | packed["reply"])
