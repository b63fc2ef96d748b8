"""Stores the times of a clip's frames. They are no field, but each run's `frames_in_interval` follows from them."""

from cuelens.core.media.clip_frames import ClipFrames
from cuelens.core.media.footage import cameras_of
from cuelens.core.query.seen_frames import FRAME_TIMES
from cuelens.core.stored_json import to_json
from cuelens.core.study.cuts import Cut

from .protocol import ClipMeasure, MeasureTools, Values, Work
from .subject import ClipSubject


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    clip = subject.clip
    cameras = [] if Cut.of(clip.fields).is_shortened(clip) else cameras_of(clip)
    views = []
    for number, position in enumerate(cameras):
        yield number / len(cameras)
        footage = subject.footage_of(position)
        views.append((position, footage and ClipFrames.of(footage, clip.duration).as_json()))
    return {FRAME_TIMES: to_json(views) if any(frames for _, frames in views) else None}


MEASURE = ClipMeasure(name=FRAME_TIMES, title="Frame times", fields=(), measure=_measure)
