"""The parts from which a scene is built."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _colors, _native, _origins
from ._arrays import Tensor
from ._read_only import ReadOnly


class Material(ReadOnly):
    """glTF's metallic-roughness material. Colours are linear from 0 to 1, or sRGB in uint8.

    `texture` is uint8 sRGB of [height, width, 3 or 4] with row 0 on top, and multiplies
    `base_color`. Under `alpha_mode="mask"`, what has less alpha than `alpha_cutoff` is absent.

    >>> glass = rastrum.Material((0.2, 0.4, 0.9, 0.5), roughness=0.1, alpha_mode="blend")
    """

    _advice = "make a new Material, and a new Mesh and Scene with it"

    def __init__(
        self,
        base_color: ArrayLike = (1.0, 1.0, 1.0, 1.0),
        *,
        texture: ArrayLike | None = None,
        metallic: float = 0.0,
        roughness: float = 0.6,
        emissive: ArrayLike = (0.0, 0.0, 0.0),
        alpha_mode: Literal["opaque", "mask", "blend"] = "opaque",
        alpha_cutoff: float = 0.5,
        double_sided: bool = True,
        unlit: bool = False,
    ) -> None:
        scalars = {"metallic": metallic, "roughness": roughness, "alpha_cutoff": alpha_cutoff}
        color = _colors.with_alpha(_colors.linear("base_color", base_color, "3", "4"), 1)
        self._fields: dict[str, Any] = {
            "base_color": _arrays.shares("base_color", color, "4").tolist(),
            "texture": None if texture is None else _texels(texture),
            "emissive": _colors.linear("emissive", emissive, "3", glows=True).tolist(),
            "alpha_mode": str(alpha_mode),
            "double_sided": bool(double_sided),
            "unlit": bool(unlit),
            **{name: float(_arrays.shares(name, value, "")) for name, value in scalars.items()},
        }
        if alpha_cutoff != 0.5 and alpha_mode != "mask":
            raise ValueError(f"alpha_cutoff is for alpha_mode='mask', not {alpha_mode!r}")


class Mesh(ReadOnly):
    """Triangles, lines or points in one material. The arrays are copied.

    `vertices` and `normals` are [n, 3], and `faces` holds indices from 0: [m, 3] for triangles,
    whose front is counter-clockwise, or [m, 2] for lines. Without faces, each vertex is a point.
    Without normals, shading is flat, and `normals="smooth"` gives each vertex the mean normal of
    its triangles, weighted by their areas. `uvs` are [n, 2], with (0, 0) at a texture's top left.
    `colors` are [n, 3 or 4], as linear floats or as sRGB in uint8, and multiply the material's.
    A triangle with a vertex that is not finite is not drawn. Vertices in float64 keep their
    precision however far the mesh is from the origin.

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
        material: Material | None = None,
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
            "smooth": smooth,
        }
        self._native = _native.Mesh(arrays, gpus[0] if gpus else None)
        self._material = (_GREY if colors is None else _WHITE) if material is None else material
        _arrays.instance_of("material", self._material, Material)
        if uvs is None and self._material._fields["texture"] is not None:
            raise ValueError("the material has a texture, so the mesh needs uvs")


def is_smooth(normals: object) -> bool:
    """Whether `normals` asks for them to be computed."""
    if isinstance(normals, str) and normals != "smooth":
        raise ValueError(f"normals must be an array or 'smooth', not {normals!r}")
    return isinstance(normals, str)


def _floats(name: str, values: ArrayLike, *forms: str) -> NDArray[np.float32]:
    array = _arrays.as_array(name, values)
    _arrays.check_shape(name, array.shape, *forms)
    return _arrays.dense(array, np.float32)


def _texels(texture: ArrayLike) -> NDArray[np.uint8]:
    texels = _arrays.as_array("texture", texture)
    _arrays.check_shape("texture", texels.shape, "height width 3", "height width 4")
    if texels.dtype != np.uint8:
        raise TypeError(f"texture must be uint8, not {texels.dtype}")
    return _colors.with_alpha(texels, 255)


def _linear_colors(name: str, colors: ArrayLike, *forms: str) -> NDArray[np.float32]:
    return _colors.with_alpha(_colors.linear(name, colors, *forms), 1)


_GREY = Material((0.6, 0.6, 0.6))
_WHITE = Material()
