"""What the examples share: meshes and a texture from formulas, cameras, and the command line."""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

import rastrum
import rastrum.torch as dr

CONTEXT = dr.RasterizeCudaContext()


@dataclass
class Result:
    first_error: float
    last_error: float
    pictures: list[Tensor]  # each [H, W, 1 or 3], of one height, with row 0 on top


def grid(rows: int, columns: int, closed: bool) -> Tensor:
    """The triangles of a grid of squares. If it is `closed`, opposite borders share vertices."""
    height, width = (rows, columns) if closed else (rows + 1, columns + 1)
    y, x = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
    corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)]
    indices = [(y + dy) % height * width + (x + dx) % width for dy, dx in corners]
    return torch.stack(indices, -1).reshape(-1, 3).int()


def tube(path: Callable[[Tensor], Tensor], radius: float, rows: int, columns: int) -> Tensor:
    """The vertices of a closed `grid` around a closed path, which takes angles to points."""
    along = torch.arange(columns) * 2 * math.pi / columns
    around = (torch.arange(rows) * 2 * math.pi / rows)[:, None, None]
    ahead = F.normalize(path(along + 0.01) - path(along - 0.01), dim=-1)
    side = F.normalize(torch.linalg.cross(ahead, torch.tensor([[0.0, 0.0, 1.0]])), dim=-1)
    offsets = around.cos() * side + around.sin() * torch.linalg.cross(side, ahead)
    return torch.reshape(path(along) + radius * offsets, (-1, 3))


class Ring:
    """A torus. Its UVs have indices of their own, since the atlas is cut open where it is not."""

    def __init__(self, rows: int = 32, columns: int = 64) -> None:
        def circle(t: Tensor) -> Tensor:
            return 0.7 * torch.stack([t.cos(), t.sin(), 0 * t], -1)

        self.vertices = tube(circle, 0.33, rows, columns)
        self.triangles, self.uv_triangles = grid(rows, columns, True), grid(rows, columns, False)
        steps = torch.linspace(0, 1, columns + 1), torch.linspace(0, 1, rows + 1)
        self.uvs = torch.stack(torch.meshgrid(*steps, indexing="xy"), -1).reshape(-1, 2)

    def draw(self, texture: Tensor, matrices: Tensor, size: int) -> Tensor:
        pos = dr.to_clip(self.vertices, matrices)
        rast, rast_db = dr.rasterize(CONTEXT, pos, self.triangles, (size, size))
        uv, uv_da = dr.interpolate(self.uvs, rast, self.uv_triangles, rast_db, "all")
        return dr.texture(texture, uv, uv_da) * (rast[..., 3:] > 0)


def pattern(size: int) -> Tensor:
    """A texture [1, size, size, 3] of spots on bands of colour."""
    steps = (torch.arange(size) + 0.5) * 2 * math.pi / size
    v, u = steps[:, None, None], steps[None, :, None]
    spots = torch.sigmoid(8 * (torch.sin(8 * u) * torch.sin(3 * v) - 0.4))
    return torch.lerp(0.5 + 0.4 * torch.sin(u + v + torch.tensor([0, 2, 4])), 1 + 0 * u, spots)[
        None
    ]


def views(count: int, size: int) -> Tensor:
    """Clip matrices of cameras all around a ball of radius 1."""
    ball = rastrum.Scene(rastrum.Mesh([[-0.7] * 3, [0.7] * 3]))
    return dr.clip_matrices(rastrum.Cameras.around(ball, f"sphere:{count}", size=size))


def main(run: Callable[[], Result], description: str | None) -> None:
    from PIL import Image

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("picture", help="the PNG file to write")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    with torch.device(arguments.device):
        result = run()
    print(f"error: {result.first_error:.4g} at first, {result.last_error:.4g} at last")
    row = torch.cat([picture.detach().expand(-1, -1, 3) for picture in result.pictures], 1)
    Image.fromarray((255 * row.clamp(0, 1)).round().byte().cpu().numpy()).save(arguments.picture)
