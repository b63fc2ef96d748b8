"""Speaker embeddings: a direction for each piece of speech, which is much the same for the same voice."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from .networks import loading, session
from .sound import RATE, Floats, at_level

PIECE = 1.6  # seconds, as in Resemblyzer's training
_FRAME, _HOP = 400, 160
_LEVEL = -20  # Resemblyzer's bands are not logarithmic, and it tells voices apart best at about this many decibels


class Likeness(NamedTuple):
    usual: float  # the cosine between two pieces of one voice
    enough: float  # the share of that which two groups must reach to be one voice


class Voices(Protocol):
    name: str
    likeness: Likeness

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        """A unit vector for each."""


class Resemblyzer:
    name = "Resemblyzer"
    likeness = Likeness(0.68, 0.88)

    def __init__(self, path: Path) -> None:
        self._network = torch.nn.ModuleDict(
            {"lstm": torch.nn.LSTM(40, 256, 3, batch_first=True), "linear": torch.nn.Linear(256, 256)}
        )
        with loading(path, "Resemblyzer's voice encoder"):
            state = torch.load(path, map_location="cpu", weights_only=True)["model_state"]
            self._network.load_state_dict({name: state[name] for name in self._network.state_dict()})
        # Slaney's scale: linear up to 1 kHz, which is 15 mel, and logarithmic above.
        mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), 42)
        edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
        self._bands = _triangles(edges, np.fft.rfftfreq(_FRAME, 1 / RATE)) * 2 / (edges[2:] - edges[:-2])

    def features(self, samples: Floats) -> Floats:
        frames = _frames(np.pad(samples, _FRAME // 2)) * np.hanning(_FRAME + 1)[:-1]
        return np.asarray(np.abs(np.fft.rfft(frames)) ** 2 @ self._bands, np.float32)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        batch = []
        for samples in pieces:
            mels = self.features(at_level(samples, _LEVEL))
            power = uniform_filter1d(mels.sum(axis=1), 6)
            # It was trained without pauses, and on one length.
            batch.append(np.resize(mels[power >= 0.02 * power.mean()], (round(PIECE * RATE / _HOP), 40)))
        with torch.inference_mode():
            _, (states, _) = self._network["lstm"](torch.from_numpy(np.stack(batch)))
            return unit(self._network["linear"](states[-1]).relu().numpy())


class WeSpeaker:
    """Takes Kaldi's filter banks, less their mean."""

    name = "WeSpeaker"
    likeness = Likeness(0.45, 0.7)

    def __init__(self, path: Path) -> None:
        mels = np.log1p(np.fft.rfftfreq(512, 1 / RATE) / 700)
        self._bands = _triangles(np.linspace(np.log1p(20 / 700), mels[-1], 82), mels)
        with loading(path, "a WeSpeaker model"):
            self._session = session(path)
            self.embed([np.zeros(RATE, np.float32)])

    def features(self, samples: Floats) -> Floats:
        frames = _frames(samples * 32768)
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames = frames - 0.97 * np.pad(frames[:, :-1], ((0, 0), (1, 0)), "edge")
        power = np.abs(np.fft.rfft(frames * np.hamming(_FRAME), 512)) ** 2 @ self._bands
        logs = np.log(np.maximum(power, np.finfo(np.float32).eps))
        return np.asarray(logs - logs.mean(axis=0), np.float32)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        name = self._session.get_inputs()[0].name
        inputs = (self.features(np.resize(at_level(samples, _LEVEL), max(len(samples), RATE))) for samples in pieces)
        return unit(np.stack([self._session.run(None, {name: features[None]})[0].ravel() for features in inputs]))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def _frames(samples: Floats) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[::_HOP]


def _triangles(edges: NDArray[np.float64], bins: NDArray[np.floating]) -> NDArray[np.float64]:
    """Mel bands as columns. transformers has them too, but takes seconds to import."""
    return np.stack([np.interp(bins, edges[n : n + 3], [0, 1, 0]) for n in range(len(edges) - 2)], axis=1)
