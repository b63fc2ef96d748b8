"""Cuts the clips of a page's cases. Cases whose stretches of one clip overlap share an excerpt."""

import base64
import gzip
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO, Any

import av

from cuelens.core.cases import PAST_THE_END, CaseSummary, joined_spans
from cuelens.core.errors import FileError
from cuelens.core.export.limits import check_case
from cuelens.core.export.output import Progress
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.review.changes import Span
from cuelens.core.text import format_time

from . import motion, video
from .lanes import PageLanes, lanes_of
from .sources import BLANK, PageClip, PageSound, PageView, open_page_clip
from .stills import StillStrip, StillWriter

_MOST_VIEWS = 3
_PACKETS_A_REPORT = 5000


@dataclass
class PageExcerpt:
    block: str  # the id of the element that holds its numbers
    films: list[PageView]
    problems: list[str]


@dataclass
class PageCase:
    summary: CaseSummary
    excerpt: PageExcerpt | None = None  # None when there is nothing to play
    lanes: PageLanes | None = None
    duration: float = 0.0  # of its clip
    strips: list[StillStrip] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class ExcerptWriter:
    """Writes each excerpt's numbers and videos to `blocks`, as hidden elements."""

    def __init__(self, blocks: IO[bytes], progress: Progress) -> None:
        self._blocks, self._progress = blocks, progress
        self._recordings = RecordingCache()
        self._count = self._packets = 0
        self._step = ""

    def cases(self, summaries: Sequence[CaseSummary]) -> list[PageCase]:
        cases = [PageCase(summary) for summary in summaries]
        by_clip: dict[int, tuple[Clip, list[PageCase]]] = {}
        for case in cases:
            if clip := case.summary.clip:
                by_clip.setdefault(clip.row, (clip, []))[1].append(case)
        for number, (clip, own) in enumerate(by_clip.values(), 1):
            self._step = f"Clip {number} of {len(by_clip)}"
            self._progress(self._step)
            self._cut(clip, own)
        return cases

    def _cut(self, clip: Clip, cases: list[PageCase]) -> None:
        sources = open_page_clip(clip, self._recordings, self._indexing)
        for case in cases:
            case.duration = sources.duration
            case.problems += sources.problems
            check_case(case.summary, "page", sources.duration)
        if sources.duration <= 0 or not (sources.films or sources.sound or sources.tracks.end):
            return
        stills = StillWriter(
            sources, self._still, lambda: self._progress(f"{self._step}: the frames that the runs saw")
        )
        placed = []
        for case in cases:
            case.strips = stills.strips(case.summary) if sources.films else []
            if stretch := case.summary.stretch(sources.duration):
                placed.append((case, stretch))
            else:
                case.problems.append(PAST_THE_END)
        for start, end in joined_spans(span for _, span in placed):
            sharing = [(case, span) for case, span in placed if start <= span[0] <= end]
            kept = joined_spans(span for case, _ in sharing for span in case.summary.stretches(sources.duration))
            held = sources.without([(before[1], after[0]) for before, after in pairwise(kept)])
            lanes = [lanes_of(case.summary, held, span) for case, span in sharing]
            seen = {lane.view for own in lanes for lane in own.seen}
            excerpt = self._excerpt(held, (start, end), seen)
            for (case, _), own in zip(sharing, lanes, strict=True):
                case.excerpt, case.lanes = excerpt, own
                case.problems += excerpt.problems

    def _excerpt(self, sources: PageClip, span: Span, seen: set[int]) -> PageExcerpt:
        films = [film for film in sources.films if any(number != BLANK for _, number in film.frames(span))]
        kept = sorted(films, key=lambda film: film is not films[0] and film.position not in seen)[:_MOST_VIEWS]
        problems = [
            f"{film.path.name}: left out, as a page holds {_MOST_VIEWS} views." for film in films if film not in kept
        ]
        if sources.films and not films:
            problems.append(f"{sources.films[0].path.name}: it has no picture at the time of this question.")
        views, shown = [], []
        for film in (film for film in films if film in kept):
            if view := self._view(film, film.sound or sources.sound, span, problems):
                view["boxes"] = motion.boxes(sources.tracks.boxes, film, view["times"], film is sources.films[0])
                views.append(view)
                shown.append(film)
        if not views and sources.sound and (view := self._view(None, sources.sound, span, problems)):
            views.append(view)
        people, body = sources.tracks.people, None
        if people:
            times = motion.moments(views[0]["times"] if views else [], span)
            body = motion.bodies(people, times, sources.gaps, self._reporter("body", span))
        numbers = json.dumps({"views": views, "body": body}, separators=(",", ":"), allow_nan=False)
        return PageExcerpt(self._block(gzip.compress(numbers.encode(), 6, mtime=0)), shown, problems)

    def _view(
        self, film: PageView | None, sound: PageSound | None, span: Span, problems: list[str]
    ) -> dict[str, Any] | None:
        try:
            encoded = video.encode(film, sound, span, self._reporter("video" if film else "sound", span))
        except FileError as error:
            problems.append(error.brief)
            return None
        except av.FFmpegError as error:
            source = film or sound
            assert source is not None
            problems.append(f"{source.path.name}: it could not be converted ({error.strerror}).")
            return None
        problems += encoded.problems
        frames = film.frames(span) if film else []
        return {
            "block": self._block(encoded.data),
            "position": film and film.position,
            "origin": span[0] - video.LEAD,
            "size": film and film.index.orientation.size,
            "sound": sound is not None,
            "times": [round(time, 7) for time, _ in frames],
            "frames": [number for _, number in frames],
        }

    def _block(self, data: bytes) -> str:
        self._count += 1
        name = f"block-{self._count}"
        # Chromium reads a div's text about twice as fast as a script's.
        self._blocks.write(b'<div hidden id="%b">%b</div>\n' % (name.encode(), base64.b64encode(data)))
        return name

    def _still(self, jpeg: bytes) -> str:
        """Defines a picture once, however many cases show it, and returns its id."""
        self._count += 1
        name = f"still-{self._count}"
        image = b'<defs><image id="%b" width="100%%" height="100%%" href="data:image/jpeg;base64,%b"/></defs>'
        image %= name.encode(), base64.b64encode(jpeg)
        self._blocks.write(b'<svg class="symbols" aria-hidden="true">%b</svg>\n' % image)
        return name

    def _reporter(self, what: str, span: Span) -> Callable[[float], None]:
        whole = format_time(span[1] - span[0], 0)
        return lambda seconds: self._progress(f"{self._step}: {format_time(seconds, 0)} of {what}, of {whole}")

    def _indexing(self) -> bool:
        """A long recording takes a while to read through, and `progress` is the only way to cancel."""
        self._packets += 1
        if self._packets % _PACKETS_A_REPORT == 0:
            self._progress(f"{self._step}: reading the recording")
        return False
