"""A reviewer's changes to who speaks when. They are settings of the track, and its file stays as it is.

`names` maps a speaker in the file to the name shown, so two with one name are merged. `turns` lists the turns that were
changed: what each `was` in the file, and its `start`, `end` and `speaker` now. `people` maps a name shown to a person's
key, or to "" for nobody in view. `formerly` maps the key of an estimated person to the one they had in an earlier
estimate, which the tie goes back to if the newer one is detached.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.errors import CueLensError
from cuelens.core.records import TrackFile, Turn

SETTINGS = ("names", "turns", "people")
SHORTEST_TURN = 0.05
_SAME_TURN = 2 / 3  # the intersection over union from which two spans of one speaker are one turn

TurnKey = tuple[str, float, float]  # a turn's speaker, start and end in its file


def corrected(turns: Iterable[Turn], file: TrackFile) -> list[Turn]:
    """A file's turns as the reviewer left them, on the clip's clock."""
    changes = {tuple(change["was"]): change for change in file.settings.get("turns", ())}
    turns, found = list(turns), []
    moved_from = _rewritten(turns, changes)
    for turn in turns:
        was = moved_from.get(turn_key(turn), turn_key(turn))
        now = changes.get(was, {})
        speaker = now.get("speaker", turn.speaker)
        start, end = now.get("start", turn.start) + file.offset, now.get("end", turn.end) + file.offset
        words = tuple(Turn(word.start + file.offset, word.end + file.offset, "", word.text) for word in turn.words)
        found.append(Turn(start, end, speaker and shown_name(speaker, file), turn.text, was, words))
    return found


def turn_key(turn: Turn) -> TurnKey:
    """How a correction names one of the file's turns."""
    return turn.speaker, round(turn.start, 3), round(turn.end, 3)


def with_names(file: TrackFile, names: Mapping[str, str]) -> TrackFile:
    """With these names for the file's speakers, in place of any others."""
    return _with(file, names={speaker: name for speaker, name in names.items() if speaker != name})


def shown_name(speaker: str, file: TrackFile) -> str:
    return str(file.settings.get("names", {}).get(speaker, speaker))


def renamed(file: TrackFile, turns: Iterable[Turn], old: str, new: str, joins: bool) -> TrackFile:
    """`turns` are the file's own. One who `joins` another speaker takes that one's person too."""
    if not (new := " ".join(new.split())):
        raise CueLensError("A speaker needs a name.")
    names, people = dict(file.settings.get("names", {})), dict(file.settings.get("people", {}))
    own = {turn.as_written[0] for turn in turns if turn.as_written}
    own |= {change["speaker"] for change in file.settings.get("turns", ()) if "speaker" in change}
    names |= {speaker: new for speaker in own | names.keys() if shown_name(speaker, file) == old}
    if old in people:
        person = people.pop(old)
        people |= {} if joins else {new: person}
    return _with(with_names(file, names), people=people)


def merged_into(file: TrackFile, turns: Iterable[Turn], name: str) -> list[str]:
    """The file's own speakers who are shown under this name."""
    own = dict.fromkeys(turn.as_written[0] for turn in turns if turn.as_written)
    return [speaker for speaker in own if speaker and shown_name(speaker, file) == name]


def separated(file: TrackFile, speaker: str) -> TrackFile:
    """With one of the file's speakers under their own name again."""
    return _with(file, names={own: name for own, name in file.settings.get("names", {}).items() if own != speaker})


def tied(file: TrackFile, name: str, person: str | None, formerly: str | None = None) -> TrackFile:
    """None leaves it to be guessed. `formerly` is the same person's key in the estimate before."""
    if formerly:
        file = _with(file, formerly={**file.settings.get("formerly", {}), person: formerly})
    people = {own: key for own, key in file.settings.get("people", {}).items() if own != name}
    return _with(file, people=people if person is None else people | {name: person})


def moved(file: TrackFile, turn: Turn, start: float, end: float) -> TrackFile:
    """To these clip times."""
    return _with_turn(file, turn, {"start": round(start - file.offset, 3), "end": round(end - file.offset, 3)})


def reassigned(file: TrackFile, turn: Turn, name: str) -> TrackFile:
    """To the speaker who is shown under this name."""
    names = file.settings.get("names", {})
    speaker = next((speaker for speaker, shown in names.items() if speaker and shown == name), name)
    if shown_name(speaker, file) != name:  # the file has a speaker of that name, who is shown under another
        speaker = f"{name} (added)"
        file = with_names(file, {**names, speaker: name})
    return _with_turn(file, turn, {"speaker": speaker})


def uncorrected(file: TrackFile) -> TrackFile:
    return _with(file, **dict.fromkeys(SETTINGS))


def _rewritten(turns: Sequence[Turn], corrected: Iterable[TurnKey]) -> dict[TurnKey, TurnKey]:
    """In a file that has been written again, finds the corrected turns whose times have changed a little."""
    present, found = set(map(turn_key, turns)), {}
    for was in (was for was in corrected if was not in present):
        speaker, start, end = was
        for turn in (turn for turn in turns if turn.speaker == speaker):
            shared = min(end, turn.end) - max(start, turn.start)
            if shared >= _SAME_TURN * (max(end, turn.end) - min(start, turn.start)):
                found[turn_key(turn)] = was
                break
    return found


def _with_turn(file: TrackFile, turn: Turn, values: Mapping[str, Any]) -> TrackFile:
    assert turn.as_written
    changes = {tuple(change["was"]): change for change in file.settings.get("turns", ())}
    changes[turn.as_written] = {**changes.get(turn.as_written, {"was": list(turn.as_written)}), **values}
    return _with(file, turns=list(changes.values()))


def _with(file: TrackFile, **settings: Any) -> TrackFile:
    kept = {name: value for name, value in file.settings.items() if name not in settings}
    return replace(file, settings=kept | {name: value for name, value in settings.items() if value})
