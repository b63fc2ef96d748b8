"""Which option each answer counts as, against the reference."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..records import Outcome
from ..study.outcomes import CODE
from ..study.reports import positions
from .sample import Sample, Who
from .table import Places

Codes = NDArray[np.int64]


class Picks(NamedTuple):
    """One item per answer to a question whose reference is an option. Stale answers chose among other options."""

    at: Places  # not unique, and not in order
    truth: Codes
    said: Codes  # -1 for no option
    weight: NDArray[np.float64]  # a question's repeats share 1

    @classmethod
    def of(cls, sample: Sample, who: Who, at: Places, as_read: bool = False) -> Self:
        """`truth` and `said` are positions. Unless `as_read`, an answer that is judged right said the reference."""
        parts = []
        for run in who.runs:
            sample.check()
            packed = sample.answers(run, at)
            usable = sample.catalog.choices.reference[packed["question"] - 1] >= 0
            packed = packed.compress(usable & (packed["rules"] != CODE[Outcome.STALE]))
            places = packed["question"].astype(np.int64) - 1
            truth, said = positions(sample.catalog, packed, sample.choice.verdicts)
            if as_read:
                said = packed[f"{sample.choice.verdicts}_said"].astype(np.int64)
            parts.append(cls(places, truth, np.maximum(said, -1), 1 / np.bincount(places)[places]))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def as_texts(self, sample: Sample) -> Self:
        """With the numbers of the options' texts in place of their positions."""
        texts = sample.catalog.choices.texts
        truth, said = (texts[self.at, own].astype(np.int64) for own in (self.truth, self.said))
        return self._replace(truth=truth, said=said)

    def pairs(self) -> Iterator[tuple[tuple[int, int], float, Places]]:
        """Each reference and reply that occur together, how often, and in which questions."""
        order = np.argsort(
            (self.truth * (self.said.max(initial=0) + 2) + self.said) * (self.at.max(initial=0) + 1) + self.at
        )
        starts = np.flatnonzero(np.diff(self.truth[order]) | np.diff(self.said[order])) + 1
        for own in np.split(order, starts) if len(order) else ():
            at = self.at[own]
            pair = int(self.truth[own[0]]), int(self.said[own[0]])
            yield pair, round(float(self.weight[own].sum()), 9), at[np.diff(at, prepend=-1) > 0]


def letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)
