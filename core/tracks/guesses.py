"""Keeps a classifier's guesses as signals, one for each of its labels, and turns those into a lane of spans.

The model's name is part of each signal's name, so no plot, field or export shows a guess as if it were a measurement.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .pose import Series
from .signals import Signal, Span

_GUESSED_BY = ", guessed by "
_MOST_LABELS = 16  # of a model with more, only those that are ever the likeliest are kept
_LONGEST_HOLD = 5.0  # seconds for which a guess stands, at most


def guess_signals(
    model: str, labels: Sequence[str], times: Series, probabilities: NDArray[np.float64], person: str = ""
) -> list[Signal]:
    """Returns a signal of each label's probability. A guess holds from its time to the next; a row of NaN is none."""
    guessed = probabilities[np.isfinite(probabilities).all(axis=1)]
    if not len(guessed):
        return []
    kept = range(len(labels)) if len(labels) <= _MOST_LABELS else np.unique(guessed.argmax(axis=1)).tolist()
    return [Signal(f"{labels[number]}{_GUESSED_BY}{model}", times, probabilities[:, number], person) for number in kept]


def is_guess(signal: Signal) -> bool:
    return _GUESSED_BY in signal.name


def guess_spans(signals: Iterable[Signal]) -> list[Span]:
    """Returns, for each model and person, the stretches in which one label is the likeliest."""
    by_lane: dict[tuple[str, str], dict[str, Signal]] = defaultdict(dict)
    for signal in filter(is_guess, signals):
        label, _, model = signal.name.rpartition(_GUESSED_BY)
        by_lane[model, signal.person][label] = signal
    spans = []
    for (model, person), by_label in by_lane.items():
        labels, first = list(by_label), next(iter(by_label.values()))
        times = np.unique(np.concatenate([signal.times for signal in by_label.values()]))
        table = np.full((len(times), len(labels)), -1.0)
        for column, signal in enumerate(by_label.values()):
            table[np.searchsorted(times, signal.times), column] = np.nan_to_num(signal.values, nan=-1)
        best = np.where(table.max(axis=1) >= 0, table.argmax(axis=1), -1)
        hold, steps = min(first.step, _LONGEST_HOLD), np.diff(times, append=np.inf)
        is_gap = steps > min(first.longest_step, _LONGEST_HOLD)
        ends = times + np.where(is_gap, hold, steps)
        lasts = np.flatnonzero(is_gap | (np.diff(best, append=-2) != 0))
        for start, last in zip([0, *lasts[:-1] + 1], lasts, strict=True):
            if best[last] >= 0:
                spans.append(
                    Span(f"Guess of {model}", float(times[start]), float(ends[last]), labels[best[last]], person)
                )
    return spans
