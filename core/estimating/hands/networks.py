"""Runs MediaPipe's two hand networks. One finds palms, and the other gives a hand's landmarks."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from cuelens.core.estimating.faces.networks import Pyramid
from cuelens.core.estimating.lite_network import LiteNetwork
from cuelens.core.estimating.pose.blazepose import BlazePose
from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.estimating.pose.masking import paint_over
from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.hand_joints import HAND_PARTS

from .landmarks import HandLandmarks, upward_crop
from .model_files import HAND, PALMS

# The palm detector predicts for the cells of two grids. Each has so many cells across, and anchors to a cell.
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, anchors, axis=0)
        for cells, anchors in ((24, 2), (12, 6))
    ]
).astype(np.float32)
_DEPTH_SCALE = 1 / 0.4  # as in MediaPipe's graph


class PalmDetection(NamedTuple):
    """A palm that the detector found."""

    score: float
    crop: Crop  # in which to look for its hand's landmarks


class HandSquare(NamedTuple):
    """A crop, cut out for the landmark network."""

    picture: Picture
    crop: Crop


class HandInSquare(NamedTuple):
    """Landmarks, with the square that they were found in."""

    hand: HandLandmarks
    square: HandSquare


class HandNetworks:
    """Holds the networks, which are loaded from `weights`: their files, by name. Use it from one thread."""

    title = "MediaPipe Hands"  # as users are shown it

    def __init__(self, weights: Mapping[str, Path]) -> None:
        cells = len(_ANCHORS)
        self.bodies = BlazePose(weights)
        self._palms = LiteNetwork(weights[PALMS.name], "MediaPipe's palm detector", 192, (cells * 18, cells))
        self._hand, self._second_hand = (
            LiteNetwork(weights[HAND.name], "MediaPipe's hand landmark network", 224, (len(HAND_PARTS) * 3, 1, 1))
            for _ in range(2)
        )
        self._helper = ThreadPoolExecutor(1)

    def palms(self, picture: Pyramid, crop: Crop, min_score: float) -> list[PalmDetection]:
        """Returns the palms in a crop, the likeliest first."""
        side = self._palms.side
        offsets, logits = self._palms(picture.cut(crop, side))
        scores = expit(logits)
        likely = np.flatnonzero(scores >= min_score)
        # Each prediction is a palm's centre and size, then the wrist, the four knuckles and two joints of the thumb.
        predictions = offsets.reshape(-1, 9, 2)[likely] / side
        points = crop.to_picture(predictions[:, [0, 2, 4]] + _ANCHORS[likely, None])
        sides, unused, palms = predictions[:, 1].max(axis=1).clip(0) * crop.side, scores[likely], []
        while unused.any():  # the predictions of one palm are averaged
            best = int(unused.argmax())
            weights = unused * (np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= 0.4 * sides[best])
            centre, wrist, knuckle = np.average(points, axis=0, weights=weights)
            if (size := float(np.average(sides, weights=weights))) > 0:
                up = (knuckle - wrist) / max(float(np.linalg.norm(knuckle - wrist)), 1e-6)
                palms.append(PalmDetection(float(unused[best]), upward_crop(centre + 0.5 * size * up, 2.6 * size, up)))
            unused = np.where(weights > 0, 0, unused)
        return palms

    def square(
        self, picture: Pyramid, crop: Crop, hidden: Sequence[HandLandmarks] = (), spared: HandLandmarks | None = None
    ) -> HandSquare:
        """Cuts a crop for `landmarks`. The `hidden` hands are painted over, except where they overlap the `spared`.

        Of two hands that touch, the network would otherwise always take the clearer.
        """
        square = picture.cut(crop, self._hand.side)
        if hidden:
            paint_over(square, crop, [shape for hand in hidden for shape in hand.mask], spared.mask if spared else ())
        return HandSquare(square, crop)

    def landmarks(self, square: HandSquare) -> HandInSquare:
        """Returns the landmarks of the hand in a square."""
        return HandInSquare(_landmarks(self._hand, *square), square)

    def landmarks_of(self, squares: Sequence[HandSquare]) -> list[HandInSquare]:
        """Returns the landmarks of several hands. Every second one is worked out in another thread."""
        later = [self._helper.submit(_landmarks, self._second_hand, *square) for square in squares[1::2]]
        return [
            HandInSquare(later[number // 2].result(), square) if number % 2 else self.landmarks(square)
            for number, square in enumerate(squares)
        ]

    def checked(self, found: HandInSquare) -> HandLandmarks:
        """Returns the mean of a square's landmarks and those of its mirror image, with how far the two differ.

        The network is not symmetrical, so they agree only where it is not guessing.
        """
        hand, (picture, crop) = found
        other = _landmarks(self._hand, cv2.flip(picture, 1), crop, is_mirrored=True)
        score, rightness = (hand.score + other.score) / 2, (hand.rightness + other.rightness) / 2
        points = (hand.score * hand.points + other.score * other.points) / (2 * score + 1e-9)
        return HandLandmarks(score, points.astype(np.float32), rightness, hand.distance_to(other))


def _landmarks(network: LiteNetwork, square: Picture, crop: Crop, is_mirrored: bool = False) -> HandLandmarks:
    # MediaPipe calls the last output "left", because it takes its picture for a selfie, which is mirrored.
    pixels, (score,), (rightness,) = network(square)
    places = pixels.reshape(-1, 3) / network.side
    if is_mirrored:
        places[:, 0], rightness = 1 - places[:, 0], 1 - rightness
    depths = (places[:, 2] - places[0, 2]) * crop.side * _DEPTH_SCALE
    return HandLandmarks(float(score), np.column_stack([crop.to_picture(places[:, :2]), depths]), float(rightness))
