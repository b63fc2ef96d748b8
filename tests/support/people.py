"""Videos cut together from other videos, and made-up bodies for the parts that need no network."""

import av
import numpy as np

from cuelens.core.estimating.pose.appearance import appearance_of
from cuelens.core.estimating.pose.body import NAMES, BodyLandmarks
from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.estimating.pose.tracklets import Tracklet, VideoObservations
from cuelens.core.media.video import VideoReader

from .folders import ROOT

DEMO = ROOT / "resources" / "demo" / "clips"
SIZE = (640, 360)
RATE = 10
# Facing the camera: to the person's left, and down from the hips, in metres.
_STANDING = {
    "nose": (0, -0.66), "eye": (0.03, -0.7), "ear": (0.075, -0.68), "mouth": (0.02, -0.62), "shoulder": (0.18, -0.48),
    "elbow": (0.22, -0.22), "hip": (0.1, 0), "knee": (0.1, 0.4), "ankle": (0.1, 0.8), "heel": (0.1, 0.84),
    "toe": (0.12, 0.85),
}  # fmt: skip


def pictures_of(video, numbers):
    with VideoReader(video) as reader:
        return [reader.frame(number) for number in numbers]


def film(path, pictures, times=None, prepare=None, codec="libx264"):
    """Writes the pictures as a video. `times` are in steps of 1 / RATE."""
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=RATE)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if prepare:
            prepare(stream)
        for pts, picture in zip(times or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))
            frame.pts = pts
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def people_in(estimator, video, **options):
    search = estimator.search(video, **options)
    shares = list(search.steps())
    assert shares == sorted(shares)
    assert shares[-1] == 1
    search.close()
    return search.found()


def across(person):
    """Returns how far across the picture the middle of a person's box is, from 0 to 1."""
    return person.sighting.boxes[:, ::2].mean(axis=1)


def standing():
    joints = np.zeros((len(NAMES), 3), np.float32)
    for index, name in enumerate(NAMES):
        side, part = [*name.split("_"), name][:2]
        out, down = _STANDING.get(part, (0.24, 0.03))
        joints[index, :2] = (-out if side == "right" else out, down)
    return joints


def body_at(x, y=180, metre=100, joints=None):
    """Returns a body with its hips at a place in the picture, where a metre is so many pixels."""
    joints = standing() if joints is None else joints.astype(np.float32)
    points = (joints[:, :2] * metre + (x, y)).astype(np.float32)
    confidence = np.where(((points >= 0) & (points <= SIZE)).all(axis=1), 1, 0.1).astype(np.float32)
    (left, top), (right, bottom) = points.min(axis=0) - 0.15 * metre, points.max(axis=0) + 0.06 * metre
    outline = np.array([[left, top], [right + 0.09 * metre, top], [right + 0.09 * metre, bottom], [left, bottom]])
    outlines = (outline.clip(0, SIZE).astype(np.float32),)
    return BodyLandmarks(1.0, points, joints, confidence, 0.8 * confidence, Crop(x, y, 2.3 * metre), SIZE, outlines)


def observations_of(*tracklets, cuts=(), rate=RATE):
    """Returns what a camera at rest saw. Each tracklet is given as its first frame, its bodies and their colour."""
    frame_count = max(first + len(bodies) for first, bodies, _ in tracklets)
    observations = VideoObservations(np.arange(frame_count) / rate, cuts=set(cuts))
    observations.is_camera_still[:], observations.scene_vectors[:, 0] = True, 1
    for first, bodies, colour in tracklets:
        tracklet = Tracklet(first, first)
        appearance = appearance_of(np.full((*SIZE[::-1], 3), colour, np.uint8), bodies[0])
        for number, body in enumerate(bodies, first):
            tracklet.add(number, body, appearance)
        observations.tracklets.append(tracklet)
    return observations
