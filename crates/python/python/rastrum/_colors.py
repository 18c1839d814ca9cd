"""Colours as users give them: linear floats, or sRGB in uint8."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays


def linear(name: str, colors: ArrayLike, *forms: str, glows: bool = False) -> NDArray[np.float32]:
    """RGB or RGBA in the last axis. What `glows` may be a float of any size."""
    given = _arrays.as_array(name, colors)
    if given.dtype == np.uint8:
        values = _arrays.numbers(name, given, *forms) / 255
        rgb = values[..., :3]
        values[..., :3] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return np.array(values, np.float32)
    values = _arrays.finite(name, given, *forms, dtype=np.float32)
    may_be_bytes = given.dtype.kind != "f" or not glows
    if may_be_bytes and values.max(initial=0) > 1 and (values == values.round()).all():
        raise TypeError(
            f"{name} from 0 to 255 must be uint8, not {given.dtype}: pass np.uint8(...) for sRGB, "
            f"or floats for linear colour{'' if glows else ' from 0 to 1'}"
        )
    return values


def with_alpha(colors: NDArray[Any], opaque: float) -> NDArray[Any]:
    rgba = np.full((*colors.shape[:-1], 4), opaque, colors.dtype)
    rgba[..., : colors.shape[-1]] = colors
    return rgba
