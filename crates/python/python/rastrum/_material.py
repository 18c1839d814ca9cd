"""Materials and their textures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _colors, _native
from ._read_only import ReadOnly

Wrap = Literal["repeat", "mirror", "clamp"]
Filter = Literal["nearest", "linear"]

_DEFAULTS = _native.complete_material({})
SLOTS = tuple(name for name, value in _DEFAULTS.items() if value is None)


class Picture:
    """Texels that textures share. Those of a scene stay in it until they are asked for."""

    def __init__(self, source: NDArray[np.uint8] | tuple[_native.Scene, int], key: object) -> None:
        self.source = source
        # Pictures with one key are the same, which spares a renderer an upload.
        self.key = key

    def texels(self) -> NDArray[np.uint8]:
        if not isinstance(self.source, tuple):
            return self.source
        data, height, width = _native.texels(*self.source)
        return np.frombuffer(data, np.uint8).reshape(height, width, 4).copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Picture, (self.texels(), self.key)


class Texture(ReadOnly):
    """A picture of uint8 [height, width, 3 or 4] with row 0 on top, and how it is read.

    `wrap` is for both axes, or a pair. Without a `mipmap` filter, only the full picture is read.
    `uv_set` is 0 or 1, and `transform` is a 2×3 matrix that is applied to the coordinates first.
    Each keyword is also an attribute.

    >>> checks = rastrum.Texture(np.zeros((2, 2, 3), np.uint8), magnify="nearest")
    >>> checks.pixels.shape, checks.wrap
    ((2, 2, 4), ('repeat', 'repeat'))
    """

    _advice = "make a new Texture"

    def __init__(
        self,
        pixels: ArrayLike,
        *,
        wrap: Wrap | Sequence[Wrap] = "repeat",
        magnify: Filter = "linear",
        minify: Filter = "linear",
        mipmap: Filter | None = "linear",
        uv_set: int = 0,
        transform: ArrayLike = ((1, 0, 0), (0, 1, 0)),
    ) -> None:
        texels = _arrays.as_array("texture", pixels)
        _arrays.check_shape("texture", texels.shape, "height width 3", "height width 4")
        if texels.dtype != np.uint8:
            raise TypeError(f"texture must be uint8, not {texels.dtype}")
        if not 0 < min(texels.shape[:2]) <= max(texels.shape[:2]) <= _native.MAX_IMAGE_SIDE:
            size, most = "{1}x{0}".format(*texels.shape), _native.MAX_IMAGE_SIDE
            raise ValueError(f"texture is {size}, but each side must be from 1 to {most}")
        self._picture = Picture(_colors.with_alpha(texels, 255), object())
        self._fields: dict[str, Any] = {
            "wrap": (wrap, wrap) if isinstance(wrap, str) else tuple(wrap),
            "magnify": magnify,
            "minify": minify,
            "mipmap": mipmap,
            "uv_set": _arrays.whole("uv_set", uv_set, 1),
            "transform": _arrays.finite("transform", transform, "2 3").T.tolist(),
        }
        _native.complete_material({SLOTS[0]: {**self._fields, "picture": 0}})

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """A copy of its picture, as [height, width, 4]. A file's floats are rounded to sRGB."""
        return self._picture.texels().copy()

    def __getattr__(self, name: str) -> Any:
        value = _field(self, name)
        return np.transpose(value) if name == "transform" else value


class Material(ReadOnly):
    """glTF's metallic-roughness material. Colours are linear from 0 to 1, or sRGB in uint8.

    `texture` is a `Texture` or its pixels in sRGB, and multiplies `base_color`. Under
    `alpha_mode="mask"`, what has less alpha than `alpha_cutoff` is absent.

    The other keywords are the rest of glTF's inputs, named as in Rust's `Material`: textures such as
    `normal_texture` and `metallic_roughness_texture`, and factors such as `clearcoat`, `ior` and
    `transmission`. Each keyword is also an attribute, and `dir` lists them all.

    >>> glass = rastrum.Material((0.2, 0.4, 0.9, 0.5), roughness=0.25, alpha_mode="blend")
    >>> varnished = glass.replace(clearcoat=1)
    >>> varnished.roughness, varnished.clearcoat, varnished.normal_texture
    (0.25, 1.0, None)
    """

    _advice = "make a new Material, as replace does, for Renderer.set_material or a new Mesh"

    def __init__(
        self,
        base_color: ArrayLike = (1.0, 1.0, 1.0, 1.0),
        *,
        texture: Texture | ArrayLike | None = None,
        metallic: float = 0.0,
        roughness: float = 0.6,
        emissive: ArrayLike = (0.0, 0.0, 0.0),
        alpha_mode: Literal["opaque", "mask", "blend"] = "opaque",
        alpha_cutoff: float = 0.5,
        double_sided: bool = True,
        unlit: bool = False,
        name: str = "",
        **more: Any,
    ) -> None:
        self._fields: dict[str, Any] = {}
        self._textures: dict[str, Texture] = {}
        self._take(
            base_color=base_color,
            metallic=metallic,
            roughness=roughness,
            emissive=emissive,
            alpha_mode=alpha_mode,
            alpha_cutoff=alpha_cutoff,
            double_sided=double_sided,
            unlit=unlit,
            name=name,
            **({} if texture is None else {"texture": texture}),
            **more,
        )

    @classmethod
    def _of(cls, fields: Mapping[str, Any], pictures: Sequence[Picture]) -> Material:
        """From a scene's record of it."""
        material = cls.__new__(cls)
        material._fields = {name: value for name, value in fields.items() if name not in SLOTS}
        material._textures = {}
        for slot in filter(fields.get, SLOTS):
            texture = material._textures[slot] = Texture.__new__(Texture)
            texture._fields = dict(fields[slot])
            texture._picture = pictures[texture._fields.pop("picture")]
        return material

    def replace(self, **changes: Any) -> Material:
        """A copy with other values for some keywords. A texture of None empties its slot."""
        material = Material.__new__(Material)
        material._fields, material._textures = dict(self._fields), dict(self._textures)
        material._take(**changes)
        return material

    def _take(self, **given: Any) -> None:
        if "texture" in given:
            if SLOTS[0] in given:
                raise TypeError(f"texture and {SLOTS[0]} are the same: give one")
            given[SLOTS[0]] = given.pop("texture")
        for name, value in given.items():
            if name not in SLOTS:
                self._fields[name] = _converted(name, value)
            elif value is None:
                self._textures.pop(name, None)
            else:
                self._textures[name] = value if isinstance(value, Texture) else Texture(value)
        mode = _native.complete_material(self._fields)["alpha_mode"]
        if given.get("alpha_cutoff", 0.5) != 0.5 and mode != "mask":
            raise ValueError(f"alpha_cutoff is for alpha_mode='mask', not {mode!r}")

    def _record(self, index_of: Callable[[Picture], int]) -> dict[str, Any]:
        """Its fields for a scene that has each picture at the index given."""
        slots = self._textures.items()
        return self._fields | {
            slot: {**texture._fields, "picture": index_of(texture._picture)}
            for slot, texture in slots
        }

    def __getattr__(self, name: str) -> Any:
        if name == "texture" or name in SLOTS:
            return self._textures.get(SLOTS[0] if name == "texture" else name)
        return _field(self, name, _DEFAULTS)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_DEFAULTS, "texture"]

    def __repr__(self) -> str:
        color = tuple(round(value, 3) for value in self.base_color)
        return f"Material({color}, name={self.name!r}, textures={list(self._textures)})"


def _field(owner: object, name: str, defaults: Mapping[str, Any] | None = None) -> Any:
    # An object that is being unpickled has no fields yet.
    fields = {**(defaults or {}), **vars(owner).get("_fields", {})}
    if name not in fields:
        raise AttributeError(f"a {type(owner).__name__} has no attribute {name!r}")
    return tuple(fields[name]) if isinstance(fields[name], list) else fields[name]


def _converted(name: str, value: Any) -> Any:
    if name not in _DEFAULTS:
        raise TypeError(f"a Material has no keyword {name!r}: it has {', '.join(_DEFAULTS)}")
    default = _DEFAULTS[name]
    if isinstance(default, str | bool):
        return type(default)(value)
    if name == "base_color":
        color = _colors.with_alpha(_colors.linear(name, value, "3", "4"), 1)
        return _arrays.shares(name, color, "4").tolist()
    if name == "emissive" or name.endswith("_color"):
        return _colors.linear(name, value, "3", glows=True).tolist()
    if name in ("metallic", "roughness", "alpha_cutoff", "occlusion_strength"):
        return float(_arrays.shares(name, value, ""))
    convert = _arrays.finite if np.isfinite(default).all() else _arrays.numbers
    return convert(name, value, " ".join(map(str, np.shape(default)))).tolist()
