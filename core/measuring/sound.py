"""Measures how loud a clip is."""

import math
from contextlib import closing

import numpy as np

from cuelens.core.media import audio

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject

SILENCE = -96.0  # decibels: the least that 16 bits can hold
_FULL_SCALE = 32768


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    if (sound := subject.sound) is None:
        return {}
    start, end = subject.span[0], min(subject.span[1], sound.end)
    wanted, count, energy = round((end - start) * audio.RATE), 0, 0.0
    if wanted <= 0:
        return {}
    with closing(audio.stream_samples(sound.path, sound.start + start)) as blocks:
        while count < wanted:
            samples = next(blocks)[: wanted - count].astype(np.float32)
            count, energy = count + len(samples), energy + float(np.square(samples).sum()) / 2  # of two channels
            yield count / wanted
    power = energy / count / _FULL_SCALE**2
    return {"clip_loudness": max(SILENCE, round(10 * math.log10(power), 1)) if power else SILENCE}


MEASURE = ClipMeasure(
    name="sound",
    title="Sound",
    fields=(MeasuredField("clip_loudness", "Loudness", "dB", "The sound's mean power, where 0 is full scale."),),
    measure=_measure,
)
