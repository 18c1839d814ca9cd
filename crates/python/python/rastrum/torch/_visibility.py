"""The gradients of what hides what."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import _checks
from ._operator import Gradients, Tensors, gradient_for, operator

_DRAWN = "Tensor color, Tensor rast, Tensor pos, Tensor tri"


@operator("Tensor tri")
def _topology(tri: Tensor) -> Tensors:
    return (tri.new_empty(tri.shape),)


@operator(f"{_DRAWN}, Tensor neighbors, float boost", outputs=2)
def _antialias(color: Tensor, *_: Any) -> Tensors:
    return color.new_empty(color.shape), color.new_empty(color.shape[:3], dtype=torch.int32)


@operator(f"{_DRAWN}, Tensor blends, Tensor grad_out, float boost, bool[] wanted", outputs=2)
def _antialias_grad(color: Tensor, rast: Tensor, pos: Tensor, *rest: Any) -> Tensors:
    return gradient_for(color, rest[-1][0], color), gradient_for(pos, rest[-1][1], color)


@operator(f"{_DRAWN}, Tensor neighbors, Tensor grad_out")
def _edges_grad(color: Tensor, rast: Tensor, pos: Tensor, *_: Any) -> Tensors:
    return (pos.new_empty(pos.shape),)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensors) -> None:
    ctx.save_for_backward(*inputs[:4], output[1])
    ctx.boost = inputs[-1]


def _backward(ctx: Any, grad_out: Tensor, _: Any) -> Gradients:
    wanted = [ctx.needs_input_grad[0], ctx.needs_input_grad[2]]
    grad_color, grad_pos = _antialias_grad(*ctx.saved_tensors, grad_out, ctx.boost, wanted)
    return grad_color, None, grad_pos


_antialias.differentiable(_save, _backward)


class _Edges(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, color: Tensor, *drawn: Tensor) -> Tensor:
        ctx.save_for_backward(color, *drawn)
        return color.clone()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Gradients:
        if torch.is_grad_enabled():
            raise RuntimeError("edge_gradients has first-order gradients only")
        return grads[0], None, _edges_grad(*ctx.saved_tensors, grads[0]), None, None


@dataclass(frozen=True)
class Topology:
    """For each corner of each triangle, the corner across the edge opposite."""

    neighbors: Tensor


def antialias_construct_topology_hash(tri: Tensor) -> Topology:
    """Finds the triangles' neighbours once, for `antialias` and `edge_gradients`."""
    return Topology(_topology(_checks.triangles(tri)))


def antialias(
    color: Tensor,
    rast: Tensor,
    pos: Tensor,
    tri: Tensor,
    topology_hash: Topology | None = None,
    pos_gradient_boost: float = 1.0,
) -> Tensor:
    """Blends `color` [N, H, W, C] across silhouettes, which gives `pos` gradients of visibility.

    It misses intersections, and silhouettes whose own triangle covers no pixel's centre.
    `edge_gradients` has neither fault.
    """
    drawn = _checked(color, rast, pos, tri)
    out: Tensor = _antialias(*drawn, _neighbors(topology_hash, tri), float(pos_gradient_boost))[0]
    return out


def edge_gradients(
    color: Tensor, rast: Tensor, pos: Tensor, tri: Tensor, topology_hash: Topology | None = None
) -> Tensor:
    """Returns `color` [N, H, W, C] as it is, and gives `pos` the gradients of visibility.

    Those are what a box-filtered image gets from the motion of silhouettes and intersections, at
    any size of triangle. Call it on the finished image, with its background. Triangles are joined
    where they share two vertex indices.
    """
    color, rast, pos, tri = _checked(color, rast, pos, tri)
    if not (pos.requires_grad and torch.is_grad_enabled()):
        return color.clone()
    apply: Callable[..., Tensor] = _Edges.apply
    return apply(color, rast.detach(), pos, tri, _neighbors(topology_hash, tri))


def _checked(color: Tensor, rast: Tensor, pos: Tensor, tri: Tensor) -> Tensors:
    rast = _checks.images("rast", rast, 4)
    color = _checks.floats("color", color, rast)
    if color.dim() != 4 or color.shape[:3] != rast.shape[:3]:
        raise _checks.wrong_shape("color", color, "[{}, {}, {}, C]".format(*rast.shape))
    return color, rast, _checks.vertices("pos", pos, 4, rast), _checks.triangles(tri, rast)


def _neighbors(topology: Topology | None, tri: Tensor) -> Tensor:
    if topology is None:
        made: Tensor = _topology(tri)
        return made
    if not isinstance(topology, Topology):
        raise TypeError("topology_hash must come from antialias_construct_topology_hash")
    if topology.neighbors.shape != tri.shape:
        raise ValueError("topology_hash was made for another number of triangles")
    return _checks.tensor("topology_hash", topology.neighbors, torch.int32, tri)
