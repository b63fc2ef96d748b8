"""What a picture looks like as a whole, and where one shot gives way to the next."""

from collections import deque

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

CELLS = (64, 36)
SCENE_SIZE = 16 * 9


def thumbnail(picture: Picture) -> Points:
    across, down = CELLS
    coarse = cv2.resize(picture, (4 * across, 4 * down), interpolation=cv2.INTER_LINEAR)
    small: Points = cv2.resize(coarse, CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)
    return small


def scene_of(small: Points) -> Points:
    """The product of two scenes is near 1 if they are one view of one place."""
    return _normalised(cv2.resize(small.mean(axis=2), (16, 9), interpolation=cv2.INTER_AREA))


def is_blank(small: Points) -> bool:
    return bool(np.ptp(small.reshape(-1, 3), axis=0).max() < 12)


class CutDetector:
    """It is shown each picture's thumbnail in turn."""

    def __init__(self) -> None:
        self.is_steady = True  # whether the camera stood still since the picture before
        self._last: Points | None = None
        self._changes: deque[float] = deque(maxlen=3)

    def is_cut(self, small: Points) -> bool:
        last, self._last = self._last, small
        if last is None:
            return False
        changes = np.abs(small - last).mean(axis=2)
        # Against the contrast, so that cuts between dark shots count too.
        contrast = max(float(cv2.meanStdDev(one)[1].mean()) for one in (last, small))
        change = float(changes.mean()) / (contrast + 8)
        is_sudden = change > max(0.2, 3 * max(self._changes, default=0.1))
        # A flash or a flare changes the brightness and leaves the edges where they were.
        is_cut = is_sudden and float(_edges(last) @ _edges(small)) < 0.6
        self._changes.append(change)
        self.is_steady = bool((changes < 0.04 * contrast).mean() > 0.6)
        return is_cut


def _edges(small: Points) -> Points:
    grey = small.mean(axis=2)
    return _normalised(grey - cv2.blur(grey, (7, 7)))


def _normalised(values: np.ndarray) -> Points:
    centred = values.ravel() - values.mean()
    unit: Points = centred / max(float(np.linalg.norm(centred)), 1e-3)
    return unit
