"""Turns words into a vector to search pictures with, and finds the moments of a clip that fit a vector best."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.disk_cache import DiskCache
from cuelens.core.embedding.vectors import Vectors

from .picture_index import FrameVectors, PictureIndex
from .request import Match

# Words such as "The video shows" say nothing of the picture, and draw the vector towards pictures of video players.
_LEAD_IN = re.compile(
    r"""^(\[[^\]]*description[^\]]*\]:?\s*)?
    (in\ (the|this)\ (video|clip),?\s+
    |(the|this)\ (video|clip)\ (shows|showcases|features|depicts|displays|captures|presents|portrays|demonstrates
        |illustrates|records|contains|discusses|(begins|starts|opens)\ with|is\ (about|of))(\ that)?\s+)?""",
    re.IGNORECASE | re.VERBOSE,
)
# Some frames score well with any words. Taking a part of these captions' mean from the vector evens that out.
_NEUTRAL_CAPTIONS = [
    *("a video", "a photo", "an animation", "a scene from a video.", "text on a screen", "an outdoor scene", "a room"),
    *("a person", "a woman", "an animal", "the video shows something.", "the video shows a person."),
    *("the video features two people.", "this video shows an object on a table.", "the video depicts an event."),
    "the video begins with a man doing something.",
]
_NEUTRAL_SHARE = 0.5
_neutral_cache = DiskCache("search-captions", ".npz", 1 << 20)


class ScoreScale(NamedTuple):
    """What the scores of one kind of search mean. docs/figures.md has the measurements."""

    weak_below: float
    drop: float  # a moment lasts as long as its frames score within this of its best


WORDS, LOOK = ScoreScale(0.09, 0.05), ScoreScale(0.8, 0.08)


def without_lead_in(text: str) -> str:
    """Returns a description without a beginning such as "The video shows"."""
    text = " ".join(text.split())
    return _LEAD_IN.sub("", text) or text


def vector_of_words(index: PictureIndex, text: str) -> Vectors:
    """Returns the vector, of length 1, whose dot product with a frame's says how well the frame fits the words."""
    key = index.model_version, _NEUTRAL_CAPTIONS
    if (neutral := _neutral_cache.load(key, _read_vector)) is None:
        mean = neutral = index.embed_captions(_NEUTRAL_CAPTIONS).mean(axis=0)
        _neutral_cache.store(key, lambda path: np.savez(path, mean))
    return unit(index.embed_captions([without_lead_in(text)])[0] - _NEUTRAL_SHARE * neutral)


def unit(vector: Vectors) -> Vectors:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def best_moments(frames: FrameVectors, scores: NDArray[np.float32], scale: ScoreScale, most: int) -> list[Match]:
    """Returns the spans around the frames with the highest scores, best first. A score of NaN is passed over."""
    left, matches = np.nan_to_num(scores, nan=-np.inf), list[Match]()
    while len(matches) < most and np.isfinite(score := float(left.max())):
        best = int(left.argmax())
        lower = np.flatnonzero(left < score - scale.drop)
        first, end = lower[lower < best].max(initial=-1) + 1, lower[lower > best].min(initial=len(left))
        times = (frames.time_of(cell) for cell in (int(first), int(end), best + 0.5))
        matches.append(Match(next(times), next(times), next(times), score, score < scale.weak_below, frames.view))
        left[max(first - 1, 0) : end + 1] = -np.inf  # the frames beside it are only its fringe
    return matches


def _read_vector(path: Path) -> Vectors:
    with path.open("rb") as file:
        vector: Vectors = np.load(file)["arr_0"]
    return vector
