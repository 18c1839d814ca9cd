"""What the tests of rastrum.torch share. Without PyTorch they are skipped, or fail with CI=true."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, lacking

try:
    import torch
except ImportError as error:
    try:
        lacking("torch", error)
    except pytest.skip.Exception as skipped:
        pytest.skip(skipped.msg, allow_module_level=True)

import rastrum.torch as dr

CONTEXT = dr.RasterizeCudaContext()
CUDA = pytest.param("cuda", id="gpu")


def on(*places):
    """Runs a test with each of `places` as PyTorch's default device. See `place` in conftest.py."""
    places = [CUDA if place == "cuda" else place for place in places]
    chosen = pytest.mark.parametrize("place", places, indirect=True)
    return lambda test: pytest.mark.usefixtures("place")(chosen(test))


everywhere = on("cpu", "emulator", "cuda")


def module_in(folder, name):
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))


def measure():
    """The script that holds nvdiffrast's results and the accuracy scenes."""
    folder = Path(os.environ.get("RASTRUM_TEST_DATA", ROOT.parent / "shared")) / "gradients"
    if not folder.is_dir():
        lacking("data", f"{folder} is missing")
    return module_in(folder, "measure")


def floats(values):
    return torch.tensor(np.asarray(values), dtype=torch.float32)


def ints(values):
    return torch.tensor(np.asarray(values), dtype=torch.int32)


def numpy(tensor):
    return tensor.detach().cpu().numpy()


def soup(rng, count, reach, views=1):
    """Separate triangles with corners up to `reach` from their centres, under perspective."""
    corners = rng.uniform(-0.9, 0.9, (views, count, 1, 3))
    corners = corners + rng.uniform(-1, 1, (views, count, 3, 3)) * (reach, reach, 0.05)
    w = rng.uniform(1, 2, (views, count, 3, 1))
    pos = np.concatenate([corners * w, w], -1).reshape(views, -1, 4)
    return np.float32(pos), np.arange(3 * count, dtype=np.int32).reshape(-1, 3)


def step(pos, tri, uv, tex, size=(24, 32)):
    """An image that has been through every operator."""
    rast, rast_db = dr.rasterize(CONTEXT, pos, tri, size)
    coordinates, derivatives = dr.interpolate(uv, rast, tri, rast_db, "all")
    color = dr.texture(tex, coordinates, derivatives) * (rast[..., 3:] > 0)
    return dr.antialias(color, rast, pos, tri) + dr.edge_gradients(color, rast, pos, tri)


def step_inputs(count=40, reach=0.4):
    rng = np.random.default_rng(1)
    pos, tri = soup(rng, count, reach, views=2)
    return (
        floats(pos),
        ints(tri),
        floats(rng.random((3 * count, 2))),
        floats(rng.random((1, 16, 16, 3))),
    )


def with_gradients(function, pos, tri, uv, tex, **options):
    """The image, and the gradients of a loss of it."""
    pos, uv, tex = (it.detach().requires_grad_() for it in (pos, uv, tex))
    image = function(pos, tri, uv, tex, **options)
    return image.detach(), *torch.autograd.grad(image.square().sum(), (pos, uv, tex))


def assert_near(found, expected, tolerance=1e-4):
    for one, right in zip(found, expected, strict=True):
        assert right.norm() > 0 and (one - right).norm() <= tolerance * right.norm()
