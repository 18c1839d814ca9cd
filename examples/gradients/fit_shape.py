"""Bends a plain ring into a wavy one from shaded views. The error is that of views it never saw."""

import torch
import torch.nn.functional as F
from common import CONTEXT, Result, Ring, main, views
from torch import Tensor

import rastrum.torch as dr

ROWS, COLUMNS = 24, 64


def draw(vertices: Tensor, triangles: Tensor, matrices: Tensor, size: int) -> Tensor:
    """Colours the mesh by its normals."""
    a, b, c = vertices[triangles].unbind(1)
    areas = torch.linalg.cross(b - a, c - a).repeat_interleave(3, dim=0)
    normals = F.normalize(
        torch.zeros_like(vertices).index_add(0, triangles.flatten(), areas), dim=1
    )
    pos = dr.to_clip(vertices, matrices)
    rast, _ = dr.rasterize(CONTEXT, pos, triangles, (size, size))
    color, _ = dr.interpolate(0.55 + 0.45 * normals, rast, triangles)
    return dr.edge_gradients(color, rast, pos, triangles)


def smooth(offsets: Tensor) -> Tensor:
    """Spreads each vertex's offset over its neighbours, which keeps the mesh from tangling."""
    field = offsets.reshape(ROWS, COLUMNS, 3)
    for axis in (0, 1) * 4:
        field = (field.roll(1, axis) + 2 * field + field.roll(-1, axis)) / 4
    return field.reshape(-1, 3)


def run(size: int = 192, steps: int = 200) -> Result:
    ring = Ring(ROWS, COLUMNS)
    x, y, z = ring.vertices.unbind(1)
    angle = torch.atan2(y, x)
    swell = 0.92 + 0.14 * torch.cos(5 * angle)
    truth = torch.stack([x * swell, y * swell, 0.6 * z + 0.18 * torch.sin(3 * angle)], 1)
    seen, unseen = views(8, size), views(5, size)
    targets = draw(truth, ring.triangles, seen, size)

    offsets = torch.zeros_like(truth, requires_grad=True)
    optimizer = torch.optim.Adam([offsets], lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        images = draw(ring.vertices + smooth(offsets), ring.triangles, seen, size)
        optimizer.zero_grad()
        F.mse_loss(images, targets).backward()
        optimizer.step()
        schedule.step()

    shapes = truth, ring.vertices, ring.vertices + smooth(offsets)
    right, first, last = (draw(shape, ring.triangles, unseen, size) for shape in shapes)
    errors = (F.l1_loss(images, right).item() for images in (first, last))
    return Result(next(errors), next(errors), [right[1], first[1], last[1]])


if __name__ == "__main__":
    main(run, __doc__)
