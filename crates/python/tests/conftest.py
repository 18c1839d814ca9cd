"""What the tests share. One that lacks a GPU, PyTorch or an adapter is skipped with the reason."""

import functools
import importlib
import os
from pathlib import Path

import numpy as np
import pytest

import rastrum

ROOT = Path(__file__).parents[3]


def lacking(need, reason):
    """As in the Rust suite: with CI=true, only GPUs and RASTRUM_OPTIONAL may be lacking."""
    optional = ["gpu", "second-gpu", *os.environ.get("RASTRUM_OPTIONAL", "").split(",")]
    default = need if os.environ.get("CI") == "true" and need not in optional else ""
    if need in os.environ.get("RASTRUM_REQUIRE", default).split(","):
        pytest.fail(f"this run requires {need}: {reason}")
    pytest.skip(f"needs {need}: {reason}")


def library(module):
    """PyTorch, JAX or CuPy. A run that requires the GPU requires them too."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        lacking("gpu", f"its tests import {module}, but: {error}")


@functools.cache
def problem_with(backend):
    try:
        rastrum.Renderer(backend=backend)
    except rastrum.DeviceError as error:
        return str(error)


@pytest.fixture(params=["cpu", "wgpu", pytest.param("cuda", id="gpu")])
def backend(request):
    if problem := problem_with(request.param):
        lacking({"wgpu": "adapter", "cuda": "gpu"}[request.param], problem)
    return request.param


@pytest.fixture
def gpu():
    if problem := problem_with("cuda"):
        lacking("gpu", problem)


@pytest.fixture
def torch(gpu):
    return library("torch")


@pytest.fixture
def place(request, monkeypatch):
    """Puts new tensors on "cpu" or "cuda". On "emulator", CPU tensors run the GPU's kernels."""
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        lacking("gpu", "PyTorch finds none")
    seed = 1 if request.param == "emulator" else None
    monkeypatch.setattr("rastrum.torch._operator.emulator_seed", seed)
    with torch.device("cpu" if seed else request.param):
        yield


@pytest.fixture(scope="session")
def garden():
    return rastrum.load(ROOT / "scenes/garden.glb")


def sheet(side=12):
    """The vertices and faces of a square from -1 to 1 that faces +z."""
    y, x = np.mgrid[-1 : 1 : (side + 1) * 1j, -1 : 1 : (side + 1) * 1j]
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    faces = first + (0, 1, side + 2, 0, side + 2, side + 1)
    return np.stack([x, y, 0 * x], -1).reshape(-1, 3).astype(np.float32), faces.reshape(-1, 3)


def translation(x=0, y=0, z=0):
    pose = np.eye(4)
    pose[:3, 3] = x, y, z
    return pose


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name)
