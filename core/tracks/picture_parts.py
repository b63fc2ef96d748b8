"""Says where each face and each hand is in the picture, for the close-up and for what a model is given."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .boxes import Box, BoxTrack, on_picture
from .clip_tracks import ClipTracks
from .hand_joints import SIDES, hand_at
from .kinds.hands import Hands
from .pose import PoseTrack

if TYPE_CHECKING:
    from cuelens.core.media.orientation import Orientation

PARTS = ("left hand", "right hand", "hands", "face")
_FLESH = 0.15  # of the extent of a hand's joints, by which the hand itself is larger on every side


class SeenPart(NamedTuple):
    """One of `PARTS` of one person."""

    person: str
    part: str
    box_at: Callable[[float], Box | None]  # from 0 to 1 of the picture at a clip time, or None where it is not seen
    is_aligned: bool  # whether its track's place on the clip's clock rests on no guess

    @property
    def name(self) -> str:
        return f"{self.person}: {self.part}"


def parts_in(tracks: ClipTracks, view: int, first_view: int, orientation: "Orientation") -> list[SeenPart]:
    """Returns the hands and then the faces that have a place in a view's picture."""
    parts = []
    for track in (track for track in tracks.of_kind(Hands) if track.is_in(view, first_view)):
        for person in track.people:
            sides = [side for side in SIDES if (person.label, side) in track.in_view]
            choices = {f"{side} hand": [side] for side in sides} | {"hands": sides}
            parts += [
                SeenPart(person.label, part, partial(_hands_box, person, own), track.is_aligned)
                for part, own in choices.items()
            ]
    people = zip(on_picture(tracks.boxes, orientation), tracks.boxes_from, strict=True)
    for number, (boxes, file) in enumerate(people, 1):
        if boxes.is_in(view, first_view) and np.isfinite(boxes.faces).any():
            parts.append(SeenPart(boxes.label or f"Person {number}", "face", partial(_face_box, boxes), file.verified))
    return parts


def parts_named(parts: Sequence[SeenPart], name: str) -> list[SeenPart]:
    """Returns those that a name such as "Person 2: face" stands for. "face" alone stands for everyone's."""
    return [part for part in parts if name.casefold() in (part.part, part.name.casefold())]


def _hands_box(person: PoseTrack, sides: Sequence[str], time: float) -> Box | None:
    corners = []
    for side in sides:
        if hand := hand_at(person, side, time):
            low, high = hand[0].min(axis=0), hand[0].max(axis=0)
            corners += [low - _FLESH * (high - low), high + _FLESH * (high - low)]
    return np.concatenate([np.min(corners, axis=0), np.max(corners, axis=0)], dtype=np.float64) if corners else None


def _face_box(person: BoxTrack, time: float) -> Box | None:
    boxes = person.at(time)
    return boxes[0] if boxes and np.isfinite(boxes[0]).all() else None
