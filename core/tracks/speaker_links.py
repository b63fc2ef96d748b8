"""Works out which visible person each speaker is: from a reviewer's ties, or else from names and moving lips."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cuelens.core.records import TrackFile, Turn

from .boxes import BoxTrack
from .face_links import owners_of
from .pose import PoseTrack, Series

_LIP_WINDOW = 0.8  # seconds: a few syllables
# The mean swing of the gap between the lips, in distances between the eyes. Talk gives about 0.03, and noise 0.007.
_LEAST_SWING = 0.015
_LEAST_SECONDS, _LEAST_SHARE = 0.8, 0.25  # of a speaker's turns, in which the lips must be seen
_LEAST_MOVING_SHARE = 0.6  # of that time, in which they must move; turns have pauses
_LEAST_LEAD = 0.3  # over anyone else's lips in that time, and over their own at other times
_MOST_NOTED_TURNS = 100  # of a long recording, only so many are looked up, so that its clip opens quickly


class VisiblePerson(NamedTuple):
    """Someone who is seen in a clip, by their body, their boxes or both."""

    key: str  # their file's name and their label in it, by which a reviewer's tie names them
    label: str
    pose: PoseTrack | None = None
    boxes: BoxTrack | None = None
    face_keys: tuple[str, ...] = ()  # of their estimated faces, by which a tie from before they had a body names them


class Tie(NamedTuple):
    """Says which person a speaker is."""

    person: int  # their position in `SpeakerLinks.people`, which is also the number of their colour
    guessed: bool

    @property
    def mark(self) -> str:
        return "?" if self.guessed else ""


@dataclass(frozen=True)
class SpeakerLinks:
    """The people who are seen in a clip, and which speaker each is. Names and colours in every pane come from it."""

    people: Sequence[VisiblePerson] = ()  # those with boxes come first, as in `ClipTracks.boxes`
    ties: Mapping[str, Tie] = field(default_factory=dict)  # by speaker

    def tint_of(self, person: int) -> int | None:
        """Returns the number of a body's colour. A recorded body has none until it is tied to a speaker."""
        is_tied = any(tie.person == person for tie in self.ties.values())
        return person if is_tied or self.people[person].boxes else None

    def colour_of(self, speaker: str, number: int) -> tuple[str, int]:
        """Returns a speaker's colour as a series of the theme and a place in it. `number` is the speaker's.

        A tied speaker has their person's colour. Where colours stand for people, the others share a neutral one.
        """
        if tie := self.ties.get(speaker):
            return "people", tie.person
        is_coloured = self.ties or any(person.boxes for person in self.people)
        return ("voices", 0) if is_coloured else ("speakers", number)

    def name_of(self, person: int) -> str:
        """Returns a person's label with their speakers, as in "Person 1 (Ana?)", where "?" marks a guess."""
        label = self.people[person].label
        voices = [name + tie.mark for name, tie in self.ties.items() if tie.person == person and name != label]
        return f"{label} ({', '.join(voices)})" if voices else label

    def title_of(self, speaker: str) -> str:
        """Returns a speaker's name with their person, as in "Ana (Person 1?)"."""
        name, tie = speaker or "Speech", self.ties.get(speaker)
        if tie is None or self.people[tie.person].label == name:
            return name
        return f"{name} ({self.people[tie.person].label}{tie.mark})"


def person_key(key: str) -> str:
    """Returns a key that stays the same when a view is marked as first-person, which calls its people bystanders."""
    return key.replace("/Bystander ", "/Person ")


def link_speakers(people: Sequence[VisiblePerson], turns: Sequence[Turn], files: Sequence[TrackFile]) -> SpeakerLinks:
    """Ties speakers to people. A reviewer's ties come first, and the rest are guessed among the people who are left."""
    speakers = {turn.speaker for turn in turns}
    keys = ((key, position) for position, person in enumerate(people) for key in (*person.face_keys, person.key))
    positions = {person_key(key): position for key, position in keys}
    stated = {name: key for file in files for name, key in file.settings.get("people", {}).items() if name in speakers}
    formerly = {new: old for file in files for new, old in file.settings.get("formerly", {}).items()}
    for name, key in stated.items():
        key = person_key(key)
        for _ in formerly:  # back through the estimates that have been detached
            key = key if key in positions else formerly.get(key, key)
        stated[name] = key
    stated = {name: key for name, key in stated.items() if not key or key in positions}
    ties = {name: Tie(positions[key], False) for name, key in stated.items() if key}
    taken = {tie.person for tie in ties.values()}
    guesses = {
        name: position
        for name, position in _guesses(people, turns).items()
        if name not in stated and position not in taken
    }
    return SpeakerLinks(people, ties | {name: Tie(position, True) for name, position in guesses.items()})


def _guesses(people: Sequence[VisiblePerson], turns: Sequence[Turn]) -> dict[str, int]:
    """Returns people's positions by speaker. A shared name outranks a file's note of who speaks, and that the lips."""
    speakers = {turn.speaker for turn in turns} - {""}  # words without a speaker may be several people's
    seen = [(position, person.pose) for position, person in enumerate(people) if person.pose and person.pose.sighting]
    # An estimate that watched the lips saw more of them than a pose holds, also where it found that no face fits.
    unwatched = speakers - {turn.speaker for turn in turns if turn.notes.lips_watched}
    by_lips = match_by_lips(turns, [pose for _, pose in seen]) if seen and unwatched else {}
    guesses = {name: seen[number][0] for name, number in by_lips.items() if name in unwatched}
    guesses |= _match_by_noted_faces(turns, people)
    flagged = [position for position, person in enumerate(people) if person.boxes and person.boxes.speaking]
    if len(speakers) == len(flagged) == 1:
        guesses |= dict.fromkeys(speakers, flagged[0])
    return guesses | {person.label: position for position, person in enumerate(people) if person.label in speakers}


def _match_by_noted_faces(turns: Sequence[Turn], people: Sequence[VisiblePerson]) -> dict[str, int]:
    """Returns, by speaker, the position of the person on whom their estimate saw their face for most of the time."""
    milliseconds = defaultdict[str, Counter[int]](Counter)
    noted = [turn for turn in turns if turn.notes.face]
    for turn in noted[:: 1 + len(noted) // _MOST_NOTED_TURNS]:
        notes = turn.notes
        in_view = [
            (n, each.boxes) for n, each in enumerate(people) if each.boxes and each.boxes.is_in(notes.view or 0, 0)
        ]
        if in_view:
            time, box = np.array([turn.start + notes.moment * (turn.end - turn.start)]), np.array([notes.face])
            (owner,) = owners_of(time, box, [boxes for _, boxes in in_view], box * np.tile(notes.picture_size, 2))
            if owner >= 0:
                milliseconds[turn.speaker][in_view[owner][0]] += round(1000 * (turn.end - turn.start))
    best = {name: counts.most_common(1)[0] for name, counts in milliseconds.items() if counts}
    chosen = {name: position for name, (position, most) in best.items() if 2 * most > milliseconds[name].total()}
    return _unshared(chosen)


def _unshared(chosen: Mapping[str, int]) -> dict[str, int]:
    """Returns the speakers' people, without anyone whom two speakers were matched to."""
    return {speaker: position for speaker, position in chosen.items() if list(chosen.values()).count(position) == 1}


def match_by_lips(turns: Sequence[Turn], people: Sequence[PoseTrack]) -> dict[str, int]:
    """Returns each speaker's position in `people`. A speaker is left out unless exactly one person's lips fit."""
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    seen = [person.times for person in people if person.sighting and len(person.times)]
    if not speakers or not seen:
        return {}
    spans = np.array([(turn.start, turn.end) for turn in turns])
    rows = np.array([speakers.index(turn.speaker) if turn.speaker else len(speakers) for turn in turns])
    # A transcript may go on far beyond the seconds that were searched for people.
    searched = np.clip(spans, min(times[0] for times in seen), max(times[-1] for times in seen))
    spoken = np.bincount(rows, searched[:, 1] - searched[:, 0])[: len(speakers)]
    seconds, in_turns, otherwise = np.stack(
        [_lip_evidence(person, spans, rows, len(speakers)) for person in people], axis=2
    )
    fits = np.where(seconds >= _LEAST_SECONDS, in_turns - otherwise, 0)
    chosen = {}
    for row, speaker in enumerate(speakers):
        best = int(fits[row].argmax())
        is_clear = fits[row, best] - np.delete(fits[row], best).max(initial=0) >= _LEAST_LEAD
        if is_clear and in_turns[row, best] >= _LEAST_MOVING_SHARE and seconds[row, best] >= _LEAST_SHARE * spoken[row]:
            chosen[speaker] = best
    return _unshared(chosen)


def _lip_evidence(person: PoseTrack, spans: Series, rows: np.ndarray, speakers: int) -> Series:
    """Returns three figures for each speaker, as an array of (3, speakers).

    They are the seconds of the speaker's turns in which this person's lips are seen, the share of those in which the
    lips move, and that share for the rest of the conversation. `rows` has the speaker of each span.
    """
    evidence = np.zeros((3, speakers))
    if person.sighting is None or not (known := np.isfinite(person.sighting.mouth)).any():
        return evidence
    times, mouth = person.times[known], person.sighting.mouth[known].astype(np.float64)
    # About a running mean, so that a smile or a mouth held open is no movement.
    moving = _running_mean(times, np.abs(mouth - _running_mean(times, mouth))) >= _LEAST_SWING
    speaking = _within(times, spans, rows, speakers + 1)
    alone = speaking & (speaking.sum(axis=0) == 1)
    # Near a turn's edge the window holds some of the turn. Beyond the transcript, anyone may be talking.
    silent = ~_within(times, spans + np.array([-0.5, 0.5]) * _LIP_WINDOW, rows, speakers + 1)
    silent &= ~speaking[-1] & (times >= spans.min()) & (times <= spans.max())
    for row in range(speakers):
        evidence[0, row] = alone[row].sum() * person.step
        evidence[1, row] = moving[alone[row]].sum() / max(alone[row].sum(), 1)
        evidence[2, row] = moving[silent[row]].sum() / max(silent[row].sum(), _LEAST_SECONDS / person.step)
    return evidence


def _within(times: Series, spans: Series, rows: np.ndarray, count: int) -> np.ndarray:
    """Returns, for each speaker's row and each time, whether it lies in one of that speaker's spans."""
    within = np.zeros((count, len(times)), bool)
    for row, (start, end) in zip(rows, np.searchsorted(times, spans), strict=True):
        within[row, start:end] = True
    return within


def _running_mean(times: Series, values: Series) -> Series:
    """Returns the running mean of the values."""
    starts, ends = (
        np.searchsorted(times, times - _LIP_WINDOW / 2),
        np.searchsorted(times, times + _LIP_WINDOW / 2, "right"),
    )
    sums = np.concatenate([[0], np.cumsum(values)])
    means: Series = (sums[ends] - sums[starts]) / (ends - starts)
    return means
