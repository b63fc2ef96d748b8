"""Makes clips with a coloured object whose place is known: in one frame, in one corner, or in one hand of a body."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw

from cuelens.core.body import raycast
from cuelens.core.body.camera import Camera, PixelRect
from cuelens.core.body.mesh import capsule, mesh_of, unit
from cuelens.core.body.shape import BodyShape
from cuelens.core.evidence.records import EvidenceKind, Omission
from cuelens.core.media import VideoReader
from cuelens.core.tracks import PoseTrack, write_pose
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import Sighting
from cuelens.core.tracks.readers.by_ending import read_pose
from cuelens.resources import FOLDER

COLOURS = {"Red": (225, 25, 25), "Green": (25, 185, 45), "Blue": (30, 70, 235), "Yellow": (245, 220, 20)}
_SIZE, _RATE, _FRAMES = (512, 384), 2, 4
_CLIPS = FOLDER / "demo" / "clips"
_BALL_RADIUS = 0.085  # metres


class PlantedCue(NamedTuple):
    """A question on a clip that has been written, and how to tell its cue among the things that are left out."""

    text: str
    frames: int  # to give the model
    is_cue: Callable[[Omission], bool]


def in_one_frame(path: Path, colour: str, chance: random.Random) -> PlantedCue:
    pictures, frame = _backgrounds(chance, _FRAMES), chance.randrange(_FRAMES)
    _draw_disc(pictures[frame], (chance.uniform(0.2, 0.8), chance.uniform(0.2, 0.8)), colour)
    _write(path, pictures)
    return PlantedCue("What colour is the circle?", _FRAMES, lambda omission: omission.frames == (frame,))


def in_one_corner(path: Path, colour: str, chance: random.Random) -> PlantedCue:
    (picture,) = _backgrounds(chance, 1)
    x, y = (abs(chance.randrange(2) - chance.uniform(0.12, 0.25)) for _ in range(2))
    _draw_disc(picture, (x, y), colour)
    _write(path, [picture] * _FRAMES)

    def is_cue(omission: Omission) -> bool:
        left, top, right, bottom = omission.box or (0, 0, 0, 0)
        return left < x < right and top < y < bottom

    return PlantedCue("What colour is the circle?", 1, is_cue)


def in_one_hand(path: Path, colour: str, chance: random.Random) -> PlantedCue:
    """A grey body in one of the demo's poses, seen from about the front. Its track has the joints' true places."""
    track, side = _poses(), chance.choice(["left", "right"])
    while True:  # until the hands are apart, so that the ball is in only one
        joints = chance.choice(track.joints)
        body = BodyShape(joints, track.names)
        azimuth = float(np.degrees(np.arctan2(body.facing[1], body.facing[0]))) + chance.uniform(-25, 25)
        camera = Camera((float(body.centre[0]), float(body.centre[1]), 0.95), azimuth, 8, 4.2)
        wrists = camera.project([body.joints["left_wrist"], body.joints["right_wrist"]], _SIZE)[:, :2]
        if np.linalg.norm(wrists[0] - wrists[1]) > 70:
            break
    wrist, elbow = body.joints[f"{side}_wrist"], body.joints[f"{side}_elbow"]
    centre = wrist + 0.08 * unit(wrist - elbow)
    red, green, blue = (part / 255 for part in COLOURS[colour])
    ball = capsule(centre, centre, _BALL_RADIUS, _BALL_RADIUS, (red, green, blue))
    mesh = mesh_of([*body.solids(lambda part, _: (0.1,) * 3 if part == "eye" else (0.62,) * 3), ball])
    picture = Image.new("RGB", _SIZE, (232,) * 3)
    drawn = Image.fromarray(raycast.draw(mesh, camera, _SIZE, PixelRect(0, 0, *_SIZE), _SIZE))
    picture.paste(drawn, mask=drawn)
    _write(path, [picture] * _FRAMES)
    points = camera.project(joints, _SIZE)[:, :2] / _SIZE
    box = np.concatenate([np.nanmin(points, axis=0), np.nanmax(points, axis=0)])
    confidence, places, boxes, mouth, moving = (
        np.stack([values] * _FRAMES).astype(np.float32)
        for values in (np.ones(len(points)), points, box, np.array(np.nan), joints)
    )
    sighting = Sighting(confidence, places, boxes, mouth)
    person = PoseTrack(np.arange(_FRAMES, dtype=np.float64) / _RATE, moving, track.names, "Person 1", sighting=sighting)
    write_pose(path.with_suffix(".h5"), [person], EstimateLabel("the renderer", 1.0))
    return PlantedCue("What colour is the ball?", 1, lambda omission: omission.body_part == f"{side} hand")


PLANTERS = {EvidenceKind.FRAMES: in_one_frame, EvidenceKind.REGIONS: in_one_corner, EvidenceKind.PARTS: in_one_hand}


@cache
def _poses() -> PoseTrack:
    return read_pose(_CLIPS / "mime.h5")[0]


def _backgrounds(chance: random.Random, count: int) -> list[Image.Image]:
    """Returns frames of one of the demo's videos, in grey, so that the cue has the only colour."""
    with VideoReader(chance.choice(sorted(_CLIPS.glob("*.mp4")))) as reader:
        frames = [reader.frame(number) for number in sorted(chance.sample(range(len(reader)), count))]
    return [Image.fromarray(frame).convert("L").resize(_SIZE).convert("RGB") for frame in frames]


def _draw_disc(picture: Image.Image, at: tuple[float, float], colour: str) -> None:
    ImageDraw.Draw(picture).circle((at[0] * _SIZE[0], at[1] * _SIZE[1]), 0.09 * _SIZE[1], COLOURS[colour])


def _write(path: Path, pictures: Sequence[Image.Image]) -> None:
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", rate=_RATE, options={"preset": "veryfast", "crf": "16"})
        assert isinstance(video, av.VideoStream)
        video.codec_context.width, video.codec_context.height = _SIZE
        for picture in pictures:
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.array(picture))))
        file.mux(video.encode(None))
