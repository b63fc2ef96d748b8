"""Carries a reviewer's work over to a new estimate. What has no clear match is not carried over, and is listed.

An offset and other settings are kept if the new estimate is of the same view. Corrections that name a person or a
speaker are the estimator's own to carry over, with the helpers here.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from cuelens.core.records import TrackFile
from cuelens.core.tracks import corrections

from .protocol import CarriedOver, EstimateSnapshot, Estimator

CLEAR_SHARE = 2 / 3  # of a person's or a speaker's time, or of a turn, that makes a match
_ESTIMATOR_SETTINGS = ("made", "view", "by")  # the settings that are no reviewer's


def carry_over(
    estimator: Estimator, old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], slid_by: float
) -> CarriedOver:
    """Returns the new estimate with the work that was done on the old one.

    `others` are the clip's other tracks, and `slid_by` is how far the old estimate was slid against its view.
    """
    file, not_kept = new.file, []
    is_same_view = old.file.settings.get("view", file.settings["view"]) == file.settings["view"]
    if is_same_view:
        skipped = (*_ESTIMATOR_SETTINGS, *corrections.SETTINGS)
        settings = {name: value for name, value in old.file.settings.items() if name not in skipped}
        file = replace(file, offset=old.file.offset, settings={**file.settings, **settings})
    elif abs(slid_by) > 1e-6:
        not_kept.append(f"the offset of {slid_by:+.2f} s, which was for another view")
    carried = estimator.carry_over(old, new._replace(file=file), others, is_same_view)
    return CarriedOver(carried.files, [*not_kept, *carried.not_kept])


def old_names_for(
    new: Sequence[str], old: Sequence[str], matches: Mapping[str, str], noun: str
) -> tuple[dict[str, str], list[str]]:
    """Returns for each new name the old one that it matches, or else an unused one, and the old names left over."""
    names = {name: match for name, match in matches.items() if name and match}
    unmatched = [name for name in dict.fromkeys(old) if name and name not in names.values()]
    for name in new:
        if name and name not in names:
            names[name] = free_name({*old, *names.values()}, noun)
    return names, unmatched


def free_name(taken: Collection[str], noun: str) -> str:
    """Returns the first of "Speaker 1", "Speaker 2" and so on that is not taken."""
    return next(name for number in count(1) if (name := f"{noun} {number}") not in taken)
