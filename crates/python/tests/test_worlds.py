"""Many worlds in one call, and the recipe and the workload that use them."""

import functools
import re
import sys

import numpy as np
import pytest
from conftest import ROOT, assert_same, sheet, translation

import rastrum
from rastrum import Cameras, Light, Material, Mesh, Renderer, Scene, Worlds

LOOP, ON_GPU = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/guide/worlds.md").read_text(), re.DOTALL
)
CAMERA = Cameras.look_at((0.3, 0.2, 6), size=(24, 20))
OUTPUTS = ["color", "depth", "instance"]


def rays_of(camera):
    """Its eye, and each pixel's way from there for a unit of depth."""
    (k,), (world_to_camera,) = camera.to_opencv()
    y, x = np.mgrid[: camera.size[1], : camera.size[0]]
    camera_to_world = np.linalg.inv(world_to_camera)
    rays = np.stack([x, y, x * 0 + 1], -1) @ np.linalg.inv(k).T @ camera_to_world[:3, :3].T
    return camera_to_world[:3, 3], rays


def test_the_simulation_loop_shows_the_boxes_where_they_are(backend, monkeypatch):
    monkeypatch.setattr(rastrum, "Renderer", functools.partial(Renderer, backend=backend))
    exec(LOOP, made := {})
    half = np.array([[2, 0, 2]] + [[0.25] * 3] * 4)
    assert (made["heights"] == 0.25).any() and (made["heights"] > 0.5).any()
    for view, camera in enumerate(made["cameras"]):
        centres, (eye, rays) = made["poses"][view // 2, :, :3, 3], rays_of(camera)
        ends = (np.stack([centres - half, centres + half]) - eye)[:, :, None, None] / rays
        entry, leaving = ends.min(0).max(-1), ends.max(0).min(-1)
        distances = np.where(entry <= leaving, entry, np.inf)
        expected = (distances.argmin(0) + 1) * np.isfinite(distances.min(0))
        ids = made["images"]["instance"][view, ..., 0]
        # A ray that grazes an edge may fall on the other side of the snapped one.
        assert (ids != expected).sum() <= 4 and (ids > 1).sum() > 50
        points = (eye + rays * made["depth"][view // 2, view % 2, ..., None])[ids > 0]
        boxes = ids[ids > 0] - 1
        outside = (np.abs(points - centres[boxes]) - half[boxes]).max(-1)
        # Vertices snap to 1/256 of a pixel, which is 0.1 wide at the floor's far corner.
        assert np.abs(outside).max() < 0.1 / 256


def test_the_loop_on_the_gpu_runs(torch):
    exec(ON_GPU, {})


def test_the_workload_equals_its_worlds_one_by_one(backend, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "tools"), *sys.path])
    from worlds_benchmark import workload

    work = workload(3, 64)
    assert work.scene.triangle_count == 2 + 32 * 2000
    renderer = Renderer(work.scene, backend=backend)
    found = renderer.render(work.cameras, OUTPUTS, worlds=Worlds(work.poses, tints=work.tints))
    for world, camera in enumerate(work.cameras):
        renderer.set_scene(Scene(work.scene.meshes, work.poses[world], tints=work.tints[world]))
        expected = renderer.render(camera, OUTPUTS)
        assert_same({name: found[name][[world]] for name in OUTPUTS}, expected)
        assert len(np.unique(expected["instance"])) > 28


def spots(directions, positions=((0, 0, 3), (1, 0, 2))):
    pairs = zip(positions, directions, strict=True)
    return [Light("spot", position=at, direction=to, intensity=4) for at, to in pairs]


def catalogue():
    """Two bodies that are each a square or a triangle, and arrays for two worlds."""
    square, triangle = Mesh(*sheet(1), material=Material()), Mesh(sheet(1)[0], [[0, 1, 3]])
    scene = Scene([square, triangle], mesh_indices=[0, 1, 0, 1], lights=spots([(0, 0, -1)] * 2))
    random = np.random.default_rng(1)
    return scene, {
        "objects": np.array([[0, 3, -1], [1, 2, 0]]),
        "poses": np.array([translation(*at) for at in random.random((6, 3))]).reshape(2, 3, 4, 4),
        "visible": np.array([[True, True, True], [True, True, False]]),
        "tints": random.random((2, 3, 3)),
        "light_positions": random.random((2, 2, 3)) + (0, 0, 3),
        "light_directions": random.random((2, 2, 3)) - (0.5, 0.5, 4),
        "light_tints": np.full((2, 2, 3), 0.5),
    }


def test_each_world_has_its_own_meshes_and_lights(backend):
    scene, arrays = catalogue()
    found = Renderer(scene, backend=backend).render(CAMERA, OUTPUTS, worlds=Worlds(**arrays))
    for world, shown in enumerate([[0, 3], [1, 2]]):
        poses, tints = scene.poses, np.ones((4, 3))
        poses[shown], tints[shown] = arrays["poses"][world, :2], arrays["tints"][world, :2]
        lights = spots(arrays["light_directions"][world], arrays["light_positions"][world])
        fresh = Scene(
            scene.meshes,
            poses,
            [0, 1, 0, 1],
            visible=np.isin(range(4), shown),
            tints=tints,
            lights=[light.replace(intensity=2) for light in lights],
        )
        for name, image in Renderer(fresh, backend=backend).render(CAMERA, OUTPUTS).items():
            np.testing.assert_allclose(found[name][world], image[0], atol=1e-5, err_msg=name)
        assert set(found["instance"][world].flat) == {0, *(np.array(shown) + 1)}


@pytest.mark.parametrize("lighting", ["direct", "shadowed"])
def test_tensors_give_what_arrays_do(torch, lighting):
    scene, arrays = catalogue()
    tensors = {name: torch.tensor(array, device="cuda") for name, array in arrays.items()}
    render = functools.partial(Renderer(scene, backend="cuda").render, CAMERA, lighting=lighting)
    found = render(OUTPUTS, worlds=Worlds(**tensors))
    for name, image in render(OUTPUTS, worlds=Worlds(**arrays)).items():
        np.testing.assert_allclose(found[name], image, atol=1e-6, err_msg=name)
    with pytest.raises(ValueError, match="world 0 .* transposed"):
        render(worlds=Worlds(**{**tensors, "poses": tensors["poses"].mT}))


def test_each_world_has_its_own_shadows():
    sun = Light("directional", direction=(1, 0, -1), intensity=3)
    wall, card = (Mesh(sheet(1)[0] * scale, sheet(1)[1]) for scale in (3, 0.5))
    poses = np.array([[np.eye(4), translation(-1, y, 1)] for y in (1, -1)])
    camera = Cameras.look_at((0, 0, 5), ortho=4, size=16)
    renderer = Renderer(Scene([wall, card], lights=sun))
    red = renderer.render(camera, worlds=Worlds(poses), lighting="shadowed")["color"][..., 0]
    above, below = red[:, 4, 8], red[:, 12, 8]
    assert above[0] < 0.5 * above[1] and below[1] < 0.5 * below[0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"poses": np.zeros((2, 3, 4, 4))}, r"poses must have the shape \[2, 4, 4, 4\]"),
        ({"poses": np.ones((2, 4, 4, 4))}, "transposed"),
        ({"poses": np.eye(4)}, "poses must have the shape"),
        ({"visible": np.ones((2, 4), bool), "tints": np.ones((3, 4, 3))}, r"tints .* \[2, n, 3\]"),
        ({"objects": [[4], [0]]}, "objects must be from 0 to 3"),
        ({"light_tints": np.ones((2, 1, 3))}, r"\[2, 2, 3\]"),
        ({"tints": np.full((2, 4, 3), np.nan)}, "tints must be finite"),
        ({"visible": np.ones((3, 4), bool)}, "2 cameras cannot be shared evenly among 3 worlds"),
        ({"visible": np.ones((0, 4), bool)}, "at least one world"),
    ],
)
def test_mistakes_are_named(arrays, message):
    with pytest.raises(ValueError, match=message):
        Renderer(catalogue()[0]).render(CAMERA[[0, 0]], worlds=Worlds(**arrays))
