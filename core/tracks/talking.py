"""Which visible person each speaker is, told by whose lips move when."""

from collections.abc import Sequence

import numpy as np

from ..records import Turn
from .pose import PoseTrack, Series

_WINDOW = 0.8  # seconds: a few syllables
# The mean swing of the gap between the lips, in distances between the eyes. Talk gives about 0.03, and noise 0.007.
_MOVING = 0.015
_LEAST_SECONDS, _LEAST_SHARE = 0.8, 0.25  # of a speaker's turns, in which the lips must be seen
_MOSTLY = 0.6  # of that time they must move; turns have pauses
_CLEARLY = 0.3  # more than anyone else's move then, and than their own do at other times


def likely_people(turns: Sequence[Turn], people: Sequence[PoseTrack]) -> dict[str, int]:
    """Each speaker's place in `people`. A speaker is left out unless one person's lips, and no other's, fit."""
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    seen = [person.times for person in people if person.sighting and len(person.times)]
    if not speakers or not seen:
        return {}
    spans = np.array([(turn.start, turn.end) for turn in turns])
    rows = np.array([speakers.index(turn.speaker) if turn.speaker else len(speakers) for turn in turns])
    # A transcript may go on far beyond the seconds that were searched for people.
    searched = np.clip(spans, min(times[0] for times in seen), max(times[-1] for times in seen))
    spoken = np.bincount(rows, searched[:, 1] - searched[:, 0])[: len(speakers)]
    seconds, own, otherwise = np.stack([_evidence(person, spans, rows, len(speakers)) for person in people], axis=2)
    fits = np.where(seconds >= _LEAST_SECONDS, own - otherwise, 0)
    chosen = {}
    for row, speaker in enumerate(speakers):
        best = int(fits[row].argmax())
        is_clear = fits[row, best] - np.delete(fits[row], best).max(initial=0) >= _CLEARLY
        if is_clear and own[row, best] >= _MOSTLY and seconds[row, best] >= _LEAST_SHARE * spoken[row]:
            chosen[speaker] = best
    return {speaker: at for speaker, at in chosen.items() if list(chosen.values()).count(at) == 1}


def _evidence(person: PoseTrack, spans: Series, rows: np.ndarray, speakers: int) -> Series:
    """For each speaker: the seconds of their turns in which this person's lips are seen, the share of those in
    which they move, and that share for the rest of the conversation."""
    evidence = np.zeros((3, speakers))
    if person.sighting is None or not (known := np.isfinite(person.sighting.mouth)).any():
        return evidence
    times, mouth = person.times[known], person.sighting.mouth[known].astype(np.float64)
    # About a running mean, so that a smile or a mouth held open is no movement.
    moving = _means(times, np.abs(mouth - _means(times, mouth))) >= _MOVING
    speaking = _within(times, spans, rows, speakers + 1)
    alone = speaking & (speaking.sum(axis=0) == 1)
    # Near a turn's edge the window holds some of the turn. Beyond the transcript, anyone may be talking.
    silent = ~_within(times, spans + np.array([-0.5, 0.5]) * _WINDOW, rows, speakers + 1)
    silent &= ~speaking[-1] & (times >= spans.min()) & (times <= spans.max())
    for row in range(speakers):
        evidence[0, row] = alone[row].sum() * person.step
        evidence[1, row] = moving[alone[row]].sum() / max(alone[row].sum(), 1)
        evidence[2, row] = moving[silent[row]].sum() / max(silent[row].sum(), _LEAST_SECONDS / person.step)
    return evidence


def _within(times: Series, spans: Series, rows: np.ndarray, count: int) -> np.ndarray:
    within = np.zeros((count, len(times)), bool)
    for row, (start, end) in zip(rows, np.searchsorted(times, spans), strict=True):
        within[row, start:end] = True
    return within


def _means(times: Series, values: Series) -> Series:
    starts, ends = np.searchsorted(times, times - _WINDOW / 2), np.searchsorted(times, times + _WINDOW / 2, "right")
    sums = np.concatenate([[0], np.cumsum(values)])
    means: Series = (sums[ends] - sums[starts]) / (ends - starts)
    return means
