"""Cases as a figure for a paper: a PNG, or an SVG or a PDF with real text."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from cuelens.core.cases import CaseSummary, places_of
from cuelens.core.errors import CueLensError, never_cancelled
from cuelens.core.export.case_redaction import redact_cases
from cuelens.core.export.output import Progress, progress_ticker, saved_as
from cuelens.core.media.recording import RecordingCache
from cuelens.core.text import count_of
from cuelens.viewers.common import theme

from .blocks import Block, placed
from .clip_assets import ClipAssets
from .figure_formats import pdf, png, svg
from .figure_options import DPI, RUNS_SHOWN, FigurePanel, FrameChoice, PageSetup, check_frames, strip_for
from .figure_panel import draw_panel, draw_strip, names_width, unseen_frames

K = TypeVar("K")
V = TypeVar("V")
_WRITERS = {".png": png, ".svg": svg, ".pdf": pdf}
ENDINGS = tuple(_WRITERS)
MOST_ON_A_PAGE = 12
_MARGIN, _BETWEEN = 4, 54
_PAGE_INCHES = 9  # the height of a paper's text


class FigurePage(NamedTuple):
    block: Block
    tops: list[float]  # of its cases
    warnings: list[str]


class FigureRenderer:
    """Makes up pages, and keeps the clips and frames of the last. Use it from one thread."""

    def __init__(self) -> None:
        self._recordings = RecordingCache()
        self._materials: dict[int | None, ClipAssets] = {}
        self._strips: dict[object, Block] = {}

    def assets(self, summary: CaseSummary, cancelled: Callable[[], bool] = never_cancelled) -> ClipAssets:
        key = summary.clip.row if summary.clip else None
        assets = _kept(self._materials, key, lambda: ClipAssets(summary.clip, self._recordings, cancelled))
        assets.cancelled = cancelled
        return assets

    def sheet(
        self, panels: Sequence[FigurePanel], paper: PageSetup, starting: Callable[[int], Callable[[], bool]]
    ) -> FigurePage:
        """`starting` is told the place of each panel, and returns how to ask whether the work is cancelled."""
        parts, warnings, top, left = [], [], float(_MARGIN), names_width(panels, paper)
        for at, panel in enumerate(panels):
            assets, question = self.assets(panel.summary, starting(at)), panel.summary.question
            times = () if panel.frames is None or isinstance(panel.frames, int) else tuple(panel.frames)
            strip = strip_for(panel, assets, paper)
            unseen = unseen_frames(panel, assets, strip)
            key = panel.summary.clip and panel.summary.clip.row, strip, unseen, panel.body, paper.columns
            pictures = _kept(self._strips, key, partial(draw_strip, strip, unseen, panel.body, assets, paper))
            label = f"({ascii_lowercase[at]})" if len(panels) > 1 else ""
            block = draw_panel(panel, assets, paper, label, strip, pictures, left)
            parts.append((float(_MARGIN), top, block))
            top += block.height + _BETWEEN
            warnings += assets.warnings(panel.summary)
            if pictures.height and max(times, default=0) > assets.duration + 0.005:
                warnings.append(
                    f"{question.key}: its clip ends at {assets.duration:.2f} s, so a later time shows its end."
                )
        height = math.ceil(top - _BETWEEN + _MARGIN)
        if height > _PAGE_INCHES * DPI:
            warnings.append(f"A page is {height / DPI:.1f} inches tall, and most papers have room for {_PAGE_INCHES}.")
        return FigurePage(
            Block(paper.width + 2 * _MARGIN, height, placed(parts).paint), [y for _, y, _ in parts], warnings
        )


def write_figure(
    summaries: Sequence[CaseSummary],
    out: Path,
    progress: Progress = lambda _: None,
    *,
    frames: FrameChoice = None,
    highlights: Sequence[str] = (),
    names: bool = False,
) -> list[str]:
    """Returns warnings. It needs a QApplication but no display, and may run on any thread. `names` names the raters."""
    phrases = tuple(phrase for phrase in highlights if phrase.strip())
    panels = [FigurePanel(summary, frames, phrases=phrases) for summary in redact_cases(summaries, names)]
    warnings = write_panels(panels, PageSetup(names=names), out, progress)
    if (most := max(len(summary.models) for summary in summaries)) > RUNS_SHOWN:
        warnings.append(f"Only the first {RUNS_SHOWN} of {most} runs are shown.")
    return warnings


def write_panels(
    panels: Sequence[FigurePanel], paper: PageSetup, out: Path, progress: Progress = lambda _: None
) -> list[str]:
    for panel in panels:
        check_frames(panel.frames)
    press, warnings = FigureRenderer(), unfound_phrases(panels)

    def made_up(places: range) -> Block:
        def starting(at: int) -> Callable[[], bool]:
            return progress_ticker(progress, f"Case {places[at] + 1} of {len(panels)}")

        sheet = press.sheet([panels[at] for at in places], paper, starting)
        warnings.extend(sheet.warnings)
        return sheet.block

    with saved_as(out, ENDINGS, len(panels)) as partial_file, theme.fixed("light"):
        pages = pages_of(len(panels), paper, out)
        data = _WRITERS[out.suffix.lower()](map(made_up, pages))
        progress("Saving the figure")
        partial_file.write_bytes(data)
    return list(dict.fromkeys(warnings))


def has_pages(out: Path) -> bool:
    return out.suffix.lower() == ".pdf"


def pages_of(cases: int, paper: PageSetup, out: Path) -> list[range]:
    """The places of the cases on each page. A picture is one page, with all of them."""
    if has_pages(out):
        return [range(at, min(at + paper.cases, cases)) for at in range(0, cases, paper.cases)]
    if cases > MOST_ON_A_PAGE:
        raise CueLensError(
            f"One picture holds {count_of(MOST_ON_A_PAGE, 'case')}, not {cases:,}. "
            "Choose fewer, or save a .pdf, which goes on to further pages."
        )
    return [range(cases)]


def unfound_phrases(panels: Sequence[FigurePanel]) -> list[str]:
    found: dict[str, bool] = {}
    for panel in panels:
        for phrase in panel.phrases:
            found[phrase] = found.get(phrase) or any(places_of(phrase, answer.response) for answer in panel.answers)
    return [f'"{phrase}" is in none of the replies shown.' for phrase, is_found in found.items() if not is_found]


def _kept(kept: dict[K, V], key: K, make: Callable[[], V]) -> V:
    kept[key] = kept.pop(key) if key in kept else make()
    if len(kept) > MOST_ON_A_PAGE:
        del kept[next(iter(kept))]
    return kept[key]
