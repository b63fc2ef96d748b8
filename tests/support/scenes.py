"""Studies of one clip, put together from views and tracks without the importer."""

import pickle
import wave

import numpy as np

from cuelens.core.records import CameraView
from cuelens.core.study import Study, clips

from .clips import beeps


def view(path, offset=0.0, verified=True):
    return CameraView(path.stem, path.name, path if path.exists() else None, offset, verified)


def add_clip(path, views=(), tracks=(), duration=None, question=None, **fields):
    """Makes the study if need be. `question` is the id of one that is then about this clip."""
    with Study(path, create=True) as study, study.transaction():
        name = f"clip {len(clips.names(study)) + 1}"
        row = clips.add(study, name, name, views)
        clips.set_views(study, row, views, duration)
        clips.attach(study, row, tracks)
        clips.describe(study, row, fields)
        study.db.execute("UPDATE questions SET clip = ? WHERE key = ?", (row, question))
    return path


def stored_clip(path, row=1):
    with Study(path) as study:
        return clips.load(study, row)


def write_boxes(path, frames, face, body):
    """A Data-Juicer person track of someone who stands still."""
    track = {
        "frame": np.array(frames),
        "xy_bbox": np.tile(np.array(face, float), (len(frames), 1)),
        "xy_human_bbox": {
            side: [value] * len(frames) for side, value in zip(("x1", "y1", "x2", "y2"), body, strict=True)
        },
    }
    path.write_bytes(pickle.dumps(track, 4))
    return path


def write_sound(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes((beeps(seconds) * 32767).astype("<i2").tobytes())
    return path
