"""Contexts. They hold no memory and no device state, so making one costs nothing."""

from __future__ import annotations

import warnings

import torch

_log_level = 1


class RasterizeCudaContext:
    """What `rasterize` takes first. Any context serves any device: the tensors choose it."""

    def __init__(self, device: torch.device | str | int | None = None) -> None:
        self.device = torch.device(device) if isinstance(device, str) else device
        self.active_depth_peeler: object = None


class RasterizeGLContext(RasterizeCudaContext):
    """Deprecated. It is a `RasterizeCudaContext`, and uses no OpenGL."""

    def __init__(
        self,
        output_db: bool = True,
        mode: str = "automatic",
        device: torch.device | str | int | None = None,
    ) -> None:
        message = "RasterizeGLContext is deprecated: use RasterizeCudaContext"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        super().__init__(device)

    def set_context(self) -> None:
        """Does nothing."""

    def release_context(self) -> None:
        """Does nothing."""


def get_log_level() -> int:
    """What `set_log_level` was last given, or 1."""
    return _log_level


def set_log_level(level: int) -> None:
    """Takes a level from 0 to 3. Rastrum logs nothing at any of them."""
    global _log_level
    if level not in range(4):
        raise ValueError(f"level must be from 0 to 3, not {level!r}")
    _log_level = level
