"""From triangles in clip space to each pixel's triangle and weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from . import _checks
from ._contexts import RasterizeCudaContext
from ._operator import Gradients, Tensors, operator

if TYPE_CHECKING:
    from typing_extensions import Self

MAX_SIDE = 16384


@operator(
    "Tensor pos, Tensor tri, Tensor? peeled, Tensor? ranges, SymInt height, SymInt width, bool grad_db",
    outputs=3,
)
def _rasterize(
    pos: Tensor, tri: Tensor, peeled: Any, ranges: Tensor | None, height: int, width: int, _: bool
) -> Tensors:
    size = (pos if ranges is None else ranges).shape[0], height, width
    return pos.new_empty(*size, 4), pos.new_empty(*size, 4), pos.new_empty(size, dtype=torch.int64)


@operator("Tensor pos, Tensor tri, Tensor keys, Tensor? grad_rast, Tensor? grad_rast_db")
def _rasterize_grad(pos: Tensor, *_: Any) -> Tensors:
    return (pos.new_empty(pos.shape),)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensors) -> None:
    # The keys and not `rast`, which the caller may edit in place.
    ctx.save_for_backward(inputs[0], inputs[1], output[2])
    ctx.grad_db = inputs[-1]
    if not ctx.grad_db:
        ctx.mark_non_differentiable(output[1])


def _backward(ctx: Any, grad_rast: Tensor | None, grad_db: Tensor | None, _: Any) -> Gradients:
    return (_rasterize_grad(*ctx.saved_tensors, grad_rast, grad_db if ctx.grad_db else None),)


_rasterize.differentiable(_save, _backward)


def rasterize(
    glctx: RasterizeCudaContext,
    pos: Tensor,
    tri: Tensor,
    resolution: Sequence[int],
    ranges: Tensor | None = None,
    grad_db: bool = True,
) -> tuple[Tensor, Tensor]:
    """Draws the triangles `tri` [T, 3] at a `resolution` of (H, W). Row 0 is the bottom.

    `pos` is in OpenGL's clip space. If it is [N, V, 4], each image draws every triangle. If it is
    [V, 4], each draws one of `ranges`, a CPU tensor [N, 2] of (first triangle, count).

    Returns `rast` [N, H, W, 4], which is (u, v, z/w, triangle + 1), and `rast_db`, which is
    (du/dX, du/dY, dv/dX, dv/dY). Gradients reach `pos` from u and v, and from `rast_db` if `grad_db`.
    """
    _check_idle(glctx)
    pos, tri, options = _checked(pos, tri, resolution, ranges, grad_db)
    rast, rast_db, _ = _rasterize(pos, tri, None, *options)
    return rast, rast_db


class DepthPeeler:
    """A context manager that draws what `rasterize` would, and then each layer behind that."""

    def __init__(
        self,
        glctx: RasterizeCudaContext,
        pos: Tensor,
        tri: Tensor,
        resolution: Sequence[int],
        ranges: Tensor | None = None,
        grad_db: bool = True,
    ) -> None:
        _check_idle(glctx)
        self._context, self._entered = glctx, False
        self._pos, self._tri, self._options = _checked(pos, tri, resolution, ranges, grad_db)
        self._keys: Tensor | None = None

    def __enter__(self) -> Self:
        if self._entered:
            raise RuntimeError("a DepthPeeler cannot be entered twice")
        _check_idle(self._context)
        self._context.active_depth_peeler, self._entered = self, True
        return self

    def __exit__(self, *_: object) -> None:
        self._context.active_depth_peeler = self._keys = None

    def rasterize_next_layer(self) -> tuple[Tensor, Tensor]:
        """`rast` and `rast_db` of the nearest surfaces strictly behind the last layer's."""
        if self._context.active_depth_peeler is not self:
            raise RuntimeError("call rasterize_next_layer inside the DepthPeeler's `with` block")
        rast, rast_db, self._keys = _rasterize(self._pos, self._tri, self._keys, *self._options)
        return rast, rast_db


def triangle_indices(rast: Tensor) -> Tensor:
    """Each pixel's row of `tri` as int64 [N, H, W], or -1. It is right beyond 2^24 triangles too."""
    ids = _checks.images("rast", rast, 4).detach()[..., 3]
    beyond = ids.view(torch.int32).long() - _checks.ID_BITS_OFFSET
    return torch.where(ids <= _checks.LAST_PLAIN_ID, ids.long(), beyond) - 1


def _check_idle(context: object) -> None:
    if not isinstance(context, RasterizeCudaContext):
        raise TypeError(f"glctx must be a RasterizeCudaContext, not {type(context).__name__}")
    if context.active_depth_peeler is not None:
        raise RuntimeError("glctx is in use by a DepthPeeler")


def _checked(
    pos: Tensor, tri: Tensor, resolution: Sequence[int], ranges: Tensor | None, grad_db: bool
) -> tuple[Tensor, Tensor, tuple[Any, ...]]:
    pos = _checks.vertices("pos", pos, 4)
    tri = _checks.triangles(tri, pos)
    try:
        height, width = (int(side) for side in resolution)
    except (TypeError, ValueError):
        raise TypeError(f"resolution must be (height, width), not {resolution!r}") from None
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise ValueError(f"resolution must be from 1 to {MAX_SIDE} a side, not {height, width}")
    if pos.dim() == 3:
        ranges = None
    elif ranges is None:
        raise ValueError("ranges is needed where pos is [V, 4]; pos[None] draws all triangles")
    elif not _checks.tensor("ranges", ranges, torch.int32).is_cpu:
        raise ValueError(f"ranges must be on the CPU, not on {ranges.device}")
    elif ranges.dim() != 2 or ranges.shape[1] != 2:
        raise _checks.wrong_shape("ranges", ranges, "[N, 2]")
    _checks.pixel_count("resolution", (pos if ranges is None else ranges).shape[0] * height * width)
    return pos, tri, (ranges, height, width, bool(grad_db))
