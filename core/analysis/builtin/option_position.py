"""Shows whether a run favours an option for its position in the list, such as always choosing A."""

import numpy as np

from cuelens.core.analysis.chosen_options import ChosenOptions, letter
from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.table import (
    Cell,
    Chart,
    QuestionIndices,
    ResultTable,
    TableLine,
    distinct,
    format_points,
    p_cell,
)
from cuelens.core.query.run_setups import is_varied
from cuelens.core.records import Kind
from cuelens.core.scoring.statistics import homogeneity_test


def _tables(data: AnalysisData) -> list[ResultTable]:
    catalog = data.catalog
    questions = np.flatnonzero(data.is_selected & catalog.is_kind(Kind.CHOICE) & (catalog.choices.reference >= 0))
    # A run that shuffled the options saw them in other positions than the study has.
    respondents = [
        respondent
        for respondent in data.everyone
        if not is_varied(respondent.runs[0], "options") and _chooses_any(data, respondent, questions)
    ]
    if not respondents:
        note = "This needs answers to choice questions that have references."
        return [ResultTable("picks", "Option position", note=note)]
    positions = range(int(catalog.choices.counts[questions].max()))
    by_reference = {
        letter(position): questions[catalog.choices.reference[questions] == position] for position in positions
    }
    picks = ResultTable("picks", "How often each position is picked", "Run", [*by_reference, "p"])
    picks.opens_as, picks.chart = "{line} picks {column}", Chart("bars", list(positions), "Share of picks")
    picks.note = (
        "With each share is how far it is from that position's share of the references, on the same questions. "
        "p is Stuart and Maxwell's test that the two are the same, clustered by clip."
    )
    accuracy = ResultTable("accuracy", "Accuracy by where the reference stands", "Run", [*by_reference, "Spread"])
    accuracy.opens_as = "{line}, reference at {column}"
    accuracy.note = "Spread is the best position minus the worst, in points."
    if len(data.shared(respondents, questions)) == len(questions):  # else each run has other references
        shares = [(len(part) / len(questions), part) for part in by_reference.values()]
        cells = [Cell(f"{share:.1%}", share, part) for share, part in shares]
        picks.lines.append(TableLine("References", [*cells, Cell()], fixed=True))
    for respondent in respondents:
        answers = ChosenOptions.of(data, respondent, questions, as_read=True)
        _add_picks(data, picks, respondent, answers)
        _add_accuracy(data, accuracy, respondent, distinct(answers.questions), by_reference)
    return [picks, accuracy]


def _add_picks(data: AnalysisData, table: ResultTable, respondent: Respondent, answers: ChosenOptions) -> None:
    """Adds a line with how often the respondent picks each position, against how often the reference is there."""
    letters = table.headings[:-1]
    size = len(letters)
    read = ChosenOptions._make(array[answers.chosen >= 0] for array in answers)
    matrix = np.bincount(read.reference * size + read.chosen, read.weight, size * size).reshape(size, -1)
    expected, picked = (matrix.sum(axis=1) / matrix.sum()).tolist(), (matrix.sum(axis=0) / matrix.sum()).tolist()
    p = homogeneity_test(read.reference, read.chosen, data.catalog.clips[read.questions], read.weight)
    cells = []
    for position, name in enumerate(letters):
        share, excess = picked[position], picked[position] - expected[position]
        choosing, heat = distinct(read.questions[read.chosen == position]), -min(1, 3 * abs(excess))
        cells.append(Cell(f"{share:.1%}", share, choosing, detail=format_points(excess), heat=heat))
        table.entries.append(
            {"run": respondent.name, "position": name, "picked": share, "references": expected[position], "p": p}
        )
    table.lines.append(TableLine(respondent.name, [*cells, p_cell(p, distinct(answers.questions))], respondent.runs))


def _add_accuracy(
    data: AnalysisData,
    table: ResultTable,
    respondent: Respondent,
    answered: QuestionIndices,
    by_reference: dict[str, QuestionIndices],
) -> None:
    """Adds a line with the respondent's accuracy for each position of the reference."""
    cells = []
    for name, questions in by_reference.items():
        cell, figures = data.accuracy(respondent, data.answered(respondent, questions))
        cells.append(cell)
        if figures:
            table.entries.append({"run": respondent.name, "position": name} | figures)
    values = [cell.value for cell in cells if cell.value is not None]
    spread = Cell(f"{100 * np.ptp(values):.1f}", float(np.ptp(values)), answered) if len(values) > 1 else Cell()
    table.lines.append(TableLine(respondent.name, [*cells, spread], respondent.runs))


def _chooses_any(data: AnalysisData, respondent: Respondent, questions: QuestionIndices) -> bool:
    return bool((ChosenOptions.of(data, respondent, questions, as_read=True).chosen >= 0).any())


ANALYSIS = Analysis(
    name="position",
    title="Option position",
    section="Errors",
    summary="option-position bias",
    table_names=("picks", "accuracy"),
    tables=_tables,
    needs=Needs(verdicts=True),
)
