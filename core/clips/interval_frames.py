"""Says which frames lie in a question's interval, and whether an answer saw any, where the clip's video is open."""

from cuelens.core.answer import Answer
from cuelens.core.media.clip_frames import ClipFrames
from cuelens.core.media.footage import Footage
from cuelens.core.records import Clip, Outcome, Question, VerdictSource
from cuelens.core.study.cuts import Cut


def frames_of_interval(question: Question, clip: Clip, footage: Footage) -> range | None:
    """Returns None if the question has no interval, or the video cannot tell which frames are in it."""
    if Cut.of(clip.fields).is_shortened(clip):
        return None
    return ClipFrames.of(footage, clip.duration).in_interval(question.start, question.end)


def count_in_interval(question: Question, clip: Clip, answer: Answer, footage: Footage) -> int | None:
    """Returns how many of an answer's frames lie in the interval. `footage` is the view that they are from.

    It returns None if that is not known, or if the answer had no frames. A stale answer's video may have been another.
    """
    if answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE:
        return None
    wanted = frames_of_interval(question, clip, footage)
    return ClipFrames.of(footage, clip.duration).count_within(answer.frames_in(footage, clip), wanted)


def interval_notice(question: Question, clip: Clip, answer: Answer, footage: Footage | None, whose: str = "its") -> str:
    """Returns a sentence if the answer had frames and none lies in the interval, and otherwise an empty string."""
    if footage is None or count_in_interval(question, clip, answer, footage) != 0:
        return ""
    return f"None of {whose} {'reconstructed ' if answer.sampling else ''}frames lies in the question's interval."
