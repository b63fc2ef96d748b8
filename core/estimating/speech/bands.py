"""Mel bands, as the embedding networks were trained on them. transformers has these, but takes seconds to import."""

import numpy as np
from numpy.typing import NDArray

from .waveform import RATE, Floats

PER_SECOND = 100
_FRAME = 400


def _triangles(edges: NDArray[np.floating], bins: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.stack([np.interp(bins, edges[n : n + 3], [0, 1, 0]) for n in range(len(edges) - 2)], axis=1)


def _slaney() -> NDArray[np.floating]:
    """His scale is linear up to 1 kHz, which is 15 mel, and logarithmic above. Each band has the same area."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), 42)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    return np.asarray(_triangles(edges, np.fft.rfftfreq(_FRAME, 1 / RATE)) * 2 / (edges[2:] - edges[:-2]))


def _kaldi() -> NDArray[np.floating]:
    mels = np.log1p(np.fft.rfftfreq(512, 1 / RATE) / 700)
    return _triangles(np.linspace(np.log1p(20 / 700), mels[-1], 82), mels)


_SLANEY, _KALDI = _slaney(), _kaldi()


def librosa_bands(samples: Floats) -> Floats:
    """The power in 40 bands."""
    frames = _frames(np.pad(samples, _FRAME // 2)) * np.hanning(_FRAME + 1)[:-1]
    return np.asarray(np.abs(np.fft.rfft(frames)) ** 2 @ _SLANEY, np.float32)


def kaldi_bands(samples: Floats) -> Floats:
    """The logarithm of the power in 80 bands."""
    frames = _frames(samples * 32768)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.pad(frames[:, :-1], ((0, 0), (1, 0)), "edge")
    power = np.abs(np.fft.rfft(frames * np.hamming(_FRAME), 512)) ** 2 @ _KALDI
    return np.asarray(np.log(np.maximum(power, np.finfo(np.float32).eps)), np.float32)


def _frames(samples: Floats) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[:: RATE // PER_SECOND]
