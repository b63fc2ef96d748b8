"""Says of one answer whether it rests on the interval, the face, the hands or nothing visual, so that they add up."""

from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.inference.tries import own_words
from cuelens.core.text import fold_text

from .marks import EvidenceMark, ignores_video, is_unsteady, marks_of
from .records import Evidence, EvidenceKind, PassRole

KINDS_FOR_RELIANCE = (EvidenceKind.FRAMES, EvidenceKind.PARTS)
_FACE, _HANDS = ("head", "face"), ("left hand", "right hand")


class Reliance(NamedTuple):
    """What one model's evidence shows of one answer. Each field is None where that was not measured, or is in doubt."""

    interval: bool | None
    face: bool | None
    hands: bool | None
    nothing_visual: bool | None


def reliance_of(finished: Sequence[Evidence]) -> Reliance | None:
    """Returns what one model's finished evidence shows, which has one entry at most for each kind, and no sweep.

    It returns None if the model gave another answer with nothing left out, since the evidence is then of that one.
    """
    if not all(map(repeats_original, finished)):
        return None
    by_kind = {evidence.kind: evidence for evidence in finished}
    interval = face = hands = None
    if frames := by_kind.get(EvidenceKind.FRAMES):
        interval = _any_lowers(frames, marks_of(frames, role=PassRole.INTERVAL))
    if parts := by_kind.get(EvidenceKind.PARTS):
        face, hands = (
            _any_lowers(parts, [mark for mark in marks_of(parts) if mark.omission.body_part in names])
            for names in (_FACE, _HANDS)
        )
    ignoring = [ignores_video(evidence) for evidence in finished]
    nothing_visual = False if False in ignoring else None if None in ignoring else True
    return Reliance(interval, face, hands, nothing_visual)


def repeats_original(evidence: Evidence) -> bool:
    """Returns whether the model, with nothing left out, gave the original's answer."""
    reply, original = evidence.baseline.reply, evidence.original
    if original.assessment.reading or reply.reading:
        return reply.reading == original.assessment.reading
    return fold_text(reply.response) == fold_text(own_words(original))


def lowers(mark: EvidenceMark) -> bool:
    """Returns whether leaving the thing out makes the answer less likely or, without probabilities, changes it."""
    return mark.matters and (mark.effect is None or mark.effect > 0)


def _any_lowers(evidence: Evidence, marks: Sequence[EvidenceMark]) -> bool | None:
    """Without probabilities, a pass tells nothing if its reply was cut off or a control changed the answer too."""
    if any(lowers(mark) for mark in marks):
        return True
    is_in_doubt = any(mark.effect is None and (mark.changed is None or is_unsteady(evidence)) for mark in marks)
    return None if is_in_doubt or not marks else False
