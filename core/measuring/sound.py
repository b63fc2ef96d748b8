"""Measures how loud a clip is."""

import math
from contextlib import closing

import numpy as np

from cuelens.core.media import audio
from cuelens.core.media.container import open_container

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject

_SILENCE = -96.0  # decibels: the least that 16 bits can hold
_FULL_SCALE = 32768


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    if (sound := subject.sound) is None:
        return {}
    start, end = subject.span[0], min(subject.span[1], sound.end)
    wanted, count, energy = round((end - start) * audio.RATE), 0, 0.0
    if wanted <= 0:
        return {}
    with open_container(sound.path) as container:
        stream = audio.sound_stream(container)
        # The samples come in stereo. A single channel's power is then shared between the two, and is not in each.
        channels = 1 if stream and stream.layout.nb_channels == 1 else 2
    with closing(audio.stream_samples(sound.path, sound.start + start)) as blocks:
        while count < wanted:
            samples = next(blocks)[: wanted - count].astype(np.float32)
            count, energy = count + len(samples), energy + float(np.square(samples).sum())
            yield count / wanted
    power = energy / count / channels / _FULL_SCALE**2
    return {"clip_loudness": max(_SILENCE, round(10 * math.log10(power), 1)) if power else _SILENCE}


MEASURE = ClipMeasure(
    name="sound",
    title="Sound",
    fields=(MeasuredField("clip_loudness", "Loudness", "dB", "The sound's mean power, where 0 is full scale."),),
    measure=_measure,
)
