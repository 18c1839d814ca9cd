"""Ranges of times, JPEG, WebP and video, as Pillow and OpenCV read them."""

import json
import shutil

import numpy as np
import pytest
from command import Image, backend_options, cv2, lacking, read_image, read_json, run
from geometry import check_box, moved, nerf_camera, write_sliding_box

CAMERAS = "--save-cameras c.json"
SMALL = "--size 63x47 --backend cpu"


@pytest.fixture
def folder(tmp_path):
    write_sliding_box(tmp_path / "slide.gltf")
    return tmp_path


def frames_of(path):
    """Each frame as RGBA, and how many milliseconds it lasts."""
    with Image.open(path) as video:
        for frame in range(video.n_frames):
            video.seek(frame)
            yield np.array(video.convert("RGBA")).astype(int), video.info["duration"]


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_each_camera_stands_still_and_frames_every_time(folder, backend):
    line = "render slide.gltf --size 48x40 --time 0:end:3 --views orbit:2 --normalize"
    run(folder, f"{line} {backend_options(backend)} --save depth={{view}}_{{frame}}.npy {CAMERAS}")
    root = read_json(folder / "c.json")
    # The cube sweeps x from -1 to 9.
    assert root["normalization"] == {"scale": 0.1, "offset": pytest.approx([-0.4, 0, 0])}
    names = [f"{view}_{frame}.npy" for view in range(2) for frame in range(3)]
    assert [frame["file_path"] for frame in root["frames"]] == names
    assert [frame["time"] for frame in root["frames"]] == [0, 1, 2] * 2
    assert len({str(frame["transform_matrix"]) for frame in root["frames"]}) == 2
    for frame in root["frames"]:
        depth, (k, pose) = np.load(folder / frame["file_path"]), nerf_camera(root, frame)
        check_box(depth, k, pose @ moved([0.4 * frame["time"] - 0.4, 0, 0]), [0.1] * 3)
        assert not (depth[[0, -1]].any() or depth[:, [0, -1]].any())


def test_a_scenes_own_camera_moves_with_it(folder):
    write_sliding_box(folder / "rig.gltf", camera=True)
    run(folder, f"render rig.gltf {SMALL} --camera 0 --time 0:2:3 -o {{frame}}.png {CAMERAS}")
    frames = read_json(folder / "c.json")["frames"]
    assert [frame["transform_matrix"][0][3] for frame in frames] == pytest.approx([0, 4, 8])
    assert (read_image(folder / "0.png") == read_image(folder / "2.png")).all()


def test_ortho_gives_an_endless_camera_a_far_plane_beyond_the_whole_animation(folder):
    root = read_json(folder / "slide.gltf")
    root["scenes"][0]["nodes"].append(1)
    root["nodes"][1].update(translation=[-1.5, 0, 0], rotation=[0, -(0.5**0.5), 0, 0.5**0.5])
    (folder / "away.gltf").write_text(json.dumps(root))
    run(
        folder,
        f"render away.gltf {SMALL} --camera 0 --ortho 4 --time 0:2:2 --save depth={{frame}}.npy",
    )
    depths = [np.load(folder / f"{frame}.npy").max() for frame in (0, 1)]
    assert depths == pytest.approx([0.5, 8.5], abs=1e-4)


def test_webp_is_the_png_and_jpeg_is_close_to_it_on_black(folder):
    line = f"render slide.gltf {SMALL} --msaa 4"
    run(folder, f"{line} -o a.png -o a.webp -o a.jpg")
    run(folder, f"{line} --background '#000000' -o black.png -o rough.jpeg --jpeg-quality 20")
    assert (np.array(Image.open(folder / "a.webp")) == read_image(folder / "a.png")).all()
    black = read_image(folder / "black.png")[..., :3].astype(int)
    fine, rough = (np.abs(read_image(folder / it) - black).mean() for it in ("a.jpg", "rough.jpeg"))
    assert fine < 1 < rough
    run(folder, "compare a.png a.webp")
    run(folder, "compare a.jpg rough.jpeg", 1)


def test_animated_files_hold_the_frames_in_real_time(folder):
    run(folder, f"render slide.gltf {SMALL} --time 0:1:7 -o {{frame}}.png -o a.apng -o a.gif")
    run(folder, f"render slide.gltf {SMALL} --time 0:1:7 -o a.webp -o {{frame}}.webp")
    assert not Image.open(folder / "6.webp").is_animated
    stills = [read_image(folder / f"{frame}.png") for frame in range(7)]
    for name, slack in (("a.apng", 0), ("a.webp", 0), ("a.gif", 2)):
        frames = list(frames_of(folder / name))
        assert sum(ms for _, ms in frames) == pytest.approx(7000 / 6, abs=5)
        for (frame, _), still in zip(frames, stills, strict=True):
            assert (frame[..., 3] == still[..., 3]).all()
            assert np.abs(frame - still)[still[..., 3] > 0].max() <= slack


def test_a_turntable_goes_to_mp4(folder):
    if not shutil.which("ffmpeg"):
        lacking("ffmpeg", "it is not on the path")
    line = f"render slide.gltf {SMALL} --views orbit:5 --fps 10 --background '#d04020'"
    assert run(folder, f"{line} -o {{view}}.png -o './-a; b.mp4'").stdout.count(".mp4") == 1
    video = cv2.VideoCapture(str(folder / "-a; b.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (5, 10)
    stills = np.stack([read_image(folder / f"{view}.png")[..., :3] for view in range(5)])
    for view in range(5):
        frame = video.read()[1][:47, :63, ::-1].astype(int)
        assert np.abs(frame - stills).mean(axis=(1, 2, 3)).argmin() == view


def test_an_ffmpeg_that_is_missing_or_fails_is_named(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    line = f"render slide.gltf {SMALL} --views orbit:3 -o {{view}}.png -o a.mp4"
    assert "needs `ffmpeg` on the path" in run(folder, line, 2).stderr
    (folder / "ffmpeg").write_text("#!/bin/sh\necho no such encoder >&2\nexit 1\n")
    (folder / "ffmpeg").chmod(0o755)
    assert "no such encoder" in run(folder, line, 2).stderr
    assert sorted(path.name for path in folder.iterdir()) == ["ffmpeg", "slide.gltf"]


def test_a_batch_resumes_videos(folder):
    def is_drawn(options):
        line = f"batch slide.gltf --out set --resume {SMALL} --views orbit:2 {options}"
        return "1 done" in run(folder, line).stdout

    assert is_drawn("--time 0:2:3") and (folder / "set/slide/color_001_0002.png").exists()
    assert is_drawn("--time 0:2:3 -o {view}.gif") and not is_drawn("--time 0:2:3 -o {view}.gif")
    assert (folder / "set/slide/color_001_0002.png").exists()
    assert is_drawn("--time 0:2:3 -o {view}.gif --fps 5")
    assert [ms for _, ms in frames_of(folder / "set/slide/1.gif")] == [200] * 3
    assert is_drawn("--time 0:1:3 -o {view}.gif --fps 5")
    assert not (folder / "set/slide/color_001_0002.png").exists()


def test_a_batch_lists_still_pictures_before_an_animated_webp(folder):
    line = f"batch slide.gltf --out . --resume {SMALL} --time 0:2:2 -o a.webp"
    run(folder, f"{line} --save depth={{frame}}.npy")
    assert read_json(folder / "slide/transforms.json")["frames"][1]["file_path"] == "1.npy"
    assert len(list(frames_of(folder / "slide/a.webp"))) == 2


def test_other_commands_refuse_a_range(folder):
    for line in ("info slide.gltf", "compare slide.gltf --backends cpu,cpu"):
        assert "only render and batch" in run(folder, f"{line} --time 0:1:2", 2).stderr
