"""Scenes of more than 2**32 - 1 triangles."""

from pathlib import Path

import numpy as np
import pytest

import rastrum

TRIANGLES, COPIES = 2**16, 2**16 + 1
CAMERA = rastrum.Cameras.look_at((0, 0, 4), size=9)


@pytest.fixture(scope="module")
def renderer() -> rastrum.Renderer:
    """Only the last triangle of the last copy shows."""
    faces = np.zeros((TRIANGLES, 3), np.uint32)
    faces[-1] = 0, 1, 2
    mesh = rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], faces)
    poses = np.tile(np.eye(4), (COPIES, 1, 1))
    poses[:-1, 0, 3] = 100
    return rastrum.Renderer(rastrum.Scene(mesh, poses))


@pytest.mark.parametrize(("id_type", "wide"), [("uint32", np.uint64), ("int32", np.int64)])
def test_only_triangles_take_64_bits(renderer: rastrum.Renderer, id_type: str, wide: type) -> None:
    images = renderer.render(CAMERA[[0, 0]], ["triangle", "instance"], id_type=id_type)
    assert (images["triangle"].dtype, images["instance"].dtype) == (wide, id_type)
    assert images["triangle"].shape == (2, 9, 9, 1)
    assert np.unique(images["triangle"][1]).tolist() == [0, TRIANGLES * COPIES]
    assert np.array_equal(images["instance"] == COPIES, images["triangle"] != 0)


def test_out_must_be_wide(renderer: rastrum.Renderer) -> None:
    out = np.zeros((1, 9, 9, 1), np.uint64)
    renderer.render(CAMERA, "triangle", out={"triangle": out})
    assert out[0, 4, 4, 0] == TRIANGLES * COPIES
    with pytest.raises(TypeError, match="must be uint64"):
        renderer.render(CAMERA, "triangle", out={"triangle": out.astype(np.uint32)})


def test_only_npy_holds_them(renderer: rastrum.Renderer, tmp_path: Path) -> None:
    ids = renderer.render(CAMERA, "triangle")["triangle"][0]
    rastrum.save(tmp_path / "ids.npy", ids, "triangle")
    assert np.array_equal(np.load(tmp_path / "ids.npy"), ids[..., 0])
    with pytest.raises((ValueError, OSError), match=r"only an \.npy file"):
        rastrum.save(tmp_path / "ids.png", ids, "triangle")
