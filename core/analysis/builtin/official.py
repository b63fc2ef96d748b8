"""The scores that a benchmark's own files and rules give, beside those after review."""

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import (
    Cell,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    format_points,
)
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.query.scores import label_figures, sum_shares
from cuelens.core.records import Kind, Outcome, VerdictSource
from cuelens.core.scoring.verdicts import FINAL

from .scoreboard import NO_ANSWERS

_FIGURES = {"accuracy": "ACC", "f1": "F1", "precision": "Precision", "recall": "Recall", "wf1": "WF1", "wp": "WP"}
_SOURCES = {"official": VerdictSource.RECORDED, "reviewed": FINAL, "rules": VerdictSource.RULES}


def official(sample: AnalysisData) -> list[ResultTable]:
    changes = ["Change", "From drops", "From verdicts", "Dropped", "Now right", "No longer right"]
    headings = ["Official", "Reviewed", *changes, "By reviewers", "Our rules alone"]
    scores = ResultTable("official", "Official and reviewed accuracy", "Run", headings, note=NO_ANSWERS)
    labels = ResultTable("labels", "Label metrics: official, then reviewed", "Run", list(_FIGURES.values()))
    datasets = split(sample.catalog, sample.with_dropped, "dataset")
    is_label = sample.catalog.is_kind(Kind.LABEL)
    for dataset, whole in datasets:
        at = whole[sample.chosen[whole]]
        for who in (*sample.models, *sample.persons):
            if not len(own := sample.shared([who], at)):
                continue
            name = who.name + f" · {dataset}" * (len(datasets) > 1)
            entry: JsonEntry = {"run": who.name, "dataset": dataset}
            cells, figures = _side_by_side(sample, who, whole, own)
            scores.lines.append(TableLine(name, cells, who.runs))
            scores.entries.append(entry | figures)
            if is_label[own].all():
                _add_label_figures(sample, labels, TableLine(name, [], who.runs), whole, scores.entries[-1])
    if scores.lines:
        scores.note = (
            "Official is the verdicts in the result files, or the authors' rule where the files hold none, quirks "
            "included. Reviewed puts reviewers' verdicts first, leaves out failed and random ones, and puts our rules "
            "before the authors'; only it leaves out dropped questions. "
            "The change is reviewed minus official, in points: what dropping questions did, plus what other verdicts "
            "on the rest did. "
            "All are over questions; the scoreboard has each benchmark's own average."
        )
    return [scores, *[labels] * bool(labels.lines)]


def _side_by_side(
    sample: AnalysisData, who: Respondent, whole: QuestionIndices, own: QuestionIndices
) -> tuple[list[Cell], JsonEntry]:
    """`whole` has the dropped questions too, and `own` only those that count and that it answered."""
    cells = {}
    answered = sample.shared([who], whole)
    dropped = answered[~sample.chosen[answered]]
    figures: JsonEntry = {"total": len(own), "official_total": len(answered), "dropped": len(dropped)}
    for name, source in _SOURCES.items():
        cell, found = sample.accuracy(who, whole[sample.chosen[whole]] if source == FINAL else whole, source)
        cells[name] = cell if cell.value is not None or source == FINAL else Cell()
        figures |= {name: cell.value, f"{name}_correct": None if cell.value is None else found["correct"]}
    packed = sample.answers(who.runs[0], own)
    judged = (
        np.unique(packed["question"][packed[VerdictSource.REVIEWER] <= OUTCOME_CODES[Outcome.WRONG]]).astype(np.int64)
        - 1
    )
    moved = {name: Cell() for name in ("change", "change_from_drops", "change_from_verdicts", "gained", "lost")}
    before, after = (sample.shares(who, source).right[own] for source in (VerdictSource.RECORDED, FINAL))
    change, after_drops = after - before, float(before.mean())
    if figures["official"] is not None:
        moved["gained"] = count_cell(own[change > 0], sum_shares(change[change > 0]))
        moved["lost"] = count_cell(own[change < 0], sum_shares(-change[change < 0]))
    if figures["official"] is not None and figures["reviewed"] is not None:
        for name, difference, at in (
            ("change", figures["reviewed"] - figures["official"], np.union1d(dropped, own[change != 0])),
            ("change_from_drops", after_drops - figures["official"], dropped),
            ("change_from_verdicts", figures["reviewed"] - after_drops, own[change != 0]),
        ):
            moved[name] = Cell(format_points(difference), difference, at)
    figures |= {name: cell.value for name, cell in moved.items()} | {"by_reviewers": len(judged)}
    *changes, gained, lost = moved.values()
    counts = [count_cell(dropped), gained, lost, count_cell(judged)]
    return [cells["official"], cells["reviewed"], *changes, *counts, cells["rules"]], figures


def _add_label_figures(
    sample: AnalysisData, table: ResultTable, line: TableLine, whole: QuestionIndices, scores: JsonEntry
) -> None:
    own = sample.shared([Respondent(line.name, line.runs)], whole)
    found: dict[str, dict[str, float]] = {}
    for name, at in (("official", own), ("reviewed", own[sample.chosen[own]])):
        packed = sample.answers(line.runs[0], at)
        if scores[name] is not None and (figures := label_figures(sample.catalog, packed, _SOURCES[name])):
            found[name] = {"accuracy": scores[name]} | figures
            table.entries.append({"run": scores["run"], "dataset": scores["dataset"], "verdicts": name} | found[name])
    if "reviewed" in found:
        for figure in _FIGURES:
            value = found.get("official", {}).get(figure)
            text = "no official" if value is None else f"{100 * value:.2f}"
            line.cells.append(Cell(text, value, own, detail=f"reviewed {100 * found['reviewed'][figure]:.2f}"))
        table.lines.append(line)
