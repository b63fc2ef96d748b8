"""Compares the frames that two runs saw: how many, which ones, and how many of them lie in the question's interval."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.table import Cell, QuestionIndices, ResultTable, TableLine, count_cell, format_count
from cuelens.core.formats.sampling import SAMPLING_RULES
from cuelens.core.query.run_setups import is_without_video
from cuelens.core.query.seen_frames import GivenFrames
from cuelens.core.records import Run
from cuelens.core.text import count_of

from .run_pair import SCORES_NOTE, DifferenceTables, RunPair

_MOST_NUMBERS = 8  # of frames, in an example
_NEEDS_VIDEOS = "Measure the clips to reconstruct frames from a sampling rule."
# By its name in JSON, the heading of each figure about one run. The last two need intervals.
_FIGURES = {
    "known": "Questions with known frames",
    "reconstructed": "Of those, reconstructed",
    "frames": "Frames per question",
    "in_common": "Of those, seen by both",
    "in_interval": "Frames in the interval",
    "missed_interval": "Questions with none in it",
}
_SAME = "same"
# By its name in JSON, each way in which two runs' frames for one question can compare.
_CHANGES = {
    _SAME: "The same frames",
    "video": "Only one saw the video",
    "view": "Frames of another camera",
    "count": "Another number of frames",
    "other": "As many frames, but other ones",
    "order": "The same frames in another order",
}


class _RunFrames(NamedTuple):
    """What is known of one run's frames, by the question's index."""

    numbers: dict[int, tuple[int, ...]]
    given: dict[int, GivenFrames]  # also where the numbers need a video that is not measured
    is_assumed: bool  # whether only its name or settings say that it saw no video


def compare_frames(pair: RunPair) -> DifferenceTables:
    first, second = sides = [_frames_of(pair, run) for run in pair.runs]
    summary = ResultTable("frames", "The frames that they saw", "Run", opens_as="{line}, {column}")
    changes = pair.scores_table("frame_changes", "How their frames differ", "Comparison")
    if not (first.given or second.given):
        summary.note = "Neither run recorded its frames, or has a sampling rule from which to reconstruct them."
        return DifferenceTables([summary], unknown="which frames they saw")

    by_change: dict[str, list[int]] = defaultdict(list)
    common = np.full(pair.data.catalog.size, np.nan)
    for index in first.given.keys() & second.given.keys():
        if change := _change(pair, index, first, second):
            by_change[change].append(index)
        if index in first.numbers and index in second.numbers:
            common[index] = (
                0 if change == "view" else len(set(first.numbers[index]).intersection(second.numbers[index]))
            )
    _fill_summary(pair, summary, sides, common)

    for change, words in _CHANGES.items():
        pair.add_line(changes, words, by_change.get(change, ()), kind=change)
    _add_interval_lines(pair, changes)
    known = sum(map(len, by_change.values()))
    differing = sorted(index for change, indices in by_change.items() if change != _SAME for index in indices)
    if not known:
        lacking = " and ".join(run.name for run, side in zip(pair.runs, sides, strict=True) if not side.given)
        changes.note = f"The frames of {lacking} are not known." if lacking else _NEEDS_VIDEOS
        return DifferenceTables([summary, changes], unknown="which frames they saw")
    among = count_of(known, "shared question") + (
        " on which both runs' frames are known" if known < len(pair.shared) else ""
    )
    if not differing:
        changes.note = f"The frames are the same on {'all' if known > 1 else 'the'} {among}."
        return DifferenceTables([summary, changes])
    changes.note = (
        f"The frames differ on {len(differing):,} of the {among}.{_example(pair, differing, sides)} {SCORES_NOTE}"
    )
    return DifferenceTables([summary, changes], f"The frames differ on {count_of(len(differing), 'question')}.")


def _frames_of(pair: RunPair, run: Run) -> _RunFrames:
    """Leaves out the questions on which the run's repeats saw different frames."""
    pair.data.check_cancelled()
    seen = pair.data.catalog.seen_frames
    by_question = seen.given(run)
    repeats = ((index, by_question.get(index, ())) for index in (pair.shared.tolist() if by_question else ()))
    given = {index: frames[0] for index, frames in repeats if len(frames) == 1 and frames[0]}
    is_assumed = not given and is_without_video(run)
    if is_assumed:
        given = dict.fromkeys(pair.shared.tolist(), GivenFrames((), None, None))
    numbers = {index: known for index, frames in given.items() if (known := seen.numbers(index, frames)) is not None}
    return _RunFrames(numbers, given, is_assumed)


def _change(pair: RunPair, index: int, first: _RunFrames, second: _RunFrames) -> str | None:
    """Returns one of _CHANGES, or None if that needs the video."""
    old, new = first.numbers.get(index), second.numbers.get(index)
    one, other = first.given[index], second.given[index]
    if old == () or new == ():
        return _SAME if old == new else "video"
    if one.view != other.view and (one.view or other.view):
        seen = pair.data.catalog.seen_frames
        views = seen.view_of(index, one), seen.view_of(index, other)
        if views[0] is None or views[0] is not views[1]:  # the first camera need not be the first view
            return "view"
    if old is None or new is None:
        return _SAME if one.sampling == other.sampling else None
    if old == new:
        return _SAME
    if len(old) != len(new):
        return "count"
    return "order" if sorted(old) == sorted(new) else "other"


def _fill_summary(pair: RunPair, table: ResultTable, sides: list[_RunFrames], common: NDArray[np.float64]) -> None:
    """Adds a line for each run. `common` has, for each question, how many frames both runs saw."""
    catalog, shared, seen = pair.data.catalog, pair.shared, pair.data.catalog.seen_frames
    has_intervals = seen.has_interval[shared].any()
    table.headings = list(_FIGURES.values())[: None if has_intervals else -2]
    sentences = ["Numbers of frames are means over the questions, with their range where they vary."]
    for run, side in zip(pair.runs, sides, strict=True):
        counts, inside = np.full(catalog.size, np.nan), catalog.frames_in_interval(run)
        counts[list(side.numbers)] = list(map(len, side.numbers.values()))
        reconstructed = sorted(index for index in side.numbers if side.given[index].sampling)
        cells = [count_cell(shared[~np.isnan(counts[shared])]), count_cell(np.array(reconstructed, np.int64))]
        cells += [_mean_cell(values, shared) for values in (counts, common, inside)]
        cells.append(Cell() if np.isnan(inside[shared]).all() else count_cell(shared[inside[shared] == 0]))
        table.lines.append(TableLine(run.name, cells[: len(table.headings)], pair.runs))
        table.entries.append({"run": run.name} | {name: cell.value for name, cell in zip(_FIGURES, cells, strict=True)})
        if sampling := next((frames.sampling for frames in side.given.values() if frames.sampling), None):
            count = f"{count_of(sampling.frames, 'frame')}, by " if sampling.rule in SAMPLING_RULES else ""
            sentences.append(f"The frames of {run.name} are reconstructed: {count}{sampling.words}.")
        elif side.is_assumed:
            sentences.append(f"Only its name or its settings say that {run.name} saw no video.")
    if any(len(side.numbers) < len(side.given) for side in sides):
        sentences.append(_NEEDS_VIDEOS)
    elif has_intervals and not seen.is_measured[shared].any():
        sentences.append("Measure the clips to count the frames in the interval.")
    if not any(side.numbers for side in sides):
        table.lines, table.entries, sentences = [], [], sentences[1:]
    table.note = " ".join(sentences)


def _mean_cell(values: NDArray[np.float64], among: QuestionIndices) -> Cell:
    known = among[~np.isnan(values[among])]
    if not len(known):
        return Cell()
    mean, low, high = float(values[known].mean()), values[known].min(), values[known].max()
    return Cell(format_count(mean), mean, known, detail=f"{low:.0f} to {high:.0f}" if low < high else "")


def _add_interval_lines(pair: RunPair, table: ResultTable) -> None:
    first, second = (pair.data.catalog.frames_in_interval(run)[pair.shared] for run in pair.runs)
    for kind, words, mask in (
        ("only_run_in_interval", "Only the first saw a frame in the interval", (first > 0) & (second == 0)),
        ("only_other_in_interval", "Only the second saw a frame in the interval", (first == 0) & (second > 0)),
        ("neither_in_interval", "Neither saw a frame in the interval", (first == 0) & (second == 0)),
    ):
        pair.add_line(table, words, pair.shared[mask], kind=kind)


def _example(pair: RunPair, differing: list[int], sides: list[_RunFrames]) -> str:
    index = next((index for index in differing if all(side.numbers.get(index) for side in sides)), None)
    if index is None:
        return ""

    def words(frames: tuple[int, ...]) -> str:
        shown = frames if len(frames) <= _MOST_NUMBERS else (*frames[: _MOST_NUMBERS - 2], "…", frames[-1])
        return f"{'frame' if len(frames) == 1 else 'frames'} {', '.join(map(str, shown))}"

    first, second = (words(side.numbers[index]) for side in sides)
    return f" In {pair.data.catalog.column('id').at(index + 1)}, the first saw {first} and the second {second}."
