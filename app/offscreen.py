"""Draws charts, figures and movies without a display, for the commands and the Python interface. It starts Qt."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError

from .startup import application

if TYPE_CHECKING:
    from cuelens.core.analysis.table import ResultTable
    from cuelens.core.export.exporting import Draw


def save_chart(tables: Sequence["ResultTable"], path: Path) -> None:
    """Saves the first table that has a chart; or else the first of figures, as a heat map."""
    filled = [table for table in tables if table.lines]
    if not filled:
        raise CueLensError(f"There is nothing to draw. {tables[0].note}")
    _start("light")
    from cuelens.widgets.compare.pictures import save_picture

    save_picture(min(filled, key=lambda table: (not table.chart, table.is_prose)), path)


def start_drawing() -> "Draw":
    """Returns the function that draws movies and figures."""
    _start("dark")
    from cuelens.widgets.render.drawing import draw

    return draw


def _start(theme_name: str) -> None:
    application("offscreen")
    from cuelens.viewers.common import theme

    theme.apply(theme_name)
