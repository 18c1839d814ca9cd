"""Each mistake raises an exception that names its cause."""

import io

import numpy as np
import pytest
from conftest import ROOT, sheet, translation

import rastrum
from rastrum import Cameras, DeviceError, Material, Mesh, Renderer, Scene

V, F = sheet(1)
MESH, FRONT, EYE = Mesh(V, F), Cameras.look_at((0, 0, 4), size=8), np.eye(4)
FRUSTUM = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1.1, -0.2], [0, 0, -1, 0]])
BOX = np.diag([1, 1, -1, 1])
TEXELS, SHADER = np.zeros((2, 2, 3), np.uint8), ROOT / "examples/shaders/contours.cu"


def render(*arguments, **keywords):
    return Renderer(Scene(MESH), backend="cpu").render(*arguments, **keywords)


def render_too_many_ids():
    scene = Scene(Mesh(np.zeros((2**18, 3))), np.tile(EYE, (2**13, 1, 1)))
    Renderer(scene, backend="cpu").render(FRONT, "triangle", id_type="int32")


MISTAKES = [
    (lambda: rastrum.load("no/such.glb"), FileNotFoundError, "no/such.glb"),
    (lambda: rastrum.load(__file__), ValueError, "unknown format"),
    (lambda: rastrum.load_cameras("no/such.json"), FileNotFoundError, "such.json"),
    (lambda: rastrum.load(b"v 0 0 0\n" * 9999), ValueError, "give their format, as name="),
    (lambda: rastrum.load("v 0 0 0\n" * 9999), ValueError, "not content: 'v 0"),
    (lambda: rastrum.load("a.obj", name="b.obj"), TypeError, "name is only for"),
    (lambda: rastrum.load(b"glTF" + bytes(9999)), ValueError, "<bytes>"),
    (lambda: rastrum.load(io.BytesIO()), TypeError, "path of a file, not BytesIO"),
    (lambda: rastrum.load_cameras(b'{\n"frames": []}'), ValueError, "path of a file, not content"),
    (lambda: rastrum.Shader.load("// shader\n" * 999), ValueError, "not content: '// sh"),
    (lambda: Mesh(b"glTF" * 9999), TypeError, "real numbers, not b'glTF"),
    (lambda: render(FRONT, "é" * 9999), ValueError, "unknown output .*é … é.* color"),
    (lambda: Material((255, 128, 0)), TypeError, "base_color from 0 to 255 must be uint8"),
    (lambda: Material((255.0, 128.0, 0.0)), TypeError, "must be uint8, not float64"),
    (lambda: Material((1.5, 0, 0)), ValueError, "base_color must be from 0 to 1, not 1.5"),
    (lambda: Material(emissive=(255, 0, 0)), TypeError, "emissive from 0 to 255"),
    (lambda: Material(roughness=50), ValueError, "roughness must be from 0 to 1"),
    (lambda: Material(metallic=-1), ValueError, "metallic must be from 0 to 1"),
    (lambda: Material(alpha_cutoff=0.1), ValueError, "alpha_cutoff is for alpha_mode='mask'"),
    (lambda: Mesh(V, F, colors=[[255.0, 9, 0]] * 4), TypeError, "colors from 0 to 255"),
    (lambda: Mesh(V, F, material=Material(texture=TEXELS)), ValueError, "needs uvs"),
    (lambda: Mesh(V, F, material=0), TypeError, "rastrum.Material, not int"),
    (lambda: render(FRONT, background=(255, 255, 255)), TypeError, "background from 0 to 255"),
    (lambda: render(FRONT, wireframe=(255, 0, 0)), TypeError, "wireframe from 0 to 255"),
    (lambda: setattr(Material(), "base_color", 1), AttributeError, "make a new Material"),
    (lambda: setattr(MESH, "vertices", V), AttributeError, "set_vertices"),
    (lambda: setattr(Scene(MESH), "lights", []), AttributeError, "make a new Scene"),
    (lambda: setattr(FRONT, "near", 1), AttributeError, "make new Cameras"),
    (lambda: setattr(Renderer(backend="cpu"), "msaa", 4), AttributeError, "pass settings"),
    (lambda: setattr(rastrum.Shader.load(SHADER), "spacing", 4), AttributeError, "with_uniforms"),
    (lambda: Renderer(backend="cpu", device=1), ValueError, "device does nothing on the cpu"),
    (lambda: Renderer(backend="cpu", memory_limit=9), ValueError, "memory_limit does nothing"),
    (lambda: Renderer(backend="wgpu", timeout=9), ValueError, "timeout does nothing on the wgpu"),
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
    (lambda: render(FRONT, id_type="int64"), ValueError, "use uint32 or int32"),
    (lambda: render_too_many_ids(), ValueError, "ids reach 2147483648, too high for int32"),
    (lambda: render(FRONT, msaa=3), ValueError, "msaa is 3"),
    (lambda: render(FRONT, msaa=-1), ValueError, "msaa"),
    (lambda: render(FRONT, samples=4), TypeError, "samples: there is no such setting"),
    (lambda: render(FRONT, background=(np.nan, 0, 0)), ValueError, "background must be finite"),
    (lambda: render(FRONT, on_gpu=True), DeviceError, "cpu back end does not support"),
]


@pytest.mark.parametrize(("mistake", "kind", "message"), MISTAKES, ids=[it[2] for it in MISTAKES])
def test_mistake(mistake, kind, message):
    with pytest.raises(kind, match=message) as raised:
        mistake()
    assert len(str(raised.value)) < 1500


def test_a_subclass_may_have_attributes():
    class Named(Mesh):
        pass

    mesh = Named(V, F)
    mesh.name = "floor"
    assert mesh.name == "floor" and Scene(mesh).triangle_count == 2
