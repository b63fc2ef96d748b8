"""The face networks, loaded once, and pictures of real talkers to make videos from."""

from functools import cache

import numpy as np

from cuelens.core.estimating import weights
from cuelens.core.estimating.faces.engine import find_faces
from cuelens.core.estimating.faces.model_files import WEIGHTS
from cuelens.core.estimating.faces.networks import FaceNetworks

from .people import film, pictures_of


@cache
def networks():
    return FaceNetworks(weights.fetch(WEIGHTS))


def talker(shared, name, numbers=range(5, 55, 5)):
    return pictures_of(shared / "people" / "grid" / f"{name}.mpg", numbers)


def faces_in(folder, pictures, **options):
    return find_faces(networks(), film(folder / "faces.mp4", pictures), **options)


def side_by_side(*films):
    return [np.hstack(pictures) for pictures in zip(*films, strict=True)]
