"""Arrays of other libraries, played by stand-ins that need no GPU."""

import contextlib
import sys
import types

import numpy as np
import pytest
from conftest import sheet

from rastrum import Cameras, Mesh, Renderer, Scene

VERTICES, FACES = sheet(1)


@pytest.mark.parametrize("names", [("torch", "Tensor", "device"), ("cupy", "ndarray", "Device")])
def test_a_tensor_is_exported_with_its_own_gpu_current(monkeypatch, names):
    current, asked = [0], []

    @contextlib.contextmanager
    def switch(gpu):
        current.append(gpu)
        yield
        current.pop()

    class Tensor:
        """It is on GPU 1, and from before DLPack had versions."""

        shape, dtype = VERTICES.shape, VERTICES.dtype

        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, stream):
            asked.append((current[-1], stream))
            return VERTICES.__dlpack__()

    module = types.SimpleNamespace(cuda=types.SimpleNamespace(**{names[2]: switch}))
    setattr(module, names[1], Tensor)
    monkeypatch.setitem(sys.modules, names[0], module)
    Renderer(Scene(Mesh(VERTICES, FACES)), backend="cpu").set_vertices(Tensor())
    assert (asked, current) == ([(1, 1)], [0])


def test_ids_may_be_signed(backend):
    renderer = Renderer(Scene(Mesh(VERTICES, FACES)), backend=backend)
    camera, outputs = Cameras.look_at((0, 0, 4), size=8), ["triangle", "instance", "depth"]
    plain, signed = (renderer.render(camera, outputs, id_type=it) for it in (None, "int32"))
    assert [image.dtype for image in signed.values()] == ["int32", "int32", "float32"]
    assert np.unique(signed["triangle"] - 1).tolist() == [-1, 0, 1]
    assert all((signed[name] == plain[name]).all() for name in outputs)
