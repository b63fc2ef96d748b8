"""What tracking collects from a video: tracklets, and what is known about each frame."""

from dataclasses import dataclass, field

import numpy as np

from cuelens.core.tracks.pose import Series

from .appearance import Appearance, empty_appearance
from .body import BodyLandmarks
from .shots import SCENE_VECTOR_SIZE

_NEAREST_FIRST = (0, -1, 1, -2, 2, -3, 3, -4, 4)


@dataclass(eq=False)
class Tracklet:
    """A stretch of one shot through which one person was tracked. A `PersonTracker` extends it at either end."""

    first: int  # frame numbers
    last: int
    bodies: dict[int, BodyLandmarks] = field(default_factory=dict)  # for the frames that the network was run on
    lip_gaps: dict[int, float] = field(default_factory=dict)
    appearance: Appearance = field(default_factory=empty_appearance)  # summed over `bodies`
    prominence: float = 0.0  # the sum of the person's shares of the picture

    def add(self, number: int, body: BodyLandmarks, appearance: Appearance) -> None:
        self.bodies[number] = body
        self.first, self.last = min(self.first, number), max(self.last, number)
        self.appearance = self.appearance + appearance
        self.prominence += body.picture_share

    def end_at(self, last: int) -> None:
        """Drops the frames after this one. The first frame always stays."""
        self.bodies = {number: body for number, body in self.bodies.items() if number <= max(last, self.first)}
        self.last = max(self.bodies)

    def body_near(self, number: int) -> BodyLandmarks | None:
        """Returns the body in a frame, or in the nearest one that the network was run on, up to four frames away."""
        if not self.first <= number <= self.last:
            return None
        return next((self.bodies[number + step] for step in _NEAREST_FIRST if number + step in self.bodies), None)


@dataclass(eq=False)
class VideoObservations:
    """All that is known of a video so far. A `TrackingPass` fills it, and the `TrackBuilder` reads it."""

    times: Series  # of every frame
    tracklets: list[Tracklet] = field(default_factory=list)
    cuts: set[int] = field(default_factory=set)  # the frames that begin a shot

    def __post_init__(self) -> None:
        self.is_camera_still = np.zeros(len(self.times), bool)  # by frame
        self.scene_vectors = np.zeros((len(self.times), SCENE_VECTOR_SIZE), np.float32)

    def duration_of(self, tracklet: Tracklet) -> float:
        return float(self.times[tracklet.last] - self.times[tracklet.first])
