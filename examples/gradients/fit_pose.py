"""Finds a knot's rotation and place from one silhouette. The error is its vertices' mean distance."""

import torch
import torch.nn.functional as F
from common import CONTEXT, Result, grid, main, tube
from torch import Tensor

import rastrum
import rastrum.torch as dr


def knot(t: Tensor) -> Tensor:
    x, y = t.sin() + 2 * (2 * t).sin(), t.cos() - 2 * (2 * t).cos()
    return torch.stack([x, y, -1.5 * (3 * t).sin()], -1) / 3.5


def run(size: int = 256, steps: int = 300) -> Result:
    vertices, triangles = tube(knot, 0.12, 12, 120), grid(12, 120, closed=True)
    topology = dr.antialias_construct_topology_hash(triangles)
    camera = dr.clip_matrices(rastrum.Cameras.look_at((0, 0, 3.5), size=size))

    def place(pose: Tensor) -> Tensor:
        """`pose` is a rotation vector and a translation."""
        turn = torch.linalg.matrix_exp(torch.linalg.cross(torch.eye(3), pose[None, :3]))
        posed: Tensor = vertices @ turn.T + pose[3:]
        return posed

    def silhouette(pose: Tensor) -> Tensor:
        pos = dr.to_clip(place(pose), camera)
        rast, _ = dr.rasterize(CONTEXT, pos, triangles, (size, size))
        return dr.edge_gradients((rast[..., 3:] > 0).float(), rast, pos, triangles, topology)

    truth, pose = torch.tensor([0.35, -0.3, 0.35, 0.15, -0.1, 0.1]), torch.zeros(6)
    target, start = silhouette(truth), silhouette(pose)
    optimizer = torch.optim.Adam([pose.requires_grad_()], lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        difference = (silhouette(pose) - target)[..., 0]
        # The coarser scales pull from farther away.
        loss = torch.stack(
            [F.avg_pool2d(difference, size // n).square().mean() for n in (8, 32, size)]
        )
        optimizer.zero_grad()
        loss.sum().backward()
        optimizer.step()
        schedule.step()

    first, last = ((place(it) - place(truth)).norm(dim=1).mean().item() for it in (0 * pose, pose))
    overlays = [
        torch.cat([it, (it + target) / 2, target], -1)[0] for it in (start, silhouette(pose))
    ]
    return Result(first, last, [target[0], *overlays])


if __name__ == "__main__":
    main(run, __doc__)
