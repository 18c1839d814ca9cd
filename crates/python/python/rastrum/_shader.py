"""A user's shader."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from . import _arrays, _native
from ._read_only import ReadOnly


class Shader(ReadOnly):
    """CUDA code that gives surfaces their colour, for the `shader` setting of the CUDA back end.

    The first render that uses it compiles it with NVRTC, whose messages call it `name`. Other
    values for its uniforms compile nothing.

    >>> shader = rastrum.Shader('''
    ... struct Uniforms { float3 tint; };
    ... DEVICE float4 shade(Fragment& fragment) {
    ...     return extend(fragment.uniforms.tint, 1);
    ... }''')
    >>> shader.with_uniforms(tint=(1, 0.5, 0)).uniforms
    {'tint': (1.0, 0.5, 0.0)}
    """

    _advice = "with_uniforms gives a shader with other values"
    # What makes it again in another process, but for its uniforms.
    _origin: tuple[Callable[..., Shader], tuple[str, ...]]

    def __init__(self, code: str, *, name: str = "shader.cu") -> None:
        self._native, self._origin = _native.Shader(name, code), (Shader._of, (code, name))

    @classmethod
    def _of(cls, code: str, name: str) -> Shader:
        return cls(code, name=name)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Shader:
        """Reads a file, and those beside it that it includes."""
        shader, name = cls.__new__(cls), _arrays.path("path", path)
        shader._native = _native.Shader.load(name)
        shader._origin = Shader.load, (os.path.abspath(name),)
        return shader

    @property
    def uniforms(self) -> dict[str, tuple[float, ...]]:
        """The numbers in each field of its `struct Uniforms`."""
        return {name: tuple(values) for name, values in self._native.uniforms()}

    def with_uniforms(self, /, **uniforms: ArrayLike) -> Shader:
        """A copy in which these fields have other numbers. An array is taken row by row."""
        flat = [
            (name, _arrays.as_array(name, int(it) if isinstance(it, bool) else it).ravel().tolist())
            for name, it in uniforms.items()
        ]
        shader = Shader.__new__(Shader)
        shader._native, shader._origin = self._native.with_uniforms(flat), self._origin
        return shader

    def __reduce__(self) -> tuple[Any, ...]:
        return *self._origin, self.uniforms

    def __setstate__(self, uniforms: dict[str, tuple[float, ...]]) -> None:
        self._native = self.with_uniforms(**uniforms)._native
