"""Keeps the precision of meshes that lie far from the origin, as surveys do.

The library draws float32 vertices under float64 poses. So it is given such a mesh relative to an
origin near it, and poses that add that origin back. Users see only their own coordinates.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _devices, _native
from ._arrays import Floats

_ZERO = np.zeros(3)
# As many as the loaders look at, so that a mesh of a file's numbers draws as the file does.
_SAMPLES = 255
# The share of a mesh's size by which its vertices may be rounded without a warning.
_VISIBLE_ROUNDING = 1e-3
# After this many ranges of instances have been moved, their records are merged.
_MOST_RANGES = 256


def split(name: str, vertices: Any) -> tuple[Any, Floats]:
    """[n, 3] vertices relative to an origin, and that origin, which is zero unless they are far off.

    They are dense float32, or else a tensor that has stayed on its GPU.
    """
    if _arrays.is_on_gpu(vertices):
        _arrays.check_shape(name, vertices.shape, "n 3")
        is_wide = str(vertices.dtype).endswith("float64")
        return _split_on_gpu(vertices) if is_wide else (vertices, _ZERO)
    points, origin = _arrays.as_array(name, vertices), _ZERO
    _arrays.check_shape(name, points.shape, "n 3")
    if not np.can_cast(points.dtype, np.float32):
        origin = _origin_of(points[:: _step(points)])
    return _relative(points, origin), origin


def _split_on_gpu(vertices: Any) -> tuple[Any, Floats]:
    with _devices.current(vertices):
        samples = np.array(vertices[:: _step(vertices)].tolist())
        if not (centre := _origin_of(samples)).any():
            return vertices, _ZERO
        # A vertex serves as the origin, because every library can subtract its own row.
        nearest = int(np.nanargmin(np.abs(samples - centre).max(axis=1)))
        return vertices - vertices[nearest * _step(vertices)], samples[nearest]


def _step(points: Any) -> int:
    return int(points.shape[0]) // _SAMPLES + 1


def _origin_of(samples: NDArray[Any]) -> Floats:
    return np.array(_native.local_origin(samples.astype(np.float64).tobytes()))


def _relative(points: NDArray[Any], origin: Floats) -> NDArray[np.float32]:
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
    return np.vstack([origins, _ZERO])[firsts]


def mesh_ranges(scene: _native.Scene) -> NDArray[np.uint32]:
    """Each instance's first mesh, and the one after its last."""
    return np.frombuffer(scene.mesh_ranges(), np.uint32).reshape(-1, 2)


class Mover:
    """Moves one renderer's meshes and instances, given their user's coordinates."""

    def __init__(self, renderer: _native.Renderer, scene: Any) -> None:
        self._renderer, self._scene = renderer, scene
        self._set_vertices: Callable[..., None] = partial(scene._separated.set_vertices, renderer)
        self._origins: Floats = scene._origins.copy()
        self._ranges = mesh_ranges(scene._native)
        # The poses that were set, by their first instance and count, oldest first. A mesh that
        # gets another origin needs them again.
        self._moves: dict[tuple[int, int], Any] = {}
        self._has_moved_objects = False

    def set_vertices(self, mesh: int, vertices: Any, normals: Any, stream: int | None) -> None:
        local, origin = split("vertices", vertices)
        if mesh >= len(self._origins) or origin.tolist() == self._origins[mesh].tolist():
            # A shifted copy on the GPU is dropped at once, so it is waited for.
            is_shifted = local is not vertices and _arrays.is_on_gpu(local)
            return self._set_vertices(mesh, local, normals, None if is_shifted else stream)
        firsts, ends = self._ranges.T
        instances = np.flatnonzero((firsts <= mesh) & (mesh < ends))
        if (ends - firsts)[instances].max(initial=1) > 1 or self._is_placed_by_renderer():
            return self._set_vertices(mesh, self._among_others(mesh, vertices), normals)
        self._set_vertices(mesh, local, normals)
        self._origins[mesh] = origin
        if len(instances):
            first, end = int(instances[0]), int(instances[-1]) + 1
            self._place(first, self._poses()[first:end])

    def set_poses(self, first: int, poses: Any) -> None:
        """`poses` are a tensor of [n, 3 or 4, 4] on a GPU, or what `_arrays.poses` gives."""
        if not _arrays.is_on_gpu(poses):
            self._place(first, poses)
        elif self._origins.any():
            poses = _arrays.poses("poses", _devices.on_host(poses).reshape(poses.shape))
            self._place(first, poses)
        else:
            self._renderer.set_poses(first, poses)
            with _devices.current(poses):
                poses = poses * 1  # A copy, as the caller may overwrite the tensor.
        self._moves.pop((first, len(poses)), None)
        self._moves[first, len(poses)] = poses
        if len(self._moves) > _MOST_RANGES:
            self._poses()

    def local_poses(self, poses: Any) -> Any:
        """Those of all instances, as the library takes them."""
        count = len(self._ranges)
        if _arrays.is_on_gpu(poses) and not self._origins.any():
            _arrays.check_shape("poses", poses.shape, f"{count} 4 4", f"{count} 3 4")
            return poses
        local = _arrays.poses("poses", _devices.on_host(poses))
        if len(local) != count:
            raise ValueError(f"there are {len(local)} poses for the scene's {count} instances")
        return shifted(local, of_instances(self._origins, self._ranges))

    def local_vertices(self, given: Any) -> list[tuple[int, Any]]:
        """The library's meshes and their vertices, from a dict by mesh or those of the only one."""
        count, pieces = len(self._origins), []
        if not isinstance(given, Mapping) and count != 1:
            raise ValueError(f"the scene has {count} meshes: give vertices in a dict by mesh")
        for key, vertices in (given if isinstance(given, Mapping) else {0: given}).items():
            if (mesh := _arrays.whole("mesh", key)) >= count:
                raise ValueError(f"there is no mesh {mesh}: the scene has {count}")
            stays = _arrays.is_on_gpu(vertices) and not self._origins[mesh].any()
            points = vertices if stays else _arrays.as_array("vertices", _devices.on_host(vertices))
            _arrays.check_shape("vertices", points.shape, "n 3")
            local = points if stays else _relative(points, self._origins[mesh])
            pieces += self._scene._separated.in_pieces(mesh, local)
        return pieces

    def set_object_pose(self, index: int, pose: Floats) -> None:
        self.check_origins()
        self._renderer.set_object_pose(index, pose.tolist())
        self._has_moved_objects = True

    def check_origins(self) -> None:
        """Objects are placed as the scene has their meshes, so those must have kept their origins."""
        if not np.array_equal(self._origins, self._scene._origins):
            raise ValueError(
                "set_vertices has moved a mesh so far that whole objects can no longer be placed: "
                "use set_poses, or make a new Scene"
            )

    def _is_placed_by_renderer(self) -> bool:
        return self._has_moved_objects or bool(self._scene.animations)

    def _place(self, first: int, poses: Floats) -> None:
        ranges = self._ranges[first : first + len(poses)]
        # The renderer refuses more poses than there are instances.
        if len(ranges) == len(poses) and self._origins.any():
            poses = shifted(poses, of_instances(self._origins, ranges))
        self._renderer.set_poses(first, poses)

    def _poses(self) -> Floats:
        """Every instance's pose as it now stands, as [n, 3, 4]."""
        poses = np.ascontiguousarray(self._scene.poses[:, :3])
        for (first, count), moved in self._moves.items():
            poses[first : first + count] = _devices.on_host(moved).reshape(moved.shape)[:, :3]
        self._moves = {(0, len(poses)): poses}
        return poses

    def _among_others(self, mesh: int, vertices: Any) -> Any:
        """A mesh keeps its origin if it shares an instance, or if the renderer places it."""
        origin = self._origins[mesh]
        if _arrays.is_on_gpu(vertices) and not origin.any():
            local, samples = vertices, _devices.on_host(vertices[:: _step(vertices)])
        else:
            points = _devices.on_host(vertices)
            local, samples = _relative(points, origin), points[:: _step(points)]
        samples = samples[np.isfinite(samples).all(axis=1)] - origin
        size = np.ptp(samples, axis=0).max() if len(samples) else 0
        if size and np.abs(samples - _relative(samples, _ZERO)).max() > _VISIBLE_ROUNDING * size:
            warnings.warn(
                f"mesh {mesh} is now so far from the origin of its instance that its "
                "vertices are visibly rounded: move the whole instance with set_poses",
                stacklevel=4,
            )
        return local
