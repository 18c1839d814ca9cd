"""Scenes from files and from arrays."""

from __future__ import annotations

import os
import reprlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _changes, _light, _native, _origins, _trimesh
from ._arrays import Floats, SizeLike
from ._cameras import DEFAULT_SIZE, Cameras
from ._doubled import Separated
from ._light import Light
from ._material import Material, Picture
from ._mesh import Mesh
from ._read_only import ReadOnly

# Places in the library's `MeshArray::ALL`.
_FACES, _VERTICES, _NORMALS, _TANGENTS, _UVS, _SECOND_UVS, _COLORS = range(7)


class Instance(NamedTuple):
    """One of `Scene.instances`: some meshes under one of `Scene.poses`."""

    name: str
    """That of its node in the file, or empty."""
    meshes: range
    """Places in `Scene.meshes`."""
    object: int
    """A place in `Scene.objects`."""
    visible: bool
    tint: tuple[float, float, float]
    """Linear RGB that multiplies the base colour of its materials."""


class SceneObject(NamedTuple):
    """One of `Scene.objects`: a placed model, however many instances it has."""

    name: str
    id: int
    """Its label, from 1. Several objects may share one."""
    pose: Floats
    """[4, 4], from the object to the world."""
    instances: tuple[int, ...]
    """Places in `Scene.instances`."""


class Scene(ReadOnly):
    """Meshes, and instances that place them. It never changes, so renderers may share it.

    `poses` are [n, 4, 4] or [n, 3, 4], from a mesh to the world, and `mesh_indices` says which mesh
    each one places. That may be left out for a single mesh, or for one pose to a mesh. Without
    poses, each mesh is drawn once where it is. Each instance is also an object, and `names`, `ids`,
    `visible` and `tints` have an item for each. Without `lights`, the studio's shine.

    >>> triangle = rastrum.Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    >>> poses = np.tile(np.eye(4), (5, 1, 1))
    >>> poses[:, 0, 3] = np.arange(5)
    >>> scene = rastrum.Scene(triangle, poses)
    >>> scene
    Scene(meshes=1, instances=5, triangles=5)
    >>> scene.bounds.tolist()
    [[0.0, 0.0, 0.0], [5.0, 1.0, 0.0]]
    """

    _advice = "make a new Scene, as replace does, or change it in a Renderer, as set_poses does"
    _warnings: tuple[str, ...] = ()
    _separated: Separated | None = None
    # Only a scene from a file has this.
    _missing: _native.Missing

    def __init__(
        self,
        meshes: Mesh | Sequence[Mesh],
        poses: ArrayLike | None = None,
        mesh_indices: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
        ids: ArrayLike | None = None,
        visible: ArrayLike | None = None,
        tints: ArrayLike | None = None,
        lights: Light | Iterable[Light] | None = None,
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
        pictures: dict[object, tuple[int, Picture]] = {}

        def place_of(picture: Picture) -> int:
            return pictures.setdefault(picture.key, (len(pictures), picture))[0]

        count = len(placements)
        self._native = _native.Scene(
            {
                "meshes": [(mesh._native, numbers[mesh._material]) for mesh in meshes],
                "materials": [material._record(place_of) for material in numbers],
                "pictures": [picture.source for _, picture in pictures.values()],
                "mesh_indices": chosen,
                "poses": placements,
                "shifted_poses": _origins.shifted(placements, self._origins[chosen]),
                "names": [] if names is None else _names(names, count),
                "ids": None if ids is None else _ids(ids, count),
                "changes": _instance_changes(count, visible, tints, lights),
            }
        )
        self._picture_keys = list(pictures)

    @classmethod
    def _of(cls, native: _native.Scene, origins: Floats, keys: Iterable[object] = ()) -> Scene:
        """`keys` are those of its pictures, if they are known."""
        scene = cls.__new__(cls)
        scene._native, scene._origins = native, origins
        scene._picture_keys = list(keys) or [object() for _ in range(native.picture_count())]
        own = _origins.of_instances(origins, _origins.mesh_ranges(native))
        scene._poses = _origins.shifted(
            np.frombuffer(native.poses()).reshape(-1, 4, 4)[:, :3], -own
        )
        return scene

    @classmethod
    def merge(
        cls,
        scenes: Iterable[Scene],
        poses: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
        ids: ArrayLike | None = None,
    ) -> Scene:
        """Puts scenes together, each at one of `poses`, with their lights and animations.

        With `names` or `ids`, each scene becomes one object. Otherwise its objects stay, and one
        whose id is taken gets the lowest free one. A scene that comes several times shares its
        meshes, unless it is animated. Cameras are left out.

        >>> garden = rastrum.load("builtin:demo")
        >>> poses = np.tile(np.eye(4), (2, 1, 1))
        >>> poses[1, 0, 3] = 10
        >>> both = rastrum.Scene.merge([garden, garden], poses, names=["near", "far"])
        >>> [(each.name, each.id) for each in both.objects], both.mesh_count == garden.mesh_count
        ([('near', 1), ('far', 2)], True)
        """
        scenes = list(scenes)
        for scene in scenes:
            _arrays.instance_of("each scene", scene, Scene)
        count = len(scenes)
        given = _arrays.poses(
            "poses", np.tile(np.eye(4), (count, 1, 1)) if poses is None else poses
        )
        if len(given) != count:
            raise ValueError(f"there are {count} scenes, but {len(given)} poses")
        if names is None and ids is not None:
            names = [it.objects[0].name if len(it.objects) == 1 else "" for it in scenes]
        models = zip(
            (scene._native for scene in scenes),
            given.tolist(),
            [None] * count if names is None else _names(names, count),
            [None] * count if ids is None else _ids(ids, count).tolist(),
            strict=True,
        )
        native, are_new = _native.merged(list(models))
        added = [scene for scene, is_new in zip(scenes, are_new, strict=True) if is_new]
        origins = np.concatenate([np.empty((0, 3)), *(scene._origins for scene in added)])
        return cls._of(native, origins, (key for scene in added for key in scene._picture_keys))

    @classmethod
    def from_trimesh(cls, model: Any, *, smooth: bool = False) -> Scene:
        """From a `Trimesh`, a `PointCloud` or a `trimesh.Scene`, with colours and materials.

        Each node becomes an object. Shading is flat, or with `smooth` by trimesh's vertex normals.
        """
        meshes, poses, mesh_indices, names = _trimesh.parts(model, smooth)
        return cls(meshes, poses, np.array(mesh_indices, int), names=names)

    def replace(
        self,
        *,
        materials: Mapping[Any, Material] | None = None,
        visible: ArrayLike | None = None,
        tints: ArrayLike | None = None,
        lights: Light | Iterable[Light] | None = None,
    ) -> Scene:
        """A copy with other `materials`, by their names or places, or other lights.

        `visible` and `tints` have an item for each instance. To change a scene between frames, use
        the methods of `Renderer`, which upload only what has changed.

        >>> garden = rastrum.load("builtin:demo")
        >>> garden.replace(materials={0: rastrum.Material(metallic=1)}).materials[0].metallic
        1.0
        """
        changes = _instance_changes(len(self._poses), visible, tints, lights)
        pictures = self._pictures()
        for which, material in (materials or {}).items():
            index = _changes.find("material", which, [each.name for each in self.materials])
            changes += pictures.give(index, material)
        return Scene._of(_native.changed(self._native, changes), self._origins, pictures.keys)

    def ungrouped(self) -> Scene:
        """A copy in which each instance is an object, with the name of its node and an id from 1.

        The links of a robot that came as one file can then be posed one by one.
        """
        native = _native.ungrouped(self._native, self._poses.tolist())
        return Scene._of(native, self._origins, self._picture_keys)

    @cached_property
    def objects(self) -> tuple[SceneObject, ...]:
        """The models that were placed. A loaded model is one, named after its file."""
        records = self._native.objects()
        members: list[list[int]] = [[] for _ in records]
        for place, instance in enumerate(self.instances):
            members[instance.object].append(place)
        poses = np.array([pose for _, _, pose in records])
        poses.flags.writeable = False
        parts = zip(records, poses, members, strict=True)
        return tuple(SceneObject(*record[:2], pose, tuple(own)) for record, pose, own in parts)

    @cached_property
    def instances(self) -> tuple[Instance, ...]:
        """What is drawn, in the order of the "instance" output's ids."""
        return tuple(
            Instance(name, range(*meshes), owner, visible, (red, green, blue))
            for name, meshes, owner, visible, (red, green, blue) in self._native.instances()
        )

    @cached_property
    def meshes(self) -> tuple[Mesh, ...]:
        """Its meshes, which other scenes can be made of. `vertices` and its like give their arrays."""
        parts = zip(self._native.meshes(), self._origins, strict=True)
        return tuple(Mesh._of(mesh, origin, self.materials[at]) for (mesh, at), origin in parts)

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        """Its materials, in the order of the "material" output's ids."""
        keys = enumerate(self._picture_keys)
        pictures = [Picture((self._native, place), key) for place, key in keys]
        return tuple(Material._of(fields, pictures) for fields in self._native.materials())

    @cached_property
    def lights(self) -> tuple[Light, ...]:
        """Its own lights, of which there may be none."""
        return tuple(map(_light.light_of, self._native.lights()))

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
        local, origin = self._array(mesh, _VERTICES), self._origins[mesh]
        return local + origin if origin.any() else local

    def normals(self, mesh: int = 0) -> NDArray[np.float32] | None:
        """A copy of a mesh's normals, as [n, 3], or None if it has none."""
        return self._attribute(mesh, _NORMALS)

    def tangents(self, mesh: int = 0) -> NDArray[np.float32] | None:
        """The same for its tangents, as [n, 4] with the bitangent's sign last."""
        return self._attribute(mesh, _TANGENTS)

    def uvs(self, mesh: int = 0, *, uv_set: int = 0) -> NDArray[np.float32] | None:
        """The same for its first or second texture coordinates, as [n, 2]."""
        return self._attribute(mesh, (_UVS, _SECOND_UVS)[_arrays.whole("uv_set", uv_set, 1)])

    def colors(self, mesh: int = 0) -> NDArray[np.float32] | None:
        """The same for its vertices' colours, as [n, 4] of linear RGBA."""
        return self._attribute(mesh, _COLORS)

    def channels(self, mesh: int = 0) -> dict[str, NDArray[np.float32]]:
        """A copy of each of a mesh's own channels, as [n, width]."""
        return {
            name: np.frombuffer(data, np.float32).reshape(-1, width).copy()
            for name, data, width in self._native.mesh_channels(_arrays.whole("mesh", mesh))
        }

    def faces(self, mesh: int = 0) -> NDArray[np.uint32]:
        """A copy of a mesh's indices: [m, 3] for triangles, [m, 2] for lines, [m, 1] for points."""
        return self._array(mesh, _FACES).view(np.uint32)

    def cameras(self, *, size: SizeLike = DEFAULT_SIZE) -> Cameras:
        """The cameras that came with its file, of which there may be none."""
        return Cameras._of(*self._native.cameras(_arrays.size(size)))

    def _give_to(self, renderer: _native.Renderer) -> None:
        if self._separated is None:
            self._separated = Separated(self._native, renderer)
        else:
            renderer.set_scene(self._separated.scene)

    def _pictures(self) -> _changes.Pictures:
        return _changes.Pictures(self._picture_keys, self._native.materials())

    def _array(self, mesh: int, which: int) -> NDArray[np.float32]:
        data, width = self._native.mesh_array(_arrays.whole("mesh", mesh), which)
        return np.frombuffer(data, np.float32).reshape(-1, width).copy()

    def _attribute(self, mesh: int, which: int) -> NDArray[np.float32] | None:
        values = self._array(mesh, which)
        return values if len(values) else None

    def __getstate__(self) -> dict[str, Any]:
        derived = {
            "_separated",
            "_missing",
            "objects",
            "instances",
            "meshes",
            "materials",
            "lights",
        }
        state = {name: value for name, value in vars(self).items() if name not in derived}
        return {**state, "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Scene.from_bytes(state["_native"]))

    def __repr__(self) -> str:
        return "Scene(meshes={}, instances={}, triangles={})".format(*self._native.counts())


def _names(names: Sequence[str], count: int) -> list[str]:
    if isinstance(names, str) or len(names) != count:
        raise ValueError(f"names must be a list of {count}, not {reprlib.repr(names)}")
    return [str(name) for name in names]


def _ids(ids: ArrayLike, count: int) -> NDArray[np.uint32]:
    numbers = _arrays.indices("ids", ids, 2**32 - 1, str(count))
    if not numbers.all():
        raise ValueError("ids start at 1, as 0 is the background's")
    return numbers


def _instance_changes(count: int, visible: Any, tints: Any, lights: Any) -> list[_changes.Change]:
    return [
        *([] if visible is None else [_changes.visible(0, visible, str(count))]),
        *([] if tints is None else [_changes.tints(0, tints, f"{count} 3")]),
        *([] if lights is None else [_changes.lights(lights)]),
    ]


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
    channels: str | Iterable[str] = (),
) -> Scene:
    """Reads a glTF, GLB, OBJ, PLY or STL model, or a TOML scene. It warns of what is left out.

    `path` may also be the file's bytes. They are read as if they lay at the path `name`, which GLB
    and PLY do not need, as their first bytes tell their format.

    `normalize` centres it and scales it into a unit cube. `confine` refuses to read files outside
    its folder. `scene`, `variant` and `animation` are names or indices, and `time` is in seconds.
    Without `keep_animations` it takes less memory, but `Renderer.set_time` cannot play it.
    `channels` names the glTF attributes or PLY properties to keep for the outputs "channel:NAME".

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
        "channels": [channels] if isinstance(channels, str) else list(channels),
    }
    source, content = _source(path, name)
    return of_file(source, *_native.Scene.load(source, content, how))


def of_file(
    source: str, native: _native.Scene, notes: list[str], missing: _native.Missing
) -> Scene:
    """Warns of `notes`, at the place that called its caller."""
    loaded = Scene._of(native, np.frombuffer(native.origins()).reshape(-1, 3))
    loaded._warnings, loaded._missing = tuple(notes), missing
    for note in notes:
        warnings.warn(f"{source}: {note}", stacklevel=3)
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
