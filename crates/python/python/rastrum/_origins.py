"""Keeps the precision of meshes that lie far from the origin, as surveys do.

The library draws float32 vertices under float64 poses. So it is given such a mesh relative to an
origin near it, and poses that add that origin back. Users see only their own coordinates.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _devices, _native
from ._arrays import Floats

ZERO = np.zeros(3)
# As many as the loaders look at, so that a mesh of a file's numbers draws as the file does.
_SAMPLES = 255


def split(name: str, vertices: Any) -> tuple[Any, Floats]:
    """[n, 3] vertices relative to an origin, and that origin, which is zero unless they are far off.

    They are dense float32, or else a tensor that has stayed on its GPU.
    """
    if _arrays.is_on_gpu(vertices):
        _arrays.check_shape(name, vertices.shape, "n 3")
        is_wide = str(vertices.dtype).endswith("float64")
        return _split_on_gpu(vertices) if is_wide else (vertices, ZERO)
    points, origin = _arrays.as_array(name, vertices), ZERO
    _arrays.check_shape(name, points.shape, "n 3")
    if not np.can_cast(points.dtype, np.float32):
        origin = _origin_of(points[:: sample_step(points)])
    return relative(points, origin), origin


def _split_on_gpu(vertices: Any) -> tuple[Any, Floats]:
    with _devices.current(vertices):
        samples = np.array(vertices[:: sample_step(vertices)].tolist())
        if not (centre := _origin_of(samples)).any():
            return vertices, ZERO
        # A vertex serves as the origin, because every library can subtract its own row.
        nearest = int(np.nanargmin(np.abs(samples - centre).max(axis=1)))
        return vertices - vertices[nearest * sample_step(vertices)], samples[nearest]


def sample_step(points: Any) -> int:
    return int(points.shape[0]) // _SAMPLES + 1


def _origin_of(samples: NDArray[Any]) -> Floats:
    return np.array(_native.local_origin(samples.astype(np.float64).tobytes()))


def relative(points: NDArray[Any], origin: Floats) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return _arrays.dense(points - origin if origin.any() else points, np.float32)


def shifted(poses: Floats, origins: Floats) -> Floats:
    """Poses that put the point zero where `poses` put `origins`. Both have one row for each."""
    moved = poses.copy()
    if origins.any():
        moved[:, :3, 3] += np.einsum("nij,nj->ni", poses[:, :3, :3], origins)
    return moved


def of_instances(origins: Floats, ranges: NDArray[np.uint32]) -> Floats:
    """An instance's meshes share one origin. `ranges` are as `mesh_ranges` gives them."""
    firsts = np.where(ranges[:, 0] < ranges[:, 1], ranges[:, 0], len(origins))
    return np.vstack([origins, ZERO])[firsts]


def mesh_ranges(scene: _native.Scene) -> NDArray[np.uint32]:
    """Each instance's first mesh, and the one after its last."""
    return np.frombuffer(scene.mesh_ranges(), np.uint32).reshape(-1, 2)
