"""NumPy results whose memory is used again. Faulting in new pages costs more than filling them."""

from __future__ import annotations

import math
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The allocator itself reuses smaller blocks.
_LEAST_BYTES = 4 << 20
# The most that waits to be used again.
_MOST_BYTES = 512 << 20

Layout = tuple[tuple[int, ...], str]


class Results:
    """One renderer's spare memory: at most one array for each output of its last call."""

    def __init__(self) -> None:
        self._spares: dict[tuple[int, Layout], deque[NDArray[Any]]] = {}

    def empty(self, layouts: Sequence[Layout]) -> list[NDArray[Any]]:
        """Arrays of these shapes and types, which share no memory with any that is still in use."""
        earlier, self._spares = self._spares, {}
        arrays, room = [], _MOST_BYTES
        for key in enumerate(layouts):
            shape, dtype = key[1]
            size = math.prod(shape) * np.dtype(dtype).itemsize
            if not _LEAST_BYTES <= size <= room:
                arrays.append(np.empty(shape, dtype))
                continue
            room -= size
            # A deque needs no lock, and an array may be dropped on any thread at any time.
            spares = self._spares[key] = earlier.get(key, deque(maxlen=1))
            try:
                memory = spares.pop()
            except IndexError:
                memory = np.empty(shape, dtype)
            arrays.append(np.asarray(_Lease(memory, spares)))
        return arrays


class _Lease:
    """The base of an array and so of all its views. When the last is gone, the memory goes back."""

    def __init__(self, memory: NDArray[Any], spares: deque[NDArray[Any]]) -> None:
        self.__array_interface__ = memory.__array_interface__
        self._memory, self._spares = memory, weakref.ref(spares)

    def __del__(self) -> None:
        if (spares := self._spares()) is not None:
            spares.append(self._memory)
