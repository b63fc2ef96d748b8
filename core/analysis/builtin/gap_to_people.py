"""How far the models are behind people, per task."""

from dataclasses import replace

from cuelens.core.analysis.benchmark_questions import BenchmarkQuestions, split_by_benchmark
from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent, together
from cuelens.core.analysis.slices import Slice, split, usual_field
from cuelens.core.analysis.table import Cell, Chart, JsonEntry, ResultTable, TableLine, count_cell, format_points
from cuelens.core.text import normalise_name

from .two_runs import paired


def gap_to_people(sample: AnalysisData) -> list[ResultTable]:
    """A table for each benchmark, and for each dataset that belongs to none."""
    found = split_by_benchmark(sample)
    tables = [table for family in found if (table := _table(sample, family, len(found) > 1)).lines]
    note = "This needs a model's judged answers, and either people's to the same questions or a whole benchmark."
    return tables or [ResultTable("gap", "Gap to people", note=note)]


def _table(sample: AnalysisData, family: BenchmarkQuestions, is_named: bool) -> ResultTable:
    table = ResultTable("gap", f"{family.name}: gap to people" if is_named else "Gap to people", "Questions")
    named = [sample.find(name) for name in sample.choice.runs[:1]]
    models = sample.judged(named or sample.models, family.at)
    if not models:
        return table
    best, by = sample.ranking(models, family.at)[0][0], normalise_name(usual_field(sample, family.at))
    parts = split(sample.catalog, family.at, by)
    results = [
        (part, at, result)
        for at, part in enumerate([Slice("All", family.at), *parts * (len(parts) > 1)])
        if (result := _gap(sample, family, best, by if at else None, part))
    ]
    published = {entry["published"] for _, _, (_, entry) in results}
    for part, at, (cells, entry) in results:
        name = part.name + " (published)" * (entry["published"] and len(published) > 1)
        table.lines.append(TableLine(name, cells, best.runs, fixed=not at))
        table.entries.append({"benchmark": family.name, "group": part.name if at else None} | entry)
    table.lines.sort(key=lambda line: (not line.fixed, line.cells[2].value or 0))
    people = "People, as published" if published == {True} else "People"
    table.headings = [people, best.name, "Gap", "Mean of all models", "Questions"]
    table.chart = Chart("bars", [0, 1], "Accuracy")
    table.note = (
        f"The gap is {'this' if named else 'the best'} model minus people, in points."
        + " People in the study are compared on the questions that both answered." * (False in published)
        + " A published score has no interval, so the gap to it has none." * (True in published)
    )
    return table


def _gap(
    sample: AnalysisData, family: BenchmarkQuestions, model: Respondent, by: str | None, part: Slice
) -> tuple[list[Cell], JsonEntry] | None:
    shared = sample.shared([model, *sample.people], part.at)
    entry: JsonEntry = {"run": model.name, "published": False}
    if sample.people and len(shared) and sample.shares(sample.people[0]).judged(shared):
        (own, people, gap, *_), figures = paired(sample, model, sample.people[0], shared)
        if own.value is None:
            return None
        entry |= {"total": len(shared), "ci": figures["ci"], "p": figures["p"]}
        gap, units = replace(gap, at=shared, missed=own.missed), None
    else:
        shared = sample.shared([model], part.at)
        published = family.published(sample.catalog, shared, by, part.name)
        units = family.units(sample.catalog)
        own = sample.accuracy(model, part.at, units=units)[0]
        if published is None or own.value is None:
            return None
        people = Cell(f"{published:.1%}", published, shared)
        behind = own.value - published
        gap = Cell(format_points(behind), behind, shared, own.missed, heat=max(-1, min(1, 2 * behind)))
        entry |= {"total": len(shared), "ci": None, "p": None, "published": True}
    mean = sample.accuracy(together(MODELS, sample.judged(sample.models, shared) or [model]), shared, units=units)[0]
    return [people, own, gap, mean, count_cell(shared)], entry | {
        "people": people.value,
        "accuracy": own.value,
        "gap": gap.value,
    }
