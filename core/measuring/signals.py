"""Measures a clip's signals and spans over the interval of each of its questions, or over all of it without one.

The fields are named after the signals and the tiers, such as signal_smile_max and span_gesture_count. People's signals
of one name are pooled, since a person is not the same in two clips.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from math import inf

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.query.track_fields import SIGNAL, SPAN, at_interval, field_name, for_question
from cuelens.core.study.fingerprints import Interval
from cuelens.core.study.measurements import Value
from cuelens.core.tracks.kinds.signals import Signals
from cuelens.core.tracks.kinds.spans import SpanTiers
from cuelens.core.tracks.kinds.voice import Voice
from cuelens.core.tracks.of_question import question_of
from cuelens.core.tracks.signals import Signal, Span, seconds_covered
from cuelens.core.tracks.track import Track

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject

_SignalsByField = Mapping[str, Sequence[Signal]]
_SpansByField = Mapping[str, Sequence[Span]]
_LONGEST_LABEL = 200  # characters
_INSTANT = 1e-6  # seconds


def is_main(field: str, fields: Container[str]) -> bool:
    """Returns whether one of a study's fields is a signal's mean or a tier's share, and not one that goes with it."""
    return f"{field}_min" in fields or f"{field}_count" in fields


def described(field: str) -> MeasuredField:
    """Returns the title and the meaning of a field for which `is_main` holds."""
    sort, _, name = field.partition("_")
    meaning = "The signal's mean over" if sort == SIGNAL else "The share that the tier's spans cover of"
    return MeasuredField(field, name, "", f"{meaning} the question's interval.")


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    # A voice counts as a whole, since a correction of the turns does not make these fields be measured again.
    tracks = subject.tracks_with_or_without_video.with_each(Voice, lambda voice: voice.shared_among(()))
    subject.problems += [tracks.problems[kind.kind] for kind in (Signals, SpanTiers) if kind.kind in tracks.problems]
    unfinished = {path for path, label in tracks.estimates.items() if label.done < 1}
    usable = [track for track in tracks.loaded if track.is_aligned and track.file.path not in unfinished]
    first, last = 0.0, subject.clip.duration or inf
    with suppress(CueLensError):  # its video is missing
        first, last = subject.span if subject.clip.views else (first, last)

    def over(interval: Interval, signals: _SignalsByField, tiers: _SpansByField) -> dict[str, Value | None]:
        start, end = max(first, interval[0] or 0.0), last if interval[1] is None else min(last, interval[1])
        if start > end:
            return {}
        found = _of_signals(signals, start, end)
        for name, spans in tiers.items():
            found |= _of_spans(name, spans, start, end)
        return {at_interval(name, *interval): value for name, value in found.items()}

    by_question: dict[str | None, list[Track]] = defaultdict(list)
    for track in usable:
        by_question[question_of(track)].append(track)
    of_clip = _by_field(by_question[None], subject.reviewer_spans)
    values: dict[str, Value | None] = {}
    for number, interval in enumerate(subject.intervals):
        values |= over(interval, *of_clip)
        yield (number + 1) / len(subject.intervals)
    for question, interval in subject.questions:
        own = over(interval, *_by_field(by_question[question], ()))
        values |= {for_question(key, question): value for key, value in own.items()}
    return values


def _by_field(tracks: Sequence[Track], drawn: Sequence[Span]) -> tuple[_SignalsByField, _SpansByField]:
    signals: dict[str, list[Signal]] = defaultdict(list)
    for signal in (signal for track in tracks if isinstance(track, Signals) for signal in track.signals):
        if not signal.is_detail:
            signals[field_name(SIGNAL, signal.name, signal.run)].append(signal)
    tiers: dict[str, list[Span]] = defaultdict(list)
    for span in chain(drawn, *(track.spans for track in tracks if isinstance(track, SpanTiers))):
        tiers[field_name(SPAN, span.tier, span.run)].append(span)
    return signals, tiers


def _of_signals(signals: _SignalsByField, start: float, end: float) -> dict[str, Value | None]:
    figures: dict[str, float] = {}
    for name, pooled in signals.items():
        samples = np.concatenate([_samples(signal, start, end) for signal in pooled])
        if len(samples := samples[np.isfinite(samples)]):
            extremes = {f"{name}_min": samples.min(), f"{name}_max": samples.max()}
            figures |= {name: samples.mean()} | {field: extremes[field] for field in extremes if field not in signals}
    return {field: float(f"{figure:.6g}") for field, figure in figures.items()}


def _samples(signal: Signal, start: float, end: float) -> np.ndarray:
    """Returns the values from the start up to the end. A stretch between two samples has the earlier one's."""
    first, stop = np.searchsorted(signal.times, [start - _INSTANT, end - _INSTANT])
    if first == stop and (earlier := np.searchsorted(signal.times, start + _INSTANT) - 1) >= 0:
        is_held = start - signal.times[earlier] <= signal.step + _INSTANT
        return signal.values[earlier : earlier + is_held]
    return signal.values[first:stop]


def _of_spans(name: str, spans: Sequence[Span], start: float, end: float) -> dict[str, Value | None]:
    inside = [span for span in spans if span.overlaps(start, end)]
    by_label: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for span in inside:
        by_label[span.label].append((max(span.start, start), min(span.end, end)))
    covered = seconds_covered(stretch for stretches in by_label.values() for stretch in stretches)
    main = max(by_label, key=lambda label: (seconds_covered(by_label[label]), len(by_label[label])), default="")
    share = round(covered / (end - start), 3) if end > start else float(bool(inside))
    return {
        name: None if end == inf else share,
        f"{name}_count": len(inside),
        f"{name}_label": " ".join(main.split())[:_LONGEST_LABEL] if inside else "none",
    }


MEASURE = ClipMeasure(name="signals", title="Signals and spans", fields=(), measure=_measure, by_interval=True)
