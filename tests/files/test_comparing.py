"""`compare` on files that other programs wrote."""

import numpy as np
import pytest
from command import Image, OpenEXR, compare, cv2, run, write_exr


def flat(value, dtype=np.float32):
    return np.full((8, 12), value, dtype)


def rgb(value, prefix=""):
    return {prefix + letter: flat(value) for letter in "RGB"}


def write_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.array(pixels, np.uint8)).save(path)


def window(x, y, width=12, height=8):
    return np.array([x, y], np.int32), np.array([x + width - 1, y + height - 1], np.int32)


def test_linked_folders_are_searched(tmp_path):
    for side, grey in [("a", 0), ("b", 9)]:
        write_png(tmp_path / side / "same.png", flat(1))
        write_png(tmp_path / f"store-{side}/deep.png", flat(grey))
        (tmp_path / side / "linked").symlink_to(f"../store-{side}")
        (tmp_path / side / "loop").symlink_to(".")
        (tmp_path / side / "notes.txt").symlink_to("gone.txt")
    found = {file["name"]: file["status"] for file in compare(tmp_path, "a b", 1)["files"]}
    assert found == {"linked/deep.png": "failed", "same.png": "passed"}


def test_a_broken_link_to_a_folder_is_no_pass(tmp_path):
    for side in "ab":
        write_png(tmp_path / side / "same.png", flat(1))
        (tmp_path / side / "depth").symlink_to("../unmounted")
    assert "a/depth" in run(tmp_path, "compare a b", 2).stderr


def test_other_image_formats_are_not_skipped(tmp_path):
    for side, grey in [("a", 0), ("b", 9)]:
        write_png(tmp_path / side / "same.png", flat(1))
        write_png(tmp_path / side / "same.tif", flat(1))
        write_png(tmp_path / side / "other.JPG", flat(grey))
    found = {file["name"]: file["status"] for file in compare(tmp_path, "a b", 1)["files"]}
    assert found == {"other.JPG": "failed", "same.png": "passed", "same.tif": "passed"}


@pytest.mark.parametrize(
    ("layer", "channels"),
    [
        ("Z", lambda value: {"Z": flat(value)}),
        ("id", lambda value: {"id": flat(2**30 + value, np.uint32)}),
        ("View.Gloss", lambda value: rgb(value, "View.Gloss.")),
        ("N", lambda value: {"N.X": flat(0), "N.Y": flat(0), "N.Z": flat(value)}),
    ],
)
def test_every_channel_beside_the_colour_is_compared(tmp_path, layer, channels):
    write_exr(tmp_path / "a.exr", rgb(0.5) | channels(1))
    write_exr(tmp_path / "b.exr", rgb(0.5) | channels(2))
    write_exr(tmp_path / "bare.exr", rgb(0.5))
    found = compare(tmp_path, "a.exr b.exr --max-flip 0.01 --diff heat.png", 1)
    statuses = {of["name"]: of["status"] for of in found["layers"]}
    assert statuses == {"color": "passed", layer: "failed"}
    assert (found["differing_pixels"], found["max_error"]) == (96, 1)
    assert np.asarray(Image.open(tmp_path / "heat.png"))[..., 0].min() > 200
    missing = [f"layer {layer}: missing from bare.exr"]
    assert compare(tmp_path, "a.exr bare.exr", 1)["faults"] == missing
    assert compare(tmp_path, "bare.exr a.exr", 1)["faults"] == missing
    compare(tmp_path, "a.exr a.exr", 0)
    compare(tmp_path, "a.exr bare.exr --layer color", 0)
    compare(tmp_path, f"a.exr b.exr --layer {layer}", 1)
    assert f"only color, {layer}" in run(tmp_path, "compare a.exr b.exr --layer x", 2).stderr


def test_every_part_is_compared(tmp_path):
    for file, right in [("a.exr", 0.5), ("b.exr", 0.25)]:
        parts = [OpenEXR.Part({}, rgb(0.5), "left"), OpenEXR.Part({}, rgb(right), "right")]
        OpenEXR.File(parts).write(str(tmp_path / file))
    faults = compare(tmp_path, "a.exr b.exr", 1)["faults"]
    assert faults == ["layer right.color: differing pixels: 96"]


def test_y_is_left_out_only_where_it_repeats_z(tmp_path):
    write_exr(tmp_path / "z.exr", {"Z": flat(2)})
    write_exr(tmp_path / "both.exr", {"Y": flat(2), "Z": flat(2)})
    for file, y in [("a.exr", 3), ("b.exr", 4)]:
        write_exr(tmp_path / file, {"Y": flat(y), "Z": flat(2)})
    compare(tmp_path, "z.exr both.exr", 0)
    compare(tmp_path, "a.exr b.exr", 1)


def test_pixels_lie_where_the_data_window_puts_them(tmp_path):
    display = window(0, 0, 20, 10)
    for file, x in [("a.exr", 0), ("b.exr", 3)]:
        write_exr(tmp_path / file, rgb(1), dataWindow=window(x, 1), displayWindow=display)
    assert compare(tmp_path, "a.exr b.exr", 1)["differing_pixels"] == 2 * 3 * 8
    whole = np.pad(flat(1), [(1, 1), (3, 5)])
    write_exr(tmp_path / "whole.exr", dict.fromkeys("RGB", whole))
    compare(tmp_path, "b.exr whole.exr", 0)


@pytest.mark.parametrize("display", [window(0, 0), window(-5, 2)])
def test_data_that_moved_out_of_the_frame_differs(tmp_path, display):
    write_exr(tmp_path / "a.exr", rgb(1))
    write_exr(tmp_path / "b.exr", rgb(1), dataWindow=window(-5, 2), displayWindow=display)
    assert "windows differ" in compare(tmp_path, "a.exr b.exr", 1)["faults"][0]
    compare(tmp_path, "b.exr b.exr", 0)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (rgb(11), rgb(91)),
        (rgb(1e20), rgb(3e20)),
        (rgb(-0.1), rgb(-0.9)),
        (rgb(0) | {"A": flat(1)}, rgb(0) | {"A": flat(0)}),
        (rgb(0) | {"A": flat(0)}, rgb(0.5) | {"A": flat(0)}),
    ],
    ids=["bright", "huge", "negative", "alpha", "added light"],
)
def test_flip_sees_what_eight_bits_over_black_hide(tmp_path, a, b):
    write_exr(tmp_path / "a.exr", a)
    write_exr(tmp_path / "b.exr", b)
    assert compare(tmp_path, "a.exr b.exr --max-flip 0.05", 1)["flip_mean"] > 0.5


def test_flip_allows_a_small_change_in_bright_light(tmp_path):
    write_exr(tmp_path / "a.exr", rgb(91))
    write_exr(tmp_path / "b.exr", rgb(91.1))
    compare(tmp_path, "a.exr b.exr --max-flip 0.05", 0)


def test_colour_under_no_alpha_does_not_count(tmp_path):
    for name, hidden in [("a", 0), ("b", 255)]:
        write_png(tmp_path / f"{name}.png", [[[9, 9, 9, 255], [hidden, 7, hidden, 0]]])
        write_png(tmp_path / f"blank-{name}.png", [[[hidden, 7, hidden, 0]] * 2])
        write_png(tmp_path / f"faint-{name}.png", [[[9, 9, 9, 255], [hidden, 7, hidden, 1]]])
        np.save(tmp_path / f"{name}.npy", np.float32([[[np.nan if hidden else 0, 0, 0, 0]]]))
    for pair in ["a.png b.png", "blank-a.png blank-b.png", "a.npy b.npy"]:
        assert compare(tmp_path, pair, 0)["max_error"] == 0
    compare(tmp_path, "faint-a.png faint-b.png", 1)


def test_ids_in_another_programs_png_still_count(tmp_path):
    for name, last in [("a", 7), ("b", 8)]:
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.uint8([[[0, 0, 1, 0], [0, 0, last, 0]]]))
    assert compare(tmp_path, "a.png b.png --max-flip 1", 1)["differing_pixels"] == 1


def test_a_nan_is_not_black(tmp_path):
    write_exr(tmp_path / "a.exr", rgb(np.nan))
    write_png(tmp_path / "b.png", flat(0))
    assert compare(tmp_path, "a.exr b.png --max-error 1", 1)["non_finite_pixels"] == 96


@pytest.mark.parametrize(("a", "b"), [(5e6, 5e6 + 0.125), (1e300, 2e300), (0, 1e-300)])
def test_doubles_are_compared_as_doubles(tmp_path, a, b):
    np.save(tmp_path / "a.npy", flat(a, np.float64))
    np.save(tmp_path / "b.npy", flat(b, np.float64))
    assert compare(tmp_path, "a.npy b.npy", 1)["differing_pixels"] == 96


def test_an_animated_png_is_refused(tmp_path):
    for file, last in [("a.png", 5), ("b.png", 9)]:
        first, second = (Image.fromarray(flat(grey, np.uint8)) for grey in [0, last])
        first.save(tmp_path / file, save_all=True, append_images=[second])
    assert "animated" in run(tmp_path, "compare a.png b.png", 2).stderr


def test_the_heat_map_tells_small_errors_from_large(tmp_path):
    np.save(tmp_path / "zero.npy", flat(0))
    brightness = []
    for error in [0, 1e-5, 1e-2, 5]:
        np.save(tmp_path / "b.npy", flat(error))
        run(tmp_path, "compare zero.npy b.npy --max-error 9 --diff heat.png")
        brightness.append(np.asarray(Image.open(tmp_path / "heat.png").convert("L")).mean())
    assert np.diff(brightness).min() > 30, brightness
