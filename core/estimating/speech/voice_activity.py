"""Who is speaking within ten seconds of sound, and whether it is speech at all."""

from pathlib import Path

import numpy as np

from .networks import loading, session
from .waveform import RATE, Floats, at_level

WINDOW = 10 * RATE
HOP = 270  # samples from one of the segmentation's frames to the next
FRAMES = 589  # in a window
LEAD = 360  # samples before the first frame
# The network's classes: nobody, each of three speakers, and each pair of them.
_CLASSES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_SILERO_HOP, _SILERO_LEAD = 512, 64


class Segmentation:
    def __init__(self, path: Path) -> None:
        with loading(path, "pyannote's segmentation-3.0"):
            self._session = session(path)
            self.speaking(np.zeros(WINDOW, np.float32))

    def speaking(self, samples: Floats) -> Floats:
        """For each frame of a window, the chance that each of three speakers is heard. Their order means nothing."""
        whole = np.pad(at_level(samples, -26), (0, WINDOW - len(samples)))
        (scores,) = self._session.run(None, {self._session.get_inputs()[0].name: whole[None, None]})
        chances: Floats = np.exp(scores.reshape(FRAMES, len(_CLASSES))) @ _CLASSES
        chances[max(0, len(samples) - LEAD) // HOP :] = 0
        return chances


class Silero:
    """A second opinion: the segmentation was trained on conversations, and takes much music and laughter for one."""

    def __init__(self, path: Path) -> None:
        with loading(path, "Silero's voice activity detector"):
            self._session = session(path)
            self.speech(np.zeros(RATE, np.float32))

    def speech(self, samples: Floats) -> Floats:
        """The chance of speech at each of the segmentation's frames."""
        padded = np.pad(at_level(samples, -26), (_SILERO_LEAD, WINDOW + _SILERO_HOP - len(samples)))
        pieces = np.lib.stride_tricks.sliding_window_view(padded, _SILERO_LEAD + _SILERO_HOP)[::_SILERO_HOP]
        state = np.zeros((1, 1, 128), np.float32)
        (chances,) = self._session.run(["speech_probs"], {"input": pieces.copy(), "h": state, "c": state})
        at_frames: Floats = chances.ravel()[(LEAD + HOP // 2 + HOP * np.arange(FRAMES)) // _SILERO_HOP]
        return at_frames
