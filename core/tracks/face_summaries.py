"""Puts what was measured of a face into words, for a model to read. It names movements, and never an emotion."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from .face_measures import BOX, FACE_SIZE, FACING, SMILING
from .pose import Series, TimeWindow
from .signals import Signal

_SHORTEST = 0.3  # seconds: of a stretch that is named, and of a break between two
_MOST_STRETCHES = 6
_PLACES = ("at the picture's left", "in the middle", "at the picture's right")
_STATES: tuple[tuple[str, str, Callable[[Series], NDArray[np.bool_]]], ...] = (
    ("seen", FACE_SIZE, np.isfinite),
    ("smiling", "smile", lambda values: values >= SMILING),
    ("mouth wide open", "mouth_open", lambda values: values >= 0.2),
    ("brows raised", "brow_raise", lambda values: values >= 0.03),
    ("brows lowered", "brow_raise", lambda values: values <= -0.03),
    ("eyes shut or lowered", "eyes_open", lambda values: values <= 0.14),
    ("head turned to the picture's left", "head_yaw", lambda values: values <= -FACING),
    ("head turned to the picture's right", "head_yaw", lambda values: values >= FACING),
    ("head tipped up", "head_pitch", lambda values: values >= FACING),
    ("head tipped down", "head_pitch", lambda values: values <= -FACING),
)


def face_summary(signals: Mapping[str, Signal], start: float, end: float) -> str:
    """Returns words such as "seen 0.0-2.4 s; smiling 0.6-2.4 s" for one person's signals, or "" if it is unseen."""
    parts = []
    for words, name, holds in _STATES:
        if signal := signals.get(name):
            known = signal.known_between(start, end)
            if stretches := moments_in_words(known.times[holds(known.values)], signal.step):
                parts.append(f"{words} {stretches}")
            elif name == "smile" and len(known.times) * signal.step >= _SHORTEST:
                parts.append("no smile measured")
    return "; ".join(parts)


def place_of(size: Signal, start: float, end: float) -> str:
    """Returns where in the picture a face mostly is, by which a model can tell whose it is."""
    rows = np.isfinite(size.values) & (size.times >= start - 1e-6) & (size.times < end)
    return _PLACES[int(np.digitize(np.median(size.extras[BOX][rows, ::2].mean(axis=1)), (0.42, 0.58)))]


def stretch_words(spans: Sequence[TimeWindow]) -> str:
    """Returns words such as "0.0-1.2 s, 2.0-2.4 s", or for many stretches their count."""
    if len(spans) > _MOST_STRETCHES:
        return f"{len(spans)} times, for {sum(end - start for start, end in spans):.0f} s in all"
    return ", ".join(f"{start:.1f}-{end:.1f} s" for start, end in spans)


def moments_in_words(times: Series, step: float) -> str:
    """Returns the stretches that these samples fill, as `stretch_words` does, without the very short ones."""
    runs = np.split(times, np.flatnonzero(np.diff(times) > step + _SHORTEST) + 1)
    return stretch_words([(run[0], run[-1] + step) for run in runs if len(run) * step >= _SHORTEST - 1e-6])
