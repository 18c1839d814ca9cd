"""Follows each page of the guide, at smaller sizes, and checks what it says of the results.

test_training_set.py, test_bop.py and the package's test_worlds.py check their own pages more closely.
"""

import csv
import importlib
import json
import re
import sys

import numpy as np
import pytest
from command import COMMAND, ROOT, Image, backend_options, lacking, read_image, read_json, run
from guide import Reader, blocks


def imported(module, need):
    try:
        return importlib.import_module(module)
    except ImportError as error:
        lacking(need, error)


@pytest.fixture
def reader(tmp_path):
    if not COMMAND.exists():
        lacking("command", f"{COMMAND} is not built")
    imported("rastrum", "package")
    return Reader(tmp_path)


def array(reader, name):
    return np.load(reader.folder / name)


def picture(reader, name):
    return read_image(reader.folder / name).astype(float)


def test_first_steps(reader):
    reader.edits = {"800x450": "160x90 --light-quality 1"}
    reader.follow("first-steps.md")
    assert picture(reader, "garden.png")[0, 0, 3] == 0
    assert list(picture(reader, "close.png")[0, 0]) == [0x20, 0x25, 0x2B, 255]
    depth, ids = array(reader, "depth.npy"), array(reader, "triangle.npy")
    assert 0.1 < (ids > 0).mean() < 0.9 and ((ids > 0) == (depth > 0)).all()
    assert Image.open(reader.folder / "orbit.gif").n_frames == 8
    assert len({path.read_bytes() for path in reader.folder.glob("view_?.png")}) == 8
    depth = reader.names["images"]["depth"]
    assert depth.shape == (2, 180, 320, 1)
    assert ((picture(reader, "python.png")[..., 3] > 0) == (depth[0, ..., 0] > 0)).all()


def test_dataset(reader):
    reader.follow("dataset.md")
    for model in ("chair", "ring", "vase"):
        folder = f"renders/{model}"
        frames = read_json(reader.folder / folder / "transforms.json")["frames"]
        assert len(frames) == 6
        for frame in frames:
            depth, normal = (
                array(reader, f"{folder}/{frame[f'{it}_file_path']}") for it in ("depth", "normal")
            )
            mask = picture(reader, f"{folder}/{frame['mask_file_path']}") > 0
            assert mask.any() and (mask == (depth > 0)).all()
            np.testing.assert_allclose(np.linalg.norm(normal, axis=-1), mask, atol=1e-5)
    depth, distance = reader.names["depth"], np.linalg.norm(reader.names["camera_to_world"][:3, 3])
    assert np.abs(depth[depth > 0] - distance).max() < 3**0.5 / 2  # It lies in the unit cube.
    *_, job, failures = reader.printed
    assert "3 done" in job and failures.count("\n") == 1 and "broken.glb" in failures


def test_the_sample_data_serves_the_recipes_and_replaces_nothing(reader):
    (reader.folder / "models").mkdir()
    mine = (ROOT / "scenes/garden.glb").read_bytes()
    (reader.folder / "models/ring.ply").write_bytes(mine)
    reader.run("python examples/sample_data.py")
    assert (reader.folder / "models/ring.ply").read_bytes() == mine
    (reader.folder / "models/ring.ply").unlink()

    reader.edits = {
        r"random:\d+": "random:2 --light-quality 1",
        r"--size \d+x\d+": "--size 64x48",
        r"parts/test/[\d*]+": "parts/train_pbr/000000",
    }
    reader.follow("training-set.md")
    assert len(reader.names["points"]) > 20 and np.abs(reader.names["points"]).max() < 0.501
    reader.follow("bop.md")
    for name in ("mask_visib/000001_000000.png", "mask/000000_000002.png"):
        placed = picture(reader, f"parts/train_pbr/000000/{name}")
        assert placed.any() and (placed == picture(reader, f"synthetic/000002/{name}")).all()


def test_gradients(reader):
    torch = imported("torch", "torch")
    reader.edits = {"size = 128": "size = 48"}
    try:
        reader.follow("gradients.md")
    finally:
        torch.set_default_device(None)
        for name in ("nvdiffrast", "nvdiffrast.torch"):
            sys.modules.pop(name, None)
    made = reader.names
    assert (made["vertices"] - made["cube"]).abs().max() < 0.02
    target, guess, result = np.split(picture(reader, "fit.png"), 3, axis=1)
    assert np.abs(result - target).mean() < 0.05 * np.abs(guess - target).mean()
    assert len(made["dr"].scene_meshes(made["scene"])) == 10
    assert made["nvdiffrast"].torch is made["dr"]


def test_light_and_materials(reader):
    reader.edits = {
        r"--size \d+x300 --(msaa 4|ssaa 2)": "--size 64x48",
        "(--lighting \\w+|--ground)": r"\1 --light-quality 1",
    }
    reader.follow("light-and-materials.md")
    direct, shadowed, bounced = (
        picture(reader, f"{mode}.png")[..., :3].mean(-1)
        for mode in ("direct", "shadowed", "bounced")
    )
    shadow = shadowed < 0.5 * direct
    assert 0.02 < shadow.mean() < 0.5
    assert bounced[shadow].mean() > 1.5 * shadowed[shadow].mean()

    red, _, blue, alpha = picture(reader, "sunset.png")[8, 0]
    assert red > blue and alpha == 255
    ground = picture(reader, "ground.png")
    assert (ground[0, 0] == 255).all() and ((ground[..., 0] < 200) & (ground[..., 2] > 120)).any()

    plastic, gold, lacquer, velvet, glass = (
        part[150:170, 75:105, :3].mean((0, 1))
        for part in np.split(picture(reader, "materials.png"), 5, axis=1)
    )
    assert plastic.argmax() == 2 and gold.argmin() == 2 and lacquer.argmax() == 0
    assert velvet.argmin() == 1 and glass.argmax() == 1


def test_testing_a_renderer(reader):
    doctor = json.loads(run(ROOT, "doctor --json").stdout)
    (wgpu,) = (it for it in doctor["backends"] if it["backend"] == "wgpu")
    if not wgpu["available"]:
        lacking("adapter", wgpu["problem"])
    reader.follow("testing-a-renderer.md")
    hardware, pixel, _, failed, passed = reader.printed
    assert re.search(r"cpu and wgpu +agree", hardware) and "covers the sample" in pixel
    assert re.search(r"differing pixels: (\d+); by the rules: coverage at an edge \(\1,", failed)
    assert "1 passed" in passed and "<testcase" in (reader.folder / "results.xml").read_text()


def test_writing_a_shader(reader):
    reader.edits = {"--emulate --size 480x270": f"{backend_options('cuda')} --size 96x54"}
    reader.follow("writing-a-shader.md")
    plain = "rastrum render scenes/garden.glb --backend cpu --size 96x54"
    reader.run(f"{plain} --save normal=normal.npy --save depth=depth.npy --save albedo=albedo.png")
    still = array(reader, "depth.npy")
    seen = still > 0

    srgb = picture(reader, "normals.png")[seen, :3] / 255
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    errors = np.abs(2 * linear - 1 - array(reader, "normal.npy")[seen])
    assert np.quantile(errors, 0.9) < 0.02  # A GPU filters normal maps in its own way.

    cartoon, albedo = picture(reader, "cartoon.png"), picture(reader, "albedo.png")
    assert ((cartoon[..., 3] > 0) == seen).all()
    gain = cartoon[seen, 0] / albedo[seen, 0]
    assert np.quantile(gain, 0.02) < 0.7 and np.quantile(gain, 0.9) > 0.9  # Shade, and light

    # The crown has moved to the right, and the front of the tray has stayed.
    blown = array(reader, "wind.npy")
    columns = [np.nonzero(depth[:15])[1].mean() for depth in (still, blown)]
    assert columns[1] > columns[0] + 5 and ((blown > 0) == seen)[45:].all()


def test_changing_a_stage(reader):
    page = "changing-a-stage.md"
    # --check's message holds for the page's size.
    reader.edits = {
        "--size 384x216": "--size 64x36",
        r"(--emulate --size) 480x270(?! -o)": r"\1 96x54",
        "--emulate": backend_options("cuda"),
    }
    reader.follow(page)
    (message,) = (text for _, language, text in blocks(page) if language == "text")
    assert any(message in printed for printed in reader.printed)
    assert any(re.search(r"baseline ms +change", printed) for printed in reader.printed)
    with open(reader.folder / "tiles.csv") as file:
        rows = list(csv.DictReader(file))
    assert [row["value"] for row in rows] == ["8", "32"]
    assert rows[0]["counter.fragments"] == rows[1]["counter.fragments"] != "0"
    assert (picture(reader, "tiles_8.png") != picture(reader, "tiles_32.png")).any()


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = re.findall(r"\]\(([^)#]+)", (docs / "README.md").read_text())
    pages = {page.relative_to(docs).as_posix() for page in docs.glob("*/*.md")}
    assert pages and not pages - set(listed)
