"""Random views and light are those of the command, and camera files say what they lack."""

import json
import sys

import numpy as np
import pytest
from conftest import ROOT

import rastrum
from rastrum._job import Job
from rastrum._variations import Variations, asset_seed

sys.path.append(str(ROOT / "tests/files"))
from command import run
from geometry import check_box, moved, nerf_camera, write_sky, write_sliding_box

RANGES = {"fov": (30, 50), "elevation": (0, 60)}


def test_an_asset_draws_what_it_does_in_a_batch(tmp_path):
    write_sliding_box(tmp_path / "slide.gltf")
    write_sky(tmp_path / "hdris/blue.hdr", (8, 8, 128))
    write_sky(tmp_path / "hdris/red.hdr", (128, 8, 8))
    views = "--views random:3 --fov 30:50 --elevation 0:60 --seed 4 --time 0:2:2 --size 32x24"
    light = "--environments hdris --random-lights 1:2 --backend cpu"
    run(tmp_path, f"batch slide.gltf --out . {views} {light} -o {{view}}_{{frame}}.npy")
    root = json.loads((tmp_path / "slide/transforms.json").read_text())

    assert str(asset_seed(4, "far/away/slide.gltf")) == root["seed"]
    variations = Variations(tmp_path / "hdris", (1, 2), [0, 2], {})
    job = Job("random:3", ["color", "depth"], {}, variations, (32, 24), RANGES, 4, {})
    rows = job.draw(rastrum.Renderer(backend="cpu"), str(tmp_path / "slide.gltf"))
    assert list(rows["view"]) == [0, 0, 1, 1, 2, 2]
    for row, frame in enumerate(root["frames"]):
        for key in ("time", "environment", "environment_turn"):
            assert rows[key][row] == frame[key]
        directions = [light["direction"] for light in frame["lights"]] + [[0, 0, 0]]
        np.testing.assert_allclose(rows["lights"][row, :, 0], directions[:2])
        k, pose = nerf_camera(root, frame)
        check_box(rows["depth"][row, ..., 0], k, pose @ moved([4 * frame["time"], 0, 0]), [1] * 3)
        saved = np.load(tmp_path / "slide" / frame["file_path"])
        np.testing.assert_allclose(rows["color"][row], saved, atol=1e-4)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"elevation": (60, 0)}, "reversed"),
        ({"fov": (50, 30)}, "reversed"),
        ({"distance": ()}, "shape"),
        ({"distance": (0, 1)}, "must be positive"),
    ],
)
def test_a_bad_range_is_named(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        rastrum.Cameras.around(rastrum.Scene([]), "random:2", **keywords)


def test_bad_light_and_times_are_named(tmp_path):
    for arguments, cause in [
        ((tmp_path, None, None, {}), "no .hdr or .exr"),
        ((None, (3, 1), None, {}), "reversed"),
        ((None, 2, None, {"lights": "studio"}), "not both"),
        ((None, None, [], {}), "empty"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Variations(*arguments)


def test_a_camera_file_tells_of_lost_poses_and_an_applied_transform(tmp_path):
    poses = {"lost": np.full((4, 4), -np.inf), "kept": moved([1, 2, 3])}
    frames = [{"file_path": name, "transform_matrix": it.tolist()} for name, it in poses.items()]
    root = {"camera_angle_x": 1, "frames": frames, "applied_transform": moved([1, 0, 0]).tolist()}
    (tmp_path / "c.json").write_text(json.dumps(root))
    for undo, x, count in [(None, 1, 2), (False, 1, 1), (True, 0, 1)]:
        with pytest.warns(UserWarning) as warned:
            cameras = rastrum.load_cameras(tmp_path / "c.json", undo_applied_transform=undo)
        assert cameras.names == ("kept",) and len(warned) == count
        assert '0 ("lost")' in str(warned[0].message)
        np.testing.assert_allclose(cameras.to_opengl()[1][0], moved([-x, -2, -3]))
