"""Memory that is shared or used again never shows through."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from conftest import assert_same

from rastrum import Cameras, Material, Mesh, Renderer, Scene, _results

VERTICES = np.float32([[-1, -1, 0], [1, -1, 0], [0, 1, 0]])
CAMERA = Cameras.look_at((0, 0, 4), size=16)
LARGE = [((1024, 1024), "float32")] * 2


def long_strip(count=50):
    vertices = np.random.default_rng(0).random((count + 2, 3), np.float32)
    return vertices, np.arange(count, dtype=np.int32)[:, None] + np.int32([0, 1, 2])


@pytest.mark.parametrize("count", [50, 400_000])
def test_a_mesh_outlives_its_arrays_and_its_scenes(count):
    vertices, faces = long_strip(count)
    given = vertices.copy(), faces.copy()
    mesh, other = Mesh(*given), Mesh(VERTICES, [[0, 1, 2]], material=Material((1, 0, 0)))
    for array in given:
        array[:] = 0
    kept = []
    for meshes in [mesh], [other, mesh], [mesh, mesh], [mesh], [other, mesh], [mesh]:
        kept.append((Scene(meshes), len(meshes) - 1))
        for scene, place in kept:
            assert np.array_equal(scene.vertices(place), vertices)
            assert np.array_equal(scene.faces(place), faces)
        del scene
        if len(meshes) == 2:
            kept.clear()


@pytest.mark.parametrize("count", [50, 400_000])
@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
def test_a_bad_index_is_named_wherever_it_is(count, dtype):
    vertices, faces = long_strip(count)
    for bad in [count + 2, 2**32 - 1 if dtype == np.uint32 else -7]:
        spoiled = faces.astype(dtype)
        spoiled[-1, -1] = bad
        with pytest.raises(ValueError, match=f"from 0 to {count + 1}, but one is {bad}$"):
            Mesh(vertices, spoiled)


def test_arrays_may_be_read_only_strided_or_big_endian():
    vertices, faces = long_strip()
    frozen = [np.broadcast_to(array, array.shape) for array in (vertices, faces)]
    turned = [np.asfortranarray(array) for array in (vertices, faces)]
    for arrays in frozen, turned, (vertices.astype(">f4"), faces.astype(">i4")):
        scene = Scene(Mesh(*arrays))
        assert np.array_equal(scene.vertices(), vertices) and np.array_equal(scene.faces(), faces)


@pytest.mark.parametrize("faces", [[[0, 1, 2]], [[0, 1]], None])
@pytest.mark.parametrize("parts", [{}, {"normals": "smooth", "uvs": VERTICES[:, :2]}])
def test_a_mesh_is_pickled_even_while_a_scene_shares_it(faces, parts):
    mesh = Mesh(VERTICES, faces, colors=np.eye(3), **parts)
    scenes = [Scene(mesh), Scene(pickle.loads(pickle.dumps(mesh)))]
    outputs = ["color", "uv", "normal", "triangle"]
    own, copied = (Renderer(scene, backend="cpu").render(CAMERA, outputs) for scene in scenes)
    assert own["triangle"].any()
    assert_same(copied, own)


def test_a_result_is_used_again_only_when_no_view_of_it_is_left(backend):
    renderer = Renderer(Scene(Mesh(VERTICES, [[0, 1, 2]])), backend=backend)

    def color(red):
        return renderer.render(CAMERA, size=512, background=(red, 0, 0))["color"]

    first = color(0.25)
    address, corner = first.ctypes.data, first[0, 0, :1]
    del first
    second = color(0.5)
    assert corner[0, 0] == 0.25 and second.flags.writeable and second.flags.c_contiguous
    del corner
    third = color(0.75)
    assert third.ctypes.data == address
    renderer = None
    assert (second[0, 0, 0, 0], third[0, 0, 0, 0]) == (0.5, 0.75)


def test_spare_results_are_bounded(monkeypatch):
    results = _results.Results()
    arrays = [results.empty(LARGE) for _ in range(3)]
    blocks = [weakref.ref(array.base._memory) for pair in arrays for array in pair]
    del arrays
    gc.collect()
    assert sum(block() is not None for block in blocks) == 2
    results.empty([((1,), "float32")])
    assert all(block() is None for block in blocks)
    monkeypatch.setattr(_results, "_MOST_BYTES", 6 << 20)
    assert [array.base is None for array in results.empty(LARGE)] == [False, True]
