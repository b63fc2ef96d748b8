"""Shows each run's accuracy on each kind of answer, beside that kind's own metrics, its pairs and a judge's marks."""

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import NO_ANSWERS, Cell, Chart, JsonEntry, QuestionIndices, ResultTable, TableLine
from cuelens.core.query.scores import kind_figures
from cuelens.core.scoring.kinds import ANSWER_KINDS, AnswerKind
from cuelens.core.study.reports import marks_by_run


def _tables(data: AnalysisData) -> list[ResultTable]:
    """Returns a table for each dataset and each kind that it has."""
    tables, datasets = [], split(data.catalog, data.questions, "dataset")
    for dataset, of_dataset in datasets:
        for kind in ANSWER_KINDS.values():
            questions = of_dataset[data.catalog.is_kind(kind.kind)[of_dataset]]
            if len(questions) and (table := _table(data, dataset, kind, questions)).lines:
                table.title += f" in {dataset}" if len(datasets) > 1 else ""
                tables.append(table)
    return tables or [ResultTable("kinds", "Kinds of answer", note=NO_ANSWERS)]


def _table(data: AnalysisData, dataset: str, kind: AnswerKind, questions: QuestionIndices) -> ResultTable:
    has_pairs = data.catalog.pairs.joins_any(questions)
    table = ResultTable("kinds", kind.title.partition(":")[0], "Run", note=kind.explanation)
    respondents = [respondent for respondent in data.everyone if len(data.answered(respondent, questions))]
    marks = marks_by_run(data.db, data.catalog, [respondent.runs[0] for respondent in data.models])
    mean_marks = {row: mean for row in marks if (mean := marks[row].mean(questions)) is not None}
    table.headings = ["Pairs right", "Questions right"] if has_pairs else ["Accuracy"]
    table.headings += kind.metric_titles.values()
    table.chart = Chart("bars", list(range(len(table.headings))), "Score")
    if mean_marks:
        table.headings.append("Mean mark")
    if has_pairs:
        table.note += " A pair is right only if all of its questions are."
    for respondent in respondents:
        accuracy, figures = data.accuracy(respondent, questions)
        answered, right = data.answered(respondent, questions), data.shares(respondent).right
        entry: JsonEntry = {"run": respondent.name, "dataset": dataset, "answer_kind": kind.kind.value} | figures
        shares = {"question_accuracy": float(right[answered].mean())} if has_pairs else {}
        shares |= _metrics(data, respondent, answered)
        cells = [accuracy]
        for name in (*(["question_accuracy"] if has_pairs else []), *kind.metric_titles):
            value = entry[name] = None if accuracy.value is None else shares.get(name)
            cells.append(Cell() if value is None else Cell(f"{value:.1%}", value, answered, accuracy.missed))
        if mean_marks:
            mark = entry["mean_mark"] = mean_marks.get(respondent.runs[0].row)
            cells.append(Cell() if mark is None else Cell(f"{mark:.2f}", mark, answered, accuracy.missed))
        table.lines.append(TableLine(respondent.name, cells, respondent.runs, fixed=respondent.kind == "human"))
        table.entries.append(entry)
    return table


def _metrics(data: AnalysisData, respondent: Respondent, questions: QuestionIndices) -> dict[str, float]:
    """Returns the kind's metrics over the answers of all of a respondent's runs. Each question weighs the same."""
    return kind_figures(data.catalog, np.concatenate([data.answers(run, questions) for run in respondent.runs]))


ANALYSIS = Analysis(
    name="kinds",
    title="Kinds of answer",
    section="Scores",
    summary="each kind's own metrics, such as IoU, pairs and marks",
    table_names=("kinds",),
    tables=_tables,
    needs=Needs(verdicts=True),
)
