"""Following one person from frame to frame, forwards or backwards."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuelens.core.media.orientation import Picture

from . import hiding
from .appearance import Look, appearance_of, difference
from .blazepose import Blaze
from .body import HEAD, HIPS, SHOULDERS, BodyLandmarks
from .geometry import Crop, common
from .tracklets import Tracklet

# Seconds between runs of the network: at most 30 a second, and 15 while the person moves too slowly to need more.
_QUICK_STEP, _SLOW_STEP = 0.028, 0.06
_SLOW = 2.5  # metres a second, of the fastest joint
_PATIENCE = 0.4  # seconds for which a person who was lost is sought where they were heading
_FAINT, _KEEP, _REGAIN = 0.1, 0.5, 0.8  # the network's scores
_OTHER_LOOK = 0.62
_LOOK_SECONDS = 0.7


class Observation(NamedTuple):
    body: BodyLandmarks
    look: Look
    surprise: float  # how unlike the person's last place and look this is


class Follower:
    def __init__(self, blaze: Blaze, stint: Tracklet, time: float, read_lips: bool) -> None:
        self.stint = stint
        self.body = stint.bodies[stint.first]
        self.doubted_since: int | None = None  # the frame in which the detectors did not see them
        self._blaze, self._read_lips = blaze, read_lips
        self._crop = self.body.crop
        self._look: Look = stint.look / np.float32(len(stint.bodies))
        self._seen = self._tried = self._mouth_seen = time
        self._velocity = np.zeros(2)
        self._step = _QUICK_STEP

    @property
    def in_sight(self) -> bool:
        return self._seen == self._tried

    @property
    def is_lost(self) -> bool:
        return abs(self._tried - self._seen) > _PATIENCE

    def is_due(self, time: float, at_the_end: bool = False) -> bool:
        return time != self._tried and (at_the_end or abs(time - self._tried) >= self._step)

    def seek(self, picture: Picture, time: float, others: Sequence[BodyLandmarks]) -> Observation | None:
        """The person in the next picture. It counts as a miss unless it is then taken."""
        least, self._tried, self._step = _KEEP if self.in_sight else _REGAIN, time, _SLOW_STEP
        seconds = min(abs(time - self._seen), _PATIENCE)
        across, down = (self._velocity * seconds).tolist()
        crop = self._crop._replace(x=self._crop.x + across, y=self._crop.y + down)
        near = [patch for other in others if common(other.box, crop.box) for patch in hiding.of_body(other)]
        body = self._blaze.body(picture, crop, near, hiding.of_body(self.body, 0.05) if near else ())
        if not (body.score >= _FAINT and body.crop.side > 8 and body.sure[HEAD + SHOULDERS + HIPS].any()):
            return None
        look = appearance_of(picture, body)
        leap, change = body.apart(self.body), difference(look, self._look)
        growth = abs(math.log(body.metre / self.body.metre))
        if leap > 0.3 + 5 * seconds or growth > 0.4 + seconds or change > _OTHER_LOOK:
            return None
        # The score wavers when a neighbour is in the crop, though the person is plainly still there.
        if body.score < least and not (leap < 0.06 and growth < 0.12 and change < 0.2):
            return None
        return Observation(body, look, leap + change + growth + 1 - body.score)

    def take(self, number: int, picture: Picture, sample: Observation) -> None:
        body, last, seconds = sample.body, self.body, abs(self._tried - self._seen)
        moves = (body.points - last.points) / seconds
        trunk = np.average(moves[SHOULDERS + HIPS], axis=0, weights=body.confidence[SHOULDERS + HIPS] + 1e-3)
        self._velocity = (self._velocity + trunk) / 2
        fastest = np.linalg.norm(moves[body.sure], axis=1).max() / body.metre
        self._step = _SLOW_STEP if fastest < _SLOW else _QUICK_STEP
        self._crop = body.crop if body.sure[HIPS].any() else _steadied(self._crop, body, last)
        self._look = self._look + min(seconds / _LOOK_SECONDS, 0.3) * (sample.look - self._look)
        self.body, self._seen = body, self._tried
        self.stint.add(number, body, sample.look)
        if self._read_lips and abs(self._seen - self._mouth_seen) >= _SLOW_STEP:
            self.stint.mouths[number], self._mouth_seen = self._blaze.mouth(picture, body), self._seen


def _steadied(crop: Crop, body: BodyLandmarks, last: BodyLandmarks) -> Crop:
    """A crop hangs on the hips. Where those are guesses it would feed on its own errors, so it follows the head."""
    across, down = (body.head - last.head).tolist()
    turn = body.crop.turn + math.remainder(crop.turn - body.crop.turn, math.tau)
    kept = (crop.x + across, crop.y + down, crop.side, turn)
    return Crop(*(0.7 * old + 0.3 * new for old, new in zip(kept, body.crop, strict=True)))
