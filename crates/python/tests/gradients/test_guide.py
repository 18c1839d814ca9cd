"""Scenes as tensors, the guide's code, and quick forms of the examples."""

import doctest
import re

import numpy as np
import pytest
from conftest import ROOT
from support import CONTEXT, dr, module_in, numpy, on, torch

import rastrum


@on("cpu", "cuda")
def test_a_scene_draws_as_the_renderer_does(garden):
    cameras = rastrum.Cameras.around(garden, "orbit:2", size=(96, 64))
    settings = rastrum.Settings(cull="none", materials=False)
    expected = rastrum.Renderer(garden, backend="cpu").render(cameras, "depth", **settings)["depth"]
    meshes = dr.scene_meshes(garden)
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])[:-1].tolist()
    tri = torch.cat([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)])
    pos = dr.to_clip(torch.cat([mesh.vertices for mesh in meshes]), dr.clip_matrices(cameras))
    found = numpy(dr.depth(dr.rasterize(CONTEXT, pos, tri, (64, 96))[0], pos, tri, linear=True))
    covered = found > 0
    assert len(tri) == garden.triangle_count and covered.mean() > 0.1
    assert np.isclose(found[covered], expected[covered], rtol=1e-3).mean() > 0.98


@on("cpu", "cuda")
def test_a_texture_has_the_renderers_colours():
    texels = np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8)
    material = rastrum.Material((1, 0.5, 0.8), texture=texels, unlit=True)
    corners, uvs = [[-3, -3, 0], [6, -3, 0], [-3, 6, 0]], [[0, 0], [2, 0.3], [0.2, 3]]
    scene = rastrum.Scene(rastrum.Mesh(corners, [[0, 1, 2]], uvs=uvs, material=material))
    cameras = rastrum.Cameras.look_at((0, 0, 3), size=32)
    expected = rastrum.Renderer(scene, backend="cpu").render(cameras, "color", encoding="linear")

    (mesh,) = dr.scene_meshes(scene)
    pos = dr.to_clip(mesh.vertices, dr.clip_matrices(cameras))
    rast, _ = dr.rasterize(CONTEXT, pos, mesh.triangles, (32, 32))
    uv, tint = (dr.interpolate(it, rast, mesh.triangles)[0] for it in (mesh.uvs, mesh.colors))
    found = tint * dr.texture(mesh.texture, uv, boundary_mode=mesh.boundary_mode)
    np.testing.assert_allclose(numpy(found), expected["color"], atol=0.01)


def test_distorted_cameras_are_refused():
    lens = [[50, 0, 32], [0, 50, 32], [0, 0, 1]]
    cameras = rastrum.Cameras.from_opencv(lens, np.eye(4), 64, distortion=[0.1, 0, 0, 0])
    with pytest.raises(ValueError, match="lens distortion"):
        dr.clip_matrices(cameras)


def test_the_guide(monkeypatch):
    monkeypatch.chdir(ROOT)
    first, *_ = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/gradients.md").read_text(), re.DOTALL
    )
    exec(first, names := {})
    assert names["vertices"].grad.any()
    assert doctest.testmod(dr) == (0, 8)


@on("cpu", "cuda")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fit_pose", {"size": 96, "steps": 150}),
        ("fit_shape", {"size": 48, "steps": 60}),
        ("fit_texture", {"size": 64, "steps": 80}),
        ("bake_atlas", {"size": 128}),
    ],
)
def test_an_example_converges(name, options):
    result = module_in(ROOT / "examples/gradients", name).run(**options)
    assert result.last_error < 0.2 * result.first_error
