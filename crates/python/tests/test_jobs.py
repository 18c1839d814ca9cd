"""A Ray job's objects, BOP scenes and videos are those of the command. No cluster is started."""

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

folder = test_bop.folder


def job(views="orbit:2", size=(32, 24), times=None, lights=None, settings=None, **more):
    settings = {"encoding": "srgb8"} if settings is None else settings
    variations = Variations(None, lights, times, settings)
    return Job(views, ["color", "depth"], settings, variations, size, {}, None, {}, **more)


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
    ],
)
def test_a_bad_job_is_refused_before_it_starts(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        job(**keywords)
