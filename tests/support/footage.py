"""Made-up shots with texture, for what is measured of a picture, and a way to measure without models."""

from fractions import Fraction

import av
import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from cuelens.core.measuring import job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.measuring.report import clip_entries
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter


def shot(scene, seconds=1.0, pan=0.0, rate=30, size=(128, 72)):
    """The frames of a numbered scene, over which the camera pans by `pan` widths a second."""
    random = np.random.default_rng(scene)
    texture = gaussian_filter(random.normal(size=(72, 512, 3)), (2.5, 2.5, 0), mode="wrap")
    texture = texture / texture.std() * 35 + random.uniform(80, 170, 3)
    down, across = np.meshgrid(np.arange(size[1]) * 72 / size[1], np.arange(size[0]) * 128 / size[0], indexing="ij")

    def frame(time):
        places = [down, across + 128 * pan * time]
        return np.stack([map_coordinates(texture[..., at], places, order=1, mode="wrap") for at in range(3)], axis=2)

    count = round(seconds * rate)
    return [frame(number / rate) for number in range(count)] if pan else [frame(0)] * count


def write_frames(path, frames, rate=30, sound=None):
    """`sound` has one channel, at 48,000 samples a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "16", "g": "40"})
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        if sound is not None:
            audio = file.add_stream("aac", rate=48_000, layout="mono")
            samples = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], format="flt", layout="mono")
            samples.rate, samples.pts, samples.time_base = 48_000, 0, Fraction(1, 48_000)
            file.mux([*audio.encode(samples), *audio.encode(None)])
        for frame in frames:
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.clip(frame, 0, 255).astype(np.uint8))))
        file.mux(video.encode(None))
    return path


def tone(seconds, amplitude):
    return amplitude * np.sin(2 * np.pi * 440 * np.arange(round(seconds * 48_000)) / 48_000)


def measuring(study, reporter=None):
    """The steps of measuring what is left, without models."""
    for work in job.unmeasured(study):
        if not work.needs_models:
            yield from job.measure(
                study, work.measures, None, MeasureTools(WorkerPool(), reporter or ProgressReporter())
            )


def measured(path):
    """Measures a study, and returns each clip's entry by its name."""
    with Study(path) as study:
        list(measuring(study))
        return {entry["clip"]: entry for entry in clip_entries(study, job.all_entries(study))}
