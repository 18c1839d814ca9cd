"""Scenes, outputs and settings."""

import numpy as np
import pytest
from conftest import ROOT, assert_same, sheet, translation

import rastrum
from rastrum import Cameras, Material, Mesh, Renderer, Scene

FRONT = Cameras.look_at((0, 0, 4), size=(40, 30))
LAYOUTS = {
    "color": (4, "float32"),
    "albedo": (4, "float32"),
    "depth": (1, "float32"),
    "raw-depth": (1, "float32"),
    "normal": (3, "float32"),
    "uv": (2, "float32"),
    "barycentric": (3, "float32"),
    "triangle": (1, "uint32"),
    "instance": (1, "uint32"),
    "material": (1, "uint32"),
    "object": (1, "uint32"),
    "mask": (1, "uint32"),
}


def centre(scene, output, backend="cpu", **settings):
    return Renderer(scene, backend=backend).render(FRONT, output, **settings)[output][0, 15, 20]


def test_a_batch_holds_each_view_of_each_output(backend):
    scene = Scene(Mesh(*sheet()))
    cameras = Cameras.look_at([(0, 0, 4), (1, 1, 3), (2, 0, 2)], size=(40, 30), far=[9, 9, 20])
    renderer = Renderer(scene, backend=backend)
    images = renderer.render(cameras, LAYOUTS)
    for name, (channels, dtype) in LAYOUTS.items():
        assert (images[name].shape, images[name].dtype) == ((3, 30, 40, channels), dtype)
        assert images[name].flags.writeable
    for view, camera in enumerate(cameras):
        assert_same(
            {name: it[view : view + 1] for name, it in images.items()},
            renderer.render(camera, LAYOUTS),
        )
    assert images["depth"][0, 15, 20] == pytest.approx(4)
    assert images["normal"][0, 15, 20] == pytest.approx((0, 0, 1))
    assert not images["color"][0, 0, 0].any()


def test_colour_comes_in_three_encodings(backend):
    glass = Material((0.5, 0.2, 0.0, 0.5), alpha_mode="blend", unlit=True)
    scene = Scene(Mesh(*sheet(), material=glass))

    def color(**settings):
        return centre(scene, "color", backend, transparency="ordered", **settings)

    assert color() == pytest.approx((0.5, 0.2, 0, 0.5), abs=1e-3)
    assert color(encoding="premultiplied") == pytest.approx((0.25, 0.1, 0, 0.5), abs=1e-3)
    assert color(encoding="srgb8").tolist() == [188, 124, 0, 128]
    assert color(background=(0, 0, 1)) == pytest.approx((0.25, 0.1, 0.5, 1), abs=1e-3)


def test_the_lighting_follows_up(backend):
    scene = Scene(Mesh(*sheet()))
    default, same, behind = (
        centre(scene, "color", backend, up=up)[0] for up in (None, (0, 1, 0), (0, 0, -1))
    )
    assert default == same > 1.5 * behind


def test_supersampling_smooths_colour_alone(backend):
    renderer = Renderer(Scene(Mesh(*sheet())), backend=backend)
    plain, smooth = (renderer.render(FRONT, ["color", "depth"], ssaa=ssaa) for ssaa in (1, 4))
    np.testing.assert_array_equal(plain["depth"], smooth["depth"])
    assert len(np.unique(plain["color"][..., 3])) == 2 < len(np.unique(smooth["color"][..., 3]))


def test_textures_and_vertex_colours_keep_their_bytes():
    vertices, faces = sheet()
    texture = np.array([[[200, 10, 10]] * 2] * 8 + [[[10, 10, 90]] * 2] * 8, np.uint8)
    uvs = vertices[:, :2] * (0.5, -0.5) + 0.5
    scene = Scene(Mesh(vertices, faces, uvs=uvs, material=Material(texture=texture)))
    image = Renderer(scene).render(FRONT, "albedo", encoding="srgb8")["albedo"][0]
    assert image[[10, 20], 20].tolist() == [[200, 10, 10, 255], [10, 10, 90, 255]]
    painted = Mesh(vertices, faces, colors=np.tile(np.uint8([3, 99, 250]), (len(vertices), 1)))
    assert centre(Scene(painted), "albedo", encoding="srgb8").tolist() == [3, 99, 250, 255]


def test_every_colour_may_be_srgb_bytes():
    orange, expected = np.uint8([255, 128, 0]), [255, 128, 0, 255]
    plain = {"encoding": "srgb8", "tonemap": "none"}
    assert centre(Scene([]), "color", background=orange, **plain).tolist() == expected
    painted = Scene(Mesh(*sheet(), material=Material(orange)))
    assert centre(painted, "albedo", **plain).tolist() == expected
    glowing = Scene(Mesh(*sheet(), material=Material((0, 0, 0), emissive=orange, metallic=1)))
    assert centre(glowing, "color")[:3] == pytest.approx((1, 0.216, 0), abs=0.01)
    assert centre(Scene([]), "color", background=(4.0, 2.0, 0.0)).tolist() == [4, 2, 0, 1]


def test_a_files_bytes_load_as_the_file_does(garden):
    cameras, outputs = Cameras.around(garden, size=24), ["triangle", "albedo"]
    path = ROOT / "scenes/rules/interlocked.obj"
    for from_bytes, from_file in [
        (rastrum.load((ROOT / "scenes/garden.glb").read_bytes()), garden),
        (rastrum.load(memoryview(path.read_bytes()), name=path), rastrum.load(path)),
    ]:
        assert from_bytes.triangle_count == from_file.triangle_count > 0
        renderers = (Renderer(it, backend="cpu") for it in (from_bytes, from_file))
        assert_same(*(renderer.render(cameras, outputs) for renderer in renderers))


def test_instances_place_their_meshes():
    meshes = [Mesh(*sheet(1)), Mesh(*sheet(2), material=Material())]
    scene = Scene(meshes, [translation(z=-1), translation(z=1), translation(9)], [0, 1, 0])
    assert (scene.triangle_count, scene.poses[2, 0, 3]) == (12, 9)
    assert (centre(scene, "instance"), centre(scene, "material")) == (2, 2)
    assert centre(scene, "depth") == pytest.approx(3)


def test_points_lines_and_nothing():
    assert centre(Scene(Mesh([(0, 0, 0)])), "triangle", point_size=4) == 1
    assert centre(Scene(Mesh([(-1, 0, 0), (1, 0, 0)], [(0, 1)])), "triangle", line_width=4) == 1
    for empty in Scene([]), Scene(Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))):
        assert empty.bounds is None and centre(empty, "triangle") == 0


def test_any_layout_of_an_array_gives_the_same_scene():
    vertices, faces = sheet(4)
    expected = Renderer(Scene(Mesh(vertices, faces))).render(FRONT, "triangle")
    frozen = np.broadcast_to(vertices, vertices.shape)
    for form in [
        (vertices.tolist(), faces.tolist()),
        (np.asfortranarray(vertices, np.float16), np.asfortranarray(faces, np.int8)),
        (np.repeat(vertices, 2, axis=1)[:, ::2].astype(">f8"), faces.astype(">u8")),
        (frozen[::-1], len(vertices) - 1 - faces),
    ]:
        assert_same(Renderer(Scene(Mesh(*form))).render(FRONT, "triangle"), expected)


def test_a_file_equals_a_scene_of_its_arrays():
    loaded = rastrum.load(ROOT / "scenes/rules/interlocked.obj")
    meshes = [Mesh(loaded.vertices(at), loaded.faces(at)) for at in range(loaded.mesh_count)]
    cameras, outputs = Cameras.around(loaded, "sphere:3", size=32), ["triangle", "depth"]
    found = Renderer(Scene(meshes)).render(cameras, outputs)
    assert found["triangle"].any()
    assert_same(found, Renderer(loaded).render(cameras, outputs))


def test_what_a_file_lacks_is_a_warning(tmp_path):
    (tmp_path / "é.obj").write_text("mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(UserWarning, match="gone.mtl"):
        assert "gone.mtl" in rastrum.load(tmp_path / "é.obj").warnings[0]


def test_every_setting_is_known_to_the_library():
    renderer = Renderer(Scene([]), backend="cpu")
    for name in rastrum.Settings.__annotations__:
        with pytest.raises((TypeError, ValueError), match=name) as raised:
            renderer.render(FRONT, **{name: object()})
        assert "no such setting" not in str(raised.value)


def test_every_setting_has_a_type_hint():
    in_other_forms = {"size", "outputs", "environment_background", "caster_cutoff", "experiment"}
    keywords = set(rastrum._native.Settings.names()) - in_other_forms
    assert set(rastrum.Settings.__annotations__) == keywords | {"encoding", "id_type"}
