"""Steadying what the network gave. Each sample is smoothed from both sides, so nothing lags."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cuelens.core.tracks.pose import Points, Series

from .body import HIPS, LEGS, NAMES, SHOULDERS

_OTHER_SIDE = np.array(
    [NAMES.index(name.replace("left", "right") if "left" in name else name.replace("right", "left")) for name in NAMES]
)
_LONGEST_FLIP = 0.5  # seconds
_LEAST_LEAP = 0.08  # metres


def smoothed(values: np.ndarray, step: float, seconds: float) -> Points:
    """The ends are carried on in a straight line, so that someone who walks out does not slow down."""
    sigma = seconds / step
    if len(values) < 3 or sigma < 0.3:
        return values.astype(np.float32)
    reach = min(int(3 * sigma) + 1, len(values) - 1)
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    result: Points = gaussian_filter1d(padded.astype(np.float32), sigma, axis=0, mode="nearest", truncate=3)
    return result[reach:-reach]


def level(values: np.ndarray, step: float, seconds: float) -> Points:
    """For what changes slowly and is measured badly, where the last sample must not count for more than the others."""
    result: Points = gaussian_filter1d(values.astype(np.float32), max(seconds / step, 0.01), axis=0, truncate=3)
    return result


def resampled(values: np.ndarray, times: Series, wanted: Series) -> Points:
    place = np.interp(wanted, times, np.arange(len(times)))
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    share = (place - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    result: Points = (values[before] * (1 - share) + values[after] * share).astype(np.float32)
    return result


def mend_flips(times: Series, points: Points, joints: Points, confidence: Points, metres: Points) -> None:
    """Undoes moments in which left and right changed places: in the whole body, then in the legs alone."""
    for watched, swapped in ((SHOULDERS + HIPS, list(range(len(NAMES)))), (LEGS, LEGS)):
        kept, crossed = (
            np.linalg.norm(points[1:, order] - points[:-1, watched], axis=2).mean(axis=1) / metres[1:]
            for order in (watched, _OTHER_SIDE[watched])
        )
        flips = (np.flatnonzero((kept > _LEAST_LEAP) & (crossed < 0.5 * kept)) + 1).tolist()
        while len(flips) > 1:
            start = flips.pop(0)
            if times[flips[0]] - times[start] <= _LONGEST_FLIP:
                moment = slice(start, flips.pop(0))
                for values in (points, joints, confidence):
                    values[moment, swapped] = values[moment, _OTHER_SIDE[swapped]]
                if watched != LEGS:  # it took their front for their back
                    joints[moment, :, 2] *= -1
