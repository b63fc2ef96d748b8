"""How far the models are behind people, per task."""

from dataclasses import replace

from ..text import field_name
from .families import Family, families
from .pairs import paired
from .sample import MODELS, Sample, Who, together
from .slices import Slice, split, usual_field
from .table import Cell, Chart, Entry, Line, Table, points


def gap_to_people(sample: Sample) -> list[Table]:
    table = Table("gap", "Gap to people", "Questions", ["People", "Model", "Gap", "Mean of all models"])
    named = [sample.find(name) for name in sample.choice.runs[:1]]
    found = families(sample)
    shown = []
    for family in found:
        models = [who for who in named or sample.models if len(sample.shared([who], family.at))]
        if not models:
            continue
        best, by = sample.ranked(models, family.at)[0], field_name(usual_field(sample, family.at))
        parts = split(sample.catalog, family.at, by)
        lines = []
        for at, part in enumerate([Slice("All", family.at), *parts * (len(parts) > 1)]):
            if result := _gap(sample, family, best, by if at else None, part):
                name = f"{family.name}: " * (len(found) > 1) + part.name
                lines.append(Line(name, result[0], best.runs, fixed=not at))
                table.entries.append({"benchmark": family.name, "group": part.name if at else None} | result[1])
        table.lines += sorted(lines, key=lambda line: (not line.fixed, line.cells[2].value or 0))
        shown += [best.name] * bool(lines)
    if not table.lines:
        table.note = (
            "This needs a model's answers, and people's answers to the same questions or their published score."
        )
        return [table]
    table.headings[1] = shown[0] if len(set(shown)) == 1 else "Best model"
    table.chart = Chart("bars", [0, 1], "Accuracy")
    table.note = (
        "The gap is the model less people, in points, on the questions that both answered. Where nobody in the study "
        "answered, people's score is the paper's."
        + f" The best model is {' and '.join(dict.fromkeys(shown))}."
        * (not named)
    )
    return [table]


def _gap(sample: Sample, family: Family, model: Who, by: str | None, part: Slice) -> tuple[list[Cell], Entry] | None:
    shared = sample.shared([model, *sample.people], part.at)
    entry: Entry = {"run": model.name, "published": False}
    if sample.people and len(shared):
        (own, people, gap, *_), figures = paired(sample, model, sample.people[0], shared)
        entry |= {"total": len(shared), "ci": figures["ci"], "p": figures["p"]}
        gap, units = replace(gap, at=shared, misses=own.misses), None
    else:
        shared, published = sample.shared([model], part.at), family.published(by, part.name)
        units = family.units(sample.catalog)
        own = sample.accuracy(model, part.at, units=units)[0]
        if published is None or own.value is None:
            return None
        people = Cell(f"{published:.1%}", published, shared, detail="published")
        behind = own.value - published
        gap = Cell(points(behind), behind, shared, own.misses, heat=max(-1, min(1, 2 * behind)))
        entry |= {"total": len(shared), "ci": None, "p": None, "published": True}
    mean = sample.accuracy(together(MODELS, sample.models or [model]), shared, units=units)[0]
    return [people, own, gap, mean], entry | {"people": people.value, "accuracy": own.value, "gap": gap.value}
