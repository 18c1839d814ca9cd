"""Of two faces that lie back to back, the one that faces the camera shows."""

import numpy as np
import pytest
from conftest import assert_same

import rastrum
from rastrum import Cameras, Mesh, Renderer, Scene

VERTICES = np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [-2, -2, 0], [0, -2, 0]], np.float32)
# A triangle, a single one, and the first from behind.
FACES = [[0, 1, 2], [3, 4, 0], [2, 1, 0]]
NORMALS = np.tile(np.float32([0, 0.6, 0.8]), (5, 1))
CAMERAS = Cameras.look_at([(2, 1, 7), (2, 1, -7)], size=32)
OUTPUTS = ["triangle", "normal"]


def scene_of(vertices, normals):
    return Scene([Mesh(vertices, FACES, normals=normals), Mesh(VERTICES + 99, FACES[:1])])


def test_the_facing_twin_shows(backend):
    arrays = Renderer(scene_of(VERTICES, NORMALS), backend=backend).render(CAMERAS, OUTPUTS)
    for view, (ids, sign) in enumerate([([0, 1, 2], 1), ([0, 2, 3], -1)]):
        assert np.unique(arrays["triangle"][view]).tolist() == ids
        normals = arrays["normal"][view][arrays["triangle"][view].reshape(32, 32) > 0]
        assert np.allclose(normals, sign * NORMALS[0], atol=1e-3)


def moves_as_a_whole(backend, array):
    renderer = Renderer(scene_of(VERTICES, NORMALS), backend=backend)
    vertices, normals = VERTICES[:, [1, 0, 2]] * np.float32([-1, 1, 1]), NORMALS[:, [1, 0, 2]]
    renderer.set_vertices(array(vertices), normals=array(normals), mesh=0)
    renderer.set_vertices(array(VERTICES + 1), mesh=1)
    fresh = Scene([Mesh(vertices, FACES, normals=normals), Mesh(VERTICES + 1, FACES[:1])])
    expected = Renderer(fresh, backend=backend).render(CAMERAS, OUTPUTS)
    assert 4 in expected["triangle"]
    assert_same(renderer.render(CAMERAS, OUTPUTS), expected)
    with pytest.raises(ValueError, match="vertices"):
        renderer.set_vertices(array(VERTICES[:4]), mesh=0)
    with pytest.raises(ValueError, match="no mesh 2"):
        renderer.set_vertices(array(VERTICES), mesh=2)


def test_a_mesh_with_twins_moves_as_a_whole(backend):
    moves_as_a_whole(backend, np.asarray)


def test_a_mesh_with_twins_moves_on_the_gpu(torch):
    moves_as_a_whole("cuda", lambda values: torch.tensor(values.copy(), device="cuda"))


def test_moved_twins_are_smoothed_side_by_side(backend):
    renderer = Renderer(scene_of(VERTICES, NORMALS), backend=backend)
    renderer.set_vertices(VERTICES, normals="smooth", mesh=0)
    arrays = renderer.render(CAMERAS, OUTPUTS)
    for view, sign in enumerate([1, -1]):
        normals = arrays["normal"][view][arrays["triangle"][view].reshape(32, 32) > 0]
        assert len(normals) > 50
        assert np.allclose(normals, [0, 0, sign], atol=1e-3)


def test_a_file_keeps_its_meshes():
    lines = [f"v {x} {y} {z}" for x, y, z in VERTICES]
    lines += [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in FACES]
    scene = rastrum.load("\n".join(lines).encode(), name="a.obj")
    assert scene.mesh_count == 1
    assert scene.faces().tolist() == FACES
    ids = Renderer(scene, backend="cpu").render(CAMERAS, "triangle")["triangle"]
    assert [np.unique(view).tolist() for view in ids] == [[0, 1, 2], [0, 2, 3]]
