"""edge_gradients against finite differences of exact coverage, in f64."""

import numpy as np
import oracles
import pytest
from conftest import sheet
from support import CONTEXT, dr, everywhere, floats, ints, numpy, on, torch

SIZE = 32
ROWS, COLUMNS = np.indices((SIZE, SIZE))
WEIGHTS = np.cos(0.17 * ROWS + 0.11 * COLUMNS + 1) + 0.3
FRONT = np.array([[-0.8, -0.6, -0.4, 1], [1.05, -1.2, 0.6, 1.5], [0.2, 1.6, 0.1, 2]])
BACKDROP = np.array([[-3, -3, 0, 1], [6, -3, 0, 1], [-3, 6, 0, 1]])


def found_gradient(leaf, pos, tri, shades):
    rast, _ = dr.rasterize(CONTEXT, pos[None], ints(tri), (SIZE, SIZE))
    color = floats([0, *shades])[dr.triangle_indices(rast) + 1][..., None]
    image = dr.edge_gradients(color, rast, pos[None], ints(tri))
    assert torch.equal(image, color)
    return numpy(torch.autograd.grad((image[0, ..., 0] * floats(WEIGHTS)).sum(), leaf)[0])


def error_of(found, polygon_of, pos):
    def loss(moved):
        return (oracles.coverage(polygon_of(moved), SIZE) * WEIGHTS).sum()

    steps = 1e-6 * np.eye(pos.size).reshape(-1, *pos.shape)
    true = np.array([loss(pos + step) - loss(pos - step) for step in steps]) / 2e-6
    return np.linalg.norm(found.ravel() - true) / np.linalg.norm(true)


def outline(pos):
    return list(pos[:, :2] / pos[:, 3:])


@everywhere
@pytest.mark.parametrize("behind", ["nothing", "a backdrop"])
def test_a_triangle(behind):
    pos = floats([*FRONT, *BACKDROP + (0, 0, 0.9, 0)]).requires_grad_()
    tri = [[0, 1, 2], [3, 4, 5]][: 1 if behind == "nothing" else 2]
    found = found_gradient(pos, pos, tri, [1, 0])
    assert error_of(found[:3], outline, FRONT) < 0.06 and not found[3:].any()


@on("cpu", "cuda")
@pytest.mark.parametrize("side", [1, 20, 300])
def test_triangles_of_any_size_give_the_same(side):
    """At 300, one triangle in 400 covers a centre."""
    corners = np.array([*FRONT, FRONT[0] + FRONT[2] - FRONT[1]])
    corners[:, :2] = corners[:, 3:] * [[-0.7, -0.5], [0.6, -0.8], [0.75, 0.6], [-0.5, 0.8]]
    vertices, faces = sheet(side)
    s, t = (vertices[:, :2].T + 1) / 2
    blend = floats(np.stack([(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t], 1))
    leaf = floats(corners).requires_grad_()
    found = found_gradient(leaf, blend @ leaf, faces, np.ones(len(faces)))
    assert error_of(found, outline, corners) < 0.06


@everywhere
def test_an_intersection_moves_with_both_triangles():
    def visible(pos):
        planes = [np.linalg.solve(it[:, [0, 1, 3]], it[:, 2]) for it in (pos[:3], pos[3:])]
        return oracles.cut(outline(pos[:3]), planes[1] - planes[0])

    given = np.array([*FRONT, *BACKDROP])
    pos = floats(given).requires_grad_()
    found = found_gradient(pos, pos, [[0, 1, 2], [3, 4, 5]], [1, 0])
    assert error_of(found, visible, given) < 0.06 and found[:, 2].all()


@everywhere
def test_a_vertex_behind_the_eye():
    given = np.array([[-0.5, 0.3, 0, 1], [0.6, 0.5, 0, 1], [0.1, -3, -1.2, -0.5]])

    def visible(pos):
        return outline(np.array([pos[0], pos[1], *(0.6 * pos[k] + 0.4 * pos[2] for k in (1, 0))]))

    pos = floats(given).requires_grad_()
    assert error_of(found_gradient(pos, pos, [[0, 1, 2]], [1]), visible, given) < 0.06


@everywhere
def test_edges_within_a_surface_add_nothing():
    vertices, faces = sheet(40)
    pos = floats(
        np.c_[1.3 * vertices[:, :2] + 0.013, 0.3 * np.sin(5 * vertices[:, 0]), vertices[:, 2] + 1]
    )
    shades = np.random.default_rng(0).random(len(faces))
    assert not found_gradient(pos.requires_grad_(), pos, faces, shades).any()
