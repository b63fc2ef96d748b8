"""Works out which frames each run saw, and how many of them lie in the question's interval.

Only the times of each clip's frames are measured and stored. The counts follow from those and from the intervals and
answers as they are now, so no count can outlive what it rests on.
"""

import json
import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import CueLensError
from cuelens.core.formats.sampling import Sampling
from cuelens.core.media.clip_frames import ClipFrames
from cuelens.core.records import Outcome, Run, VerdictSource

from .columns import Column
from .outcomes import OUTCOME_CODES, RunOutcomes
from .run_setups import find_run

FRAMES_IN_INTERVAL = "frames_in_interval"  # its name in queries and after --by
# The measured value with a clip's frame times. It is JSON: for each camera, its position and its `ClipFrames` or null.
FRAME_TIMES = "frame_times"
NOT_MEASURED = "Counting the frames in an interval needs the videos' frame times. Measure the clips first."

Mask = NDArray[np.bool_]  # one item per question
_TERM = re.compile(r"(?P<who>.+?)(?:=(?P<equal>(?:[<>]=?)?[^=<>]+)|(?P<compared>[<>]=?[^=<>]+))")


class GivenFrames(NamedTuple):
    """What a study knows of one answer's frames without opening the video. It has either numbers or a rule."""

    recorded: tuple[int, ...] | None
    sampling: Sampling | None
    view: int | None  # the position of the view that they are from; None for the clip's first camera


class FrameCounts(NamedTuple):
    """How many of one run's frames lie in each question's interval."""

    inside: NDArray[np.float64]  # NaN where that is not known
    is_reconstructed: Mask  # where it rests on the run's sampling rule, and not on recorded frames


class QuestionsAndRuns(Protocol):
    """What `SeenFrames` needs of the `Catalog` that owns it."""

    size: int

    @property
    def runs(self) -> list[Run]: ...

    def outcomes_of(self, run: Run) -> RunOutcomes: ...

    def column(self, name: str) -> Column: ...


class SeenFrames:
    """Counts frames for one catalog and one state of the videos. It keeps what it has worked out."""

    def __init__(
        self,
        catalog: QuestionsAndRuns,
        frame_times: Column,
        read: Callable[[Run, Mask], Iterable[tuple[int, GivenFrames | None]]],
    ) -> None:
        """`read` gives the question's index and the frames of each of a run's answers to the questions of a mask."""
        self.frame_times = frame_times
        self._catalog, self._read = catalog, read
        self._views: dict[int, dict[int | None, ClipFrames | None]] = {}  # by the code in `frame_times`
        self._reconstructed: dict[tuple[ClipFrames, Sampling], tuple[int, ...]] = {}
        self._intervals: dict[tuple[int, int | None], range | None] = {}  # by question and view
        self._given: dict[int, dict[int, tuple[GivenFrames | None, ...]]] = {}
        self._counts: dict[int, FrameCounts] = {}  # by the run's row

    @cached_property
    def is_measured(self) -> Mask:
        """A mask of the questions whose clip's frame times are known."""
        return self.frame_times.spread([bool(text) for text in self.frame_times.values])

    @cached_property
    def has_interval(self) -> Mask:
        return np.asarray(~np.isnan(self._bounds).all(axis=0))

    @property
    def can_count(self) -> bool:
        return bool(self.is_measured.any() and self.has_interval.any())

    def check_measured(self) -> None:
        """Raises CueLensError if no count can be known, so that this is not taken for counts that fit nothing."""
        if not self.has_interval.any():
            raise CueLensError(f"No question has an interval, so there is no {FRAMES_IN_INTERVAL}.")
        if not self.is_measured.any():
            raise CueLensError(NOT_MEASURED)

    def given(self, run: Run) -> dict[int, tuple[GivenFrames | None, ...]]:
        """Returns, by the question's index, the different frames of the run's repeats. None is for unknown ones.

        Questions with a stale answer are left out, as their video may have been another.
        """
        if run.row not in self._given:
            outcomes = self._catalog.outcomes_of(run)
            is_stale = outcomes[VerdictSource.RULES] == OUTCOME_CODES[Outcome.STALE]
            by_question: dict[int, tuple[GivenFrames | None, ...]] = {}
            for index, frames in self._read(run, outcomes.count(is_stale, self._catalog.size) == 0):
                if frames not in (earlier := by_question.get(index, ())):
                    by_question[index] = (*earlier, frames)
            # Only the last two runs' are kept, which is what comparing them needs. All would take much memory.
            self._given = dict([*list(self._given.items())[-1:], (run.row, by_question)])
        return self._given[run.row]

    def view_of(self, index: int, given: GivenFrames) -> ClipFrames | None:
        """Returns the view that an answer's frames are from, or None if it is not measured."""
        code = self._codes[index]
        if code not in self._views:
            cameras = json.loads(self.frame_times.values[code] or "[]")
            views = {position: stored and ClipFrames.from_json(stored) for position, stored in cameras}
            self._views[code] = views | {None: next(iter(views.values()), None)}
        return self._views[code].get(given.view)

    def numbers(self, index: int, given: GivenFrames) -> tuple[int, ...] | None:
        """Returns an answer's frames as `Answer.frames_in` does, or None if that needs a video that is not measured."""
        if given.sampling is None:
            return given.recorded
        if (view := self.view_of(index, given)) is None:
            return None
        if (key := (view, given.sampling)) not in self._reconstructed:
            self._reconstructed[key] = given.sampling.of_clip(view, view.offset, view.window)
        return self._reconstructed[key]

    def counts(self, run: Run) -> FrameCounts:
        """Returns the run's counts. A count is unknown where the run's repeats disagree about it."""
        if run.row not in self._counts:
            size = self._catalog.size
            counts = FrameCounts(np.full(size, np.nan), np.zeros(size, bool))
            is_wanted = [] if run.is_human or not self.can_count else (self.is_measured & self.has_interval).tolist()
            for index, repeats in self.given(run).items() if is_wanted else ():
                if not is_wanted[index]:
                    continue
                count, *others = {given and self._count(index, given) for given in repeats}
                if count is not None and not others:
                    counts.inside[index] = count
                    counts.is_reconstructed[index] = any(given and given.sampling for given in repeats)
            for values in counts:
                values.flags.writeable = False
            self._counts[run.row] = counts
        return self._counts[run.row]

    def column(self, run: Run) -> Column:
        """Returns the run's counts as a field, with the lowest first and the blank last."""
        self.check_measured()
        counts, codes = np.unique(self.counts(run).inside, return_inverse=True)
        return Column(["" if np.isnan(count) else f"{count:.0f}" for count in counts], codes)

    def passing(self, value: str, range_test: Callable[[str], Callable[..., Mask] | None]) -> Mask:
        """Returns a mask of the questions for which a query's value, such as "RUN=0" or "any>2", holds.

        "all" and "any" are about the models whose count is known. `range_test` reads a number or a range.
        """
        parts = _TERM.fullmatch(value)
        test = parts and range_test(parts["equal"] or parts["compared"])
        if not (parts and test):
            raise CueLensError(
                f'"{FRAMES_IN_INTERVAL}:{value}" needs a run and a number or a range, as in {FRAMES_IN_INTERVAL}:RUN=0 '
                f"or {FRAMES_IN_INTERVAL}:any=1..3."
            )
        group = parts["who"].casefold()
        runs = self._catalog.runs if group in ("all", "any") else [find_run(self._catalog.runs, parts["who"])]
        self.check_measured()
        passes, fails = np.zeros((2, self._catalog.size), bool)
        for run in runs:
            inside = self.counts(run).inside
            passes |= test(inside)
            fails |= ~test(inside) & ~np.isnan(inside)
        return passes & ~fails if group == "all" else passes

    def _count(self, index: int, given: GivenFrames) -> int | None:
        if (view := self.view_of(index, given)) is None:
            return None
        if (key := (index, given.view)) not in self._intervals:
            start, end = (None if math.isnan(time) else time for time in self._bounds[:, index].tolist())
            self._intervals[key] = view.in_interval(start, end)
        return view.count_within(self.numbers(index, given) or (), self._intervals[key])

    @cached_property
    def _codes(self) -> list[int]:
        codes: list[int] = self.frame_times.codes.tolist()
        return codes

    @cached_property
    def _bounds(self) -> NDArray[np.float64]:
        """The start and the end of each question, in two lines, with NaN where it has none."""
        columns = map(self._catalog.column, ("start", "end"))
        return np.array([column.numbers[column.codes] for column in columns])
