"""What PyTorch, CuPy and JAX need beyond DLPack. The extension module calls this too."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

# For each library that has a current GPU: its arrays, and its way to choose one for a while.
_SWITCHES = {"torch": ("Tensor", "device"), "cupy": ("ndarray", "Device")}


def current(array: Any) -> contextlib.AbstractContextManager[Any]:
    """Makes the GPU that holds `array` its library's current one, as exporting it requires."""
    for name, (kind, switch) in _SWITCHES.items():
        library = sys.modules.get(name)
        if library and isinstance(array, getattr(library, kind)):
            context: contextlib.AbstractContextManager[Any]
            context = getattr(library.cuda, switch)(array.__dlpack_device__()[1])
            return context
    return contextlib.nullcontext()
