"""Works out the joint plot of a figure, a movie or a page. It has nothing from outside the case's stretches."""

from cuelens.core.cases import CaseSummary
from cuelens.core.errors import CueLensError
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.joint_measures import LEAST_RANGES, UNITS, measure, measures_of, most_moving_joint
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.skeleton import side_of

from .curve_plot import CurvePlot, FootageOf, ScaledCurve


def joint_plot(case: CaseSummary, tracks: ClipTracks, footage_of: FootageOf, duration: float) -> CurvePlot | None:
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
    signal = Signal(title, person.times, measure(person, joint, choice.measure))
    curve = ScaledCurve.of(signal, case.stretches(duration), person.longest_step, LEAST_RANGES[choice.measure])
    if curve is None:
        raise CueLensError(f"its body has no {title} at the time of the question.")
    decimals, unit = (0, UNITS["angle"]) if choice.measure == "angle" else (2, f" {UNITS[choice.measure]}")
    about = [f"{curve.low:.{decimals}f} to {curve.high:.{decimals}f}{unit}"]
    if len(tracks.people) > 1 and person.label != tracks.people_from[number].path.name:
        about.append(person.label or f"Person {number + 1}")
    if person.estimator and "estimated" not in about[-1]:
        about.append("estimated")
    guesses = {"rate": person.rate_is_guessed, "up axis": person.up_is_guessed}
    about += [f"{name} guessed" for name, is_guessed in guesses.items() if is_guessed]
    return CurvePlot(
        title.capitalize(),
        ", ".join(about),
        side_of(joint) or "accent",
        curve.lines(),
        curve.dots(case, footage_of, duration, lambda time: person.at(time) is not None),
    )
