"""A user's shader."""

from __future__ import annotations

import os

from numpy.typing import ArrayLike

from . import _arrays, _native


class Shader:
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

    def __init__(self, code: str, name: str = "shader.cu") -> None:
        self._native = _native.Shader(name, code)

    @classmethod
    def _of(cls, native: _native.Shader) -> Shader:
        shader = cls.__new__(cls)
        shader._native = native
        return shader

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Shader:
        """Reads a file, and those beside it that it includes."""
        return cls._of(_native.Shader.load(os.fsdecode(path)))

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
        return self._of(self._native.with_uniforms(flat))
