"""The job of test_ray.py, which starts it with the environment that keeps Ray on loopback."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import ray
from test_manual import examples

import rastrum
import rastrum.ray

OUTPUTS = ["color", "depth", "triangle"]


def write_assets(folder):
    paths = [folder / f"{number}.obj" for number in range(8)]
    for number, path in enumerate(paths):
        path.write_text(f"v 0 0 0\nv 1 0 0\nv 0 {number + 1} 1\nf 1 2 3\n")
    paths[2].write_text("f 1 2 3\n")
    paths[6].unlink()
    return paths


class Spy:
    """A background that notes which GPUs its actor sees, and once in a job kills it in mid-task."""

    def __init__(self, folder):
        self.folder, self.driver, self.uses = folder, os.getpid(), 0

    def __array__(self, dtype=None, copy=None):
        if os.getpid() != self.driver:
            self.uses += 1
            (self.folder / f"{os.getpid()}.gpus").write_text(os.environ["CUDA_VISIBLE_DEVICES"])
        if self.uses == 2 and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.zeros(4)


def check(rows, paths):
    for number, path in enumerate(paths):
        own = sorted((row for row in rows if row["number"] == number), key=lambda row: row["view"])
        if number in (2, 6):
            assert [row["view"] for row in own] == [-1] and path.name in own[0]["error"]
            continue
        assert [(row["view"], row["error"]) for row in own] == [(0, ""), (1, ""), (2, "")]
        scene = rastrum.load(path, normalize=True)
        cameras = rastrum.Cameras.around(scene, "sphere:3", size=(24, 16))
        expected = rastrum.Renderer(scene, backend="cpu").render(cameras, OUTPUTS, encoding="srgb8")
        expected["intrinsics"], expected["world_to_camera"] = cameras.to_opencv()
        for name, views in expected.items():
            np.testing.assert_array_equal([row[name] for row in own], views, strict=True)


def survive_a_killed_actor(home):
    paths = write_assets(home)
    assets = ray.data.from_items([{"path": str(it), "number": n} for n, it in enumerate(paths)])
    with pytest.raises(ValueError, match="unknown output"):
        rastrum.ray.render(assets, outputs="rgb")
    with pytest.raises(ValueError, match="seed .* does nothing"):
        rastrum.ray.render(assets, rastrum.Cameras.look_at((0, 0, 1)), seed=1)
    settings = rastrum.Settings(encoding="srgb8", background=Spy(home))
    job = rastrum.ray.render(
        assets, "sphere:3", OUTPUTS, size=(24, 16), normalize=True, actors=2, **settings
    )
    check(job.take_all(), paths)
    assert (home / "killed").exists()
    seen = [path.read_text() for path in home.glob("*.gpus")]
    assert len(seen) > 1 and set(seen) <= set(os.environ["CUDA_VISIBLE_DEVICES"].split(","))


class Fatal(Spy):
    def __array__(self, dtype=None, copy=None):
        if os.getpid() != self.driver:
            os.kill(os.getpid(), signal.SIGKILL)
        return np.zeros(4)


def give_up_on_a_fatal_asset(home):
    job = rastrum.ray.render([home / "0.obj"], size=4, actors=1, background=Fatal(home))
    (row,) = job.take_all()
    assert row["view"] == -1 and "3 actors died" in row["error"]


def keep_all_that_is_known_of_a_view(home):
    path = home / "bare.obj"
    path.write_text("mtllib gone.mtl\nusemtl red\nv -1 -1 2\nv 1 -1 2\nv 0 1 2\nf 1 2 3\n")
    own = {"path": str(path), "color": "red", "view": "front", "asset_view": 7}
    k = [[9, 0, 7.5], [0, 9, 7.5], [0, 0, 1]]
    lenses = [([-0.2, 0.01, 0.02, 0.03], False), ([0.1, 0.02, 0.003, 0.0004], True)]
    cameras = rastrum.Cameras.concatenate(
        rastrum.Cameras.from_opencv(k, np.eye(4), 16, distortion=it, fisheye=fisheye)
        for it, fisheye in lenses
    )
    rows = rastrum.ray.render(ray.data.from_items([own]), cameras, actors=1).take_all()
    with pytest.warns(UserWarning, match="gone.mtl"):
        renderer = rastrum.Renderer(rastrum.load(path), backend="cpu")
    for view, (row, (distortion, fisheye)) in enumerate(zip(rows, lenses, strict=True)):
        kept = [row[name] for name in ("asset_color", "asset_asset_view", "asset_view", "view")]
        assert kept == ["red", "front", 7, view]
        assert "gone.mtl" in row["missing"] and row["missing"] in row["error"]
        assert (list(row["distortion"]), row["fisheye"]) == (distortion + [0] * 4, fisheye)
        lens = {name: row[name] for name in ("intrinsics", "world_to_camera", "distortion")}
        again = rastrum.Cameras.from_opencv(**lens, fisheye=row["fisheye"], size=16)
        assert row["color"].any() and (renderer.render(again)["color"][0] == row["color"]).all()
    for options, lacks in ({"allow_incomplete": True}, True), ({"outputs": "depth"}, False):
        (row,) = rastrum.ray.render([path], "orbit:1", size=4, actors=1, **options).take_all()
        assert (row["error"], bool(row["missing"])) == ("", lacks)


def draw_each_assets_own_views_and_light(home):
    paths = [home / name for name in ("0.obj", "1.obj", "2.obj")]
    (home / "hdris").mkdir()
    (home / "hdris/sky.hdr").write_bytes(
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n@@@\x81"
    )
    random = {"distance": (8, 9), "environments": home / "hdris", "random_lights": (1, 2)}
    job = rastrum.ray.render(paths, "random:2", size=8, seed=3, times=[0, 1], actors=1, **random)
    rows = job.take_all()
    drawn = [row for row in rows if not row["error"]]
    assert len(rows) == 9 and [(row["view"], row["time"]) for row in drawn[:3]] == [
        (0, 0),
        (0, 1),
        (1, 0),
    ]
    for column in ("world_to_camera", "environment_turn", "lights"):
        assert len({str(row[column]) for row in drawn}) == 4
    assert {row["environment"] for row in drawn} == {"sky.hdr"}


def carry_lighting_objects_and_video(home):
    one = "[[model]]\nfile = '0.obj'\n"
    (home / "two.toml").write_text(f"version = 1\n{one}{one}id = 7\ntranslate = [0, 0, 1]\n")
    paths = [home / name for name in ("two.toml", "2.obj", "1.obj")]
    light = {"environment": home / "hdris/sky.hdr", "ground": True, "light_quality": 1}
    how = {"size": 12, "encoding": "srgb8"}
    job = rastrum.ray.render(paths, "orbit:2", objects=True, video="gif", actors=1, **how, **light)
    job = job.materialize()
    job.write_parquet(str(home / "objects"))
    for rows in job.take_all(), ray.data.read_parquet(home / "objects").take_all():
        rows.sort(key=lambda row: (row["path"], row["view"]))
        assert [list(row["object_id"]) for row in rows] == [[1], [1], [], [1, 7], [1, 7]]
        assert [row["video"][:3] for row in rows] == [b"GIF", b"", b"", b"GIF", b""]
        assert np.shape(rows[4]["object_mask"]) == (2, 12, 12)
    scene = rastrum.load(paths[0])
    renderer = rastrum.Renderer(scene, backend="cpu")
    cameras = rastrum.Cameras.around(scene, "orbit:2", size=12)
    lit, plain = (renderer.render(cameras, **how, **it)["color"] for it in (light, {}))
    np.testing.assert_array_equal([row["color"] for row in rows[3:]], lit)
    assert (lit != plain).any()


def carry_flow_and_channels(home):
    header = "ply\nformat ascii 1.0\nelement vertex 1\n"
    header += "".join(f"property float {name}\n" for name in ["x", "y", "z", "f_0", "f_1"])
    (home / "point.ply").write_text(f"{header}end_header\n0.5 0 0 3 4\n")
    cameras = rastrum.Cameras.look_at([(0, 0, 4), (4, 0, 1)], size=12)
    outputs, paths = ["flow", "channel:f"], [home / "0.obj", home / "point.ply"]
    job = rastrum.ray.render(paths, cameras, outputs, flow_to="previous-view", actors=1)
    job = job.materialize()
    job.write_parquet(str(home / "flow"))
    renderer = rastrum.Renderer(rastrum.load(paths[1], channels="f"), backend="cpu")
    expected = renderer.render(cameras, outputs, flow_to=rastrum.FlowTo(cameras[::-1]))
    for rows in job.take_all(), ray.data.read_parquet(home / "flow").take_all():
        failed, *drawn = sorted(rows, key=lambda row: row["view"])
        assert 'no channel "f"' in failed["error"]
        for name, views in expected.items():
            assert views.any()
            np.testing.assert_array_equal([row[name] for row in drawn], views, strict=True)


def run_the_manuals_example(home):
    own = [code for code in examples() if "rastrum.ray" in code]
    assert own
    for number, example in enumerate(own):
        folder = home / f"example-{number}"
        (folder / "models").mkdir(parents=True)
        write_assets(folder / "models")
        os.chdir(folder)
        exec(example, {})
        assert ray.data.read_parquet(folder / "views").count() == 6 * 24


if __name__ == "__main__":
    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0", "run this through test_ray.py"
    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=2,
        include_dashboard=False,
        object_store_memory=200 << 20,
        _temp_dir=str(Path.home()),
    )
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    survive_a_killed_actor(Path.home())
    give_up_on_a_fatal_asset(Path.home())
    keep_all_that_is_known_of_a_view(Path.home())
    draw_each_assets_own_views_and_light(Path.home())
    carry_lighting_objects_and_video(Path.home())
    carry_flow_and_channels(Path.home())
    run_the_manuals_example(Path.home())
    ray.shutdown()
