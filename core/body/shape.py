"""Builds a person's body from one pose, by putting rounded solids between the joints."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from cuelens.core.tracks.hand_joints import SIDES, has_fingers, has_only_hands
from cuelens.core.tracks.pose import Points, PoseTrack
from cuelens.core.tracks.skeleton import side_of

from .hands import hand_solids
from .mesh import Floats, Solid, capsule, unit
from .palette import BodyPalette

_LIMBS = {
    "upper_arm": ("shoulder", "elbow", 0.054, 0.041),
    "forearm": ("elbow", "wrist", 0.041, 0.028),
    "thigh": ("hip", "knee", 0.080, 0.056),
    "shin": ("knee", "ankle", 0.056, 0.036),
}
MAIN_JOINTS = tuple(
    f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle") for side in ("left", "right")
)
_SHOULDERS, _HIPS = (frozenset({f"left_{part}", f"right_{part}"}) for part in ("shoulder", "hip"))
_HEAD = ("head", "nose", "left_ear", "right_ear")
# A guessed joint of the trunk or a leg is drawn if one of these is seen on either side, as for someone in profile.
_HELD_ON_BOTH_SIDES = {
    "shoulder": ("shoulder", "elbow", "wrist", "hip"),
    "hip": ("hip", "knee", "ankle"),
    "knee": ("knee", "ankle"),
    **dict.fromkeys(("ankle", "heel", "toe"), ("ankle",)),
}
_WIRE = 0.011  # metres
_UP = np.array([0, 0, 1], np.float32)


def body_scale(track: PoseTrack) -> float:
    """Returns the person's size as a share of an average adult's, from the lengths of their trunk and legs."""
    step = len(track.times) // 200 + 1
    ratios = []
    for top, bottom, usual in (("shoulder", "hip", 0.5), ("hip", "knee", 0.43), ("knee", "ankle", 0.42)):
        for side in ("left", "right"):
            lengths = np.linalg.norm((track.joint(f"{side}_{top}") - track.joint(f"{side}_{bottom}"))[::step], axis=1)
            ratios += (lengths[np.isfinite(lengths)] / usual).tolist()
    return float(np.clip(np.median(ratios), 0.3, 2.0)) if ratios else 1.0


class BodyShape:
    """One person at one moment: their known joints, and the solids that draw them.

    A part whose joints are missing is left out, and never made up. So is a part that an estimate only guessed, unless
    the body would fall apart without it, and then it is a grey wire.
    """

    def __init__(
        self, joints: Points, names: Sequence[str], scale: float = 1.0, unsure: frozenset[str] = frozenset()
    ) -> None:
        self.unsure, self._names = unsure, names
        known = np.isfinite(joints.sum(axis=1))
        self._placed: dict[str, Floats] = {name: joints[number] for number, name in enumerate(names) if known[number]}
        left_out = _left_out(unsure)
        self.joints = {name: point for name, point in self._placed.items() if name not in left_out}  # that are drawn
        self.missing = [name for name in names if name not in self._placed and name in (*MAIN_JOINTS, "head")]
        self.is_body = sum(name in names for name in MAIN_JOINTS) >= 4
        self.hands = [side for side in SIDES if has_fingers(list(self.joints), side)]  # that are drawn with fingers
        self.scale = scale
        self.hips = self._middle("hip", "pelvis")
        self.shoulders = self._middle("shoulder", "neck")

    @property
    def centre(self) -> Floats:
        """The point that the person is placed by: their hips, or their shoulders if the hips are a guess."""
        if self.unsure >= _HIPS and self.shoulders is not None:
            return self.shoulders
        return self.hips if self.hips is not None else np.mean(list(self._placed.values()), axis=0)

    @property
    def facing(self) -> Floats:
        """The horizontal direction in which the hips and shoulders face."""
        return unit(np.cross(_UP, self._across("hip", "shoulder") + self._across("shoulder", "hip")))

    def solids(self, palette: BodyPalette) -> list[Solid]:
        """Returns the solids of the whole body or of hands alone, or else a ball for each joint."""
        fingers = [
            solid for side in self.hands for solid in hand_solids(self.joints, self._names, side, self.scale, palette)
        ]
        if not self.is_body:  # hands, an unknown skeleton, or bare markers
            radius = 0.007 if has_only_hands(self._names) else 0.03
            return fingers + [
                capsule(point, point, radius, radius, palette("marker", side_of(name)))
                for name, point in self.joints.items()
            ]
        return [
            *fingers,
            *self._trunk(palette),
            *self._head(palette),
            *self._side("left", palette),
            *self._side("right", palette),
        ]

    def _pair(self, part: str) -> tuple[Floats, Floats] | None:
        left, right = self._placed.get(f"left_{part}"), self._placed.get(f"right_{part}")
        return None if left is None or right is None else (left, right)

    def _middle(self, part: str, otherwise: str = "") -> Floats | None:
        """Returns the point between the left and the right `part`, or else the joint called `otherwise`."""
        pair = self._pair(part)
        return (pair[0] + pair[1]) / 2 if pair else self._placed.get(otherwise)

    def _across(self, *parts: str) -> Floats:
        """Returns the direction from the person's left to their right, at the first of these parts that is known."""
        pair = next((pair for part in parts if (pair := self._pair(part))), None)
        return unit(pair[1] - pair[0]) if pair else np.array([1, 0, 0], np.float32)

    def _radii(self, across: float, deep: float, along: float) -> tuple[float, float, float]:
        return across * self.scale, deep * self.scale, along * self.scale

    def _trunk(self, palette: BodyPalette) -> Iterator[Solid]:
        hips, shoulders, scale = self.hips, self.shoulders, self.scale
        has_chest = not self.unsure >= _SHOULDERS or "left_shoulder" in self.joints
        if has_chest and (pair := self._pair("shoulder")):
            yield capsule(*pair, 0.052 * scale, 0.052 * scale, palette("chest", None))
        hips_are_unsure, girth = self.unsure >= _HIPS, 0.078 * scale
        is_bust = hips_are_unsure and "left_hip" not in self.joints
        if not is_bust and (pair := self._pair("hip")):
            yield _wire(*pair, palette) if hips_are_unsure else capsule(*pair, girth, girth, palette("pelvis", None))
        if hips is None or shoulders is None or not has_chest:
            return
        waist = hips + 0.42 * (shoulders - hips)
        if (spine := self.joints.get("spine")) is not None:
            waist = (waist + spine) / 2
        chest = shoulders + unit(waist - shoulders) * 0.075 * scale
        narrow = self._radii(0.128, 0.090, 0.08)
        wide, across = self._radii(0.150, 0.100, 0.10), self._across("hip", "shoulder")
        if is_bust:
            waist, narrow = chest + unit(waist - shoulders) * 0.08 * scale, self._radii(0.155, 0.100, 0.04)
        elif hips_are_unsure:
            yield _wire(hips, waist, palette)
        else:
            yield Solid(hips, waist, wide, narrow, palette("belly", None), across)
        yield Solid(
            waist,
            chest,
            narrow,
            self._radii(0.165, 0.108, 0.125),
            palette("chest", None),
            self._across("shoulder", "hip"),
        )

    def _head(self, palette: BodyPalette) -> Iterator[Solid]:
        base, scale, nose = self.shoulders, self.scale, self._placed.get("nose")
        top = self._middle("ear", "head")
        if base is None or (top is None and nose is None) or self.joints.keys().isdisjoint(_HEAD):
            return
        across = self._across("ear", "shoulder", "hip")
        if top is None:
            assert nose is not None
            top = nose - unit(np.cross(nose - base, across)) * 0.09 * scale
        up = unit(top - base)
        centre = base + up * 0.225 * scale
        forward = np.cross(up, across)
        if nose is not None and np.linalg.norm(ahead := (nose - base) - up * ((nose - base) @ up)) > 0.02:
            forward = ahead
        forward = unit(forward)
        across = np.cross(forward, up)
        yield capsule(base, centre, 0.048 * scale, 0.044 * scale, palette("neck", None))
        jaw, crown = self._radii(0.076, 0.088, 0.098), self._radii(0.086, 0.098, 0.092)
        yield Solid(centre, centre + up * 0.012, jaw, crown, palette("head", None), across)
        face = centre + forward * 0.088 * scale
        yield capsule(
            face,
            face + (forward * 0.012 - up * 0.022) * scale,
            0.011 * scale,
            0.015 * scale,
            palette("head", None),
        )
        for sign in (-1, 1):
            eye = centre + (forward * 0.082 + up * 0.020 + across * sign * 0.034) * scale
            yield capsule(eye, eye, 0.013 * scale, 0.013 * scale, palette("eye", None))

    def _side(self, side: str, palette: BodyPalette) -> Iterator[Solid]:
        """Yields the arm, hand, leg and foot of one side."""

        def joint(part: str) -> Floats | None:
            return self.joints.get(f"{side}_{part}")

        def solid(start: ArrayLike, end: ArrayLike, thick: float, thin: float, part: str, *ends: str) -> Solid:
            """Returns a capsule, or a wire if one of the joints at its `ends` is unsure."""
            if any(f"{side}_{name}" in self.unsure for name in ends):
                return _wire(start, end, palette)
            return capsule(start, end, thick * scale, thin * scale, palette(part, side))

        scale = self.scale
        for part, (top, bottom, thick, thin) in _LIMBS.items():
            start, end = joint(top), joint(bottom)
            if start is not None and end is not None:
                yield solid(start, end, thick, thin, part, top, bottom)
                continue
            for name, radius in ((top, thick), (bottom, thin)):
                if (point := joint(name)) is not None and f"{side}_{name}" not in self.unsure:  # but not its limb
                    yield capsule(point, point, radius * scale, radius * scale, palette(part, side))

        wrist, elbow, hand = joint("wrist"), joint("elbow"), joint("hand")
        if wrist is not None and side not in self.hands and (towards := elbow if hand is None else hand) is not None:
            way = unit(towards - wrist) * (-scale if hand is None else scale)
            yield solid(wrist + way * 0.035, wrist + way * 0.085, 0.034, 0.031, "hand", "wrist")
        if (ankle := joint("ankle")) is not None:
            heel, toe = joint("heel"), joint("toe")
            heel = ankle - _UP * 0.035 * scale if heel is None else (heel + ankle) / 2
            tip = heel + (self.facing * 0.12 - _UP * 0.012) * scale if toe is None else toe
            yield solid(heel, tip, 0.044, 0.032, "foot", "ankle")


@lru_cache(maxsize=256)
def _left_out(unsure: frozenset[str]) -> frozenset[str]:
    """Returns those of an estimate's guessed joints that are not drawn."""

    def is_seen(*parts: str, sides: Sequence[str] = ("left", "right")) -> bool:
        return any(f"{side}_{part}" not in unsure for side in sides for part in parts)

    def is_needed(name: str) -> bool:
        side, _, part = name.partition("_")
        if part in _HELD_ON_BOTH_SIDES:
            return is_seen(*_HELD_ON_BOTH_SIDES[part])
        return part in ("elbow", "hand") and is_seen("wrist", sides=[side])

    return frozenset(name for name in unsure if not is_needed(name))


def _wire(start: ArrayLike, end: ArrayLike, palette: BodyPalette) -> Solid:
    return capsule(start, end, _WIRE, _WIRE, palette("unsure", None))
