"""Draws a mesh on the CPU with Open3D's ray caster, for machines without OpenGL and for exports.

Open3D's GPU renderer is never used, because it can kill the process.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .camera import Camera, PixelRect
from .lazy_open3d import load_open3d
from .mesh import Floats, Mesh


def scene_of(mesh: Mesh) -> Any:
    """Returns Open3D's ray casting scene for a mesh."""
    open3d = load_open3d()
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(open3d.core.Tensor.from_numpy(mesh.vertices), open3d.core.Tensor.from_numpy(mesh.triangles))
    return scene


def rays_of(camera: Camera, size: tuple[int, int], region: PixelRect, pixels: tuple[int, int]) -> Floats:
    """Returns an origin and a direction for each pixel, when `region` is drawn at a size of `pixels`."""
    x, y = (
        (region[at] + (np.arange(pixels[at]) + 0.5) * region[at + 2] / pixels[at] - size[at] / 2) / camera.focal(size)
        for at in (0, 1)
    )
    right, up, back = camera.axes
    rays = np.empty((pixels[1], pixels[0], 6), np.float32)
    rays[..., :3] = camera.position
    rays[..., 3:] = (x[:, None] * right - back).astype(np.float32) - (y[:, None, None] * up).astype(np.float32)
    return rays


def cast(scene: Any, rays: Floats) -> dict[str, Any]:
    """Casts the rays, and returns Open3D's results as NumPy arrays."""
    open3d = load_open3d()
    return {
        name: values.numpy()
        for name, values in scene.cast_rays(open3d.core.Tensor.from_numpy(rays), nthreads=1).items()
    }


def blend(mesh: Mesh, hits: dict[str, Any], hit: NDArray[np.bool_], per_vertex: Floats) -> Floats:
    """Interpolates values that are given per vertex, at the points where the rays in `hit` landed."""
    corners = mesh.triangles[hits["primitive_ids"][hit]]
    weights = hits["primitive_uvs"][hit]
    first = per_vertex[corners[:, 0]]
    return np.asarray(
        first
        + (per_vertex[corners[:, 1]] - first) * weights[:, :1]
        + (per_vertex[corners[:, 2]] - first) * weights[:, 1:]
    )


def draw(
    mesh: Mesh, camera: Camera, size: tuple[int, int], region: PixelRect, pixels: tuple[int, int]
) -> NDArray[np.uint8]:
    """Returns `region` as an RGBA picture of the size `pixels`, transparent where there is no mesh."""
    hits = cast(scene_of(mesh), rays_of(camera, size, region, pixels))
    hit = np.isfinite(hits["t_hit"])
    picture = np.zeros((pixels[1], pixels[0], 4), np.uint8)
    picture[hit, :3] = blend(mesh, hits, hit, camera.lit(mesh)) * 255 + 0.5
    picture[hit, 3] = 255
    return picture
