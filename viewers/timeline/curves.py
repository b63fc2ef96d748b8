"""Lists what can be plotted in a clip: its tracks' signals, and each joint's height, speed and angle."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cuelens.core.records import TrackFile
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.contents import signals_in_track
from cuelens.core.tracks.estimates import bodies_to_draw
from cuelens.core.tracks.joint_measures import LEAST_RANGES, UNITS, measure, measures_of
from cuelens.core.tracks.pose import PoseTrack, Series
from cuelens.core.tracks.signals import Signal, titled
from cuelens.viewers.body.overlays import joint_colour_key, name_of
from cuelens.viewers.state.scene import PickedJoint

_NEAR_ENOUGH = 0.02  # seconds from a signal's first or last sample, within which it still has that value
_JOINT_DECIMALS = {"height": 2, "speed": 2, "angle": 0}


class CurveKey(NamedTuple):
    """Names a curve in a way that holds from clip to clip. A `person` or `run` of None stands for every one."""

    name: str
    person: str | None = None  # for a joint, the number of its body
    run: str | None = None
    is_joint: bool = False
    copy: int = 0  # counts the files that have a signal of this very name

    def matches(self, other: "CurveKey") -> bool:
        """Returns whether `other` is among the curves that this key stands for."""
        is_alike = (self.name, self.is_joint, self.copy) == (other.name, other.is_joint, other.copy)
        return is_alike and self.person in (None, other.person) and self.run in (None, other.run)


class Samples(NamedTuple):
    """A curve's numbers."""

    times: Series  # clip time, rising
    values: Series  # NaN where missing
    longest_step: float  # a longer time between two samples is a gap


@dataclass(frozen=True, eq=False)
class PlotCurve:
    """One curve that a plot can show. Its samples are worked out when they are first needed."""

    key: CurveKey
    name: str
    person: str  # as it is shown
    unit: str
    file: TrackFile
    models: str  # that estimated it, if any did
    duration: float  # the clip's
    read: Callable[[], Samples]
    is_detail: bool = False  # whether it is plotted only on request
    side_colour: str = ""  # for a joint, the theme's name for its colour
    least_range: float = 0.0  # that a plot shows, so that noise does not look like movement
    decimals: int | None = None  # of its values; None gives three significant digits

    @property
    def title(self) -> str:
        return titled(self.name, self.person, self.key.run or "")

    @cached_property
    def samples(self) -> Samples:
        return self.read()

    @cached_property
    def range(self) -> tuple[float, float] | None:
        """The lowest and the highest value within the clip, or None if it has none."""
        return self.range_in(0.0, self.duration)

    def range_in(self, start: float, end: float) -> tuple[float, float] | None:
        """Returns the lowest and the highest value between two times, or None if there is none."""
        times, values = self.samples.times, self.samples.values
        within = values[np.searchsorted(times, start) : np.searchsorted(times, end, "right")]
        known = within[np.isfinite(within)]
        return (float(known.min()), float(known.max())) if len(known) else None

    def sample_at(self, seconds: float) -> int | None:
        """Returns the number of the sample nearest to a time, or None in a gap and outside the curve."""
        times, values, longest_step = self.samples
        after = int(np.searchsorted(times, seconds))
        around = [sample for sample in (after - 1, after) if 0 <= sample < len(times)]
        nearest = min(around, key=lambda sample: abs(times[sample] - seconds), default=None)
        if nearest is None or not np.isfinite(values[nearest]):
            return None
        is_bridged = len(around) == 2 and times[after] - times[after - 1] <= longest_step
        reach = longest_step / 2 if np.isfinite(longest_step) else _NEAR_ENOUGH
        return nearest if is_bridged or abs(times[nearest] - seconds) <= reach else None

    def value_at(self, seconds: float) -> float:
        """Returns the value of the sample nearest to a time, or NaN where it is missing."""
        sample = self.sample_at(seconds)
        return float("nan") if sample is None else float(self.samples.values[sample])

    def words_at(self, seconds: float) -> str:
        """Returns the value at a time with its unit, such as "0.92 m"."""
        if (sample := self.sample_at(seconds)) is None:
            return "missing"
        return self.with_unit(self.number(float(self.samples.values[sample])))

    def number(self, value: float) -> str:
        if self.decimals is not None:
            return f"{value:.{self.decimals}f}"
        # A value that varies little about a large number needs more digits to be seen to vary.
        low, high = self.range or (0.0, 0.0)
        extra = int(np.log10(max(abs(low), abs(high)) / (high - low))) if high > low else 0
        return f"{value:.0f}" if 1000 <= abs(value) < 1e9 and high - low >= 100 else f"{value:.{3 + max(extra, 0)}g}"

    def with_unit(self, words: str) -> str:
        return words + self.unit if self.unit in ("", "°", "%") else f"{words} {self.unit}"


def joint_key(pick: PickedJoint) -> CurveKey:
    return CurveKey(f"{pick.joint} {pick.measure}", str(pick.person), "", is_joint=True)


def curves_of(tracks: ClipTracks, duration: float, blind: bool) -> dict[CurveKey, PlotCurve]:
    """Returns all that can be plotted, with the signals first. When `blind`, no run's signal is among them."""
    signals = [(signal, track.file) for track in tracks.loaded for signal in signals_in_track(track)]
    signals = [(signal, file) for signal, file in signals if not (blind and signal.run)]
    totals = Counter((signal.name, signal.person, signal.run) for signal, _ in signals)
    seen, curves = Counter[tuple[str, str, str]](), []
    for signal, file in signals:
        whose, label = (signal.name, signal.person, signal.run), tracks.estimates.get(file.path)
        name = signal.name if totals[whose] == 1 else f"{signal.name} in {file.path.name}"
        key, models, read = CurveKey(*whose, copy=seen[whose]), label.models if label else "", partial(_samples, signal)
        curve = PlotCurve(key, name, signal.person, signal.unit, file, models, duration, read, signal.is_detail)
        curves.append(replace(curve, least_range=signal.least_range))
        seen[whose] += 1
    return {curve.key: curve for curve in (*curves, *_joint_curves(tracks, duration))}


def _samples(signal: Signal) -> Samples:
    return Samples(signal.times, signal.values, signal.longest_step)


def _joint_curves(tracks: ClipTracks, duration: float) -> Iterator[PlotCurve]:
    has_several = len(tracks.people[bodies_to_draw(tracks.people)]) > 1
    for number, (body, file) in enumerate(zip(tracks.people, tracks.people_from, strict=True)):
        person = name_of(tracks.people, number) if has_several or number else ""
        for joint in body.names:
            for name in measures_of(body, joint):
                yield PlotCurve(
                    joint_key(PickedJoint(number, joint, name)),
                    f"{joint.replace('_', ' ')} {name}".capitalize(),
                    person,
                    UNITS[name],
                    file,
                    body.estimator,
                    duration,
                    partial(_joint_samples, body, joint, name),
                    is_detail=True,
                    side_colour=joint_colour_key(joint),
                    least_range=LEAST_RANGES[name],
                    decimals=_JOINT_DECIMALS[name],
                )


def _joint_samples(body: PoseTrack, joint: str, name: str) -> Samples:
    return Samples(body.times, measure(body, joint, name), body.longest_step)
