"""Camera files with lost poses, and those that nerfstudio has moved."""

import json

import numpy as np
import pytest
from command import read_json, run
from geometry import check_box, moved, nerf_camera, write_box

HALF = (1, 0.5, 0.25)
LENS = {"w": 40, "h": 30, "fl_x": 40, "fl_y": 40, "cx": 20, "cy": 15}
RENDER = "render box.ply --backend cpu --cameras c.json --save depth={name}.npy"


@pytest.fixture
def folder(tmp_path):
    write_box(tmp_path / "box.ply", HALF)
    return tmp_path


def frame(name, pose):
    return {"file_path": name, "transform_matrix": pose.tolist()}


@pytest.mark.parametrize("scale", [1, 0.25])
def test_an_applied_transform_is_told_of_and_can_be_undone(folder, scale):
    # The turn is that of ns-process-data.
    applied = np.array([[1, 0, 0, 0.5], [0, 0, 1, 0], [0, -1, 0, 2], [0, 0, 0, 1]])
    original = moved([1.3, 0.9, 5])
    saved = applied @ original
    saved[:3, 3] *= scale
    root = LENS | {"applied_transform": applied[:3].tolist(), "applied_scale": scale}
    (folder / "c.json").write_text(json.dumps(root | {"frames": [frame("a", saved)]}))
    assert "add --undo-applied-transform" in run(folder, RENDER).stderr
    assert "applied" not in run(folder, f"{RENDER} --undo-applied-transform").stderr
    check_box(np.load(folder / "a.npy"), *nerf_camera(LENS, frame("a", original)), HALF)

    (folder / "c.json").write_text(json.dumps(LENS | {"frames": [frame("a", saved)]}))
    assert "nothing can be undone" in run(folder, f"{RENDER} --undo-applied-transform", 2).stderr


def test_a_lost_pose_is_skipped_and_named(folder):
    poses = [moved([0, 0, 4]), np.full((4, 4), -np.inf), moved([1.3, 0.9, 5])]
    frames = [frame(f"color/{10 * index}.jpg", pose) for index, pose in enumerate(poses)]
    (folder / "c.json").write_text(json.dumps(LENS | {"frames": frames}))
    assert '1 ("color/10.jpg")' in run(folder, RENDER).stderr
    assert sorted(path.name for path in (folder / "color").iterdir()) == ["0.npy", "20.npy"]
    check_box(np.load(folder / "color/20.npy"), *nerf_camera(LENS, frames[2]), HALF)

    batch = run(folder, RENDER.replace("render", "batch --out set"))
    assert batch.stderr.count("color/10.jpg") == 1
    assert len(read_json(folder / "set/box/transforms.json")["frames"]) == 2

    (folder / "c.json").write_text(json.dumps(LENS | {"frames": frames[1:2]}))
    assert "no view whose pose is finite" in run(folder, RENDER, 2).stderr


def test_views_without_names_keep_their_numbers(folder):
    views = [{"rvec": [0, 0, 0], "tvec": [0, 0, z]} for z in (np.nan, 4, None, 5)]
    lens = {"width": 8, "height": 8, "fx": 8, "cx": 3.5, "cy": 3.5}
    (folder / "c.json").write_text(json.dumps(lens | {"views": views}))
    assert "not finite: 0, 2" in run(folder, RENDER).stderr
    assert [np.load(folder / f"{name}.npy")[4, 4] for name in (1, 3)] == pytest.approx([3.75, 4.75])
