"""Carries a reviewer's work over to a new estimate: offsets, speakers' names, corrected turns and ties to people.

Each estimate numbers its speakers and people afresh. So speakers are matched by when they speak, and people by where
their boxes are. What has no clear match is not carried over, and is listed.

- A speaker's name, merge or tie is kept if two thirds of their speech is one new speaker's, and the other way round.
- A tie to a person is kept if one new person has much the same box for a third of the time, and no other comes close.
- A moved edge, or a turn that was given to another speaker, is kept if the new estimate has that turn, whole or in
  parts.
- An offset and other settings are kept if the new estimate is of the same view.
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
_ESTIMATOR_SETTINGS = ("made", "view")  # the settings that are no reviewer's


class EstimateSnapshot(NamedTuple):
    """An estimate with what its file held at one moment, in the file's own time."""

    file: TrackFile
    turns: Sequence[Turn] = ()
    people: Sequence[PoseTrack] = ()

    @classmethod
    def of(cls, file: TrackFile) -> "EstimateSnapshot":
        """Reads the file. One that cannot be read holds nothing."""
        try:
            return cls(file, people=read_pose(file.path)) if file.kind == "pose" else cls(file, read_speech(file.path))
        except FileError:
            return cls(file)


@dataclass
class CarriedOver:
    """The result of `carry_over`: the tracks to store, and what could not be carried over."""

    files: list[TrackFile]  # the new estimate, and the other tracks that must change with it
    not_kept: list[str] = field(default_factory=list)  # in words


def has_corrections(file: TrackFile, tracks: Iterable[TrackFile]) -> bool:
    """Returns whether a reviewer's correction or tie names one of this estimate's speakers, turns or people."""
    if file.kind == "pose":
        return any(_ties_into(track, file) for track in tracks)
    is_corrected = any(name in file.settings for name in corrections.SETTINGS)
    return is_corrected or any(track.settings.get("people") for track in tracks)


def carry_over(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], slid_by: float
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
        noun = "Person"
        old_labels, new_labels = [person.label for person in old.people], [person.label for person in new.people]
        labels = {_label_in(new_key): _label_in(old_key) for old_key, new_key in _match_people(old, new).items()}
    else:
        noun = "Speaker"
        old_labels, new_labels = [turn.speaker for turn in old.turns], [turn.speaker for turn in new.turns]
        matches = _match_speakers(old.turns, new.turns, old.file)
        labels = {speaker: name for speaker, name in matches.items() if speaker and name}
    unmatched = [label for label in dict.fromkeys(old_labels) if label and label not in labels.values()]
    for label in new_labels:
        if label and label not in labels:
            labels[label] = _free_name({*old_labels, *labels.values()}, noun)
    turns = [replace(turn, speaker=labels.get(turn.speaker, "")) for turn in new.turns]
    people = [replace(person, label=labels.get(person.label, "")) for person in new.people]
    return EstimateSnapshot(new.file, turns, people), unmatched


def _label_in(key: str) -> str:
    """Returns the label in a person's key, which is FILE/LABEL."""
    return key.partition("/")[2]


def _carry_ties(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile], is_same_view: bool
) -> tuple[list[TrackFile], list[str]]:
    """Returns the tracks whose speakers are tied to the new pose's people, and the lost ties in words."""
    matches = _match_people(old, new) if is_same_view else {}
    is_rewritten = old.file.path == new.file.path
    changed, not_kept = [], []
    for track in others:
        before = track
        for speaker, key in _ties_into(track, old.file).items():
            if new_key := matches.get(key):
                track = corrections.tied(track, speaker, new_key, formerly=None if is_rewritten else key)
            else:
                not_kept.append(f"the tie of {speaker} to {_label_in(key)}")
                track = corrections.tied(track, speaker, None) if is_rewritten else track
        if track != before:
            changed.append(track)
    return changed, not_kept


def _ties_into(track: TrackFile, pose: TrackFile) -> dict[str, str]:
    """Returns, by speaker, the key of the person in this pose whom a track ties them to."""
    ties = track.settings.get("people", {})
    return {speaker: person_key(key) for speaker, key in ties.items() if key.startswith(f"{pose.path.name}/")}


def _match_people(old: EstimateSnapshot, new: EstimateSnapshot) -> dict[str, str]:
    """Returns the new key for each old key whose person is clearly one of the new people, and that one no other."""
    if not new.people:
        return {}
    shared = np.array([[_shared_seconds(person, other) for other in new.people] for person in old.people])
    matches = {}
    for index, person in enumerate(old.people):
        best = int(shared[index].argmax())
        is_clear = shared[index, best] >= _CLEAR_SHARE * max(shared[index].sum(), shared[:, best].sum())
        if is_clear and shared[index, best] >= len(person.times) * person.step / 3:
            old_key = person_key(f"{old.file.path.name}/{person.label}")
            matches[old_key] = f"{new.file.path.name}/{new.people[best].label}"
    return matches


def _shared_seconds(person: PoseTrack, other: PoseTrack) -> float:
    """Returns for how long two people have much the same box."""
    if person.sighting is None or other.sighting is None:
        return 0.0
    nearest = np.searchsorted(other.times, person.times - other.step / 2).clip(0, len(other.times) - 1)
    first, second = person.sighting.boxes, other.sighting.boxes[nearest]
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    intersection = sides.clip(0).prod(axis=1)
    union = sum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second)) - intersection
    is_same = (intersection > _SAME_BOX * union) & (np.abs(other.times[nearest] - person.times) <= other.step)
    return float(is_same.sum() * person.step)


def _carry_corrections(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile]
) -> tuple[TrackFile, list[str]]:
    """Returns the new speech track with the old one's names, corrected turns and ties, and what is lost, in words."""
    settings, shift = old.file.settings, old.file.offset - new.file.offset
    changes: Sequence[Mapping[str, Any]] = settings.get("turns", ())
    reassigned = {tuple(change["was"]) for change in changes if "speaker" in change}
    unmoved_turns = [turn for turn in old.turns if corrections.turn_key(turn) not in reassigned]
    matches = _match_speakers([_shifted(turn, shift) for turn in unmoved_turns], new.turns, old.file)

    # A name is kept if the reviewer gave it, or if a tie or a turn refers to it.
    old_names = {corrections.shown_name(turn.speaker, old.file) for turn in old.turns}
    tied_elsewhere = old_names & {name for track in others for name in track.settings.get("people", {})}
    recipients = {corrections.shown_name(change["speaker"], old.file) for change in changes if "speaker" in change}
    in_use = {*settings.get("names", {}).values(), *settings.get("people", {}), *recipients, *tied_elsewhere}
    speakers = list(dict.fromkeys(turn.speaker for turn in new.turns))
    names = {speaker: name for speaker, name in matches.items() if name in in_use}
    added_speakers = recipients - {corrections.shown_name(turn.speaker, old.file) for turn in unmoved_turns}
    reserved = {*names.values(), *tied_elsewhere, *added_speakers}
    for speaker in speakers:  # a new speaker must not get a reserved name by chance
        if speaker not in names and speaker in reserved:
            names[speaker] = _free_name({*reserved, *names.values(), *(set(speakers) - names.keys())})
    file = corrections.with_names(corrections.uncorrected(new.file), names)

    not_kept = []
    for change in changes:
        carried = _carry_turn(change, old.file, file, new.turns, matches, {*matches.values(), *added_speakers}, shift)
        if carried is None:
            not_kept.append(f"the correction of the turn at {format_time(max(change['was'][1] + old.file.offset, 0))}")
        file = carried or file
    present = {turn.speaker for turn in corrections.corrected(new.turns, file)} & {*matches.values(), *added_speakers}
    if "" in names:
        present.add(names[""])
    given_names = dict.fromkeys(settings.get("names", {}).values())
    not_kept += [
        f"the name {name}" for name in given_names if name not in present and name in old_names | added_speakers
    ]
    for name, key in settings.get("people", {}).items():
        if name in present:
            file = corrections.tied(file, name, key)
    ties = {**dict.fromkeys(sorted(tied_elsewhere)), **settings.get("people", {})}
    return file, not_kept + [f"who {name} is" for name in ties if name not in present]


def _match_speakers(old: Sequence[Turn], new: Sequence[Turn], file: TrackFile) -> dict[str, str]:
    """Returns, for each new speaker who is clearly an old one, the name that the old one was shown under."""
    shared: dict[tuple[str, str], float] = defaultdict(float)  # seconds, by old and new speaker
    spoken: dict[str, float] = defaultdict(float)  # seconds, by old speaker
    starts, ends = np.array([turn.start for turn in new]), np.array([turn.end for turn in new])
    for turn in old:
        spoken[turn.speaker] += turn.end - turn.start
        overlaps = np.minimum(ends, turn.end) - np.maximum(starts, turn.start)
        # While two speak at once, a turn overlaps both of theirs. It belongs to the one that it is most like.
        ious = overlaps / (np.maximum(ends, turn.end) - np.minimum(starts, turn.start) + 1e-9)
        is_one_turn = len(new) > 0 and ious.max() >= _CLEAR_SHARE
        for index in [int(ious.argmax())] if is_one_turn else np.flatnonzero(overlaps > 0).tolist():
            shared[turn.speaker, new[index].speaker] += overlaps[index]
    matches = {}
    for (old_speaker, new_speaker), seconds in shared.items():
        name = corrections.shown_name(old_speaker, file)
        with_any_new = sum(time for (speaker, _), time in shared.items() if speaker == old_speaker)
        by_old_speaker = {speaker: time for (speaker, other), time in shared.items() if other == new_speaker}
        under_name = sum(
            time for speaker, time in by_old_speaker.items() if corrections.shown_name(speaker, file) == name
        )
        is_clear = seconds >= _CLEAR_SHARE * with_any_new and under_name >= _CLEAR_SHARE * sum(by_old_speaker.values())
        if is_clear and seconds >= spoken[old_speaker] / 3:
            matches[new_speaker] = name
    return matches


def _carry_turn(
    change: Mapping[str, Any],
    old: TrackFile,
    file: TrackFile,
    turns: Sequence[Turn],
    matches: Mapping[str, str],
    known_names: Collection[str],
    shift: float,
) -> TrackFile | None:
    """Returns the new track with one correction of a turn applied to it.

    Returns None unless the new estimate has this turn, whole or in parts, and any speaker that it was given to.
    """
    speaker, start, end = change["was"]
    original = Turn(start + shift, end + shift, corrections.shown_name(speaker, old))
    name = corrections.shown_name(change.get("speaker", speaker), old)
    corrected = Turn(change.get("start", start) + shift, change.get("end", end) + shift, name)
    # The turn's speaker may be unmatched, if this was all that they said. A third speaker's turn is never it.
    fitting = [turn for turn in turns if matches.get(turn.speaker, name) in (original.speaker, name)]
    parts = [turn for turn in fitting if _share_within(turn, original) >= _CLEAR_SHARE]
    parts = parts or [turn for turn in fitting if _share_within(turn, corrected) >= _CLEAR_SHARE]
    if max(sum(_share_within(span, part) for part in parts) for span in (original, corrected)) < 0.5:
        return None
    if "speaker" in change and name not in known_names:
        return None
    first, last = min(parts, key=lambda part: part.start), max(parts, key=lambda part: part.end)
    for part in parts:
        new_start = corrected.start if part is first and corrected.start != original.start else part.start
        new_end = corrected.end if part is last and corrected.end != original.end else part.end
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
