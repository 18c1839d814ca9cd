"""From values at vertices to values at pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from . import _checks
from ._operator import Gradients, Tensors, gradient_for, operator

_INPUTS = "Tensor attr, Tensor rast, Tensor tri, Tensor? rast_db"


@operator(f"{_INPUTS}, int[] listed", outputs=2)
def _interpolate(
    attr: Tensor, rast: Tensor, tri: Tensor, rast_db: Tensor | None, listed: Sequence[int]
) -> Tensors:
    size, channels = rast.shape[:3], attr.shape[-1]
    derived = 0 if rast_db is None else len(listed) or channels
    return attr.new_empty(*size, channels), attr.new_empty(*size, 2 * derived)


@operator(
    f"{_INPUTS}, Tensor? grad_out, Tensor? grad_out_da, int[] listed, bool[] wanted", outputs=3
)
def _interpolate_grad(
    attr: Tensor, rast: Tensor, tri: Tensor, rast_db: Tensor | None, *rest: Any
) -> Tensors:
    pairs = zip((attr, rast, rast_db), rest[-1], strict=True)
    return tuple(gradient_for(tensor, wanted, attr) for tensor, wanted in pairs)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensors) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.listed = inputs[4]


def _backward(ctx: Any, grad_out: Tensor | None, grad_out_da: Tensor | None) -> Gradients:
    attr, rast, _, rast_db, _ = ctx.needs_input_grad
    grads = _interpolate_grad(
        *ctx.saved_tensors, grad_out, grad_out_da, ctx.listed, [attr, rast, rast_db]
    )
    return grads[0], grads[1], None, grads[2]


_interpolate.differentiable(_save, _backward)


def interpolate(
    attr: Tensor,
    rast: Tensor,
    tri: Tensor,
    rast_db: Tensor | None = None,
    diff_attrs: Literal["all"] | Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """Interpolates `attr`, which is [N or 1, V, C] or [V, C], at the pixels of `rast`.

    `tri` indexes `attr`, and may differ from the indices that were drawn. Returns [N, H, W, C],
    which is 0 on the background, and (d/dX, d/dY) of each channel of `diff_attrs` in turn. Those
    need `rast_db`.
    """
    rast = _checks.images("rast", rast, 4)
    attr, tri = _checks.vertices("attr", attr, None, rast), _checks.triangles(tri, rast)
    listed = _listed(diff_attrs, attr.shape[-1])
    if listed is None:
        rast_db = None
    elif rast_db is None:
        raise ValueError("diff_attrs needs rast_db")
    else:
        rast_db = _checks.shaped("rast_db", rast_db, rast.shape, rast)
    out, out_da = _interpolate(attr, rast, tri, rast_db, listed or [])
    return out, out_da


def depth(rast: Tensor, pos: Tensor, tri: Tensor, linear: bool = False) -> Tensor:
    """Depth as [N, H, W, 1], with gradients to `pos`. It is 0 on the background.

    It is z/w, as in `rast`. With `linear` it is w, which under a perspective projection is the
    distance along the camera's axis.
    """
    pos = _checks.vertices("pos", pos, 4, _checks.images("rast", rast, 4))
    if linear:
        return interpolate(pos[..., 3:], rast, tri)[0]
    z, w = torch.split(interpolate(pos[..., 2:], rast, tri)[0], 1, dim=-1)
    return z / torch.where(w == 0, 1, w)


def _listed(diff_attrs: Literal["all"] | Sequence[int] | None, channels: int) -> list[int] | None:
    """The channels to differentiate: None for none, and an empty list for all."""
    if diff_attrs is None:
        return None
    if isinstance(diff_attrs, str):
        if diff_attrs != "all":
            raise ValueError(f"diff_attrs must be 'all' or a list of channels, not {diff_attrs!r}")
        return []
    try:
        listed = [int(channel) for channel in diff_attrs]
    except (TypeError, ValueError):
        raise TypeError(f"diff_attrs must be 'all' or a list, not {diff_attrs!r}") from None
    if not all(-channels <= channel < channels for channel in listed):
        raise ValueError(f"diff_attrs is {listed}, but attr has {channels} channels")
    return [channel % channels for channel in listed] or None
