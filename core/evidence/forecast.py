"""Says how long passes will take, going by the passes that the model has made before.

A local model encodes each picture once, and that is most of its work. So a pass that masks a region, which changes
every picture, takes many times as long as one that masks a frame or a word. The two costs are timed apart.
"""

import json
import sqlite3
import statistics
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.inference.backends import backend_of
from cuelens.core.inference.model import Model
from cuelens.core.study import evidence_rows
from cuelens.core.text import count_of, format_duration

from .masking import WHOLE_PICTURE, rectangle
from .records import FrameMask, PassInputs

_ROWS_FOR_TIMING = 20
_RECENT_PASSES = 5  # few, so that the time left soon follows a model that has slowed down
_GUESSED_SECONDS = 1.0  # for each picture of a first answer
_LOCAL_ENCODING_SHARE = 0.9  # of the time of a local model's first answer


class PassForecast(NamedTuple):
    """How much is left to do."""

    passes: int  # that will be made for certain
    most_passes: int  # with those that look closer, if anything matters
    seconds_each: float  # on average, allowing for passes that are made at once
    is_guess: bool  # whether the study has no timing of this model to go by

    @property
    def most_seconds(self) -> float:
        return self.most_passes * self.seconds_each

    @property
    def words(self) -> str:
        if not self.most_passes:
            return "Every pass is stored already."
        count = count_of(self.most_passes, "pass", "passes")
        least, duration = format_duration(self.passes * self.seconds_each), format_duration(self.most_seconds)
        if self.passes < self.most_passes:
            count = f"{self.passes} to {count}"
            duration = f"{least} to {duration}" if self.passes and least != duration else duration
        doubt = " That is a guess, as this model has not been timed." if self.is_guess else ""
        return f"{count} to make, in about {duration}.{doubt}"


class PassWork(NamedTuple):
    """What one pass gives a model to do."""

    parts: int  # its pictures, and one for the prompt
    new_pictures: int  # those that no earlier pass had


class PassSpeed(NamedTuple):
    """The seconds that a model takes for the two kinds of work."""

    for_part: float
    for_new_picture: float
    is_guess: bool = False  # whether the study has no timing of the model to go by

    def seconds(self, work: PassWork) -> float:
        return work.parts * self.for_part + work.new_pictures * self.for_new_picture


def pass_works(passes: Sequence[PassInputs], earlier: Sequence[PassInputs]) -> list[PassWork]:
    """Returns the work of each of these passes, when they are made in order after the earlier ones."""
    return list(_works(map(_pictures_in, [*earlier, *passes])))[len(earlier) :]


def expected_speed(db: sqlite3.Connection, model: Model, own_answer: Answer | None, pictures: int) -> PassSpeed:
    """Returns the speed of the model's recent passes, or else that which its answer's time implies, or else a guess.

    `own_answer` is one that this model gave on so many pictures, if there is one. A server may cache nothing.
    """
    if timed := _timed_speed(db, model):
        return timed
    answered = own_answer.fields.get("seconds") if own_answer and own_answer.source is None else None
    seconds = _GUESSED_SECONDS * (1 + pictures) if answered is None else float(answered)
    encoding = _LOCAL_ENCODING_SHARE * seconds if backend_of(model).is_local and pictures else 0.0
    return PassSpeed((seconds - encoding) / (1 + pictures), encoding / max(pictures, 1), answered is None)


def _timed_speed(db: sqlite3.Connection, model: Model) -> PassSpeed | None:
    """Returns the speed of the model's recent passes, or None if the study has none."""
    timings: list[tuple[PassWork, float]] = []
    for record in reversed(evidence_rows.newest_records(db, _ROWS_FOR_TIMING)):
        timed_model, timed = _timings_in(record)
        if timed_model == model.as_dict():
            timings += timed
    if not timings:
        return None
    # A pass without pictures is mostly the cost of any call, which says little about the others.
    timings = [(work, seconds) for work, seconds in timings if work.parts > 1] or timings
    light = [seconds / work.parts for work, seconds in timings if not work.new_pictures][-_RECENT_PASSES:]
    heavy = [(work, seconds) for work, seconds in timings if work.new_pictures][-_RECENT_PASSES:]
    for_part = statistics.median(light) if light else min(seconds / work.parts for work, seconds in heavy)
    new_pictures = sum(work.new_pictures for work, _ in heavy)
    beyond_reading = sum(seconds - work.parts * for_part for work, seconds in heavy)
    return PassSpeed(for_part, max(beyond_reading, 0.0) / max(new_pictures, 1))


@lru_cache(maxsize=2 * _ROWS_FOR_TIMING)
def _timings_in(record: str) -> tuple[dict[str, Any], list[tuple[PassWork, float]]]:
    """Returns a stored row's model, and each pass's work and seconds. Every forecast reads the same few rows."""
    values = json.loads(record)
    replies = [made["reply"] for made in values["passes"]]
    works = _works(reply["pictures"] for reply in replies)
    return values["setup"]["model"], list(zip(works, (reply["seconds"] for reply in replies), strict=True))


def _works(pictures_by_pass: Iterable[Sequence[Hashable]]) -> Iterator[PassWork]:
    known: set[Hashable] = set()
    for pictures in pictures_by_pass:
        yield PassWork(1 + len(pictures), len(set(pictures) - known))
        known.update(pictures)


def _pictures_in(inputs: PassInputs) -> list[Hashable]:
    """Returns a value for each picture of a pass, which is equal for pictures that will be the same."""
    frames, blank = inputs.recipe.frames, FrameMask((rectangle(WHOLE_PICTURE),))
    masks = inputs.masks or [FrameMask()] * len(frames)
    pictures: list[Hashable] = [
        blank if mask == blank else (frame, mask) for frame, mask in zip(frames, masks, strict=True)
    ]
    return pictures if inputs.blank_before is None else [*pictures, blank]
