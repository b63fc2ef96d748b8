"""A body's sides, size and up axis, and the way into metres with Z up."""

import numpy as np

from .pose import Points

# Each takes its axis to +Z by turning, so that left and right stay as they are.
_TO_Z_UP = {
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "-y": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "z": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "-z": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "-x": [[0, 1, 0], [0, 0, -1], [-1, 0, 0]],
}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_FITTED = "fitted"  # whatever makes the limbs an adult's
UNITS = (*_METRES, _FITTED)
UP_AXES = tuple(_TO_Z_UP)
_FARTHEST = 1e9
_LIMBS = {
    ("hip", "knee"): 0.43,
    ("knee", "ankle"): 0.42,
    ("shoulder", "elbow"): 0.29,
    ("elbow", "wrist"): 0.26,
}
_SIDE = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"), ("shoulder", "hip"))
BONES = [
    *((f"{side}_{top}", f"{side}_{bottom}", side) for side in ("left", "right") for top, bottom in _SIDE),
    *((f"left_{part}", f"right_{part}", "") for part in ("shoulder", "hip")),
]


def side_of(name: str) -> str | None:
    return next((side for side in ("left", "right") if name.startswith(f"{side}_")), None)


def z_up(joints: Points, up: str) -> Points:
    turn = np.array(_TO_Z_UP[up], np.float32)
    source = np.abs(turn).argmax(axis=1)
    return np.asarray(joints[..., source] * turn[np.arange(3), source], np.float32)


def likely_up(joints: Points, names: list[str], possible: tuple[str, ...], has_floor: bool) -> str:
    """The axis along the body if that is one of those possible, else the first of them. `joints` are in metres."""
    if len(possible) == 1:
        return possible[0]
    parts = [_between(joints, names, *pair) for pair in (("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"))]
    along = sum((vectors.mean(axis=0) for vectors in parts if len(vectors)), np.zeros(3))
    axis = int(np.abs(along).argmax())
    up, usual = ("-" if along[axis] < 0 else "") + "xyz"[axis], possible[0]
    if not along.any() or up not in possible:
        return usual
    lying = has_floor and _rests_on_floor(joints, usual, 0.06) and not _rests_on_floor(joints, up, 0.2)
    return usual if lying else up


def _rests_on_floor(joints: Points, up: str, slack: float) -> bool:
    """Whether the body's lowest point stays at height 0."""
    low, high = np.nanpercentile(np.fmin.reduce(z_up(joints, up)[..., 2], axis=1), (5, 60))
    return bool(-slack < low and high < slack + 0.1)


def likely_units(joints: Points, names: list[str]) -> str:
    """The usual unit that makes the limbs human in length, if one does."""
    fitted = _adult_scale(joints, names)
    if fitted is None:  # bare points, of which only the spread is known
        spread = np.fmax.reduce(np.fmax.reduce(joints, axis=1) - np.fmin.reduce(joints, axis=1), axis=1)
        size = float(np.nanmedian(spread))
        return min(("m", "cm", "mm"), key=lambda unit: abs(np.log(_METRES[unit] * size / 1.6))) if size else "m"
    # Inches are rare, and must not catch the odd units of motion capture libraries. The others allow for children.
    return next(
        (unit for unit, metres in _METRES.items() if (0.8 if unit == "in" else 0.5) < metres / fitted < 1.4), _FITTED
    )


def metres_per_unit(units: str, joints: Points, names: list[str]) -> float:
    return _METRES.get(units) or _adult_scale(joints, names) or 1.0


def _adult_scale(joints: Points, names: list[str]) -> float | None:
    """What the limbs must be multiplied by to be an adult's."""
    pairs = [
        (length, median)
        for (top, bottom), length in _LIMBS.items()
        if len(vectors := _between(joints, names, top, bottom))
        and (median := float(np.median(np.linalg.norm(vectors, axis=1)))) > 1 / _FARTHEST
    ]
    return sum(length for length, _ in pairs) / sum(median for _, median in pairs) if pairs else None


def cleaned_joints(joints: np.ndarray) -> Points:
    """A joint is whole or missing. Some writers mark a missing one with a vast number."""
    with np.errstate(invalid="ignore", over="ignore"):
        points = np.array(joints, np.float32)
        points[~(np.abs(points) < _FARTHEST).all(axis=-1)] = np.nan
    return points


def _between(joints: Points, names: list[str], top: str, bottom: str) -> Points:
    pairs = [(f"{side}_{top}", f"{side}_{bottom}") for side in ("left", "right")]
    found = [joints[:, names.index(a)] - joints[:, names.index(b)] for a, b in pairs if a in names and b in names]
    vectors = np.concatenate(found) if found else np.zeros((0, 3), np.float32)
    return np.asarray(vectors[np.isfinite(vectors).all(axis=1)])
