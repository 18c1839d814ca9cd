"""`render` into the caller's arrays, on the caller's stream, and with no wait."""

import numpy as np
import pytest
from conftest import assert_same, library, sheet

from rastrum import Cameras, DeviceError, Mesh, Renderer, Scene

CAMERAS = Cameras.look_at([(0, 0, 4), (2, 1, 3)], size=(48, 32))
OUTPUTS = ["color", "depth"]
SCENE = Scene(Mesh(*sheet(20)))
CYCLES = 400_000_000


def arrays(empty=np.empty, dtype=np.float32):
    shapes = {"color": (2, 32, 48, 4), "depth": (2, 32, 48, 1)}
    return {name: empty(shape, dtype=dtype) for name, shape in shapes.items()}


def tensors(torch):
    return arrays(lambda shape, dtype: torch.zeros(shape, device="cuda"))


def on_host(images):
    return {name: image.cpu().numpy() for name, image in images.items()}


def test_out_is_filled_and_returned(backend):
    renderer, out = Renderer(SCENE, backend=backend), arrays()
    found = renderer.render(CAMERAS, OUTPUTS, out=out)
    assert all(found[name] is out[name] for name in OUTPUTS)
    assert_same(out, renderer.render(CAMERAS, OUTPUTS))


@pytest.mark.parametrize(
    ("change", "error", "text"),
    [
        (lambda out: out.pop("depth"), ValueError, "an array for each"),
        (lambda out: out.update(depth=out["depth"][:1]), ValueError, "shape"),
        (lambda out: out.update(depth=out["depth"].astype("f8")), TypeError, "float64"),
        (lambda out: out.update(depth=out["color"][..., :1]), ValueError, "contiguous"),
        (lambda out: out.update(depth=[0.0]), TypeError, "no array"),
        (
            lambda out: out.update(depth=out["color"].ravel()[:3072].reshape(2, 32, 48, 1)),
            ValueError,
            "overlap",
        ),
    ],
)
def test_a_wrong_out_is_refused(change, error, text):
    out = arrays()
    change(out)
    with pytest.raises(error, match=text):
        Renderer(SCENE, backend="cpu").render(CAMERAS, OUTPUTS, out=out)


def test_streams_need_a_gpu():
    renderer = Renderer(SCENE, backend="cpu")
    with pytest.raises(DeviceError, match="streams"):
        renderer.render(CAMERAS, stream=0)
    with pytest.raises(DeviceError, match="streams"):
        renderer.set_vertices(SCENE.vertices(), stream=0)
    with pytest.raises(TypeError, match="stream must be"):
        renderer.render(CAMERAS, stream="default")
    with pytest.raises(ValueError, match="wait=False"):
        renderer.render(CAMERAS, wait=False)


@pytest.mark.parametrize("settings", [{}, {"ssaa": 2}, {"opacity": 0.5}, {"pipeline": "tiled"}])
@pytest.mark.parametrize("is_side", [False, True])
def test_out_is_written_in_the_streams_order(torch, settings, is_side):
    renderer, out = Renderer(SCENE), tensors(torch)
    expected = renderer.render(CAMERAS, OUTPUTS, **settings)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream() if is_side else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        for keywords in [{}, *[{"stream": stream, "wait": False}] * 3]:
            torch.cuda._sleep(CYCLES // 10)
            out["depth"].fill_(-1)
            renderer.render(CAMERAS, OUTPUTS, out=out, **keywords, **settings)
            assert_same(on_host({name: image.clone() for name, image in out.items()}), expected)


def test_a_frame_is_queued_behind_a_busy_stream(torch):
    renderer, stream, out = Renderer(SCENE), torch.cuda.Stream(), tensors(torch)
    torch.cuda.synchronize()
    # Early frames size the queues and build clusters, and so are waited for.
    for _ in range(8):
        renderer.render(CAMERAS, OUTPUTS, out=out, stream=stream, wait=False)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(CYCLES)
        renderer.render(CAMERAS, OUTPUTS, out=out, stream=stream, wait=False, background=(1, 0, 0))
    assert not stream.query()
    lent = renderer.render(CAMERAS, OUTPUTS, on_gpu=True, stream=stream, wait=False)
    found = on_host({name: torch.from_dlpack(array) for name, array in lent.items()})
    assert_same(found, renderer.render(CAMERAS, OUTPUTS))
    assert_same(on_host(out), renderer.render(CAMERAS, OUTPUTS, background=(1, 0, 0)))


@pytest.mark.parametrize("is_side", [False, True])
def test_a_move_is_queued_behind_a_busy_stream(torch, is_side):
    renderer, moved = Renderer(SCENE), SCENE.vertices() * np.float32(0.5)
    stream = torch.cuda.Stream() if is_side else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        vertices = torch.tensor(SCENE.vertices(), device="cuda")
        # Each kernel is loaded when it is first used, which waits.
        renderer.set_vertices(vertices.mul_(1), stream=stream)
        torch.zeros_like(vertices).zero_()
        torch.cuda._sleep(CYCLES)
        renderer.set_vertices(vertices.mul_(0.5), stream=stream)
        assert not stream.query()
        vertices.zero_()
    expected = Renderer(Scene(Mesh(moved, SCENE.faces()))).render(CAMERAS, "depth")
    assert_same(renderer.render(CAMERAS, "depth"), expected)


def test_the_callers_own_work_does_not_count_toward_the_time_out(torch):
    renderer, stream = Renderer(SCENE, timeout=0.1), torch.cuda.Stream()
    expected = renderer.render(CAMERAS, OUTPUTS)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(3 * CYCLES)
    assert_same(renderer.render(CAMERAS, OUTPUTS, stream=stream), expected)


def test_cupy_gives_the_stream_and_the_arrays(gpu):
    cupy, renderer = library("cupy"), Renderer(SCENE)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        out = arrays(cupy.empty)
        renderer.render(CAMERAS, OUTPUTS, out=out, stream=stream, wait=False)
        found = {name: image.get() for name, image in out.items()}
    assert_same(found, renderer.render(CAMERAS, OUTPUTS))
