"""Works out whose each face is, from where it lies: on the head of an estimated body, or in a recorded person's box."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .boxes import Box, BoxTrack
from .pose import UNSURE, Points, Series

_HEAD_JOINTS = ("nose", "left_eye", "right_eye")
_MARGIN = 0.15  # of a face's size, by which a head may lie outside its box
_LEAST_AGREEMENT = 0.6  # of the time in which both a face and a person are seen
_LEAST_SAMPLES = 3
_LONGEST_STEP = 0.15  # seconds between a face's sample and a person's, or between two of one sighting


def owners_of(
    times: Series, boxes: Box | Points, people: Sequence[BoxTrack], boxes_in_pixels: Box | Points | None = None
) -> NDArray[np.int64]:
    """Returns, for each of a face's boxes, the position among `people` of the person whom it is on, or -1.

    `boxes` are from 0 to 1, and NaN where the face is not seen. Recorded people are compared with `boxes_in_pixels`.
    While a face is seen without a break it stays with its person, even where that person's own track has a gap.
    """
    owners = np.full(len(times), -1)
    seen = np.flatnonzero(np.isfinite(boxes[:, 0]))
    if not people or not len(seen):
        return owners
    is_there, is_on = np.zeros((2, len(people), len(times)), bool)
    for number, person in enumerate(people):
        if (own := boxes if person.is_placed else boxes_in_pixels) is not None:
            heads, size = _heads_at(person, times), own[:, 2:] - own[:, :2]
            is_there[number] = np.isfinite(heads[:, 0]) & np.isfinite(own[:, 0])
            is_on[number] = ((heads >= own[:, :2] - _MARGIN * size) & (heads <= own[:, 2:] + _MARGIN * size)).all(
                axis=1
            )
    breaks = (np.diff(seen) > 1) | (np.diff(times[seen]) > max(_LONGEST_STEP, 1.5 * _usual_step(times)))
    sightings = np.split(seen, np.flatnonzero(breaks) + 1)
    for rows in sightings:
        hits = is_on[:, rows].sum(axis=1)
        fits = hits >= np.maximum(_LEAST_AGREEMENT * is_there[:, rows].sum(axis=1), min(_LEAST_SAMPLES, len(rows)))
        votes = is_on[:, rows] & fits[:, None]
        if len(voted := np.flatnonzero(votes.any(axis=0))):
            # One person can be both recorded and estimated. The first in the list is taken.
            chosen = votes.argmax(axis=0) if not _is_one_person(votes) else np.full(len(rows), fits.argmax())
            owners[rows] = chosen[voted[nearest(times[rows][voted], times[rows])]]
    if len(known := np.unique(owners[owners >= 0])) == 1:  # its other sightings are theirs too, unless they are away
        is_elsewhere = is_there[known[0]] & ~is_on[known[0]]
        for rows in sightings:
            if is_elsewhere[rows].mean() < 1 - _LEAST_AGREEMENT:
                owners[rows] = known[0]
    return owners


def nearest(times: Series, wanted: Series) -> NDArray[np.int64]:
    """Returns, for each wanted time, the position of the nearest among rising times."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted).astype(np.int64)


def boxes_at(face: BoxTrack, times: Series) -> Box:
    """Returns a face's box at each of these times, or NaN where it has no sample near."""
    return _near(face.times, face.faces, times)


def _is_one_person(votes: NDArray[np.bool_]) -> bool:
    """Returns whether the people who fit a sighting do so at the same time, and not one after another."""
    return bool((votes.sum(axis=0) > 1).sum() > votes.any(axis=0).sum() / 2)


def _heads_at(person: BoxTrack, times: Series) -> Box:
    """Returns the middle of a person's face at each of these times, or NaN where that is not known."""
    heads = (person.faces[:, :2] + person.faces[:, 2:]) / 2
    if person.estimated and (sighting := person.estimated.sighting):
        joints = [number for number, name in enumerate(person.estimated.names) if name in _HEAD_JOINTS]
        is_sure = (sighting.confidence[:, joints] >= UNSURE)[..., None]
        with np.errstate(invalid="ignore"):
            heads = np.where(is_sure, sighting.points[:, joints], 0).sum(axis=1) / is_sure.sum(axis=1)
    return _near(person.times, heads, times)


def _near(times: Series, rows: Box, wanted: Series) -> Box:
    if not len(times):
        return np.full((len(wanted), rows.shape[1]), np.nan)
    positions = nearest(times, wanted)
    is_near = np.abs(times[positions] - wanted) <= min(0.6 * _usual_step(times), _LONGEST_STEP)
    return np.where(is_near[:, None], rows[positions], np.nan)


def _usual_step(times: Series) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else _LONGEST_STEP
