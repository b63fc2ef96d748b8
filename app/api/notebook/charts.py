"""Has the charts of some tables drawn, in a light and a dark version, by a process of their own."""

import base64
import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cuelens.app.api.window_process import qt_environment
from cuelens.core.analysis.table import Bar, Card, Cell, ResultTable, TableLine
from cuelens.core.errors import CueLensError


class ChartImages(NamedTuple):
    """One chart for each of a notebook's themes, as addresses that hold the picture."""

    light: str
    dark: str


def draw_charts(tables: Sequence[ResultTable]) -> dict[int, ChartImages]:
    """Returns the charts by the `id` of their table or card. Raises CueLensError if Qt cannot draw them."""
    cards: list[Card] = [line.card for table in tables for line in table.lines if line.card and line.card.bars]
    charts: dict[int, ResultTable | Sequence[Bar]] = {id(card): card.bars for card in cards}
    charts |= {id(table): _figures_only(table) for table in tables if table.chart and table.lines}
    if not charts:
        return {}
    drawn = subprocess.run(
        [sys.executable, "-P", "-m", "cuelens.app.api.notebook.chart_worker"],
        input=pickle.dumps(list(charts.values())),
        capture_output=True,
        env=qt_environment(),
        check=False,
    )
    if drawn.returncode:
        cause = drawn.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CueLensError(f"The charts could not be drawn. {cause}")
    images = json.loads(drawn.stdout.splitlines()[-1])
    return {key: ChartImages(*map(_address, svgs)) for key, svgs in zip(charts, images, strict=True)}


def _figures_only(table: ResultTable) -> ResultTable:
    """Returns the table without the questions behind its cells, which are large and cannot all be pickled."""
    lines = [
        TableLine(line.name, [Cell(cell.text, cell.value, interval=cell.interval) for cell in line.cells])
        for line in table.lines
    ]
    return replace(table, lines=lines, entries=[])


def _address(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
