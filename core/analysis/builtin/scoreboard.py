"""Runs by task, group or any field."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from cuelens.core.analysis.benchmark_questions import BenchmarkQuestions, split_by_benchmark
from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.slices import split, usual_field
from cuelens.core.analysis.table import Cell, JsonEntry, QuestionIndices, ResultTable, TableLine, count_cell
from cuelens.core.text import count_of, normalise_name

NO_ANSWERS = "No run has answered these questions."
T = TypeVar("T")


def scoreboard(sample: AnalysisData) -> list[ResultTable]:
    """A table for each benchmark, and for each dataset that belongs to none."""
    found = split_by_benchmark(sample)
    tables = [_Board(sample, family, len(found) > 1).table() for family in found]
    return tables or [ResultTable("scoreboard", "Accuracy", note=NO_ANSWERS)]


class _Board:
    def __init__(self, sample: AnalysisData, family: BenchmarkQuestions, is_named: bool) -> None:
        self._sample, self._is_named = sample, is_named
        self._models, self._shared = sample.ranking(self._among(sample.models, family.at), family.at)
        self._family = family._replace(at=self._shared) if sample.choice.shared and self._models else family
        at = self._family.at
        self._by = normalise_name(usual_field(sample, at))
        slices = split(sample.catalog, at, self._by)
        self._slices = slices if len(slices) > 1 or (sample.choice.by and self._by != "dataset") else []
        most = max((len(sample.shared([who], at)) for who in sample.judged(self._models, at)), default=0)
        self._shows_shared = 0 < len(self._shared) < most
        self._entries: list[JsonEntry] = []

    def table(self) -> ResultTable:
        sample, family = self._sample, self._family
        prefix = f"{family.name}: " * self._is_named
        title = (prefix + "accuracy" if prefix else "Accuracy") + f" by {self._by}" * bool(self._slices)
        table = ResultTable("scoreboard", title, "Run", entries=self._entries)
        if not len(family.at):
            table.note = "The models have no question in common."
            return table
        sized = [f"{name}\nn = {len(at):,}" for name, _, _, at in self._columns()]
        table.headings = self._spliced(sized, ["Coverage", "Unscored"])
        people = self._among(sample.people, family.at)
        persons = self._among(sample.persons, family.at) * sample.choice.each_person
        everyone, parts = [*people, *self._models, *persons], [at for *_, at in self._columns()]
        results = sample.accuracies(everyone, parts, family.units(sample.catalog))
        chances = [family.chance(sample.catalog, at) for at in parts]
        lines = [
            TableLine(who.name, self._scores(who, own, chances), who.runs, who in people)
            for who, own in zip(everyone, results, strict=True)
        ]
        yardsticks = [self._yardstick("People, as published", "published"), self._yardstick("Chance", "chance")]
        lines[len(people) : len(people)] = [line for line in yardsticks if any(cell.text for cell in line.cells)]
        table.lines, table.note, table.key = lines, self._note(lines), "Green is above chance, and red below."
        return table

    def _among(self, everyone: list[Respondent], at: QuestionIndices) -> list[Respondent]:
        return [who for who in everyone if len(self._sample.shared([who], at))]

    def _columns(self) -> list[tuple[str, str, str | None, QuestionIndices]]:
        """Each one's heading, its `column` and `group` for scripts, and its questions."""
        return [
            ("Average", "average", None, self._family.at),
            *[("Shared questions", "shared", None, self._shared)] * self._shows_shared,
            *((part.name, self._by, part.name, part.at) for part in self._slices),
        ]

    def _spliced(self, columns: list[T], beside: list[T]) -> list[T]:
        at = 1 + self._shows_shared
        return columns[:at] + beside + columns[at:]

    def _scores(
        self, who: Respondent, results: list[tuple[Cell, JsonEntry]], chances: list[float | None]
    ) -> list[Cell]:
        """`chances` are on all of each column's questions."""
        sample, family, first = self._sample, self._family, len(self._entries)
        cells = []
        for (_, column, group, at), (cell, figures), usual in zip(self._columns(), results, chances, strict=True):
            if cell.at is not None:
                chance = usual if len(cell.at) == len(at) else family.chance(sample.catalog, cell.at)
                self._entries.append(self._entry(who.name, who.kind, column, group) | figures | {"chance": chance})
                above = (cell.value or 0) - (chance or 0)
                room = 1 - (chance or 0) if above > 0 else chance
                cell = replace(cell, heat=above / room if room and cell.value is not None else 0)
            cells.append(cell)
        own, figures = sample.shared([who], family.at), self._entries[first]
        coverage = Cell(f"{np.floor(100 * figures['coverage'] + 1e-9):.0f}%", figures["coverage"], own)
        unscored = own[sample.shares(who).unscored[own] > 0] if figures["unscored"] else own[:0]
        return self._spliced(cells, [coverage, count_cell(unscored, figures["unscored"])])

    def _yardstick(self, name: str, kind: str) -> TableLine:
        catalog, family, cells = self._sample.catalog, self._family, []
        for _, column, group, at in self._columns():
            if kind == "chance":
                value, tip = family.chance(catalog, at), "What guessing would score"
            else:
                value, tip = family.published(catalog, at, group and column, group or ""), "From the paper"
            cells.append(Cell() if value is None else Cell(f"{value:.1%}", value, at, tip=tip))
            self._entries += [self._entry(name, kind, column, group) | {"accuracy": value}] * (value is not None)
        return TableLine(name, self._spliced(cells, [Cell(), Cell()]), fixed=True)

    def _entry(self, name: str, kind: str, column: str, group: str | None) -> JsonEntry:
        return {"run": name, "kind": kind, "benchmark": self._family.name, "column": column, "group": group}

    def _note(self, lines: list[TableLine]) -> str:
        unit, is_partial = self._family.unit, any("*" in cell.text for line in lines for cell in line.cells)
        words = [
            "With each figure is its 95% interval, clustered by clip. A single clip gives none.",
            f"The average is the mean of the {unit}s." * (unit != "question"),
            "* marks a run that answered only some of the questions." * is_partial,
            f"Runs are ranked on the {count_of(len(self._shared), 'question')} that they share." * self._shows_shared,
            "The runs share no question, so each is ranked on its own."
            * (len(self._sample.judged(self._models, self._family.at)) > 1 and not len(self._shared)),
        ]
        return " ".join(filter(None, words))
