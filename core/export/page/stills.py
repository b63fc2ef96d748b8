"""Makes stills of the frames that a page's runs saw. The player has every frame, so it cannot show that."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from PIL import Image

from cuelens.core.cases import CaseSummary
from cuelens.core.errors import FileError
from cuelens.core.evidence.summary import EffectStill, EvidenceSummary
from cuelens.core.export.frames_seen import FramesSeen, frames_seen, grouped, nearest_frames
from cuelens.core.locations import without_locations
from cuelens.core.media import VideoReader
from cuelens.core.media.orientation import Picture

from .sources import PageClip, PageView

_MOST_STILLS = 16  # in a strip
_MOST_STRIPS = 4  # with stills, in a case
_BOUNDS, _EVIDENCE_BOUNDS = (288, 144), (640, 360)
_QUALITY = 70


class Still(NamedTuple):
    """One frame that a run saw."""

    id: str  # of the element that holds its picture
    frame: int
    time: float


class StillStrip(NamedTuple):
    """The frames that some runs all saw, with a description. It has no stills if they cannot be shown."""

    runs: list[str]
    words: str
    stills: Sequence[Still] = ()
    size: tuple[int, int] = (0, 0)


class PaintedStill(NamedTuple):
    """One frame that a run saw, with evidence painted over it."""

    still: Still
    size: tuple[int, int]
    effects: EffectStill


class StillWriter:
    """Writes the stills of one clip. Each is stored once, however many runs and cases have it."""

    def __init__(self, clip: PageClip, store: Callable[[bytes], str], step: Callable[[], None]) -> None:
        """`store` keeps a JPEG and returns its id. `step` is called before each frame is read, and may raise."""
        self._clip, self._store, self._step = clip, store, step
        self._ids: dict[tuple[int, int], str] = {}  # by view and frame

    def strips(self, case: CaseSummary) -> list[StillStrip]:
        """Returns a strip for each set of frames that the case's runs saw."""
        clip, answers = self._clip, [model.answer for model in case.models]
        seen = [frames_seen(case, answer, clip.view_at, clip.duration) for answer in answers]
        strips: list[StillStrip] = []
        for frames, runs in grouped(answers, seen).items():
            view = clip.view_at(frames.view)
            if view and frames.frames and sum(bool(strip.stills) for strip in strips) < _MOST_STRIPS:
                strips.append(self._strip(case, view, frames, runs))
            else:
                strips.append(StillStrip(runs, frames.words()))
        return strips

    def painted(self, evidence: EvidenceSummary) -> list[PaintedStill]:
        """Writes the stills of one answer's evidence. Raises FileError if a frame cannot be read."""
        view, painted = self._clip.view_at(evidence.display.view), []
        if view is None or not evidence.stills:
            return []
        with VideoReader(view.path, index=view.index, cache_bytes=0) as reader:
            for effects in evidence.stills:
                self._step()
                name = self._store(_jpeg(effects.painted_over(reader.frame(effects.frame, _EVIDENCE_BOUNDS))))
                still = Still(name, effects.frame, max(view.time_of(effects.frame), 0.0))
                painted.append(PaintedStill(still, view.index.orientation.fitted(_EVIDENCE_BOUNDS), effects))
        return painted

    def _strip(self, case: CaseSummary, view: PageView, seen: FramesSeen, runs: list[str]) -> StillStrip:
        duration = self._clip.duration
        wanted = nearest_frames(seen.frames, view, case.interval(duration) or (duration, duration), _MOST_STILLS)
        self._read(view, [frame for frame in wanted if (view.position, frame) not in self._ids])
        stills = [
            Still(self._ids[view.position, frame], frame, max(view.time_of(frame), 0.0))
            for frame in wanted
            if (view.position, frame) in self._ids
        ]
        words = seen.words()
        if view is not self._clip.views[0]:
            words += f" in {without_locations(view.name) or 'another view'}"
        if len(stills) < len(seen.frames):
            words += f"; {len(stills)} are shown"
        return StillStrip(runs, words, stills, view.index.orientation.fitted(_BOUNDS))

    def _read(self, view: PageView, frames: Sequence[int]) -> None:
        """Reads and stores frames. One that cannot be read gets no still."""
        if not frames:
            return
        with suppress(FileError), VideoReader(view.path, index=view.index, cache_bytes=0) as reader:
            for frame in frames:
                self._step()
                with suppress(FileError):
                    self._ids[view.position, frame] = self._store(_jpeg(reader.frame(frame, _BOUNDS)))


def _jpeg(picture: Picture) -> bytes:
    data = io.BytesIO()
    Image.fromarray(picture).save(data, "JPEG", quality=_QUALITY)
    return data.getvalue()
