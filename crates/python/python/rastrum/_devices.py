"""What PyTorch, CuPy and JAX need beyond DLPack. The extension module calls this too."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DLPACK_CUDA = 2
# For each library that has a current GPU: its arrays, and its way to choose one for a while.
_SWITCHES = {"torch": ("Tensor", "device"), "cupy": ("ndarray", "Device")}


def is_on_gpu(values: object) -> bool:
    device = getattr(values, "__dlpack_device__", None)
    return device is not None and device()[0] == _DLPACK_CUDA


def current(array: Any) -> Any:
    """A context in which the GPU of `array` is its library's current one, as exporting needs."""
    for name, (kind, switch) in _SWITCHES.items():
        library = sys.modules.get(name)
        if library and isinstance(array, getattr(library, kind)):
            return getattr(library.cuda, switch)(array.__dlpack_device__()[1])
    return contextlib.nullcontext()


def on_host(values: Any) -> NDArray[Any]:
    if not is_on_gpu(values):
        return np.asarray(values)
    with current(values):
        if hasattr(values, "cpu"):  # PyTorch, some of whose types NumPy lacks.
            values = values.detach().cpu().double()
        elif hasattr(values, "get"):  # CuPy.
            values = values.get()
        return np.array(values, np.float64)


def export(array: Any, stream: int) -> tuple[object, bool]:
    """A DLPack capsule that is ready for `stream`, and whether the array must never change."""
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"a {type(array).__name__} is no array: it has no __dlpack__")
    if not is_on_gpu(array):
        capsule = _capsule(array, None)
    else:
        with current(array):
            capsule = _capsule(array, stream)
    # JAX does not mark its capsules as read-only.
    return capsule, type(array).__module__.startswith("jax")


def _capsule(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def stream_handle(stream: Any) -> int:
    """The `cudaStream_t` of a stream of PyTorch or CuPy, or of any with `__cuda_stream__`."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or handle < 0:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}")
    return handle
