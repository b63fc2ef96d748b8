"""Draws charts, figures and movies without a display, for the commands and the Python interface. It starts Qt."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError

from .startup import application

if TYPE_CHECKING:
    from cuelens.core.analysis.table import Bar, ResultTable
    from cuelens.core.cases import CaseSummary
    from cuelens.core.export.exporting import ExportRequest
    from cuelens.core.export.output import Progress


def save_chart(tables: Sequence["ResultTable"], path: Path) -> None:
    """Saves the first table that has a chart; or else the first of figures, as a heat map."""
    filled = [table for table in tables if table.lines]
    if not filled:
        raise CueLensError(f"There is nothing to draw. {tables[0].note}")
    _start("light")
    from cuelens.widgets.compare.pictures import save_picture

    save_picture(min(filled, key=lambda table: (not table.chart, table.is_prose)), path)


def chart_svgs(charts: Sequence["ResultTable | Sequence[Bar]"]) -> list[list[bytes]]:
    """Returns each table's chart, or card's bars, as a light and a dark SVG."""
    _start("light")
    from cuelens.widgets.compare.pictures import chart_svg

    return [[chart_svg(chart, name) for name in ("light", "dark")] for chart in charts]


def draw(request: "ExportRequest", cases: Sequence["CaseSummary"], progress: "Progress" = lambda _: None) -> list[str]:
    """Writes a figure or a movie, and returns warnings."""
    _start("dark")
    from cuelens.widgets.render import drawing

    return drawing.draw(request, cases, progress)


def _start(theme_name: str) -> None:
    application("offscreen")
    from cuelens.viewers.common import theme

    theme.apply(theme_name)
