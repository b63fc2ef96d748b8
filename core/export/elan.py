"""Exports clips' speakers, spans and notes as ELAN files, one for each clip, which link to the clip's own videos."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from cuelens.core.clips.loading import OpenedClip, open_clip
from cuelens.core.errors import CueLensError
from cuelens.core.folders import absolute, atomic_write
from cuelens.core.locations import without_locations
from cuelens.core.media.recording import RecordingCache
from cuelens.core.merge.redaction import public_run_names
from cuelens.core.records import Clip, Edit
from cuelens.core.review.notes import Note, notes_in
from cuelens.core.study import Study, clips, questions, tiers
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of
from cuelens.core.tracks.contents import spans_in_track
from cuelens.core.tracks.of_question import clip_for, question_of
from cuelens.core.tracks.readers.elan_writing import LinkedMedia, TierToWrite, document
from cuelens.core.tracks.signals import Span, by_lane
from cuelens.core.tracks.turns import turns_within

from .output import Progress, file_stem, progress_ticker

_Notes = list[tuple[StoredQuestion, Note]]


def describe_elan(study: Study, rows: Sequence[int]) -> list[str]:
    """Says what the export would hold. It opens no file."""
    with study.reading():
        notes = _notes_by_clip(study, rows)
        spans = sum(len(spans) for clip, spans in tiers.spans_by_clip(study.db).items() if clip in notes)
    several = f"A folder of this name gets a file for each of {len(notes):,} clips, with"
    files = "The file holds" if len(notes) == 1 else several
    reviews = f"{count_of(spans, 'span')} on reviewers' tiers and {count_of(sum(map(len, notes.values())), 'note')}"
    return [
        f"{files} the speakers and their words, the spans of the tracks, {reviews}.",
        "It links to your videos by their paths, and copies none.",
        "It leaves out questions, answers, verdicts, tags, signals and reviewers' names.",
    ]


def write_elan(study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None) -> list[str]:
    """Writes `out` for one clip. Several clips get a new folder of that name. Returns what the user must know."""
    out, recordings = absolute(out), RecordingCache()
    with study.reading():
        notes = _notes_by_clip(study, rows)
        run_names = public_run_names(study.catalog.runs)
        drawn = tiers.spans_by_clip(study.db)
        asked = {study.catalog.keys_by_row[row][1] for row in rows}
        chosen = [clip_for(clips.load(study, row), asked) for row in notes]

    def write(clip: Clip, path: Path, words: str) -> list[str]:
        opened = open_clip(clip, recordings, progress_ticker(progress, words))
        reviews = [*drawn.get(clip.row, ()), *_note_spans(notes[clip.row], run_names, opened.duration)]
        return _write_clip(clip, opened, reviews, path)

    if len(chosen) == 1:
        return write(chosen[0], out, f"Writing {out.name}")
    folder, warnings = _free_path(out.parent, out.stem, ""), []
    folder.mkdir()
    try:
        for number, clip in enumerate(chosen, 1):
            path = _free_path(folder, file_stem(clip.name), out.suffix)
            warnings += write(clip, path, f"Clip {number:,} of {len(chosen):,}")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return [f"Wrote a file for each of {len(chosen):,} clips into {folder}.", *dict.fromkeys(warnings)]


def _notes_by_clip(study: Study, rows: Sequence[int]) -> dict[int, _Notes]:
    """Returns, for every clip of these questions, the notes on them and on their answers."""
    reader = AnswerReader(study.db, rows)
    review_edits = defaultdict[int, list[Edit]](list)
    for run in study.catalog.runs:
        for answer in reader.answers(run):
            review_edits[answer.question] += answer.review_edits
    by_clip: dict[int, _Notes] = {}
    for row, stored in questions.load(study.db, rows).items():
        if stored.clip:
            notes = notes_in([*reader.question_edits(row), *review_edits[row]])
            by_clip.setdefault(stored.clip, []).extend((stored, note) for note in notes)
    if not by_clip:
        raise CueLensError("None of these questions has a clip, so there is nothing for ELAN to show.")
    return by_clip


def _note_spans(notes: _Notes, run_names: dict[str, str], duration: float) -> Iterator[Span]:
    """A note without a time spans its question's interval, or else the clip, on a tier that says so."""
    for stored, note in notes:
        question, run = stored.question, run_names.get(note.run or "", "")
        start, end = note.span or question.interval(duration or math.inf) or (0.0, duration)
        tier = f"{'Notes' if note.span else 'Untimed notes'} on {question.id}"
        yield Span(tier, start, end if math.isfinite(end) else start, note.text, run=run)


def _write_clip(clip: Clip, opened: OpenedClip, reviews: Sequence[Span], path: Path) -> list[str]:
    """Writes one clip's file, and returns warnings."""
    end = clip.duration or math.inf
    in_clip = [_cut(tier, 0.0, end) for tier in _tiers_of(opened, reviews, end)]
    first_start = min((span.start for tier in in_clip for span in tier.spans), default=math.inf)
    zero, media, warnings = _linked(clip, first_start)
    if first_start < zero:
        warnings.append(f"{path.name} leaves out what comes before the video starts, at {zero:g} s.")
    elif zero:
        warnings.append(f"Times in {path.name} count from {zero:g} s of the clip, where a video starts.")
    written = [tier for tier in (_cut(tier, zero, end) for tier in in_clip) if tier.spans]
    with atomic_write(path) as partial:
        partial.write_bytes(document(written, media, path.parent))
    return [*opened.problems, *warnings]


def _tiers_of(opened: OpenedClip, reviews: Sequence[Span], end: float) -> Iterator[TierToWrite]:
    """Yields the speakers, then the spans of the clip's tracks, and then what reviewers have drawn and noted."""
    tracks = opened.tracks
    models = {path: without_locations(label.words) for path, label in tracks.estimates.items()}
    speakers = defaultdict(list)
    for whole, file in tracks.turns_with_files:
        for turn in turns_within([whole], (0.0, end)):
            speakers[turn.speaker, models.get(file.path, "")].append(
                Span(turn.speaker, turn.start, turn.end, turn.text, turn.speaker)
            )
    yield from (TierToWrite(turns, True, annotator) for (_, annotator), turns in speakers.items())
    has_several = len({question_of(track) for track in tracks.loaded if spans_in_track(track)} - {None}) > 1
    for track in tracks.loaded:
        found, question = spans_in_track(track), has_several and question_of(track)
        found = [replace(span, tier=f"{span.tier} for {question}") for span in found] if question else found
        lanes = by_lane(found).values()
        yield from (TierToWrite(spans, annotator=models.get(track.file.path, "")) for spans in lanes)
    yield from map(TierToWrite, by_lane(reviews).values())


def _cut(tier: TierToWrite, start: float, end: float) -> TierToWrite:
    """Returns what a tier has between two times, on a clock that starts at the first."""
    inside: Iterable[Span] = (span for span in tier.spans if span.overlaps(start, end))
    cut = [replace(span, start=max(span.start, start), end=min(span.end, end)).shifted(-start) for span in inside]
    return tier._replace(spans=cut)


def _linked(clip: Clip, first_start: float) -> tuple[float, list[LinkedMedia], list[str]]:
    """Returns the clip time at which ELAN's clock starts, the files that it can play, and warnings about the others.

    ELAN cannot start a file later than its own clock. So that starts with the latest camera, unless this would lose an
    annotation: such a camera is not linked, if there is another.
    """
    files = [(view.path, view.offset) for view in clip.views if view.path and view.path.is_file()]
    offsets = [max(offset, 0.0) for _, offset in files]
    zero = max((offset for offset in offsets if offset <= first_start), default=min(offsets, default=0.0))
    warnings = [
        f"{path.name} is not linked, since it starts after the first annotation of {clip.name}."
        for path, offset in files
        if offset > zero
    ]
    warnings += [
        f"{view.path.name} is not linked, since ELAN cannot play a folder of frames."
        for view in clip.views
        if view.path and view.path.is_dir()
    ]
    return zero, [LinkedMedia(path, zero - offset) for path, offset in files if offset <= zero], warnings


def _free_path(folder: Path, stem: str, ending: str) -> Path:
    names = (f"{stem}{ending}" if number == 1 else f"{stem}-{number}{ending}" for number in count(1))
    return next(path for name in names if not (path := folder / name).exists())
