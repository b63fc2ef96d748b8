"""What a measure is: some named fields, and a function that works them out for a clip or for all questions."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, cast

from cuelens.core.records import Question
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

if TYPE_CHECKING:
    from .subject import ClipSubject

T = TypeVar("T")
Values: TypeAlias = Mapping[str, float | int | str | None]  # by field. None, or leaving a field out, makes it blank
# Work that yields the share of it that is done, at least once a second, and returns its result. The job lets quick
# tasks in, and is cancelled, only where it yields.
Work: TypeAlias = Generator[float, None, T]


class MeasuredField(NamedTuple):
    """One field that a measure fills."""

    name: str  # it starts with "clip_", or for a measure of questions with "question_"
    title: str  # a word or two for the window, such as "Cuts"
    unit: str  # what follows a value, such as "s". It may be empty
    meaning: str  # a sentence


class MeasureTools(NamedTuple):
    """What a measure may use."""

    workers: WorkerPool  # for running models
    reporter: ProgressReporter


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What measures of clips and of questions have in common."""

    name: str
    title: str  # of its batch, such as "Text on screen"
    fields: tuple[MeasuredField, ...]
    version: int = 1  # raise it when the values would differ, so that studies are measured again
    needs_models: bool = False  # such a measure has a batch of its own, which comes after the others
    is_installed: Callable[[], bool] = lambda: True  # it is asked often, so it must be quick
    download_size: Callable[[Path], int] = lambda _: 0  # the bytes that it would download first, for this study


@dataclass(frozen=True, kw_only=True)
class ClipMeasure(Measure):
    """A measure of one clip at a time.

    If its function raises CueLensError, its fields are blank for that clip and the message is stored as the cause.
    ModelUnavailable instead stops the batch, and stores nothing.
    """

    measure: Callable[["ClipSubject", MeasureTools], Work[Values]]
    uses_tracks: bool = False  # whether a change to the clip's tracks undoes it
    # Whether it has values for each question's interval, under keys from `track_fields.at_interval`. It is made only of
    # clips with signals or spans, and names its fields after those.
    by_interval: bool = False
    # Starts reading in the background. A measure that has this is made after a clip's others, which it overlaps.
    prefetch: Callable[["ClipSubject"], object] | None = None


@dataclass(frozen=True, kw_only=True)
class QuestionMeasure(Measure):
    """A measure of all of a study's questions together. Its function returns values for each of them, in order.

    It must look only at a question's text and options. It is given one question for each wording, and is run again when
    the study has a wording that it has not seen.
    """

    measure: Callable[[Sequence[Question], MeasureTools], Work[Sequence[Values]]]


def within(work: Work[T], start: float, end: float) -> Work[T]:
    """Runs work that is the stretch from `start` to `end` of a larger one, and yields the share of that."""
    with closing(work):
        while True:
            try:
                yield start + next(work) * (end - start)
            except StopIteration as stop:
                return cast("T", stop.value)


def finished(work: Work[T]) -> T:
    """Runs work to its end, and returns its result."""
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return cast("T", stop.value)
