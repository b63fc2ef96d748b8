"""One run's outcomes, laid out for filters and scores. Every connection in the process shares them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Outcome, Run
from cuelens.core.scoring.verdicts import VERDICT_SOURCES

OUTCOMES = tuple(Outcome)
OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}
# One entry per answer, in order of question. Each source has an outcome's code, and the position of the
# option that it read: -1 for none, and from -2 down for NO_LABEL. `reply` is a checksum of its words, and `flags` is
# what the audit finds in it.
LAYOUT = np.dtype(
    [("question", "<i4"), ("disputed", "?"), ("reply", "<u4"), ("flags", "<u2")]
    + [(source, "u1") for source in VERDICT_SOURCES]
    + [(f"{source}_said", "<i2") for source in VERDICT_SOURCES]
)

PackedOutcomes = NDArray[np.void]


class RunOutcomes:
    """It never changes, so what is worked out from it cannot go stale."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.packed: PackedOutcomes = np.frombuffer(data, LAYOUT)
        self._fields: dict[str, NDArray[Any]] = {}

    def __getitem__(self, field: str) -> NDArray[Any]:
        """A field of each answer. It is many times quicker to go through here than within `packed`."""
        if field not in self._fields:
            own = self.packed[field].copy()
            own.flags.writeable = False
            self._fields[field] = own
        return self._fields[field]

    @property
    def has_repeats(self) -> bool:
        return self._order[0]

    @property
    def where(self) -> slice | NDArray[np.int64]:
        """Picks each answer's item from an array by question."""
        return self._order[1]

    def count(self, chosen: NDArray[np.bool_], size: int) -> NDArray[np.integer]:
        """How many of each question's answers are among the chosen."""
        if self.has_repeats:
            return np.bincount(self.packed["question"][chosen] - 1, minlength=size)
        counts = np.zeros(size, np.uint8)
        counts[self.where] = chosen.view(np.uint8)
        return counts

    @cached_property
    def _order(self) -> tuple[bool, slice | NDArray[np.int64]]:
        rows = self.packed["question"].copy()
        has_repeats = bool((rows[1:] == rows[:-1]).any())
        if len(rows) and not has_repeats and rows[-1] - rows[0] + 1 == len(rows):
            return False, slice(int(rows[0]) - 1, int(rows[-1]))
        return has_repeats, rows.astype(np.int64) - 1


class PackedByRun(Mapping[int, PackedOutcomes]):
    """By the run's row. Each is read when it is first asked for."""

    def __init__(self, runs: Iterable[Run], read: Callable[[Run], RunOutcomes]) -> None:
        self._runs, self._read = {run.row: run for run in runs}, read

    def __getitem__(self, row: int) -> PackedOutcomes:
        return self._read(self._runs[row]).packed

    def __iter__(self) -> Iterator[int]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)


_newest: WeakValueDictionary[str, RunOutcomes] = WeakValueDictionary()  # by the run's uid


def shared(run: Run, data: bytes) -> RunOutcomes:
    """The one that some connection holds already, if its bytes are the same."""
    known = _newest.get(run.uid)
    if known is None or known.data != data:
        known = _newest[run.uid] = RunOutcomes(data)
    return known
