"""Adds up stored evidence: the share of right and of wrong answers that rest on the interval, the face and so on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.table import (
    ONE_CLIP,
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    format_percent_range,
)
from cuelens.core.evidence.records import Evidence, EvidenceKind
from cuelens.core.evidence.reliance import Reliance, reliance_of
from cuelens.core.inference.backends import describe_model
from cuelens.core.inference.model import Model
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Outcome, Run
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.study import evidence_rows

_HEADINGS = {"interval": "The interval", "face": "The face", "hands": "The hands", "nothing_visual": "Nothing visual"}
_NOTE = (
    "An answer rests on something if masking that lowers its probability beyond noise, or without probabilities "
    "changes it. Each share is of the answers for which that thing was masked, so the shares have different totals and "
    "do not add up. An answer that did not come back with nothing left out is in no share. A stand-in's line shows "
    "how the stand-in behaves, and not the run. Where a run's frames are not known, evenly spread ones were used."
)
_NOTHING_MEASURED = (
    "No right or wrong answer to these questions has evidence from its pictures. Measure it in the window, or with "
    "`cuelens evidence STUDY --where QUERY`."
)

Measurer = tuple[bool, Model]  # whether it is a stand-in, and the model that made the passes
Reliances = Mapping[int, Reliance | None]  # by the question's index; None where the answer did not come back


def _tables(data: AnalysisData) -> list[ResultTable]:
    headings = ["Answers", "Measured", "Did not come back", *_HEADINGS.values()]
    table = ResultTable("evidence", "What answers rest on", "Run", headings, misses_are="resting on it")
    table.opens_as = "{line}: the answers behind “{column}”"
    catalog = data.catalog
    rows = [catalog.rows_by_key.get(key) for key in evidence_rows.measured_questions(data.db)]
    measured = np.intersect1d([row - 1 for row in rows if row], data.questions).astype(np.int64)
    chosen = [run for name in data.request.runs if name for run in data.find(name).runs]
    for run in chosen or data.runs:
        if not run.is_human:
            _add_run(data, table, run, measured)
    table.note = _NOTE if table.lines else _NOTHING_MEASURED
    table.chart = Chart("bars", list(range(3, len(headings))), "Share of the answers")
    return [table]


def _add_run(data: AnalysisData, table: ResultTable, run: Run, measured: QuestionIndices) -> None:
    by_measurer = _reliances(data, run, measured)
    answers = data.answers(run)
    # Evidence is measured for the first of a run's repeats, so that one's verdict counts.
    answers = answers[np.unique(answers["question"], return_index=True)[1]]
    for (stand_in, model), reliances in sorted(by_measurer.items(), key=lambda item: (item[0][0], item[0][1].name)):
        name = describe_model(model).short_name
        is_ambiguous = sum(describe_model(other).short_name == name for _, other in by_measurer) > 1
        name = describe_model(model).judge_name if is_ambiguous else name
        suffix = f", by the stand-in {name}" if stand_in else f", by {name}" * is_ambiguous
        for outcome in (Outcome.RIGHT, Outcome.WRONG):
            rows = answers["question"][answers[data.request.verdicts] == OUTCOME_CODES[outcome]]
            indices = rows.astype(np.int64) - 1
            of_line = {index: reliances[index] for index in np.intersect1d(indices, list(reliances)).tolist()}
            if of_line:
                cells, figures = _line(data, indices, of_line)
                table.lines.append(TableLine(f"{run.name}, {outcome}{suffix}", cells, (run,)))
                entry = {"run": run.name, "verdict": outcome.value, "model": model.name, "stand_in": stand_in}
                table.entries.append(entry | figures)


def _reliances(data: AnalysisData, run: Run, measured: QuestionIndices) -> dict[Measurer, Reliances]:
    """Returns what each model's finished evidence shows of the run's answers."""
    from cuelens.core.evidence.many_answers import first_answers  # these are slow to import
    from cuelens.core.evidence.stored import current_evidence

    found: dict[Measurer, dict[int, Reliance | None]] = defaultdict(dict)
    for answer in first_answers(data.study, run, (measured + 1).tolist()) if len(measured) else ():
        data.check_cancelled()
        by_measurer: dict[Measurer, dict[EvidenceKind, Evidence]] = defaultdict(dict)
        for evidence in current_evidence(data.study, answer):
            if evidence.is_complete and evidence.kind.is_visual and evidence.kind is not EvidenceKind.SWEEP:
                by_measurer[evidence.stand_in, evidence.setup.model].setdefault(evidence.kind, evidence)
        for measurer, by_kind in by_measurer.items():
            found[measurer][answer.question - 1] = reliance_of(list(by_kind.values()))
    return dict(found)


def _line(data: AnalysisData, answered: QuestionIndices, reliances: Reliances) -> tuple[list[Cell], JsonEntry]:
    lost = [index for index, reliance in reliances.items() if reliance is None]
    cells = [count_cell(np.array(indices, np.int64)) for indices in (answered, list(reliances), lost)]
    entry: JsonEntry = {"total": len(answered), "measured": len(reliances), "not_repeated": len(lost)}
    for name in _HEADINGS:
        values = {index: getattr(reliance, name) for index, reliance in reliances.items() if reliance}
        known = [index for index, value in values.items() if value is not None]
        cell = _share_cell(data, known, [values[index] for index in known])
        cells.append(cell)
        entry |= {
            name: cell.value,
            f"{name}_count": sum(values[index] for index in known),
            f"{name}_total": len(known),
            f"{name}_ci": cell.interval and list(cell.interval),
        }
    return cells, entry


def _share_cell(data: AnalysisData, indices: Sequence[int], values: Sequence[bool]) -> Cell:
    if not indices:
        return Cell("Not measured", tip="This was masked for none of these answers.")
    questions, is_resting = np.array(indices, np.int64), np.array(values)
    share = Proportion.of(is_resting.astype(float), data.catalog.clips[questions])
    counts, interval = f"{is_resting.sum():,} of {len(questions):,}", format_percent_range(share.interval)
    return Cell(
        f"{share.mean:.0%} ({counts})",
        share.mean,
        questions,
        questions[is_resting],
        interval,
        share.interval,
        tip=f"{counts} for which it was measured\n" + (f"95% interval {interval}" if interval else ONE_CLIP),
    )


ANALYSIS = Analysis(
    name="evidence",
    title="Evidence",
    section="Inputs",
    summary="the share of right and wrong answers that rest on the interval, the face, the hands or nothing visual",
    table_names=("evidence",),
    tables=_tables,
    needs=Needs(runs=(RunChoice(),), any_number_of_runs=True, verdicts=True),
    pools_datasets=True,
)
