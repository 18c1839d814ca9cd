"""Sampling textures and cube maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import _checks
from ._operator import Gradients, Tensors, gradient_for, operator

# In the order of the kernels' constants.
_FILTERS = ("nearest", "linear", "linear-mipmap-nearest", "linear-mipmap-linear")
_BOUNDARIES = ("wrap", "clamp", "zero", "cube")

_INPUTS = "Tensor tex, Tensor? mipmaps, Tensor uv, Tensor? uv_da, Tensor? bias"
_SAMPLING = "int filter, int boundary, int last_level, bool from_base"


@operator("Tensor tex, int last_level")
def _mipmaps(tex: Tensor, last_level: int) -> Tensors:
    *layers, height, width, channels = tex.shape
    texels = sum(_side(height, k) * _side(width, k) for k in range(1, last_level + 1))
    return (tex.new_empty(texels * channels * layers[0] * (6 if len(layers) > 1 else 1)),)


@operator(f"{_INPUTS}, {_SAMPLING}")
def _texture(tex: Tensor, mipmaps: Any, uv: Tensor, *_: Any) -> Tensors:
    return (tex.new_empty(*uv.shape[:3], tex.shape[-1]),)


@operator(f"{_INPUTS}, Tensor grad_out, {_SAMPLING}, bool[] wanted", outputs=5)
def _texture_grad(*args: Any) -> Tensors:
    pairs = zip(args[:5], args[-1], strict=True)
    return tuple(gradient_for(tensor, wanted, args[0]) for tensor, wanted in pairs)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:5])
    ctx.sampling = inputs[5:]


def _backward(ctx: Any, grad_out: Tensor) -> Gradients:
    wanted = list(ctx.needs_input_grad[:5])
    return tuple(_texture_grad(*ctx.saved_tensors, grad_out, *ctx.sampling, wanted))


_texture.differentiable(_save, _backward)


@dataclass(frozen=True)
class Mipmaps:
    """The levels after a texture's base, end to end."""

    texels: Tensor | None
    last_level: int
    base_shape: tuple[int, ...]


def texture_construct_mip(
    tex: Tensor, max_mip_level: int | None = None, cube_mode: bool = False
) -> Mipmaps:
    """Makes the `mip` of `texture` once, for a texture that does not change."""
    tex = _checked_texture(tex, cube_mode)
    last_level = _last_level(tex, _level_limit(max_mip_level))
    texels = _mipmaps(tex.detach(), last_level) if last_level else None
    return Mipmaps(texels, last_level, tuple(tex.shape))


def texture(
    tex: Tensor,
    uv: Tensor,
    uv_da: Tensor | None = None,
    mip_level_bias: Tensor | None = None,
    mip: Mipmaps | Sequence[Tensor] | None = None,
    filter_mode: str = "auto",
    boundary_mode: str = "wrap",
    max_mip_level: int | None = None,
) -> Tensor:
    """Samples `tex` [N or 1, h, w, C] at `uv` [N, H, W, 2], and returns [N, H, W, C].

    `filter_mode` is "nearest", "linear", "linear-mipmap-nearest" or "linear-mipmap-linear". The
    last two choose a level from `uv_da`, the derivatives that `interpolate` gives, plus
    `mip_level_bias` [N, H, W]. "auto" is the last if either is given, and else "linear". `mip` is
    from `texture_construct_mip`, or a list of levels 1, 2, … that get gradients of their own.

    `boundary_mode` is "wrap", "clamp", "zero" or "cube". A cube map is [N or 1, 6, s, s, C], and
    its `uv` is a direction of three channels.
    """
    has_level = uv_da is not None or mip_level_bias is not None
    if filter_mode == "auto":
        filter_mode = _FILTERS[3 if has_level else 1]
    filtering = _choice("filter_mode", filter_mode, _FILTERS)
    boundary, cube = _choice("boundary_mode", boundary_mode, _BOUNDARIES), boundary_mode == "cube"
    tex = _checked_texture(tex, cube)
    uv = _checks.images("uv", uv, 3 if cube else 2, tex)
    views, height, width, axes = uv.shape
    if tex.shape[0] != 1 and tex.shape[0] != views:
        raise ValueError(f"tex must hold 1 texture or one for each of {views} images of uv")
    if "mipmap" not in filter_mode or _level_limit(max_mip_level) == 0:
        base: Tensor = _texture(tex, None, uv, None, None, min(filtering, 1), boundary, 0, False)
        return base

    if not has_level:
        raise ValueError(f"filter_mode {filter_mode!r} needs uv_da or mip_level_bias")
    if uv_da is not None:
        uv_da = _checks.shaped("uv_da", uv_da, (views, height, width, 2 * axes), tex)
    if mip_level_bias is not None:
        mip_level_bias = _checks.shaped("mip_level_bias", mip_level_bias, uv.shape[:3], tex)
    mip = texture_construct_mip(tex, max_mip_level, cube) if mip is None else mip
    levels = _checked_mipmaps(mip, tex) if isinstance(mip, Mipmaps) else _joined(mip, tex)
    sampling = filtering, boundary, levels.last_level, isinstance(mip, Mipmaps)
    out: Tensor = _texture(tex, levels.texels, uv, uv_da, mip_level_bias, *sampling)
    return out


def _choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def _checked_texture(value: object, cube: bool) -> Tensor:
    tex = _checks.floats("tex", value)
    shape = tex.shape
    if cube and not (len(shape) == 5 and shape[1] == 6 and shape[2] == shape[3] > 0):
        raise _checks.wrong_shape("tex", tex, "[N or 1, 6, s, s, C] of a cube map")
    if not cube and not (len(shape) == 4 and shape[1] > 0 and shape[2] > 0):
        raise _checks.wrong_shape("tex", tex, "[N or 1, h, w, C], with at least one texel")
    return tex


def _side(base: int, level: int) -> int:
    return max(base // (1 << level), 1)


def _level_limit(max_mip_level: int | None) -> int | None:
    if max_mip_level is not None and max_mip_level < 0:
        raise ValueError(f"max_mip_level must not be negative, not {max_mip_level}")
    return max_mip_level


def _last_level(tex: Tensor, limit: int | None) -> int:
    height, width, level = tex.shape[-3], tex.shape[-2], 0
    while (height > 1 or width > 1) and level != limit:
        if (height > 1 and height % 2) or (width > 1 and width % 2):
            raise ValueError(
                f"level {level} of tex is {height} × {width}, which cannot be halved: use sides "
                f"that are powers of two, or max_mip_level={level}"
            )
        height, width, level = _side(height, 1), _side(width, 1), level + 1
    return level


def _checked_mipmaps(mip: Mipmaps, tex: Tensor) -> Mipmaps:
    if mip.base_shape != tuple(tex.shape):
        raise ValueError(f"mip was made for {list(mip.base_shape)}, and tex is {list(tex.shape)}")
    if mip.texels is not None:
        _checks.floats("mip", mip.texels, tex)
    return mip


def _joined(levels: object, tex: Tensor) -> Mipmaps:
    if not isinstance(levels, (list, tuple)):
        raise TypeError("mip must be a list of tensors, or come from texture_construct_mip")
    if _last_level(tex, len(levels)) < len(levels):
        raise ValueError(f"mip has {len(levels)} levels, and goes on past a level of 1 × 1")
    *layers, height, width, channels = tex.shape
    flat = []
    for k, level in enumerate(levels, 1):
        shape = (*layers, _side(height, k), _side(width, k), channels)
        flat.append(_checks.shaped(f"mip[{k - 1}]", level, shape, tex).reshape(-1))
    return Mipmaps(torch.cat(flat) if flat else None, len(flat), tuple(tex.shape))
