"""From a setup and a question to exactly what the model will be given."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.formats.sampling import Sampling
from cuelens.core.media.audio import has_sound
from cuelens.core.media.coverage import NotRecorded, Span, check_interval, recorded_part, recorded_span
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.media.index import FrameIndex
from cuelens.core.records import Clip, Question, Shown, TrackFile
from cuelens.core.study.cuts import Cut
from cuelens.core.tracks.boxes import BoxTrack, on_picture
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.discovery import track_files_of
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.workers.errors import MissingInput

from . import prompts
from .message import Region
from .pictures import PictureRecipe, frame_index_of
from .pose_inset import Bone, bones_at
from .setup import Setup

_CROP_MARGIN = 0.12
_OVERRUN = 1.25  # times its video's length, beyond which a pose cannot be at that video's rate
_TICKS = 1000  # a second, in the times of frames that go as one video
_BY_PLACE = re.compile(r"\b(?:none|all|both|neither|any) of (?:the (?:above|below)|these)\b|以上", re.I)
_BY_LETTER = re.compile(r"^(?i:both |either |neither |options? )?[A-H],? (?:and|or|nor|&) [A-H]\.?$")
T = TypeVar("T")


class SoundSpan(NamedTuple):
    path: Path
    start: float  # on the file's own clock
    seconds: float


class InputPlan(NamedTuple):
    prompt: str
    shown: Shown
    video: Path | None
    recipe: PictureRecipe
    timing: dict[str, Any] | None  # of the frames, as `Message.video` takes it, if they go as one video
    sound: SoundSpan | None


def plan_inputs(setup: Setup, question: Question, clip: Clip | None, benchmark: str = "") -> InputPlan:
    try:
        return _Planner(setup.normalised, question, clip).plan(benchmark)
    except FileError as error:
        raise MissingInput(str(error)) from error
    except NotRecorded as error:
        raise MissingInput(f"{question.key} {error}") from error


class _Planner:
    def __init__(self, setup: Setup, question: Question, clip: Clip | None) -> None:
        self._setup, self._question, self._clip = setup, question, clip

    def plan(self, benchmark: str) -> InputPlan:
        setup, question = self._setup, self._question
        order = self._options_order() if setup.shuffle_options else ()
        template = setup.prompt or prompts.template_for(question, benchmark)
        takes_clip = (setup.frames and not setup.picked) or setup.audio or setup.transcript
        if takes_clip and not setup.interval_only and self._clip and Cut.of(self._clip.fields).is_shortened(self._clip):
            raise MissingInput(f"This part holds only the interval of {question.key}'s clip. Ask on its interval.")
        if setup.frames or setup.audio:
            check_interval(question, self._footage, self._span, "{interval}" in template)
        recipe = self._recipe() if setup.frames else PictureRecipe()
        context = {
            "title": self._title() if setup.title else None,
            "transcript": self._transcript() if setup.transcript else None,
            "box": "" if setup.focus == "box" else None,
            "pose": "" if setup.pose else None,
        }
        prompt = prompts.fill_template(template, question, order)
        given = {name: text for name, text in context.items() if text is not None}
        return InputPlan(
            prompts.with_context(prompt, given, bool(setup.thinking)),
            Shown(order, setup.mirrored, setup.order == "reversed"),
            self._video if setup.frames else None,
            recipe,
            self._timing(recipe.frames) if setup.as_video else None,
            self._sound() if setup.audio else None,
        )

    def _options_order(self) -> tuple[str, ...]:
        """An option such as "none of the above" stays where it is."""
        options = self._question.options
        free = [key for key, text in options if not _BY_PLACE.search(text)]
        if len(free) < 2 or any(_BY_LETTER.search(text) for _, text in options):
            raise self._lacks("options that can change places")
        moved = dict(zip(free, self._shuffled(free), strict=True))
        return tuple(moved.get(key, key) for key, _ in options)

    def _recipe(self) -> PictureRecipe:
        setup, offset = self._setup, self._offset
        start, end = self._span
        frames = setup.picked or Sampling(setup.sampling, setup.frames).between(
            self._index, start - offset, end - offset
        )
        if not 0 <= min(frames) <= max(frames) < len(self._index.times):
            raise FileError(
                self._video, f"it has frames 0 to {len(self._index.times) - 1}, not {max(frames, key=abs)}."
            )
        frames = {"forward": frames, "reversed": frames[::-1], "shuffled": self._shuffled(frames)}[setup.order]
        times = [float(self._index.times[frame]) + offset + 1e-4 for frame in frames]
        regions = self._regions(times) if setup.focus else ()
        poses = self._poses(times) if setup.pose else ()
        if setup.focus == "crop":
            return PictureRecipe(frames, setup.mirrored, setup.region or _around(regions), poses=poses)
        return PictureRecipe(frames, setup.mirrored, boxes=regions, poses=poses)

    def _timing(self, frames: Sequence[int]) -> dict[str, Any]:
        """On the clip's clock, which the question's times are on. A file's own frame rate may vary."""
        ticks = [round(max(self._footage.time_of(frame), 0) * _TICKS) for frame in frames]
        return {"frames": ticks, "rate": _TICKS, "duration": max(self._span[1], max(ticks) / _TICKS)}

    def _regions(self, times: list[float]) -> tuple[Region | None, ...]:
        number = self._setup.person
        if number is None:
            return (self._setup.region,) * len(times)
        people = on_picture(self._tracks.boxes, self._index.orientation)
        if number >= len(people) or not people[number].is_in(self._setup.view, 0):
            raise self._lacks(f"boxes for person {number + 1} in this view")
        regions = tuple(_region(people[number], time) for time in times)
        if not any(regions):
            raise self._lacks(f"frame among these with person {number + 1} in it")
        return regions

    def _poses(self, times: list[float]) -> tuple[tuple[Bone, ...], ...]:
        person = self._tracks.subject
        if person:
            self._check_aligned(person, self._tracks.people_from[self._tracks.people.index(person)])
        if not (poses := bones_at(person, times) if person else ()):
            raise self._lacks("body pose at these frames")
        return poses

    def _check_aligned(self, person: PoseTrack, file: TrackFile) -> None:
        """A pose from another moment would contradict the picture that it is drawn on."""
        if not file.verified:
            guess, way = "where it starts", "Confirm or slide it in the window, or give its offset in the clips table"
        elif person.rate_is_guessed or not person.timed or self._outlasts_its_take(person, file):
            guess, way = "its rate", "Set the rate in Tracks (T), or save the pose with its times"
        else:
            return
        raise MissingInput(f"{self._question.key} has the pose {file.path.name}, but {guess} is a guess. {way}.")

    def _outlasts_its_take(self, person: PoseTrack, file: TrackFile) -> bool:
        """Ego-Exo4D's files state no rate. Those that count 60 frames a second run twice as long as their video."""
        if file.path.suffix.lower() != ".json" or file.settings.get("rate") or abs(file.offset - self._offset) > 1:
            return False
        return float(person.times[-1]) - file.offset > _OVERRUN * self._index.duration

    def _title(self) -> str:
        if not (title := prompts.title_of(self._question, self._clip)):
            raise self._lacks("title")
        return title

    def _transcript(self) -> str:
        question, fields = self._question, self._clip.fields if self._clip else {}
        interval = question.interval(np.inf) if self._setup.interval_only else None
        start, end = interval or (-np.inf, np.inf)
        turns = [turn for turn in self._tracks.turns if turn.text and turn.end > start and turn.start < end]
        lines = [f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text for turn in turns]
        untimed = None if interval else fields.get("transcript")  # it cannot be cut to the interval
        if not (text := "\n".join(lines) or untimed or question.fields.get("utterance")):
            raise self._lacks("transcript of its interval" if interval else "transcript")
        return str(text)

    def _sound(self) -> SoundSpan:
        if not has_sound(self._video):
            raise self._lacks("sound in this view")
        start, end = self._span
        return SoundSpan(self._video, self._index.origin - self._offset + start, end - start)

    def _shuffled(self, items: Sequence[T]) -> tuple[T, ...]:
        """The same way each time for one question, and with every item moved."""
        chance, order = random.Random(self._question.id), list(range(len(items)))
        while len(order) > 1 and any(at == place for at, place in enumerate(order)):
            chance.shuffle(order)
        return tuple(items[at] for at in order)

    @cached_property
    def _video(self) -> Path:
        if self._clip is None or not self._clip.views:
            raise MissingInput(f"{self._question.key} has no video. Ask without one.")
        if self._setup.view >= len(self._clip.views):
            raise self._lacks(f"view {self._setup.view + 1}")
        view = self._clip.views[self._setup.view]
        if view.path is None:
            raise MissingInput(f"{view.named}: the video was not found. Locate it, or ask with no video.")
        return view.path

    @cached_property
    def _index(self) -> FrameIndex:
        return frame_index_of(self._video)

    @property
    def _offset(self) -> float:
        return self._clip.views[self._setup.view].offset if self._video and self._clip else 0

    @property
    def _footage(self) -> Footage:
        return Footage(self._video, self._index, self._offset)

    @cached_property
    def _span(self) -> Span:
        footage = self._footage
        assert self._clip  # or there would be no footage
        if self._setup.picked and not self._setup.audio:
            return recorded_part(self._clip, footage)
        return recorded_span(self._question, self._clip, footage, self._setup.interval_only)

    @cached_property
    def _tracks(self) -> ClipTracks:
        """Speech whose alignment is a guess is left out, since it would put the wrong speakers to the words."""
        clip = self._clip
        if clip is None:
            return ClipTracks()
        guessed = {
            (file.kind, file.path) for file in track_files_of(clip) if file.kind == "speech" and not file.verified
        }
        first = next((path for at in cameras_of(clip) if (path := clip.views[at].path)), None)
        frame_times = frame_index_of(first).times if first and self._setup.frames else None
        return load_tracks(replace(clip, detached=clip.detached | guessed), frame_times)

    def _lacks(self, what: str) -> MissingInput:
        return MissingInput(f"{self._question.key} has no {what}.")


def _region(person: BoxTrack, time: float) -> Region | None:
    """Their body, or else their face."""
    if not (boxes := person.known_at(time)):
        return None
    left, top, right, bottom = np.clip(boxes[-1], 0, 1).round(4).tolist()
    return left, top, right, bottom


def _around(regions: Sequence[Region | None]) -> Region:
    """One crop for all frames, so that movement still shows."""
    known = np.array([region for region in regions if region])
    low, high = known[:, :2].min(axis=0), known[:, 2:].max(axis=0)
    margin = _CROP_MARGIN * (high - low)
    left, top, right, bottom = np.clip([*low - margin, *high + margin], 0, 1).round(4).tolist()
    return left, top, right, bottom
