"""Each mistake raises an exception that names its cause."""

import numpy as np
import pytest
from conftest import sheet, translation

import rastrum
from rastrum import Cameras, DeviceError, Material, Mesh, Renderer, Scene

V, F = sheet(1)
MESH, FRONT, EYE = Mesh(V, F), Cameras.look_at((0, 0, 4), size=8), np.eye(4)
FRUSTUM = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1.1, -0.2], [0, 0, -1, 0]])
BOX = np.diag([1, 1, -1, 1])


def render(*arguments, **keywords):
    return Renderer(Scene(MESH), backend="cpu").render(*arguments, **keywords)


MISTAKES = [
    (lambda: rastrum.load("no/such.glb"), FileNotFoundError, "no/such.glb"),
    (lambda: rastrum.load(__file__), ValueError, "unknown format"),
    (lambda: rastrum.load_cameras("no/such.json"), FileNotFoundError, "such.json"),
    (lambda: Mesh(V.T, F), ValueError, r"vertices must have the shape \[n, 3\], not \[3, 4\]"),
    (lambda: Mesh([[0, 0, 0], [1]]), ValueError, "vertices .* rows of one length"),
    (lambda: Mesh(V * 1j, F), TypeError, "real numbers, not complex"),
    (lambda: Mesh(V, F + 1), ValueError, "from 0 to 3, but one is 4"),
    (lambda: Mesh(V, F - 1), ValueError, "but one is -1"),
    (lambda: Mesh(V, F + 2**32), ValueError, "but one is 4294967296"),
    (lambda: Mesh(V, F * 1.0), TypeError, "faces must be integers"),
    (lambda: Mesh(V, [[0, 1, 2, 3]]), ValueError, r"faces must have the shape \[m, 3\]"),
    (lambda: Mesh(V, F, normals=V[1:]), ValueError, r"normals must have the shape \[4, 3\]"),
    (lambda: Mesh(V, F, colors=[[255, 0, 0]] * 4), TypeError, "must be uint8"),
    (lambda: Mesh(V, F, material="red"), TypeError, "rastrum.Material"),
    (lambda: Material(texture=np.ones((2, 2, 3))), TypeError, "uint8, not float64"),
    (lambda: Material(roughness=np.nan), ValueError, "roughness must be finite"),
    (lambda: Scene(Mesh(V, F, material=Material(alpha_mode="x"))), ValueError, "alpha mode"),
    (lambda: Scene(V, F), TypeError, "rastrum.Mesh"),
    (lambda: Scene([MESH] * 2, [EYE] * 3), ValueError, "need mesh_indices"),
    (lambda: Scene(MESH, [EYE], [1]), ValueError, "mesh_indices must be from 0 to 0"),
    (lambda: Scene(MESH).vertices(1), IndexError, "no mesh 1"),
    (lambda: Cameras.look_at([(0, 0, 1), (0, 0, 0)]), ValueError, "view 1: .* same point"),
    (lambda: Cameras.look_at(np.ones((2, 3)), fov=[9] * 3), ValueError, "2 of eye, 3 of fov"),
    (lambda: Cameras.look_at((0, 0, 1), far=np.nan), ValueError, "far plane"),
    (lambda: Cameras.around(Scene(MESH), "ring:3"), ValueError, "orbit:N"),
    (lambda: Cameras.from_opencv(np.ones((3, 3)), EYE, 8), ValueError, "fx, 0, cx"),
    (lambda: Cameras.from_opencv(np.eye(3), translation(1).T, 8), ValueError, "transposed"),
    (lambda: Cameras.from_opencv(np.eye(3), BOX, 8), ValueError, "mirrors"),
    (lambda: Cameras.from_opencv(np.eye(3), EYE, 8, distortion=[1]), ValueError, "distortion"),
    (lambda: Cameras.from_opengl(FRUSTUM.T, EYE), ValueError, "transposed"),
    (lambda: Cameras.from_opengl(FRUSTUM * (1, -1, 1, 1), EYE), ValueError, "flips"),
    (lambda: render(Cameras.from_opengl(FRUSTUM, EYE)), ValueError, "pass size="),
    (lambda: render(Cameras.from_opengl(BOX, EYE, (8, 4))), ValueError, "must be square"),
    (lambda: Renderer("model.glb"), TypeError, "rastrum.Scene, not str"),
    (lambda: Renderer(backend="metal"), ValueError, "unknown back end"),
    (lambda: Renderer(backend="cuda", device=99), DeviceError, "cuda back end is not available"),
    (lambda: Renderer(device="cuda:0"), TypeError, "device must be an integer"),
    (lambda: Renderer(memory_limit=-1), ValueError, "memory_limit is -1"),
    (lambda: Renderer(backend="cpu").render(FRONT), ValueError, "no scene"),
    (lambda: render(EYE), TypeError, "rastrum.Cameras"),
    (lambda: render(FRONT[:0]), ValueError, "at least one camera"),
    (lambda: render(FRONT, "rgb"), ValueError, "unknown output .* color"),
    (lambda: render(FRONT, []), ValueError, "one or more names"),
    (lambda: render(FRONT, size=(0, 4)), ValueError, "0x4"),
    (lambda: render(FRONT, size=10**5), ValueError, "from 1 to 16384"),
    (lambda: render(FRONT, size=8.5), TypeError, "size must be an integer"),
    (lambda: render(FRONT[[0] * 10**5], size=16384), MemoryError, "allocate"),
    (lambda: render(FRONT, msaa=3), ValueError, "msaa is 3"),
    (lambda: render(FRONT, msaa=-1), ValueError, "msaa"),
    (lambda: render(FRONT, samples=4), TypeError, "samples: there is no such setting"),
    (lambda: render(FRONT, background=(np.nan, 0, 0)), ValueError, "background must be finite"),
    (lambda: render(FRONT, on_gpu=True), DeviceError, "cpu back end does not support"),
]


@pytest.mark.parametrize(("mistake", "kind", "message"), MISTAKES, ids=[it[2] for it in MISTAKES])
def test_mistake(mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake()
