"""One pass through a video's frames, which finds faces and follows each until it is lost or the shot ends."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.estimating.pose.geometry import Box, Crop, area, intersection
from cuelens.core.estimating.pose.shots import CutDetector, thumbnail_of
from cuelens.core.media.video import VideoReader

from .appearance import FaceAppearance, Glimpse, glimpse_of
from .covering import with_what_is_covered
from .landmarks import FaceLandmarks
from .networks import FACE_CROP, FaceDetection, FaceNetworks, Pyramid, crop_for

_MAX_PICTURE_SIZE = (1920, 1920)
_MAX_FACES = 12  # that are followed at once, the largest first
_SMALLEST_FACE = 20  # pixels
_SMALLEST_TILE = 480  # pixels; the detector finds the smallest face in a tile of this side
_SCAN_INTERVAL, _TILE_INTERVAL = 0.25, 1.0  # seconds between looks at the whole picture, and at its tiles
_CLOSE_UP = 4.0  # the side of the crop in which the detector checks a face, over that of the face
_SURE_DETECTION, _SURE_MESH = 0.7, 8.0  # both must be reached for a face to be taken up
_POSSIBLE_DETECTION, _POSSIBLE_MESH = 0.45, 2.0  # either keeps a face that is being followed
_LONGEST_UNDETECTED = 1.0  # seconds for which the mesh is believed alone, since it can hold on to what is no face
_SUDDEN_CHANGE = 0.2  # of a face's look from one frame to the next


class FaceSample(NamedTuple):
    """A face in one frame, in pixels."""

    box: Box
    landmarks: FaceLandmarks | None  # None if only the detector sees it, as in profile


@dataclass(eq=False)
class FaceTracklet:
    """One face for as long as it is followed without a break."""

    shot: int  # the number of the shot's first frame, or of an earlier frame if the pass began within the shot
    samples: dict[int, FaceSample] = field(default_factory=dict)  # by frame
    appearance: FaceAppearance = field(default_factory=FaceAppearance)
    was_replaced: bool = False  # whether it ended because another face seemed to take its place


class _Follower:
    """Follows one face from frame to frame, in either direction."""

    def __init__(self, networks: FaceNetworks, tracklet: FaceTracklet, crop: Crop, time: float) -> None:
        self.tracklet, self.box = tracklet, crop._replace(side=crop.side / FACE_CROP).box
        self._networks, self._crop = networks, crop
        self._detected_at = self._checked_at = time
        self._glimpse: Glimpse | None = None
        self._recent_changes: deque[float] = deque(maxlen=3)
        self._is_backwards = bool(tracklet.samples)

    def advance(self, picture: Pyramid, number: int, time: float, taken: Sequence[Box]) -> bool:
        """Adds the face in another frame to the tracklet. Returns False if it is lost, or is in a box that is taken."""
        face, detection = _settled(self._networks, picture, self._crop), None
        if face.score < _POSSIBLE_MESH or abs(time - self._checked_at) >= _SCAN_INTERVAL:
            self._checked_at = time
            if detection := _close_up(self._networks, picture, self._crop._replace(side=self._crop.side / FACE_CROP)):
                self._detected_at = time
                if face.score < _POSSIBLE_MESH:
                    face = _settled(self._networks, picture, detection.mesh_crop)
        if face.score >= _POSSIBLE_MESH and abs(time - self._detected_at) <= _LONGEST_UNDETECTED:
            self._crop, self.box = crop_for(face), face.box
            glimpse = glimpse_of(picture, face)
            if _is_among(self.box, taken) or self._is_replaced_by(glimpse):
                return False
            self.tracklet.appearance.add(glimpse)
            face = self._networks.with_eyes(picture, face)
            self.tracklet.samples[number] = FaceSample(self.box, with_what_is_covered(picture, face))
        elif detection and not _is_among(detection.face.box, taken):
            self._crop, self.box, self._glimpse = detection.mesh_crop, detection.face.box, None
            self.tracklet.samples[number] = FaceSample(self.box, None)
        else:
            return False
        return True

    def _is_replaced_by(self, glimpse: Glimpse) -> bool:
        """Returns whether the face changed all at once, as at a cut in one half of a split screen."""
        before, self._glimpse = self._glimpse, glimpse
        if before is None:
            return False
        change, usual = glimpse.change_from(before), max(self._recent_changes, default=_SUDDEN_CHANGE)
        self._recent_changes.append(change)
        is_replaced = change > max(_SUDDEN_CHANGE, 4 * usual)
        self.tracklet.was_replaced |= is_replaced and not self._is_backwards
        return is_replaced


class FacePass:
    """Adds the tracklets of a range of frames to a list."""

    def __init__(self, reader: VideoReader, networks: FaceNetworks, tracklets: list[FaceTracklet]) -> None:
        self._reader, self._networks, self._tracklets = reader, networks, tracklets
        self.picture_size = reader.size  # of the pictures in whose pixels the faces are

    def run(self, numbers: range) -> Iterator[int]:
        """Yields the number of frames that are done, after each short step."""
        cuts, followers, shot_start = CutDetector(), list[_Follower](), 0
        scanned_at = tiled_at = -math.inf
        shot = numbers.start - numbers.step  # unless the range begins on a cut, it goes on with the shot before it
        if numbers and shot >= 0 and (before := self._picture(shot)):
            cuts.is_cut(thumbnail_of(before.full))
        for done, number in enumerate(numbers):
            if (picture := self._picture(number)) is None:
                yield done + 1
                continue
            time = self._reader.time_of(number)
            if cuts.is_cut(thumbnail_of(picture.full)):
                followers, shot, shot_start, scanned_at, tiled_at = [], number, done, -math.inf, -math.inf
            kept: list[_Follower] = []
            for follower in followers:
                if follower.advance(picture, number, time, [other.box for other in kept]):
                    kept.append(follower)
            is_last = done == len(numbers) - 1
            if is_last or len(kept) < len(followers) or time - scanned_at >= _SCAN_INTERVAL:
                with_tiles = is_last or time - tiled_at >= _TILE_INTERVAL
                scanned_at, tiled_at = time, time if with_tiles else tiled_at
                lost = [_around(follower.box) for follower in followers if follower not in kept]
                for detection in self._scan(picture, with_tiles, lost):
                    if len(kept) < _MAX_FACES and (crop := self._confirmed(picture, detection, kept)):
                        new = _Follower(self._networks, FaceTracklet(shot), crop, time)
                        if new.advance(picture, number, time, [other.box for other in kept]):
                            kept.append(new)
                            backwards = _Follower(self._networks, new.tracklet, crop, time)
                            yield from (done for _ in self._follow_back(backwards, numbers[shot_start : done + 1]))
                            self._tracklets.append(new.tracklet)
            followers = kept
            yield done + 1

    def _picture(self, number: int) -> Pyramid | None:
        """Returns a frame, scaled down if it is large, or None if it cannot be decoded."""
        try:
            picture = Pyramid(
                cv2.cvtColor(self._reader.bgra(number, _MAX_PICTURE_SIZE), cv2.COLOR_BGRA2RGB)
                if max(self._reader.size) > max(_MAX_PICTURE_SIZE)
                else self._reader.frame(number)
            )
        except FileError:
            return None
        self.picture_size = picture.size
        return picture

    def _scan(self, picture: Pyramid, with_tiles: bool, places: Sequence[Crop]) -> list[FaceDetection]:
        """Returns what may be faces, the largest first. One face may be there several times."""
        crops = [Crop.whole(picture.size), *places, *(tiles_of(picture.size) if with_tiles else ())]
        found = [face for crop in crops for face in self._networks.detect(picture, crop, _POSSIBLE_DETECTION)]
        return sorted((each for each in found if each.face.side >= _SMALLEST_FACE), key=lambda each: -each.face.side)

    def _confirmed(self, picture: Pyramid, detection: FaceDetection, followers: Sequence[_Follower]) -> Crop | None:
        """Returns the mesh's crop of a face that is not yet followed, if a closer look makes both networks sure."""
        if _is_among(detection.face.box, [follower.box for follower in followers]):
            return None
        closer = _close_up(self._networks, picture, detection.face)
        if closer is None or closer.score < _SURE_DETECTION:
            return None
        face = _settled(self._networks, picture, closer.mesh_crop)
        return crop_for(face) if face.score >= _SURE_MESH else None

    def _follow_back(self, follower: _Follower, numbers: Sequence[int]) -> Iterator[None]:
        """Follows a face back from the last of these frames to where it came in, or to another tracklet of it."""
        rivals = [other for other in self._tracklets if other.shot == follower.tracklet.shot]
        for number in reversed(numbers):
            taken = [rival.samples[number].box for rival in rivals if number in rival.samples]
            picture = self._picture(number)
            if picture and not follower.advance(picture, number, self._reader.time_of(number), taken):
                return
            yield


def tiles_of(size: tuple[int, int]) -> list[Crop]:
    """Returns overlapping squares that cover a picture, in which faces are found that are too small in the whole."""
    side = max(_SMALLEST_TILE, max(size) / 3.5)
    if side > 0.8 * max(size):
        return []
    across, down = (
        np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.85 * side)) + 1).tolist()
        if length > side
        else [length / 2]
        for length in size
    )
    return [Crop(x, y, side) for y in down for x in across]


def _around(box: Box) -> Crop:
    return Crop.around(box, 2 * _CLOSE_UP)


def _close_up(networks: FaceNetworks, picture: Pyramid, face: Crop) -> FaceDetection | None:
    """Returns the face that the detector finds in about this place and at about this size."""
    for found in networks.detect(picture, face._replace(side=_CLOSE_UP * face.side), _POSSIBLE_DETECTION):
        if math.dist(found.face[:2], face[:2]) < 0.6 * face.side and 0.55 < found.face.side / face.side < 1.8:
            return found
    return None


def _settled(networks: FaceNetworks, picture: Pyramid, crop: Crop) -> FaceLandmarks:
    """Returns the landmarks in a crop, after moving the crop if the face is not in the middle of it."""
    for _ in range(3):
        face = networks.landmarks(picture, crop)
        before, crop = crop, crop_for(face)
        if face.score < 0 or math.dist(before[:3], crop[:3]) < 0.04 * crop.side:
            break
    return face


def _is_among(box: Box, others: Sequence[Box]) -> bool:
    return any(intersection(box, other) > 0.5 * min(area(box), area(other)) for other in others)
