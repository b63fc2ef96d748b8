"""Plans which stretches of their clips a part needs for the chosen questions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cuelens.core.answer import Answer
from cuelens.core.cases import LEAST_GAP
from cuelens.core.errors import FileError
from cuelens.core.media.recording import Recording, RecordingCache
from cuelens.core.records import Clip, Question
from cuelens.core.reply_excerpts import joined_spans
from cuelens.core.review.changes import Span
from cuelens.core.review.notes import notes_in
from cuelens.core.study import Study, clips, questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.cuts import Cut
from cuelens.core.text import parse_path
from cuelens.core.tracks.of_question import clip_for

from .output import Progress, progress_ticker

CONTEXT = 1.5  # seconds on either side of a question's interval
_AROUND_NOTES = 0.5  # seconds on either side of a timed note
_SAME_LENGTH = 0.5  # seconds by which a clip that was cut to its interval may differ from it


@dataclass
class ClipStretches:
    """The stretches of one clip that go into a part."""

    clip: Clip
    spans: list[Span]  # in clip time, in order. The last may be endless
    is_shortened: bool = False  # whether they leave out some of the clip
    seen_outside: bool = False  # whether the clip goes whole because a model was given more than the intervals


class RecordingOpener:
    """Opens clips' recordings, each once. Indexing a long one can be cancelled by way of `progress`."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._recordings = progress, RecordingCache()

    def open(self, clip: Clip, position: int) -> Recording:
        """Returns the recording of a clip's view. Raises FileError if it is missing or cannot be read."""
        view = clip.views[position]
        if view.path is None:
            raise FileError(Path(parse_path(view.named).name), "the file was not found.")
        return self._recordings.open(view.path, progress_ticker(self._progress, f"Reading {view.path.name}"), view.rate)

    def readable(self, clip: Clip) -> dict[int, Recording]:
        """Returns those of a clip's recordings that can be read, by the view's position."""
        recordings = {}
        for position in range(len(clip.views)):
            with suppress(FileError):
                recordings[position] = self.open(clip, position)
        return recordings


def length_of(clip: Clip, recordings: Mapping[int, Recording]) -> float:
    """Returns a clip's length in seconds, which is infinite where neither the clip nor a recording of it tells."""
    ends = [clip.views[position].offset + recording.duration for position, recording in recordings.items()]
    return clip.duration or max(ends, default=math.inf)


def is_cut_to(question: Question, length: float) -> bool:
    """Returns whether a clip of this length is the question's interval, whose times are those of a longer video."""
    return question.end is not None and abs(question.end - (question.start or 0.0) - length) <= _SAME_LENGTH


def stretches_for(study: Study, rows: Sequence[int], opener: RecordingOpener, whole_clips: bool) -> list[ClipStretches]:
    """Returns the stretches of each clip that these questions are about.

    A clip is cut to its questions' intervals and timed notes, unless they or their answers need all of it.
    """
    by_clip = defaultdict(list)
    for row, stored in questions.load(study.db, rows).items():
        if stored.clip:
            by_clip[stored.clip].append((row, stored.question))
    planned = []
    for row, asked in by_clip.items():
        clip = clip_for(clips.load(study, row), {question.id for _, question in asked})
        stretches = ClipStretches(clip, [(0.0, clip.duration or math.inf)])
        if not whole_clips and all(question.interval(math.inf) for _, question in asked):
            stretches = _shortened(study, stretches, dict(asked), opener.readable(clip))
        cut = Cut.of(clip.fields)
        if cut.is_shortened(clip):  # a part of a part
            spans = overlaps(stretches.spans, cut.spans or ())
            stretches = ClipStretches(clip, spans, is_shortened=True)
        planned.append(stretches)
    return planned


def overlaps(spans: Iterable[Span], stretches: Sequence[Sequence[float]]) -> list[Span]:
    """Returns the parts of the spans that lie in the stretches."""
    return [
        (max(start, first), min(end, last))
        for start, end in spans
        for first, last in stretches
        if start < last and first < end
    ]


def _shortened(
    study: Study, whole: ClipStretches, asked: Mapping[int, Question], recordings: Mapping[int, Recording]
) -> ClipStretches:
    """Returns the intervals and timed notes with their context, or `whole` if nothing can be left out."""
    clip, length = whole.clip, length_of(whole.clip, recordings)
    if any(is_cut_to(question, length) for question in asked.values()):
        return whole
    reader = AnswerReader(study.db, list(asked))
    answers = [answer for run in study.catalog.runs for answer in (*reader.answers(run), *reader.tries(run))]
    review_edits = [
        *(edit for row in asked for edit in reader.question_edits(row)),
        *(edit for answer in answers for edit in answer.review_edits),
    ]
    intervals = filter(None, (question.interval(length) for question in asked.values()))
    spans = [(start - CONTEXT, end + CONTEXT) for start, end in intervals]
    spans += [
        (note.span[0] - _AROUND_NOTES, note.span[1] + _AROUND_NOTES) for note in notes_in(review_edits) if note.span
    ]
    spans = joined_spans((_within(start, end, length) for start, end in spans if start < length), LEAST_GAP)
    if spans == [(0.0, length)]:
        return whole
    if any(_saw_outside(answer, clip, recordings, spans) for answer in answers):
        return ClipStretches(clip, whole.spans, seen_outside=True)
    return ClipStretches(clip, spans, is_shortened=True)


def _saw_outside(answer: Answer, clip: Clip, recordings: Mapping[int, Recording], spans: Sequence[Span]) -> bool:
    """Returns whether the model is known to have been given frames, sound or words from outside these stretches."""
    setup = answer.fields.get("setup", {}) if answer.source is None else {}
    if (setup.get("audio") or setup.get("transcript")) and not setup.get("interval_only"):
        return True
    position = answer.view_in(clip)
    if not (position in recordings and (index := recordings[position].index)):
        return False
    if answer.sampling:
        return True
    offset = clip.views[position].offset
    exported = [range(index.frame_at(start - offset), index.frame_at(end - offset - 1e-4) + 1) for start, end in spans]
    in_clip = range(index.frame_at(-offset), index.frame_at((clip.duration or math.inf) - offset - 1e-4) + 1)
    return any(frame in in_clip and not any(frame in frames for frames in exported) for frame in answer.frames or ())


def _within(start: float, end: float, length: float) -> Span:
    """Returns a span inside the clip, stretched to the clip's start or end if it comes near."""
    return 0.0 if start < LEAST_GAP else start, length if end > length - LEAST_GAP else end
