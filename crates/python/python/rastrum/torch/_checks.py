"""Checks of arguments. Kernels rely on the shapes, types and devices that these let through."""

from __future__ import annotations

import torch
from torch import Tensor

# Ids are floats: the integers up to 2^24, and then each finite float in turn.
LAST_PLAIN_ID = 1 << 24
ID_BITS_OFFSET = 0x4B800000 - LAST_PLAIN_ID
MAX_TRIANGLES = 0x7F7FFFFF - ID_BITS_OFFSET
MAX_PIXELS = MAX_VERTICES = 2**31 - 1


def tensor(name: str, value: object, dtype: torch.dtype, beside: Tensor | None = None) -> Tensor:
    """`value` as a tensor of `dtype`, on the device of `beside`. Autocast's floats are widened."""
    if not isinstance(value, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")
    if beside is not None and value.device != beside.device:
        raise ValueError(f"{name} is on {value.device}, and the others are on {beside.device}")
    if not (value.is_cuda or value.is_cpu) or value.layout != torch.strided:
        raise ValueError(f"{name} must be a dense tensor on a CUDA device or the CPU")
    if value.dtype == dtype:
        return value
    is_narrow = value.dtype in (torch.float16, torch.bfloat16)
    if dtype == torch.float32 and is_narrow and torch.is_autocast_enabled(value.device.type):
        return value.float()
    raise TypeError(f"{name} must be {dtype}, not {value.dtype}")


def floats(name: str, value: object, beside: Tensor | None = None) -> Tensor:
    return tensor(name, value, torch.float32, beside)


def wrong_shape(name: str, value: Tensor, expected: object) -> ValueError:
    return ValueError(f"{name} must have the shape {expected}, not {list(value.shape)}")


def shaped(name: str, value: object, shape: tuple[int, ...], beside: Tensor) -> Tensor:
    """Floats of exactly `shape`."""
    checked = floats(name, value, beside)
    if checked.shape != shape:
        raise wrong_shape(name, checked, list(shape))
    return checked


def images(name: str, value: object, channels: int, beside: Tensor | None = None) -> Tensor:
    checked = floats(name, value, beside)
    shape = checked.shape
    if len(shape) != 4 or shape[3] != channels:
        raise wrong_shape(name, checked, f"[N, H, W, {channels}]")
    pixel_count(name, shape[0] * shape[1] * shape[2])
    return checked


def pixel_count(name: str, count: int) -> None:
    if count > MAX_PIXELS:
        raise ValueError(f"{name} makes {count} pixels in all, and the limit is {MAX_PIXELS}")


def triangles(value: object, beside: Tensor | None = None) -> Tensor:
    tri = tensor("tri", value, torch.int32, beside)
    shape = tri.shape
    if len(shape) != 2 or shape[1] != 3:
        raise wrong_shape("tri", tri, "[T, 3]")
    if shape[0] > MAX_TRIANGLES:
        raise ValueError(f"tri has {shape[0]} triangles, and the limit is {MAX_TRIANGLES}")
    return tri


def vertices(name: str, value: object, channels: int | None, rast: Tensor | None = None) -> Tensor:
    """Values for each vertex, in all images of `rast` or in each."""
    checked = floats(name, value, rast)
    shape = checked.shape
    if (
        len(shape) not in (2, 3)
        or (channels is not None and shape[-1] != channels)
        or (rast is not None and len(shape) == 3 and shape[0] != 1 and shape[0] != rast.shape[0])
    ):
        views, last = "N" if rast is None else f"{rast.shape[0]} or 1", channels or "C"
        raise wrong_shape(name, checked, f"[{views}, V, {last}] or [V, {last}]")
    if shape[-2] > MAX_VERTICES:
        raise ValueError(f"{name} has {shape[-2]} vertices, and the limit is {MAX_VERTICES}")
    return checked
