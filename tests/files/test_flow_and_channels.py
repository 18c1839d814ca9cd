"""Flow and a file's own channels, saved by `render` and `batch`, against known geometry."""

import base64
import json

import numpy as np
import pytest
from command import OpenEXR, backend_options, read_image, read_json, run
from geometry import SIGNS, write_sliding_box

# A unit is 4 pixels, and the box's front is 8 pixels wide.
VIEW = "--size 64x16 --eye 4,0,5 --target 4,0,0 --ortho 4"
ROWS, COLUMNS = np.mgrid[:16, :64]
X, Y = (COLUMNS + 0.5 - 32) / 4 + 4, (8 - ROWS - 0.5) / 4
BACKENDS = pytest.mark.parametrize("backend", ["cpu", "cuda"])


def assert_on_box(found, expected, x=0):
    inside = (abs(X - x) < 1) & (abs(Y) < 1)
    assert inside.sum() == 64
    np.testing.assert_allclose(found, np.where(inside[..., None], expected, 0), atol=1e-4)


def read_exr(path):
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    return {name: channel.pixels for name, channel in channels.items()}


@BACKENDS
@pytest.mark.parametrize(
    ("options", "places", "shifts"),
    [
        ("--time 0:1:3", [0, 2, 4], [2, 2, 2]),
        ("--time 0:end:3", [0, 4, 8], [4, 4, 0]),
        ("--time 0:end:3 --flow-to previous-frame", [0, 4, 8], [0, -4, -4]),
        ("--time 0:end:3 --flow-to 0.5", [0, 4, 8], [2, -2, -6]),
    ],
)
def test_flow_follows_an_animation(tmp_path, backend, options, places, shifts):
    write_sliding_box(tmp_path / "box.gltf")
    saves = "--save flow={frame}.npy --save flow={frame}.exr -o {frame}.png"
    run(tmp_path, f"render box.gltf {VIEW} {backend_options(backend)} {options} {saves}")
    for frame, (x, shift) in enumerate(zip(places, shifts, strict=True)):
        flow = np.load(tmp_path / f"{frame}.npy")
        assert_on_box(flow, (4 * shift, 0), x)
        np.testing.assert_array_equal(read_image(tmp_path / f"{frame}.exr")[..., :2], flow)


def test_a_camera_that_rides_along_sees_no_flow(tmp_path):
    write_sliding_box(tmp_path / "box.gltf", camera=True)
    line = "render box.gltf --backend cpu --size 16x16 --camera 0 --time 0.5 --flow-to 1"
    run(tmp_path, f"{line} --save flow=flow.npy --save mask=mask.npy")
    assert np.load(tmp_path / "mask.npy").any()
    np.testing.assert_allclose(np.load(tmp_path / "flow.npy"), 0, atol=1e-5)


@BACKENDS
def test_flow_between_views_agrees_with_the_saved_cameras(tmp_path, backend):
    write_sliding_box(tmp_path / "box.gltf")
    saves = "--save flow={view}.npy --save position=p{view}.npy --save-cameras transforms.json"
    run(
        tmp_path, f"render box.gltf {backend_options(backend)} --size 40x30 --views orbit:5 {saves}"
    )
    root = read_json(tmp_path / "transforms.json")
    assert root["flow_to"] == "next-view"
    focal, centre = np.array([root["fl_x"], -root["fl_y"]]), np.array([root["cx"], root["cy"]])
    pixels = np.stack(np.mgrid[:30, :40][::-1], -1) + 0.5
    for view, frame in enumerate(root["frames"]):
        points = np.load(tmp_path / frame["position_file_path"])
        flow, inside = np.load(tmp_path / frame["flow_file_path"]), points.any(-1)
        to_camera = np.linalg.inv(root["frames"][(view + 1) % 5]["transform_matrix"])
        seen = points @ to_camera[:3, :3].T + to_camera[:3, 3]
        expected = seen[..., :2] / -seen[..., 2:] * focal + centre - pixels
        assert abs(expected[inside]).max() > 5 and not flow[~inside].any()
        np.testing.assert_allclose(flow[inside], expected[inside], atol=0.02)


def write_box_with_attribute(path):
    """Its `_PLACE` is each corner's position and 9, as bytes."""
    write_sliding_box(path)
    root, values = read_json(path), np.int8(np.hstack([SIGNS, np.full((8, 1), 9)]))
    uri = "data:application/octet-stream;base64," + base64.b64encode(values).decode()
    root["buffers"].append({"uri": uri, "byteLength": 32})
    root["bufferViews"].append({"buffer": 4, "byteLength": 32})
    root["accessors"].append({"bufferView": 4, "componentType": 5120, "type": "VEC4", "count": 8})
    root["meshes"][0]["primitives"][0]["attributes"]["_PLACE"] = 4
    path.write_text(json.dumps(root))


def write_square(path):
    """The box's front. Its faces have colours, so that the loader makes its vertices anew."""
    lines = ["ply", "format ascii 1.0", "element vertex 4"]
    lines += [f"property float {name}" for name in ["x", "y", "z", "Heat"]]
    lines += [f"property float f_{index}" for index in range(11)]
    lines += ["property list uchar float pair", "element face 2"]
    lines += ["property list uchar int vertex_indices"]
    lines += [f"property uchar {name}" for name in ["red", "green", "blue"]] + ["end_header"]
    for x, y, _ in SIGNS[:4]:
        lines.append(" ".join(map(str, [x, y, 1, 300 + x, *(y * np.arange(11)), 2, y, x])))
    path.write_text("\n".join([*lines, "3 3 2 1 9 9 9", "3 0 1 2 0 0 0"]) + "\n")


@BACKENDS
def test_channels_come_from_files(tmp_path, backend):
    write_box_with_attribute(tmp_path / "box.gltf")
    write_square(tmp_path / "square.ply")
    for file, expected in [
        ("box.gltf", {"_PLACE": np.stack([X, Y, 0 * X + 1, 0 * X + 9], -1)}),
        (
            "square.ply",
            {
                "Heat": 300 + X[..., None],
                "f": Y[..., None] * np.arange(11),
                "pair": np.stack([Y, X], -1),
            },
        ),
    ]:
        saves = [f"--save channel:{it}={it}.{kind}" for it in expected for kind in ["npy", "exr"]]
        run(tmp_path, f"render {file} {VIEW} {backend_options(backend)} {' '.join(saves)}")
        for name, truth in expected.items():
            found = np.atleast_3d(np.load(tmp_path / f"{name}.npy"))
            assert_on_box(found, truth)
            width, channels = found.shape[2], read_exr(tmp_path / f"{name}.exr")
            names = {1: "Y", 2: "RG", 4: "RGBA"}.get(width, [f"{it:02}" for it in range(width)])
            assert sorted(channels) == sorted(names)
            np.testing.assert_array_equal(np.stack([channels[it] for it in names], -1), found)


def test_a_batch_adds_them_and_resumes(tmp_path):
    write_box_with_attribute(tmp_path / "models/box.gltf")
    line = f"batch models --out out --resume --backend cpu {VIEW} --time 0:1:2 -o {{frame}}.png"
    more = "--save flow=f{frame}.npy --save channel:_PLACE=c{frame}.npy"
    folder = tmp_path / "out/box"

    def rewritten(options):
        stamps = {it.name: it.stat().st_mtime_ns for it in folder.glob("*0.*")}
        run(tmp_path, f"{line} {options}")
        return {
            it.name for it in folder.glob("*0.*") if stamps.get(it.name) != it.stat().st_mtime_ns
        }

    assert rewritten("") == {"0.png"}
    assert rewritten(more) == {"f0.npy", "c0.npy"}
    assert_on_box(np.load(folder / "f0.npy"), (16, 0))
    assert rewritten(more) == set()
    assert rewritten(f"{more} --flow-to 0.5") == {"f0.npy"}
    assert_on_box(np.load(folder / "f0.npy"), (8, 0))
    frame = read_json(folder / "transforms.json")["frames"][1]
    assert (frame["flow_file_path"], frame["channel__PLACE_file_path"]) == ("f1.npy", "c1.npy")
    assert "barycentric_file_path" not in frame
    # The flow of an earlier run still leads where it did.
    assert rewritten("--save depth=d{frame}.npy") == {"d0.npy"}
    assert read_json(folder / "transforms.json")["flow_to"] == 0.5


def test_only_ordinary_outputs_tell_that_a_view_is_empty(tmp_path):
    write_sliding_box(tmp_path / "models/box.gltf")
    flow = "--backend cpu --size 16x16 --eye 0,0,5 --flow-to 0 --save flow=f.npy"
    for out, (more, empty) in enumerate(
        [("--target 0,0,0", 0), ("--target 0,0,9 --save mask=m.png", 1)]
    ):
        summary = json.loads(run(tmp_path, f"batch models --out {out} --json {flow} {more}").stdout)
        assert summary["empty_views"] == empty and not np.load(tmp_path / f"{out}/box/f.npy").any()
        warnings = run(tmp_path, f"render models/box.gltf {flow} {more}").stderr
        assert warnings.count("background's value") == empty


def test_channels_keep_their_names_in_the_camera_file(tmp_path):
    names = "".join(f"property float {name}\n" for name in ["x", "y", "z", "a-b", "a_b"])
    content = f"ply\nformat ascii 1.0\nelement vertex 1\n{names}end_header\n0 0 0 1 2\n"
    (tmp_path / "point.ply").write_text(content)
    saves = "--save channel:a-b=1.npy --save channel:a_b=2.npy --save-cameras views.json"
    run(tmp_path, f"render point.ply --backend cpu {VIEW} {saves}")
    root = read_json(tmp_path / "views.json")
    files = [root["frames"][0][f"channel_{name}_file_path"] for name in ["a-b", "a_b"]]
    assert files == ["1.npy", "2.npy"] and "flow_to" not in root


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("--save flow=a.exr", "flow needs a second state"),
        ("--save flow=a.exr --flow-to next-frame", "needs --time FROM:TO:FRAMES"),
        ("--save flow=a.exr --flow-to soon", "next-frame, previous-frame"),
        ("--save flow=a.png --flow-to 1", "save it as .exr or .npy"),
        ("--save channel:_PLACE=a.gif", "save it as .exr or .npy"),
        ("--save channel:_HEAT=a.exr", 'no channel "_HEAT": the file has "_PLACE"'),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, options, fault):
    write_box_with_attribute(tmp_path / "box.gltf")
    assert fault in run(tmp_path, f"render box.gltf --backend cpu -o b.png {options}", 2).stderr
    assert [it.name for it in tmp_path.iterdir()] == ["box.gltf"]
