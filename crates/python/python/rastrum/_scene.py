"""Scenes from files and from arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _origins
from ._arrays import Floats, SizeLike
from ._cameras import DEFAULT_SIZE, Cameras
from ._doubled import Separated
from ._mesh import Mesh
from ._read_only import ReadOnly


class Scene(ReadOnly):
    """Meshes, and instances that place them. It never changes, so renderers may share it.

    `poses` are [n, 4, 4] or [n, 3, 4], from a mesh to the world, and `mesh_indices` says which mesh
    each one places. That may be left out for a single mesh, or for one pose to a mesh. Without
    poses, each mesh is drawn once where it is.

    >>> triangle = rastrum.Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    >>> poses = np.tile(np.eye(4), (5, 1, 1))
    >>> poses[:, 0, 3] = np.arange(5)
    >>> scene = rastrum.Scene(triangle, poses)
    >>> scene
    Scene(meshes=1, instances=5, triangles=5)
    >>> scene.bounds.tolist()
    [[0.0, 0.0, 0.0], [5.0, 1.0, 0.0]]
    """

    _advice = "make a new Scene, or move this one with Renderer.set_poses or set_vertices"
    _warnings: tuple[str, ...] = ()
    _separated: Separated | None = None
    # Only a scene from a file has this.
    _missing: _native.Missing

    def __init__(
        self,
        meshes: Mesh | Sequence[Mesh],
        poses: ArrayLike | None = None,
        mesh_indices: ArrayLike | None = None,
    ) -> None:
        meshes = list(meshes) if isinstance(meshes, Sequence) else [meshes]
        for mesh in meshes:
            _arrays.instance_of("each mesh", mesh, Mesh)
        if poses is None:
            count = len(meshes) if mesh_indices is None else np.size(mesh_indices)
            poses = np.tile(np.eye(4), (count, 1, 1))
        placements = _arrays.poses("poses", poses)
        if mesh_indices is None:
            if len(meshes) not in (1, len(placements)):
                raise ValueError(
                    f"{len(placements)} poses of {len(meshes)} meshes need mesh_indices"
                )
            mesh_indices = np.arange(len(placements)) % max(len(meshes), 1)
        shared = dict.fromkeys(mesh._material for mesh in meshes)
        numbers = {material: number for number, material in enumerate(shared)}
        chosen = _arrays.indices("mesh_indices", mesh_indices, len(meshes), str(len(placements)))
        self._origins = np.array([mesh._origin for mesh in meshes]).reshape(-1, 3)
        self._poses = placements
        self._native = _native.Scene(
            [(mesh._native, numbers[mesh._material]) for mesh in meshes],
            [material._fields for material in numbers],
            chosen,
            _origins.shifted(placements, self._origins[chosen]),
        )

    @property
    def mesh_count(self) -> int:
        """The number of meshes. A file's model has one for each of its materials."""
        return self._native.counts()[0]

    @property
    def triangle_count(self) -> int:
        """The number of triangles, over all instances."""
        return self._native.counts()[2]

    @property
    def bounds(self) -> Floats | None:
        """The lowest and highest corner in the world as [2, 3], or None if there is nothing."""
        corners = self._native.bounds()
        return None if corners is None else np.array(corners)

    @property
    def poses(self) -> Floats:
        """A copy of each instance's pose, as [n, 4, 4]."""
        return _arrays.square(self._poses)

    @property
    def animations(self) -> list[tuple[str, float]]:
        """The name and the length in seconds of each that `Renderer.set_time` can play."""
        return self._native.animations()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What its file lacked, or held that was left out."""
        return self._warnings

    def vertices(self, mesh: int = 0) -> NDArray[np.floating[Any]]:
        """A copy of a mesh's vertices as [n, 3], in the coordinates of its file or its `Mesh`.

        They are float32, or float64 for a mesh that is too far from the origin for that.
        """
        local, origin = _vectors(self._mesh(mesh)[0]), self._origins[mesh]
        return local + origin if origin.any() else local

    def normals(self, mesh: int = 0) -> NDArray[np.float32] | None:
        """A copy of a mesh's normals, as [n, 3], or None if it has none."""
        normals = self._mesh(mesh)[1]
        return _vectors(normals) if normals else None

    def faces(self, mesh: int = 0) -> NDArray[np.uint32]:
        """A copy of a mesh's indices: [m, 3] for triangles, [m, 2] for lines, [m, 1] for points."""
        _, _, indices, corners = self._mesh(mesh)
        return np.frombuffer(indices, np.uint32).reshape(-1, corners).copy()

    def cameras(self, *, size: SizeLike = DEFAULT_SIZE) -> Cameras:
        """The cameras that came with its file, of which there may be none."""
        return Cameras._of(*self._native.cameras(_arrays.size(size)))

    def _give_to(self, renderer: _native.Renderer) -> None:
        if self._separated is None:
            self._separated = Separated(self._native, renderer)
        else:
            renderer.set_scene(self._separated.scene)

    def _mesh(self, mesh: int) -> tuple[bytes, bytes, bytes, int]:
        return self._native.mesh(_arrays.whole("mesh", mesh))

    def __repr__(self) -> str:
        return "Scene(meshes={}, instances={}, triangles={})".format(*self._native.counts())


def _vectors(data: bytes) -> NDArray[np.float32]:
    return np.frombuffer(data, np.float32).reshape(-1, 3).copy()


def load(
    path: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    name: str | os.PathLike[str] | None = None,
    textures: bool = True,
    normalize: bool = False,
    confine: bool = False,
    scene: str | int | None = None,
    variant: str | int | None = None,
    animation: str | int | None = None,
    time: float | None = None,
    keep_animations: bool = True,
) -> Scene:
    """Reads a glTF, GLB, OBJ, PLY or STL model, or a TOML scene. It warns of what is left out.

    `path` may also be the file's bytes. They are read as if they lay at the path `name`, which GLB
    and PLY do not need, as their first bytes tell their format.

    `normalize` centres it and scales it into a unit cube. `confine` refuses to read files outside
    its folder. `scene`, `variant` and `animation` are names or indices, and `time` is in seconds.
    Without `keep_animations` it takes less memory, but `Renderer.set_time` cannot play it.

    >>> rastrum.load("builtin:demo", normalize=True).bounds.max().round(6).item()
    0.5
    """
    how = {
        "textures": bool(textures),
        "normalize": bool(normalize),
        "confine": bool(confine),
        "scene": None if scene is None else str(scene),
        "variant": None if variant is None else str(variant),
        "animation": None if animation is None else str(animation),
        "time": None if time is None else float(time),
        "keep_animations": bool(keep_animations),
    }
    loaded = Scene.__new__(Scene)
    source, content = _source(path, name)
    loaded._native, notes, loaded._missing = _native.Scene.load(source, content, how)
    loaded._origins = np.frombuffer(loaded._native.origins()).reshape(-1, 3)
    origins = _origins.of_instances(loaded._origins, _origins.mesh_ranges(loaded._native))
    poses = np.frombuffer(loaded._native.poses()).reshape(-1, 4, 4)
    loaded._poses = _origins.shifted(poses[:, :3], -origins)
    loaded._warnings = tuple(notes)
    for note in notes:
        warnings.warn(f"{source}: {note}", stacklevel=2)
    return loaded


def _source(given: Any, name: str | os.PathLike[str] | None) -> tuple[str, bytes | None]:
    """A file's path, and its content if that was given."""
    if isinstance(given, bytes | bytearray | memoryview):
        if name is None and not bytes(given[:4]).startswith((b"glTF", b"ply")):
            raise ValueError(
                "these bytes are no GLB or PLY file: give their format, as name='a.obj'"
            )
        return "<bytes>" if name is None else _arrays.path("name", name), bytes(given)
    if name is not None:
        raise TypeError("name is only for a file that is given as bytes")
    return _arrays.path("path", given), None
