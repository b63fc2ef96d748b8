"""Goes through clips and gets each one's entry in a search index, from the cache or by building it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.faults import error_message
from cuelens.core.records import Clip
from cuelens.core.study import Study, clips, questions
from cuelens.core.study.clips import FIRST_CLIP_ENTRY
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.workers.progress import ProgressReporter

Part = TypeVar("Part")
_CLIPS_PER_STEP = 50  # of those that are only looked up


class Unsearchable(CueLensError):
    """One clip cannot be searched, and the message says why. The others may be fine."""


@dataclass(frozen=True)
class IndexEntry(Generic[Part]):
    """What an index has of one clip: a part for each camera, or for each person."""

    parts: Sequence[Part]
    problem: str = ""  # why some or all of the clip is missing from it


class SearchIndex(ABC, Generic[Part]):
    """A cache of what a search compares. Its methods raise Unsearchable for a clip that has nothing to compare."""

    @abstractmethod
    def cached(self, clip: Clip) -> IndexEntry[Part] | None:
        """Returns a clip's entry, or None if some of it is still to be built."""

    @abstractmethod
    def work_left(self, clip: Clip) -> int:
        """Estimates how many units of work the clip's entry still needs."""

    @abstractmethod
    def build(self, clip: Clip) -> Generator[int, None, IndexEntry[Part]]:
        """Builds what is missing, yields the units that each step did, and returns the entry."""

    def prepare(self) -> None:
        """Does whatever must come before the first `build`, and should not count towards the time left."""


class ListedClips(NamedTuple):
    """The clips of some entries of the list."""

    questions: dict[int, list[StoredQuestion]]  # the listed questions of each clip, by its row
    without_clip: int  # questions


def listed_clips(study: Study, entries: Sequence[int]) -> ListedClips:
    """Groups entries of the list, which are questions or clips without any, by their clips."""
    by_clip: dict[int, list[StoredQuestion]] = {}
    with study.reading():
        listed = questions.load(study.db, [entry for entry in entries if entry < FIRST_CLIP_ENTRY])
        for _, stored in sorted(listed.items()):
            if stored.clip is not None:
                by_clip.setdefault(stored.clip, []).append(stored)
        for row in (entry - FIRST_CLIP_ENTRY for entry in entries if entry > FIRST_CLIP_ENTRY):
            if clips.exist(study, row):
                by_clip.setdefault(row, [])
    return ListedClips(by_clip, sum(stored.clip is None for stored in listed.values()))


def index_entries(
    study: Study, index: SearchIndex[Part], rows: Sequence[int], reporter: ProgressReporter, *, builds: bool
) -> Iterator[tuple[Clip, IndexEntry[Part] | None] | None]:
    """Yields each clip with its entry, those in the cache first. It yields None wherever other work may come between.

    The entry of a clip that cannot be searched has only its problem. Without `builds`, a missing entry is None.
    """
    waiting: list[tuple[Clip, int]] = []
    for position, row in enumerate(rows):
        if reporter.cancelled():
            raise Cancelled
        if position % _CLIPS_PER_STEP == 0:
            reporter.status(f"Reading the index: {position:,} of {len(rows):,} clips")
            yield None
        with study.reading():
            clip = clips.load(study, row)
        try:
            if (entry := index.cached(clip)) is None and builds:
                waiting.append((clip, max(index.work_left(clip), 1)))
                continue
        except Unsearchable as error:
            entry = IndexEntry((), error_message(error))
        yield clip, entry
    if waiting:
        index.prepare()
    done, total = 0, sum(work for _, work in waiting)
    for position, (clip, work) in enumerate(waiting):
        if not position:
            reporter.progress(0, total)
        reporter.status(f"Indexing {clip.name}, clip {position + 1:,} of {len(waiting):,}")
        steps, clip_done = index.build(clip), 0
        try:
            while not reporter.cancelled():
                clip_done += (units := next(steps))
                if units:
                    reporter.progress(done + min(clip_done, work), total)
                yield None
            raise Cancelled
        except StopIteration as finished:
            entry = finished.value
        except Unsearchable as error:
            entry = IndexEntry((), error_message(error))
        finally:
            steps.close()
        done += work
        if clip_done < work:
            reporter.progress(done, total)
        yield clip, entry
        yield None
