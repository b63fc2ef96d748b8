"""Finds the cuts between a video's shots, and tells whether two frames show the same scene. It works on thumbnails."""

from collections import deque

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

THUMBNAIL_SIZE = (64, 36)
SCENE_VECTOR_SIZE = 16 * 9


def thumbnail_of(picture: Picture) -> Points:
    width, height = THUMBNAIL_SIZE
    coarse = cv2.resize(picture, (4 * width, 4 * height), interpolation=cv2.INTER_LINEAR)
    thumbnail: Points = cv2.resize(coarse, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    return thumbnail


def scene_vector(thumbnail: Points) -> Points:
    """Returns a unit vector. The dot product of two is near 1 if they are of one view of one place."""
    return _normalised(cv2.resize(thumbnail.mean(axis=2), (16, 9), interpolation=cv2.INTER_AREA))


def is_blank(thumbnail: Points) -> bool:
    """Returns whether the picture is nearly one colour."""
    return bool(np.ptp(thumbnail.reshape(-1, 3), axis=0).max() < 12)


class CutDetector:
    """Compares each frame with the one before. Call `is_cut` with the thumbnail of every frame, in order."""

    def __init__(self) -> None:
        self.is_camera_still = True  # between the last two frames
        self._previous: Points | None = None
        self._recent_changes: deque[float] = deque(maxlen=3)

    def is_cut(self, thumbnail: Points) -> bool:
        """Takes the next frame, and returns whether it begins a new shot."""
        previous, self._previous = self._previous, thumbnail
        if previous is None:
            return False
        differences = np.abs(thumbnail - previous).mean(axis=2)
        # The change is measured against the contrast, so that cuts between dark shots count too.
        contrast = max(float(cv2.meanStdDev(picture)[1].mean()) for picture in (previous, thumbnail))
        change = float(differences.mean()) / (contrast + 8)
        is_sudden = change > max(0.2, 3 * max(self._recent_changes, default=0.1))
        # A flash or a flare changes the brightness and leaves the edges where they were.
        is_cut = is_sudden and float(_edges(previous) @ _edges(thumbnail)) < 0.6
        self._recent_changes.append(change)
        self.is_camera_still = bool((differences < 0.04 * contrast).mean() > 0.6)
        return is_cut


def _edges(thumbnail: Points) -> Points:
    grey = thumbnail.mean(axis=2)
    return _normalised(grey - cv2.blur(grey, (7, 7)))


def _normalised(values: np.ndarray) -> Points:
    centred = values.ravel() - values.mean()
    unit: Points = centred / max(float(np.linalg.norm(centred)), 1e-3)
    return unit
