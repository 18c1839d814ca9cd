"""Moving a renderer's meshes and instances, each of which may have an origin of its own."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from . import _arrays, _devices, _native
from ._arrays import Floats
from ._origins import ZERO, mesh_ranges, of_instances, relative, sample_step, shifted, split

# The share of a mesh's size by which its vertices may be rounded without a warning.
_VISIBLE_ROUNDING = 1e-3
# After this many ranges of instances have been moved, their records are merged.
_MOST_RANGES = 256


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
            local = points if stays else relative(points, self._origins[mesh])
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
            local, samples = vertices, _devices.on_host(vertices[:: sample_step(vertices)])
        else:
            points = _devices.on_host(vertices)
            local, samples = relative(points, origin), points[:: sample_step(points)]
        samples = samples[np.isfinite(samples).all(axis=1)] - origin
        size = np.ptp(samples, axis=0).max() if len(samples) else 0
        if size and np.abs(samples - relative(samples, ZERO)).max() > _VISIBLE_ROUNDING * size:
            warnings.warn(
                f"mesh {mesh} is now so far from the origin of its instance that its "
                "vertices are visibly rounded: move the whole instance with set_poses",
                stacklevel=4,
            )
        return local
