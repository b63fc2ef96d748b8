"""A person's shape: which solids go between which joints."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cuelens.core.tracks.pose import Points, PoseTrack
from cuelens.core.tracks.skeleton import side_of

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
_WIRE = 0.011  # metres
_UP = np.array([0, 0, 1], np.float32)


def body_scale(track: PoseTrack) -> float:
    """The person's size against an adult's."""
    step = len(track.times) // 200 + 1
    ratios = []
    for top, bottom, usual in (("shoulder", "hip", 0.5), ("hip", "knee", 0.43), ("knee", "ankle", 0.42)):
        for side in ("left", "right"):
            lengths = np.linalg.norm((track.joint(f"{side}_{top}") - track.joint(f"{side}_{bottom}"))[::step], axis=1)
            ratios += (lengths[np.isfinite(lengths)] / usual).tolist()
    return float(np.clip(np.median(ratios), 0.3, 2.0)) if ratios else 1.0


class BodyShape:
    """One pose. A part whose joints are missing is left out, never made up. One that is unsure is a grey wire."""

    def __init__(
        self, joints: Points, names: Sequence[str], build: float = 1.0, unsure: frozenset[str] = frozenset()
    ) -> None:
        self.unsure = unsure
        known = np.isfinite(joints.sum(axis=1))
        self.joints: dict[str, Floats] = {name: joints[at] for at, name in enumerate(names) if known[at]}
        self.missing = [name for name in names if name not in self.joints and name in (*MAIN_JOINTS, "head")]
        self.is_body = sum(name in names for name in MAIN_JOINTS) >= 4
        self.build = build
        self.hips = self._middle("hip", "pelvis")
        self.shoulders = self._middle("shoulder", "neck")

    @property
    def centre(self) -> Floats:
        return self.hips if self.hips is not None else np.mean(list(self.joints.values()), axis=0)

    @property
    def facing(self) -> Floats:
        """Along the floor, the way the hips and shoulders point."""
        return unit(np.cross(_UP, self._across("hip", "shoulder") + self._across("shoulder", "hip")))

    def solids(self, paint: BodyPalette) -> list[Solid]:
        if not self.is_body:  # an unknown skeleton, or bare markers
            return [
                capsule(point, point, 0.03, 0.03, paint("marker", side_of(name))) for name, point in self.joints.items()
            ]
        return [
            *self._trunk(paint),
            *self._head(paint),
            *self._side("left", paint),
            *self._side("right", paint),
        ]

    def _pair(self, part: str) -> tuple[Floats, Floats] | None:
        left, right = self.joints.get(f"left_{part}"), self.joints.get(f"right_{part}")
        return None if left is None or right is None else (left, right)

    def _middle(self, part: str, otherwise: str = "") -> Floats | None:
        pair = self._pair(part)
        return (pair[0] + pair[1]) / 2 if pair else self.joints.get(otherwise)

    def _across(self, *parts: str) -> Floats:
        """From the person's left to their right, at the first of these pairs that is known."""
        pair = next((pair for part in parts if (pair := self._pair(part))), None)
        return unit(pair[1] - pair[0]) if pair else np.array([1, 0, 0], np.float32)

    def _sized(self, across: float, deep: float, along: float) -> tuple[float, float, float]:
        return across * self.build, deep * self.build, along * self.build

    def _trunk(self, paint: BodyPalette) -> Iterator[Solid]:
        hips, shoulders, build = self.hips, self.shoulders, self.build
        if pair := self._pair("shoulder"):
            yield capsule(*pair, 0.052 * build, 0.052 * build, paint("chest", None))
        has_no_hips, girth = self.unsure >= {"left_hip", "right_hip"}, 0.078 * build
        if pair := self._pair("hip"):
            yield _wire(*pair, paint) if has_no_hips else capsule(*pair, girth, girth, paint("pelvis", None))
        if hips is None or shoulders is None:
            return
        waist = hips + 0.42 * (shoulders - hips)
        if (spine := self.joints.get("spine")) is not None:
            waist = (waist + spine) / 2
        chest = shoulders + unit(waist - shoulders) * 0.075 * build
        narrow = self._sized(0.128, 0.090, 0.08)
        wide, across = self._sized(0.150, 0.100, 0.10), self._across("hip", "shoulder")
        yield (
            _wire(hips, waist, paint) if has_no_hips else Solid(hips, waist, wide, narrow, paint("belly", None), across)
        )
        yield Solid(
            waist,
            chest,
            narrow,
            self._sized(0.165, 0.108, 0.125),
            paint("chest", None),
            self._across("shoulder", "hip"),
        )

    def _head(self, paint: BodyPalette) -> Iterator[Solid]:
        base, build, nose = self.shoulders, self.build, self.joints.get("nose")
        top = self._middle("ear", "head")
        if base is None or (top is None and nose is None):
            return
        across = self._across("ear", "shoulder", "hip")
        if top is None:
            assert nose is not None
            top = nose - unit(np.cross(nose - base, across)) * 0.09 * build
        up = unit(top - base)
        centre = base + up * 0.225 * build
        forward = np.cross(up, across)
        if nose is not None and np.linalg.norm(ahead := (nose - base) - up * ((nose - base) @ up)) > 0.02:
            forward = ahead
        forward = unit(forward)
        across = np.cross(forward, up)
        yield capsule(base, centre, 0.048 * build, 0.044 * build, paint("neck", None))
        jaw, crown = self._sized(0.076, 0.088, 0.098), self._sized(0.086, 0.098, 0.092)
        yield Solid(centre, centre + up * 0.012, jaw, crown, paint("head", None), across)
        face = centre + forward * 0.088 * build
        yield capsule(
            face,
            face + (forward * 0.012 - up * 0.022) * build,
            0.011 * build,
            0.015 * build,
            paint("head", None),
        )
        for sign in (-1, 1):
            eye = centre + (forward * 0.082 + up * 0.020 + across * sign * 0.034) * build
            yield capsule(eye, eye, 0.013 * build, 0.013 * build, paint("eye", None))

    def _side(self, side: str, paint: BodyPalette) -> Iterator[Solid]:
        def joint(part: str) -> Floats | None:
            return self.joints.get(f"{side}_{part}")

        def solid(start: ArrayLike, end: ArrayLike, thick: float, thin: float, part: str, far: str) -> Solid:
            """`far` is the joint that says how sure it is."""
            if f"{side}_{far}" in self.unsure:
                return _wire(start, end, paint)
            return capsule(start, end, thick * build, thin * build, paint(part, side))

        build = self.build
        for part, (top, bottom, thick, thin) in _LIMBS.items():
            start, end = joint(top), joint(bottom)
            if start is not None and end is not None:
                yield solid(start, end, thick, thin, part, bottom)
                continue
            for point, radius in ((start, thick), (end, thin)):
                if point is not None:  # the joint is known, though its limb is not
                    yield capsule(point, point, radius * build, radius * build, paint(part, side))

        wrist, elbow, hand = joint("wrist"), joint("elbow"), joint("hand")
        if wrist is not None and (towards := elbow if hand is None else hand) is not None:
            way = unit(towards - wrist) * (-build if hand is None else build)
            yield solid(wrist + way * 0.035, wrist + way * 0.085, 0.034, 0.031, "hand", "wrist")
        if (ankle := joint("ankle")) is not None:
            heel, toe = joint("heel"), joint("toe")
            heel = ankle - _UP * 0.035 * build if heel is None else (heel + ankle) / 2
            tip = heel + (self.facing * 0.12 - _UP * 0.012) * build if toe is None else toe
            yield solid(heel, tip, 0.044, 0.032, "foot", "ankle")


def _wire(start: ArrayLike, end: ArrayLike, paint: BodyPalette) -> Solid:
    return capsule(start, end, _WIRE, _WIRE, paint("unsure", None))
