"""Arrays that stay on the GPU. `torch.cuda._sleep` holds a stream back, so a missing wait shows."""

import contextlib
import gc

import numpy as np
import pytest
from conftest import assert_same, lacking, library, sheet, translation

from rastrum import Cameras, Mesh, Renderer, Scene, Shader

CAMERAS = Cameras.look_at([(0, 0, 4), (2, 1, 3)], size=48)
OUTPUTS = ["triangle", "depth", "normal", "color"]
VERTICES, FACES = sheet(20)
SCENE = Scene(Mesh(VERTICES, FACES))
CYCLES = 100_000_000


@pytest.fixture(params=["default-stream", "side-stream"])
def stream(request, torch):
    is_side = request.param == "side-stream"
    with torch.cuda.stream(torch.cuda.Stream()) if is_side else contextlib.nullcontext():
        yield


@pytest.mark.parametrize("settings", [{}, {"encoding": "srgb8", "msaa": 4}, {"ssaa": 2}])
def test_gpu_arrays_equal_host_arrays(garden, gpu, settings):
    renderer, cameras = Renderer(garden), Cameras.around(garden, "orbit:3", size=(70, 50))
    arrays = renderer.render(cameras, OUTPUTS, on_gpu=True, **settings)
    found = {name: array.numpy() for name, array in arrays.items()}
    assert_same(found, renderer.render(cameras, OUTPUTS, **settings))
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(arrays["color"])


def test_a_batch_that_exceeds_the_memory_limit_is_whole(gpu):
    cameras = Cameras.around(SCENE, "sphere:40", size=256)
    expected = Renderer(SCENE).render(cameras, OUTPUTS)
    limited = Renderer(SCENE, memory_limit=32 << 20)
    assert_same(limited.render(cameras, OUTPUTS), expected)
    arrays = limited.render(cameras, OUTPUTS, on_gpu=True)
    assert_same({name: array.numpy() for name, array in arrays.items()}, expected)


@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_libraries_take_and_give_arrays(gpu, name, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module, renderer = library(name), Renderer(SCENE)
    for output, array in renderer.render(CAMERAS, OUTPUTS, on_gpu=True).items():
        assert module.from_dlpack(array).tolist() == array.numpy().tolist(), output
    where = {"device": "cuda"} if name == "torch" else {}
    renderer.set_vertices(module.asarray(VERTICES, **where) / 2)
    renderer.set_poses(module.asarray(translation(z=1), **where))
    fresh = Renderer(Scene(Mesh(VERTICES / 2, FACES), translation(z=1)))
    assert_same(renderer.render(CAMERAS, OUTPUTS), fresh.render(CAMERAS, OUTPUTS))


def depth_at(distance, renderer=None):
    camera = Cameras.look_at((0, 0, distance), size=48)
    return (renderer or Renderer(SCENE)).render(camera, "depth", on_gpu=True)["depth"]


def test_pytorch_computes_with_signed_ids(torch):
    array = Renderer(SCENE).render(CAMERAS, "triangle", on_gpu=True, id_type="int32")["triangle"]
    ids, expected = torch.from_dlpack(array), array.numpy()
    table = torch.arange(len(FACES) + 1, device="cuda") * 2
    assert expected.dtype == np.int32 and expected.any()
    found = [ids > 0, ids - 1, table[ids]]
    for tensor, values in zip(found, [expected > 0, expected - 1, expected * 2], strict=True):
        np.testing.assert_array_equal(tensor.cpu().numpy(), values)


def test_a_copy_has_memory_of_its_own(torch, stream):
    renderer = Renderer(SCENE)
    # The second array's renderer is gone.
    for array in depth_at(3, renderer), depth_at(3):
        before, copy = array.numpy(), torch.from_dlpack(array, copy=True)
        np.testing.assert_array_equal(copy.cpu().numpy(), before)
        copy.fill_(7)
        torch.cuda.synchronize()
        np.testing.assert_array_equal(array.numpy(), before)
        assert before.max() == pytest.approx(3, rel=1e-4)
        assert torch.from_dlpack(array, copy=False).data_ptr() != copy.data_ptr()


def test_an_array_is_copied_to_the_host_on_request(torch):
    array = depth_at(3)
    for copy in np.from_dlpack(array, device="cpu"), torch.from_dlpack(array, device="cpu").numpy():
        np.testing.assert_array_equal(copy, array.numpy(), strict=True)
        assert copy.flags.writeable and copy.max() == pytest.approx(3, rel=1e-4)
    with pytest.raises(BufferError, match="only a copy"):
        np.from_dlpack(array, device="cpu", copy=False)
    with pytest.raises(BufferError, match="nowhere else"):
        array.__dlpack__(dl_device=(2, 5))


def test_the_cuda_array_interface_shares_every_type(torch):
    cupy, renderer = library("cupy"), Renderer(SCENE)
    arrays = renderer.render(CAMERAS, OUTPUTS, on_gpu=True, encoding="srgb8", id_type="int32")
    for array in arrays.values():
        shared, tensor = cupy.asarray(array), torch.as_tensor(array, device="cuda")
        np.testing.assert_array_equal(shared.get(), array.numpy(), strict=True)
        assert shared.data.ptr == tensor.data_ptr() == torch.from_dlpack(array).data_ptr()
    with cupy.cuda.Stream(non_blocking=True):
        held = [cupy.asarray(depth_at(distance, renderer)) for distance in (3, 4, 5)]
        assert [float(each.max()) for each in held] == pytest.approx([3, 4, 5], rel=1e-4)


@pytest.mark.parametrize("dropped", ["a tensor", "many tensors", "an orphan", "the renderer"])
def test_dropping_leaves_a_capture_whole(torch, stream, dropped):
    renderer, count = Renderer(SCENE), 40 if dropped == "many tensors" else 1
    tensors = [torch.from_dlpack(depth_at(3, renderer)) for _ in range(count)]
    if dropped == "an orphan":
        renderer = None
    counter, graph = torch.zeros((), device="cuda"), torch.cuda.CUDAGraph()
    counter += 0
    with torch.cuda.graph(graph):
        counter += 1
        tensors.clear()
        if dropped == "the renderer":
            renderer = None
        counter += 2
    graph.replay()
    graph.replay()
    assert counter.item() == 6
    assert depth_at(5, renderer).numpy().max() == pytest.approx(5, rel=1e-4)


def test_an_array_is_taken_during_a_capture(torch):
    array, graph = depth_at(3), torch.cuda.CUDAGraph()
    torch.from_dlpack(array).max()
    with torch.cuda.graph(graph):
        farthest = torch.from_dlpack(array).max()
    graph.replay()
    assert farthest.item() == pytest.approx(3, rel=1e-4)


def test_a_gpu_that_is_not_pytorchs_current_one(torch):
    if torch.cuda.device_count() < 2:
        lacking("second-gpu", "this machine has one")
    renderer = Renderer(SCENE, device=1)
    renderer.set_vertices(torch.tensor(VERTICES - (0, 0, 1), device="cuda:1"))
    renderer.set_poses(torch.tensor(translation(z=-1), device="cuda:1"))
    for copy in False, True:
        depth = torch.from_dlpack(depth_at(3, renderer), copy=copy)
        assert (depth.device.index, depth.max().item()) == (1, pytest.approx(5, rel=1e-4))
    del depth, renderer
    assert torch.cuda.current_device() == 0


def test_tensors_outlive_later_renders_and_their_renderer(torch):
    renderer, tensors = Renderer(SCENE), []
    for distance in range(1, 6):
        depth = renderer.render(Cameras.look_at((0, 0, distance)), "depth", on_gpu=True)["depth"]
        tensors.append(torch.from_dlpack(depth))
    del renderer, depth
    gc.collect()
    Renderer(SCENE).render(Cameras.look_at((0, 0, 9)), "depth", on_gpu=True)
    assert [tensor.max().item() for tensor in tensors] == pytest.approx([1, 2, 3, 4, 5], rel=1e-4)


def test_memory_is_not_reused_while_a_stream_still_reads_it(torch, stream):
    renderer, farthest = Renderer(SCENE), []
    for distance in range(1, 7):
        camera = Cameras.look_at((0, 0, distance))
        tensor = torch.from_dlpack(renderer.render(camera, "depth", on_gpu=True)["depth"])
        torch.cuda._sleep(CYCLES)
        farthest.append(tensor.max())
        del tensor
    assert torch.stack(farthest).tolist() == pytest.approx([1, 2, 3, 4, 5, 6], rel=1e-4)


def test_updates_wait_for_the_stream_that_makes_them(torch, stream):
    renderer = Renderer(SCENE)
    vertices, poses = torch.tensor(VERTICES).cuda(), torch.eye(4).cuda()
    for step in range(1, 4):
        torch.cuda._sleep(CYCLES)
        vertices[:, 2].fill_(-step)
        renderer.set_vertices(vertices)
        vertices[:, 2].fill_(99)
        torch.cuda._sleep(CYCLES)
        poses[2, 3].fill_(-10 * step)
        renderer.set_poses(poses)
        depth = renderer.render(CAMERAS[0], "depth")["depth"]
        assert depth.max() == pytest.approx(4 + 11 * step, rel=1e-4)


def test_any_layout_of_a_tensor_moves_geometry_out_of_its_box(torch):
    expected = Renderer(SCENE, backend="cpu").render(CAMERAS, ["triangle", "depth"])
    dense = torch.tensor(VERTICES).cuda()
    padded = torch.nn.functional.pad(dense, (1, 2))
    for vertices in dense, dense.double(), dense.T.contiguous().T, padded[:, 1:4], dense.cpu():
        renderer = Renderer(Scene(Mesh(VERTICES + 500, FACES)))
        assert not renderer.render(CAMERAS, "triangle")["triangle"].any()
        renderer.set_vertices(vertices)
        assert_same(renderer.render(CAMERAS, ["triangle", "depth"]), expected)


def test_mistakes_with_tensors(torch):
    renderer, vertices = Renderer(SCENE), torch.tensor(VERTICES).cuda()
    pose = torch.tensor(translation(1)).cuda()
    for mistake, kind, message in [
        (lambda: renderer.set_vertices(vertices.half()), TypeError, "not float16"),
        (lambda: renderer.set_vertices(vertices.T), ValueError, "shape"),
        (lambda: renderer.set_vertices(vertices[1:]), ValueError, "but 440"),
        (lambda: renderer.set_vertices(vertices.clone().requires_grad_()), BufferError, "detach"),
        (lambda: renderer.set_poses(pose.T), ValueError, "transposed"),
        (lambda: renderer.set_poses(pose * np.nan), ValueError, "not finite"),
        (lambda: Renderer(SCENE, backend="cpu").set_poses(pose), ValueError, "cpu back end"),
        (lambda: Scene(Mesh(vertices), pose), TypeError, "on the host"),
    ]:
        with pytest.raises(kind, match=message):
            mistake()
    assert_same(renderer.render(CAMERAS, OUTPUTS), Renderer(SCENE).render(CAMERAS, OUTPUTS))


def test_dropped_arrays_give_their_memory_back(torch):
    renderer, cameras, free = Renderer(SCENE), Cameras.around(SCENE, "orbit:4"), []
    for _ in range(2):
        for _ in range(100):
            arrays = renderer.render(cameras, OUTPUTS, on_gpu=True)
            torch.from_dlpack(arrays["color"]), arrays["depth"].__dlpack__()
        free.append(torch.cuda.mem_get_info()[0])
    assert free[0] - free[1] < 64 << 20


def test_a_shader_takes_uniforms(gpu):
    renderer = Renderer(SCENE)
    shader = Shader("""struct Uniforms { float red; };
        DEVICE float4 shade(Fragment& f) { return {f.uniforms.red, 0, 0, 1}; }""")
    for red in 0.25, 0.75:
        color = renderer.render(CAMERAS, shader=shader.with_uniforms(red=red))["color"]
        assert color[0, 24, 24].tolist() == [red, 0, 0, 1]
    with pytest.raises(ValueError, match="bad.cu.*oops"):
        broken = Shader("DEVICE float4 shade(Fragment& f) { return oops; }", name="bad.cu")
        renderer.render(CAMERAS, shader=broken)
