"""Turns rounded solids into one triangle mesh, by stretching a copy of a sphere for each."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cuelens.core.disk_cache import DiskCache

from .lazy_open3d import load_open3d

Floats = NDArray[np.float32]
Colour = tuple[float, float, float]  # 0 to 1
_spheres = DiskCache("meshes", ".npz", 1 << 20)


class Solid(NamedTuple):
    """Two half ellipsoids and the tube between them. Radii are (across, front to back, along the axis)."""

    start: ArrayLike
    end: ArrayLike
    start_radii: tuple[float, float, float]
    end_radii: tuple[float, float, float]
    colour: Colour
    across: ArrayLike = (1.0, 0.0, 0.0)


class Mesh(NamedTuple):
    """Triangles, as rows of three vertex numbers, with each vertex's position, normal and colour."""

    vertices: Floats
    normals: Floats
    colours: Floats
    triangles: NDArray[np.uint32]


def capsule(start: ArrayLike, end: ArrayLike, start_radius: float, end_radius: float, colour: Colour) -> Solid:
    return Solid(start, end, (start_radius,) * 3, (end_radius,) * 3, colour)


def unit(vectors: ArrayLike) -> Floats:
    """Returns the vectors scaled to length 1. A zero vector stays zero."""
    array = np.asarray(vectors, np.float32)
    return np.asarray(array / np.maximum(np.sqrt((array * array).sum(axis=-1, keepdims=True)), 1e-9))


@cache
def _sphere(resolution: int) -> tuple[Floats, NDArray[np.uint32]]:
    """Returns the points and triangles of Open3D's unit sphere.

    It is cached on disk, because loading Open3D stops every thread for a second, and drawing with OpenGL needs nothing
    else of it.
    """
    if cached := _spheres.load(resolution, _read_sphere):
        return cached
    sphere = load_open3d().geometry.TriangleMesh.create_sphere(1.0, resolution)
    points, triangles = np.array(sphere.vertices, np.float32), np.array(sphere.triangles, np.uint32)
    _spheres.store(resolution, lambda path: np.savez(path, points=points, triangles=triangles))
    return points, triangles


def _read_sphere(path: Path) -> tuple[Floats, NDArray[np.uint32]]:
    with path.open("rb") as file:
        stored = np.load(file)
        return stored["points"], stored["triangles"]


def mesh_of(solids: Sequence[Solid], resolution: int = 9) -> Mesh:
    """Returns the solids as one mesh.

    `resolution` must be odd. Then no vertex lies on the sphere's equator, and the band around it becomes the tube.
    """
    points, triangles = _sphere(resolution)
    start, end, start_radii, end_radii, colours, across = (np.array(x, np.float32) for x in zip(*solids, strict=True))
    axis = unit(end - start + np.array([0, 0, 1e-6]))
    # The nudge keeps the frame defined when `across` lies along the axis.
    depth = unit(np.cross(axis, across + np.array([1e-3, 2e-3, 3e-3])))
    frame = np.stack([np.cross(depth, axis), depth, axis], axis=1)
    upper = points[None, :, 2:] > 0
    radii = np.where(upper, end_radii[:, None], start_radii[:, None])
    vertices = np.where(upper, end[:, None], start[:, None]) + (points * radii) @ frame
    normals = unit((points / radii) @ frame)
    offsets = np.arange(len(solids), dtype=np.uint32)[:, None, None] * np.uint32(len(points))
    return Mesh(
        vertices.reshape(-1, 3),
        normals.reshape(-1, 3),
        np.repeat(colours, len(points), axis=0),
        (triangles + offsets).reshape(-1, 3),
    )
