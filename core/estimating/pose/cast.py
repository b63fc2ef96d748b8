"""The people who are being followed through a shot."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from cuelens.core.media.orientation import Picture

from . import hiding, track_initiation
from .appearance import appearance_of
from .blazepose import Blaze, HeadDetection
from .body import BodyLandmarks
from .geometry import Detection, area
from .tracking import Follower
from .tracklets import Tracklet, VideoObservations

AT_ONCE = 8
_MOST_TRIED = 12  # boxes, and heads, from one detection


class ShotTracker:
    def __init__(self, blaze: Blaze, findings: VideoObservations, read_lips: bool) -> None:
        self._blaze, self._findings, self._read_lips = blaze, findings, read_lips
        self._followers: list[Follower] = []

    @property
    def bodies(self) -> list[BodyLandmarks]:
        return [follower.body for follower in self._followers if follower.in_sight]

    def follow(self, number: int, picture: Picture, everyone: bool) -> list[BodyLandmarks]:
        """Moves on those whose turn it is. Gives the last that was seen of any who are now lost."""
        time, bodies = float(self._findings.times[number]), self.bodies
        due = [follower for follower in self._followers if follower.is_due(time, everyone)]
        resting = [follower.body for follower in self._followers if follower.in_sight and follower not in due]
        sought = {one: one.seek(picture, time, [body for body in bodies if body is not one.body]) for one in due}
        samples = {
            follower: sample
            for follower, sample in sought.items()
            if sample and not any(sample.body.coincides(body) for body in resting)
        }
        # When one person passes behind another, both followers end on the one in front.
        for (one, its), (other, theirs) in combinations(list(samples.items()), 2):
            if its.body.coincides(theirs.body):
                samples.pop(one if its.surprise > theirs.surprise else other, None)
        for follower, sample in samples.items():
            follower.take(number, picture, sample)
        self._followers = [follower for follower in self._followers if not follower.is_lost]
        return [follower.body for follower in due if follower.is_lost]

    def drop_ghosts(self, number: int, detections: Sequence[Detection], heads: Sequence[HeadDetection]) -> None:
        """A follower can stay on the furniture after its person has left."""
        for follower in [follower for follower in self._followers if follower.in_sight]:
            if track_initiation.is_supported(follower.body, detections, heads):
                follower.doubted_since = None
            elif follower.doubted_since is None:
                follower.doubted_since = number
            else:
                follower.stint.end_at(follower.doubted_since)
                self._followers.remove(follower)

    def admit(
        self, number: int, picture: Picture, detections: Sequence[Detection], heads: Sequence[HeadDetection]
    ) -> Iterator[Tracklet | None]:
        """Tries each box and head that is nobody's yet, and gives the stint that it begins, if any."""
        for found in track_initiation.unclaimed(detections, self.bodies)[:_MOST_TRIED]:
            if len(self.bodies) < AT_ONCE or area(found.box) > 2 * min(area(body.box) for body in self.bodies):
                others = [other.box for other in detections if other is not found]
                body = track_initiation.body_in(self._blaze, picture, found, others, self.bodies)
                yield self._begin(number, picture, body) if body else None
        for head in heads[:_MOST_TRIED]:
            if len(self.bodies) < AT_ONCE:
                body = track_initiation.body_under(self._blaze, picture, head, self.bodies)
                yield self._begin(number, picture, body) if body else None

    def is_stranger(self, picture: Picture, head: HeadDetection) -> bool:
        """Whether there may be a body under a head, other than one that is followed already."""
        hidden = [patch for body in self.bodies for patch in hiding.of_body(body)]
        body = self._blaze.body(picture, head.crop, hidden, [hiding.Patch(np.stack([head.middle] * 2), head.side)])
        return body.score >= 0.8 and track_initiation.is_head_of(head, body)

    def follower_of(self, stint: Tracklet) -> Follower:
        """From its first frame."""
        return Follower(self._blaze, stint, float(self._findings.times[stint.first]), self._read_lips)

    def _begin(self, number: int, picture: Picture, body: BodyLandmarks) -> Tracklet:
        stint = Tracklet(number, number)
        stint.add(number, body, appearance_of(picture, body))
        self._findings.stints.append(stint)
        self._followers.append(self.follower_of(stint))
        self._followers.sort(key=lambda follower: (not follower.in_sight, -follower.body.share))
        del self._followers[AT_ONCE:]
        return stint
