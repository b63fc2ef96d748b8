"""Writes a study, an analysis or a case as HTML for a notebook, cut to a size that a notebook can keep."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from cuelens.core.analysis.table import Cell, ResultTable
from cuelens.core.analysis.table_text import as_markdown
from cuelens.core.cases import CaseSummary
from cuelens.core.errors import CueLensError
from cuelens.core.review.changes import Span
from cuelens.core.text import count_of, format_time, replace_surrogates
from cuelens.resources import FOLDER, load_json

from .charts import draw_charts

_MOST_TABLES, _MOST_LINES, _MOST_COLUMNS, _MOST_LETTERS = 12, 40, 24, 300
_MOST_SECONDS = 60.0  # of a case's clip
_VIDEO_BYTES = 2e6  # for each of its views
_STRONGEST_HEAT = 0.45  # the opacity of a cell's colour


def tables_text(tables: Sequence[ResultTable]) -> str:
    """Returns as much of the tables as `tables_html` does, as Markdown. A notebook saves this beside the HTML."""
    return "\n".join(
        f"{table.title}\n\n{as_markdown(table)}" if table.lines else f"{table.title}: {table.note}\n"
        for table in _first_parts(tables)
    )


def tables_html(tables: Sequence[ResultTable], title: str = "", facts: str = "") -> str:
    """Returns result tables with their charts, under a title and a line of facts."""
    shown, problem = _first_parts(tables), ""
    try:
        charts = draw_charts(shown)
    except CueLensError as error:
        charts, problem = {}, str(error)
    return _render("tables.html", tables=shown, title=title, facts=facts, problem=problem, charts=charts)


def case_html(case: CaseSummary, words: str) -> str:
    """Returns the case's exported page in a frame. `words` stand in for it where a notebook allows no frames."""
    from cuelens.core.export.limits import seconds_played, stated_duration
    from cuelens.core.export.page.writing import write_page

    notice = ""
    if case.clip and (seconds := seconds_played(case, "page", stated_duration(case.clip))) > _MOST_SECONDS:
        notice = (
            f"This case lasts {format_time(seconds, 0)}, of which the first {format_time(_MOST_SECONDS, 0)} is here. "
            "The window plays all of it."
        )
    short = _ShortCase(**{field.name: getattr(case, field.name) for field in fields(case)})
    with tempfile.TemporaryDirectory() as folder:
        write_page([short], out := Path(folder, "case.html"), case.question.id, video_bytes=_VIDEO_BYTES)
        return _render("case.html", page=out.read_text(encoding="utf-8"), words=words, notice=notice)


@dataclass(frozen=True)
class _ShortCase(CaseSummary):
    """A case of which only the beginning plays, so that displaying it is quick and the notebook stays small."""

    def stretches(self, duration: float) -> list[Span]:
        whole = super().stretches(duration)
        last = whole[0][0] + _MOST_SECONDS if whole else 0.0
        return [(start, min(end, last)) for start, end in whole if start < last]


def _first_parts(tables: Sequence[ResultTable]) -> list[ResultTable]:
    """Returns the first lines and columns of the first tables. Their notes say what is left out."""
    shown = [_shortened(table) for table in tables[:_MOST_TABLES]]
    if more := len(tables) - len(shown):
        shown[-1].note += f" Not shown: {count_of(more, 'more table')}."
    return shown


def _shortened(table: ResultTable) -> ResultTable:
    lines = [
        line._replace(
            name=_cut(line.name), cells=[replace(cell, text=_cut(cell.text)) for cell in line.cells[:_MOST_COLUMNS]]
        )
        for line in table.lines[:_MOST_LINES]
    ]
    left_out = {"more line": len(table.lines) - _MOST_LINES, "more column": len(table.headings) - _MOST_COLUMNS}
    words = " and ".join(count_of(number, noun) for noun, number in left_out.items() if number > 0)
    chart = table.chart and table.chart._replace(columns=[one for one in table.chart.columns if one < _MOST_COLUMNS])
    return replace(
        table,
        headings=list(map(_cut, table.headings[:_MOST_COLUMNS])),
        lines=lines,
        note=f"Not shown: {words}. {table.note}" if words else table.note,
        chart=chart if chart and chart.columns else None,
    )


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…"


def _shade(cell: Cell) -> str:
    """Returns a cell's colour for CSS. It is translucent, so that it suits a light and a dark notebook alike."""
    red, green, blue = bytes.fromhex(load_json("themes.json")["dark"]["good" if cell.heat > 0 else "bad"][1:])
    return f"rgba({red},{green},{blue},{_STRONGEST_HEAT * min(1, abs(cell.heat)):.2f})"


def _render(template: str, **values: Any) -> str:
    return replace_surrogates(_templates().get_template(template).render(values)).replace("\0", "\ufffd")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "notebook"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(shade=_shade, id=id)
    return templates
