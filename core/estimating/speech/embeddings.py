"""Speaker embeddings: a direction for each piece of speech, which is much the same for the same voice."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d

from .bands import PER_SECOND, kaldi_bands, librosa_bands
from .networks import loading, session
from .waveform import RATE, Floats, at_level

PIECE = 1.6  # seconds, as in Resemblyzer's training
_LEVEL = -20  # Resemblyzer's bands are not logarithmic, and it tells voices apart best at about this many decibels


class Voices(Protocol):
    name: str
    usual: float  # the cosine between two pieces of one voice

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        """A unit vector for each."""


class Resemblyzer:
    name = "Resemblyzer"
    usual = 0.68

    def __init__(self, path: Path) -> None:
        self._network = torch.nn.ModuleDict(
            {"lstm": torch.nn.LSTM(40, 256, 3, batch_first=True), "linear": torch.nn.Linear(256, 256)}
        )
        with loading(path, "Resemblyzer's voice encoder"):
            state = torch.load(path, map_location="cpu", weights_only=True)["model_state"]
            self._network.load_state_dict({name: state[name] for name in self._network.state_dict()})

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        batch = []
        for samples in pieces:
            mels = librosa_bands(at_level(samples, _LEVEL))
            power = uniform_filter1d(mels.sum(axis=1), 6)
            # It was trained without pauses, and on one length.
            batch.append(np.resize(mels[power >= 0.02 * power.mean()], (round(PIECE * PER_SECOND), 40)))
        with torch.inference_mode():
            _, (states, _) = self._network["lstm"](torch.from_numpy(np.stack(batch)))
            return unit(self._network["linear"](states[-1]).relu().numpy())


class WeSpeaker:
    name = "WeSpeaker"
    usual = 0.45

    def __init__(self, path: Path) -> None:
        with loading(path, "a WeSpeaker model"):
            self._session = session(path)
            self.embed([np.zeros(RATE, np.float32)])

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        vectors = []
        for samples in pieces:
            bands = kaldi_bands(np.resize(at_level(samples, _LEVEL), max(len(samples), RATE)))
            (vector,) = self._session.run(
                None, {self._session.get_inputs()[0].name: (bands - bands.mean(axis=0))[None]}
            )
            vectors.append(vector.ravel())
        return unit(np.stack(vectors))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)
