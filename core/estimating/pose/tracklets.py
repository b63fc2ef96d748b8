"""A stretch of one shot through which one person was followed."""

from dataclasses import dataclass, field

import numpy as np

from cuelens.core.tracks.pose import Series

from .appearance import Look, no_look
from .body import BodyLandmarks
from .shots import SCENE_SIZE

_NEAR = (0, -1, 1, -2, 2, -3, 3, -4, 4)


@dataclass(eq=False)
class Tracklet:
    first: int  # frame numbers
    last: int
    bodies: dict[int, BodyLandmarks] = field(default_factory=dict)  # for the frames that the network was run on
    mouths: dict[int, float] = field(default_factory=dict)
    look: Look = field(default_factory=no_look)
    prominence: float = 0.0  # the sum of the person's shares of the picture

    def add(self, number: int, body: BodyLandmarks, look: Look) -> None:
        self.bodies[number] = body
        self.first, self.last = min(self.first, number), max(self.last, number)
        self.look = self.look + look
        self.prominence += body.share

    def end_at(self, number: int) -> None:
        self.bodies = {at: body for at, body in self.bodies.items() if at <= max(number, self.first)}
        self.last = max(self.bodies)

    def near(self, number: int) -> BodyLandmarks | None:
        """The body in a frame, or in the nearest one that the network was run on."""
        if not self.first <= number <= self.last:
            return None
        return next((self.bodies[number + by] for by in _NEAR if number + by in self.bodies), None)


@dataclass(eq=False)
class VideoObservations:
    """All that is known of a video so far."""

    times: Series  # of every frame
    stints: list[Tracklet] = field(default_factory=list)
    cuts: set[int] = field(default_factory=set)  # the frames that begin a shot

    def __post_init__(self) -> None:
        self.steady = np.zeros(len(self.times), bool)  # whether the camera stood still in each frame
        self.scenes = np.zeros((len(self.times), SCENE_SIZE), np.float32)

    def seconds(self, stint: Tracklet) -> float:
        return float(self.times[stint.last] - self.times[stint.first])
