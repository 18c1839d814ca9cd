"""Saving images."""

from __future__ import annotations

import os
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _colors, _native


def save(
    path: str | os.PathLike[str],
    image: ArrayLike,
    output: str = "color",
    *,
    encoding: Literal["linear", "premultiplied"] = "linear",
    depth_scale: float | None = None,
) -> None:
    """Writes one view of `output` as the command would, in the format of the path's extension.

    `image` is [height, width, channels], as `Renderer.render` gives it. Colour in uint8 is sRGB, and
    `encoding` says what floats hold. No tone map is applied here, so render a PNG's colour with
    `encoding="srgb8"`. A PNG holds depth times `depth_scale`, in 16 bits.

    >>> scene = rastrum.load("builtin:demo")
    >>> camera = rastrum.Cameras.around(scene, size=32)
    >>> images = rastrum.Renderer(scene).render(camera, ["color", "depth"], encoding="srgb8")
    >>> rastrum.save("garden.png", images["color"][0])
    >>> rastrum.save("garden.exr", images["depth"][0], "depth")
    """
    channels, is_color, is_integer = _native.describe_output(output)
    if encoding not in ("linear", "premultiplied"):
        raise ValueError(f"unknown encoding {encoding!r} of floats: use linear or premultiplied")
    if depth_scale is not None and output != "depth":
        raise ValueError(f"depth_scale is for depth, not {output}")
    array = _arrays.as_array("image", image)
    array = array[..., None] if array.ndim == 2 else array
    form = f"height width {channels}"
    if is_integer:
        words = _arrays.indices("image", array, 2**32, form).view(np.float32)
    elif is_color and array.dtype == np.uint8:
        words, encoding = _colors.linear("image", array, form), "linear"
    elif array.dtype.kind == "f":
        words = _arrays.numbers("image", array, form, dtype=np.float32)
    else:
        raise TypeError(f"an image of {output} must be floats, not {array.dtype}")
    if is_color and encoding == "linear":
        words[..., :3] *= words[..., 3:]
    _native.save_image(_arrays.path("path", path), words, output, depth_scale)
