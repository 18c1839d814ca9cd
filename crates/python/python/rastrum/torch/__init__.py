"""Differentiable rasterization for PyTorch, on CUDA and the CPU, with nvdiffrast's interface.

>>> import torch
>>> import rastrum.torch as dr
>>> pos = torch.tensor([[[-0.8, -0.8, 0, 1], [0.8, -0.8, 0, 1], [0, 0.8, 0, 1]]]).requires_grad_()
>>> tri = torch.tensor([[0, 1, 2]], dtype=torch.int32)
>>> rast, _ = dr.rasterize(dr.RasterizeCudaContext(), pos, tri, (64, 64))
>>> color, _ = dr.interpolate(torch.ones(3, 1), rast, tri)
>>> dr.edge_gradients(color, rast, pos, tri).mean().backward()
>>> round(pos.grad[0, 2, 1].item(), 2)  # Raising the tip covers more of the image.
0.2
"""

from ._contexts import RasterizeCudaContext, RasterizeGLContext, get_log_level, set_log_level
from ._interpolate import depth, interpolate
from ._rasterize import DepthPeeler, rasterize, triangle_indices
from ._scenes import MeshTensors, clip_matrices, scene_meshes, to_clip
from ._stand_in import replace_nvdiffrast
from ._texture import texture, texture_construct_mip
from ._visibility import antialias, antialias_construct_topology_hash, edge_gradients

__all__ = [
    "DepthPeeler",
    "MeshTensors",
    "RasterizeCudaContext",
    "RasterizeGLContext",
    "antialias",
    "antialias_construct_topology_hash",
    "clip_matrices",
    "depth",
    "edge_gradients",
    "get_log_level",
    "interpolate",
    "rasterize",
    "replace_nvdiffrast",
    "scene_meshes",
    "set_log_level",
    "texture",
    "texture_construct_mip",
    "to_clip",
    "triangle_indices",
]
