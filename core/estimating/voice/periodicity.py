"""Finds the pitch of a sound that repeats almost exactly, as a tone or a synthetic voice does.

The pitch network goes wrong on some of these, by whole multiples: it hears a steady 500 Hz as 100 or as 1,500.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from cuelens.core.estimating.speech.waveform import RATE, Floats

WIDTH = 768  # samples in a frame, which is three periods of the lowest pitch
_LOWEST, _HIGHEST = 65, 1100  # Hz
_FINE = 4  # lags for each sample, since a period is seldom a whole number of them
_LIKE, _EXACT = 0.85, 0.95  # how alike a frame is to itself a period later
_AS_LIKE = 0.03  # by how much less a shorter period may be so, and still be taken
_RUN = 15  # frames that are looked at together
_STEADY, _SMOOTH = 0.02, 0.5  # the share by which the pitch may change in them


def checked_pitch(pitch: Floats, frames: Floats) -> Floats:
    """Returns the network's pitch, put right from each frame's `WIDTH` samples.

    It is replaced where the sound is steadier than speech is, and filled in where the sound is an exact, smooth glide.
    """
    own, likeness = _periods(frames)
    is_steady = _holds(np.where(likeness > _LIKE, own, np.nan), _STEADY)
    is_missed = np.isnan(pitch) & _holds(np.where(likeness > _EXACT, own, np.nan), _SMOOTH)
    is_near = np.abs(pitch / own - 1) < 3 * _STEADY  # in noise, the network's is then the finer
    return np.where((is_steady & ~is_near) | is_missed, own, pitch).astype(np.float32)


def _periods(frames: Floats) -> tuple[NDArray[np.float64], Floats]:
    """Returns each frame's pitch by McLeod's normalised square difference, and how alike its periods are."""
    frames = frames - frames.mean(axis=1, keepdims=True)
    longest = RATE // _LOWEST + 2
    spectra = rfft(frames, WIDTH + 256)
    products = irfft(spectra.real**2 + spectra.imag**2, _FINE * (WIDTH + 256))[:, : _FINE * longest] * _FINE
    energy = np.cumsum(np.square(frames), axis=1)
    lags = np.arange(_FINE * longest) // _FINE
    alike = 2 * products / (energy[:, WIDTH - 1 - lags] + energy[:, -1:] - energy[:, lags] + 1e-12)
    is_peak = (alike[:, 1:-1] > alike[:, :-2]) & (alike[:, 1:-1] >= alike[:, 2:])
    is_past_first_fall = np.minimum.accumulate(alike[:, 1:-1], axis=1) < 0
    peaks = np.where(is_peak & is_past_first_fall, alike[:, 1:-1], 0)
    best = peaks.max(axis=1)
    pitch = _FINE * RATE / (1 + (peaks >= best[:, None] - _AS_LIKE).argmax(axis=1))
    return pitch, np.where(pitch <= _HIGHEST, best, 0)


def _holds(pitch: NDArray[np.float64], change: float) -> NDArray[np.bool_]:
    """Returns which frames lie in a run that has a pitch throughout, which changes by at most this share."""
    if len(pitch) < _RUN:
        return np.zeros(len(pitch), bool)
    runs = np.lib.stride_tricks.sliding_window_view(pitch, _RUN)
    return np.asarray(np.convolve(runs.max(axis=1) < (1 + change) * runs.min(axis=1), np.ones(_RUN)) > 0)
