"""What is moved draws as a fresh scene does, on every back end."""

import numpy as np
import pytest
from conftest import assert_same, sheet, translation

from rastrum import Cameras, Mesh, Renderer, Scene

CAMERAS = Cameras.look_at([(0, 0, 4), (2, 1, 3)], size=48)
OUTPUTS = ["triangle", "depth", "normal", "color"]


def test_vertices_leave_their_old_box(backend):
    vertices, faces = sheet(20)
    scene = Scene(Mesh(vertices + (500, 0, 0), faces, normals=vertices * 0 + (0, 0, 1)))
    renderer = Renderer(scene, backend=backend)
    assert not renderer.render(CAMERAS, OUTPUTS)["triangle"].any()
    vertices[:, 2], vertices[7] = np.sin(3 * vertices[:, 0]) / 4, np.nan
    normals = np.nan_to_num(vertices) + (0, 0, 2)
    renderer.set_vertices(np.asfortranarray(vertices, np.float64), normals=normals)
    moved = renderer.render(CAMERAS, OUTPUTS)
    assert moved["triangle"].any()
    fresh = Renderer(Scene(Mesh(vertices, faces, normals=normals)), backend=backend)
    assert_same(moved, fresh.render(CAMERAS, OUTPUTS))
    assert scene.bounds[0, 0] == 499


def test_poses_move_and_mirror(backend):
    mesh, poses = Mesh(*sheet()), np.array([translation(90), translation(-90), translation(0, 90)])
    renderer = Renderer(Scene(mesh, poses), backend=backend)
    assert not renderer.render(CAMERAS, OUTPUTS, cull="back")["triangle"].any()
    poses[1:] = translation(-1) @ np.diag([-0.5, 1, 1, 1]), translation(1, 0, -1)
    renderer.set_poses(poses[1:, :3], first=1)
    assert set(np.unique(renderer.render(CAMERAS, "instance", cull="back")["instance"])) == {
        0,
        2,
        3,
    }
    fresh = Renderer(Scene(mesh, poses), backend=backend)
    assert_same(*(each.render(CAMERAS, OUTPUTS, cull="back") for each in (renderer, fresh)))


def test_a_distorted_view_sees_what_has_moved(backend):
    vertices, faces = sheet()
    k = [[40, 0, 23.5], [0, 40, 23.5], [0, 0, 1]]
    camera = Cameras.from_opencv(k, translation(z=4), 48, distortion=[-0.2, 0, 0, 0])
    renderer = Renderer(Scene(Mesh(vertices, faces)), backend=backend)
    renderer.set_vertices(vertices + (0, 0, 1))
    renderer.set_poses(translation(z=2))
    assert renderer.render(camera, "depth")["depth"][0, 24, 24] == pytest.approx(7)


def test_a_refused_update_changes_nothing(backend):
    vertices, faces = sheet()
    renderer = Renderer(Scene([Mesh(vertices, faces)] * 2), backend=backend)
    before, moved = renderer.render(CAMERAS, OUTPUTS), vertices + 1
    for update, message in [
        (lambda: renderer.set_vertices(moved), "pass mesh="),
        (lambda: renderer.set_vertices(moved, mesh=2), "there is no mesh 2"),
        (lambda: renderer.set_vertices(moved[1:], mesh=0), "169 vertices, but 168"),
        (lambda: renderer.set_vertices(moved, normals=moved, mesh=0), "has 0 normals"),
        (lambda: renderer.set_poses([translation(1)] * 2, first=1), "has 2 instances"),
        (lambda: renderer.set_poses([translation(1), translation(1).T]), "transposed"),
        (lambda: renderer.set_poses([translation(1), translation(np.nan)]), "finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            update()
    assert_same(renderer.render(CAMERAS, OUTPUTS), before)
