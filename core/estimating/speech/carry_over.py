"""Carries speakers' names, corrected turns and ties to people over to a new estimate of the speakers.

Each estimate numbers its speakers afresh, so they are matched by when they speak.

- A speaker's name, merge or tie is kept if two thirds of their speech is one new speaker's, and the other way round.
- A moved edge, retyped words, a deletion, or a turn that was given to another speaker, is kept if the new estimate has
  that turn, whole or in parts.
- An added turn is kept if its speaker is. It takes the place of what the new estimate has of that speaker there.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from cuelens.core.estimating.carry_over import CLEAR_SHARE, free_name, old_names_for
from cuelens.core.estimating.protocol import EstimateSnapshot
from cuelens.core.records import TrackFile, Turn
from cuelens.core.text import format_time
from cuelens.core.tracks import corrections


def with_old_speakers(old: EstimateSnapshot, new: EstimateSnapshot) -> tuple[list[Turn], list[str]]:
    """Returns the new turns with the names that their speakers had in the old estimate, and the names left over."""
    matches = _match_speakers(old.found, new.found, old.file)
    names, unmatched = old_names_for(
        [turn.speaker for turn in new.found], [turn.speaker for turn in old.found], matches, "Speaker"
    )

    def with_old_name(turn: Turn) -> Turn:
        alternative = turn.notes.alternative and names.get(turn.notes.alternative)
        return replace(turn, speaker=names.get(turn.speaker, ""), notes=turn.notes._replace(alternative=alternative))

    return [with_old_name(turn) for turn in new.found], unmatched


def carry_corrections(
    old: EstimateSnapshot, new: EstimateSnapshot, others: Sequence[TrackFile]
) -> tuple[TrackFile, list[str]]:
    """Returns the new speech track with the old one's names, corrected turns and ties, and what is lost, in words."""
    settings, shift = old.file.settings, old.file.offset - new.file.offset
    changes: Sequence[Mapping[str, Any]] = [
        change for change in settings.get("turns", ()) if not ("added" in change and "deleted" in change)
    ]
    reassigned = {tuple(change["was"]) for change in changes if "speaker" in change}
    unmoved_turns = [turn for turn in old.found if corrections.turn_key(turn) not in reassigned]
    matches = _match_speakers([_shifted(turn, shift) for turn in unmoved_turns], new.found, old.file)

    # A name is kept if the reviewer gave it, or if a tie or a turn refers to it.
    old_names = {corrections.shown_name(turn.speaker, old.file) for turn in old.found}
    tied_elsewhere = old_names & {name for track in others for name in track.settings.get("people", {})}
    given = [change for change in changes if "speaker" in change or "added" in change]
    recipients = {corrections.shown_name(change.get("speaker", change["was"][0]), old.file) for change in given}
    in_use = {*settings.get("names", {}).values(), *settings.get("people", {}), *recipients, *tied_elsewhere}
    speakers = list(dict.fromkeys(turn.speaker for turn in new.found))
    names = {speaker: name for speaker, name in matches.items() if name in in_use}
    added_speakers = recipients - {corrections.shown_name(turn.speaker, old.file) for turn in unmoved_turns}
    reserved = {*names.values(), *tied_elsewhere, *added_speakers}
    for speaker in speakers:  # a new speaker must not get a reserved name by chance
        if speaker not in names and speaker in reserved:
            names[speaker] = free_name({*reserved, *names.values(), *(set(speakers) - names.keys())}, "Speaker")
    file = corrections.with_names(corrections.uncorrected(new.file), names)

    not_kept = []
    for change in sorted(changes, key=lambda change: "added" in change):
        known_names = {*matches.values(), *added_speakers}
        if "added" in change:
            carried = _carry_added_turn(change, old.file, file, new.found, known_names)
        else:
            carried = _carry_turn(change, old.file, file, new.found, matches, known_names, shift)
        if carried is None:
            not_kept.append(f"the correction of the turn at {format_time(max(change['was'][1] + old.file.offset, 0))}")
        file = carried or file
    present = {turn.speaker for turn in corrections.corrected(new.found, file)} & {*matches.values(), *added_speakers}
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
        is_one_turn = len(new) > 0 and ious.max() >= CLEAR_SHARE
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
        is_clear = seconds >= CLEAR_SHARE * with_any_new and under_name >= CLEAR_SHARE * sum(by_old_speaker.values())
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
    parts = [turn for turn in fitting if _share_within(turn, original) >= CLEAR_SHARE]
    parts = parts or [turn for turn in fitting if _share_within(turn, corrected) >= CLEAR_SHARE]
    if max(sum(_share_within(span, part) for part in parts) for span in (original, corrected)) < 0.5:
        return None
    if "speaker" in change and name not in known_names:
        return None
    parts = [replace(part, as_written=corrections.turn_key(part)) for part in parts]
    if "deleted" in change:
        return reduce(corrections.deleted, parts, file)
    first, last = min(parts, key=lambda part: part.start), max(parts, key=lambda part: part.end)
    if (text := _typed_words(change, old)) is not None:  # they are the whole turn's, so its parts become one
        file = reduce(corrections.deleted, (part for part in parts if part is not first), file)
        file = corrections.moved(file, first, corrected.start + file.offset, corrected.end + file.offset)
        file = corrections.retyped(file, first, text)
        return corrections.reassigned(file, first, name) if "speaker" in change else file
    for part in parts:
        new_start = corrected.start if part is first and corrected.start != original.start else part.start
        new_end = corrected.end if part is last and corrected.end != original.end else part.end
        if new_end <= new_start:
            return None
        if (new_start, new_end) != (part.start, part.end):
            file = corrections.moved(file, part, new_start + file.offset, new_end + file.offset)
        if "speaker" in change and corrections.shown_name(part.speaker, file) != name:
            file = corrections.reassigned(file, part, name)
    return file


def _carry_added_turn(
    change: Mapping[str, Any], old: TrackFile, file: TrackFile, turns: Sequence[Turn], known_names: Collection[str]
) -> TrackFile | None:
    """Returns the new track with a turn that a reviewer added.

    Returns None if its speaker is not found again, or if the new estimate has it within a longer turn of theirs.
    """
    name = corrections.shown_name(change.get("speaker", change["was"][0]), old)
    added = Turn(change["start"] + old.offset, change["end"] + old.offset, name, _typed_words(change, old) or "")
    shown = corrections.corrected(turns, file)
    same = [turn for turn in shown if turn.speaker == name and _share_within(turn, added) >= CLEAR_SHARE]
    longer = [turn for turn in shown if turn.speaker == name and turn not in same]
    if name not in known_names or any(_share_within(added, turn) >= CLEAR_SHARE for turn in longer):
        return None
    added = replace(added, text=added.text or " ".join(turn.text for turn in same))
    return corrections.added(reduce(corrections.deleted, same, file), shown, added)


def _typed_words(change: Mapping[str, Any], file: TrackFile) -> str | None:
    text: str | None = file.settings.get("words", {}).get(corrections.words_key(change["was"]))
    return text


def _share_within(turn: Turn, span: Turn) -> float:
    return max(min(turn.end, span.end) - max(turn.start, span.start), 0) / max(turn.end - turn.start, 1e-9)


def _shifted(turn: Turn, by: float) -> Turn:
    return replace(turn, start=turn.start + by, end=turn.end + by)
