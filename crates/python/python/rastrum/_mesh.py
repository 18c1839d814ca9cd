"""Meshes, from which a scene is built."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _colors, _devices, _native, _origins
from ._arrays import Tensor
from ._material import Material
from ._read_only import ReadOnly


class Mesh(ReadOnly):
    """Triangles, lines or points in one material. The arrays are copied.

    `vertices` and `normals` are [n, 3], and `faces` holds indices from 0: [m, 3] for triangles,
    whose front is counter-clockwise, or [m, 2] for lines. Without faces, each vertex is a point.
    Without normals, shading is flat, and `normals="smooth"` gives each vertex the mean normal of
    its triangles, weighted by their areas. `uvs` are [n, 2], with (0, 0) at a texture's top left.
    `colors` are [n, 3 or 4], as linear floats or as sRGB in uint8, and multiply the material's.
    A triangle with a vertex that is not finite is not drawn. Vertices in float64 keep their
    precision however far the mesh is from the origin.

    `channels` are your own values by name, each [n] or [n, width], for the outputs "channel:NAME".
    They are kept on the host, as float32.

    Any of the arrays may be on a GPU, with any strides: faces as int32, uint32 or int64, and the
    others as float32 or float64. The mesh is then checked and kept on that GPU.

    >>> corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    >>> triangle = rastrum.Mesh(corners, [[0, 1, 2]], colors=np.eye(3))
    """

    _advice = "make a new Mesh, or move this one with Renderer.set_vertices"

    def __init__(
        self,
        vertices: ArrayLike | Tensor,
        faces: ArrayLike | Tensor | None = None,
        *,
        normals: ArrayLike | Tensor | Literal["smooth"] | None = None,
        uvs: ArrayLike | Tensor | None = None,
        colors: ArrayLike | Tensor | None = None,
        channels: Mapping[str, ArrayLike | Tensor] | None = None,
        material: Material | None = None,
        name: str = "",
    ) -> None:
        gpus = []

        def take(name: str, values: Any, convert: Callable[..., Any], *forms: str) -> Any:
            """A tensor on a GPU as it is, or else a dense array of the library's type."""
            if not _arrays.is_on_gpu(values):
                return None if values is None else convert(name, values, *forms)
            _arrays.check_shape(name, values.shape, *forms)
            gpus.append(values.__dlpack_device__()[1])
            return values

        def indices(name: str, values: ArrayLike, *forms: str) -> NDArray[Any]:
            array = _arrays.as_array(name, values)
            if array.dtype not in (np.int32, np.uint32):
                return _arrays.indices(name, array, count, *forms)
            # These are checked as they are copied.
            _arrays.check_shape(name, array.shape, *forms)
            return _arrays.dense(array, array.dtype)

        positions, self._origin = _origins.split("vertices", vertices)
        count, smooth = positions.shape[0], is_smooth(normals)
        corners = np.arange(count)[:, None] if faces is None else faces
        arrays = {
            "vertices": take("vertices", positions, lambda *_: positions, "n 3"),
            "faces": take("faces", corners, indices, "m 3", "m 2", "m 1"),
            "normals": take("normals", None if smooth else normals, _floats, f"{count} 3"),
            "uvs": take("uvs", uvs, _floats, f"{count} 2"),
            "colors": take("colors", colors, _linear_colors, f"{count} 3", f"{count} 4"),
            "channels": _channels({} if channels is None else channels, count),
            "smooth": smooth,
        }
        self._native = _native.Mesh(arrays, str(name), gpus[0] if gpus else None)
        self._material = (_GREY if colors is None else _WHITE) if material is None else material
        _arrays.instance_of("material", self._material, Material)
        if uvs is None and self._material._textures:
            raise ValueError("the material has a texture, so the mesh needs uvs")

    @classmethod
    def _of(cls, native: _native.Mesh, origin: Any, material: Material) -> Mesh:
        mesh = cls.__new__(cls)
        mesh._native, mesh._origin, mesh._material = native, origin, material
        return mesh

    @cached_property
    def name(self) -> str:
        """Its name, which may be empty."""
        return self._native.name

    @cached_property
    def material(self) -> Material:
        """How its surface looks."""
        return self._material

    def with_material(self, material: Material) -> Mesh:
        """The same arrays in another material. Where it has no uvs, textures are read at (0, 0)."""
        _arrays.instance_of("material", material, Material)
        return Mesh._of(self._native, self._origin, material)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Mesh.from_bytes(state["_native"]))


def is_smooth(normals: object) -> bool:
    """Whether `normals` asks for them to be computed."""
    if isinstance(normals, str) and normals != "smooth":
        raise ValueError(f"normals must be an array or 'smooth', not {normals!r}")
    return isinstance(normals, str)


def _floats(name: str, values: ArrayLike, *forms: str) -> NDArray[np.float32]:
    array = _arrays.as_array(name, values)
    _arrays.check_shape(name, array.shape, *forms)
    return _arrays.dense(array, np.float32)


def _channels(given: Mapping[str, Any], count: int) -> list[tuple[str, NDArray[np.float32]]]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise TypeError("channels must be a dict from names to arrays")
    channels = []
    for name, values in given.items():
        array = _floats(f"channel {name!r}", _devices.on_host(values), f"{count}", f"{count} width")
        if array.shape[1:] == (0,):
            raise ValueError(f"channel {name!r} has a width of 0")
        channels.append((name, array[:, None] if array.ndim == 1 else array))
    return channels


def _linear_colors(name: str, colors: ArrayLike, *forms: str) -> NDArray[np.float32]:
    return _colors.with_alpha(_colors.linear(name, colors, *forms), 1)


_GREY = Material((0.6, 0.6, 0.6))
_WHITE = Material()
