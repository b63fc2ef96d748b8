"""From what the detectors saw to bodies worth following.

The landmark network makes a whole body of a hand, a leg or a chair, so its own score never decides.
"""

import math
from collections.abc import Sequence

import numpy as np

from cuelens.core.media.orientation import Picture

from . import hiding
from .blazepose import Blaze, HeadDetection
from .body import HEAD, HIPS, KNEES, BodyLandmarks
from .geometry import Box, Crop, Detection, area, common, holds, overlap, touches_edge

_LEAST_SCORE, _SURE_SCORE = 0.7, 0.9  # the detector's
_LEAST_SIDE = 32  # pixels
_LIKELY_HEAD, _CLEAR_HEAD, _CERTAIN_HEAD = 0.55, 0.8, 0.92


def unclaimed(detections: Sequence[Detection], bodies: Sequence[BodyLandmarks]) -> list[Detection]:
    """Those that are none of these bodies, the largest first."""
    left = [found for found in detections if found.score >= _LEAST_SCORE and Crop.around(found.box).side >= _LEAST_SIDE]
    for body in bodies:
        fits = [overlap(found.box, body.box) * holds(found.box, body.head, 0.1 * body.metre) for found in left]
        if max(fits, default=0) > 0.3:
            del left[int(np.argmax(fits))]
    return sorted(left, key=lambda found: -area(found.box))


def worth_retrying(detections: Sequence[Detection], bodies: Sequence[BodyLandmarks]) -> list[Detection]:
    """Someone may turn round in a moment. Their box is stale by then, so it no longer counts as sure."""
    sure = [found for found in unclaimed(detections, bodies) if found.score >= _SURE_SCORE]
    return [found._replace(score=_LEAST_SCORE) for found in sure[:3]]


def is_head_of(head: HeadDetection, body: BodyLandmarks) -> bool:
    return float(np.linalg.norm(head.middle - body.head)) < max(head.side, 0.15 * body.metre)


def is_supported(body: BodyLandmarks, detections: Sequence[Detection], heads: Sequence[HeadDetection]) -> bool:
    boxed = any(overlap(found.box, body.box) > 0.2 for found in detections)
    return boxed or any(is_head_of(head, body) for head in heads)


def body_in(
    blaze: Blaze, picture: Picture, found: Detection, others: Sequence[Box], known: Sequence[BodyLandmarks]
) -> BodyLandmarks | None:
    """The person in a detector's box, if their head is in it."""
    box = found.box
    own = hiding.of_box(box)
    hidden = [patch for other in others for patch in hiding.of_box(other)]
    heads = [
        head
        for head in blaze.heads(picture, Crop.around(box, 1.2), 0.3)
        if holds(box, head.middle) and not any(is_head_of(head, body) for body in known)
    ]
    if found.score < _SURE_SCORE and not any(head.score >= _CLEAR_HEAD for head in heads):
        return None
    for crop in [*(head.crop for head in heads[:2]), Crop.around(box, 1.3)]:
        body = _settled(blaze, picture, crop, hidden, own)
        if body is None or not holds(box, body.head) or any(body.coincides(other) for other in known):
            continue
        has_face = not math.isnan(blaze.mouth(picture, body))
        head = max((head.score for head in heads if is_head_of(head, body)), default=0)
        if _is_believable(body, found, max(head, _CLEAR_HEAD * (has_face and head > 0))):
            return body
    return None


def body_under(
    blaze: Blaze, picture: Picture, head: HeadDetection, known: Sequence[BodyLandmarks]
) -> BodyLandmarks | None:
    """A person whom the detector missed. That takes a head beyond doubt, on a body seen down to the knees."""
    if head.score < _LIKELY_HEAD or any(is_head_of(head, body) for body in known):
        return None
    closer = blaze.heads(picture, head.crop._replace(turn=0), _CERTAIN_HEAD)
    if not any(math.dist(head.middle, again.middle) < head.side for again in closer):
        return None
    hidden = [patch for other in known if not holds(other.box, head.middle) for patch in hiding.of_body(other)]
    body = _settled(blaze, picture, head.crop, hidden, [])
    if body is None or body.score < 0.95 or not (body.sure[HIPS].all() and body.sure[KNEES].any()):
        return None
    is_new = not any(body.coincides(other) or common(body.box, other.box) > 0.7 * area(body.box) for other in known)
    return body if is_new and is_head_of(head, body) else None


def _is_believable(body: BodyLandmarks, found: Detection, head: float) -> bool:
    """The less clear the head, the better all else must fit."""
    fit, (_, top, _, bottom) = overlap(found.box, body.box), found.box
    if head >= _CLEAR_HEAD:
        return fit > 0.35
    if fit < 0.5 or found.score < _SURE_SCORE:
        return False
    if head >= _LIKELY_HEAD and abs(body.crop.turn) < 1 and body.head[1] < 0.6 * top + 0.4 * bottom:
        return True
    return not touches_edge(found.box, body.size) and bool(body.sure[KNEES].any())


def _settled(
    blaze: Blaze, picture: Picture, crop: Crop, hidden: Sequence[hiding.Patch], own: Sequence[hiding.Patch]
) -> BodyLandmarks | None:
    """A real body stays put when the network is given the crop that it asks for."""
    last = None
    for _ in range(4):
        if not crop.side > 8:
            return None
        body = blaze.body(picture, crop, hidden, own)
        if last and body.score < 0.5:
            return None
        if last and min(last.score, body.score) >= 0.8 and body.apart(last) < 0.2:
            return body if body.sure[HEAD].any() else None
        last, crop = body, body.crop
    return None
