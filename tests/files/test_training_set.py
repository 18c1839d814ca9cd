"""Random views and light, and the guide's training set."""

import numpy as np
import pytest
from command import backend_options, guide_blocks, read_image, read_json, run
from geometry import check_box, nerf_camera, write_box, write_sky

BOXES = {"chair": (3, 2, 1), "post": (20, 50, 10)}
SKIES = {"blue.hdr": (8, 8, 128), "red.hdr": (128, 8, 8)}
ANGLES = ("azimuth", "elevation", "fov")
OUTPUTS = ("depth", "normal")
SMALL = "--size 24x24 --backend cpu"


@pytest.fixture
def folder(tmp_path):
    for name, half in BOXES.items():
        write_box(tmp_path / f"models/{name}.ply", half, centre=(5, -7, 9))
    for name, color in SKIES.items():
        write_sky(tmp_path / "hdris" / name, color)
    return tmp_path


def recipe(backend):
    line = guide_blocks("training-set.md", "sh")[0].removeprefix("rastrum ")
    return f"{line} --size 40x32 --views random:4 {backend_options(backend)}"


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_guides_set_shows_what_its_camera_files_say(folder, backend):
    run(folder, recipe(backend))
    azimuths = []
    for name, half in BOXES.items():
        asset = folder / "dataset" / name
        root = read_json(asset / "transforms.json")
        for frame in root["frames"]:
            azimuth, elevation, fov = np.radians([frame[key] for key in ANGLES])
            assert -10 <= frame["elevation"] <= 60 and 1.8 <= frame["distance"] <= 2.6
            assert 35 <= frame["fov"] <= 55
            level = np.cos(elevation)
            back = np.array([level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)])
            right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
            pose = np.stack([right, np.cross(back, right), back, back * frame["distance"]], axis=1)
            np.testing.assert_allclose(frame["transform_matrix"][:3], pose, atol=1e-9)
            assert frame["fl_y"] == pytest.approx(16 / np.tan(fov / 2))

            depth, normal = (read_image(asset / frame[f"{it}_file_path"]) for it in OUTPUTS)
            check_box(depth, *nerf_camera(root, frame), np.divide(half, 2 * max(half)), normal)
            azimuths.append(frame["azimuth"])
    assert len(set(azimuths)) == 8


def test_the_guides_points_lie_on_the_model(folder, monkeypatch):
    run(folder, recipe("cpu"))
    monkeypatch.chdir(folder)
    names = {}
    exec(guide_blocks("training-set.md", "python")[0], names)
    beyond = np.abs(names["points"]) - np.divide(BOXES["chair"], 6)
    assert len(beyond) > 20 and np.abs(beyond.max(axis=1)).max() < 1e-3


def test_the_record_is_enough_to_draw_a_view_again(folder):
    light = "--normalize --background environment"
    run(folder, f"batch models --out set {light} {SMALL} --views random:12 --environments hdris")
    frames = read_json(folder / "set/chair/transforms.json")["frames"]
    assert {frame["environment"] for frame in frames} == set(SKIES)
    assert len({frame["environment_turn"] for frame in frames}) == 12
    for view, frame in enumerate(frames[:4]):
        sky = f"hdris/{frame['environment']} --environment-turn {frame['environment_turn']}"
        camera = f"--cameras set/chair/transforms.json --camera {view}"
        run(
            folder, f"render models/chair.ply {light} {SMALL} {camera} --environment {sky} -o a.png"
        )
        drawn = read_image(folder / "set/chair" / frame["file_path"]).astype(int)
        assert np.abs(drawn - read_image(folder / "a.png")).max() <= 1
        assert drawn[0, 0, :3].argmax() == np.argmax(SKIES[frame["environment"]])


def test_random_lights_are_recorded_as_a_scene_file_gives_them(folder):
    line = f"render models/chair.ply {SMALL} --views random:12 --save-cameras"
    run(folder, f"{line} plain.json -o {{view}}.npy")
    run(folder, f"{line} c.json -o {{view}}.npy --random-lights 1:3")
    frames, plain = (read_json(folder / name)["frames"] for name in ("c.json", "plain.json"))
    assert [it["transform_matrix"] for it in frames] == [it["transform_matrix"] for it in plain]
    assert {len(frame["lights"]) for frame in frames} == {1, 2, 3}
    for frame in frames:
        assert 2 <= sum(light["intensity"] * light["color"][1] for light in frame["lights"]) <= 5
        assert all(light["direction"][1] < 0 for light in frame["lights"])
    for view, frame in enumerate(frames[:4]):
        lines = ["version = 1", "[[model]]", "file = 'models/chair.ply'"]
        for light in frame["lights"]:
            lines += ["[[light]]", *(f"{key} = {value!r}" for key, value in light.items())]
        (folder / "lit.toml").write_text("\n".join(lines))
        run(folder, f"render lit.toml {SMALL} --cameras c.json --camera {view} -o a.npy")
        np.testing.assert_allclose(
            np.load(folder / "a.npy"), np.load(folder / f"{view}.npy"), atol=1e-4
        )


def contents(out):
    files = [path for path in out.glob("*/**/*") if path.is_file() and path.name[0] != "."]
    return {path.relative_to(out): path.read_bytes() for path in files}


def test_shards_resumes_and_a_lone_render_give_the_same_bytes(folder):
    job = f"--views hammersley:3 --fov 30:50 --environments hdris {SMALL} -o {{view}}.jpg"
    job += " --random-lights 1:2"
    run(folder, f"batch models --out whole --seed 7 {job} --contact-sheet sheet.png")
    for shard in range(3):
        run(folder, f"batch models --out parts --seed 7 {job} --shard {shard}/3")
    (folder / "parts/post/1.jpg").unlink()
    run(folder, f"batch models --out parts --seed 7 {job} --resume")
    assert len(contents(folder / "whole")) == 8
    assert contents(folder / "parts") == contents(folder / "whole")

    seed = read_json(folder / "whole/post/transforms.json")["seed"]
    run(folder, f"render models/post.ply --seed {seed} {job}")
    assert (folder / "2.jpg").read_bytes() == (folder / "whole/post/2.jpg").read_bytes()


def test_a_resumed_job_notices_other_light(folder):
    def done(options):
        line = f"batch models --out set --resume {SMALL} {options}"
        return "2 done" in run(folder, line).stdout

    assert done("--environments hdris") and not done("--environments hdris --seed 0")
    (folder / "hdris").rename(folder / "moved")
    assert not done("--environments moved")
    write_sky(folder / "moved/red.hdr", (1, 2, 3))
    assert done("--environments moved")
    assert done("--environments moved --seed 1")
    assert done("--environments moved --seed 1 --environment-turn 0")
    assert done("--random-lights 1:2") and done("--random-lights 1:3")


def splitmix(seed, index):
    """The number at `index` of SplitMix64's sequence, from 0 to 1."""
    bits = (seed + index * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return (bits ^ bits >> 31) / 2**64


def test_what_a_seed_draws_never_changes(folder):
    views = "--views random:3 --distance 20:30 --fov 30:50 --environments hdris --seed 12345"
    run(folder, f"render models/chair.ply {SMALL} {views} -o {{view}}.png --save-cameras c.json")
    for view, frame in enumerate(read_json(folder / "c.json")["frames"]):
        camera, sky = (
            [splitmix(12345, (p << 48) + view * 1024 + n) for n in range(5)] for p in (1, 2)
        )
        assert [frame[key] for key in (*ANGLES, "distance", "environment_turn")] == pytest.approx(
            [
                360 * camera[1],
                np.degrees(np.arcsin(2 * camera[2] - 1)),
                30 + 20 * camera[4],
                20 + 10 * camera[3],
                360 * sky[2],
            ]
        )
        assert frame["environment"] == sorted(SKIES)[int(2 * sky[1])]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--views random:0", "with N from 1"),
        ("--views halton:4", "random:N or hammersley:N"),
        ("--views random:4 --elevation 60:-10", "reversed"),
        ("--views random:4 --elevation 0:100", "from -90 to 90"),
        ("--views random:4 --distance :", "a range of two"),
        ("--views random:4 --distance 0:2", "must be positive"),
        ("--views random:4 --fov 20:180", "between 0 and 180"),
        ("--views random:4 --fov 20:40 --ortho 2", "cannot be used with"),
        ("--views random:4 --distance 2:3 --eye 1,1,1", "cannot be used with"),
        ("--fov 20:40", "needs --views"),
        ("--environments models", "no .hdr or .exr"),
        ("--environments gone", "cannot read gone"),
        ("--random-lights 3:1", "reversed"),
        ("--random-lights 1.5", "whole numbers"),
        ("--random-lights 17", "over the limit of 16"),
        ("--time 2:1:5", "reversed"),
        ("--time 1:1:5", "empty"),
        ("--time 0:1:0", "from 1 to"),
        ("--time 0:1", "FROM:TO:FRAMES"),
        ("--time 0:1:5", "put {frame} in its name"),
        ("--time 0:1:2000 --views orbit:2000", "over the limit"),
        ("--save depth=d.jpg", "only colour"),
        ("--save depth=d.gif", "only colour"),
        ("-o a.avi", ".mp4"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(folder, options, cause):
    for command in ("render models/chair.ply", "batch models --out set"):
        assert cause in run(folder, f"{command} {SMALL} -o {{view}}.png {options}", 2).stderr
    assert sorted(path.name for path in folder.iterdir()) == ["hdris", "models"]


def test_a_broken_environment_stops_the_job(folder):
    (folder / "hdris/red.hdr").write_text("not a picture")
    for command in ("render models/chair.ply", "batch models --out set"):
        line = f"{command} {SMALL} -o {{view}}.png --views random:12 --environments hdris"
        assert "red.hdr" in run(folder, line, 2).stderr
    assert not list(folder.rglob("*.png"))
