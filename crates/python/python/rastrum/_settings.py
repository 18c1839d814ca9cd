"""How a batch is drawn."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from . import _arrays, _colors, _native
from ._environment import Environment, as_environment
from ._shader import Shader


class Settings(TypedDict, total=False):
    """The keywords of `Renderer.render`. The first of each choice is its default.

    >>> look = rastrum.Settings(encoding="srgb8", background=(1, 1, 1), msaa=4)
    """

    encoding: Literal["linear", "premultiplied", "srgb8"]
    """Colour and albedo as in an NPY file, an EXR file or a PNG."""
    id_type: Literal["uint32", "int32"]
    """Of ids and counts. PyTorch computes and indexes only with "int32"."""
    background: ArrayLike | Literal["environment"]
    """Linear RGB, RGBA with straight alpha, or the environment. The default is transparent."""
    shading: Literal["pbr", "unlit"]
    """glTF's material model, or the base colour as it is."""
    shader: Shader | None
    """Takes the place of `shading`."""
    lights: Literal["auto", "file", "studio", "none"]
    """Which lights shine. "auto" takes the scene's own, or the studio's if it has none."""
    exposure: Literal["auto"] | float
    """Each stop doubles lit colour. "auto" dims lights that would turn the scene white."""
    environment: Environment | str | os.PathLike[str] | ArrayLike | None
    """The light from far away, or what makes an `Environment`. The default is the built-in sky."""
    environment_strength: float
    """What the environment or the sky is multiplied by. The default is 1."""
    environment_turn: float
    """Degrees about the up axis."""
    lighting: Literal["direct", "shadowed", "bounced"]
    """Whether there are shadows, and whether surfaces also light each other."""
    light_quality: int
    """Of shadows and bounced light, from 1 to 16. The default is 4."""
    ground: bool
    """Catches shadows on an unseen plane under the scene. It turns shadows on."""
    up: ArrayLike
    """The world's up direction, which the sky and the studio lights follow. The default is +y."""
    materials: bool
    """When false, everything is opaque in one plain material."""
    tonemap: Literal["none", "neutral", "aces", "agx"]
    """For lit colour. With the encoding "srgb8", the default is "neutral"."""
    cull: Literal["auto", "back", "front", "none"]
    """Which faces are dropped. "auto" drops the backs of materials that are not double-sided."""
    normal_space: Literal["world", "camera"]
    """The axes of the normal output. A camera's are OpenGL's."""
    msaa: int
    """Samples in a pixel: 1, 2, 4, 8 or 16."""
    ssaa: int
    """Colour is drawn this many times as wide and high, and filtered down."""
    filter: Literal["box", "gaussian"]
    """How it is filtered down."""
    transparency: Literal["exact", "ordered"]
    """Blended materials are blended in each pixel's depth order, or in draw order."""
    opacity: float | None
    """Blends every material with this alpha."""
    wireframe: ArrayLike | None
    """Paints the triangles' edges in this linear RGB."""
    line_width: float
    """In pixels, for lines and the wireframe. The default is 1."""
    point_size: float
    """In pixels. The default is 1."""
    conservative: bool
    """When true, a triangle covers every pixel that it overlaps."""
    pipeline: Literal["hybrid", "tiled"]
    """How CUDA draws. The image is the same."""
    sampler: Literal["hardware", "exact"]
    """CUDA filters textures with its texture units, or as the CPU does."""
    write_order: Literal["owner", "ranked", "lane-race"]
    """How CUDA orders writes to one pixel. The image is the same."""


def output_names(outputs: str | Iterable[str]) -> list[str]:
    names = [outputs] if isinstance(outputs, str) else list(dict.fromkeys(outputs))
    if not names or not all(isinstance(name, str) for name in names):
        found = reprlib.repr(outputs)
        raise ValueError(f"outputs must be one or more names, such as 'depth', not {found}")
    return names


def scene_lighting(scene: _native.Scene) -> dict[str, Any]:
    """The keywords that a scene's file asks for."""
    asked = {name: it for name, it in _native.scene_lighting(scene).items() if it is not None}
    if "environment" in asked:
        asked["environment"] = Environment._of(asked["environment"])
    if asked.pop("environment_background", False):
        asked["background"] = "environment"
    return asked


def over_scene(given: Settings, asked: dict[str, Any]) -> Any:
    """Direct lighting and a ground exclude each other, so either also overrides the other."""
    keywords = {**asked, **given}
    if keywords.get("ground") and keywords.get("lighting") == "direct":
        keywords = {**keywords, "ground": None, "lighting": None, **given}
    return keywords


def native_settings(
    size: tuple[int, int], names: list[str], given: Settings, wide_ids: bool = False
) -> _native.Settings:
    keywords: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if "environment" in keywords:
        keywords["environment"] = as_environment(keywords["environment"])._native
    if keywords.get("ground"):
        keywords.setdefault("lighting", "shadowed")
    if isinstance(keywords.get("background"), str) and keywords["background"] == "environment":
        del keywords["background"]
        keywords["environment_background"] = True
    if "background" in keywords:
        color = _colors.linear("background", keywords["background"], "3", "4", glows=True)
        red, green, blue, alpha = _colors.with_alpha(color, 1).tolist()
        keywords["background"] = [red * alpha, green * alpha, blue * alpha, alpha]
    if "wireframe" in keywords:
        color = _colors.linear("wireframe", keywords["wireframe"], "3", glows=True)
        keywords["wireframe"] = color.tolist()
    if "up" in keywords:
        keywords["up"] = _arrays.finite("up", keywords["up"], "3").tolist()
    if "shader" in keywords:
        _arrays.instance_of("shader", keywords["shader"], Shader)
        keywords["shader"] = keywords["shader"]._native
    return _native.Settings(size, names, keywords, wide_ids)
