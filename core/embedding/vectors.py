"""Packs vectors and pictures into text, which the worker's JSON messages can hold."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.media.orientation import Picture

Vectors = NDArray[np.float32]  # one row for each thing that was embedded


def pack(vectors: Vectors) -> dict[str, Any]:
    return {"shape": vectors.shape, "data": base64.b64encode(vectors.astype("<f4").tobytes()).decode()}


def unpack(packed: dict[str, Any]) -> Vectors:
    return np.frombuffer(base64.b64decode(packed["data"]), "<f4").reshape(packed["shape"]).astype(np.float32)


def pack_picture(picture: Picture) -> dict[str, Any]:
    return {"shape": picture.shape, "data": base64.b64encode(picture.tobytes()).decode()}


def unpack_picture(packed: dict[str, Any]) -> Picture:
    return np.frombuffer(base64.b64decode(packed["data"]), np.uint8).reshape(packed["shape"]).copy()
