"""Measures a clip's picture: its cuts, its motion and its brightness, in one pass over the video."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from .cuts import CutFinder
from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject
from .thumbnails import SmallFrame

_MOTION_SECONDS = 0.1
# A pixel has not changed up to the first of these shares of the picture's contrast, and has wholly from the second.
_NOISE, _CLEAR_CHANGE = 0.03, 0.25


class _MotionMeter:
    """Takes a video's thumbnails in order, and finds for each what share of it changed in the last tenth of a second.

    No thumbnail is exactly that old, so it interpolates between the two nearest. That takes the frame rate out.
    """

    def __init__(self) -> None:
        self._recent: deque[SmallFrame] = deque(maxlen=3)
        self._readings: list[tuple[float, float, float]] = []  # the times of the frames compared, and the share

    def add(self, frame: SmallFrame) -> None:
        ages, shares = [0.0], [0.0]
        for earlier in reversed(self._recent):
            ages.append(frame.time - earlier.time)
            shares.append(_changed_share(earlier, frame))
            if ages[-1] >= _MOTION_SECONDS - 1e-3:
                self._readings.append((earlier.time, frame.time, float(np.interp(_MOTION_SECONDS, ages, shares))))
                break
        self._recent.append(frame)

    def mean(self, cuts: Sequence[float]) -> float | None:
        """Returns the mean over time, without the changes across cuts. It is None if there are too few frames."""
        starts, ends, shares = np.array(self._readings).reshape(-1, 3).T
        in_one_shot = np.searchsorted(cuts, starts, "right") == np.searchsorted(cuts, ends, "right")
        if not in_one_shot.any():
            return None
        return float(np.average(shares[in_one_shot], weights=np.diff(ends, prepend=starts[0])[in_one_shot]))


def _changed_share(first: SmallFrame, second: SmallFrame) -> float:
    """Returns the share of the picture that has changed, other than by getting lighter or darker as a whole."""
    contrast = max(first.contrast, second.contrast) + 8

    def share(changes: np.ndarray) -> float:
        return float(np.clip((np.abs(changes) / contrast - _NOISE) / (_CLEAR_CHANGE - _NOISE), 0, 1).mean())

    as_they_are = share(first.grey - second.grey)
    if abs(first.brightness - second.brightness) < _NOISE * contrast / 4:
        return as_they_are
    duller, other = sorted((first, second), key=lambda frame: frame.contrast)
    relit = (other.grey - other.brightness) * duller.contrast / max(other.contrast, 1e-3) + duller.brightness
    return min(as_they_are, share(relit - duller.grey))


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    if subject.footage is None:
        return {}
    start, end = subject.span
    finder, meter, times, brightness = CutFinder(), _MotionMeter(), [], []
    for frame in subject.thumbnails():
        finder.add(frame)
        meter.add(frame)
        times.append(max(frame.time, start))
        brightness.append(frame.brightness / 255)
        yield (times[-1] - start) / (end - start)
    cuts = finder.finish(start, end)
    motion = meter.mean(finder.steps)
    return {
        "clip_cuts": None if subject.is_still else len(cuts),
        "clip_motion": None if motion is None else round(motion, 4),
        "clip_brightness": round(float(np.average(brightness, weights=np.diff([*times, end]))), 3),
    }


MEASURE = ClipMeasure(
    name="picture",
    title="Picture",
    fields=(
        MeasuredField("clip_cuts", "Cuts", "", "How often the picture jumps from one shot to another."),
        MeasuredField("clip_motion", "Motion", "", "The share of the picture that changes in a tenth of a second."),
        MeasuredField("clip_brightness", "Brightness", "", "The mean grey level, from 0 for black to 1 for white."),
    ),
    measure=_measure,
    prefetch=ClipSubject.thumbnails,
)
