"""Survey coordinates keep their precision on every way in and out."""

import numpy as np
import pytest
from conftest import assert_same, sheet, translation

import rastrum
from rastrum import Cameras, Mesh, Renderer, Scene

SITE = np.array([500_000.0, 5_000_000.0, 0.0])
CORNERS, FACES = np.array([[0, 0, 0], [0.4, 0, 0], [0, 0.4, 0]]) + 0.013, [[0, 1, 2]]
OUTPUTS = ["triangle", "depth"]


def seen(renderer, place=SITE):
    camera = Cameras.look_at(place + (0.2, 0.2, 1), place + (0.2, 0.2, 0), size=64)
    return renderer.render(camera, OUTPUTS)


def covered(renderer, place=SITE):
    return seen(renderer, place)["triangle"] > 0


@pytest.fixture
def expected():
    """The pixels of the same triangle at the origin."""
    pixels = covered(Renderer(Scene(Mesh(CORNERS, FACES)), backend="cpu"), np.zeros(3))
    assert pixels.sum() > 500
    return pixels


def write_obj(path, vertices, rest):
    path.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in vertices.tolist()) + rest)
    return path


@pytest.mark.parametrize("side", [1, 40])
def test_a_mesh_draws_as_its_file_does(backend, tmp_path, side):
    vertices, faces = sheet(side)
    vertices = vertices.astype(float) / 5 + SITE + 0.2
    lines = "".join(f"f {a} {b} {c}\n" for a, b, c in (faces + 1).tolist())
    loaded = rastrum.load(write_obj(tmp_path / "site.obj", vertices, lines))
    found = seen(Renderer(Scene(Mesh(vertices, faces)), backend=backend))
    assert (found["triangle"] > 0).sum() > 1000
    assert_same(found, seen(Renderer(loaded, backend=backend)))


def test_a_scene_gives_back_its_own_coordinates(tmp_path):
    path = write_obj(tmp_path / "site.obj", CORNERS + SITE, "f 1 2 3\n")
    (tmp_path / "site.toml").write_text('version = 1\n[[model]]\nfile = "site.obj"\n')
    built = Scene(Mesh(CORNERS + SITE, FACES))
    for scene in built, rastrum.load(path), rastrum.load(tmp_path / "site.toml"):
        np.testing.assert_allclose(scene.vertices(), CORNERS + SITE, rtol=0, atol=1e-7)
        assert scene.poses.tolist() == [np.eye(4).tolist()]
    unit = rastrum.load(path, normalize=True)
    placed = unit.vertices() @ unit.poses[0, :3, :3].T + unit.poses[0, :3, 3]
    np.testing.assert_allclose([placed.min(axis=0), placed.max(axis=0)], unit.bounds, atol=1e-6)
    assert Scene(Mesh(CORNERS, FACES)).vertices().dtype == np.float32


def test_whole_numbers_keep_their_precision():
    millimetres = np.array([[0, 0, 0], [3, 0, 0], [0, 3, 0]], np.int32) + 2_000_000_001
    assert Scene(Mesh(millimetres, FACES)).vertices().tolist() == millimetres.tolist()


def test_vertices_move_to_a_site_and_back(backend, expected):
    renderer = Renderer(Scene(Mesh(CORNERS, FACES)), backend=backend)
    for place in SITE, SITE + (0.3, 0.7, 0), -SITE, np.zeros(3):
        renderer.set_vertices(CORNERS + place)
        assert (covered(renderer, place) == expected).all()
    renderer.set_vertices(CORNERS + SITE)
    renderer.set_vertices(CORNERS.astype(np.float32))
    assert (covered(renderer, np.zeros(3)) == expected).all()


def test_poses_apply_to_the_users_coordinates(backend, expected):
    turn = translation(*SITE) @ np.diag([-1, -1, 1, 1]) @ translation(*-SITE)
    turned = Mesh(CORNERS * (-1, -1, 1) + SITE, FACES)
    scene = Scene([Mesh(CORNERS, FACES), turned], [translation(-9), turn])
    assert scene.poses[1].tolist() == turn.tolist()
    renderer = Renderer(scene, backend=backend)
    assert (covered(renderer) == expected).all()
    renderer.set_poses(translation(*-SITE) @ turn, first=1)
    assert (covered(renderer, np.zeros(3)) == expected).all()
    # The pose stays while the mesh gets another origin.
    renderer.set_vertices(CORNERS * (-1, -1, 1), mesh=1)
    assert (covered(renderer, SITE) == expected).all()


def test_one_of_a_files_meshes_moves_alone(backend, expected, tmp_path):
    (tmp_path / "site.mtl").write_text("newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0\n")
    both = np.vstack([CORNERS + SITE - (3, 0, 0), CORNERS + SITE + (3, 0, 0)])
    rest = "mtllib site.mtl\nusemtl a\nf 1 2 3\nusemtl b\nf 4 5 6\n"
    scene = rastrum.load(write_obj(tmp_path / "site.obj", both, rest))
    renderer = Renderer(scene, backend=backend)
    renderer.set_vertices(scene.vertices(1) - (3, 0, 0), mesh=1)
    for place in SITE, SITE - (3, 0, 0):
        assert (covered(renderer, place) == expected).all()
    with pytest.warns(UserWarning, match="visibly rounded"):
        renderer.set_vertices(scene.vertices(1) - SITE, mesh=1)


def test_tensors_keep_their_precision(torch, expected):
    renderer = Renderer(Scene(Mesh(CORNERS, FACES)))
    pose = torch.tensor(translation(7)).cuda()
    renderer.set_poses(pose)
    pose.zero_()
    renderer.set_vertices(torch.tensor(CORNERS + SITE).cuda())
    assert (covered(renderer, SITE + (7, 0, 0)) == expected).all()
    renderer.set_poses(torch.tensor(translation(*-SITE)).cuda())
    assert (covered(renderer, np.zeros(3)) == expected).all()
