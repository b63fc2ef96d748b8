"""Runs by task, group or any field."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..text import count_of, field_name
from .families import Family, families
from .sample import Sample, Who
from .slices import Slice, split, usual_field
from .table import Cell, Entry, Line, Places, Table, counted

NO_ANSWERS = "No run has answered these questions."


class _Block(NamedTuple):
    """One family's columns."""

    family: Family
    by: str
    slices: list[Slice]
    models: list[Who]  # best first
    shared: Places | None  # what the models are ranked on, if that is not all that they answered


def scoreboard(sample: Sample) -> list[Table]:
    table = Table("scoreboard", "Accuracy", "Run", note=NO_ANSWERS)
    blocks = [block for family in families(sample) if (block := _block(sample, family))]
    if not blocks:
        table.note = "The models have no question in common." if sample.models else NO_ANSWERS
        return [table]
    models = list({who.name: who for block in blocks for who in block.models}.values())
    persons = sample.persons if sample.choice.each_person else []
    table.title = "Accuracy by " + " and ".join(dict.fromkeys(block.by for block in blocks))
    table.note = _note(blocks)
    for block in blocks:
        table.headings += _headings(block, len(blocks) > 1)
    for who in (*sample.people, *models, *persons):
        cells = [cell for block in blocks for cell in _scores(sample, block, who, table.entries)]
        table.lines.append(Line(who.name, cells, who.runs, fixed=who in sample.people))
    for name, kind in (("Chance", "chance"), ("People, as published", "published")):
        cells = [cell for block in blocks for cell in _yardstick(sample, block, name, kind, table.entries)]
        if any(cell.text for cell in cells):
            table.lines.insert(len(sample.people), Line(name, cells, fixed=True))
    return [table]


def _block(sample: Sample, family: Family) -> _Block | None:
    models = [who for who in sample.models if len(sample.shared([who], family.at))]
    shared = sample.shared(models, family.at)
    if sample.choice.shared:
        if not len(shared):
            return None
        family = family._replace(at=shared)
    by = field_name(usual_field(sample, family.at))
    slices = split(sample.catalog, family.at, by)
    uneven = len(shared) and any(len(sample.shared([who], family.at)) > len(shared) for who in models)
    if len(slices) == 1 and not sample.choice.by:
        slices = []
    return _Block(family, by, slices, sample.ranked(models, family.at), shared if uneven else None)


def _headings(block: _Block, with_name: bool) -> list[str]:
    def sized(name: str, at: Places) -> str:
        return f"{name}\nn = {len(at):,}"

    prefix = f"{block.family.name}: " * with_name
    return [
        sized(f"{prefix}Average", block.family.at),
        *([] if block.shared is None else [sized(f"{prefix}Shared questions", block.shared)]),
        f"{prefix}Coverage",
        f"{prefix}Unscored",
        *(sized(prefix + part.name, part.at) for part in block.slices),
    ]


def _scores(sample: Sample, block: _Block, who: Who, entries: list[Entry]) -> list[Cell]:
    family, units = block.family, block.family.units(sample.catalog)

    def score(at: Places, column: str, group: str | None = None) -> Cell:
        cell, figures = sample.accuracy(who, at, units=units)
        if cell.at is None:
            return cell
        chance = family.chance(sample.catalog, cell.at)
        entries.append(_entry(who.name, who.kind, family, column, group) | figures | {"chance": chance})
        above = (cell.value or 0) - (chance or 0)
        room = 1 - (chance or 0) if above > 0 else chance
        return replace(cell, heat=above / room if room and cell.value is not None else 0)

    average = score(family.at, "average")
    beside = [Cell(), Cell()]
    if average.at is not None:
        figures, unscored = entries[-1], sample.shares(who).unscored[average.at] > 0
        coverage = Cell(f"{np.floor(100 * figures['coverage'] + 1e-9):.0f}%", figures["coverage"], average.at)
        beside = [coverage, counted(average.at[unscored], figures["unscored"])]
    shared = [] if block.shared is None else [score(block.shared, "shared")]
    return [average, *shared, *beside, *(score(part.at, block.by, part.name) for part in block.slices)]


def _yardstick(sample: Sample, block: _Block, name: str, kind: str, entries: list[Entry]) -> list[Cell]:
    family = block.family

    def level(at: Places, column: str, group: str | None = None) -> Cell:
        if kind == "chance":
            value = family.chance(sample.catalog, at)
        else:
            value = None if column == "shared" else family.published(group and column, group or "")
        if value is None:
            return Cell()
        entries.append(_entry(name, kind, family, column, group) | {"accuracy": value})
        tip = "From the paper, on all its questions" if kind == "published" else "What guessing would score"
        return Cell(f"{value:.1%}", value, at, tip=tip)

    average = level(family.at, "average")
    shared = [] if block.shared is None else [level(block.shared, "shared")]
    return [average, *shared, Cell(), Cell(), *(level(part.at, block.by, part.name) for part in block.slices)]


def _entry(name: str, kind: str, family: Family, column: str, group: str | None) -> Entry:
    return {"run": name, "kind": kind, "benchmark": family.name, "column": column, "group": group}


def _note(blocks: list[_Block]) -> str:
    own = [f"{block.family.name}'s average is the mean of its {block.family.unit}s." for block in blocks]
    ranked = [
        f"Runs are ranked on the {count_of(len(block.shared), 'question')} that they share."
        for block in blocks[:1]
        if block.shared is not None
    ]
    return " ".join(
        [
            "Below each figure is its 95% interval, clustered by clip. Green is above chance and red below.",
            "* marks a run that answered only some of the questions.",
            *(words for words, block in zip(own, blocks, strict=True) if block.family.unit != "question"),
            *ranked,
        ]
    )
