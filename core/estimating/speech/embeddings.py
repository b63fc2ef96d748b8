"""Speaker embeddings: a unit vector for each short segment of speech, which is much the same for the same voice."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from .model_files import reporting_load_errors
from .waveform import RATE, Floats, normalise_loudness

ENCODER_NAME = "Resemblyzer"
SEGMENT_SECONDS = 1.6  # as in Resemblyzer's training
SAME_VOICE_COSINE = 0.68  # the usual one between two segments of one voice
_LOUDNESS = -20  # Resemblyzer's bands are not logarithmic, and it tells voices apart best at about this many decibels
_BANDS, _FRAME_LENGTH, _FRAMES_PER_SECOND = 40, 400, 100


class SpeakerEncoder:
    """Resemblyzer's network, which runs on the CPU."""

    def __init__(self, path: Path) -> None:
        self._network = torch.nn.ModuleDict(
            {"lstm": torch.nn.LSTM(_BANDS, 256, 3, batch_first=True), "linear": torch.nn.Linear(256, 256)}
        )
        with reporting_load_errors(path, "Resemblyzer's voice encoder"):
            state = torch.load(path, map_location="cpu", weights_only=True)["model_state"]
            self._network.load_state_dict({name: state[name] for name in self._network.state_dict()})

    def embed(self, segments: Sequence[Floats]) -> Floats:
        """Returns an embedding for the samples of each segment."""
        batch = []
        for samples in segments:
            mels = mel_spectrogram(normalise_loudness(samples, _LOUDNESS))
            power = uniform_filter1d(mels.sum(axis=1), 6)
            # The network was trained without pauses, and on one length.
            voiced = mels[power >= 0.02 * power.mean()]
            batch.append(np.resize(voiced, (round(SEGMENT_SECONDS * _FRAMES_PER_SECOND), _BANDS)))
        with torch.inference_mode():
            _, (states, _) = self._network["lstm"](torch.from_numpy(np.stack(batch)))
            return unit_vectors(self._network["linear"](states[-1]).relu().numpy())


def unit_vectors(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def _mel_filters() -> NDArray[np.floating]:
    """Returns triangular filters of equal area on Slaney's scale: linear up to 1 kHz (15 mel), logarithmic above."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    frequencies = np.fft.rfftfreq(_FRAME_LENGTH, 1 / RATE)
    triangles = np.stack([np.interp(frequencies, edges[n : n + 3], [0, 1, 0]) for n in range(_BANDS)], axis=1)
    return np.asarray(triangles * 2 / (edges[2:] - edges[:-2]))


_MEL_FILTERS = _mel_filters()


def mel_spectrogram(samples: Floats) -> Floats:
    """Returns the power in each mel band, as librosa gives it. transformers has this, but takes seconds to import."""
    padded = np.pad(samples, _FRAME_LENGTH // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME_LENGTH)[:: RATE // _FRAMES_PER_SECOND]
    spectra = np.fft.rfft(frames * np.hanning(_FRAME_LENGTH + 1)[:-1])
    return np.asarray(np.abs(spectra) ** 2 @ _MEL_FILTERS, np.float32)
