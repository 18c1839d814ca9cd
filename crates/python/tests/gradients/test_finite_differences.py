"""Each operator equals its f64 oracle, and its gradients equal the oracle's finite differences."""

import numpy as np
import oracles
import pytest
from support import CONTEXT, dr, everywhere, floats, ints, numpy, soup, torch

SIZE = (11, 14)


def check(operator, oracle, inputs, tolerance=1e-3):
    """Both take `inputs` and return a sequence. Each input is moved in two random directions."""
    rng = np.random.default_rng(0)
    tensors = [floats(it).requires_grad_() for it in inputs]
    exact = [np.float64(numpy(it)) for it in tensors]
    found, expected = operator(*tensors), oracle(*exact)
    for one, right in zip(found, expected, strict=True):
        assert np.linalg.norm(numpy(one) - right) < 1e-4 * np.linalg.norm(right)

    weights = [rng.normal(size=it.shape) for it in expected]
    loss = sum((it * floats(weight)).sum() for it, weight in zip(found, weights, strict=True))
    for place, grad in enumerate(torch.autograd.grad(loss, tensors, materialize_grads=True)):
        for direction in rng.normal(size=(2, *grad.shape)):
            losses = []
            for step in (1e-7, -1e-7):
                moved = oracle(*exact[:place], exact[place] + step * direction, *exact[place + 1 :])
                losses.append(sum(map(np.vdot, moved, weights)))
            miss = np.vdot(numpy(grad), direction) - (losses[0] - losses[1]) / 2e-7
            assert abs(miss) <= tolerance * np.linalg.norm(numpy(grad)) + 1e-6, f"input {place}"


def drawn(seed):
    rng = np.random.default_rng(seed)
    pos, tri = soup(rng, 6, 0.8, views=2)
    rast, rast_db = dr.rasterize(CONTEXT, floats(pos), ints(tri), SIZE)
    return rng, pos, tri, rast, rast_db, numpy(dr.triangle_indices(rast))


@everywhere
def test_rasterize():
    _, pos, tri, _, _, triangles = drawn(0)
    # Snapping covers a few centres just outside, whose weights are clamped.
    uv, _ = oracles.barycentrics(np.float64(pos), tri, triangles)
    inside = (uv > 0).all(-1) & (uv.sum(-1) < 1)

    def operator(pos):
        rast, rast_db = dr.rasterize(CONTEXT, pos, ints(tri), SIZE)
        return [it * floats(inside[..., None]) for it in (rast[..., :2], rast_db)]

    check(
        operator, lambda pos: oracles.barycentrics(pos, tri, np.where(inside, triangles, -1)), [pos]
    )


@everywhere
@pytest.mark.parametrize("shape", [(2, 18, 1), (1, 18, 3), (18, 4), (2, 18, 7)], ids=str)
@pytest.mark.parametrize("diff_attrs", ["all", [-1, 0, -1]], ids=str)
def test_interpolate(shape, diff_attrs):
    rng, _, tri, rast, rast_db, triangles = drawn(1)
    listed = slice(None) if diff_attrs == "all" else diff_attrs

    def operator(attr, uv, uv_db):
        whole = torch.cat([uv, rast[..., 2:]], -1)
        return dr.interpolate(attr, whole, ints(tri), uv_db, diff_attrs)

    inputs = rng.normal(size=shape), numpy(rast[..., :2]), numpy(rast_db)
    check(operator, lambda *it: oracles.interpolate(*it, tri, triangles, listed), inputs)


@everywhere
@pytest.mark.parametrize("boundary", ["wrap", "clamp", "zero", "cube"])
@pytest.mark.parametrize(
    "mode", ["nearest", "linear", "linear-mipmap-nearest", "linear-mipmap-linear", "own levels"]
)
def test_texture(mode, boundary):
    rng, size = np.random.default_rng(2), (2, 3, 7)
    tex = rng.random((2, 6, 4, 4, 2) if boundary == "cube" else (1, 4, 16, 5))
    uv = (
        rng.uniform(-1, 1, (*size, 3)) if boundary == "cube" else rng.uniform(-0.3, 1.3, (*size, 2))
    )
    # Neighbours in one texel, as under magnification.
    uv[0, 0] = uv[0, 0, 0] + rng.normal(0, 0.01, uv.shape[2:])
    lookups = uv, rng.normal(0, 0.2, (*size, 2 * uv.shape[-1])), rng.normal(size=size)
    own = [rng.random(it.shape) for it in oracles.pyramid(tex)[1:3] if mode == "own levels"]
    modes = "linear-mipmap-linear" if own else mode, boundary

    def oracle(tex, uv, uv_da, bias, *mip):
        levels = [tex, *mip] if mip else oracles.pyramid(tex)
        return [oracles.texture(levels, uv, uv_da, bias, *modes)]

    def operator(tex, uv, uv_da, bias, *mip):
        return [dr.texture(tex, uv, uv_da, bias, mip or None, *modes)]

    check(operator, oracle, [tex, *lookups, *own])


@everywhere
def test_antialias():
    rng, pos, tri, rast, _, triangles = drawn(3)
    check(
        lambda color, pos: [dr.antialias(color, rast, pos, ints(tri))],
        lambda color, pos: [oracles.antialias(color, pos, tri, triangles, numpy(rast[..., 2]))],
        [rng.random((2, *SIZE, 5)), pos],
    )


@everywhere
@pytest.mark.parametrize("linear", [False, True])
def test_depth(linear):
    _, pos, tri, _, _, triangles = drawn(4)

    def operator(pos):
        return [dr.depth(dr.rasterize(CONTEXT, pos, ints(tri), SIZE)[0], pos, ints(tri), linear)]

    def oracle(pos):
        at = oracles.interpolate(
            pos, *oracles.barycentrics(pos, tri, triangles), tri, triangles, [0]
        )
        z, w = at[0][..., 2:3], at[0][..., 3:]
        return [w if linear else z / np.where(w == 0, 1, w)]

    check(operator, oracle, [pos])
