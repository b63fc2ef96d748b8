"""Outlines people in the picture by their boxes, and each part of a body by where an estimate has its joints."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cuelens.core.media.footage import cameras_of
from cuelens.core.media.orientation import Orientation
from cuelens.core.records import Clip
from cuelens.core.tracks.boxes import Box, BoxTrack, on_picture
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.hand_joints import FINGER_CHAINS, PALM, hand_at, has_only_hands
from cuelens.core.tracks.kinds.hands import Hands
from cuelens.core.tracks.pose import UNSURE, PoseTrack
from cuelens.core.tracks.skeleton import BONES

from .masking import rectangle
from .records import FrameMask, MaskOutline

_SIDES = ("left", "right")
BODY_PARTS = ("head", "trunk", *(f"{side} {limb}" for limb in ("arm", "hand", "leg") for side in _SIDES))
_HEAD_JOINTS = ("left_ear", "left_eye", "head", "right_eye", "right_ear", "nose")
_TRUNK_JOINTS = ("left_shoulder", "right_shoulder", "right_hip", "left_hip")
_FINGERS = ("hand", "thumb", "index", "middle", "ring", "pinky")
# In metres from the joints. They leave room for hair, clothes and a small thing that is held.
_RADII = {"head": 0.15, "trunk": 0.08, "arm": 0.075, "hand": 0.11, "leg": 0.11}
_HAND_REACH = 0.4  # from the wrist to the knuckles, as a share of the forearm
_AROUND_FINGERS = 0.16  # of the extent of a hand's joints
_BODY_HEIGHT = 1.7

Point = NDArray[np.float64]


def people_in_view(tracks: ClipTracks, clip: Clip | None, view: int, orientation: Orientation) -> dict[str, BoxTrack]:
    """Returns the people who have a place in one view's picture, by the names that their marks have.

    Those of whom only the hands are estimated come last.
    """
    first_view = next(iter(cameras_of(clip)), 0)
    people: dict[str, BoxTrack] = {}
    for number, person in enumerate(on_picture(tracks.boxes, orientation), 1):
        if person.is_in(view, first_view):
            name = person.label or f"Person {number}"
            people[f"{name} ({number})" if name in people else name] = person
    on_bodies = [person.estimated.hands for person in people.values() if person.estimated]
    for track in (track for track in tracks.of_kind(Hands) if track.is_in(view, first_view)):
        for hands in (hands for hands in track.people if hands not in on_bodies):
            people[f"{hands.label}'s hands" if hands.label in people else hands.label] = BoxTrack.of(hands, track.view)
    return people


def person_mask(person: BoxTrack, seconds: float) -> FrameMask:
    """Returns the mask of a person's boxes at a time."""
    return _box_mask(person.known_at(seconds))


def part_masks(person: BoxTrack, seconds: float, aspect: float) -> dict[str, FrameMask]:
    """Returns the masks of a person's parts at a time. Boxes give only the face, and so does a face with no body."""
    if (sample := person.sample_at(seconds)) is None:
        return {}
    if person.estimated is None:
        return {"face": _box_mask([person.faces[sample]])}
    if has_only_hands(person.estimated.names):
        return {part: FrameMask(outlines) for part, outlines in _fingers(person.estimated, seconds, aspect).items()}
    masks, face = body_masks(person.estimated, sample, aspect), _box_mask([person.faces[sample]])
    return masks | {"face": face} if face.covered else masks


def body_masks(person: PoseTrack, sample: int, aspect: float) -> dict[str, FrameMask]:
    """Returns a mask for each of `BODY_PARTS` that is seen at one sample. `aspect` is width over height.

    A limb is masked only between joints that are seen. The hands are spared by the other parts' masks, as they are
    often held in front of those.
    """
    assert person.sighting
    seen = zip(person.names, person.sighting.points[sample], person.sighting.confidence[sample], strict=True)
    known = {name: (point.astype(np.float64), level) for name, point, level in seen if np.isfinite(point).all()}
    points = {name: point for name, (point, _) in known.items()}
    sure = {name for name, (_, level) in known.items() if level >= UNSURE}
    scale = _heights_per_metre(person, sample, points, aspect)

    def outline(limb: str, corners: Sequence[Point]) -> MaskOutline:
        return MaskOutline(tuple((x, y) for x, y in np.round(corners, 4).tolist()), round(_RADII[limb] * scale, 4))

    def around(limb: str, names: Sequence[str]) -> list[MaskOutline]:
        return [outline(limb, corners)] if (corners := [points[name] for name in names if name in sure]) else []

    def trunk() -> list[MaskOutline]:
        """Without the hips it ends where the person's box does, so that a table in front of them is not masked."""
        names = [name for name in _TRUNK_JOINTS if name in points]
        assert person.sighting
        lowest = max(float(person.sighting.boxes[sample, 3]) - _RADII["trunk"] * scale, 0)
        corners = [points[name] if name in sure else np.minimum(points[name], (np.inf, lowest)) for name in names]
        return [outline("trunk", corners)] if sure & set(names) else []

    def along(limb: str, side: str, joints: Sequence[str]) -> list[MaskOutline]:
        names = [name for joint in joints if (name := f"{side}_{joint}") in points]
        return [bone for ends in pairwise(names) if sure >= set(ends) for bone in around(limb, ends)]

    def hand(side: str) -> list[MaskOutline]:
        if f"{side}_wrist" not in sure:
            return []
        wrist = points[f"{side}_wrist"]
        tips = [points[name] for name in sorted(sure) if name.startswith(tuple(f"{side}_{f}" for f in _FINGERS))]
        tips = tips or [wrist + _HAND_REACH * (wrist - points.get(f"{side}_elbow", wrist))]
        return [outline("hand", [(wrist + tip) / 2, tip]) for tip in tips]

    hands = {f"{side} hand": tuple(hand(side)) for side in _SIDES}
    if person.hands:
        hands |= _fingers(person.hands, float(person.times[sample]), aspect)
    others = {
        "head": around("head", _HEAD_JOINTS),
        "trunk": trunk(),
        **{f"{side} arm": along("arm", side, ("shoulder", "elbow", "wrist")) for side in _SIDES},
        **{f"{side} leg": along("leg", side, ("hip", "knee", "ankle", "heel", "toe")) for side in _SIDES},
    }
    spared = tuple(each for outlines in hands.values() for each in outlines)
    masks = {part: FrameMask(tuple(outlines), spared) for part, outlines in others.items()}
    masks |= {part: FrameMask(outlines) for part, outlines in hands.items()}
    return {part: mask for part, mask in masks.items() if mask.covered}


def _fingers(hands: PoseTrack, seconds: float, aspect: float) -> dict[str, tuple[MaskOutline, ...]]:
    """Returns an outline for each estimated hand that is seen at a time, by its name among `BODY_PARTS`."""
    outlines: dict[str, tuple[MaskOutline, ...]] = {}
    for side in _SIDES:
        if (hand := hand_at(hands, side, seconds)) and (hand[1] >= UNSURE).any():
            points = hand[0].astype(np.float64)
            radius = round(_AROUND_FINGERS * float(np.linalg.norm(np.ptp(points, axis=0) * (aspect, 1))), 4)
            corners = ([0, 1, 2, *PALM[1:]], *([0, *chain] for chain in FINGER_CHAINS))
            outlines[f"{side} hand"] = tuple(
                MaskOutline(tuple((x, y) for x, y in points[joints].round(4).tolist()), radius) for joints in corners
            )
    return outlines


def _heights_per_metre(person: PoseTrack, sample: int, points: dict[str, Point], aspect: float) -> float:
    """Returns how much of the picture's height a metre takes where the person is.

    A bone that points at the camera looks too short, so the bones that look longest decide.
    """
    ratios = []
    for start, end, _ in BONES:
        if start in points and end in points:
            metres = float(np.linalg.norm(person.joint(start)[sample] - person.joint(end)[sample]))
            if metres > 0:
                ratios.append(float(np.linalg.norm((points[start] - points[end]) * (aspect, 1))) / metres)
    if ratios:
        return float(np.percentile(ratios, 75))
    assert person.sighting
    _, top, _, bottom = person.sighting.boxes[sample]
    return float(np.nan_to_num(bottom - top)) / _BODY_HEIGHT


def _box_mask(boxes: Sequence[Box]) -> FrameMask:
    known = [np.clip(box, 0, 1).round(4).tolist() for box in boxes if np.isfinite(box).all()]
    return FrameMask(tuple(rectangle((left, top, right, bottom)) for left, top, right, bottom in known))
