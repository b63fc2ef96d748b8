"""Measures `clip_text` and `clip_words`: whether a clip shows any text, and what that says."""

import base64
import math
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from cuelens.core.estimating import weights
from cuelens.core.measuring.protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from cuelens.core.measuring.subject import ClipSubject
from cuelens.core.media.footage import Footage
from cuelens.core.media.orientation import Picture
from cuelens.core.media.video import VideoReader
from cuelens.core.workers.downloads import models_installed

from .lines import ClipText, TextLine
from .model_files import WEIGHTS

HAS_TEXT, WORDS = "clip_text", "clip_words"

_MAX_GAP = 0.8  # seconds between the frames that are looked at, so that text which stays for a second is seen
_MIN_FRAMES = 3
_BOUNDS = (960, 960)  # pixels. The lines are cut from a picture of this size
# A frame is not read if it is the same as the last that was, but for noise.
_NOISE_LEVEL, _MAX_NOISY_PIXELS = 32, 4


def text_in(footage: Footage, frames: Sequence[int], tools: MeasureTools) -> Work[ClipText]:
    """Returns the text that these frames of a video show."""
    process = tools.workers.process(f"{__package__}.worker", "Close other programs, and try again.")
    found, last_read = ClipText(), None
    with VideoReader(footage.path, index=footage.index, cache_bytes=0) as reader:
        for share, frame in _sample(footage, frames):
            yield share
            picture = reader.frame(frame, _BOUNDS, tools.reporter.cancelled)
            if last_read is not None and _is_same(picture, last_read):
                continue
            last_read, pixels = picture, base64.b64encode(picture.tobytes()).decode()
            for line in process.call("read", tools.reporter, shape=picture.shape, pixels=pixels):
                found.add(TextLine(*line))
            if found.is_full:
                break
    return found


def _sample(footage: Footage, frames: Sequence[int]) -> Iterator[tuple[float, int]]:
    """Yields evenly spaced frames, each with the share of the clip before it."""
    start, end = footage.time_of(frames[0]), footage.middle_of(frames[-1])
    count = max(_MIN_FRAMES, math.ceil((end - start) / _MAX_GAP))
    for step in range(count):
        yield step / count, footage.frame_at(start + (step + 0.5) / count * (end - start))


def _is_same(picture: Picture, other: Picture) -> bool:
    if picture.shape != other.shape:
        return False
    change: NDArray[np.int16] = np.abs(picture[::2, ::2].astype(np.int16) - other[::2, ::2])
    return bool((change > _NOISE_LEVEL).sum() <= _MAX_NOISY_PIXELS)


def _measure(subject: ClipSubject, tools: MeasureTools) -> Work[Values]:
    if subject.footage is None:
        return {}
    found = yield from text_in(subject.footage, subject.frames, tools)
    return {HAS_TEXT: "yes" if found.has_text else "no", WORDS: found.words}


MEASURE = ClipMeasure(
    name="text",
    title="Text on screen",
    fields=(
        MeasuredField(HAS_TEXT, "Text", "", "Whether any text can be seen, such as a caption or a sign: yes or no."),
        MeasuredField(WORDS, "Text reads", "", "The lines of text that were read, in the order in which they appear."),
    ),
    measure=_measure,
    needs_models=True,
    is_installed=lambda: models_installed() and all(map(find_spec, ("onnxruntime", "cv2"))),
    download_size=lambda _: weights.download_size(WEIGHTS),
)
