"""The scoreboard: every run's accuracy, overall and by task, group or any other field, beside chance and people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.benchmark_questions import BenchmarkQuestions, split_by_benchmark
from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.slices import (
    field_to_split_by,
    is_split_per_run,
    split,
    split_by_answer_column,
    split_by_frames_in_interval,
)
from cuelens.core.analysis.table import NO_ANSWERS, Cell, JsonEntry, QuestionIndices, ResultTable, TableLine, count_cell
from cuelens.core.text import count_of, normalise_name

T = TypeVar("T")


def _tables(data: AnalysisData) -> list[ResultTable]:
    """Returns a table for each benchmark, and for each dataset that belongs to none."""
    benchmarks = split_by_benchmark(data)
    tables = [_Scoreboard(data, benchmark, len(benchmarks) > 1).table() for benchmark in benchmarks]
    return tables or [ResultTable("scoreboard", "Accuracy", note=NO_ANSWERS)]


class _ScoreColumn(NamedTuple):
    heading: str
    kind: str  # `column` in JSON: "average", "shared", or the field that it is a slice of
    group: str | None  # the slice's name
    questions: QuestionIndices
    own: Sequence[QuestionIndices] = ()  # each respondent's questions, where each is split by a value of its own


class _Scoreboard:
    """Builds one benchmark's table."""

    def __init__(self, data: AnalysisData, benchmark: BenchmarkQuestions, is_named: bool) -> None:
        self._data, self._is_named = data, is_named
        self._models, self._shared = data.ranking(self._answering(data.models, benchmark), benchmark.questions)
        if data.request.shared and self._models:
            benchmark = benchmark._replace(questions=self._shared)
        self._benchmark, questions = benchmark, benchmark.questions
        self._by = normalise_name(field_to_split_by(data, questions))
        self._answer_column = data.catalog.answer_column(self._by) if is_split_per_run(data.catalog, self._by) else None
        self._people = self._answering(data.people, benchmark)
        persons = self._answering(data.persons, benchmark) if data.request.each_person else []
        self._respondents = [*self._people, *self._models, *persons]
        self._slices = self._split(questions)
        most = max((len(data.answered(model, questions)) for model in data.judged(self._models, questions)), default=0)
        self._shows_shared = 0 < len(self._shared) < most
        self._columns = [_ScoreColumn("Average", "average", None, questions)]
        if self._shows_shared:
            self._columns.append(_ScoreColumn("Shared questions", "shared", None, self._shared))
        self._columns += self._slices
        self._entries: list[JsonEntry] = []

    def _split(self, questions: QuestionIndices) -> list[_ScoreColumn]:
        data, by = self._data, self._by
        if is_split_per_run(data.catalog, by):
            if self._answer_column:
                by_run = split_by_answer_column(data.catalog, questions, self._respondents, self._answer_column)
            else:
                by_run = split_by_frames_in_interval(data.catalog, questions, self._respondents)
            return [_ScoreColumn(name, by, name, questions, own) for name, own in by_run.items()]
        slices = split(data.catalog, questions, by)
        is_worth_showing = len(slices) > 1 or (data.request.by and by != "dataset")
        return [_ScoreColumn(name, by, name, part) for name, part in slices] if is_worth_showing else []

    def table(self) -> ResultTable:
        data, benchmark = self._data, self._benchmark
        title = f"{benchmark.name}: accuracy" if self._is_named else "Accuracy"
        if self._slices:
            title += f" by {self._by}"
        table = ResultTable("scoreboard", title, "Run", entries=self._entries)
        if not len(benchmark.questions):
            table.note = "The models have no question in common."
            return table
        headings = [
            column.heading
            if column.own
            else f"{column.heading}\nn = {len(data.catalog.pairs.leads(column.questions)):,}"
            for column in self._columns
        ]
        table.headings = self._after_totals(headings, ["Coverage", "Unscored"])
        people, respondents, units = self._people, self._respondents, benchmark.units(data.catalog)
        slices = [column.questions for column in self._columns if not column.own]
        accuracies = data.accuracies(respondents, slices, units)
        for column in self._columns[len(slices) :]:
            for results, respondent, questions in zip(accuracies, respondents, column.own, strict=True):
                results.append(self._own_accuracy(respondent, questions, units))
        chances = [benchmark.chance(data.catalog, column.questions) for column in self._columns]
        lines = [
            TableLine(respondent.name, self._cells(respondent, results, chances), respondent.runs, respondent in people)
            for respondent, results in zip(respondents, accuracies, strict=True)
        ]
        baselines = [self._baseline("People, as published", "published"), self._baseline("Chance", "chance")]
        baselines = [line for line in baselines if any(cell.text for cell in line.cells)]
        table.lines = lines[: len(people)] + baselines + lines[len(people) :]
        table.note, table.key = self._note(table.lines), "Green is above chance, and red below."
        return table

    def _own_accuracy(
        self, respondent: Respondent, questions: QuestionIndices, units: NDArray[np.int64] | None
    ) -> tuple[Cell, JsonEntry]:
        """Returns the accuracy on a slice that is the respondent's own, with its size, which no heading can give."""
        data = self._data
        questions = data.answered(respondent, questions)
        if not len(questions):
            return Cell(), {}
        cell, figures = data.accuracy(respondent, questions, units=units)
        cell = replace(cell, detail=", ".join(filter(None, [cell.detail, f"n = {len(questions):,}"])))
        if self._answer_column:
            return cell, figures
        is_reconstructed = bool(data.catalog.seen_frames.counts(respondent.runs[0]).is_reconstructed[questions].any())
        return replace(cell, text=f"{cell.text}†" if is_reconstructed else cell.text), figures | {
            "reconstructed": is_reconstructed
        }

    def _answering(self, respondents: list[Respondent], benchmark: BenchmarkQuestions) -> list[Respondent]:
        return [respondent for respondent in respondents if len(self._data.answered(respondent, benchmark.questions))]

    def _after_totals(self, scores: list[T], inserted: list[T]) -> list[T]:
        """Returns the scores with `inserted` between the totals and the slices."""
        totals = len(self._columns) - len(self._slices)
        return scores[:totals] + inserted + scores[totals:]

    def _cells(
        self, respondent: Respondent, results: list[tuple[Cell, JsonEntry]], chances: list[float | None]
    ) -> list[Cell]:
        """Returns one respondent's cells, and adds their entries. `chances` are on all of each column's questions."""
        data, cells = self._data, []
        for column, (cell, figures), chance in zip(self._columns, results, chances, strict=True):
            if cell.questions is not None:
                if len(cell.questions) < len(column.questions):
                    chance = self._benchmark.chance(data.catalog, cell.questions)
                entry = self._entry(respondent.name, respondent.kind, column)
                self._entries.append(entry | figures | {"chance": chance})
                cell = replace(cell, heat=_heat(cell.value, chance or 0))
            cells.append(cell)
        answered, (_, overall) = data.answered(respondent, self._benchmark.questions), results[0]
        coverage = Cell(f"{np.floor(100 * overall['coverage'] + 1e-9):.0f}%", overall["coverage"], answered)
        unscored = answered[data.shares(respondent).unscored[answered] > 0] if overall["unscored"] else answered[:0]
        return self._after_totals(cells, [coverage, count_cell(unscored, overall["unscored"])])

    def _baseline(self, name: str, kind: str) -> TableLine:
        """Returns the line for chance, or for people's published score, and adds its entries."""
        catalog, cells = self._data.catalog, []
        for column in self._columns:
            if column.own:  # its lines are on different questions
                value, tip = None, ""
            elif kind == "chance":
                value, tip = self._benchmark.chance(catalog, column.questions), "What guessing would score"
            else:
                by = column.kind if column.group else None
                value = self._benchmark.published_human_score(catalog, column.questions, by, column.group or "")
                tip = "From the paper"
            if value is None:
                cells.append(Cell())
            else:
                cells.append(Cell(f"{value:.1%}", value, column.questions, tip=tip))
                self._entries.append(self._entry(name, kind, column) | {"accuracy": value})
        return TableLine(name, self._after_totals(cells, [Cell(), Cell()]), fixed=True)

    def _entry(self, run: str, kind: str, column: _ScoreColumn) -> JsonEntry:
        benchmark = self._benchmark.name
        return {"run": run, "kind": kind, "benchmark": benchmark, "column": column.kind, "group": column.group}

    def _note(self, lines: list[TableLine]) -> str:
        sentences = ["With each figure is its 95% interval, clustered by clip. A single clip gives none."]
        if self._benchmark.unit != "question":
            sentences.append(f"The average is the mean of the {self._benchmark.unit}s.")
        if self._data.catalog.pairs.joins_any(self._benchmark.questions):
            sentences.append("Paired questions count once, and are right only if all of them in that column are.")
        if any("*" in cell.text for line in lines for cell in line.cells):
            sentences.append("* marks a run that answered only some of the questions.")
        if self._answer_column:
            sentences.append(f"Each run is split by the {self._answer_column} of its own answers.")
        elif any(column.own for column in self._slices):
            sentences.append("Each run is split by how many of its own frames lie in the question's interval.")
        if any("†" in cell.text for line in lines for cell in line.cells):
            sentences.append("† marks frames that are reconstructed from the run's sampling rule.")
        if self._shows_shared:
            sentences.append(f"Runs are ranked on the {count_of(len(self._shared), 'question')} that they share.")
        if not len(self._shared) and len(self._data.judged(self._models, self._benchmark.questions)) > 1:
            sentences.append("The runs share no question, so each is ranked on its own.")
        return " ".join(sentences)


def _heat(accuracy: float | None, chance: float) -> float:
    """Returns 1 for all right, 0 at chance, and -1 for all wrong."""
    if accuracy is None:
        return 0
    room = 1 - chance if accuracy > chance else chance
    return (accuracy - chance) / room if room else 0


ANALYSIS = Analysis(
    name="scoreboard",
    title="Scoreboard",
    section="Scores",
    summary="runs by task, group or any field",
    table_names=("scoreboard",),
    tables=_tables,
    needs=Needs(by=True, by_run_fields=True, verdicts=True, shared=True, each_person=True),
)
