"""Works out the joint plot of a figure, a movie or a page. It has nothing from outside the case's stretches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.cases import CaseSummary
from cuelens.core.errors import CueLensError
from cuelens.core.media.footage import Footage
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.joint_measures import LEAST_RANGES, UNITS, is_unsure, measure, measures_of, most_moving_joint
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.skeleton import side_of

from .frames_seen import frames_seen

_MOST_POINTS = 1500
_SPARE = 0.1  # of the plot's height, above the curve and below it

PlotPoint = tuple[float, float]  # a clip time, and a height in the plot from 0 at the bottom to 1 at the top


class JointPlot(NamedTuple):
    """One measure of one joint over time, with the frames that the runs saw on it."""

    title: str  # such as "Left wrist height"
    about: str  # its range, whose it is, and whether it is an estimate
    ink: str  # the name of its colour in the themes
    lines: Sequence[tuple[Sequence[PlotPoint], bool]]  # the unbroken pieces, each with whether it rests on a guess
    dots: Sequence[Sequence[PlotPoint]]  # for each of the case's models, the frames that it saw


def joint_plot(
    case: CaseSummary, tracks: ClipTracks, footage_of: Callable[[int], Footage | None], duration: float
) -> JointPlot | None:
    """Returns the plot that the case's extras ask for, or None. Raises CueLensError if its body lacks that joint."""
    choice = case.extras.plot
    if choice is None or not tracks.people:
        return None
    number = choice.person if choice.person < len(tracks.people) else 0
    person = tracks.people[number]
    joint = choice.joint or most_moving_joint(person)
    if joint not in person.names:
        raise CueLensError(f'its body has no joint "{joint}" to plot. It has {", ".join(person.names)}.')
    title = f"{joint.replace('_', ' ')} {choice.measure}"
    if choice.measure not in measures_of(person, joint):
        raise CueLensError(f"its body has no {title} to plot.")
    times, values = person.times, measure(person, joint, choice.measure)
    is_shown = np.zeros(len(times), bool)
    for start, end in case.stretches(duration):
        is_shown |= (start <= times) & (times <= end) & np.isfinite(values)
    if not is_shown.any():
        raise CueLensError(f"its body has no {title} at the time of the question.")
    low, high = float(values[is_shown].min()), float(values[is_shown].max())
    scale = (1 - 2 * _SPARE) / max(high - low, LEAST_RANGES[choice.measure])
    heights = np.where(is_shown, 0.5 + (values - (low + high) / 2) * scale, np.nan)
    unsure = is_unsure(person, joint, choice.measure)

    def dots(frames: Sequence[int], footage: Footage | None) -> list[PlotPoint]:
        seen = [max(footage.time_of(frame), 0.0) for frame in frames] if footage else []
        points = ((time, float(np.interp(time, times, heights))) for time in seen if person.at(time) is not None)
        return [point for point in points if np.isfinite(point[1])]

    decimals, unit = (0, UNITS["angle"]) if choice.measure == "angle" else (2, f" {UNITS[choice.measure]}")
    about = [f"{low:.{decimals}f} to {high:.{decimals}f}{unit}"]
    if len(tracks.people) > 1 and person.label != tracks.people_from[number].path.name:
        about.append(person.label or f"Person {number + 1}")
    if person.estimator and "estimated" not in about[-1]:
        about.append("estimated")
    guesses = {"rate": person.rate_is_guessed, "up axis": person.up_is_guessed}
    about += [f"{name} guessed" for name, is_guessed in guesses.items() if is_guessed]
    seen_by_run = (frames_seen(case, model.answer, footage_of, duration) for model in case.models)
    return JointPlot(
        title.capitalize(),
        ", ".join(about),
        side_of(joint) or "accent",
        _lines(times, heights, unsure, person.longest_step),
        [dots(seen.frames, footage_of(seen.view) if seen.frames else None) for seen in seen_by_run],
    )


def _lines(
    times: Series, heights: Series, unsure: NDArray[np.bool_], longest_step: float
) -> list[tuple[list[PlotPoint], bool]]:
    """Breaks the curve where a sample is missing, and where it starts or stops resting on a guess."""
    samples = np.flatnonzero(np.isfinite(heights))
    breaks = (np.diff(samples) > 1) | (np.diff(times[samples]) > longest_step) | np.diff(unsure[samples])
    group = -(-len(samples) // _MOST_POINTS)
    lines = []
    for piece in np.split(samples, np.flatnonzero(breaks) + 1):
        # Of a long curve, each group of samples keeps its lowest and its highest, so that no peak is lost.
        groups = np.array_split(piece, -(-len(piece) // group))
        kept = sorted({int(each[pick(heights[each])]) for each in groups for pick in (np.argmin, np.argmax)})
        lines.append((list(zip(times[kept].tolist(), heights[kept].tolist(), strict=True)), bool(unsure[piece[0]])))
    return lines
