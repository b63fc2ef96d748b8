"""Sets each run's accuracy where the answer is the left hand against its accuracy where the answer is the right.

Other answers that are a side, such as "turns left", get a second table.
"""

from dataclasses import replace

import numpy as np

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.table import (
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    format_count,
    format_points,
    p_cell,
)
from cuelens.core.query.question_kinds import kinds_of
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.scoring.statistics import fisher_test


def _tables(data: AnalysisData) -> list[ResultTable]:
    def questions(side: str) -> QuestionIndices:
        return np.flatnonzero(data.is_selected & kinds_of(data.catalog).on_side(side))

    hands = _table(data, "hands", "Left against right hand", questions("left hand"), questions("right hand"))
    sides = _table(data, "sides", "Other answers of left against right", questions("left"), questions("right"))
    return [hands, sides] if sides.lines else [hands]


def _table(data: AnalysisData, name: str, title: str, left: QuestionIndices, right: QuestionIndices) -> ResultTable:
    table = ResultTable(name, title, "Run", ["Answer is left", "Answer is right", "Left minus right", "p"])
    either = np.union1d(left, right)
    for respondent in data.everyone:
        answered = data.answered(respondent, either)
        if not len(answered):
            continue
        cells, entry = [], JsonEntry(run=respondent.name, kind=respondent.kind, difference=None, p=None)
        for side, questions in (("left", left), ("right", right)):
            cell, figures = data.accuracy(respondent, questions)
            counts = f"{format_count(figures['correct'])} of {figures['total']:,}" if cell.value is not None else ""
            cells.append(replace(cell, detail=counts))
            entry |= {f"{side}_{key}": figures.get(key) for key in ("correct", "total", "accuracy", "ci")}
        if cells[0].value is None or cells[1].value is None:
            cells += [Cell(), Cell()]
        else:
            difference, shares = cells[0].value - cells[1].value, data.shares(respondent)
            on_left, on_right = (
                Proportion.of(shares.right[questions], data.catalog.clips[questions])
                for questions in (shares.answered(left), shares.answered(right))
            )
            p, misses = fisher_test(on_left, on_right), answered[shares.right[answered] < 1]
            heat = -min(1, 2 * abs(difference))
            cells += [Cell(format_points(difference), difference, answered, misses, heat=heat), p_cell(p, answered)]
            entry |= {"difference": difference, "p": p}
        table.lines.append(TableLine(respondent.name, cells, respondent.runs, fixed=respondent.kind == "human"))
        table.entries.append(entry)
    if table.lines:
        table.chart = Chart("bars", [0, 1], "Accuracy", colours=("left", "right"))
        table.note = (
            "The difference is in points, and p is Fisher's test, clustered by clip. People and repeats are averaged."
        )
    else:
        table.note = 'This needs answers to questions whose reference is "left hand" or "right hand".'
    return table


ANALYSIS = Analysis(
    name="hands",
    title="Left and right",
    section="Errors",
    summary="left against right hand",
    table_names=("hands", "sides"),
    tables=_tables,
    needs=Needs(verdicts=True),
)
