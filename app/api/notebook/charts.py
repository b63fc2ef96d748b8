"""Has the charts of some tables drawn, in a light and a dark version, by a process of their own."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.app import offscreen
from cuelens.app.api.drawing import figures_only, in_other_process
from cuelens.core.analysis.table import Bar, Card, ResultTable


class ChartImages(NamedTuple):
    """One chart for each of a notebook's themes, as addresses that hold the picture."""

    light: str
    dark: str


def draw_charts(tables: Sequence[ResultTable]) -> dict[int, ChartImages]:
    """Returns the charts by the `id` of their table or card. Raises CueLensError if Qt cannot draw them."""
    cards: list[Card] = [line.card for table in tables for line in table.lines if line.card and line.card.bars]
    charts: dict[int, ResultTable | Sequence[Bar]] = {id(card): card.bars for card in cards}
    charts |= {id(table): figures_only(table) for table in tables if table.chart and table.lines}
    if not charts:
        return {}
    images = in_other_process(offscreen.chart_svgs, list(charts.values()))
    return {key: ChartImages(*map(_address, svgs)) for key, svgs in zip(charts, images, strict=True)}


def _address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
