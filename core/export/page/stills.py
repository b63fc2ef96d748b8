"""Stills of the frames that a page's runs saw. The player has all frames, so it cannot show that."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from PIL import Image

from cuelens.core.cases import CaseSummary
from cuelens.core.errors import FileError
from cuelens.core.export.frames_seen import FramesSeen, frames_seen, grouped, nearest_frames
from cuelens.core.locations import without_locations
from cuelens.core.media import VideoReader

from .sources import PageClip, PageView

_MOST_STILLS = 16  # in a strip
_MOST_STRIPS = 4  # with stills, in a case
_BOUNDS = (288, 144)
_QUALITY = 70


class Still(NamedTuple):
    id: str  # of the element that holds its picture
    frame: int
    time: float


class StillStrip(NamedTuple):
    """What some runs all saw."""

    runs: list[str]
    words: str
    stills: Sequence[Still] = ()
    size: tuple[int, int] = (0, 0)


class StillWriter:
    """Those of one clip. Each is stored once, however many runs and cases have it."""

    def __init__(self, sources: PageClip, store: Callable[[bytes], str], step: Callable[[], None]) -> None:
        """`store` keeps a JPEG and returns its id. `step` is called before each frame is read, and may raise."""
        self._sources, self._store, self._step = sources, store, step
        self._ids: dict[tuple[int, int], str] = {}  # by view and frame

    def strips(self, case: CaseSummary) -> list[StillStrip]:
        sources, answers = self._sources, [model.answer for model in case.models]
        seen = [frames_seen(case, answer, sources.film_at, sources.duration) for answer in answers]
        strips: list[StillStrip] = []
        for frames, runs in grouped(answers, seen).items():
            film = sources.film_at(frames.view)
            if film and frames.frames and sum(bool(strip.stills) for strip in strips) < _MOST_STRIPS:
                strips.append(self._strip(case, film, frames, runs))
            else:
                strips.append(StillStrip(runs, frames.words()))
        return strips

    def _strip(self, case: CaseSummary, film: PageView, seen: FramesSeen, runs: list[str]) -> StillStrip:
        duration = self._sources.duration
        wanted = nearest_frames(seen.frames, film, case.interval(duration) or (duration, duration), _MOST_STILLS)
        self._read(film, [frame for frame in wanted if (film.position, frame) not in self._ids])
        stills = [
            Still(self._ids[film.position, frame], frame, max(film.time_of(frame), 0.0))
            for frame in wanted
            if (film.position, frame) in self._ids
        ]
        words = seen.words()
        if film is not self._sources.films[0]:
            words += f" in {without_locations(film.name) or 'another view'}"
        if len(stills) < len(seen.frames):
            words += f"; {len(stills)} are shown"
        return StillStrip(runs, words, stills, film.index.orientation.fitted(_BOUNDS))

    def _read(self, film: PageView, frames: Sequence[int]) -> None:
        """A frame that cannot be read has no still."""
        if not frames:
            return
        with suppress(FileError), VideoReader(film.path, index=film.index, cache_bytes=0) as reader:
            for frame in frames:
                self._step()
                with suppress(FileError):
                    jpeg = io.BytesIO()
                    Image.fromarray(reader.frame(frame, _BOUNDS)).save(jpeg, "JPEG", quality=_QUALITY)
                    self._ids[film.position, frame] = self._store(jpeg.getvalue())
