"""Which visible person each speaker is, told by whose lips move when."""

from collections.abc import Sequence

import numpy as np

from ..records import Turn
from .pose import PoseTrack, Series

_WINDOW = 0.6  # seconds: a few syllables
_LEAST_SEEN = 1.0  # seconds of a speaker's turns in which the lips must be seen
# The usual swing of the gap between talking lips is above this, in distances between the eyes.
_MOVING = 0.02
_MOSTLY = 0.55  # of a speaker's turns, which have pauses
_CLEARLY = 0.3  # more than anyone else's lips move then, and than their own do at other times


def likely_people(turns: Sequence[Turn], people: Sequence[PoseTrack]) -> dict[str, int]:
    """Each speaker's place in `people`. A speaker is left out unless one person's lips, and no other's, fit."""
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    if not speakers or not any(person.sighting for person in people):
        return {}
    own, otherwise = np.stack([_shares(person, turns, speakers) for person in people], axis=2)
    fits = np.nan_to_num(own - np.nan_to_num(otherwise))
    chosen = {}
    for row, speaker in enumerate(speakers):
        best = int(fits[row].argmax())
        rival = np.delete(fits[row], best).max(initial=0)
        if own[row, best] >= _MOSTLY and fits[row, best] - rival >= _CLEARLY:
            chosen[speaker] = best
    return {speaker: at for speaker, at in chosen.items() if list(chosen.values()).count(at) == 1}


def _shares(person: PoseTrack, turns: Sequence[Turn], speakers: list[str]) -> Series:
    """For each speaker, the share of the time that the lips move: in their turns, and outside them. NaN if unseen."""
    shares = np.full((2, len(speakers)), np.nan)
    if person.sighting is None:
        return shares
    times, moving = _movement(person.times, person.sighting.mouth.astype(np.float64), person.step)
    # Near a turn's edge a window holds some of both, so it counts for neither.
    speaking, nearly = (_speaking(times, turns, speakers, margin) for margin in (0, _WINDOW / 2))
    for row in range(len(speakers)):
        alone = speaking[row] & (speaking.sum(axis=0) == 1) if len(speakers) > 1 else speaking[row]
        # Speech that was given no turn is no evidence against anyone, but another speaker's is.
        others = speaking.any(axis=0) & ~nearly[row]
        for kind, (samples, least) in enumerate(((alone, _LEAST_SEEN), (others, _LEAST_SEEN / 2))):
            if samples.sum() * person.step >= least:
                shares[kind, row] = moving[samples].mean()
    return shares


def _speaking(times: Series, turns: Sequence[Turn], speakers: list[str], margin: float) -> np.ndarray:
    rows = {speaker: row for row, speaker in enumerate(speakers)}
    speaking = np.zeros((len(speakers), len(times)), bool)
    edges = np.searchsorted(times, [(turn.start - margin, turn.end + margin) for turn in turns])
    for turn, (start, end) in zip(turns, edges, strict=True):
        if turn.speaker:
            speaking[rows[turn.speaker], start:end] = True
    return speaking


def _movement(times: Series, mouth: Series, step: float) -> tuple[Series, np.ndarray]:
    """The times at which the lips were seen, and whether they were opening and closing then."""
    times, mouth = times[np.isfinite(mouth)], mouth[np.isfinite(mouth)]
    # About a short mean, so that a smile or a mouth held open is no movement.
    swing = np.abs(mouth - _means(times, mouth, max(_WINDOW / 2, 2.5 * step)))
    return times, _means(times, swing, _WINDOW) >= _MOVING


def _means(times: Series, values: Series, seconds: float) -> Series:
    starts, ends = np.searchsorted(times, times - seconds / 2), np.searchsorted(times, times + seconds / 2, "right")
    sums = np.concatenate([[0], np.cumsum(values)])
    means: Series = (sums[ends] - sums[starts]) / (ends - starts)
    return means
