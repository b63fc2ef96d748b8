"""Works out from hands' joints how open each is, its pinch, and the distance between a person's two."""

from collections.abc import Iterable, Sequence

import numpy as np

from .face_summaries import moments_in_words
from .hand_joints import FINGER_CHAINS, PALM, SIDES, hand_names, has_fingers, is_placed
from .pose import PoseTrack, Series
from .signals import Signal

OPENING, PINCH, DISTANCE = "hand_opening", "pinch", "hand_distance"
_UNITS = {OPENING: ("%", 50.0), PINCH: ("cm", 5.0), DISTANCE: ("cm", 20.0)}  # each with the least range of its plot
_SHAPES: dict[str, list[tuple[str, float, float]]] = {
    OPENING: [("open", 80, 100), ("closed", 0, 25)],
    PINCH: [("thumb at index finger", 0, 2.5)],
}
_LEAST_FINGERS = 3
_FIST = 0.45  # in a fist, a fingertip's distance from the wrist over the length of the bones between them


def seen_hand(person: PoseTrack, side: str) -> Series:
    """Returns one hand's joints over time, (T, 21, 3). They are NaN where missing or guessed."""
    names = hand_names(person.names, side)
    is_known = is_placed(np.stack([~person.unsure(name) for name in names], axis=1))
    joints = np.stack([person.joint(name) for name in names], axis=1).astype(np.float64)
    return np.where(is_known[..., None], joints, np.nan)


def opening(hand: Series) -> Series:
    """Returns how straight the four fingers are: 0 for a fist, and 100 for a flat hand."""
    chains = hand[:, [[0, *chain] for chain in FINGER_CHAINS[1:]]]
    lengths = np.linalg.norm(np.diff(chains, axis=2), axis=3).sum(axis=2)
    straightness = np.linalg.norm(chains[:, :, -1] - chains[:, :, 0], axis=2) / np.maximum(lengths, 1e-9)
    fingers = np.isfinite(straightness).sum(axis=1)
    mean = np.nansum(straightness, axis=1) / np.where(fingers >= _LEAST_FINGERS, fingers, np.nan)
    return np.asarray(100 * np.clip((mean - _FIST) / (1 - _FIST), 0, 1))


def pinch(hand: Series) -> Series:
    """Returns the centimetres between the tips of the thumb and the index finger."""
    return np.asarray(100 * np.linalg.norm(hand[:, FINGER_CHAINS[0][-1]] - hand[:, FINGER_CHAINS[1][-1]], axis=1))


def distance(left: Series, right: Series) -> Series:
    """Returns the centimetres between the middles of two palms."""
    return np.asarray(100 * np.linalg.norm((left - right)[:, PALM].mean(axis=1), axis=1))


def whose(label: str, side: str) -> str:
    """Returns the person of one hand's signals, such as "Person 1, left"."""
    return f"{label}, {side}" if label else side


def shapes_in_words(signals: Iterable[Signal]) -> list[str]:
    """Returns words such as "open 0.4-1.1 s" for each shape that one hand's signals show."""
    return [
        f"{shape} {words}"
        for signal in signals
        for shape, low, high in _SHAPES.get(signal.name, ())
        if (words := moments_in_words(signal.times[(signal.values >= low) & (signal.values <= high)], signal.step))
    ]


def hand_signals(people: Sequence[PoseTrack], is_detail: bool = False) -> list[Signal]:
    """Returns the measures of everyone who has fingers."""
    signals = []
    for number, person in enumerate(people, 1):
        label = person.label or (f"Person {number}" if len(people) > 1 else "")
        hands = {side: seen_hand(person, side) for side in SIDES if has_fingers(person.names, side)}
        measured = [
            (name, whose(label, side), measure(hand))
            for name, measure in ((OPENING, opening), (PINCH, pinch))
            for side, hand in hands.items()
        ]
        if len(hands) == len(SIDES):
            measured.append((DISTANCE, label, distance(*hands.values())))
        signals += [
            Signal(name, person.times, values, whose, _UNITS[name][0], is_detail=is_detail, least_range=_UNITS[name][1])
            for name, whose, values in measured
            if np.isfinite(values).any()
        ]
    return signals
