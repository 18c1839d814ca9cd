"""Learns a texture from views of a known mesh, through mipmaps. The error is the texels' mean."""

import torch
import torch.nn.functional as F
from common import Result, Ring, main, pattern, views


def run(size: int = 256, steps: int = 150) -> Result:
    ring, truth, matrices = Ring(), pattern(size // 2), views(24, size)
    targets = ring.draw(truth, matrices, size)

    texture = torch.full_like(truth, 0.5, requires_grad=True)
    first_error = F.l1_loss(texture, truth).item()
    optimizer = torch.optim.Adam([texture], lr=0.04)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for step in range(steps):
        batch = slice(step % 5, None, 5)
        optimizer.zero_grad()
        F.mse_loss(ring.draw(texture, matrices[batch], size), targets[batch]).backward()
        optimizer.step()
        schedule.step()

    enlarged = [it[0].repeat_interleave(2, 0).repeat_interleave(2, 1) for it in (truth, texture)]
    return Result(first_error, F.l1_loss(texture, truth).item(), [targets[9], *enlarged])


if __name__ == "__main__":
    main(run, __doc__)
