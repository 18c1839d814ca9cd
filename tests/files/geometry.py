"""Boxes, and what a camera sees of them, worked out by casting rays."""

import base64
import json

import numpy as np

# Corner i has the sign of its bits 0, 1 and 2 along x, y and z.
SIGNS = np.array([[1 if corner >> axis & 1 else -1 for axis in range(3)] for corner in range(8)])
QUADS = [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
FACES = [face for a, b, c, d in QUADS for face in ((a, b, c), (a, c, d))]
# A ray that passes within this many pixels of an edge may fall on either side: corners are snapped.
SNAP = 1 / 100


def write_box(path, half, centre=(0, 0, 0)):
    """An ASCII PLY, as BOP's models are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ["ply", "format ascii 1.0", "element vertex 8"]
    lines += [f"property float {axis}" for axis in "xyz"]
    lines += ["element face 12", "property list uchar int vertex_indices", "end_header"]
    lines += [" ".join(map(str, corner)) for corner in SIGNS * half + centre]
    path.write_text("\n".join(lines + [f"3 {a} {b} {c}" for a, b, c in FACES]) + "\n")


def write_sliding_box(path, camera=False):
    """A glTF cube of side 2 that moves from x = 0 to x = 8 in 2 seconds, and may carry a camera."""
    arrays = [
        (SIGNS.astype("f4"), "VEC3", 5126),
        (np.ravel(FACES).astype("u4"), "SCALAR", 5125),
        (np.float32([0, 2]), "SCALAR", 5126),
        (np.float32([[0, 0, 0], [8, 0, 0]]), "VEC3", 5126),
    ]
    uri = "data:application/octet-stream;base64,"
    box = {"mesh": 0, "children": [1]} if camera else {"mesh": 0}
    root = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [box, {"camera": 0, "translation": [0, 0, 6]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "animations": [
            {
                "samplers": [{"input": 2, "output": 3}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }
        ],
        "accessors": [
            {"bufferView": index, "componentType": number, "type": kind, "count": len(values)}
            for index, (values, kind, number) in enumerate(arrays)
        ],
        "bufferViews": [{"buffer": n, "byteLength": it[0].nbytes} for n, it in enumerate(arrays)],
        "buffers": [
            {"uri": uri + base64.b64encode(values).decode(), "byteLength": values.nbytes}
            for values, _, _ in arrays
        ],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(root))


def write_sky(path, color):
    """Its left half has this colour, and its right half is dark."""
    path.parent.mkdir(exist_ok=True)
    row = bytes([*color, 130] * 2 + [*color, 126] * 2)
    path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + row * 2)


def nerf_camera(root, frame):
    """K and the 4×4 pose from the world, in OpenCV's conventions, of a frame of transforms.json."""
    lens = root | frame
    k = [[lens["fl_x"], 0, lens["cx"] - 0.5], [0, lens["fl_y"], lens["cy"] - 0.5], [0, 0, 1]]
    return np.array(k), np.diag([1, -1, -1, 1]) @ np.linalg.inv(frame["transform_matrix"])


def cast(k, camera_from_box, half, columns, rows):
    """The depth of a box at these pixels, which is infinite beside it, and its normal."""
    x, y = np.meshgrid(columns, rows)
    box_from_camera = np.linalg.inv(camera_from_box)
    rays = np.stack([x, y, np.ones_like(x)], axis=-1) @ np.linalg.inv(k).T
    rays, eye = rays @ box_from_camera[:3, :3].T, box_from_camera[:3, 3]
    with np.errstate(divide="ignore"):
        planes = np.stack([(-np.array(half) - eye) / rays, (np.array(half) - eye) / rays])
    enter, leave = planes.min(axis=0), planes.max(axis=0).min(axis=-1)
    depth = enter.max(axis=-1)
    normal = -np.sign(rays) * (enter == depth[..., None])
    return np.where((depth < leave) & (depth > 0), depth, np.inf), normal


def nudged(k, camera_from_box, half, columns, rows):
    """`cast` for four rays round each pixel's centre. Where they agree, snapping cannot matter."""
    steps = [(dx, dy) for dx in (-SNAP, SNAP) for dy in (-SNAP, SNAP)]
    casts = [cast(k, camera_from_box, half, columns + dx, rows + dy) for dx, dy in steps]
    return np.stack([depth for depth, _ in casts]), np.stack([normal for _, normal in casts])


def check_box(depth, k, camera_from_box, half, normal=None):
    """Holds a depth image, and any normals in the box's axes, to a lone box."""
    rows, columns = (np.arange(side, dtype=float) for side in depth.shape)
    depths, normals = nudged(k, camera_from_box, half, columns, rows)
    inside, outside = np.isfinite(depths).all(axis=0), np.isinf(depths).all(axis=0)
    assert inside.any() and outside.any() and (inside | outside).mean() > 0.98
    assert not depth[outside].any()
    inside &= (normals == normals[0]).all(axis=(0, -1))
    least, most = depths.min(axis=0)[inside], depths.max(axis=0)[inside]
    assert ((depth[inside] > least * (1 - 1e-5)) & (depth[inside] < most * (1 + 1e-5))).all()
    if normal is not None:
        np.testing.assert_allclose(normal[inside], normals[0][inside], atol=1e-4)


def moved(offset):
    pose = np.eye(4)
    pose[:3, 3] = offset
    return pose
