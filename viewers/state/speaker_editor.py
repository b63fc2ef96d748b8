"""Correcting who speaks when. Each change is one edit of the tracks that it touches."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.folders import absolute
from cuelens.core.records import TrackFile, Turn
from cuelens.core.tracks import corrections
from cuelens.core.tracks.readers.by_ending import write_speech

from .alignment import TrackAlignment
from .scene import Scene

Spoken = tuple[Turn, TrackFile]


class SpeakerEditor:
    def __init__(self, scene: Scene, alignment: TrackAlignment) -> None:
        self.scene, self._alignment = scene, alignment

    @property
    def spoken(self) -> list[Spoken]:
        tracks = self.scene.tracks
        return list(zip(tracks.turns, tracks.turns_from, strict=True))

    @property
    def is_corrected(self) -> bool:
        return any(name in file.settings for _, file in self.spoken for name in corrections.SETTINGS)

    def rename(self, old: str, new: str) -> None:
        """Another speaker's name merges the two."""
        joins = " ".join(new.split()) in self.scene.tracks.speakers

        def renamed(file: TrackFile, turns: list[Turn]) -> TrackFile:
            is_here = any(turn.speaker == old for turn in turns)
            return corrections.renamed(file, turns, old, new, joins) if is_here or old else file

        if " ".join(new.split()) != old:
            self._change(renamed)

    def merged_into(self, name: str) -> list[str]:
        found = [own for file, turns in self._by_file() for own in corrections.merged_into(file, turns, name)]
        return [own for own in dict.fromkeys(found) if own != name] if len(set(found)) > 1 else []

    def separate(self, speaker: str) -> None:
        self._change(lambda file, _: corrections.separated(file, speaker))

    def tie(self, name: str, person: str | None) -> None:
        """To a member of the cast by their key, or with "" to nobody. None leaves it to be guessed."""
        first = next(file for turn, file in self.spoken if turn.speaker == name)
        self._change(lambda file, _: corrections.tied(file, name, person if file is first else None))

    def stated_for(self, name: str) -> str | None:
        speaker_links = self.scene.tracks.speaker_links
        if (tie := speaker_links.ties.get(name)) and not tie.guessed:
            return speaker_links.people[tie.person].key
        stated = (file.settings.get("people", {}).get(name) for file, _ in self._by_file())
        return next((key for key in stated if key is not None), None)

    def move(self, turn: Turn, file: TrackFile, start: float, end: float) -> None:
        self._alignment.change(corrections.moved(file, turn, start, end))

    def move_nearest_edge(self, time: float) -> None:
        """Of the turn that is nearest to that time."""
        turn, file = min(self.spoken, key=lambda pair: min(abs(pair[0].start - time), abs(pair[0].end - time)))
        self.move(turn, file, *with_edge_at(turn, abs(turn.end - time) < abs(turn.start - time), time))

    def give(self, turn: Turn, file: TrackFile, name: str) -> None:
        self._alignment.change(corrections.reassigned(file, turn, name))

    def new_name(self) -> str:
        taken = {name for turn, _ in self.spoken for name in (turn.speaker, (turn.as_written or ("",))[0])}
        return next(name for number in range(1, len(taken) + 2) if (name := f"Speaker {number}") not in taken)

    def reset(self) -> None:
        self._change(lambda file, _: corrections.uncorrected(file))

    def save(self, path: Path) -> None:
        """As they are shown, on the clip's clock."""
        tracks, clip = self.scene.tracks, self.scene.clip
        assert clip is not None
        if path.suffix.lower() not in (".vtt", ".rttm"):
            raise FileError(path, "end its name in .vtt or .rttm.")
        if absolute(path) in [absolute(file.path) for file in tracks.files]:
            raise FileError(path, "this is one of the clip's own tracks, which are never changed.")
        estimate = next((estimate for file, estimate in tracks.estimated if file.kind == "speech"), None)
        turns = [replace(turn, start=max(turn.start, 0)) for turn in tracks.turns if turn.end > 0]
        write_speech(path, turns, estimate, clip.name)

    def _by_file(self) -> list[tuple[TrackFile, list[Turn]]]:
        files = {file.path: file for _, file in self.spoken}
        return [(file, [turn for turn, its in self.spoken if its.path == path]) for path, file in files.items()]

    def _change(self, changed: Callable[[TrackFile, list[Turn]], TrackFile]) -> None:
        try:
            files = [new for file, turns in self._by_file() if (new := changed(file, turns)) != file]
        except CueLensError as error:
            self._alignment.failed.emit(str(error))
            return
        if files:
            self._alignment.change(*files)


def with_edge_at(turn: Turn, is_end: bool, time: float) -> tuple[float, float]:
    if is_end:
        return turn.start, max(time, turn.start + corrections.SHORTEST_TURN)
    return min(time, turn.end - corrections.SHORTEST_TURN), turn.end
