"""Flow and channels, against a plane whose points are worked out here."""

import pickle

import numpy as np
import pytest
from conftest import assert_same, sheet, translation

import rastrum

SIDE = 32
# With 90 degrees, a unit at a distance of 2 is this many pixels.
PIXELS = SIDE / 4
CAMERA = rastrum.Cameras.look_at((0, 0, 2), size=SIDE, fov=90)
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]
X, Y = (COLUMNS + 0.5 - SIDE / 2) / PIXELS, (SIDE / 2 - ROWS - 0.5) / PIXELS
INSIDE = (abs(X) < 1) & (abs(Y) < 1)
MIX = np.arange(14).reshape(2, 7) / 7 - 1


def assert_on_sheet(found, expected):
    expected = np.where(INSIDE[..., None], expected, 0)
    np.testing.assert_allclose(found, expected, atol=5e-3)
    assert not found[~INSIDE].any()


def mesh(offset=0, doubled=False):
    vertices, faces = sheet(4)
    channels = {"mixed": vertices[:, :2] @ MIX, "label": np.full(len(vertices), 7)}
    faces = np.vstack([faces, faces[:8, ::-1]]) if doubled else faces
    material = rastrum.Material(double_sided=True)
    return rastrum.Mesh(vertices + np.float64(offset), faces, channels=channels, material=material)


@pytest.mark.parametrize("doubled", [False, True])
def test_channels_survive_pickling_merging_and_doubled_faces(backend, doubled):
    bare = rastrum.Scene(rastrum.Mesh(*sheet(1)), translation(0, 0, -1) @ np.diag([9, 9, 1, 1]))
    own = rastrum.Scene(pickle.loads(pickle.dumps(mesh(doubled=doubled))))
    scene = pickle.loads(pickle.dumps(rastrum.Scene.merge([bare, own])))
    assert scene.channels(0) == {} and scene.channels(1)["mixed"].shape == (25, 7)
    names = ["channel:mixed", "mask", "channel:label"]
    images = rastrum.Renderer(scene, backend=backend).render(CAMERA, names)
    assert list(images) == names and images["mask"].all()
    assert_on_sheet(images["channel:mixed"][0], np.stack([X, Y], -1) @ MIX)
    np.testing.assert_array_equal(images["channel:label"][0, ..., 0], 7 * INSIDE)


@pytest.mark.parametrize(("offset", "doubled"), [(0, False), (0, True), (4e6, False)])
def test_flow_follows_cameras_poses_and_vertices(backend, offset, doubled):
    scene = rastrum.Scene(mesh(offset, doubled), translation(-offset, -offset, -offset))
    renderer = rastrum.Renderer(scene, backend=backend)
    before = renderer.render(CAMERA, "depth")
    here = np.stack([X, -Y], -1) * PIXELS
    for second, expected in [
        (
            {"cameras": rastrum.Cameras.look_at((1, 0, 2), (1, 0, 0), size=SIDE, fov=90)},
            (-PIXELS, 0),
        ),
        ({"poses": translation(0, 0.5, 0) @ scene.poses}, (0, -PIXELS / 2)),
        ({"vertices": scene.vertices() + (0, 0, 1)}, here),
        ({"vertices": {0: scene.vertices() + (0, 0, 3)}}, np.nan),
    ]:
        flow = renderer.render(CAMERA, "flow", flow_to=rastrum.FlowTo(**second))["flow"]
        assert_on_sheet(flow[0], np.broadcast_to(expected, here.shape))
    assert_same(renderer.render(CAMERA, "depth"), before)


def test_worlds_have_their_own_flow_and_fill_given_arrays(backend):
    renderer = rastrum.Renderer(rastrum.Scene(mesh()), backend=backend)
    worlds = rastrum.Worlds(np.tile(np.eye(4), (3, 1, 1, 1)))
    later = rastrum.FlowTo(poses=[[translation(x=world)] for world in range(3)])
    out = {"flow": np.ones((3, SIDE, SIDE, 2), "f4"), "depth": np.ones((3, SIDE, SIDE, 1), "f4")}
    renderer.render(CAMERA, list(out), worlds=worlds, flow_to=later, out=out)
    for world in range(3):
        assert_on_sheet(out["flow"][world], (world * PIXELS, 0))
        assert_on_sheet(out["depth"][world], 2)


def test_tensors_give_flow_and_channels_on_the_gpu(torch):
    scene = rastrum.Scene(mesh())
    renderer, names = rastrum.Renderer(scene, backend="cuda"), ["flow", "channel:mixed"]
    given = {"poses": translation(0.5)[None], "vertices": scene.vertices() * 1.5}
    tensors = rastrum.FlowTo(**{name: torch.tensor(it).cuda() for name, it in given.items()})
    found = renderer.render(CAMERA, names, flow_to=tensors, on_gpu=True)
    found = {name: torch.from_dlpack(it).cpu().numpy() for name, it in found.items()}
    assert_same(found, renderer.render(CAMERA, names, flow_to=rastrum.FlowTo(**given)))


def test_a_files_channel_is_loaded_by_name_and_saved(tmp_path):
    header = "ply\nformat ascii 1.0\nelement vertex 1\n"
    names = "".join(f"property float {name}\n" for name in ["x", "y", "z", "heat"])
    content = f"{header}{names}end_header\n0 0 0 21.5\n".encode()
    assert rastrum.load(content).channels() == {}
    with pytest.raises(ValueError, match='no channel "cold": the file has "heat"'):
        rastrum.load(content, channels="cold")
    renderer = rastrum.Renderer(rastrum.load(content, channels="heat"), backend="cpu")
    heat = renderer.render(CAMERA, "channel:heat", point_size=2)["channel:heat"][0]
    assert heat.sum() == 4 * 21.5
    rastrum.save(tmp_path / "heat.npy", heat, "channel:heat")
    np.testing.assert_array_equal(np.load(tmp_path / "heat.npy"), heat[..., 0])
    with pytest.raises(ValueError, match=r"save it as \.exr or \.npy"):
        rastrum.save(tmp_path / "heat.png", heat, "channel:heat")


@pytest.mark.parametrize(
    ("output", "second", "fault"),
    [
        ("channel:heat", None, 'no channel "heat": the scene has "label", "mixed"'),
        ("flwo", None, "flow, channel:NAME"),
        ("flow", None, "give flow_to cameras, a time, poses or vertices"),
        ("depth", {"time": 1}, "flow_to does nothing"),
        ("flow", {"time": 1}, "animation"),
        ("flow", {"cameras": CAMERA[[0, 0]]}, "2 cameras for 1 views"),
        ("flow", {"poses": np.tile(np.eye(4), (2, 1, 1))}, "2 poses for the scene's 1 instances"),
        ("flow", {"vertices": np.zeros((3, 3))}, "25 vertices, but 3 were given"),
        ("flow", {"vertices": {1: np.zeros((25, 3))}}, "no mesh 1"),
    ],
)
def test_mistakes_are_named(output, second, fault):
    renderer = rastrum.Renderer(rastrum.Scene(mesh()), backend="cpu")
    with pytest.raises(ValueError, match=fault):
        renderer.render(CAMERA, output, flow_to=second and rastrum.FlowTo(**second))


@pytest.mark.parametrize("values", [np.zeros(4), np.zeros((3, 0)), np.zeros((3, 2, 2))])
def test_a_channel_of_the_wrong_shape_is_named(values):
    with pytest.raises(ValueError, match="channel 'heat'"):
        rastrum.Mesh(np.eye(3), [[0, 1, 2]], channels={"heat": values})


def test_second_cameras_must_be_there_and_of_the_frames_size():
    renderer = rastrum.Renderer(rastrum.Scene(mesh()), backend="cpu")
    larger = rastrum.Cameras.look_at((1, 0, 2), (1, 0, 0), size=2 * SIDE, fov=90)
    for second in larger, rastrum.Cameras.concatenate([CAMERA, larger]):
        with pytest.raises(ValueError, match=r"size \(64, 64\), but the frame has \(32, 32\)"):
            renderer.render(CAMERA[[0, 0]], "flow", flow_to=rastrum.FlowTo(second))
    flow = renderer.render(CAMERA, "flow", flow_to=rastrum.FlowTo(larger), size=SIDE)["flow"]
    assert_on_sheet(flow[0], (-PIXELS, 0))
    with pytest.raises(ValueError, match="cameras is empty"):
        rastrum.FlowTo(CAMERA[:0], poses=np.eye(4))
