"""What an analysis gives. The window, the pictures and the commands all show these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Run

QuestionIndices = NDArray[np.int64]  # questions by their place in the catalog's arrays, in rising order
Interval = tuple[float, float]
JsonEntry = dict[str, Any]

NOT_JUDGED = "Not judged"
ONE_CLIP = "The questions are all about one clip, which is too little for an interval or a test."


@dataclass(frozen=True, eq=False)
class Cell:
    text: str = ""
    value: float | None = None  # what is sorted, plotted and written to CSV
    at: QuestionIndices | None = None  # the questions behind it
    missed: QuestionIndices | Callable[[], QuestionIndices] | None = (
        None  # `misses`, or what works them out when they are wanted
    )
    detail: str = ""  # a second, smaller line
    interval: Interval | None = None
    heat: float = 0.0  # from -1, bad, to 1, good
    tip: str = ""
    runs: tuple[Run, ...] = ()  # if not its line's
    first: int | None = None  # the question to start at

    @property
    def misses(self) -> QuestionIndices | None:
        """Those of its questions that were not got right."""
        return self.missed() if callable(self.missed) else self.missed

    @property
    def opens(self) -> bool:
        return self.at is not None and len(self.at) > 0


class TableLine(NamedTuple):
    name: str
    cells: list[Cell]
    runs: tuple[Run, ...] = ()
    fixed: bool = False  # a yardstick, such as chance, which stays on top when the rest is sorted


class Chart(NamedTuple):
    """Bars have a group per line and a bar per column. Curves have a curve per line and a point per column."""

    kind: Literal["bars", "curves"]
    columns: list[int]
    axis: str
    unit: Literal["percent", "points", "number"] = "percent"
    inks: tuple[str, ...] = ()  # the theme's names for the bars' colours, where those mean something


@dataclass
class ResultTable:
    name: str
    title: str
    corner: str = ""  # the heading of the lines' names
    headings: list[str] = field(default_factory=list)
    lines: list[TableLine] = field(default_factory=list)
    note: str = ""  # how to read it; or, with no lines, what it would need
    key: str = ""  # what its colours mean
    entries: list[JsonEntry] = field(default_factory=list)  # the same figures, for scripts
    chart: Chart | None = None
    opens_as: str = "{line}, {column}"  # what a cell's questions are called
    is_prose: bool = False  # its cells are words, not figures
    misses_are: str = "not right"

    def words_for(self, line: TableLine, column: int) -> str:
        return self.opens_as.format(
            line=line.name, column=" ".join(self.headings[column].partition("\nn = ")[0].split())
        )


def distinct(at: NDArray[np.integer]) -> QuestionIndices:
    """Each once, in rising order. On millions this is many times faster than np.unique."""
    return np.flatnonzero(np.bincount(at))


def count_cell(at: QuestionIndices, number: float | None = None, *, heat: float = 0.0, tip: str = "") -> Cell:
    """How many questions there are, or `number` if they count otherwise."""
    number = len(at) if number is None else number
    return Cell(format_count(number), number, at, heat=heat, tip=tip)


def format_count(number: float) -> str:
    return f"{number:,.1f}".removesuffix(".0")


def format_points(difference: float) -> str:
    return format_signed(100 * difference, 1)


def format_signed(number: float, decimals: int) -> str:
    return f"{number:+.{decimals}f}" if round(number, decimals) else f"{0:.{decimals}f}"


def format_percent_range(interval: Interval | None) -> str:
    return " to ".join(f"{100 * end:.1f}" for end in interval or ())


def format_points_range(interval: Interval | None) -> str:
    """An end that is not zero keeps its sign, so that rounding cannot hide which side of zero it is on."""
    return " to ".join(f"{100 * end:+.1f}" if end else "0.0" for end in interval or ())


def p_cell(p: float | None, at: QuestionIndices) -> Cell:
    if p is None:
        return Cell(tip=ONE_CLIP)
    shown = min(p, 0.049) if p < 0.05 else p  # rounding must not carry it across 0.05
    return Cell("< 0.001" if p < 0.001 else f"{shown:.3f}", p, at)
