"""Measures from a clip's poses and boxes how many people it has, how large they are, and how they move."""

import numpy as np

from cuelens.core.tracks.boxes import BoxTrack, on_picture
from cuelens.core.tracks.kinds.boxes import PersonBoxes
from cuelens.core.tracks.kinds.pose import Poses
from cuelens.core.tracks.pose import PoseTrack, TimeWindow

from .movement import joint_speeds, main_joints, repetitions
from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject

_SIZE_STEP, _MOST_SIZES = 0.1, 2000  # seconds between the moments at which sizes are read, and the most moments


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    poses, box_tracks, span = subject.finished_tracks(Poses), subject.finished_tracks(PersonBoxes), subject.span
    if subject.problems:  # the file that cannot be read may hold more people
        return {}
    bodies = [person for track in poses for person in track.people if _is_there(person, span)]
    recorded = [person for person in bodies if not person.sighting]
    recorded_boxes = [track.person for track in box_tracks if _is_seen(track.person, span)]
    estimated_boxes = [boxes for track in poses for boxes in track.boxes if _is_seen(boxes, span)]
    # The three may be the same people, so they are not added up. Only an estimate says that there is nobody.
    count = max(len(recorded), len(recorded_boxes), len(estimated_boxes))
    if not count:
        return {"clip_people": 0} if any(track.file.path in subject.tracks.estimates for track in poses) else {}
    placed = on_picture(recorded_boxes, subject.footage.index.orientation) if subject.footage else []
    speeds, counts = [], []
    for number, person in enumerate(recorded or bodies):
        yield number / len(bodies)
        joints = main_joints(person, span)
        if person.timed and not person.rate_is_guessed:
            speeds.append(joint_speeds(joints))
        counts.append(repetitions(joints))
    all_speeds = np.concatenate([np.zeros(0), *speeds])
    return {
        "clip_people": count,
        "clip_person_size": _size(placed, span) or _size(estimated_boxes, span),
        "clip_speed": round(float(all_speeds.mean()), 2) if len(all_speeds) else None,
        "clip_repetitions": max((found for found in counts if found is not None), default=None),
    }


def _is_there(person: PoseTrack, span: TimeWindow) -> bool:
    within = (person.times >= span[0]) & (person.times < span[1])
    return bool(np.isfinite(person.joints[within]).any())


def _is_seen(person: BoxTrack, span: TimeWindow) -> bool:
    return any(start < span[1] - 1e-6 and end > span[0] + 1e-6 for start, end in person.spans)


def _size(people: list[BoxTrack], span: TimeWindow) -> float | None:
    """Returns the usual height of whoever is largest in the picture, as a share of its height, or None if unknown."""
    count = min(_MOST_SIZES, max(1, round((span[1] - span[0]) / _SIZE_STEP)))
    heights = []
    for time in np.linspace(*span, count, endpoint=False):
        bodies = [np.clip(boxes[1], 0, 1) for person in people if (boxes := person.at(time))]
        if known := [bottom - top for _, top, _, bottom in bodies if bottom > top]:
            heights.append(max(known))
    return round(float(np.median(heights)), 2) if heights else None


MEASURE = ClipMeasure(
    name="people",
    title="People",
    fields=(
        MeasuredField("clip_people", "People", "", "How many different people the clip's poses or boxes have."),
        MeasuredField("clip_person_size", "Person's size", "", "The largest person's share of the picture's height."),
        MeasuredField("clip_speed", "Speed", "m/s", "The mean speed of the people's joints."),
        MeasuredField("clip_repetitions", "Repetitions", "", "How often someone makes the same movement, or else 0."),
    ),
    measure=_measure,
    uses_tracks=True,
)
