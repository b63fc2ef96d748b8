"""Writing stretches of a clip's tracks to files of their own, with nothing else that their files hold."""

import pickle
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cuelens.core.cases import turns_within
from cuelens.core.locations import without_locations
from cuelens.core.records import Clip, TrackFile, Turn
from cuelens.core.review.changes import Span
from cuelens.core.tracks.boxes import BoxTrack
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import PoseTrack, Series, Sighting
from cuelens.core.tracks.readers.by_ending import read_pose, write_speech
from cuelens.core.tracks.readers.hdf5_pose import write_pose


def public(estimate: EstimateLabel | None) -> EstimateLabel | None:
    return estimate and estimate._replace(models=without_locations(estimate.models))


def write_turns(out: Path, turns: Sequence[Turn], spans: Sequence[Span], estimate: EstimateLabel | None) -> list[Turn]:
    """Returns the turns that it wrote. `turns` are as the clip shows them, and are written as their file has them.

    A turn that crosses an edge keeps its times, by which corrections name it, and only the words that are inside.
    """
    kept, written = [], []
    for turn in turns:
        if turn.as_written and (inside := [part for span in spans for part in turns_within([turn], span)]):
            speaker, start, end = turn.as_written
            kept.append(turn)
            written.append(Turn(start, end, speaker, " ".join(part.text for part in inside)))
    if written:
        write_speech(out, written, public(estimate), "")
    return kept


def people_in(clip: Clip, file: TrackFile, frame_times: Series | None) -> list[PoseTrack]:
    """Returns a pose file's people on the file's own clock, timed as the clip times them."""
    window = None if clip.duration is None else (-file.offset, clip.duration - file.offset)
    people = read_pose(file.path, window, **{name: file.settings.get(name) for name in ("units", "up", "rate")})
    return [person if frame_times is None else person.aligned(frame_times) for person in people]


def inside(times: Series, spans: Sequence[Span], margin: float = 0.0) -> NDArray[np.bool_]:
    found = np.zeros(len(times), bool)
    for start, end in spans:
        found |= (times >= start - margin) & (times <= end + margin)
    return found


def write_people(
    out: Path,
    people: Sequence[PoseTrack],
    spans: Sequence[Span],
    frame_counts: Collection[int],
    estimate: EstimateLabel | None,
) -> None:
    """Writes those who are in these spans of the file's own clock. `frame_counts` are those of the cut videos."""
    kept = []
    for person in people:
        chosen = inside(person.times, spans, min(person.step, 0.1))
        if chosen.any():
            seen = person.sighting and Sighting(**{name: data[chosen] for name, data in vars(person.sighting).items()})
            cut = replace(person, times=person.times[chosen], joints=person.joints[chosen], sighting=seen, estimator="")
            cut = replace(cut, timed=person.timed or not chosen.all())
            while not seen and len(cut.times) in frame_counts:  # else it would be laid on the cut's frames, one by one
                missing = np.full_like(cut.joints[:1], np.nan)
                cut = replace(
                    cut,
                    times=np.append(cut.times, cut.times[-1] + person.step),
                    joints=np.concatenate([cut.joints, missing]),
                )
            kept.append(cut)
    if kept:
        write_pose(out, kept, public(estimate))


def write_boxes(out: Path, track: BoxTrack, number_of: Callable[[int], int]) -> None:
    """Writes, as Data-Juicer does, the boxes whose frame gets a number that is not negative."""
    numbers = np.array([number_of(frame) for frame in track.frames.tolist()])
    chosen = numbers >= 0
    if chosen.any():
        bodies = dict(zip(("x1", "y1", "x2", "y2"), track.bodies[chosen].T.tolist(), strict=True))
        boxes = {"frame": numbers[chosen].tolist(), "xy_bbox": track.faces[chosen].tolist(), "xy_human_bbox": bodies}
        out.write_bytes(pickle.dumps(boxes, protocol=4))
