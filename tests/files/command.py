"""Runs the built command, and gives the tests the libraries that read its files."""

import functools
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = Path(os.environ.get("RASTRUM_COMMAND", ROOT / "target/debug/rastrum")).resolve()

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"


def lacking(need, reason):
    """As in the Rust suite: with CI=true, only what RASTRUM_OPTIONAL lists may be lacking."""
    optional = os.environ.get("RASTRUM_OPTIONAL", "").split(",")
    default = need if os.environ.get("CI") == "true" and need not in optional else ""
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


@functools.cache
def backend_options(backend):
    """Without a GPU, CUDA's kernels run on the emulator."""
    found = json.loads(run(ROOT, "doctor --json").stdout)["auto"] if backend == "cuda" else backend
    return f"--backend {backend}" + ("" if found == backend else " --emulate")


def require_adapter() -> dict[str, str]:
    """What `doctor` says of the wgpu back end, which must work."""
    backends = json.loads(run(ROOT, "doctor --json").stdout)["backends"]
    (wgpu,) = (backend for backend in backends if backend["backend"] == "wgpu")
    if not wgpu["available"]:
        lacking("adapter", wgpu["problem"])
    return wgpu


def guide_blocks(page, language):
    """The blocks of code in a page of the guide."""
    text = (ROOT / "docs/guide" / page).read_text().replace("\\\n", "")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def read_json(path):
    return json.loads(path.read_text())


def read_image(path):
    """As OpenCV reads it, with red first."""
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]]


def compare(folder, line, code):
    return json.loads(run(folder, f"compare {line} --json", code).stdout)


def write_exr(path, channels, **header):
    OpenEXR.File(header, {name: values.copy() for name, values in channels.items()}).write(
        str(path)
    )
