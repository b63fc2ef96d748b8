"""Shows what video and audio are worth to a model, from twins: two runs that differ only in having that input."""

from collections.abc import Iterator
from dataclasses import replace

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.paired import METHOD, compare_paired
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.slices import field_to_split_by, split
from cuelens.core.analysis.table import Cell, Chart, ResultTable, TableLine
from cuelens.core.query.run_setups import is_without_video, twins

HOW_TO_SET_INPUTS = "Say which model, frames, video and audio each run had in the runs table, or with `cuelens runs`."


def _tables(data: AnalysisData) -> list[ResultTable]:
    headings = ["With", "Without", "Difference", "p", "Only with", "Only without", "Shared"]
    table = ResultTable("inputs", "With and without video or audio", "Run", headings)
    pairs = list(_twins(data))
    if not pairs:
        table.note = f"This needs one model run with and without video, or audio. {HOW_TO_SET_INPUTS}"
        return [table]
    table.note, table.chart = METHOD, Chart("bars", [0, 1], "Accuracy")
    paired_rows = {run.row for having, lacking, _ in pairs for run in having.runs + lacking.runs}
    if alone := [run.name for run in data.runs if is_without_video(run) and run.row not in paired_rows]:
        table.note += f" No twin with video was found for {', '.join(alone[:5])}. {HOW_TO_SET_INPUTS}"
    by = field_to_split_by(data, data.questions)
    slices = split(data.catalog, data.questions, by)
    gains = ResultTable("groups", f"What it adds, by {by}", "Run", [part.name for part in slices])
    gains.note, gains.key = "With minus without, in points.", "Colour marks p < 0.05."
    for having, lacking, setting in pairs:
        name, runs = f"{having.name}: {setting}", having.runs + lacking.runs
        about = {"run": having.name, "other": lacking.name, "input": setting}
        cells, entry = compare_paired(data, having, lacking, data.shared([having, lacking]))
        table.lines.append(TableLine(name, [replace(cell, runs=runs) for cell in cells], runs))
        table.entries.append(about | entry)
        differences = []
        for part in slices:
            shared = data.shared([having, lacking], part.questions)
            if len(shared):
                cells, entry = compare_paired(data, having, lacking, shared)
                differences.append(cells.difference)
                gains.entries.append(about | {"group": part.name} | entry)
            else:
                differences.append(Cell())
        gains.lines.append(TableLine(name, differences, runs))
    return [table, gains] if len(slices) > 1 else [table]


def _twins(data: AnalysisData) -> Iterator[tuple[Respondent, Respondent, str]]:
    """Yields a run that has an input, its twin that lacks it, and the input's name, if they share any questions."""
    for run in data.runs:
        for other, setting in twins(run, data.runs):
            having, lacking = Respondent.of(run), Respondent.of(other)
            if setting in ("video", "audio") and run.settings[setting] and len(data.shared([having, lacking])):
                yield having, lacking, setting


ANALYSIS = Analysis(
    name="inputs",
    title="Video and audio",
    section="Inputs",
    summary="with against without video or audio",
    table_names=("inputs", "groups"),
    tables=_tables,
    needs=Needs(by=True, verdicts=True),
)
