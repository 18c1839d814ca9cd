"""Meshes from tensors on the GPU, and normals that are computed from a mesh's shape."""

import numpy as np
import pytest
from conftest import assert_same, library, sheet, translation

from rastrum import Cameras, Mesh, Renderer, Scene

CAMERAS = Cameras.look_at([(0, 0, 4), (2, 1, 3)], size=48)
OUTPUTS = ["triangle", "depth", "normal", "uv", "color"]
FLAT, FACES = sheet(20)
VERTICES = FLAT + np.sin(3 * FLAT[:, :1]) * np.float32([0, 0, 0.25])


def draw(mesh, backend="cuda"):
    return Renderer(Scene(mesh), backend=backend).render(CAMERAS, OUTPUTS)


def test_smooth_normals_are_those_of_the_surface():
    normals = Scene(Mesh(VERTICES, FACES, normals="smooth")).normals()
    slope = 0.75 * np.cos(3 * FLAT[:, 0])
    exact = np.stack([-slope, 0 * slope, 1 + 0 * slope], -1) / np.hypot(slope, 1)[:, None]
    inner = (np.abs(FLAT) < 0.99).all(axis=1)
    np.testing.assert_allclose(normals[inner], exact[inner], atol=0.01)


def test_moved_vertices_may_get_smooth_normals(backend):
    renderer = Renderer(Scene(Mesh(FLAT, FACES, normals="smooth")), backend=backend)
    renderer.render(CAMERAS, OUTPUTS)
    renderer.set_vertices(VERTICES, normals="smooth")
    expected = draw(Mesh(VERTICES, FACES, normals="smooth"), backend)
    assert_same(renderer.render(CAMERAS, OUTPUTS), expected)


def test_mistakes_about_smooth_normals_are_named():
    with pytest.raises(ValueError, match="an array or 'smooth', not 'flat'"):
        Mesh(VERTICES, FACES, normals="flat")
    with pytest.raises(ValueError, match="mesh 0 has no normals"):
        Renderer(Scene(Mesh(FLAT, FACES)), backend="cpu").set_vertices(FLAT, normals="smooth")


@pytest.mark.parametrize("index_type", ["int32", "uint32", "int64"])
def test_tensors_draw_as_numpy_arrays_do(torch, index_type):
    arrays = {"normals": VERTICES + 2, "uvs": FLAT[:, :2], "colors": np.abs(FLAT)}
    tensors = {name: torch.tensor(array).cuda() for name, array in arrays.items()}
    vertices = torch.tensor(VERTICES.T.copy()).cuda().T
    faces = torch.tensor(FACES.T.astype(index_type, order="C")).cuda().T
    mesh, on_host = Mesh(vertices, faces, **tensors), Mesh(VERTICES, FACES, **arrays)
    vertices.zero_()
    for backend in ("cuda", "cpu"):
        assert_same(draw(mesh, backend), draw(on_host, backend))
    scene, expected = (Scene(each, translation(1, 2, 3)) for each in (mesh, on_host))
    for read in (Scene.vertices, Scene.faces, Scene.normals, lambda scene: scene.bounds):
        np.testing.assert_array_equal(read(scene), read(expected))


def test_arrays_may_be_in_both_places(torch):
    vertices, faces = torch.tensor(VERTICES).cuda(), torch.tensor(FACES).cuda()
    expected = draw(Mesh(VERTICES, FACES, normals="smooth"))
    for arrays in [(vertices, FACES), (VERTICES, faces), (vertices.double(), faces)]:
        assert_same(draw(Mesh(*arrays, normals="smooth")), expected)
    assert_same(draw(Mesh(vertices)), draw(Mesh(VERTICES)))
    assert Scene(Mesh(vertices[:0], faces[:0])).bounds is None

    renderer = Renderer(Scene(Mesh(0 * vertices, faces, normals="smooth")))
    renderer.set_vertices(vertices, normals="smooth")
    assert_same(renderer.render(CAMERAS, OUTPUTS), expected)


def test_a_mesh_waits_for_the_stream_of_its_tensors(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        vertices, right = torch.zeros(VERTICES.shape).cuda(), torch.tensor(VERTICES).cuda()
        torch.cuda._sleep(100_000_000)
        mesh = Mesh(vertices.copy_(right), FACES)
    np.testing.assert_array_equal(Scene(mesh).vertices(), VERTICES)


@pytest.mark.parametrize("module", ["cupy", "jax.numpy"])
def test_other_libraries_make_meshes(gpu, module):
    arrays = map(library(module).asarray, (VERTICES, FACES))
    assert_same(draw(Mesh(*arrays)), draw(Mesh(VERTICES, FACES)))


def test_bad_tensors_are_named(torch):
    vertices, faces = torch.tensor(VERTICES).cuda(), torch.tensor(FACES).cuda()
    for mistake, kind, message in [
        (lambda: Mesh(vertices, faces + 1), ValueError, "from 0 to 440, but one is 441"),
        (lambda: Mesh(vertices, faces - 1), ValueError, "but one is -1"),
        (lambda: Mesh(vertices, faces + 2**32), ValueError, "but one is 4294967736"),
        (lambda: Mesh(vertices, faces.float()), TypeError, "int32, uint32 or int64, not float32"),
        (lambda: Mesh(vertices, faces.short()), TypeError, "not int16"),
        (lambda: Mesh(vertices.half(), faces), TypeError, "not float16"),
        (lambda: Mesh(vertices, faces.T), ValueError, "shape"),
        (lambda: Mesh(vertices, faces, normals=vertices[1:]), ValueError, "shape"),
        (lambda: Mesh(vertices, faces, colors=vertices.byte()), TypeError, "not uint8"),
    ]:
        with pytest.raises(kind, match=message):
            mistake()
    assert_same(draw(Mesh(vertices, faces)), draw(Mesh(VERTICES, FACES)))
