"""What a model's inputs are worth: video, audio and the number of frames."""

from dataclasses import replace

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.slices import split, usual_field
from cuelens.core.analysis.table import NOT_JUDGED, Cell, Chart, QuestionIndices, ResultTable, TableLine, count_cell
from cuelens.core.query.run_setups import is_without_video, twins
from cuelens.core.records import Run
from cuelens.core.text import count_of

from .two_runs import METHOD, paired

_SET_THEM = "Say which model, frames, video and audio each run had in the runs table, or with `cuelens runs`."


def with_and_without(sample: AnalysisData) -> list[ResultTable]:
    headings = ["With", "Without", "Difference", "p", "Only with", "Only without", "Shared"]
    table = ResultTable("inputs", "With and without video or audio", "Run", headings)
    pairs = [
        (_who(run), _who(other), setting)
        for run in sample.runs
        for other, setting in twins(run, sample.runs)
        if setting in ("video", "audio") and run.settings[setting] and len(sample.shared([_who(run), _who(other)]))
    ]
    if not pairs:
        table.note = f"This needs one model run with and without video, or audio. {_SET_THEM}"
        return [table]
    table.note, table.chart = METHOD, Chart("bars", [0, 1], "Accuracy")
    paired_rows = {who.runs[0].row for pair in pairs for who in pair[:2]}
    if alone := [run.name for run in sample.runs if is_without_video(run) and run.row not in paired_rows]:
        table.note += f" No twin with video was found for {', '.join(alone[:5])}. {_SET_THEM}"
    by = usual_field(sample, sample.at)
    parts = split(sample.catalog, sample.at, by)
    gains = ResultTable("groups", f"What it adds, by {by}", "Run", [part.name for part in parts])
    gains.note, gains.key = "With minus without, in points.", "Colour marks p < 0.05."
    for one, other, setting in pairs:
        name, runs = f"{one.name}: {setting}", one.runs + other.runs
        about = {"run": one.name, "other": other.name, "input": setting}
        cells, entry = paired(sample, one, other, sample.shared([one, other]))
        table.lines.append(TableLine(name, [replace(cell, runs=runs) for cell in cells], runs))
        table.entries.append(about | entry)
        gains.lines.append(TableLine(name, [], runs))
        for part in parts:
            shared = sample.shared([one, other], part.at)
            cells, entry = paired(sample, one, other, shared) if len(shared) else ([Cell()] * 3, {})
            gains.lines[-1].cells.append(cells[2])
            gains.entries += [about | {"group": part.name} | entry] * bool(entry)
    return [table, *[gains] * (len(parts) > 1)]


def solved_blind(sample: AnalysisData) -> list[ResultTable]:
    table = ResultTable("blind", "Questions solved without the video", "Right in", opens_as="Right in {line}")
    named = [sample.find(name) for name in sample.choice.runs]
    blind = named or [who for who in sample.models if is_without_video(who.runs[0])]
    unjudged = [who for who in blind if len(sample.shared([who])) and not sample.judged([who])]
    blind = [who for who in blind if who not in unjudged]
    left_out = f" Not judged, and so left out: {', '.join(who.name for who in unjudged)}." if unjudged else ""
    answered = sum((sample.shares(who).asked.astype(int) for who in blind), np.zeros(sample.catalog.size, int))
    at = sample.at[answered[sample.at] > 0]
    if not len(at):
        table.note = f"This needs judged runs without video.{left_out or ' ' + _SET_THEM}"
        return [table]
    solved = np.sum([sample.shares(who).right > 0.5 for who in blind], axis=0)
    by = usual_field(sample, at)
    parts = split(sample.catalog, at, by)
    parts *= len(parts) > 1
    table.headings = ["Questions", "Share", "By guessing", *(part.name for part in parts)]
    table.chart = Chart("bars", [1, 2], "Share of the questions")
    table.opens_as = "Right in {line}, {column}"
    table.note = (
        f"Without video: {', '.join(who.name for who in blind)}. By guessing is the share if each picked at random."
        + f" Not all of them answered {count_of(int((answered[at] < len(blind)).sum()), 'question')}."
        * bool((answered[at] < len(blind)).any())
        + left_out
    )
    runs = tuple(run for who in blind for run in who.runs)
    for least in range(1, len(blind) + 1):
        own = at[solved[at] >= least]
        share, guessed = len(own) / len(at), _by_guessing(sample, at, answered[at], least)
        cells = [count_cell(own), Cell(f"{share:.1%}", share, own), Cell(f"{guessed:.1%}", guessed, at)]
        for part in parts:
            if not sample.judged(blind, part.at):
                cells.append(Cell(NOT_JUDGED, None, part.at))
                continue
            inside = np.intersect1d(own, part.at)
            rate = len(inside) / len(part.at)
            cells.append(Cell(f"{rate:.1%}", rate, inside, detail=f"{len(inside):,} of {len(part.at):,}", heat=-rate))
        name = "at least " * (least < len(blind)) + f"{least} of {count_of(len(blind), 'run')}"
        table.lines.append(TableLine(name, cells, runs))
        keys = [_key(sample, place) for place in own.tolist()]
        entry = {"k": least, "n": len(blind), "solved": len(own), "total": len(at), "share": share}
        table.entries.append(entry | {"chance": guessed, "questions": keys})
    return [table]


def frame_counts(sample: AnalysisData) -> list[ResultTable]:
    table = ResultTable("frames", "Accuracy against frame count", "Model", opens_as="{line}, {column}")
    series = [runs for runs in _series(sample.runs) if len(sample.shared([_who(run) for run in runs.values()]))]
    if not series:
        table.note = f"This needs one model run with different numbers of frames. {_SET_THEM}"
        return [table]
    counts = sorted({frames for runs in series for frames in runs})
    # A run that takes frames at a rate has its number only as a limit.
    limits = {frames for runs in series for frames, run in runs.items() if run.settings.get("fps")}
    table.headings = [_frames_heading(frames, frames in limits) for frames in counts] + ["Shared"]
    table.chart = Chart("curves", list(range(len(counts))), "Accuracy")
    table.note = "Each model's runs are scored on the questions that they share, with 95% intervals clustered by clip."
    models = [str(runs[max(runs)].settings["model"]) for runs in series]
    for model, runs in zip(models, series, strict=True):
        shared = sample.shared([_who(run) for run in runs.values()])
        results = {frames: sample.accuracy(_who(run), shared) for frames, run in sorted(runs.items())}
        cells = [results[frames][0] if frames in runs else Cell() for frames in counts]
        name = model.rpartition("/")[2] if models.count(model) == 1 else runs[max(runs)].name
        table.lines.append(TableLine(name, [*cells, count_cell(shared)], tuple(runs.values())))
        table.entries += [
            {"model": model, "run": runs[frames].name, "frames": frames} | figures
            for frames, (_, figures) in results.items()
        ]
    return [table]


def _frames_heading(frames: int, is_limit: bool) -> str:
    if not frames:
        return "No video"
    return f"Up to {count_of(frames, 'frame')}" if is_limit else count_of(frames, "frame")


def _series(runs: list[Run]) -> list[dict[int, Run]]:
    """Runs by their number of frames, for each setup that was tried with several. No video is 0."""
    counted_runs = [run for run in runs if isinstance(run.settings.get("frames"), int) and not is_without_video(run)]
    found, taken = [], set()
    for run in counted_runs:
        if run.row in taken:
            continue
        own = {run.settings["frames"]: run}
        for other, setting in twins(run, runs):
            if setting == "video" and is_without_video(other):
                own.setdefault(0, other)
            elif setting == "frames" and other in counted_runs:
                own.setdefault(other.settings["frames"], other)
        taken |= {other.row for other in own.values()}
        found += [own] * (len(own) > 1)
    return found


def _by_guessing(sample: AnalysisData, at: QuestionIndices, answered: QuestionIndices, least: int) -> float:
    from scipy.special import bdtrc

    choices = sample.catalog.choices
    chance = choices.right[at].sum(axis=1) / np.maximum(choices.counts[at], 1)
    return float(np.where(answered >= least, bdtrc(np.minimum(least - 1, answered), answered, chance), 0).mean())


def _key(sample: AnalysisData, place: int) -> str:
    return "/".join(sample.catalog.column(name).at(place + 1) for name in ("dataset", "id"))


def _who(run: Run) -> Respondent:
    return Respondent(run.name, (run,))
