"""Tests two runs against each other on the questions that they share, and says how they were made differently."""

from dataclasses import replace
from itertools import product

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.paired import METHOD, PairedCells, agreement_counts, are_whole, compare_paired
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.slices import Slice, field_to_split_by, split
from cuelens.core.analysis.table import (
    ONE_CLIP,
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
)
from cuelens.core.errors import CueLensError
from cuelens.core.text import count_of


def _tables(data: AnalysisData) -> list[ResultTable]:
    pair = _chosen_pair(data)
    if pair is None:
        return _lacking("This needs two runs with judged answers to the same questions.")
    scores = _scores(data, *pair)
    if data.request.only_table in ("pair", "groups"):
        return scores
    from cuelens.core.analysis.differences.tables import differences  # only here, so that the window starts without it

    summary, more = differences(data, *pair)
    scores[0].note = f"{scores[0].note} {summary}".strip()
    return [*scores, *more]


def _scores(data: AnalysisData, one: Respondent, other: Respondent) -> list[ResultTable]:
    pair = one, other
    shared = data.shared(pair)
    if not len(shared):
        return _lacking(f"{one.name} and {other.name} share none of these questions.")
    for respondent in pair:
        if not data.judged([respondent], shared):
            return _lacking(f"{respondent.name} is not judged on the questions that they share.")
    by = field_to_split_by(data, shared)
    slices = split(data.catalog, shared, by)
    headings = [one.name, other.name, "Difference", "p", "Only the first", "Only the second", "Shared"]
    groups = ResultTable("groups", f"{one.name} against {other.name}, by {by}", by.capitalize(), headings, note=METHOD)
    groups.chart = Chart("bars", [2], f"{one.name} minus {other.name}, in points", "points")
    whole = Slice("All", shared)
    for part in [whole, *slices] if len(slices) > 1 else [whole]:
        cells, entry = compare_paired(data, one, other, part.questions)
        groups.lines.append(TableLine(part.name, list(cells), one.runs + other.runs, fixed=part is whole))
        group = None if part is whole else part.name
        groups.entries.append({"run": one.name, "other": other.name, "group": group} | entry)
    return [_two_by_two(data, one, other, shared, PairedCells(*groups.lines[0].cells), groups.entries[0]), groups]


def _lacking(note: str) -> list[ResultTable]:
    return [ResultTable("pair", "Two runs", note=note)]


def _chosen_pair(data: AnalysisData) -> tuple[Respondent, Respondent] | None:
    """Returns the runs that were named, in that order. Where one is not named, the best judged run that fits."""
    first, second = (data.find(name) if name else None for name in (*data.request.runs, "", "")[:2])
    if first and second:
        if first == second:
            raise CueLensError(f"Both are {first.name}. Choose two different runs.")
        return first, second
    ranked = data.judged([*data.ranking(data.models)[0], *data.people, *data.persons])
    for one, other in product([first] if first else ranked, [second] if second else ranked):
        if second and len(second.runs) > 1:  # the best run may be set against the mean that it is part of
            are_apart = one != second
        else:
            are_apart = {run.row for run in one.runs}.isdisjoint(run.row for run in other.runs)
        if are_apart and len(data.shared([one, other])):
            return one, other
    return None


def _two_by_two(
    data: AnalysisData,
    one: Respondent,
    other: Respondent,
    shared: QuestionIndices,
    overall: PairedCells,
    entry: JsonEntry,
) -> ResultTable:
    p = overall.p.text if overall.p.text.startswith("<") else f"= {overall.p.text}"
    doubt = f" (95% interval {overall.difference.detail}; p {p})." if entry["ci"] else f". {ONE_CLIP}"
    note = (
        f"On the {count_of(len(shared), 'question')} that both answered, {one.name} scores {overall.first.text} and "
        f"{other.name} {overall.second.text}: {overall.difference.text} points{doubt}"
    )
    if entry["shared"] < len(shared):
        note += f" They count as {entry['shared']:,}, since a pair counts once."
    if left_out := len(data.answered(one)) + len(data.answered(other)) - 2 * len(shared):
        note += f" Left out: {left_out:,} that only one answered."
    if unscored := entry["unscored"] + entry["other_unscored"]:
        note += f" Unscored answers ({unscored:g}) count as not right."
    (both, only_one), (only_other, neither) = agreement_counts(data, one, other, shared)
    if not are_whole(data, [both, only_one, only_other, neither]):
        note += " A question on which repeats or people differ is shared out between the cells."

    def labelled(cell: Cell, words: str, heat: int = 0) -> Cell:
        return replace(cell, detail=words, heat=heat * (cell.value or 0) / entry["shared"])

    right = [labelled(both, "both right", 1), labelled(only_one, "only the first")]
    not_right = [labelled(only_other, "only the second"), labelled(neither, "both wrong", -1)]
    lines = [
        TableLine(f"{one.name} right", right, one.runs + other.runs, fixed=True),
        TableLine(f"{one.name} not right", not_right, one.runs + other.runs, fixed=True),
    ]
    headings = [f"{other.name}\nright", f"{other.name}\nnot right"]
    return ResultTable("pair", f"{one.name} against {other.name}", "", headings, lines, note, entries=[entry])


ANALYSIS = Analysis(
    name="pair",
    title="Two runs",
    section="Scores",
    summary="two runs' scores, and what differs between them",
    table_names=("pair", "groups", "settings", "prompts", "frames", "frame_changes", "causes"),
    tables=_tables,
    needs=Needs(runs=(RunChoice("Run", "The best"), RunChoice("against", "The next best")), by=True, verdicts=True),
)
