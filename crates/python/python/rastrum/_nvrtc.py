"""Lets the library find the NVRTC that pip installed for this Python."""

import functools
import sys
from pathlib import Path

from . import _native


@functools.cache
def announce() -> None:
    """Several versions may be installed. The library takes one that suits the driver."""
    folders = [folder for entry in sys.path for folder in sorted(Path(entry).glob("nvidia/*/lib"))]
    _native.add_nvrtc_folders([str(folder.absolute()) for folder in folders])
