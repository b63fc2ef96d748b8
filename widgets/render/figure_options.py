"""What a figure shows of each case, and how its pages are made up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary, RunSummary
from cuelens.core.errors import CueLensError
from cuelens.core.export.frames_seen import FramesSeen, nearest_frames

from .clip_assets import ClipAssets

DPI = 300  # every length in a figure is in these dots
FEWEST_FRAMES, MOST_FRAMES = 3, 8
RUNS_SHOWN = 4
_WIDTHS = {1: 3.25, 2: 6.875}  # inches, by columns, as in CVPR's and ICCV's template
_USUAL_FRAME = 0.8 * DPI  # its height

EVEN = -1  # in place of a run whose frames are shown: they are spread over the interval

FrameChoice = int | Sequence[float] | None  # how many, or their clip times, or as many as suit the case and the page


@dataclass(frozen=True)
class FigurePanel:
    summary: CaseSummary
    frames: FrameChoice = None
    runs: tuple[int, ...] = tuple(range(RUNS_SHOWN))  # places among the summary's models
    phrases: tuple[str, ...] = ()  # with none, the span that the rules read is highlighted
    body: bool = False  # these two are shown anyway where there is no video
    speech: bool = False
    seen_by: int | None = None  # the place of the run whose frames are shown; None is the first whose are known

    @property
    def places(self) -> list[int]:
        return [at for at in self.runs if at < len(self.summary.models)]

    @property
    def models(self) -> list[RunSummary]:
        return [self.summary.models[at] for at in self.places]

    @property
    def answers(self) -> list[Answer]:
        return [model.answer for model in self.models]


class FrameStrip(NamedTuple):
    """The frames that a panel shows."""

    view: int
    times: tuple[float, ...]
    seen_by: int  # the place of the run that they were chosen by, or EVEN


class PageSetup(NamedTuple):
    columns: int = 2
    cases: int = 3  # to a page of a PDF
    names: bool = False  # whether the raters are named

    @property
    def width(self) -> int:
        return round(_WIDTHS[self.columns] * DPI)


def check_frames(frames: FrameChoice) -> None:
    if frames is None:
        return
    count = frames if isinstance(frames, int) else len(frames)
    if not FEWEST_FRAMES <= count <= MOST_FRAMES:
        raise CueLensError(f"A figure shows {FEWEST_FRAMES} to {MOST_FRAMES} frames of a case, not {count}.")
    if not isinstance(frames, int) and not all(math.isfinite(time) and time >= 0 for time in frames):
        raise CueLensError("A frame's time is in seconds from the start of the clip, and cannot be negative.")


def strip_for(panel: FigurePanel, assets: ClipAssets, paper: PageSetup) -> FrameStrip:
    """The times that were asked for, or else frames that a run saw, or else the middles of equal parts."""
    frames, span = panel.frames, assets.span(panel.summary)
    seen_by, seen = _source(panel, assets)
    view = seen.view if seen else assets.view
    footage = assets.footage_of(view) if seen else assets.footage
    if footage and max(span[0], footage.offset) < min(span[1], footage.end):
        span = max(span[0], footage.offset), min(span[1], footage.end)
    usual = min(max(round(paper.width / _USUAL_FRAME / (assets.aspect or 1)), FEWEST_FRAMES), MOST_FRAMES)
    if frames is not None and not isinstance(frames, int):
        times = list(frames)
    elif seen and footage:
        count = frames or (len(seen.frames) if len(seen.frames) <= MOST_FRAMES else usual)
        times = filled(assets.times_of(view, nearest_frames(seen.frames, footage, span, count)), count, span)
    else:
        times = _spread(span, frames or usual) if span[0] < span[1] else []
    return FrameStrip(view, tuple(max(0.0, min(time, assets.duration - 1e-4)) for time in times), seen_by)


def _source(panel: FigurePanel, assets: ClipAssets) -> tuple[int, FramesSeen | None]:
    places = panel.places if panel.seen_by is None else [] if panel.seen_by == EVEN else [panel.seen_by]
    each = ((at, assets.seen(panel.summary, panel.summary.models[at].answer)) for at in places)
    return next(((at, seen) for at, seen in each if seen.frames), (EVEN, None))


def _spread(span: tuple[float, float], count: int) -> list[float]:
    return [span[0] + (span[1] - span[0]) * (at + 0.5) / count for at in range(count)]


def filled(times: Sequence[float], count: int, span: tuple[float, float]) -> list[float]:
    """With more times from the span, each as far from the others as can be, until there are `count`."""
    found, candidates = list(times), _spread(span, 4 * count)
    while len(found) < count:
        found.append(max(candidates, key=lambda time: min((abs(time - other) for other in found), default=0)))
    return sorted(found)
