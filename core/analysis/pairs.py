"""Two runs on the questions that they share."""

from itertools import combinations

import numpy as np

from ..errors import CueLensError
from ..scoring.statistics import mcnemar, paired_difference, sign_flip_test
from ..text import count_of
from .sample import Sample, Who
from .slices import Slice, split, usual_field
from .table import Cell, Chart, Entry, Line, Places, Table, counted, p_cell, points

PAIRED_HEADINGS = ["Difference", "p", "Only the first", "Only the second", "Shared"]
METHOD = (
    "The difference is in points, with its 95% interval. The interval and the test are paired and clustered by clip."
)


def two_runs(sample: Sample) -> list[Table]:
    pair = _chosen_pair(sample)
    if pair is None:
        return [Table("pair", "Two runs", note="This needs two runs that answered the same questions.")]
    one, other = pair
    shared = sample.shared(pair)
    if not len(shared):
        return [Table("pair", "Two runs", note=f"{one.name} and {other.name} share none of these questions.")]
    by = usual_field(sample, shared)
    parts = split(sample.catalog, shared, by)
    headings = [one.name, other.name, *PAIRED_HEADINGS]
    detail = Table("groups", f"By {by}", by.capitalize(), headings, note=METHOD)
    detail.chart = Chart("bars", [2], f"{one.name} less {other.name}, in points", "points")
    for at, part in enumerate([Slice("All", shared), *parts * (len(parts) > 1)]):
        cells, entry = paired(sample, one, other, part.at)
        detail.lines.append(Line(part.name, cells, one.runs + other.runs, fixed=not at))
        detail.entries.append({"run": one.name, "other": other.name, "group": part.name if at else None} | entry)
    return [_two_by_two(sample, one, other, shared, detail), detail]


def paired(sample: Sample, one: Who, other: Who, shared: Places) -> tuple[list[Cell], Entry]:
    """Each one's accuracy, then a cell for each of PAIRED_HEADINGS."""
    differences = sample.shares(one).right[shared] - sample.shares(other).right[shared]
    clips = sample.catalog.clips[shared]
    mean, interval = paired_difference(differences, clips)
    assert interval is not None
    p = sign_flip_test(differences, clips)
    (both, only_one), (only_other, neither) = _quarters(sample, one, other, shared)
    (first, first_figures), (second, second_figures) = (sample.accuracy(who, shared) for who in (one, other))
    differing = shared[differences != 0]
    range_words = " to ".join(map(points, interval))
    heat = float(np.clip(4 * mean, -1, 1)) * (p < 0.05)
    cells = [
        first,
        second,
        Cell(points(mean), mean, differing, detail=range_words, interval=interval, heat=heat),
        p_cell(p, differing),
        *map(counted, (only_one, only_other, shared)),
    ]
    return cells, {
        "shared": len(shared),
        "accuracy": first_figures["accuracy"],
        "other_accuracy": second_figures["accuracy"],
        "unscored": first_figures["unscored"],
        "other_unscored": second_figures["unscored"],
        "both_right": len(both),
        "only_run": len(only_one),
        "only_other": len(only_other),
        "both_wrong": len(neither),
        "difference": mean,
        "ci": list(interval),
        "p": p,
        "mcnemar_p": mcnemar(len(only_one), len(only_other)),
    }


def _chosen_pair(sample: Sample) -> tuple[Who, Who] | None:
    """Those that were named. For the rest, the best that share questions."""
    named = [sample.find(name) for name in sample.choice.runs]
    if len(named) > 2:
        raise CueLensError("Name two runs to compare, not more.")
    if len(named) == 2:
        return named[0], named[1]
    rest = [who for who in (*sample.ranked(sample.models), *sample.people, *sample.persons) if who not in named]
    pairs = ((named[0], who) for who in rest) if named else combinations(rest, 2)
    apart = (pair for pair in pairs if not {run.row for run in pair[0].runs} & {run.row for run in pair[1].runs})
    return next((pair for pair in apart if len(sample.shared(pair))), None)


def _quarters(sample: Sample, one: Who, other: Who, shared: Places) -> list[list[Places]]:
    """The questions by whether each got them right, which for repeats and groups means most did."""
    first, second = (sample.shares(who).right[shared] > 0.5 for who in (one, other))
    return [[shared[own & others] for others in (second, ~second)] for own in (first, ~first)]


def _two_by_two(sample: Sample, one: Who, other: Who, shared: Places, detail: Table) -> Table:
    overall, cells = detail.entries[0], detail.lines[0].cells
    left_out = sum(len(sample.shared([who])) - len(shared) for who in (one, other))
    unscored = overall["unscored"] + overall["other_unscored"]
    note = (
        f"On the {count_of(len(shared), 'question')} that both answered, {one.name} scores {cells[0].text} and "
        f"{other.name} {cells[1].text}: {cells[2].text} points (95% interval {cells[2].detail}; p "
        f"{cells[3].text if cells[3].text.startswith('<') else '= ' + cells[3].text})."
        + f" Left out: {left_out:,} that only one answered." * bool(left_out)
        + f" Unscored answers ({unscored:g}) count as not right." * bool(unscored)
    )
    headings = [f"{other.name}\nright", f"{other.name}\nnot right"]
    table = Table("pair", f"{one.name} against {other.name}", "", headings, note=note, entries=[overall])
    words = (("both right", "only the first"), ("only the second", "both wrong"))
    quarters = _quarters(sample, one, other, shared)
    for outcome, own, names, heats in zip(("right", "not right"), quarters, words, ((1, 0), (0, -1)), strict=True):
        line = [
            Cell(f"{len(at):,}", len(at), at, detail=name, heat=heat * len(at) / len(shared))
            for at, name, heat in zip(own, names, heats, strict=True)
        ]
        table.lines.append(Line(f"{one.name} {outcome}", line, one.runs + other.runs, fixed=True))
    return table
