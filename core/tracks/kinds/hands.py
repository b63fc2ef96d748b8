"""The kind of track "hands": the estimated hands of the people in one video, in a file of the pose format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from cuelens.core.errors import FileError
from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks.boxes import BoxTrack
from cuelens.core.tracks.estimates import EstimateLabel, view_of
from cuelens.core.tracks.face_summaries import stretch_words
from cuelens.core.tracks.hand_joints import BOTH_HANDS, SIDES
from cuelens.core.tracks.hand_links import named_after_bodies, named_after_faces, stretches_of
from cuelens.core.tracks.hand_measures import hand_signals, shapes_in_words, whose
from cuelens.core.tracks.pose import PoseTrack, Series, TimeWindow
from cuelens.core.tracks.readers import by_ending, hdf5_files
from cuelens.core.tracks.readers.hdf5_pose import write_pose
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.track import CutFile, CutRequest, Track, in_spans, is_own_estimate

from .pose import cut_person, window_of


@dataclass(frozen=True, eq=False)
class Hands(Track):
    """Each person's two hands. They are no further people: `load_tracks` gives them to the bodies that they are on."""

    kind = "hands"
    title = "Hands"
    noun = "estimated hands"
    endings = hdf5_files.ENDINGS
    icon = "hand-back-right"
    lane_builder = "cuelens.viewers.timeline.lanes.hands:build_lanes"

    people: Sequence[PoseTrack]  # each with the joints `BOTH_HANDS`
    view: int | None = None  # as `BoxTrack.view`
    is_drawn_alone: bool = False  # whether they are drawn in 3D for want of a body. `load_tracks` sets it

    @classmethod
    def load(cls, file: TrackFile, clip: Clip, frame_times: Series | None) -> Self:
        return cls(file, [person.shifted(file.offset) for person in _read(file, clip)], view_of(clip, file))

    @property
    def end(self) -> float:
        return max((float(person.times[-1]) + person.step for person in self.people), default=0.0)

    def shifted(self, seconds: float) -> Self:
        return replace(self, people=[person.shifted(seconds) for person in self.people])

    def is_in(self, view: int, first: int) -> bool:
        """Returns whether the hands were found in a view. `first` is the position of the first view with a picture."""
        return view == (first if self.view is None else self.view)

    def named_after(self, people: Sequence[BoxTrack]) -> Self:
        """Returns the track with each hand under the label of the one among `people` whose it is."""
        in_view = [person for person in people if (person.view or 0) == (self.view or 0)]
        if bodies := [person.estimated for person in in_view if person.estimated]:
            return replace(self, people=named_after_bodies(self.people, bodies))
        return replace(self, people=named_after_faces(self.people, in_view)) if people else self

    @property
    def drawn_alone(self) -> Sequence[PoseTrack]:
        return self.people if self.is_drawn_alone else ()

    @cached_property
    def signals(self) -> list[Signal]:
        return hand_signals(self.people)

    @cached_property
    def in_view(self) -> dict[tuple[str, str], list[TimeWindow]]:
        """The stretches in which each hand is seen, by its person's label and its side."""
        return {
            (person.label, side): [
                (float(person.times[stretch[0]]), person.times[stretch[-1]] + person.step) for stretch in stretches
            ]
            for person in self.people
            for number, side in enumerate(SIDES)
            if (stretches := stretches_of(person, number))
        }

    def summaries(self, start: float, end: float) -> list[str]:
        lines = []
        for (person, side), spans in self.in_view.items():
            if inside := [(max(first, start), min(last, end)) for first, last in spans if first < end and last > start]:
                own = (
                    signal.known_between(start, end) for signal in self.signals if signal.person == whose(person, side)
                )
                lines.append(
                    "; ".join([f"{person}'s {side} hand: seen {stretch_words(inside)}", *shapes_in_words(own)])
                )
        return lines

    def write_cut(self, request: CutRequest) -> CutFile | None:
        spans = [(start - self.file.offset, end - self.file.offset) for start, end in request.spans]
        people = [cut for person in _read(self.file, request.clip) if (cut := cut_person(person, spans, ()))]
        write_pose(request.out, people, request.estimate)  # also if it is empty, which says that no hand is in view
        return CutFile(request.out, implied={"view": self.view})

    @property
    def estimate_remark(self) -> str:
        return "" if self.people else "No hand was found. "

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return is_own_estimate(cls, path)

    @classmethod
    def estimate_in(cls, path: Path) -> EstimateLabel | None:
        return by_ending.estimate_in(path)


def _read(file: TrackFile, clip: Clip) -> list[PoseTrack]:
    window = window_of(clip, file)
    people = by_ending.read_pose(file.path, window)
    if any(tuple(person.names) != BOTH_HANDS or not person.sighting for person in people):
        raise FileError(file.path, "it is no estimate of hands. Attach it as a 3D pose.")
    return [person for person in people if not window or in_spans(person.times, [window]).any()]
