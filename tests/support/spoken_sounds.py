"""Sound to listen to: the demo's voices, and music and noise that hold no speech."""

import numpy as np
from scipy.io import wavfile
from scipy.signal import lfilter

from cuelens.core.media.audio import mono
from cuelens.core.tracks.readers.by_ending import read_speech

from .folders import ROOT

RATE = 16_000
CONVERSATION = ROOT / "resources" / "demo" / "clips" / "conversation.mp4"
LINES = read_speech(CONVERSATION.with_suffix(".vtt"))


def sound_of(path=CONVERSATION, start=0.0, end=17.0, rate=RATE):
    return mono(path, start, end - start, rate) / 32768


def line(number, rate=RATE):
    return sound_of(CONVERSATION, LINES[number].start - 0.2, LINES[number].end + 0.2, rate)


def silence(seconds):
    return np.zeros(round(seconds * RATE))


def noise(seconds):
    rumble = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=round(seconds * RATE)))
    return 0.1 * rumble / rumble.std()


def applause(seconds):
    random, count = np.random.default_rng(0), round(seconds * RATE)
    claps = lfilter([1], [1, -0.99], random.random(count) < 60 / RATE)
    return 0.1 * claps * random.normal(size=count)


def music(seconds):
    """A reedy tune with vibrato, in the range of a voice, over a held fifth."""
    random, time = np.random.default_rng(0), np.arange(round(seconds * RATE)) / RATE
    notes = random.choice([0, 2, 4, 5, 7, 9, 12], int(seconds * 3) + 1)[(time * 3).astype(int)]
    phase = 2 * np.pi * np.cumsum(196 * 2 ** (notes / 12) * (1 + 0.01 * np.sin(35 * time))) / RATE
    tune = sum(np.sin(n * phase) / n for n in range(1, 14)) * np.sin(np.pi * (time * 3 % 1)) ** 0.5
    return 0.15 * tune + 0.04 * (np.sin(2 * np.pi * 98 * time) + np.sin(2 * np.pi * 147 * time))


def write_sound(path, samples, rate=RATE):
    wavfile.write(path, rate, (np.clip(samples, -1, 1) * 32767).astype(np.int16))
    return path


def heard(estimator, path, *windows, **options):
    work = estimator.listen(path, *windows, **options)
    shares = list(work.steps())
    assert shares == sorted(shares)
    assert shares[-1] == 1
    return work.found()


def speakers_in(turns):
    return list(dict.fromkeys(turn.speaker for turn in turns))
