"""What is moved draws as a fresh scene does, on every back end."""

import base64
import json

import numpy as np
import pytest
from conftest import assert_same, sheet, translation

from rastrum import Cameras, Mesh, Renderer, Scene, load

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


@pytest.fixture
def puppet(tmp_path):
    """A sheet whose right half follows a joint that carries a lamp, and which a target bulges."""
    vertices, faces = sheet(6)
    share = np.clip(vertices[:, :1] + 0.5, 0, 1)
    arrays = [
        ("VEC3", vertices),
        ("SCALAR", faces.astype(np.uint32).reshape(-1, 1)),
        ("VEC3", vertices * 0 + np.float32([0, 0, 1])),
        ("VEC4", np.tile(np.uint8([0, 1, 0, 0]), (len(vertices), 1))),
        ("VEC4", np.hstack([1 - share, share, 0 * share, 0 * share])),
        ("VEC3", np.cos(vertices[:, ::-1]) * np.float32([0, 0, 1])),
        ("SCALAR", np.float32([[0], [2]])),
        ("VEC4", np.float32([[0, 0, 0, 1], [0, 0.6, 0, 0.8]])),
    ]
    types = {"float32": 5126, "uint32": 5125, "uint8": 5121}
    attributes = {"POSITION": 0, "NORMAL": 2, "JOINTS_0": 3, "WEIGHTS_0": 4}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [
            {"mesh": 0, "skin": 0},
            {"children": [2]},
            {"children": [3]},
            {"translation": [0, 0, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        ],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 5}]}},
        "meshes": [
            {"primitives": [{"attributes": attributes, "indices": 1, "targets": [{"POSITION": 5}]}]}
        ],
        "skins": [{"joints": [1, 2]}],
        "animations": [
            {
                "name": name,
                "samplers": [{"input": 6, "output": output}],
                "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
            }
            for name, output, node, path in [("bend", 7, 2, "rotation"), ("bulge", 6, 0, "weights")]
        ],
        "accessors": [
            {
                "bufferView": at,
                "type": shape,
                "componentType": types[it.dtype.name],
                "count": len(it),
            }
            for at, (shape, it) in enumerate(arrays)
        ],
        "bufferViews": [
            {"buffer": at, "byteLength": it.nbytes} for at, (_, it) in enumerate(arrays)
        ],
        "buffers": [
            {"uri": "data:;base64," + base64.b64encode(it.tobytes()).decode()} for _, it in arrays
        ],
    }
    (tmp_path / "puppet.gltf").write_text(json.dumps(document))
    return tmp_path / "puppet.gltf"


def test_playing_gives_the_images_of_loading_at_that_time(backend, puppet):
    scene = load(puppet)
    assert scene.animations == [("bend", 2), ("bulge", 2)]
    k = [[40, 0, 23.5], [0, 40, 23.5], [0, 0, 1]]
    distorted = Cameras.from_opencv(k, translation(z=4), 48, distortion=[-0.2, 0, 0, 0])
    renderer, fresh = Renderer(scene, backend=backend), Renderer(backend=backend)
    last = renderer.render(CAMERAS, OUTPUTS)
    for animation, time in [(None, 1.3), ("bulge", 0.4), (0, 9)]:
        renderer.set_time(time, animation=animation)
        fresh.set_scene(load(puppet, animation=animation, time=time, keep_animations=False))
        played = renderer.render(CAMERAS, OUTPUTS)
        assert (played["triangle"] != last["triangle"]).any()
        assert_same(played, fresh.render(CAMERAS, OUTPUTS))
        assert_same(*(each.render(distorted, OUTPUTS) for each in (renderer, fresh)))
        last = played


def test_a_refused_time_changes_nothing(backend, puppet):
    renderer = Renderer(load(puppet), backend=backend)
    before = renderer.render(CAMERAS, OUTPUTS)
    with pytest.raises(ValueError, match=r'no animation "walk".*"bend", "bulge"'):
        renderer.set_time(1, animation="walk")
    with pytest.raises(ValueError, match="must be finite"):
        renderer.set_time(np.inf)
    assert_same(renderer.render(CAMERAS, OUTPUTS), before)
    renderer.set_scene(load(puppet, keep_animations=False))
    with pytest.raises(ValueError, match="keep_animations"):
        renderer.set_time(1)
