"""Bakes pictures of a mesh into its UV atlas. The error is the texels' mean, after one and all."""

import torch
import torch.nn.functional as F
from common import CONTEXT, Result, Ring, main, pattern, views

import rastrum.torch as dr


def run(size: int = 256, count: int = 24) -> Result:
    ring, truth, matrices = Ring(), pattern(size), views(count, size)
    pictures = ring.draw(truth, matrices, size)
    pos = dr.to_clip(ring.vertices, matrices)
    rast, _ = dr.rasterize(CONTEXT, pos, ring.triangles, (size, size))
    distances = dr.depth(rast, pos, ring.triangles, linear=True)

    # Drawing the mesh with its UVs as positions gives each texel its point of the surface.
    flat = F.pad(F.pad(2 * ring.uvs - 1, (0, 1)), (0, 1), value=1.0)
    atlas, _ = dr.rasterize(CONTEXT, flat[None], ring.uv_triangles, (size, size))
    points, _ = dr.interpolate(pos, atlas.expand(count, -1, -1, -1), ring.triangles)
    in_picture = points[..., :2] / points[..., 3:] / 2 + 0.5

    # A picture counts where it shows that point, and not something in front of it.
    colors = dr.texture(pictures, in_picture, boundary_mode="zero")
    miss = dr.texture(distances, in_picture, boundary_mode="zero") - points[..., 3:]
    weights = torch.exp(-((miss * size) ** 2))
    baked = (colors * weights).cumsum(0) / weights.cumsum(0).clamp(min=1e-6)

    first, last = (F.l1_loss(baked[view], truth[0]).item() for view in (0, -1))
    return Result(first, last, [pictures[0], baked[0], baked[-1]])


if __name__ == "__main__":
    main(run, __doc__)
