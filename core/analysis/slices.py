"""Splitting questions by the value of a field."""

from typing import NamedTuple

import numpy as np

from cuelens.core.formats.benchmarks.definitions import known_benchmarks, name_key
from cuelens.core.query.catalog import Catalog
from cuelens.core.query.columns import Column
from cuelens.core.query.scores import group_by_code
from cuelens.core.records import EditAction
from cuelens.core.text import normalise_name, parse_number

from .data import AnalysisData
from .table import QuestionIndices, distinct

MOST_SLICES = 80
_MOST_NUMBERS = 16  # more distinct numbers than this are put in ranges
_RANGES = 6
_NONE = "(none)"


class Slice(NamedTuple):
    name: str
    at: QuestionIndices


def slice_fields(catalog: Catalog) -> list[str]:
    """What questions can be split by."""
    own = [name for name in catalog.field_names if name not in ("id", "question", "video")]
    return list(dict.fromkeys(["task", "group", "dataset", *own, "reference", "tag"]))


def usual_field(sample: AnalysisData, at: QuestionIndices) -> str:
    varies = (name for name in ("dataset", "task", "group") if np.ptp(sample.catalog.column(name).codes[at]))
    return sample.choice.by or (next(varies, "task") if len(at) else "task")


def split(catalog: Catalog, at: QuestionIndices, by: str, most: int | None = MOST_SLICES) -> list[Slice]:
    """Of very many values the commonest are kept, and the rest form one slice."""
    name = normalise_name(by)
    if name == "tag" and name not in catalog.field_names:
        return _by_tag(catalog, at)
    by_reference = name == "reference" and name not in catalog.field_names
    column = _references(catalog) if by_reference else catalog.column(by)
    found = [Slice(column.at(own[0] + 1), own) for own in group_by_code(at, column.codes)]
    blank = [Slice(_NONE, own) for text, own in found if not text]
    found = [part for part in found if part.name]
    if all(parse_number(part.name) is not None for part in found):
        found.sort(key=lambda part: parse_number(part.name) or 0)
        return (_in_ranges(found) if len(found) > _MOST_NUMBERS else found) + blank
    if name in ("task", "group"):
        order = _published_order(catalog, at, name)
        found.sort(key=lambda part: order.get(name_key(part.name), len(order)))
    if most and len(found) > most:
        found.sort(key=lambda part: -len(part.at))
        found[most:] = [_joined(f"({len(found) - most:,} others)", found[most:])]
    return found + blank


def _references(catalog: Catalog) -> Column:
    choices = catalog.choices
    return Column(["", *choices.names], choices.texts[np.arange(catalog.size), choices.reference].astype(np.int64) + 1)


def _by_tag(catalog: Catalog, at: QuestionIndices) -> list[Slice]:
    """A question with several tags is in several slices."""
    tagged: dict[str, list[int]] = {}
    for edit in catalog.edits:
        if edit.action == EditAction.TAG and (row := catalog.rows_by_key.get(edit.target.key)):
            tagged.setdefault(edit.name, []).append(row - 1)
    found = [Slice(tag, np.intersect1d(at, tagged[tag])) for tag in sorted(tagged)]
    found.append(Slice(_NONE, np.setdiff1d(at, [place for own in tagged.values() for place in own])))
    return [part for part in found if len(part.at)]


def _in_ranges(rising: list[Slice]) -> list[Slice]:
    """With about as many questions in each."""
    before = np.cumsum([0, *(len(part.at) for part in rising)])
    ranges: dict[int, list[Slice]] = {}
    for part, place in zip(rising, before, strict=False):
        ranges.setdefault(int(place * _RANGES // before[-1]), []).append(part)
    return [_joined(" to ".join(dict.fromkeys([own[0].name, own[-1].name])), own) for own in ranges.values()]


def _joined(name: str, parts: list[Slice]) -> Slice:
    return Slice(name, np.sort(np.concatenate([part.at for part in parts])))


def _published_order(catalog: Catalog, at: QuestionIndices, field: str) -> dict[str, int]:
    datasets = catalog.column("dataset")
    names = dict.fromkeys(catalog.benchmarks.get(datasets.values[code], "") for code in distinct(datasets.codes[at]))
    known = (known_benchmarks()[name] for name in names if name in known_benchmarks())
    groups = [group for benchmark in known for group in benchmark.data.get("groups", ())]
    items = groups if field == "group" else [task for group in groups for task in group["tasks"]]
    return {
        name_key(name): place for place, item in enumerate(items) for name in (item["name"], *item.get("aliases", ()))
    }
