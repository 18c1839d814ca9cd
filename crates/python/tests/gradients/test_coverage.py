"""Which triangle each pixel gets."""

import numpy as np
import oracles
import pytest
from conftest import sheet
from support import CONTEXT, dr, everywhere, floats, ints, numpy, on, soup, torch

QUAD = np.array([[-1, -1, 0, 1], [1, -1, 0, 1], [1, 1, 0, 1], [-1, 1, 0, 1]], np.float32)


def triangles_of(pos, tri, size, ranges=None):
    ranges = None if ranges is None else ints(ranges).cpu()
    return numpy(
        dr.triangle_indices(dr.rasterize(CONTEXT, floats(pos), ints(tri), size, ranges)[0])
    )


def layers_of(pos, tri, size, count):
    with dr.DepthPeeler(CONTEXT, floats(pos), ints(tri), size) as peeler:
        return [
            numpy(dr.triangle_indices(peeler.rasterize_next_layer()[0]))[0] for _ in range(count)
        ]


@everywhere
@pytest.mark.parametrize(("count", "reach"), [(150, 0.03), (40, 0.3), (8, 2), (12, "clipped")])
def test_layers_equal_those_of_rays(count, reach):
    rng, size = np.random.default_rng(count), (131, 150)
    pos, tri = soup(rng, count, 1 if reach == "clipped" else reach)
    if reach == "clipped":
        pos[0, ::3] = rng.normal(size=(count, 4)) * (300, 1, 2, 1)
    depths, weights = oracles.cast_rays(pos[0], tri, *size)
    order = np.argsort(depths, 0)[:2]
    nearest = np.where(np.take_along_axis(depths, order, 0) < np.inf, order, -1)
    # Snapping may decide otherwise within 1/256 pixel of an edge.
    differs = np.array(layers_of(pos, tri, size, 2)) != nearest
    assert differs.sum() < 0.01 * (nearest >= 0).sum() and (nearest[1] >= 0).any()

    rast = numpy(dr.rasterize(CONTEXT, floats(pos), ints(tri), size)[0])[0]
    y, x = np.nonzero(~differs[0] & (nearest[0] >= 0))
    np.testing.assert_allclose(rast[y, x, :2], weights[nearest[0, y, x], y, x, :2], atol=2e-3)
    np.testing.assert_allclose(rast[y, x, 2], depths[nearest[0, y, x], y, x], atol=1e-3)
    assert not rast[rast[..., 3] == 0].any()


@everywhere
@pytest.mark.parametrize("side", [1, 4, 32])
def test_shared_edges_cover_each_centre_once(side):
    """The vertices are on centres. Each triangle has its own depth, so a second layer would show."""
    vertices, faces = sheet(side)
    corners = vertices[faces] * 32 / 31
    corners[..., 2] = np.linspace(-0.9, 0.9, len(faces))[:, None]
    pos = np.pad(corners.reshape(1, -1, 3), [(0, 0), (0, 0), (0, 1)], constant_values=1)
    first, second = layers_of(pos, np.arange(faces.size).reshape(-1, 3), (31, 31), 2)
    assert (first >= 0).all() and (second < 0).all()


@everywhere
def test_coincident_triangles_show_once_as_the_last():
    pos, _ = soup(np.random.default_rng(5), 1, 1)
    first, second = layers_of(pos, [[0, 1, 2], [2, 1, 0], [1, 2, 0]], (40, 40), 2)
    assert set(first.ravel()) == {-1, 2} and (second < 0).all()


@everywhere
@pytest.mark.parametrize(("z", "drawn"), [(-1.001, False), (-1, True), (1, True), (1.001, False)])
def test_the_near_and_far_planes_are_drawn(z, drawn):
    found = triangles_of([(QUAD + (0, 0, z, 0)) * 3], [[0, 1, 2], [0, 2, 3]], (5, 7))
    assert ((found >= 0) == drawn).all()


@everywhere
def test_depths_near_zero_keep_their_order():
    pos = np.concatenate([QUAD + (0, 0, z, 0) for z in (-1e-20, 0, 1e-20)])
    layers = layers_of([pos], np.array([0, 1, 2]) + [[0], [4], [8]], (2, 2), 3)
    assert [layer[0, 1] for layer in layers] == [0, 1, 2]


@everywhere
def test_ranges_equal_separate_draws():
    rng = np.random.default_rng(6)
    pos, tri = soup(rng, 20, 0.7)
    # More than one launch holds. Some are empty, and some go past the end.
    ranges = rng.integers(0, [22, 8], (300, 2))
    found = triangles_of(pos[0], tri, (6, 5), ranges)
    for view in [*range(20), *range(250, 262), 299]:
        first, count = ranges[view]
        alone = triangles_of(pos, tri[first : first + count], (6, 5))[0]
        np.testing.assert_array_equal(found[view], np.where(alone < 0, -1, alone + first))


@on("cpu", "cuda")
def test_views_that_take_several_launches():
    pos, tri = soup(np.random.default_rng(7), 5, 0.7, views=5)
    padded = np.pad(tri, [(0, 3_000_000), (0, 0)], constant_values=-1)
    found = triangles_of(pos, padded, (9, 9))
    np.testing.assert_array_equal(found, triangles_of(pos, tri, (9, 9)))
    assert (found.max((1, 2)) >= 0).all()


@on("cpu", "cuda")
@pytest.mark.parametrize("mode", ["instanced", "range"])
def test_more_than_2_to_the_24_triangles(mode):
    """One small triangle on each pixel, among many of no area. A GPU takes 100 million."""
    count = 100_000_000 if torch.get_default_device().type == "cuda" else 2**24 + 10
    rows = [0, 2**23 - 1, 2**23, 2**24 - 1, 2**24, 2**24 + 1, count - 2, count - 1]
    corners = [
        [(x + dx) / 4 - 1, y, 0, 1] for x in range(8) for dx, y in [(0, -1), (1, -1), (0.5, 2)]
    ]
    few, many = ints(np.arange(24).reshape(8, 3)), torch.zeros(count, 3, dtype=torch.int32)
    many[rows] = few

    def results(tri):
        pos, attr = floats(corners).requires_grad_(), torch.arange(24.0)[:, None].requires_grad_()
        ranges = ints([[0, len(tri)]] * 2).cpu()
        given = pos if mode == "range" else pos.expand(2, -1, -1)
        rast, _ = dr.rasterize(CONTEXT, given, tri, (2, 16), ranges)
        color, _ = dr.interpolate(attr, rast, tri)
        image = dr.edge_gradients(dr.antialias(color, rast, given, tri), rast, given, tri)
        return rast, image, *torch.autograd.grad(image.square().sum(), (pos, attr))

    (rast, *found), (plain, *expected) = results(many), results(few)
    assert torch.equal(
        dr.triangle_indices(rast), torch.tensor([*rows, -1])[dr.triangle_indices(plain)]
    )
    assert rast[0, 0, 6, 3].item() == 2**24 and len(rast[..., 3].unique()) == 9
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-2)
