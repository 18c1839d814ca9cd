"""Cameras put points where their conventions say."""

import json
import pickle

import numpy as np
import pytest
from conftest import assert_same, sheet

import rastrum
from rastrum import Cameras, Mesh, Renderer, Scene

SIZE = (64, 48)
K = np.array([[70, 0, 28.25], [0, 55, 26.5], [0, 0, 1]])
COS, SIN = np.cos(0.4), np.sin(0.4)
POSE = np.array([[COS, 0, SIN, 0.2], [0, 1, 0, -0.1], [-SIN, 0, COS, 4], [0, 0, 0, 1]])
VIEW = np.diag([1, -1, -1, 1]) @ POSE


def frustum(left, right, bottom, top, near, far):
    """The matrix of glFrustum's manual."""
    width, height, depth = right - left, top - bottom, far - near
    return np.array(
        [
            [2 * near / width, 0, (right + left) / width, 0],
            [0, 2 * near / height, (top + bottom) / height, 0],
            [0, 0, -(far + near) / depth, -2 * far * near / depth],
            [0, 0, -1, 0],
        ]
    )


def ortho(left, right, bottom, top, near, far):
    """The matrix of glOrtho's manual."""
    low, high = np.array([left, bottom, near]), np.array([right, top, far])
    matrix = np.diag([*(2 / (high - low) * (1, 1, -1)), 1])
    matrix[:3, 3] = -(high + low) / (high - low)
    return matrix


def seen(cameras):
    """The column and row of each covered pixel, the point that it shows, and its depth."""
    vertices, faces = sheet()
    outputs = ["triangle", "barycentric", "depth"]
    images = Renderer(Scene(Mesh(vertices, faces))).render(cameras, outputs)
    ids, weights, depth = (images[name][0] for name in outputs)
    rows, columns = np.nonzero(ids[..., 0])
    assert len(rows) > 100
    points = np.einsum(
        "pc,pca->pa", weights[rows, columns], vertices[faces[ids[rows, columns, 0] - 1]]
    )
    return np.c_[columns, rows], np.c_[points, np.ones(len(points))], depth[rows, columns, 0]


@pytest.mark.parametrize("distortion", [None, [-0.3, 0.1, 0.01, -0.02, 0.05, 0.1, 0.02, 0.03]])
def test_opencv(distortion):
    pixels, points, depth = seen(Cameras.from_opencv(K, POSE, SIZE, distortion=distortion))
    x, y, z, _ = POSE @ points.T
    k1, k2, p1, p2, k3, k4, k5, k6 = distortion or [0] * 8
    x, y = x / z, y / z
    r2 = x * x + y * y
    scale = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
    bent = [
        x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * scale + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        np.ones_like(x),
    ]
    np.testing.assert_allclose((K @ bent)[:2].T, pixels, atol=0.01)
    np.testing.assert_allclose(depth, z, rtol=1e-4)


@pytest.mark.parametrize(
    "projection", [frustum(-0.3, 0.5, -0.2, 0.25, 1, 4.1), ortho(-1.5, 2.5, -2, 1, 3.8, 4.2)]
)
def test_opengl(projection):
    cameras = Cameras.from_opengl(projection, VIEW, SIZE)
    pixels, points, _ = seen(cameras)
    clip = points @ (projection @ VIEW).T
    device = clip[:, :3] / clip[:, 3:]
    np.testing.assert_allclose((device[:, :2] * (1, -1) + 1) / 2 * SIZE - 0.5, pixels, atol=0.01)
    # The far plane cuts the sheet, whose depth changes by up to 0.14 from pixel to pixel.
    assert 0.86 < device[:, 2].max() < 1.001
    np.testing.assert_allclose(np.matmul(*cameras.to_opengl())[0], projection @ VIEW, atol=1e-12)


def test_conventions_convert_into_each_other():
    cameras = Cameras.from_opencv(K, [POSE, POSE], SIZE)
    for form in cameras, Cameras.from_opengl(*cameras.to_opengl(), SIZE):
        intrinsics, poses = form.to_opencv()
        np.testing.assert_allclose(intrinsics, [K, K])
        np.testing.assert_allclose(poses, [POSE, POSE])
    square = Cameras.look_at((0, 0, 1), fov=90, size=SIZE).to_opencv()[0][0]
    np.testing.assert_allclose(square, [[24, 0, 31.5], [0, 24, 23.5], [0, 0, 1]])


def test_a_file_equals_its_matrices(tmp_path):
    lens = {"K": K.tolist(), "D": [0.1, -0.05, 0.02, 0.01], "distortion_model": "fisheye"}
    views = [{"name": "left", "world_to_camera": POSE.tolist()}]
    (tmp_path / "c.json").write_text(json.dumps({**lens, "image_size": SIZE, "views": views}))
    loaded, renderer = rastrum.load_cameras(tmp_path / "c.json"), Renderer(Scene(Mesh(*sheet())))
    assert (loaded.names, loaded.size) == (("left",), SIZE)
    built = Cameras.from_opencv(K, POSE, SIZE, distortion=lens["D"], fisheye=True)
    assert_same(renderer.render(loaded, "triangle"), renderer.render(built, "triangle"))


def test_batches_are_sliced_joined_and_pickled():
    cameras = Cameras.look_at([(0, 0, z) for z in range(1, 5)])
    mixed = Cameras.concatenate([cameras[-1], cameras[:2], cameras[np.array([2, 0])]])
    distances = -pickle.loads(pickle.dumps(mixed)).to_opengl()[1][:, 2, 3]
    assert distances.tolist() == [4, 1, 2, 3, 1]
    assert Cameras.concatenate([cameras, Cameras.look_at((0, 0, 1), size=8)]).size is None


def test_a_file_without_a_size_has_square_pixels_at_any(tmp_path):
    path, pose = tmp_path / "transforms.json", np.linalg.inv(VIEW).tolist()
    images = []
    for stated in {}, {"w": 64, "h": 32}:
        frames = [{"transform_matrix": pose}]
        path.write_text(json.dumps({"camera_angle_x": 1, "frames": frames, **stated}))
        renderer, cameras = Renderer(Scene(Mesh(*sheet()))), rastrum.load_cameras(path)
        images.append(renderer.render(cameras, "triangle", size=(64, 32))["triangle"])
    assert images[0].any() and (images[0] == images[1]).all()
