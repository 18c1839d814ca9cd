"""Scenes and cameras as tensors."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _arrays, _native
from .._cameras import Cameras
from .._scene import Scene

Device = torch.device | str | None


@dataclass
class MeshTensors:
    """A mesh where it stands in the world. Its base colour is `colors` times `texture`."""

    vertices: Tensor
    """[V, 3]."""
    triangles: Tensor
    """int32 [T, 3]."""
    colors: Tensor
    """[V, 4]: linear RGBA, the material's times the vertices' own."""
    normals: Tensor | None
    """[V, 3], if it has any."""
    uvs: Tensor | None
    """[V, 2], if it has any, as `texture` takes them."""
    texture: Tensor | None
    """[1, h, w, 4]: linear RGBA, if it has one and `uvs`. Meshes with the same picture share it."""
    boundary_mode: str
    """For `texture`: "clamp" if the file clamps both axes, and else "wrap"."""


def scene_meshes(scene: Scene, device: Device = None) -> list[MeshTensors]:
    """The meshes of each instance in turn. Lines and points are left out."""
    _arrays.instance_of("scene", scene, Scene)

    def tensor(data: bytes, width: int, dtype: type[Any] = np.float32) -> Tensor:
        return torch.tensor(np.frombuffer(data, dtype).reshape(-1, width), device=device)

    @functools.cache
    def texture(index: int) -> Tensor:
        data, height, width = _native.texels(scene._native, index)
        codes = tensor(data, 4, np.uint8).reshape(1, height, width, 4) / 255
        rgb = codes[..., :3]
        codes[..., :3] = torch.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return codes

    def convert(mesh: dict[str, Any]) -> MeshTensors:
        vertices = tensor(mesh["vertices"], 3)
        own = tensor(mesh["colors"], 4) if mesh["colors"] else vertices.new_ones(len(vertices), 4)
        has_texture = mesh["texture"] is not None and mesh["uvs"]
        return MeshTensors(
            vertices=vertices,
            triangles=tensor(mesh["triangles"], 3, np.int32),
            colors=own * own.new_tensor(mesh["base_color"]),
            normals=tensor(mesh["normals"], 3) if mesh["normals"] else None,
            uvs=tensor(mesh["uvs"], 2) if mesh["uvs"] else None,
            texture=texture(mesh["texture"]) if has_texture else None,
            boundary_mode="clamp" if mesh["clamps"] else "wrap",
        )

    return [convert(mesh) for mesh in _native.placed_meshes(scene._native)]


def clip_matrices(cameras: Cameras, device: Device = None) -> Tensor:
    """[N, 4, 4] from the world to clip space, for `to_clip`.

    They flip y, so that row 0 of an image is its top, as in a photograph and in `Renderer.render`.
    """
    _arrays.instance_of("cameras", cameras, Cameras)
    if cameras._rows["distortion"].any():
        raise ValueError(
            "cameras have lens distortion, which no matrix can hold: undistort the pictures, and "
            "use Cameras.from_opencv(*cameras.to_opencv(), cameras.size)"
        )
    projection, view = cameras.to_opengl()
    projection[:, 1] *= -1
    # Without a far plane, z/w can end at 0 and not at 1. Floats are finest there.
    endless = np.isinf(cameras._rows["far"])
    projection[endless, 2] = (projection[endless, 2] - projection[endless, 3]) / 2
    return torch.tensor(projection @ view, dtype=torch.float32, device=device)


def to_clip(vertices: Tensor, matrices: Tensor) -> Tensor:
    """`vertices` [V, 3] or [N, V, 3] through `matrices` [N, 4, 4], as the `pos` of `rasterize`."""
    points = torch.nn.functional.pad(vertices, (0, 1), value=1.0)
    # Half precision would move vertices by whole pixels.
    with torch.autocast(points.device.type, enabled=False):
        return points.float() @ matrices.float().mT
