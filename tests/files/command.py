"""Runs the built command, and gives the tests the libraries that read its files."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = Path(os.environ.get("RASTRUM_COMMAND", ROOT / "target/debug/rastrum")).resolve()

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"


def lacking(need, reason):
    """As in the Rust suite: with CI=true, a skip is a failure."""
    default = need if os.environ.get("CI") == "true" else ""
    if need in os.environ.get("RASTRUM_REQUIRE", default).split(","):
        pytest.fail(f"this run requires {need}: {reason}")
    pytest.skip(f"needs {need}: {reason}", allow_module_level=True)


try:
    import cv2
    import OpenEXR
    from PIL import Image
except ImportError as error:
    lacking("readers", error)

__all__ = ["Image", "OpenEXR", "cv2"]


def run(folder, line, code=0):
    """Runs `line` in `folder`, and checks its exit code."""
    if not COMMAND.exists():
        lacking("command", f"{COMMAND} is not built")
    ran = subprocess.run(
        [COMMAND, *shlex.split(line)], cwd=folder, capture_output=True, text=True, check=False
    )
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran


def compare(folder, line, code):
    return json.loads(run(folder, f"compare {line} --json", code).stdout)


def write_exr(path, channels, **header):
    OpenEXR.File(header, {name: values.copy() for name, values in channels.items()}).write(
        str(path)
    )
