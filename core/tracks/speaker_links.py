"""The people who are seen in a clip, and which speaker each of them is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cuelens.core.records import TrackFile, Turn

from .boxes import BoxTrack
from .pose import PoseTrack, Series


class VisiblePerson(NamedTuple):
    key: str  # as a reviewer's tie names them
    label: str
    pose: PoseTrack | None = None
    boxes: BoxTrack | None = None


class Tie(NamedTuple):
    person: int  # their place in the cast, which is also the number of their colour
    guessed: bool


@dataclass(frozen=True)
class SpeakerLinks:
    people: Sequence[VisiblePerson] = ()  # those with boxes first, in the order of those
    ties: Mapping[str, Tie] = field(default_factory=dict)  # by speaker

    def tint_of(self, person: int) -> int | None:
        """A recorded body keeps its plain colour until it has a speaker to share one with."""
        is_tied = any(tie.person == person for tie in self.ties.values())
        return person if is_tied or self.people[person].boxes else None

    def colour_of(self, speaker: str, number: int) -> tuple[str, int]:
        """A series of the theme, and a place in it. Where colours mean people, a voice that is nobody's has none."""
        if tie := self.ties.get(speaker):
            return "people", tie.person
        is_coloured = self.ties or any(person.boxes for person in self.people)
        return ("voices", 0) if is_coloured else ("speakers", number)

    def name_of(self, person: int) -> str:
        """With the speakers that they are."""
        label = self.people[person].label
        voices = [name + "?" * tie.guessed for name, tie in self.ties.items() if tie.person == person and name != label]
        return f"{label} ({', '.join(voices)})" if voices else label

    def title_of(self, speaker: str) -> str:
        name, tie = speaker or "Speech", self.ties.get(speaker)
        if tie is None or self.people[tie.person].label == name:
            return name
        return f"{name} ({self.people[tie.person].label}{'?' * tie.guessed})"


def person_key(key: str) -> str:
    """A person keeps their key when a view is marked as first-person, though that calls them a bystander."""
    return key.replace("/Bystander ", "/Person ")


def link_speakers(people: Sequence[VisiblePerson], turns: Sequence[Turn], files: Sequence[TrackFile]) -> SpeakerLinks:
    """A reviewer's ties come first. Those of the others are guessed, among the people who are left."""
    speakers = {turn.speaker for turn in turns}
    places = {person_key(person.key): at for at, person in enumerate(people)}
    stated = {name: key for file in files for name, key in file.settings.get("people", {}).items() if name in speakers}
    formerly = {new: old for file in files for new, old in file.settings.get("formerly", {}).items()}
    for name, key in stated.items():
        key = person_key(key)
        for _ in formerly:  # back through the estimates that have been detached
            key = key if key in places else formerly.get(key, key)
        stated[name] = key
    stated = {name: key for name, key in stated.items() if not key or key in places}
    ties = {name: Tie(places[key], False) for name, key in stated.items() if key}
    taken = {tie.person for tie in ties.values()}
    guesses = {name: at for name, at in _guesses(people, turns).items() if name not in stated and at not in taken}
    return SpeakerLinks(people, ties | {name: Tie(at, True) for name, at in guesses.items()})


def _guesses(people: Sequence[VisiblePerson], turns: Sequence[Turn]) -> dict[str, int]:
    speakers = {turn.speaker for turn in turns} - {""}  # words without a speaker may be several people's
    seen = [(at, person.pose) for at, person in enumerate(people) if person.pose and person.pose.sighting]
    by_lips = match_by_lips(turns, [pose for _, pose in seen]) if seen and speakers else {}
    guesses = {name: seen[number][0] for name, number in by_lips.items() if name in speakers}
    flagged = [at for at, person in enumerate(people) if person.boxes and person.boxes.speaking]
    if len(speakers) == len(flagged) == 1:
        guesses |= dict.fromkeys(speakers, flagged[0])
    return guesses | {person.label: at for at, person in enumerate(people) if person.label in speakers}


# JOINED: Which visible person each speaker is, told by whose lips move when.

_WINDOW = 0.8  # seconds: a few syllables
# The mean swing of the gap between the lips, in distances between the eyes. Talk gives about 0.03, and noise 0.007.
_MOVING = 0.015
_LEAST_SECONDS, _LEAST_SHARE = 0.8, 0.25  # of a speaker's turns, in which the lips must be seen
_MOSTLY = 0.6  # of that time they must move; turns have pauses
_CLEARLY = 0.3  # more than anyone else's move then, and than their own do at other times


def match_by_lips(turns: Sequence[Turn], people: Sequence[PoseTrack]) -> dict[str, int]:
    """Each speaker's place in `people`. A speaker is left out unless one person's lips, and no other's, fit."""
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    seen = [person.times for person in people if person.sighting and len(person.times)]
    if not speakers or not seen:
        return {}
    spans = np.array([(turn.start, turn.end) for turn in turns])
    rows = np.array([speakers.index(turn.speaker) if turn.speaker else len(speakers) for turn in turns])
    # A transcript may go on far beyond the seconds that were searched for people.
    searched = np.clip(spans, min(times[0] for times in seen), max(times[-1] for times in seen))
    spoken = np.bincount(rows, searched[:, 1] - searched[:, 0])[: len(speakers)]
    seconds, own, otherwise = np.stack([_evidence(person, spans, rows, len(speakers)) for person in people], axis=2)
    fits = np.where(seconds >= _LEAST_SECONDS, own - otherwise, 0)
    chosen = {}
    for row, speaker in enumerate(speakers):
        best = int(fits[row].argmax())
        is_clear = fits[row, best] - np.delete(fits[row], best).max(initial=0) >= _CLEARLY
        if is_clear and own[row, best] >= _MOSTLY and seconds[row, best] >= _LEAST_SHARE * spoken[row]:
            chosen[speaker] = best
    return {speaker: at for speaker, at in chosen.items() if list(chosen.values()).count(at) == 1}


def _evidence(person: PoseTrack, spans: Series, rows: np.ndarray, speakers: int) -> Series:
    """For each speaker: the seconds of their turns in which this person's lips are seen, the share of those in
    which they move, and that share for the rest of the conversation."""
    evidence = np.zeros((3, speakers))
    if person.sighting is None or not (known := np.isfinite(person.sighting.mouth)).any():
        return evidence
    times, mouth = person.times[known], person.sighting.mouth[known].astype(np.float64)
    # About a running mean, so that a smile or a mouth held open is no movement.
    moving = _means(times, np.abs(mouth - _means(times, mouth))) >= _MOVING
    speaking = _within(times, spans, rows, speakers + 1)
    alone = speaking & (speaking.sum(axis=0) == 1)
    # Near a turn's edge the window holds some of the turn. Beyond the transcript, anyone may be talking.
    silent = ~_within(times, spans + np.array([-0.5, 0.5]) * _WINDOW, rows, speakers + 1)
    silent &= ~speaking[-1] & (times >= spans.min()) & (times <= spans.max())
    for row in range(speakers):
        evidence[0, row] = alone[row].sum() * person.step
        evidence[1, row] = moving[alone[row]].sum() / max(alone[row].sum(), 1)
        evidence[2, row] = moving[silent[row]].sum() / max(silent[row].sum(), _LEAST_SECONDS / person.step)
    return evidence


def _within(times: Series, spans: Series, rows: np.ndarray, count: int) -> np.ndarray:
    within = np.zeros((count, len(times)), bool)
    for row, (start, end) in zip(rows, np.searchsorted(times, spans), strict=True):
        within[row, start:end] = True
    return within


def _means(times: Series, values: Series) -> Series:
    starts, ends = np.searchsorted(times, times - _WINDOW / 2), np.searchsorted(times, times + _WINDOW / 2, "right")
    sums = np.concatenate([[0], np.cumsum(values)])
    means: Series = (sums[ends] - sums[starts]) / (ends - starts)
    return means
