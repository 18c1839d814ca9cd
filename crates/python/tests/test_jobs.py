"""A Ray job's objects, BOP scenes, flow and videos are the command's. No cluster is started."""

import io
import sys

import numpy as np
import pytest
from conftest import ROOT

import rastrum
from rastrum._job import Job
from rastrum._variations import Variations

sys.path.append(str(ROOT / "tests/files"))
import test_bop
from command import Image, read_image, read_json, run
from geometry import write_sliding_box
from test_flow_and_channels import write_box_with_attribute, write_square

folder = test_bop.folder


def job(views="orbit:2", size=(32, 24), times=None, lights=None, settings=None, **more):
    settings = {"encoding": "srgb8"} if settings is None else settings
    variations = Variations(None, lights, times, settings)
    outputs = more.pop("outputs", ["color", "depth"])
    return Job(views, outputs, settings, variations, size, {}, None, {}, **more)


def drawn(path, **how):
    return job(**how).draw(rastrum.Renderer(backend="cpu"), str(path))


def test_a_bop_scene_has_the_masks_boxes_and_light_of_a_batch(folder):
    line = f"batch {test_bop.GT} --out . --backend cpu --random-lights 1:2"
    run(folder, f"{line} --save-objects . -o {{view}}.png")
    rows = drawn(folder / test_bop.GT, size=None, lights=(1, 2), objects=True)
    saved, frames = folder / "000002", read_json(folder / "000002/objects.json")["frames"]
    assert list(rows["view"]) == [3, 12, 40] and [len(it) for it in rows["object_id"]] == [1, 5, 0]
    for row, (image, frame) in enumerate(zip(rows["view"], frames, strict=True)):
        assert np.abs(rows["color"][row] - read_image(saved / f"{image}.png").astype(int)).max() < 2
        for place, entry in enumerate(frame["objects"]):
            cell = {name[7:]: it[row][place] for name, it in rows.items() if "object_" in name}
            model, pose = test_bop.POSES[image][place]
            assert (cell["id"], cell["visible_share"]) == (model, entry["visible_share"])
            np.testing.assert_allclose(rows["world_to_camera"][row] @ cell["pose"], pose, atol=1e-9)
            for kind in ("", "visible_"):
                assert list(cell[f"{kind}box"]) == (entry[f"{kind}box"] or [0] * 4)
                mask = np.array(Image.open(saved / entry[f"{kind}mask_path"]))
                np.testing.assert_array_equal(cell[f"{kind}mask"], mask > 0)
    with pytest.raises(ValueError, match="its own cameras"):
        drawn(folder / test_bop.GT, times=[0])
    with pytest.raises(ValueError, match="flow or channels of a BOP scene"):
        drawn(folder / test_bop.GT, outputs=["flow"])


@pytest.mark.parametrize(
    ("times", "flow_to"),
    [
        (None, None),
        (None, "previous-view"),
        (None, 0.5),
        ([0.5, 1, 1.5], None),
        ([0.5, 1, 1.5], "previous-frame"),
        ([0.5, 1, 1.5], "next-view"),
        ([0.5, 1, 1.5], 0),
    ],
)
def test_flow_and_channels_are_the_commands(tmp_path, times, flow_to):
    write_box_with_attribute(tmp_path / "box.gltf")
    line = "render box.gltf --backend cpu --size 32x24 --views orbit:3 --save-cameras views.json"
    line += " --time 0.5:1.5:3" * bool(times) + f" --flow-to {flow_to}" * (flow_to is not None)
    name = "{view}_{frame}.npy" if times else "{view}.npy"
    run(tmp_path, f"{line} --save flow=f{name} --save channel:_PLACE=c{name}")
    how = {"views": "orbit:3", "outputs": ["flow", "channel:_PLACE"], "flow_to": flow_to}
    rows = drawn(tmp_path / "box.gltf", times=times, **how)
    frames = read_json(tmp_path / "views.json")["frames"]
    for output in how["outputs"]:
        for found, frame in zip(rows[output], frames, strict=True):
            saved = np.load(tmp_path / frame[f"{output.replace(':', '_')}_file_path"])
            assert saved.any()
            np.testing.assert_allclose(found, saved, atol=1e-4, strict=True)
    assert list(job(times=times, **how).failure("bad")) == list(rows)


def test_an_asset_without_animation_has_no_flow_in_time(tmp_path):
    write_square(tmp_path / "square.ply")
    outputs = ["flow", "channel:Heat"]
    rows = drawn(tmp_path / "square.ply", times=np.int64(3), outputs=outputs, objects=True)
    assert rows["flow"].shape == (6, 24, 32, 2) and not rows["flow"].any()
    assert rows["channel:Heat"][0].max() > 300


def test_a_number_of_times_spans_the_animation_and_makes_a_video_for_each_camera(tmp_path):
    write_sliding_box(tmp_path / "slide.gltf")
    rows = drawn(tmp_path / "slide.gltf", times=3, objects=True, video="webp")
    assert list(rows["time"]) == [0, 1, 2] * 2
    assert [bool(it) for it in rows["video"]] == [True, False, False] * 2
    with Image.open(io.BytesIO(rows["video"][3])) as video:
        for frame in range(3):
            video.seek(frame)
            np.testing.assert_array_equal(np.array(video), rows["color"][3 + frame])
            assert video.info["duration"] == 1000
    for masks, depth in zip(rows["object_visible_mask"], rows["depth"], strict=True):
        np.testing.assert_array_equal(masks, depth[None, ..., 0] > 0)
    assert list(job(times=3, objects=True, video="webp").failure("bad")) == list(rows)


def test_frames_are_saved_as_a_video(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(3, 5, 7, 4), dtype=np.uint8)
    rastrum.save_video(tmp_path / "a.apng", frames[:, ::-1], fps=10)
    with Image.open(tmp_path / "a.apng") as video:
        video.seek(2)
        assert (np.array(video) == frames[2, ::-1]).all() and video.info["duration"] == 100
    for name, given, cause in [
        ("b.png", frames, "gif, apng, webp or mp4"),
        ("b.gif", frames[:0], "at least one"),
        ("b.gif", frames[:, :0], "out of range"),
        ("b.gif", frames[0], "shape"),
        ("b.gif", frames / 255, "uint8"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            rastrum.save_video(tmp_path / name, given)
    assert [path.name for path in tmp_path.iterdir()] == ["a.apng"]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"video": "avi"}, "gif, apng, webp or mp4"),
        ({"video": "gif", "fps": 0}, "fps is 0"),
        ({"video": "gif", "settings": {}}, "srgb8"),
        ({"fps": 10}, "without video"),
        ({"times": 0}, "empty"),
        ({"flow_to": 1}, "without the output 'flow'"),
        ({"outputs": ["flow"], "flow_to": "soon"}, "next-frame, previous-frame"),
        ({"outputs": ["flow"], "flow_to": "next-frame"}, "two times or more"),
        ({"outputs": ["flow"], "views": "orbit:1"}, "needs a second state"),
    ],
)
def test_a_bad_job_is_refused_before_it_starts(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        job(**keywords)
