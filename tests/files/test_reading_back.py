"""Every output in every format, read with the libraries that users read it with."""

import re

import numpy as np
import pytest
from command import ROOT, Image, OpenEXR, cv2, run

COLORS = ["color", "linear-color", "albedo"]
DEPTHS = ["depth", "raw-depth"]
VECTORS = ["normal", "uv", "barycentric", "position", "object-position", "emission"]
SCALARS = ["metallic", "roughness"]
INTEGERS = ["triangle", "instance", "material", "object", "mask", "coverage", "overdraw"]
OUTPUTS = COLORS + DEPTHS + VECTORS + SCALARS + INTEGERS
# The scale and offset of each measurement's 16 bits.
CODES = {"depth": (1000, 0), "normal": (32767, 32768), "position": (32767, 32768)}
VIEW = "--backend cpu --size 48x32 --eye 0,0,5 --target 0,0,0 --ortho 4"


def ramp(uv_scale=1, side=14):
    """A square from -1 to 1 in the plane z = x / 2 + y / 4, with more than 256 triangles."""
    steps = np.linspace(0, 1, side + 1)
    lines = ["mtllib ramp.mtl", "usemtl glass"]
    for v in steps:
        for u in steps:
            x, y = 2 * u - 1, 2 * v - 1
            lines += [f"v {x} {y} {x / 2 + y / 4}", f"vt {u * uv_scale} {v * uv_scale}"]
    for first in (np.arange(side)[:, None] * (side + 1) + np.arange(side) + 1).ravel():
        corners = first + np.array([0, 1, side + 2, side + 1])
        lines.append("f " + " ".join(f"{corner}/{corner}" for corner in corners))
    return "\n".join(lines)


def write_scene(folder, **options):
    (folder / "ramp.obj").write_text(ramp(**options))
    finish = "Ke 0.1 0.2 0.3\nPm 0.25\nPr 0.75\n"
    (folder / "ramp.mtl").write_text("newmtl glass\nKd 0.8 0.4 0.1\nd 0.6\n" + finish)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    write_scene(folder)
    saves = [f"--save {name}={name}.{kind}" for name in OUTPUTS for kind in ["png", "exr", "npy"]]
    options = "--tonemap none --msaa 4 --depth-scale 1000"
    run(folder, f"render ramp.obj {VIEW} {options} {' '.join(saves)}")
    return folder


def test_no_output_is_left_out(tmp_path):
    listed = r"--save <.*?\[names: (.*?)\]"
    names = re.search(listed, run(tmp_path, "render --help").stdout, re.DOTALL)
    assert sorted(re.split(r",\s+", names[1])) == sorted([*OUTPUTS, "flow", "channel:NAME"])


def test_numpy_reads_what_the_geometry_gives(saved):
    """The other tests take the NPY files as the truth."""
    values = {name: np.load(saved / f"{name}.npy") for name in OUTPUTS}
    rows, columns = np.mgrid[:32, :48]
    x, y = (columns + 0.5 - 24) / 8, (16 - rows - 0.5) / 8
    inside = (abs(x) < 1) & (abs(y) < 1)
    normal = np.array([-0.5, -0.25, 1]) / np.linalg.norm([-0.5, -0.25, 1])
    expected = {
        "depth": 5 - x / 2 - y / 4,
        "normal": np.broadcast_to(normal, (32, 48, 3)),
        "uv": np.stack([(x + 1) / 2, (1 - y) / 2], -1),
        "position": np.stack([x, y, x / 2 + y / 4], -1),
        "emission": np.broadcast_to([0.1, 0.2, 0.3], (32, 48, 3)),
        "metallic": np.full((32, 48), 0.25),
        "roughness": np.full((32, 48), 0.75),
        "instance": np.ones((32, 48)),
        "object": np.ones((32, 48)),
        "mask": np.ones((32, 48)),
        "coverage": np.full((32, 48), 15),
    }
    for name, truth in expected.items():
        np.testing.assert_allclose(values[name][inside], truth[inside], atol=1e-3, err_msg=name)
    np.testing.assert_allclose(values["barycentric"][inside].sum(-1), 1, atol=1e-5)
    np.testing.assert_allclose(values["color"][inside][:, 3], 0.6, atol=1e-5)
    quad = np.floor((y + 1) * 7) * 14 + np.floor((x + 1) * 7)
    np.testing.assert_array_equal((values["triangle"][inside] - 1) // 2, quad[inside])
    for name, found in values.items():
        assert found.dtype == (np.uint32 if name in INTEGERS else np.float32), name
        assert found[inside].any() and not found[~inside].any(), name


def as_in_exr(folder, name):
    values = np.load(folder / f"{name}.npy")
    if name in COLORS:
        values[..., :3] *= values[..., 3:]
    return values


def assert_exr_values(found, folder, name):
    # Colour was divided by alpha for the NPY, and multiplied again here.
    rounding = 1e-6 if name in COLORS else 0
    np.testing.assert_allclose(found, as_in_exr(folder, name), rtol=rounding, atol=0)


def read_with_opencv(path):
    found = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert found is not None, "OpenCV cannot read it"
    return found if found.ndim == 2 else found[..., [2, 1, 0, 3][: found.shape[2]]]


@pytest.mark.parametrize("name", OUTPUTS)
def test_openexr_reads_the_exr(saved, name):
    channels = OpenEXR.File(str(saved / f"{name}.exr"), separate_channels=True).channels()
    if name in SCALARS:
        assert list(channels) == ["Y"]
        found = channels["Y"].pixels
    elif name in DEPTHS + INTEGERS:
        own = "id" if name in INTEGERS else "Z"
        assert sorted(channels) == ["Y", own]
        np.testing.assert_array_equal(channels["Y"].pixels, channels[own].pixels)
        found = channels[own].pixels
    else:
        found = np.stack([channels[letter].pixels for letter in "RGBA"[: len(channels)]], -1)
    assert found.dtype == (np.uint32 if name in INTEGERS else np.float32)
    assert_exr_values(found, saved, name)


@pytest.mark.parametrize("name", OUTPUTS)
def test_opencv_reads_the_exr(saved, name):
    found = read_with_opencv(saved / f"{name}.exr")
    if name == "uv":
        assert not found[..., 2].any()
        found = found[..., :2]
    assert_exr_values(found, saved, name)


@pytest.mark.parametrize("file", ["depth.exr", "depth.png"])
def test_opencv_reads_depth_as_nerfstudio_asks_for_it(saved, file):
    found = cv2.imread(str(saved / file), cv2.IMREAD_ANYDEPTH) / (1000 if "png" in file else 1)
    np.testing.assert_allclose(found, np.load(saved / "depth.npy"), rtol=0, atol=0.000501)


def unrounded_codes(folder, name):
    values = np.load(folder / f"{name}.npy")
    if name == "mask":
        return values * 255
    if name in INTEGERS:
        return values.astype("<u4")[..., None].view(np.uint8)
    values = values.astype(np.float64)
    if name in COLORS:
        light = values[..., :3].clip(0, 1)
        curve = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return np.dstack([curve, values[..., 3]]) * 255
    scale, offset = CODES.get(name, (65535, 0))
    if name == "uv":
        values = np.dstack([values, np.zeros(values.shape[:2])])
    return values * scale + offset


@pytest.mark.parametrize("name", OUTPUTS)
def test_opencv_reads_the_png(saved, name):
    found = read_with_opencv(saved / f"{name}.png")
    assert found.dtype == (np.uint16 if name in DEPTHS + VECTORS + SCALARS else np.uint8)
    np.testing.assert_allclose(found, unrounded_codes(saved, name), rtol=0, atol=0.501)


@pytest.mark.parametrize("name", OUTPUTS)
def test_pillow_reads_the_png(saved, name):
    found, codes = np.asarray(Image.open(saved / f"{name}.png")), unrounded_codes(saved, name)
    if name in VECTORS:
        # Pillow has no mode for 16-bit RGB.
        codes = np.floor(codes + 0.5) // 256
    np.testing.assert_allclose(found, codes, rtol=0, atol=0.501)


@pytest.mark.parametrize("name", OUTPUTS)
def test_compare_finds_the_formats_alike(saved, name):
    run(saved, f"compare {name}.exr {name}.npy --max-error 1e-6")
    run(saved, f"compare {name}.png {name}.npy --max-error 0.000501")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--save uv=a.png", "only 0 to 1"),
        ("--save barycentric=a.png --conservative", "only 0 to 1"),
        ("--save depth=a.png --depth-scale 0.01", "raise --depth-scale"),
        ("--save depth=a.png --depth-scale 1e5", "lower --depth-scale"),
        ("--save raw-depth=a.png --fov 40 --near 1e-5 --far inf", "rounds to the background"),
    ],
)
def test_a_value_that_a_png_cannot_hold_is_refused(tmp_path, options, cause):
    write_scene(tmp_path, uv_scale=3)
    line = f"render ramp.obj --backend cpu --size 48x32 --eye 0,0,5 {options}"
    assert cause in run(tmp_path, line, 2).stderr
    assert not (tmp_path / "a.png").exists()
    run(tmp_path, re.sub(r" --depth-scale \S+", "", line.replace("a.png", "a.exr")))


def test_the_manuals_example_reads_the_values_back(tmp_path, monkeypatch):
    page = (ROOT / "docs/reference/outputs.md").read_text()
    example = re.search(r"```sh\nrastrum ([^\n]*)\n```\s+```python\n(.*?)```", page, re.DOTALL)
    saves = " ".join(f"--save {name}={name}.npy" for name in ["depth", "normal", "triangle"])
    run(tmp_path, f"{example[1]} {saves} --backend cpu --size 64x36")
    monkeypatch.chdir(tmp_path)
    exec(example[2], read := {})
    assert np.array_equal(read["ids"], np.load("triangle.npy")) and read["ids"].max() > 255
    assert np.array_equal(read["depth"], np.load("depth.npy"))
    assert np.abs(read["rounded_depth"] - read["depth"]).max() < 0.000501
    assert np.abs(read["normals"] - np.load("normal.npy")).max() < 1 / 32767
