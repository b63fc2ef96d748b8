"""Works out which frames a run saw, for the exports that show pictures beside its reply."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuelens.core.answer import Answer
from cuelens.core.answer_words import changes_words, saw_no_video
from cuelens.core.cases import CaseSummary
from cuelens.core.media.clip_frames import ClipFrames
from cuelens.core.media.footage import Footage
from cuelens.core.records import Outcome, VerdictSource
from cuelens.core.text import count_of


class FramesSeen(NamedTuple):
    """The frames that a run was given for one question. Runs that were given the same pictures have equal ones."""

    total: int | None  # how many the run saw; None if that is not known
    view: int = 0  # the position in the clip of the view that they come from
    frames: tuple[int, ...] = ()  # those of them that lie in the clip, in order
    is_reconstructed: bool = False
    changes: str = ""  # how the run's pictures differed from the video's, such as "mirrored"
    why_unknown: str = ""
    misses_interval: bool = False  # whether none of them lies in the question's interval

    def words(self, detail: str = "") -> str:
        """Returns words such as "saw 8 frames", to follow the runs' names. `detail` replaces the plain count."""
        if self.total is None:
            return self.why_unknown
        if not self.total:
            return "saw no video"
        notes = ["reconstructed, not recorded"] if self.is_reconstructed else []
        if self.changes:
            notes.append(f"given to it {self.changes}")
        if outside := self.total - len(self.frames):
            notes.append(f"{outside} of them not in this clip")
        if self.misses_interval:
            notes.append("none in the question's interval")
        words = f"saw {detail or count_of(self.total, 'frame')}"
        return f"{words} ({'; '.join(notes)})" if notes else words


def frames_seen(
    case: CaseSummary, answer: Answer, footage_of: Callable[[int], Footage | None], duration: float
) -> FramesSeen:
    """Returns the frames behind an answer, or why they are not known.

    `footage_of` gives a view's pictures by its position, and `duration` is the clip's.
    """
    if saw_no_video(answer):
        return FramesSeen(0)
    if answer.frames is None and answer.sampling is None:
        return FramesSeen(None, why_unknown="frames not recorded")
    if answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE:  # its video may have been another
        return FramesSeen(None, why_unknown="frames not known, as the question has changed since")
    view = answer.view_in(case.clip) if case.clip else 0
    if case.clip is None or (footage := footage_of(view)) is None:
        return FramesSeen(None, why_unknown="frames not known, as the video is missing")
    frames = sorted(set(answer.frames_in(footage, case.clip)))
    in_clip = ClipFrames.of(footage, duration).in_clip
    inside = tuple(frame for frame in frames if frame in in_clip)
    is_reconstructed, misses_interval = answer.sampling is not None, bool(case.interval_notice(answer, footage_of))
    return FramesSeen(len(frames), view, inside, is_reconstructed, changes_words(answer), "", misses_interval)


def grouped(answers: Sequence[Answer], seen: Sequence[FramesSeen]) -> dict[FramesSeen, list[str]]:
    """Returns the names of the runs, grouped by the frames that they saw."""
    groups: dict[FramesSeen, list[str]] = {}
    for answer, frames in zip(answers, seen, strict=True):
        groups.setdefault(frames, []).append(answer.run.name)
    return groups


def nearest_frames(frames: Sequence[int], footage: Footage, interval: tuple[float, float], most: int) -> list[int]:
    """Returns at most `most` of the frames, in order: spread over those in the interval, then the nearest to it."""

    def distance(frame: int) -> float:
        time = footage.time_of(frame)
        return max(interval[0] - time, time - interval[1], 0.0)

    inside = [frame for frame in frames if not distance(frame)]
    return _thinned(inside, most) if len(inside) >= most else sorted(sorted(frames, key=distance)[:most])


def _thinned(frames: Sequence[int], most: int) -> list[int]:
    """Returns at most `most` of the frames, spread evenly from the first to the last."""
    return [frames[place] for place in np.linspace(0, len(frames) - 1, min(most, len(frames))).round().astype(int)]
