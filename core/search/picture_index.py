"""The index of what is seen: a vector for about each second of each of a clip's cameras.

The vectors are cached in chunks, so a long recording resumes where it stopped. A chunk's key has the model, the version
of the file and the stretch of it, so a changed file or another model is indexed anew.
"""

import math
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelens.core.block_file import FileVersion, file_version, is_settled
from cuelens.core.disk_cache import DiskCache
from cuelens.core.embedding.client import embed_captions, embed_pictures
from cuelens.core.embedding.vectors import Vectors
from cuelens.core.errors import Cancelled, CueLensError, FileError
from cuelens.core.faults import error_message
from cuelens.core.media.container import open_container, picture_stream
from cuelens.core.media.footage import cameras_of
from cuelens.core.media.lazy_av import av
from cuelens.core.media.recording import RecordingCache
from cuelens.core.media.video import DamagedFrame, VideoReader
from cuelens.core.records import Clip
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.workers.downloads import absolute_if_folder, check_folder, models_installed, revision_of
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

from .indexing import IndexEntry, SearchIndex, Unsearchable
from .request import HOW_TO_SEARCH

_LAYOUT = 1  # change it with the sampling, or with what a chunk holds
_FEWEST_FRAMES = 4
_EXAMPLE_FRAMES = 16
_FRAMES_PER_CHUNK, _FRAMES_PER_STEP = 32, 8
_PICTURE_BOUNDS = (448, 448)
_SETTLING_PAUSES = [0.1] * 25  # seconds
_cache = DiskCache("search-pictures", ".npz", 4 << 30)  # some 700 hours


@dataclass(frozen=True, eq=False)
class FrameVectors:
    """One camera's stretch of a clip, cut into equal cells, with the vector of the frame in the middle of each."""

    view: int
    start: float  # in clip time, as is `end`
    end: float
    vectors: Vectors  # NaN for a frame that cannot be decoded

    def time_of(self, cell: float) -> float:
        """Returns the clip time at which a cell starts. Half a cell further is its frame."""
        return self.start + cell * (self.end - self.start) / len(self.vectors)


class _Stretch(NamedTuple):
    """What is to be sampled of one video."""

    view: int
    offset: float  # clip time = the file's time + offset
    version: FileVersion
    start: float  # in the file's time, as is `end`
    end: float  # it may lie beyond the file's
    most_frames: int | None
    rate: float | None  # the view's own

    @property
    def path(self) -> Path:
        return Path(self.version[0])

    def frame_count(self, end: float) -> int:
        return min(max(math.ceil(end - self.start - 1e-6), _FEWEST_FRAMES), self.most_frames or 1 << 30)


class _Chunk(NamedTuple):
    """What one file of the cache holds."""

    end: float  # of the whole stretch, in the file's time
    frame_count: int  # likewise of the whole stretch
    vectors: Vectors  # with no columns if none of its frames can be decoded


class PictureIndex(SearchIndex[FrameVectors]):
    """The index of one model. Its unit of work is a frame."""

    def __init__(self, model: str, workers: WorkerPool, reporter: ProgressReporter) -> None:
        self._model, self._workers, self._reporter = absolute_if_folder(model), workers, reporter
        if not models_installed():
            raise ModelUnavailable(HOW_TO_SEARCH)
        check_folder(self._model)
        self._recordings = RecordingCache()

    @cached_property
    def model_version(self) -> object:
        """A token that changes whenever the model's weights may have."""
        if (folder := Path(self._model)).is_dir():
            return [file_version(path) for path in sorted(folder.iterdir()) if path.is_file()]
        if revision_of(self._model) is None:  # it is known once the model has been downloaded
            self.prepare()
        return self._model, revision_of(self._model)

    def prepare(self) -> None:
        self.embed_captions([""])

    def embed_captions(self, captions: list[str]) -> Vectors:
        return embed_captions(captions, self._model, self._workers, self._reporter)

    def cached(self, clip: Clip) -> IndexEntry[FrameVectors] | None:
        stretches, problems = _stretches_of(clip)
        parts = []
        for stretch in stretches:
            if frames := self._cached_frames(stretch):
                parts.append(frames)
            elif problem := self._problem_with(stretch):
                problems.append(problem)
            else:
                return None
        return _entry(clip, parts, problems)

    def work_left(self, clip: Clip) -> int:
        frame_count = 0
        for stretch in _stretches_of(clip)[0]:
            if not self._problem_with(stretch):
                frame_count += stretch.frame_count(min(stretch.end, _stated_duration(stretch.path)))
                frame_count -= sum(len(chunk.vectors) for chunk in self._cached_chunks(stretch) if chunk)
        return frame_count

    def build(self, clip: Clip) -> Generator[int, None, IndexEntry[FrameVectors]]:
        return self._build(clip, *_stretches_of(clip))

    def sample(self, clip: Clip, span: TimeWindow | None, view: int | None) -> Generator[int, None, Vectors]:
        """Returns the vectors of a few frames of a span, from one camera or else from the first that can be read."""
        stretches, problems = _stretches_of(clip, span, _EXAMPLE_FRAMES)
        usable = [stretch for stretch in stretches if not self._problem_with(stretch)] or stretches
        chosen = [stretch for stretch in usable if stretch.view == view] or usable[:1]
        vectors = (yield from self._build(clip, chosen, problems)).parts[0].vectors
        return vectors[np.isfinite(vectors[:, 0])]

    def _build(
        self, clip: Clip, stretches: list[_Stretch], problems: list[str]
    ) -> Generator[int, None, IndexEntry[FrameVectors]]:
        parts = []
        for stretch in stretches:
            try:
                parts.append((yield from self._embed(stretch)))
            except FileError as error:
                problems.append(error.brief)
            except av.FFmpegError as error:
                problems.append(f"{stretch.path.name}: it cannot be read ({error.strerror}).")
            except (Cancelled, CueLensError):  # the model has failed, and would for the other clips too
                raise
            except Exception as error:  # noqa: BLE001 - a fault with one odd video must not cost the others
                problems.append(f"{stretch.path.name}: {error_message(error)}")
        return _entry(clip, parts, problems)

    def _embed(self, stretch: _Stretch) -> Generator[int, None, FrameVectors]:
        """Embeds the chunks that the cache lacks. Raises FileError if the video cannot be read."""
        if cached := self._cached_frames(stretch):
            return cached
        may_cache = self._wait_until_settled(stretch.version)
        index = self._recordings.open(stretch.path, self._reporter.cancelled, stretch.rate).index
        if index is None:
            raise FileError(stretch.path, "the file has no picture.")
        end = min(stretch.end, index.duration)
        if end < stretch.start or stretch.start >= index.duration:
            raise FileError(stretch.path, "the video ends before that part of the clip begins.")
        count = min(stretch.frame_count(end), index.frame_at(end) - index.frame_at(stretch.start) + 1)
        numbers = [
            index.frame_at(stretch.start + (cell + 0.5) * (end - stretch.start) / count) for cell in range(count)
        ]
        chunks = []
        with VideoReader(stretch.path, index=index, cache_bytes=0) as reader:
            for position, first in enumerate(range(0, count, _FRAMES_PER_CHUNK)):
                if (chunk := _cache.load(self._key(stretch, position), _read_chunk)) is None:
                    vectors = yield from self._embed_frames(reader, numbers[first : first + _FRAMES_PER_CHUNK])
                    if file_version(stretch.path) != stretch.version:
                        raise FileError(stretch.path, "the file changed while it was being indexed. Search again.")
                    chunk = _Chunk(end, count, vectors)
                    if may_cache:
                        _cache.store(self._key(stretch, position), partial(_write_chunk, chunk))
                chunks.append(chunk)
                yield 0  # so that a search which stops here has lost nothing
        return _joined(stretch, chunks)

    def _embed_frames(self, reader: VideoReader, numbers: list[int]) -> Generator[int, None, Vectors]:
        by_number: dict[int, Vectors] = {}
        for first in range(0, len(numbers), _FRAMES_PER_STEP):
            step, pictures = numbers[first : first + _FRAMES_PER_STEP], {}
            for number in step:
                with suppress(DamagedFrame):
                    pictures[number] = reader.frame(number, _PICTURE_BOUNDS, self._reporter.cancelled)
            if pictures:
                vectors = embed_pictures(list(pictures.values()), self._model, self._workers, self._reporter)
                by_number.update(zip(pictures, vectors, strict=True))
            yield len(step)
        missing = np.full(max(map(len, by_number.values()), default=0), np.nan)
        # They are rounded as the cache rounds them, so that a search gives the same scores the second time.
        return np.array([by_number.get(number, missing) for number in numbers], np.float16).astype(np.float32)

    def _cached_frames(self, stretch: _Stretch) -> FrameVectors | None:
        chunks = self._cached_chunks(stretch)
        return _joined(stretch, list(filter(None, chunks))) if all(chunks) else None

    def _cached_chunks(self, stretch: _Stretch) -> list[_Chunk | None]:
        """Returns the stretch's chunks, with None for a missing one. Only the first says how many there are."""
        first = _cache.load(self._key(stretch, 0), _read_chunk)
        count = math.ceil(first.frame_count / _FRAMES_PER_CHUNK) if first else 1
        return [first, *(_cache.load(self._key(stretch, position), _read_chunk) for position in range(1, count))]

    def _key(self, stretch: _Stretch, position: int) -> object:
        sampling = stretch.start, stretch.end, stretch.most_frames, *filter(None, [stretch.rate])
        return _LAYOUT, self.model_version, stretch.version, *sampling, position

    def _problem_with(self, stretch: _Stretch) -> str:
        """Returns why a video cannot even be opened, so that no model is loaded for it, or else ""."""
        try:
            _stated_duration(stretch.path)
        except FileError as error:
            return error.brief
        return ""

    def _wait_until_settled(self, version: FileVersion) -> bool:
        """Waits a moment for a file that has just been written, and returns whether its vectors may be cached."""
        for pause in _SETTLING_PAUSES:
            if is_settled(version):
                return True
            if self._reporter.cancelled():
                raise Cancelled
            time.sleep(pause)
        return False


def _stretches_of(
    clip: Clip, span: TimeWindow | None = None, most_frames: int | None = None
) -> tuple[list[_Stretch], list[str]]:
    """Returns what each camera's file has of a span of the clip, or of all of it, and why the others have nothing."""
    start, end = span or (0.0, math.inf)
    end = min(end, math.inf if clip.duration is None else clip.duration)
    stretches, problems = [], []
    for position in cameras_of(clip):
        view = clip.views[position]
        try:
            if view.path is None:
                raise FileError(parse_path(view.named).name, "the video was not found.")
            if end >= view.offset:
                within = round(max(start - view.offset, 0.0), 6), round(end - view.offset, 6)
                stretches.append(
                    _Stretch(position, view.offset, file_version(view.path), *within, most_frames, view.rate)
                )
        except FileError as error:
            problems.append(error.brief)
    return stretches, problems


def _stated_duration(path: Path) -> float:
    """Returns the length that a video's header states, or a guess. Raises FileError if it is no video."""
    with open_container(path) as container:
        picture_stream(container, path)
        return container.duration / av.time_base if container.duration else 60.0


def _joined(stretch: _Stretch, chunks: list[_Chunk]) -> FrameVectors:
    width = max(1, *(chunk.vectors.shape[1] for chunk in chunks))
    parts = [chunk.vectors if chunk.vectors.size else np.full((len(chunk.vectors), width), np.nan) for chunk in chunks]
    vectors = np.concatenate(parts, dtype=np.float32)
    return FrameVectors(stretch.view, stretch.start + stretch.offset, chunks[0].end + stretch.offset, vectors)


def _entry(clip: Clip, parts: list[FrameVectors], problems: list[str]) -> IndexEntry[FrameVectors]:
    """Returns a clip's entry. Raises Unsearchable if it has no frame."""
    usable = []
    for part in parts:
        if damaged := int(np.isnan(part.vectors[:, 0]).sum()):
            name = parse_path(clip.views[part.view].named).name
            problems.append(f"{name}: {damaged:,} of {count_of(len(part.vectors), 'sampled frame')} cannot be decoded.")
        if damaged < len(part.vectors):
            usable.append(part)
    if not usable:
        raise Unsearchable(problems[0] if problems else "there is no video.")
    return IndexEntry(usable, " ".join(problems))


def _write_chunk(chunk: _Chunk, path: Path) -> None:
    np.savez(path, sizes=[chunk.end, chunk.frame_count], vectors=chunk.vectors.astype(np.float16))


def _read_chunk(path: Path) -> _Chunk:
    with path.open("rb") as file:
        stored = np.load(file)
        end, frame_count = stored["sizes"].tolist()
        return _Chunk(end, int(frame_count), stored["vectors"].astype(np.float32))
