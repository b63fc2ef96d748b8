"""Has a model describe each person's crop over time, and keeps its words as a track of spans.

This is how HumanVBench's annotations of expression and appearance were made. The lane bears the model's name.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cuelens.core.clips.adding import add_spans
from cuelens.core.clips.loading import open_views
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.estimating.study_clips import clips_to_estimate, listed_entries
from cuelens.core.locations import without_locations
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.media.orientation import Picture
from cuelens.core.records import Clip, Finish
from cuelens.core.study import Study, clips
from cuelens.core.text import count_of, replace_surrogates
from cuelens.core.tracks import given
from cuelens.core.tracks.boxes import BoxTrack, on_picture
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.descriptions import CROPS, crop_key
from cuelens.core.tracks.kinds.spans import SpanTiers
from cuelens.core.tracks.signals import Span
from cuelens.core.workers.errors import MissingInput, ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .backends import describe_model
from .message import Message
from .model import Model
from .pictures import RECORDINGS, PictureRecipe, render_pictures
from .prompts import stock_wording
from .runner import ModelRunner
from .setup import Setup

CROP_CHOICES = ("face", "person")
_FRAMES = 4  # for each description
_SHORTEST = 0.3  # seconds; a shorter sight of someone is not described


@dataclass(frozen=True)
class DescriptionRequest:
    """What is to be described, and by which model."""

    model: Model
    crop: str = CROP_CHOICES[0]
    seconds: float = 3.0  # about how long each described stretch is
    prompt: str | None = None  # None is the stock one for the crop

    def __post_init__(self) -> None:
        Setup(self.model, prompt=self.prompt)  # raises if the model has no name, or the prompt is empty
        if self.crop not in CROP_CHOICES:
            raise CueLensError(f'There is no crop "{self.crop}". Use one of: {", ".join(CROP_CHOICES)}.')
        if not (isinstance(self.seconds, int | float) and _SHORTEST <= self.seconds < math.inf):
            raise CueLensError(f"A described stretch cannot last {self.seconds!r} seconds. Give {_SHORTEST} or more.")

    @property
    def tier(self) -> str:
        return f"{self.crop.capitalize()}, described by {without_locations(describe_model(self.model).short_name)}"


class StoredDescriptions(NamedTuple):
    """Says that one person's descriptions have been added to a clip."""

    clip: int
    rows: list[dict[str, Any]]  # for the command to print


class _DescribedStretch(NamedTuple):
    start: float
    end: float
    times: list[float]  # of the frames that are shown
    boxes: list[tuple[float, float, float, float]]  # in each of them


def describe_where(
    study: Study,
    runner: ModelRunner,
    request: DescriptionRequest,
    query: str,
    reporter: ProgressReporter,
    *,
    again: bool,
) -> Iterator[dict[str, Any]]:
    """Describes the people in the clips of a query's questions, and yields a row for each stored description."""
    for stored in describe_clips(study, runner, request, listed_entries(study, query), reporter, again=again):
        yield from stored.rows if stored else ()


def describe_clips(
    study: Study,
    runner: ModelRunner,
    request: DescriptionRequest,
    entries: Sequence[int],
    reporter: ProgressReporter,
    *,
    again: bool = False,
) -> Iterator[StoredDescriptions | None]:
    """Describes the people in the clips of these entries of the list, and yields after each description.

    A clip in which this model has described everyone is skipped, unless `again` is set. If one of several clips cannot
    be done, that costs a warning.
    """
    study.check_writable()
    targets, skipped, failed = clips_to_estimate(study, entries), 0, 0
    for done, target in enumerate(targets):
        reporter.progress(done, len(targets))
        with study.reading():
            clip = clips.load(study, target.clip)
        try:
            if people := _to_describe(clip, request, again):
                yield from _describe_clip(study, runner, request, clip, people, reporter)
            skipped += not people
        except (MissingInput, FileError) as error:
            failed += 1
            if len(targets) == 1:
                raise
            reporter.warn(str(error))
    reporter.progress(len(targets), len(targets))
    if skipped:
        reporter.warn(f"Skipped {count_of(skipped, 'clip')} that had these descriptions already.")
    if failed == len(targets):
        raise CueLensError("No clip could be described." if targets else "There is no clip to describe.")


def _to_describe(
    clip: Clip, request: DescriptionRequest, again: bool
) -> dict[str, tuple[Footage, list[_DescribedStretch]]]:
    """Returns each person's video and stretches, or nothing if all are described. Raises MissingInput for nobody."""
    cameras = cameras_of(clip)
    media = open_views(clip, cameras, RECORDINGS)
    if not media.pictures:
        raise MissingInput(f"{clip.name} has no video that can be read. {' '.join(media.problems.values())}".strip())
    tracks, people = load_tracks(clip, media.frame_times), {}
    for view, footage in media.pictures.items():
        end = min(clip.duration or math.inf, footage.end)
        for person, file in zip(on_picture(tracks.boxes, footage.index.orientation), tracks.boxes_from, strict=True):
            is_usable = person.is_in(view, cameras[0]) and file.verified
            if is_usable and (stretches := _stretches(person, request, max(footage.offset, 0.0), end)):
                people[person.label] = footage, stretches
    if not people:
        what = "faces" if request.crop == "face" else "pose"
        raise MissingInput(f"{clip.name} has no track with a {request.crop} in the picture. Estimate its {what} first.")
    described = {
        span.person for track in tracks.of_kind(SpanTiers) for span in track.spans if span.tier == request.tier
    }
    return people if again or not described >= people.keys() else {}


def _stretches(person: BoxTrack, request: DescriptionRequest, first: float, last: float) -> list[_DescribedStretch]:
    """Cuts the time in which the crop is seen into equal stretches, none of which spans an absence."""
    boxes = person.faces if request.crop == "face" else person.bodies
    known = np.isfinite(boxes).all(axis=1)
    seen, stretches = BoxTrack(person.times[known], person.frames[known], boxes[known], boxes[known]), []
    for start, end in ((max(start, first), min(end, last)) for start, end in seen.spans):
        if end - start >= _SHORTEST:
            edges = np.linspace(start, end, max(1, round((end - start) / request.seconds)) + 1).round(3).tolist()
            for since, until in pairwise(edges):
                times = (since + (np.arange(_FRAMES) + 0.5) / _FRAMES * (until - since)).tolist()
                shown = {time: box for time in times if (box := given.region_of(seen, time))}
                stretches.append(_DescribedStretch(since, until, list(shown), list(shown.values())))
    return stretches


def _crops(footage: Footage, stretch: _DescribedStretch, reporter: ProgressReporter) -> list[Picture]:
    """Returns crops that follow the person. They have one size, which some models' processors need."""
    boxes = np.array([given.crop_around([box]) for box in stretch.boxes])
    size = (boxes[:, 2:] - boxes[:, :2]).max(axis=0)
    crops = []
    for time, box in zip(stretch.times, boxes, strict=True):
        corner = np.clip((box[:2] + box[2:] - size) / 2, 0, 1 - size)
        left, top, right, bottom = np.concatenate([corner, corner + size]).tolist()
        recipe = PictureRecipe((footage.frame_at(time),), crop=(left, top, right, bottom))
        crops += render_pictures(footage.path, recipe, reporter.cancelled)
    height, width, _ = np.min([crop.shape for crop in crops], axis=0)  # they are rounded to whole pixels
    return [np.ascontiguousarray(crop[:height, :width]) for crop in crops]


def _describe_clip(
    study: Study,
    runner: ModelRunner,
    request: DescriptionRequest,
    clip: Clip,
    people: dict[str, tuple[Footage, list[_DescribedStretch]]],
    reporter: ProgressReporter,
) -> Iterator[StoredDescriptions | None]:
    """Stores the clip's descriptions after each person, in place of those so far."""
    model, prompt = request.model, request.prompt or stock_wording(f"describe_{request.crop}")
    if not runner.abilities(model, reporter).sees:
        raise ModelUnavailable(f"{describe_model(model).short_name} takes no pictures, so it cannot describe anyone.")
    spans: list[Span] = []
    crops: dict[str, list[float]] = {}
    for person, (footage, stretches) in people.items():
        for stretch in stretches:
            reporter.status(f"Describing {person} from {stretch.start:.1f} s")
            pictures = _crops(footage, stretch, reporter)
            reply = runner.complete_answer(model, Message(prompt, pictures, times=stretch.times), None, reporter)
            words = " ".join(replace_surrogates(reply.response).split())
            words = f"{words}…" if reply.finish is Finish.LENGTH else words or "(no reply)"
            spans.append(Span(request.tier, stretch.start, stretch.end, words, person))
            crops[crop_key(spans[-1])] = [round(stretch.times[0] - stretch.start, 4), *stretch.boxes[0]]
            yield None
        add_spans(study, clip.row, spans, {CROPS: dict(crops)})
        rows = [
            {"clip": clip.name, "person": person, "start": span.start, "end": span.end, "description": span.label}
            for span in spans[-len(stretches) :]
        ]
        yield StoredDescriptions(clip.row, rows)
