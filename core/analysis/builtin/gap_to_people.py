"""Shows how far a model is behind people on each task: behind those in the study, or else behind the paper's score."""

from dataclasses import replace

from cuelens.core.analysis.benchmark_questions import BenchmarkQuestions, split_by_benchmark
from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent
from cuelens.core.analysis.paired import compare_paired
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.slices import Slice, field_to_split_by, split
from cuelens.core.analysis.table import Cell, Chart, JsonEntry, ResultTable, TableLine, count_cell, format_points
from cuelens.core.text import normalise_name

_GAP_COLUMN = 2


def _tables(data: AnalysisData) -> list[ResultTable]:
    """Returns a table for each benchmark, and for each dataset that belongs to none."""
    benchmarks = split_by_benchmark(data)
    tables = [_table(data, benchmark, is_named=len(benchmarks) > 1) for benchmark in benchmarks]
    note = "This needs a model's judged answers, and either people's to the same questions or a whole benchmark."
    return [table for table in tables if table.lines] or [ResultTable("gap", "Gap to people", note=note)]


def _table(data: AnalysisData, benchmark: BenchmarkQuestions, is_named: bool) -> ResultTable:
    table = ResultTable("gap", f"{benchmark.name}: gap to people" if is_named else "Gap to people", "Questions")
    questions = benchmark.questions
    models = data.judged(data.requested or data.models, questions)
    if not models:
        return table
    model, by = data.ranking(models, questions)[0][0], normalise_name(field_to_split_by(data, questions))
    whole, slices = Slice("All", questions), split(data.catalog, questions, by)
    results = []
    for part in [whole, *slices] if len(slices) > 1 else [whole]:
        if result := _gap(data, benchmark, model, None if part is whole else by, part):
            results.append((part, *result))
    uses_paper = any(entry["published"] for _, _, entry in results)
    uses_study = not all(entry["published"] for _, _, entry in results)
    for part, cells, entry in results:
        name = f"{part.name} (published)" if entry["published"] and uses_study else part.name
        table.lines.append(TableLine(name, cells, model.runs, fixed=part is whole))
        table.entries.append({"benchmark": benchmark.name, "group": None if part is whole else part.name} | entry)
    table.lines.sort(key=lambda line: (not line.fixed, line.cells[_GAP_COLUMN].value or 0))
    people = "People" if uses_study else "People, as published"
    table.headings = [people, model.name, "Gap", "Mean of all models", "Questions"]
    table.chart = Chart("bars", [0, 1], "Accuracy")
    table.note = f"The gap is {'this' if data.request.runs else 'the best'} model minus people, in points."
    if uses_study:
        table.note += " People in the study are compared on the questions that both answered."
    if uses_paper:
        table.note += " A published score has no interval, so the gap to it has none."
    return table


def _gap(
    data: AnalysisData, benchmark: BenchmarkQuestions, model: Respondent, by: str | None, part: Slice
) -> tuple[list[Cell], JsonEntry] | None:
    """Returns one slice's cells and figures, or None if there is no score for the model or for people."""
    shared = data.shared([model, *data.people], part.questions)
    entry: JsonEntry = {"run": model.name, "published": False}
    if len(shared) and data.judged(data.people, shared):
        paired, figures = compare_paired(data, model, data.people[0], shared)
        score, people, units = paired.first, paired.second, None
        if score.value is None:
            return None
        gap = replace(paired.difference, questions=shared, missed=score.missed)
        entry |= {"total": len(shared), "ci": figures["ci"], "p": figures["p"]}
    else:
        shared, units = data.answered(model, part.questions), benchmark.units(data.catalog)
        published = benchmark.published_human_score(data.catalog, shared, by, part.name)
        score, _ = data.accuracy(model, part.questions, units=units)
        if published is None or score.value is None:
            return None
        people, difference = Cell(f"{published:.1%}", published, shared), score.value - published
        gap = Cell(format_points(difference), difference, shared, score.missed, heat=max(-1, min(1, 2 * difference)))
        entry |= {"total": len(shared), "ci": None, "p": None, "published": True}
    all_models = Respondent.together(MODELS, data.judged(data.models, shared) or [model])
    mean, _ = data.accuracy(all_models, shared, units=units)
    entry |= {"people": people.value, "accuracy": score.value, "gap": gap.value}
    return [people, score, gap, mean, count_cell(shared)], entry


ANALYSIS = Analysis(
    name="gap",
    title="Gap to people",
    section="Errors",
    summary="gap to people per task",
    table_names=("gap",),
    tables=_tables,
    needs=Needs(runs=(RunChoice("Model", "The best"),), by=True, verdicts=True),
)
