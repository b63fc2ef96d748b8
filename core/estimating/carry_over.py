"""Carrying a reviewer's work over to a new estimate: offsets, speakers' names, corrected turns and ties to people.

Each estimate numbers its speakers and people afresh. So speakers are matched by when they speak, and people by where
their boxes are. What has no clear match is not carried over, and is listed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.records import TrackFile, Turn
from cuelens.core.text import format_time
from cuelens.core.tracks import corrections
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.readers.by_ending import read_pose, read_speech
from cuelens.core.tracks.speaker_links import person_key

_CLEAR_SHARE = 2 / 3  # of a speaker's time, or of a turn, that makes a match
_SAME_BOX = 0.5  # the intersection over union from which two boxes show one person
_OF_THE_ESTIMATE = ("made", "view")  # the settings that are no reviewer's


class EstimateSnapshot(NamedTuple):
    """An estimate with what its file held at one moment, in the file's own time."""

    file: TrackFile
    turns: Sequence[Turn] = ()
    people: Sequence[PoseTrack] = ()

    @classmethod
    def of(cls, file: TrackFile) -> "EstimateSnapshot":
        """A file that cannot be read holds nothing."""
        try:
            return cls(file, people=read_pose(file.path)) if file.kind == "pose" else cls(file, read_speech(file.path))
        except FileError:
            return cls(file)


@dataclass
class CarriedOver:
    files: list[TrackFile]  # the new estimate, and the other tracks that must change with it
    not_kept: list[str] = field(default_factory=list)  # in words


def has_corrections(file: TrackFile, tracks: Iterable[TrackFile]) -> bool:
    """Whether a reviewer's correction or tie names one of this estimate's speakers, turns or people."""
    if file.kind == "pose":
        return any(_ties_into(track, file) for track in tracks)
    is_corrected = any(name in file.settings for name in corrections.SETTINGS)
    return is_corrected or any(track.settings.get("people") for track in tracks)


def carry_over(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], slid_by: float
) -> CarriedOver:
    """`others` are the clip's other tracks, and `slid_by` is how far the old estimate was slid against its view."""
    file, not_kept = new.file, []
    is_same_view = old.file.settings.get("view", file.settings["view"]) == file.settings["view"]
    if is_same_view:
        skipped = (*_OF_THE_ESTIMATE, *corrections.SETTINGS)
        settings = {name: value for name, value in old.file.settings.items() if name not in skipped}
        file = replace(file, offset=old.file.offset, settings={**file.settings, **settings})
    elif abs(slid_by) > 1e-6:
        not_kept.append(f"the offset of {slid_by:+.2f} s, which was for another view")
    if file.kind == "pose":
        changed, lost = _carry_ties(old, new, others, is_same_view)
        return CarriedOver([file, *changed], not_kept + lost)
    file, lost = _carry_corrections(old, new._replace(file=file), others)
    return CarriedOver([file], not_kept + lost)


def keep_old_labels(old: EstimateSnapshot, new: EstimateSnapshot) -> tuple[EstimateSnapshot, list[str]]:
    """Gives the new speakers or people the labels that they had in the old estimate, and any others unused ones.

    It is for a file that is overwritten, to which unknown studies may refer. Also returns the labels left over.
    """
    if new.file.kind == "pose":
        noun, before, now = "Person", [one.label for one in old.people], [one.label for one in new.people]
        labels = {heir.partition("/")[2]: key.partition("/")[2] for key, heir in _matched_people(old, new).items()}
    else:
        noun, before, now = "Speaker", [turn.speaker for turn in old.turns], [turn.speaker for turn in new.turns]
        labels = {
            heir: name for heir, name in _matched_speakers(old.turns, new.turns, old.file).items() if heir and name
        }
    left = [label for label in dict.fromkeys(before) if label and label not in labels.values()]
    for label in now:
        if label and label not in labels:
            labels[label] = _free_name({*before, *labels.values()}, noun)
    turns = [replace(turn, speaker=labels.get(turn.speaker, "")) for turn in new.turns]
    return EstimateSnapshot(
        new.file, turns, [replace(one, label=labels.get(one.label, "")) for one in new.people]
    ), left


def _carry_ties(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], is_same_view: bool
) -> tuple[list[TrackFile], list[str]]:
    heirs = _matched_people(old, new) if is_same_view else {}
    is_rewritten = old.file.path == new.file.path
    changed, not_kept = [], []
    for track in others:
        before = track
        for speaker, key in _ties_into(track, old.file).items():
            if heir := heirs.get(key):
                track = corrections.tied(track, speaker, heir, formerly=None if is_rewritten else key)
            else:
                not_kept.append(f"the tie of {speaker} to {key.partition('/')[2]}")
                track = corrections.tied(track, speaker, None) if is_rewritten else track
        if track != before:
            changed.append(track)
    return changed, not_kept


def _ties_into(track: TrackFile, pose: TrackFile) -> dict[str, str]:
    ties = track.settings.get("people", {})
    return {speaker: person_key(key) for speaker, key in ties.items() if key.startswith(f"{pose.path.name}/")}


def _matched_people(old: EstimateSnapshot, new: EstimateSnapshot) -> dict[str, str]:
    """Returns the new key for each old key whose person is clearly one of the new people, and that one no other."""
    shared = np.array([[_shared_seconds(one, other) for other in new.people] for one in old.people])
    heirs = {}
    for at, person in enumerate(old.people if new.people else ()):
        best = int(shared[at].argmax())
        seen = len(person.times) * person.step
        is_clear = shared[at, best] >= _CLEAR_SHARE * max(shared[at].sum(), shared[:, best].sum())
        if is_clear and shared[at, best] >= seen / 3:
            heirs[person_key(f"{old.file.path.name}/{person.label}")] = f"{new.file.path.name}/{new.people[best].label}"
    return heirs


def _shared_seconds(one: PoseTrack, other: PoseTrack) -> float:
    """How long the two have much the same box."""
    if one.sighting is None or other.sighting is None:
        return 0.0
    nearest = np.searchsorted(other.times, one.times - other.step / 2).clip(0, len(other.times) - 1)
    first, second = one.sighting.boxes, other.sighting.boxes[nearest]
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    common = sides.clip(0).prod(axis=1)
    union = sum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)) - common
    is_same = (common > _SAME_BOX * union) & (np.abs(other.times[nearest] - one.times) <= other.step)
    return float(is_same.sum() * one.step)


def _carry_corrections(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile]
) -> tuple[TrackFile, list[str]]:
    settings, shift = old.file.settings, old.file.offset - new.file.offset
    changes: Sequence[Mapping[str, Any]] = settings.get("turns", ())
    given = {tuple(change["was"]) for change in changes if "speaker" in change}
    kept_turns = [turn for turn in old.turns if corrections.turn_key(turn) not in given]
    heirs = _matched_speakers([_shifted(turn, shift) for turn in kept_turns], new.turns, old.file)

    # A name is kept if the reviewer gave it, or if a tie or a turn refers to it.
    shown = {corrections.shown_name(turn.speaker, old.file) for turn in old.turns}
    tied_elsewhere = shown & {name for track in others for name in track.settings.get("people", {})}
    takers = {corrections.shown_name(change["speaker"], old.file) for change in changes if "speaker" in change}
    chosen = {*settings.get("names", {}).values(), *settings.get("people", {}), *takers, *tied_elsewhere}
    speakers = list(dict.fromkeys(turn.speaker for turn in new.turns))
    names = {speaker: name for speaker, name in heirs.items() if name in chosen}
    made_up = takers - {corrections.shown_name(turn.speaker, old.file) for turn in kept_turns}
    reserved = {*names.values(), *tied_elsewhere, *made_up}
    for speaker in speakers:
        if speaker not in names and speaker in reserved:
            names[speaker] = _free_name({*reserved, *names.values(), *(set(speakers) - names.keys())})
    file = corrections.with_names(corrections.uncorrected(new.file), names)

    not_kept = []
    for change in changes:
        carried = _carry_turn(change, old.file, file, new.turns, heirs, {*heirs.values(), *made_up}, shift)
        if carried is None:
            not_kept.append(f"the correction of the turn at {format_time(max(change['was'][1] + old.file.offset, 0))}")
        file = carried or file
    present = {turn.speaker for turn in corrections.corrected(new.turns, file)} & {*heirs.values(), *made_up}
    present |= {names[""]} if "" in names else set()
    given_names = dict.fromkeys(settings.get("names", {}).values())
    not_kept += [f"the name {name}" for name in given_names if name not in present and name in shown | made_up]
    for name, key in settings.get("people", {}).items():
        if name in present:
            file = corrections.tied(file, name, key)
    ties = {**dict.fromkeys(sorted(tied_elsewhere)), **settings.get("people", {})}
    return file, not_kept + [f"who {name} is" for name in ties if name not in present]


def _matched_speakers(old: Sequence[Turn], new: Sequence[Turn], file: TrackFile) -> dict[str, str]:
    """Returns, for each new speaker who is clearly an old one, the name that the old one was shown under."""
    shared: dict[tuple[str, str], float] = defaultdict(float)
    starts, ends = np.array([turn.start for turn in new]), np.array([turn.end for turn in new])
    spoken: dict[str, float] = defaultdict(float)
    for turn in old:
        spoken[turn.speaker] += turn.end - turn.start
        overlaps = np.minimum(ends, turn.end) - np.maximum(starts, turn.start)
        # While two speak at once, a turn overlaps both of theirs. It belongs to the one that it is most like.
        likeness = overlaps / (np.maximum(ends, turn.end) - np.minimum(starts, turn.start) + 1e-9)
        is_one_turn = len(new) > 0 and likeness.max() >= _CLEAR_SHARE
        for at in [int(likeness.argmax())] if is_one_turn else np.flatnonzero(overlaps > 0).tolist():
            shared[turn.speaker, new[at].speaker] += overlaps[at]
    heirs = {}
    for (speaker, heir), seconds in shared.items():
        name = corrections.shown_name(speaker, file)
        of_speaker = sum(time for (one, _), time in shared.items() if one == speaker)
        of_heir = {one: time for (one, other), time in shared.items() if other == heir}
        by_name = sum(time for one, time in of_heir.items() if corrections.shown_name(one, file) == name)
        is_clear = seconds >= _CLEAR_SHARE * of_speaker and by_name >= _CLEAR_SHARE * sum(of_heir.values())
        if is_clear and seconds >= spoken[speaker] / 3:
            heirs[heir] = name
    return heirs


def _carry_turn(
    change: Mapping[str, Any],
    old: TrackFile,
    file: TrackFile,
    turns: Sequence[Turn],
    heirs: Mapping[str, str],
    known: Collection[str],
    shift: float,
) -> TrackFile | None:
    """Returns None unless the new estimate has this turn, whole or in parts, and any speaker that it was given to."""
    speaker, start, end = change["was"]
    was = Turn(start + shift, end + shift, corrections.shown_name(speaker, old))
    name = corrections.shown_name(change.get("speaker", speaker), old)
    now = Turn(change.get("start", start) + shift, change.get("end", end) + shift, name)
    # The turn's speaker may be unmatched, if this was all that they said. A third speaker's turn is never it.
    fitting = [turn for turn in turns if heirs.get(turn.speaker, name) in (was.speaker, name)]
    parts = [turn for turn in fitting if _share_within(turn, was) >= _CLEAR_SHARE]
    parts = parts or [turn for turn in fitting if _share_within(turn, now) >= _CLEAR_SHARE]
    if max(sum(_share_within(span, part) for part in parts) for span in (was, now)) < 0.5:
        return None
    if "speaker" in change and name not in known:
        return None
    first, last = min(parts, key=lambda part: part.start), max(parts, key=lambda part: part.end)
    for part in parts:
        new_start = now.start if part is first and now.start != was.start else part.start
        new_end = now.end if part is last and now.end != was.end else part.end
        if new_end <= new_start:
            return None
        marked = replace(part, as_written=corrections.turn_key(part))
        if (new_start, new_end) != (part.start, part.end):
            file = corrections.moved(file, marked, new_start + file.offset, new_end + file.offset)
        if "speaker" in change and corrections.shown_name(part.speaker, file) != name:
            file = corrections.reassigned(file, marked, name)
    return file


def _share_within(turn: Turn, span: Turn) -> float:
    return max(min(turn.end, span.end) - max(turn.start, span.start), 0) / max(turn.end - turn.start, 1e-9)


def _shifted(turn: Turn, by: float) -> Turn:
    return replace(turn, start=turn.start + by, end=turn.end + by)


def _free_name(taken: Collection[str], noun: str = "Speaker") -> str:
    return next(name for number in count(1) if (name := f"{noun} {number}") not in taken)
