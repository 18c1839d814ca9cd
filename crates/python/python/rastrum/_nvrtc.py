"""Lets the library find the NVRTC that pip installed for this Python."""

import ctypes
import functools
import os
import sys
from pathlib import Path


@functools.cache
def preload() -> None:
    """The library asks the system for NVRTC by name, which finds one that is loaded already."""
    if "RASTRUM_NVRTC" in os.environ:
        return
    for entry in sys.path:
        for library in sorted(Path(entry).glob("nvidia/*/lib/libnvrtc.so.*")):
            try:
                for path in [*library.parent.glob("libnvrtc-builtins.so.*"), library]:
                    ctypes.CDLL(str(path.resolve()))
            except OSError:
                continue
            return
