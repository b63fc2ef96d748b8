"""Sounds of known pitch, and made-up estimates of a voice."""

import wave

import av
import numpy as np
from scipy.signal import lfilter

from cuelens.core.media import audio
from cuelens.core.records import TrackFile
from cuelens.core.tracks import write_signals
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.voice import FRAME_SECONDS, VoiceFrames


def tone(hertz, rate):
    """`hertz` has the pitch at each sample."""
    return 0.5 * np.sin(2 * np.pi * np.cumsum(hertz) / rate)


def vowel(hertz, rate):
    sound = sum(tone(k * hertz, rate) / k * (k * hertz < 3900) for k in range(1, 40))
    for formant, width in ((700, 90), (1200, 110), (2600, 160)):
        pole = np.exp(-np.pi * width / rate)
        sound = lfilter([1], [1, -2 * pole * np.cos(2 * np.pi * formant / rate), pole**2], sound)
    return 0.5 * sound / np.abs(sound).max()


def write_sound(path, samples, rate=16_000):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def with_sound(path, video, sound, delay=0.0):
    """Writes one file's pictures with another's sound, which is later by `delay` seconds."""
    with av.open(video) as source, av.open(path, "w") as file:
        frames = list(source.decode(video=0))
        pictures, heard = file.add_stream("libx264", rate=25), file.add_stream("pcm_s16le", 16_000, layout="mono")
        pictures.width, pictures.height = frames[0].width, frames[0].height
        samples = audio.mono(sound, frames[0].time - delay, len(frames) / 25, 16_000)
        block = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        block.rate = 16_000
        file.mux([*heard.encode(block), *heard.encode(None)])
        for frame in frames:
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"))))
        file.mux(pictures.encode(None))
    return path


def frames_of(*speech, seconds=4.0):
    """Each stretch of speech is its start, its end and its pitch. It has a syllable every 0.208 s."""
    times = np.arange(round(seconds / FRAME_SECONDS)) * FRAME_SECONDS
    pitch = np.full(len(times), np.nan, np.float32)
    for start, end, hertz in speech:
        pitch[(times >= start) & (times < end)] = hertz
    is_speech = np.isfinite(pitch)
    loudness = np.where(is_speech, -20, -60).astype(np.float32)
    return VoiceFrames(times, pitch, loudness, is_speech, times < 0, is_speech & (np.arange(len(times)) % 13 == 0))


def voiced(path, frames):
    write_signals(path, [frames.as_signal()], EstimateLabel("an-ear", by="voice"))
    return TrackFile("voice", path)
