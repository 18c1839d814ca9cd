"""The HTML report, driven in headless Chromium."""

import io
import json
import os
import shutil

import numpy as np
import pytest
from command import ROOT, Image, cv2, lacking, require_adapter, run, write_exr

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError as error:
    lacking("browser", error)

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def tab():
    program = shutil.which(os.environ.get("RASTRUM_CHROMIUM", "chromium"))
    if not program:
        lacking("browser", "chromium is not on the path")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[*OFFLINE, "--disable-gpu", "--disable-sync"]
        )
        yield browser.new_page()
        browser.close()


@pytest.fixture
def report(tab, tmp_path):
    """Runs a command and opens its page, which must raise no error and load nothing else."""
    problems, path = [], tmp_path / "report.html"
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "request": lambda request: request.url == path.as_uri() or problems.append(request.url),
    }

    def open_report(line, code=1, width=1600):
        run(tmp_path, f"{line} --report {path.name}", code)
        tab.set_viewport_size({"width": width, "height": 600})
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


def readings(page):
    """The numbers in each cell under the zoom."""
    expect(page.locator("output[aria-busy=false]")).to_have_count(page.locator("output").count())
    return [text.split() for text in page.locator("output").all_text_contents()]


def go_to(page, x, y):
    page.get_by_label("Pixel", exact=True).fill(f"{x},{y}")
    page.keyboard.press("Enter")
    return readings(page)


def shown(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")).astype(int)


def write_greys(folder, shape=(48, 64), a=255, b=100):
    for name, grey in [("a.png", a), ("b.png", b)]:
        Image.fromarray(np.full(shape, grey, np.uint8)).save(folder / name)


def save_png(path, values):
    cv2.imwrite(str(path), values[..., [2, 1, 0, 3]])


def save_exr(path, values):
    names = "RGBA" if values.shape[2] == 4 else ["Z"]
    write_exr(path, {name: values[..., index] for index, name in enumerate(names)})


@pytest.mark.parametrize(
    ("kind", "dtype", "channels", "space"),
    [
        ("png", np.uint8, 4, "8-bit sRGB, straight alpha"),
        ("png", np.uint16, 4, "16-bit sRGB, straight alpha"),
        ("exr", np.float32, 4, "linear RGBA, premultiplied"),
        ("npy", np.float32, 4, "linear RGBA, straight alpha"),
        ("exr", np.float32, 1, "32-bit float"),
        ("npy", np.float64, 3, "64-bit float"),
        ("npy", np.uint32, 1, "integer"),
    ],
)
def test_the_zoom_gives_the_files_own_numbers(report, tmp_path, kind, dtype, channels, space):
    # More pixels than the page packs together.
    random, shape = np.random.default_rng(1), (2, 260, 256, channels)
    if np.issubdtype(dtype, np.integer):
        pair = random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        pair[0, 7, 5] = [241, 205, 45, 64][:channels]
    else:
        pair = random.random(shape).astype(dtype)
        pair[:, 7, 5, 0], pair[:, 0, 0, 0] = [np.nan, -np.inf], [1e-30, -1234.5678]
    for name, values in zip("ab", pair, strict=True):
        {"png": save_png, "exr": save_exr, "npy": np.save}[kind](
            tmp_path / f"{name}.{kind}", values
        )
    page = report(f"compare a.{kind} b.{kind}")
    for x, y in [(5, 7), (0, 0), (255, 255), (0, 256), (255, 259)]:
        found = np.array(go_to(page, x, y), np.float64).astype(dtype)
        np.testing.assert_array_equal(found, pair[:, y, x])
    assert page.locator(".readings small").all_text_contents() == [space, space]


def test_the_zoom_follows_the_pointer_and_the_keys(report, tmp_path):
    ids = np.arange(48 * 64, dtype=np.uint32).reshape(48, 64)
    np.save(tmp_path / "a.npy", ids)
    np.save(tmp_path / "b.npy", ids + 1)
    page = report("compare a.npy b.npy")
    page.get_by_role("button", name="Side by side").click()
    first, second = (stage.bounding_box() for stage in page.locator(".stage").all())
    assert first["y"] == second["y"] and first["x"] + first["width"] < second["x"]
    scale = second["width"] / 64
    page.mouse.click(second["x"] + 10.5 * scale, second["y"] + 20.5 * scale)
    assert readings(page) == [["1290"], ["1291"]]
    page.keyboard.press("ArrowDown")
    assert readings(page) == [["1354"], ["1355"]]
    assert go_to(page, 64, 0) == [["1354"], ["1355"]]
    expect(page.locator("input:invalid")).to_have_count(1)


def test_pixels_whose_ids_differ_are_listed(report, tmp_path):
    line = f"compare '{ROOT}/scenes/garden.glb' --backends cpu,wgpu --size 640x480"
    wgpu = require_adapter()
    # From inside the scene, where triangles are clipped and a few ids differ on any adapter.
    line += " --eye 0.3,0.6,1 --target 0,0.2,0 --fov 100 --max-differing 0"
    listed = json.loads(run(tmp_path, f"{line} --json", 1).stdout)["comparisons"][0]["listed"]
    pixel = listed[0]
    assert pixel["ids"][0] != pixel["ids"][1]
    place = f"{pixel['x']},{pixel['y']}"
    truth = json.loads(run(tmp_path, f"{line} --pixel {place} --json", 1).stdout)["pixels"][0]
    page = report(line)
    expect(page.locator("header")).to_contain_text(wgpu["device"])
    button = page.locator(".list").first.get_by_role("button", name=place, exact=True)
    _, *cells, cause = button.locator("xpath=../../td").all_text_contents()
    for key, cell in zip(["id", "depth", "raw_depth"], cells, strict=True):
        expected = np.float32([backend[key] for backend in truth["backends"]])
        np.testing.assert_array_equal(np.float32(cell.split(" and ")), expected)
    assert pixel["cause"].replace("_", " ") in cause
    go_to(page, 0, 0)
    button.click()
    expected = [backend[key] for key in ["id", "raw_depth"] for backend in truth["backends"]]
    np.testing.assert_array_equal(np.float32(readings(page)[2:]).ravel(), np.float32(expected))


def test_the_wipe_shows_on_white_and_can_be_dragged(report, tmp_path):
    write_greys(tmp_path, b=250)
    page = report("compare a.png b.png")
    stage, line = page.locator(".stage").first, page.get_by_role("slider")
    line.hover()
    page.mouse.down()
    box = stage.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 20)
    page.mouse.up()
    row = shown(stage)[-10, :, 0]
    quarter = len(row) // 4
    assert row[quarter - 4 : quarter + 4].min() == 0
    assert set(row[2 : quarter - 4]) == {255} and set(row[quarter + 4 : -2]) == {250}


def test_the_heat_map_matches_its_scale(report, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 4), np.float32))
    np.save(tmp_path / "b.npy", np.float32([[0, 1e-4, 0.1, np.nan]] * 2))
    page = report("compare a.npy b.npy")
    page.get_by_role("button", name="Error").click()
    picture, bar = shown(page.locator(".stage").first), shown(page.locator(".bar i"))
    equal, small, large, nan = picture[-20, np.arange(1, 8, 2) * picture.shape[1] // 8]
    assert page.locator(".bar span").all_text_contents() == ["≤1e-7", "1e-4", "0.1", "≥100"]
    np.testing.assert_allclose([small, large], bar[5, np.array([1, 2]) * bar.shape[1] // 3], atol=6)
    swatches = [shown(swatch)[6, 6] for swatch in page.locator(".legend > span i").all()]
    np.testing.assert_array_equal([equal, nan], swatches)


@pytest.mark.parametrize("width", [800, 1600])
@pytest.mark.parametrize("shape", [(480, 640), (512, 8), (8, 2048)])
def test_the_first_screen_has_the_labels_and_the_zoom(report, tmp_path, shape, width):
    write_greys(tmp_path, shape)
    page = report("compare a.png b.png", width=width)
    for part in [".sides", ".loupes", ".readings", ".stage:visible"]:
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator(".sides span").all_text_contents() == ["a.png", "b.png"]
    assert page.locator("details").bounding_box()["height"] < 900
    assert page.evaluate("document.documentElement.scrollWidth") <= width


SUITE = """
[defaults]
scene = "t.obj"
size = "16x16"
reference.color = "grey.png"
[[test]]
name = "allowed"
tolerance.color.max-error = 1
[[test]]
name = "left out"
skip-backends = ["cpu"]
[[test]]
name = "lost"
scene = "lost.obj"
[[test]]
name = "<img src=x onerror=alert(1)>"
"""


def test_a_suite_shows_every_verdict_and_can_be_filtered(report, tmp_path):
    (tmp_path / "t.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (tmp_path / "my suite.toml").write_text(SUITE)
    Image.new("L", (16, 16)).save(tmp_path / "grey.png")
    page = report("test 'my suite.toml' --backend cpu", 2)
    version = run(tmp_path, "--version").stdout.split()[1]
    command, shown_version, device = page.locator("header dd").all_text_contents()
    assert command == "rastrum test 'my suite.toml' --backend cpu --report report.html"
    assert shown_version == version and "thread" in device
    buttons = page.locator(".filter button").all_text_contents()
    assert buttons == ["All 4", "1 failed", "1 not checked", "1 passed", "1 skipped"]

    entries, links = page.locator("details:visible"), page.locator("nav a:visible")
    page.get_by_role("button", name="1 skipped").click()
    expect(entries).to_contain_text("left out on cpu")
    page.get_by_role("button", name="All 4").click()
    page.get_by_role("searchbox").fill("<IMG")
    expect(entries).to_contain_text("<img src=x onerror=alert(1)> on cpu")
    page.get_by_role("searchbox").fill("allowed")
    links.click()
    expect(entries.locator(".limits")).to_have_text(
        "Within limits: the largest error is 1, not over 1"
    )
    expect(entries.locator(".loupes")).to_be_visible()
