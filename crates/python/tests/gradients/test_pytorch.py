"""Repeatable bits, tracing, autocast, streams and CUDA graphs."""

import subprocess
import sys

import pytest
from support import (
    CONTEXT,
    assert_near,
    dr,
    everywhere,
    on,
    step,
    step_inputs,
    torch,
    with_gradients,
)
from torch.utils._python_dispatch import TorchDispatchMode

from rastrum.torch import _operator


@pytest.fixture
def deterministic():
    """PyTorch then also fills new tensors with NaN, so anything left unwritten shows."""
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@everywhere
def test_deterministic_gradients_repeat(request, monkeypatch):
    inputs, size = step_inputs(), (24, 32) if _operator.emulator_seed else (200, 300)
    usual = with_gradients(step, *inputs, size=size)
    request.getfixturevalue("deterministic")
    first = with_gradients(step, *inputs, size=size)
    assert_near(first, usual)
    for seed in range(2, 5):
        monkeypatch.setattr(_operator, "emulator_seed", _operator.emulator_seed and seed)
        assert all(map(torch.equal, with_gradients(step, *inputs, size=size), first))


@everywhere
def test_each_deterministic_sum_has_its_own_scale(deterministic):
    terms = torch.tensor([1e30, -3e-30, 1e-41, float("inf"), float("nan"), 0, 1])
    tex = torch.zeros(1, 1, 7, 1, requires_grad=True)
    uv = torch.stack([(torch.arange(7) + 0.5) / 7] * 2, -1).expand(1, 64, 7, 2)
    dr.texture(tex, uv, filter_mode="nearest").backward(terms[:, None].expand(1, 64, 7, 1))
    expected = torch.where(terms.isfinite(), 64 * terms, torch.nan)
    torch.testing.assert_close(tex.grad.flatten(), expected, rtol=0, atol=0, equal_nan=True)


@on("cpu", "cuda")
def test_compile():
    inputs = step_inputs()
    # On the CPU, the default back end would spend most of a minute on PyTorch's own operators.
    backend = "inductor" if inputs[0].is_cuda else "aot_eager"
    compiled = torch.compile(step, fullgraph=True, backend=backend)
    assert_near(with_gradients(compiled, *inputs), with_gradients(step, *inputs))
    # Other sizes make it trace again, with symbols for them.
    inputs = step_inputs(count=30)
    assert_near(*(with_gradients(it, *inputs, size=(20, 28)) for it in (compiled, step)))


@on("cpu")
def test_compile_with_ranges_and_peeling():
    def behind(pos, tri, uv, tex):
        with dr.DepthPeeler(CONTEXT, pos[0], tri, (24, 32), ranges) as peeler:
            peeler.rasterize_next_layer()
            rast, _ = peeler.rasterize_next_layer()
        return dr.texture(tex, dr.interpolate(uv, rast, tri)[0]) + dr.depth(rast, pos[0], tri)

    ranges, inputs = torch.tensor([[0, 30], [10, 30]], dtype=torch.int32), step_inputs()
    compiled = torch.compile(behind, fullgraph=True, backend="aot_eager")
    assert_near(with_gradients(compiled, *inputs), with_gradients(behind, *inputs))


@on("cpu")
def test_second_derivatives_are_refused():
    pos, tri, uv, _ = step_inputs()
    rast, _ = dr.rasterize(CONTEXT, pos.requires_grad_(), tri, (8, 8))
    loss = dr.interpolate(uv, rast, tri)[0].square().sum()
    with pytest.raises(RuntimeError, match="differentiate twice"):
        torch.autograd.grad(loss, pos, create_graph=True)[0].sum().backward()


@on("cpu")
def test_operators_are_registered_rightly():
    calls = {}

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if function.namespace == "rastrum":
                calls[function] = [it.detach() if torch.is_tensor(it) else it for it in args]
            return function(*args, **kwargs or {})

    with Recorder():
        with_gradients(step, *step_inputs())
    assert len(calls) == 11
    for function, args in calls.items():
        torch.library.opcheck(function, args, test_utils=("test_schema", "test_faketensor"))


@on("cpu", "cuda")
def test_autocast_widens_its_floats():
    pos, tri, uv, tex = step_inputs()
    narrow = [it.bfloat16().requires_grad_() for it in (pos, uv, tex)]
    with torch.autocast(pos.device.type, torch.bfloat16):
        image = step(narrow[0], tri, *narrow[1:])
    assert torch.equal(image, step(narrow[0].float(), tri, narrow[1].float(), narrow[2].float()))
    assert all(it.any() for it in torch.autograd.grad(image.sum(), narrow))


@everywhere
def test_any_strides_and_alignment():
    def shifted(tensor):
        return torch.cat([tensor.flatten()[:1], tensor.flatten()])[1:].view(tensor.shape)

    inputs = step_inputs()
    for change in (shifted, lambda it: it.mT.contiguous().mT):
        assert_near(with_gradients(step, *map(change, inputs)), with_gradients(step, *inputs))


@on("cpu", "cuda")
def test_rast_can_be_edited_in_place():
    pos, tri, uv, _ = step_inputs()
    rast, _ = dr.rasterize(CONTEXT, pos.requires_grad_(), tri, (24, 32))
    expected = torch.autograd.grad(
        dr.interpolate(uv, rast, tri)[0][0].sum(), pos, retain_graph=True
    )
    rast[1] = 0
    assert_near(torch.autograd.grad(dr.interpolate(uv, rast, tri)[0].sum(), pos), expected)


@on("cuda")
def test_a_step_runs_on_the_current_stream_without_waiting():
    pos, *others = step_inputs()
    expected, late = with_gradients(step, pos, *others), torch.zeros_like(pos)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        with_gradients(step, pos, *others)
        torch.cuda.synchronize()
        torch.cuda._sleep(2_000_000_000)
        found = with_gradients(step, late.copy_(pos), *others)
        assert not stream.query()
    stream.synchronize()
    assert_near(found, expected)


@on("cuda")
@pytest.mark.parametrize("repeatable", [False, True])
def test_a_step_replays_as_a_cuda_graph(repeatable, request):
    if repeatable:
        request.getfixturevalue("deterministic")
    inputs, graph = step_inputs(), torch.cuda.CUDAGraph()
    with_gradients(step, *inputs)
    with torch.cuda.graph(graph):
        found = with_gradients(step, *inputs)
    for reach in (0.1, 3):
        inputs[0].copy_(step_inputs(reach=reach)[0])
        graph.replay()
        assert_near(found, with_gradients(step, *inputs))


def test_standing_in_for_nvdiffrast():
    script = """
import importlib.util, sys, rastrum
assert "torch" not in sys.modules
import rastrum.torch
assert "nvdiffrast" not in sys.modules
rastrum.torch.replace_nvdiffrast()
import nvdiffrast.torch as dr
from nvdiffrast.torch import rasterize
assert dr is rastrum.torch and rasterize is dr.rasterize and importlib.util.find_spec("nvdiffrast")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
