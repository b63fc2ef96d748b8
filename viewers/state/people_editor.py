"""Carries out a reviewer's corrections to who is who in an estimated pose, for the lane of people and its menus."""

from cuelens.core.tracks import corrections, person_corrections
from cuelens.core.tracks.kinds.pose import Poses
from cuelens.core.tracks.pose import PoseTrack, TimeWindow
from cuelens.core.tracks.speaker_links import person_key

from .alignment import TrackAlignment
from .scene import Scene


class PeopleEditor:
    """Corrects one of the scene's estimates. Each correction is one edit of its settings, stored by `alignment`.

    People are given by their positions in the scene's `tracks.boxes`.
    """

    def __init__(self, scene: Scene, alignment: TrackAlignment, track: Poses) -> None:
        self._tracks, self._alignment, self._file = scene.tracks, alignment, track.file
        self.people = [self._tracks.boxes.index(boxes) for boxes in track.boxes]

    @property
    def has_corrections(self) -> bool:
        return person_corrections.SETTING in self._file.settings

    def name_of(self, person: int) -> str:
        return self._tracks.boxes[person].label

    def are_together(self, person: int, other: int, span: TimeWindow | None = None) -> bool:
        """Returns whether two people are seen at once, in the whole clip or in a span of it."""
        return person_corrections.are_together(self._pose(person), self._pose(other), span)

    def can_split(self, person: int, time: float) -> bool:
        """Returns whether a person is seen both before a clip time and from it on."""
        is_later = person_corrections.Reassignment("", "", time).covers(self._pose(person))
        return bool(is_later.any() and not is_later.all())

    def merge(self, person: int, into: int) -> None:
        """Makes two people one, who keeps the speakers that were tied to either."""
        old_key, new_key, retied = self._key(person), self._key(into), []
        for before in self._tracks.files:
            file = before
            for speaker, key in before.settings.get("people", {}).items():
                file = corrections.tied(file, speaker, new_key) if person_key(key) == old_key else file
            if file != before:
                retied.append(file)
        merged = person_corrections.reassigned(self._file, self._label(person), self._label(into))
        self._alignment.change(merged, *retied)

    def give(self, person: int, to: int, span: TimeWindow) -> None:
        """Gives a span of one person to another."""
        self._alignment.change(person_corrections.reassigned(self._file, self._label(person), self._label(to), *span))

    def split(self, person: int, start: float, end: float | None = None) -> None:
        """Makes a new person of someone between two clip times, or from one on."""
        used = [change.to for change in person_corrections.reassignments_of(self._file)]
        label = person_corrections.split_label(self._label(person), used)
        self._alignment.change(person_corrections.reassigned(self._file, self._label(person), label, start, end))

    def remove(self, person: int, span: TimeWindow | None = None) -> None:
        """Takes a person out of the whole clip, or out of a span of it."""
        self._alignment.change(person_corrections.reassigned(self._file, self._label(person), "", *span or ()))

    def reset(self) -> None:
        """Drops all corrections."""
        self._alignment.change(person_corrections.with_reassignments(self._file, ()))

    def _pose(self, person: int) -> PoseTrack:
        pose = self._tracks.boxes[person].estimated
        assert pose is not None
        return pose

    def _key(self, person: int) -> str:
        return person_key(self._tracks.speaker_links.people[person].key)

    def _label(self, person: int) -> str:
        """Returns the label that corrections know a person by, which may not be the one that is shown."""
        return self._key(person).rpartition("/")[2]
