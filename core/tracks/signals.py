"""The records of two general kinds of track: a signal is a number over time, and a span is a labelled stretch of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .pose import Series

_GAP_STEPS = 2.5  # a step this many times the usual one is a gap
_STEPS_LOOKED_AT = 10_000  # so that a million samples cost no more
_EVEN_SHARE = 0.5  # of a signal's steps that must be the usual one for it to have a rate at all


@dataclass(frozen=True, eq=False)
class Signal:
    """One number over time, such as a model's attention or one person's smile. It never changes."""

    name: str
    times: Series  # seconds, rising. The signals of one table share this array
    values: Series  # NaN where missing
    person: str = ""  # whom it is about, if one person
    unit: str = ""
    run: str = ""  # the name of the run that it belongs to, if any. Blind review hides it
    is_detail: bool = False  # one of hundreds, such as a landmark's coordinate: plotted on request, and never measured
    timed: bool = True  # false when it is by frame and no video was at hand, so that `times` assumes 30 a second
    extras: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)  # arrays with a row for each sample
    least_range: float = 0.0  # that a plot shows, so that noise does not look like movement. It is not stored

    @property
    def title(self) -> str:
        """Its name, with its person and its run."""
        return titled(self.name, self.person, self.run)

    @cached_property
    def step(self) -> float:
        """The usual time between two samples, or 0 if there is only one."""
        return float(np.median(self._some_steps)) if len(self.times) > 1 else 0.0

    @cached_property
    def longest_step(self) -> float:
        """The longest time between two samples that is not a gap. Samples at uneven times have no gaps."""
        is_usual = np.abs(self._some_steps - self.step) <= self.step / 4
        return _GAP_STEPS * self.step if len(is_usual) > 4 and is_usual.mean() > _EVEN_SHARE else np.inf

    def covers(self, time: float) -> bool:
        """Returns whether a time is that of a sample, or lies between two with no gap between them."""
        before, after = np.searchsorted(self.times, time + 1e-6) - 1, np.searchsorted(self.times, time - 1e-6)
        is_within = before >= 0 and after < len(self.times)
        return bool(is_within and self.times[after] - self.times[before] <= self.longest_step)

    def known_between(self, start: float, end: float) -> "Signal":
        """Returns the samples that have a value, from the start up to the end, without their extras."""
        rows = np.isfinite(self.values) & (self.times >= start - 1e-6) & (self.times < end - 1e-6)
        return replace(self, times=self.times[rows], values=self.values[rows], extras={})

    @cached_property
    def _some_steps(self) -> Series:
        every = len(self.times) // _STEPS_LOOKED_AT + 1
        return self.times[1::every] - self.times[:-1:every]


@dataclass(frozen=True, slots=True)
class Span:
    """A labelled stretch of time on a tier. A moment is a span that ends where it starts."""

    tier: str
    start: float
    end: float
    label: str
    person: str = ""
    run: str = ""

    @property
    def title(self) -> str:
        """The name of its lane: its tier, with its person and its run."""
        return titled(self.tier, self.person, self.run)

    def overlaps(self, start: float, end: float) -> bool:
        """Returns whether it lies in a stretch, at least in part. A moment at the very edge does."""
        return start <= self.start <= end if self.start == self.end else self.start < end and self.end > start

    def within(self, stretches: Iterable[tuple[float, float]]) -> list["Span"]:
        """Returns its parts that lie in these stretches."""
        return [
            Span(self.tier, max(self.start, start), min(self.end, end), self.label, self.person, self.run)
            for start, end in stretches
            if self.overlaps(start, end)
        ]

    def shifted(self, seconds: float) -> "Span":
        return Span(self.tier, self.start + seconds, self.end + seconds, self.label, self.person, self.run)


def titled(name: str, person: str, run: str) -> str:
    """Returns a name such as "smile (Person 2)"."""
    person = f"person {person}" if person.isdigit() else person
    whose = ", ".join(part for part in (person, run) if part and part != name)
    return f"{name} ({whose})" if whose else name


def retimed(signals: Iterable[Signal], change: Callable[[Series], Series]) -> list[Signal]:
    """Returns the signals with their times changed. Those that shared their times still do."""
    signals = list(signals)
    new_times = {key: change(times) for key, times in {id(each.times): each.times for each in signals}.items()}
    return [replace(signal, times=new_times[id(signal.times)]) for signal in signals]


def seconds_covered(stretches: Iterable[tuple[float, float]]) -> float:
    """Returns the time that lies in any of these stretches. Where they overlap, it counts once."""
    seconds, reached = 0.0, -np.inf
    for start, end in sorted(stretches):
        seconds += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return seconds


def by_lane(spans: Iterable[Span]) -> dict[str, list[Span]]:
    """Returns the spans by their title, in the order in which the titles first occur."""
    lanes: dict[str, list[Span]] = {}
    for span in spans:
        lanes.setdefault(span.title, []).append(span)
    return lanes
