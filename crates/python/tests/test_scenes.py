"""Reading, composing, editing, pickling and saving."""

import base64
import json
import pickle

import numpy as np
import pytest
from conftest import assert_same, lacking, sheet, translation

import rastrum
from rastrum import Cameras, Light, Material, Mesh, Renderer, Scene, Texture

CAMERA = Cameras.look_at((0.5, 0.3, 7), size=(32, 24))
OUTPUTS = ["color", "depth", "instance", "material"]
SUN = Light("directional", direction=(0.2, -0.3, -1), intensity=2)


def picture(seed, shape=(4, 6, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def card(material, name=""):
    vertices, faces = sheet(2)
    return Mesh(vertices, faces, uvs=vertices[:, :2] / 2 + 0.5, material=material, name=name)


def cards():
    paper = Material(texture=picture(0), name="paper", normal_texture=picture(1), clearcoat=0.5)
    meshes = [card(paper, "sheet"), card(Material((0.9, 0.2, 0.1), name="red"))]
    poses = [translation(-1.1), translation(1.1)]
    return Scene(meshes, poses, names=["left", "right"], ids=[7, 3], lights=SUN)


def drawn(scene, backend="cpu", camera=CAMERA):
    return Renderer(scene, backend=backend).render(camera, OUTPUTS)


def slider():
    """Two named nodes of one triangle. An animation takes the first from x = 0 to x = 1."""
    data = np.float32([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0]).tobytes()
    shapes = [(0, 3, "VEC3"), (36, 2, "SCALAR"), (44, 2, "VEC3")]
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 68, "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "accessors": [
            {"bufferView": 0, "byteOffset": at, "count": n, "type": kind, "componentType": 5126}
            for at, n, kind in shapes
        ],
        "meshes": [{"name": "sail", "primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"name": "a", "mesh": 0}, {"name": "b", "mesh": 0, "translation": [0, -1, 0]}],
        "animations": [
            {
                "samplers": [{"input": 1, "output": 2}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
    }
    return rastrum.load(json.dumps(document).encode(), name="boat.gltf")


def test_a_scene_gives_back_what_it_was_made_of():
    scene = cards()
    assert [(it.name, it.id, it.instances) for it in scene.objects] == [
        ("left", 7, (0,)),
        ("right", 3, (1,)),
    ]
    assert scene.instances[1] == ("right", range(1, 2), 1, True, (1, 1, 1))
    paper = scene.meshes[0].material
    assert (scene.meshes[0].name, paper.name, paper.clearcoat) == ("sheet", "paper", 0.5)
    assert paper is scene.materials[0] and paper.emissive_texture is None
    np.testing.assert_array_equal(paper.normal_texture.pixels[..., :3], picture(1))
    np.testing.assert_array_equal(scene.uvs(1), scene.vertices(1)[:, :2] / 2 + 0.5)
    assert scene.lights == (SUN,) and scene.colors() is None and scene.uvs(uv_set=1) is None
    boat = slider()
    assert [it.name for it in (*boat.objects, *boat.instances, *boat.meshes)] == [
        *("boat", "a", "b", "sail")
    ]


def test_a_loaded_scene_can_be_built_again_from_its_parts(garden):
    pairs = [(at, mesh) for at, each in enumerate(garden.instances) for mesh in each.meshes]
    instances, meshes = np.transpose(pairs)
    # Each material passes through its keywords.
    names = [
        name for name in dir(Material()) if name[0] != "_" and name not in ("replace", "texture")
    ]
    copies = [
        mesh.with_material(Material(**{name: getattr(mesh.material, name) for name in names}))
        for mesh in garden.meshes
    ]
    again = Scene(copies, garden.poses[instances], meshes, lights=garden.lights)
    camera, outputs = Cameras.around(garden, size=48), ["color", "triangle"]
    assert_same(*(Renderer(it, backend="cpu").render(camera, outputs) for it in (again, garden)))


def test_a_texture_is_read_as_it_says():
    pixels = np.uint8([[[255, 0, 0], [0, 0, 255]]])
    how = {"magnify": "nearest", "wrap": ("mirror", "clamp"), "transform": [[2, 0, 0], [0, 1, 0]]}
    scene = Scene(card(Material(texture=Texture(pixels, **how))))
    row = Renderer(scene).render(Cameras.look_at((0, 0, 1), ortho=2, size=8), "albedo")["albedo"]
    assert row[0, 4, :, 0].tolist() == [1, 1, 0, 0, 0, 0, 1, 1]
    assert scene.materials[0].texture.transform.tolist() == how["transform"]


def test_merged_scenes_show_what_each_shows_alone():
    scenes, poses = [cards(), slider(), cards()], [translation(y=y) for y in (-2, 0.5, 2)]
    scenes[2] = scenes[0]
    merged = Scene.merge(scenes, poses)
    assert [it.id for it in merged.objects] == [7, 3, 1, 2, 4] and len(merged.lights) == 2
    assert merged.mesh_count == 3 and merged.instances[-1].meshes == range(1, 2)
    alone = [
        drawn(Scene.merge([it], pose))["depth"] for it, pose in zip(scenes, poses, strict=True)
    ]
    nearest = np.where(np.array(alone) > 0, alone, np.inf).min(0)
    np.testing.assert_array_equal(drawn(merged)["depth"], np.where(nearest < np.inf, nearest, 0))
    named = Scene.merge(scenes, poses, names=["x", "y", "z"], ids=[5, 5, 9])
    assert [(it.name, it.id, len(it.instances)) for it in named.objects] == [
        *[("x", 5, 2), ("y", 5, 2), ("z", 9, 2)]
    ]
    np.testing.assert_array_equal(named.objects[2].pose, poses[2])


def test_merged_scenes_keep_their_own_textures():
    parts = [card(Material(texture=picture(seed))) for seed in (2, 3)]
    poses = [translation(-1.1), translation(1.1)]
    assert_same(drawn(Scene.merge(map(Scene, parts), poses)), drawn(Scene(parts, poses)))


@pytest.mark.filterwarnings("ignore:the wgpu back end draws without")
def test_an_edited_renderer_draws_as_a_new_scene_does(backend):
    scene = cards()
    renderer, before = Renderer(scene, backend=backend), drawn(scene, backend)
    renderer.render(CAMERA, OUTPUTS)
    for seed in range(2, 5):
        paper = scene.materials[0].replace(texture=picture(seed, (3, 3, 3)), clearcoat=0)
        renderer.set_material("paper", paper)
    glow = Material((0.1, 0.5, 0.9, 0.7), alpha_mode="mask", emissive_texture=picture(9))
    bulb = Light("point", position=(0, 0, 2), intensity=3, range=9)
    renderer.set_material(1, glow)
    renderer.set_lights([SUN, bulb])
    renderer.set_object("right", pose=translation(0.3, 0, 1), tint=(1, 0.5, 1))
    poses, tints = [translation(-1.1), translation(0.3, 0, 1)], [(1, 1, 1), (1, 0.5, 1)]
    fresh = Scene([card(paper), card(glow)], poses, tints=tints, lights=[SUN, bulb])
    assert_same(renderer.render(CAMERA, OUTPUTS), drawn(fresh, backend))
    assert len(renderer._pictures.keys) == 3, "a picture that nothing uses is overwritten"
    renderer.set_visible(False, first=1)
    hidden = scene.replace(materials={"paper": paper}, visible=[1, 0], lights=[SUN, bulb])
    assert_same(renderer.render(CAMERA, OUTPUTS), drawn(hidden, backend))
    assert hidden.bounds[1, 0] < 0
    assert_same(drawn(scene, backend), before)


def test_an_object_moves_as_a_whole_while_it_plays(backend):
    boat, pose = slider(), translation(-1, 0.5, 1) @ np.diag([2, 1, 1, 1])
    renderer = Renderer(Scene.merge([boat], translation(5)), backend=backend)
    renderer.set_time(0.25)
    renderer.set_object("boat", pose=pose)
    for x in 0.25, 0.5:
        poses = [pose @ translation(x), pose @ translation(y=-1)]
        assert_same(renderer.render(CAMERA, OUTPUTS), drawn(Scene(boat.meshes, poses), backend))
        renderer.set_time(0.5)


def test_the_nodes_of_an_ungrouped_model_move_apart():
    renderer = Renderer(slider().ungrouped(), backend="cpu")
    renderer.set_object("b", pose=translation(-2))
    fresh = Scene(slider().meshes, [np.eye(4), translation(-2)])
    assert_same(renderer.render(CAMERA, OUTPUTS), drawn(fresh))


def test_a_far_object_is_posed_in_its_own_coordinates():
    vertices, faces = sheet(1)
    far = Mesh(vertices + np.array([4e6, 0, 0]), faces)
    renderer = Renderer(Scene(far), backend="cpu")
    renderer.set_object(0, pose=translation(-4e6))
    images = renderer.render(CAMERA, OUTPUTS)
    assert_same(images, drawn(Scene(far, translation(-4e6))))
    assert images["depth"].any()


def test_a_pickled_scene_draws_and_plays_as_before(garden):
    scene = Scene.merge([cards(), slider()], [np.eye(4), translation(z=1)])
    renderers = [Renderer(it, backend="cpu") for it in (scene, pickle.loads(pickle.dumps(scene)))]
    for renderer in renderers:
        renderer.set_time(0.7)
        renderer.set_material("red", pickle.loads(pickle.dumps(scene.materials[0])))
    assert_same(*(renderer.render(CAMERA, OUTPUTS) for renderer in renderers))
    copy, camera = pickle.loads(pickle.dumps(garden)), Cameras.around(garden, size=32)
    assert_same(drawn(copy, camera=camera), drawn(garden, camera=camera))
    assert copy.cameras().names == garden.cameras().names and copy.instances == garden.instances
    with pytest.raises(ValueError, match="pickle"):
        pickle.loads(pickle.dumps(scene).replace(rastrum.__version__.encode(), b"9.9.9"))


def test_a_damaged_pickle_is_refused() -> None:
    whole = pickle.dumps(slider())
    start = whole.index(rastrum.__version__.encode()) + len(rastrum.__version__)
    for place in range(start, start + 200):
        damaged = bytearray(whole)
        damaged[place] ^= 1
        with pytest.raises(ValueError, match="the pickle is broken"):
            pickle.loads(damaged)


def test_trimesh_models_draw_as_their_files_do(tmp_path):
    try:
        import trimesh
        from PIL import Image
    except ImportError as error:
        lacking("readers", str(error))
    vertices, faces = sheet(2)
    paint = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(picture(0)), baseColorFactor=[255, 102, 51, 255]
    )
    visual = trimesh.visual.TextureVisuals(uv=vertices[:, :2] / 2 + 0.5, material=paint)
    model = trimesh.Scene()
    textured = trimesh.Trimesh(vertices, faces, visual=visual, process=False)
    model.add_geometry(textured, node_name="poster", transform=translation(1, 0.5))
    ball = trimesh.creation.icosphere(1)
    painted = [trimesh.Trimesh(ball.vertices, ball.faces, vertex_colors=picture(1, (42, 3)))]
    for given, name in (model, "a.glb"), (painted[0], "a.ply"):
        given.export(tmp_path / name)
        scenes = Scene.from_trimesh(given), rastrum.load(tmp_path / name)
        found, expected = (Renderer(it).render(CAMERA, "albedo")["albedo"] for it in scenes)
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert Scene.from_trimesh(model).objects[0].name == "poster"
    ball.visual.face_colors = colors = picture(2, (80, 3))
    images = Renderer(Scene.from_trimesh(ball, smooth=True)).render(
        CAMERA, ["albedo", "triangle"], encoding="srgb8"
    )
    ids = images["triangle"][..., 0]
    np.testing.assert_array_equal(images["albedo"][ids > 0, :3], colors[ids[ids > 0] - 1])
    assert Scene.from_trimesh(trimesh.PointCloud(vertices)).faces().shape == (9, 1)


def test_an_orthographic_camera_shows_the_height_that_it_is_given():
    camera = Cameras.look_at([(0, 0, 3), (0, 0, 30)], ortho=4, size=(16, 8))
    depth = Renderer(Scene(Mesh(*sheet(1)))).render(camera, "depth")["depth"][..., 0]
    assert (depth > 0).sum(axis=(1, 2)).tolist() == [16, 16]
    np.testing.assert_allclose(depth[:, 2:6, 6:10].mean(axis=(1, 2)), [3, 30], rtol=1e-5)


def test_saved_images_and_cameras_are_read_back(tmp_path):
    try:
        from PIL import Image
    except ImportError as error:
        lacking("readers", str(error))
    renderer = Renderer(cards())
    images = renderer.render(CAMERA, OUTPUTS, encoding="srgb8", msaa=4, id_type="int32")
    rastrum.save(tmp_path / "a.png", images["color"][0])
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), images["color"][0])
    rastrum.save(tmp_path / "rgb.png", images["color"][0, ..., :3])
    opaque = np.asarray(Image.open(tmp_path / "rgb.png").convert("RGBA"))
    assert (opaque[..., :3] == images["color"][0, ..., :3]).all() and (opaque[..., 3] == 255).all()
    rastrum.save(tmp_path / "d.png", images["depth"][0], "depth", depth_scale=1000)
    millimetres = np.asarray(Image.open(tmp_path / "d.png"))
    np.testing.assert_allclose(millimetres, images["depth"][0, ..., 0] * 1000, atol=0.51)
    rastrum.save(tmp_path / "i.npy", images["instance"][0], "instance")
    assert np.load(tmp_path / "i.npy").ravel().tolist() == images["instance"].ravel().tolist()
    linear = renderer.render(CAMERA, msaa=4)["color"][0]
    rastrum.save(tmp_path / "a.npy", linear)
    np.testing.assert_allclose(np.load(tmp_path / "a.npy"), linear, atol=1e-6)

    k = [[90, 0, 30], [0, 95, 25], [0, 0, 1]]
    lens = Cameras.from_opencv(k, translation(1, 2, 3), (64, 48), distortion=[0.1, 0, 0.01, 0])
    cameras = Cameras.concatenate([lens, CAMERA])
    cameras.save(tmp_path / "transforms.json", ["a.png", "b.png"])
    read = rastrum.load_cameras(tmp_path / "transforms.json")
    for found, expected in zip(
        *((*it.to_opencv(), it.distortion) for it in (read, cameras)), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda r: r.set_object("middle"), ValueError, r"no object 'middle'.*\['left', 'right'\]"),
        (lambda r: r.set_object(0, pose=np.ones((4, 4))), ValueError, "transposed"),
        (lambda r: r.set_material(2, Material()), ValueError, "no material 2: the scene has 2"),
        (lambda r: r.set_material(0, "gold"), TypeError, "rastrum.Material"),
        (lambda r: r.set_visible([True] * 3), ValueError, "no instance 2"),
        (lambda r: r.set_tints([[255, 0, 0]]), TypeError, "uint8"),
        (lambda r: r.set_lights([(0, 1, 0)]), TypeError, "rastrum.Light"),
        (lambda _: Material(clearcoat=2), ValueError, "2 in clearcoat"),
        (lambda _: Material(shine=1), TypeError, "no keyword 'shine'"),
        (lambda _: Texture(picture(0), wrap="tile"), ValueError, "repeat, mirror, clamp"),
        (lambda _: Light("point"), ValueError, "needs a position"),
        (lambda _: SUN.replace(range=3), ValueError, "directional light has no range"),
        (lambda _: SUN.replace(intensity=-1), ValueError, "not negative"),
        (lambda _: Scene(card(Material()), ids=[0]), ValueError, "start at 1"),
        (lambda _: Scene.merge([cards()], names="abc"), ValueError, "list of 1"),
        (lambda _: Scene.from_trimesh("a.obj"), TypeError, "not str"),
        (lambda _: Cameras.look_at((0, 0, 1), fov=30, ortho=2), TypeError, "not both"),
        (lambda _: rastrum.save("a.png", np.zeros((1, 2, 2, 4))), ValueError, "height, width, 4"),
    ],
)
def test_mistakes_are_named(mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake(Renderer(cards(), backend="cpu"))
