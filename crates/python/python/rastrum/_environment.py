"""The light from far away."""

from __future__ import annotations

import functools
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._read_only import ReadOnly


class Environment(ReadOnly):
    """An equirectangular picture of linear radiance, for the `environment` setting.

    `source` is a Radiance HDR or EXR file, or an array of [height, width, 3] whose first row is
    overhead. A fourth channel is dropped, and negative values become 0.

    >>> sky, grass = (0.6, 0.8, 1.2), (0.1, 0.2, 0.05)
    >>> outdoors = rastrum.Environment([[sky], [grass]])
    >>> outdoors
    Environment(size=(1, 2))
    >>> scene = rastrum.load("builtin:demo")
    >>> camera = rastrum.Cameras.around(scene, size=8)
    >>> images = rastrum.Renderer(scene).render(camera, environment=outdoors, lighting="direct")
    """

    _advice = "make a new Environment"

    def __init__(self, source: str | os.PathLike[str] | ArrayLike) -> None:
        if isinstance(source, str | os.PathLike):
            self._native = _native.Environment.load(_arrays.path("environment", source))
        else:
            texels = _arrays.numbers("environment", source, "h w 3", "h w 4", dtype=np.float32)
            height, width = texels.shape[:2]
            self._native = _native.Environment((width, height), texels[..., :3].tobytes())

    @classmethod
    def _of(cls, native: _native.Environment) -> Environment:
        environment = cls.__new__(cls)
        environment._native = native
        return environment

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height."""
        return self._native.size()

    @property
    def texels(self) -> NDArray[np.float32]:
        """A copy of the picture, as [height, width, 3]."""
        width, height = self.size
        return np.frombuffer(self._native.texels(), np.float32).reshape(height, width, 3).copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Environment, (self.texels,)

    def __repr__(self) -> str:
        return f"Environment(size={self.size})"


def as_environment(given: Any) -> Environment:
    """A file that was given lately is read again only if it has changed."""
    if isinstance(given, Environment):
        return given
    if isinstance(given, str | os.PathLike):
        status = os.stat(given)
        marks = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
        return _read(os.fspath(given), (*marks, status.st_ctime_ns))
    return Environment(given)


@functools.lru_cache(maxsize=4)
def _read(path: str, _marks: tuple[int, ...]) -> Environment:
    return Environment(path)
