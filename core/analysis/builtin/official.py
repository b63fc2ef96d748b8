"""Sets each run's official score, from the benchmark's own files and rules, beside its score after review."""

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.protocol import Analysis
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import (
    NO_ANSWERS,
    Cell,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    format_points,
)
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.query.scores import label_figures, label_questions, sum_shares
from cuelens.core.records import Outcome, VerdictSource
from cuelens.core.scoring.verdicts import FINAL

_LABEL_METRICS = {"accuracy": "ACC", "f1": "F1", "precision": "Precision", "recall": "Recall", "wf1": "WF1", "wp": "WP"}
_SOURCES = {"official": VerdictSource.RECORDED, "reviewed": FINAL, "rules": VerdictSource.RULES}
_CHANGES = ("change", "change_from_drops", "change_from_verdicts")


def _tables(data: AnalysisData) -> list[ResultTable]:
    changes = ["Change", "From drops", "From verdicts", "Dropped", "Now right", "No longer right"]
    headings = ["Official", "Reviewed", *changes, "By reviewers", "Our rules alone"]
    scores = ResultTable("official", "Official and reviewed accuracy", "Run", headings, note=NO_ANSWERS)
    labels = ResultTable("labels", "Label metrics: official, then reviewed", "Run", list(_LABEL_METRICS.values()))
    datasets = split(data.catalog, data.questions_with_dropped, "dataset")
    is_label = label_questions(data.catalog)
    for dataset, with_dropped in datasets:
        not_dropped = with_dropped[data.is_selected[with_dropped]]
        for respondent in (*data.models, *data.persons):
            answered = data.answered(respondent, not_dropped)
            if not len(answered):
                continue
            name = f"{respondent.name} · {dataset}" if len(datasets) > 1 else respondent.name
            cells, figures = _side_by_side(data, respondent, with_dropped, answered)
            entry: JsonEntry = {"run": respondent.name, "dataset": dataset} | figures
            scores.lines.append(TableLine(name, cells, respondent.runs))
            scores.entries.append(entry)
            if is_label[answered].all():
                _add_label_metrics(data, labels, respondent._replace(name=name), with_dropped, entry)
    if scores.lines:
        scores.note = (
            "Official is the verdicts in the result files, or the authors' rule where the files hold none, quirks "
            "included. Reviewed puts reviewers' verdicts first, leaves out failed and random ones, and puts our rules "
            "before the authors'; only it leaves out dropped questions. "
            "The change is reviewed minus official, in points: what dropping questions did, plus what other verdicts "
            "on the rest did. "
            "All are over questions or pairs; the scoreboard has each benchmark's own average."
        )
    return [scores, labels] if labels.lines else [scores]


def _side_by_side(
    data: AnalysisData, respondent: Respondent, with_dropped: QuestionIndices, answered: QuestionIndices
) -> tuple[list[Cell], JsonEntry]:
    """Returns one run's cells and figures on one dataset.

    `with_dropped` is all of the dataset's questions. `answered` is those that the run answered and that still count.
    """
    all_answered = data.answered(respondent, with_dropped)
    dropped = all_answered[~data.is_selected[all_answered]]
    pairs = data.catalog.pairs
    figures: JsonEntry = {"total": len(pairs.leads(answered)), "official_total": len(pairs.leads(all_answered))}
    figures["dropped"] = len(dropped)
    scores, still_counted = {}, with_dropped[data.is_selected[with_dropped]]
    for name, source in _SOURCES.items():
        questions = still_counted if source == FINAL else with_dropped
        cell, accuracy = data.accuracy(respondent, questions, source)
        scores[name] = cell if cell.value is not None or source == FINAL else Cell()
        figures |= {name: cell.value, f"{name}_correct": None if cell.value is None else accuracy["correct"]}

    official, reviewed = figures["official"], figures["reviewed"]
    recorded, leads = data.shares(respondent, VerdictSource.RECORDED).by_pair(pairs, still_counted)
    final, _ = data.shares(respondent, FINAL).by_pair(pairs, still_counted)
    leads = final.answered(leads)
    change, lead_change = (final.right[chosen] - recorded.right[chosen] for chosen in (answered, leads))
    changes, gained, lost = [Cell(), Cell(), Cell()], Cell(), Cell()
    if official is not None:
        gained = count_cell(answered[change > 0], sum_shares(lead_change[lead_change > 0]))
        lost = count_cell(answered[change < 0], sum_shares(-lead_change[lead_change < 0]))
    if official is not None and reviewed is not None:
        after_drops, changed = float(recorded.right[leads].mean()), answered[change != 0]
        changes = [
            _change_cell(reviewed - official, np.union1d(dropped, changed)),
            _change_cell(after_drops - official, dropped),
            _change_cell(reviewed - after_drops, changed),
        ]

    packed = data.answers(respondent.runs[0], answered)
    by_reviewers = (
        np.unique(packed["question"][packed[VerdictSource.REVIEWER] <= OUTCOME_CODES[Outcome.WRONG]]).astype(np.int64)
        - 1
    )
    figures |= {name: cell.value for name, cell in zip(_CHANGES, changes, strict=True)}
    figures |= {"gained": gained.value, "lost": lost.value, "by_reviewers": len(by_reviewers)}
    counts = [count_cell(dropped), gained, lost, count_cell(by_reviewers)]
    return [scores["official"], scores["reviewed"], *changes, *counts, scores["rules"]], figures


def _change_cell(difference: float, questions: QuestionIndices) -> Cell:
    return Cell(format_points(difference), difference, questions)


def _add_label_metrics(
    data: AnalysisData, table: ResultTable, respondent: Respondent, with_dropped: QuestionIndices, scores: JsonEntry
) -> None:
    """Adds one run's line to the table of label metrics. `scores` is its entry in the first table."""
    answered = data.answered(respondent, with_dropped)
    metrics: dict[str, dict[str, float]] = {}
    for name, questions in (("official", answered), ("reviewed", answered[data.is_selected[answered]])):
        packed = data.answers(respondent.runs[0], questions)
        if scores[name] is not None and (figures := label_figures(data.catalog, packed, _SOURCES[name])):
            metrics[name] = {"accuracy": scores[name]} | figures
            table.entries.append({"run": scores["run"], "dataset": scores["dataset"], "verdicts": name} | metrics[name])
    if "reviewed" not in metrics:
        return
    cells = []
    for metric in _LABEL_METRICS:
        value = metrics.get("official", {}).get(metric)
        text = "no official" if value is None else f"{100 * value:.2f}"
        cells.append(Cell(text, value, answered, detail=f"reviewed {100 * metrics['reviewed'][metric]:.2f}"))
    table.lines.append(TableLine(respondent.name, cells, respondent.runs))


ANALYSIS = Analysis(
    name="official",
    title="Official and reviewed",
    section="Verdicts",
    summary="official and reviewed scores",
    table_names=("official", "labels"),
    tables=_tables,
)
