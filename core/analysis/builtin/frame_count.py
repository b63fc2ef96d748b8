"""Plots each model's accuracy against the number of frames that it was given."""

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.table import Cell, Chart, QuestionIndices, ResultTable, TableLine, count_cell
from cuelens.core.query.run_setups import is_without_video, twins
from cuelens.core.records import Run
from cuelens.core.text import count_of

from .video_and_audio import HOW_TO_SET_INPUTS


def _tables(data: AnalysisData) -> list[ResultTable]:
    table = ResultTable("frames", "Accuracy against frame count", "Model", opens_as="{line}, {column}")
    curves = [runs for runs in _runs_by_frames(data.runs) if len(_shared(data, runs))]
    if not curves:
        table.note = f"This needs one model run with different numbers of frames. {HOW_TO_SET_INPUTS}"
        return [table]
    counts = sorted({frames for runs in curves for frames in runs})
    # A run that takes frames at a rate has its number only as a limit.
    limits = {frames for runs in curves for frames, run in runs.items() if run.settings.get("fps")}
    table.headings = [_heading(frames, frames in limits) for frames in counts] + ["Shared"]
    table.chart = Chart("curves", list(range(len(counts))), "Accuracy")
    table.note = "Each model's runs are scored on the questions that they share, with 95% intervals clustered by clip."
    models = [str(runs[max(runs)].settings["model"]) for runs in curves]
    for model, runs in zip(models, curves, strict=True):
        shared = _shared(data, runs)
        results = {frames: data.accuracy(Respondent.of(run), shared) for frames, run in sorted(runs.items())}
        cells = [results[frames][0] if frames in runs else Cell() for frames in counts]
        name = model.rpartition("/")[2] if models.count(model) == 1 else runs[max(runs)].name
        table.lines.append(TableLine(name, [*cells, count_cell(shared)], tuple(runs.values())))
        for frames, (_, figures) in results.items():
            table.entries.append({"model": model, "run": runs[frames].name, "frames": frames} | figures)
    return [table]


def _shared(data: AnalysisData, runs: dict[int, Run]) -> QuestionIndices:
    return data.shared([Respondent.of(run) for run in runs.values()])


def _heading(frames: int, is_limit: bool) -> str:
    if not frames:
        return "No video"
    return f"Up to {count_of(frames, 'frame')}" if is_limit else count_of(frames, "frame")


def _runs_by_frames(runs: list[Run]) -> list[dict[int, Run]]:
    """Returns, for each setup that was tried with several numbers of frames, its runs by that number. No video is 0."""
    with_frames = [run for run in runs if isinstance(run.settings.get("frames"), int) and not is_without_video(run)]
    curves, used_rows = [], set()
    for run in with_frames:
        if run.row in used_rows:
            continue
        curve = {run.settings["frames"]: run}
        for other, setting in twins(run, runs):
            if setting == "video" and is_without_video(other):
                curve.setdefault(0, other)
            elif setting == "frames" and other in with_frames:
                curve.setdefault(other.settings["frames"], other)
        used_rows |= {other.row for other in curve.values()}
        if len(curve) > 1:
            curves.append(curve)
    return curves


ANALYSIS = Analysis(
    name="frames",
    title="Frame count",
    section="Inputs",
    summary="accuracy against frame count",
    table_names=("frames",),
    tables=_tables,
    needs=Needs(verdicts=True),
)
