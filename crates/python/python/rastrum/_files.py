"""Saving images and video."""

from __future__ import annotations

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _colors, _native

# The frames a second of views that are not times, as in a turntable.
DEFAULT_FPS = 24.0


def save(
    path: str | os.PathLike[str],
    image: ArrayLike,
    output: str = "color",
    *,
    encoding: Literal["linear", "premultiplied"] = "linear",
    depth_scale: float | None = None,
) -> None:
    """Writes one view of `output` as the command would, in the format of the path's extension.

    `image` is [height, width, channels], as `Renderer.render` gives it. Colour may also be RGB. In
    uint8 it is sRGB, and `encoding` says what floats hold. No tone map is applied here, so render a
    PNG's colour with `encoding="srgb8"`. A PNG holds depth times `depth_scale`, in 16 bits.

    >>> scene = rastrum.load("builtin:demo")
    >>> camera = rastrum.Cameras.around(scene, size=32)
    >>> images = rastrum.Renderer(scene).render(camera, ["color", "depth"], encoding="srgb8")
    >>> rastrum.save("garden.png", images["color"][0])
    >>> rastrum.save("garden.exr", images["depth"][0], "depth")
    """
    is_derived = _native.is_derived(output)
    channels, is_color, is_integer = (
        ("channels", False, False) if is_derived else _native.describe_output(output)
    )
    if encoding not in ("linear", "premultiplied"):
        raise ValueError(f"unknown encoding {encoding!r} of floats: use linear or premultiplied")
    if depth_scale is not None and output != "depth":
        raise ValueError(f"depth_scale is for depth, not {output}")
    array = _arrays.as_array("image", image)
    array = array[..., None] if array.ndim == 2 else array
    if is_color and array.ndim == 3 and array.shape[-1] == 3:
        array = _colors.with_alpha(array, 255 if array.dtype == np.uint8 else 1)
    form = f"height width {channels}"
    words: NDArray[Any]
    if output == "triangle" and array.dtype.kind in "iu" and array.size and array.max() >= 2**32:
        _arrays.check_shape("image", array.shape, form)
        if array.min() < 0:
            raise ValueError(f"ids cannot be negative, but one is {array.min()}")
        words = np.array(array, dtype=np.uint64, order="C")
    elif is_integer:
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


def save_video(
    path: str | os.PathLike[str], frames: ArrayLike, *, fps: float = DEFAULT_FPS
) -> None:
    """Writes a GIF, APNG, WebP or MP4, by the path's extension. An MP4 needs `ffmpeg` on the path.

    `frames` are [frames, height, width, 4] in uint8, as `encoding="srgb8"` gives colour.

    >>> scene = rastrum.load("builtin:demo")
    >>> cameras = rastrum.Cameras.around(scene, "orbit:3", size=16)
    >>> color = rastrum.Renderer(scene).render(cameras, encoding="srgb8")["color"]
    >>> rastrum.save_video("turntable.gif", color, fps=10)
    """
    name, array = _arrays.path("path", path), _arrays.as_array("frames", frames)
    _native.check_video(name, "color", fps)
    _arrays.check_shape("frames", array.shape, "frames height width 4")
    if array.dtype != np.uint8:
        raise TypeError(f"frames must be uint8, as encoding='srgb8' gives, not {array.dtype}")
    if not len(array):
        raise ValueError("a video needs at least one frame")
    _native.save_video(name, _arrays.dense(array, np.uint8), fps)
