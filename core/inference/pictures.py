"""Making the pictures that a model is given. The same recipe and video always give the same pixels."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from cuelens.core.errors import FileError, never_cancelled
from cuelens.core.media import VideoReader
from cuelens.core.media.index import FrameIndex, build_index
from cuelens.core.media.orientation import Picture

from .message import Region
from .pose_inset import Bone, draw_inset

# Larger pictures cost some models thousands of tokens each.
LONGEST_SIDE = 768
_last: list[tuple[FrameIndex, str, list[Picture]]] = []


@dataclass(frozen=True)
class PictureRecipe:
    """All that is needed to make them again, whatever becomes of the clip's tracks."""

    frames: tuple[int, ...] = ()  # in the order given
    mirrored: bool = False
    crop: Region | None = None
    boxes: tuple[Region | None, ...] = ()  # one per frame, if any
    poses: tuple[tuple[Bone, ...], ...] = ()  # likewise


def frame_index_of(video: Path) -> FrameIndex:
    try:
        status = video.stat()
    except OSError as error:
        raise FileError.from_os(video, error) from error
    return _index(video, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _index(video: Path, *_version: int) -> FrameIndex:
    return build_index(video)


def render_pictures(
    video: Path, recipe: PictureRecipe, cancelled: Callable[[], bool] = never_cancelled
) -> list[Picture]:
    """The last set is kept, as a clip's questions come one after another."""
    index, key = frame_index_of(video), repr((video, recipe))
    for last_index, last_key, pictures in list(_last):
        if last_index is index and last_key == key:
            return pictures
    bounds = None if recipe.crop else (LONGEST_SIDE, LONGEST_SIDE)
    made: dict[int, Picture] = {}
    with VideoReader(video, index=index, cache_bytes=0) as reader:
        for at in np.argsort(recipe.frames).tolist():  # decoding forwards is quickest
            if not 0 <= recipe.frames[at] < len(reader):
                raise FileError(video, f"it has frames 0 to {len(reader) - 1}, not {recipe.frames[at]}.")
            made[at] = _changed(reader.frame(recipe.frames[at], bounds, cancelled), recipe, at)
    pictures = [made[at] for at in range(len(made))]
    _last[:] = [(index, key, pictures)]
    return pictures


def picture_digest(picture: Picture) -> str:
    return hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).hexdigest()[:16]


def encode_picture(picture: Picture, kind: str) -> bytes:
    """As "PNG", which keeps every pixel, or as "JPEG"."""
    data = io.BytesIO()
    Image.fromarray(picture).save(data, kind, quality=85, compress_level=1)
    return data.getvalue()


def decode_picture(data: bytes) -> Picture:
    return np.array(Image.open(io.BytesIO(data)).convert("RGB"))


def _changed(picture: Picture, recipe: PictureRecipe, at: int) -> Picture:
    image = Image.fromarray(picture)

    def pixels(region: Region) -> tuple[int, int, int, int]:
        left, top, right, bottom = (round(side * size) for side, size in zip(region, image.size * 2, strict=True))
        return left, top, max(right, left + 2), max(bottom, top + 2)

    if recipe.boxes and (box := recipe.boxes[at]):
        ImageDraw.Draw(image).rectangle(pixels(box), outline=(255, 0, 0), width=max(2, max(image.size) // 150))
    if recipe.crop:
        image = image.crop(pixels(recipe.crop))
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.BILINEAR)
    if recipe.poses:
        draw_inset(image, recipe.poses[at], recipe.mirrored)
    return np.array(ImageOps.mirror(image) if recipe.mirrored else image)
