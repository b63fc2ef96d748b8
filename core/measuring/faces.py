"""Measures from a clip's estimated faces how many there are, how large, and how much they smile and face the camera."""

from collections.abc import Callable

import numpy as np

from cuelens.core.tracks.face_measures import FACE_SIZE, FACING, SMILING
from cuelens.core.tracks.kinds.faces import Faces
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Signal

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    if not (tracks := subject.finished_tracks(Faces)):
        return {}
    start, end = subject.span

    def within(name: str) -> list[Signal]:
        signals = (signal for signal in tracks[-1].signals if signal.name == name)
        return [known for signal in signals if len((known := signal.known_between(start, end)).times)]

    sizes = within(FACE_SIZE)
    seconds = len(_largest(sizes)) * max(
        (signal.step for signal in tracks[-1].signals if signal.name == FACE_SIZE), default=0
    )
    return {
        "clip_faces": len(sizes),
        "clip_face_seen": round(min(seconds / (end - start), 1.0), 2),
        "clip_face_size": round(float(np.median(_largest(sizes))), 2) if sizes else None,
        "clip_smiling": _share(_largest(within("smile")) >= SMILING),
        "clip_facing": _share(_largest(sizes, lambda size: _is_facing(tracks[-1], size)) > 0),
    }


def _largest(signals: list[Signal], values_of: Callable[[Signal], Series] = lambda signal: signal.values) -> Series:
    """Returns the largest of several people's values, for each moment at which anyone has one."""
    times, moments = np.unique(np.concatenate([[], *(signal.times for signal in signals)]), return_inverse=True)
    largest = np.full(len(times), -np.inf)
    np.maximum.at(largest, moments, np.concatenate([[], *map(values_of, signals)]))
    return largest


def _is_facing(track: Faces, size: Signal) -> Series:
    """Returns 1 for each of a face's samples in which the head is turned to the camera, and else 0."""
    angles = (track.signal(size.person, name) for name in ("head_yaw", "head_pitch"))
    is_within = [np.abs(each.values[np.searchsorted(each.times, size.times)]) <= FACING for each in angles if each]
    return np.asarray(np.all(is_within, axis=0), float)


def _share(flags: np.ndarray) -> float | None:
    return round(float(flags.mean()), 2) if len(flags) else None


MEASURE = ClipMeasure(
    name="faces",
    title="Faces",
    fields=(
        MeasuredField("clip_faces", "Faces", "", "How many different faces were estimated."),
        MeasuredField("clip_face_seen", "Face in view", "", "The share of the clip in which a face is seen."),
        MeasuredField("clip_face_size", "Face's size", "", "The largest face's share of the picture's height."),
        MeasuredField(
            "clip_smiling", "Smiling", "", "The share in which someone smiles, of the time that can be told."
        ),
        MeasuredField(
            "clip_facing", "Facing", "", "The share in which a head is turned to the camera, of that with a face."
        ),
    ),
    measure=_measure,
    uses_tracks=True,
)
