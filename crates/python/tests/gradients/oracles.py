"""The operators of docs/reference/gradients.md in f64, a pixel at a time, with no gradients."""

import itertools

import numpy as np

# Each face's outward axis and those of its columns and rows, from OpenGL's table.
CUBE = np.array(
    [
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
        [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
        [[0, 0, 1], [1, 0, 0], [0, -1, 0]],
        [[0, 0, -1], [-1, 0, 0], [0, -1, 0]],
    ]
)


def cast_rays(pos, tri, height, width):
    """For each triangle and pixel: its depth or infinity, and its weights."""
    y, x = np.meshgrid(*((2 * np.arange(n) + 1) / n - 1 for n in (height, width)), indexing="ij")
    corners = np.float64(pos)[tri]
    rays = np.stack([x, y, np.ones_like(x)], -1)
    over_w = np.einsum("hwc,tck->thwk", rays, np.linalg.inv(corners[..., [0, 1, 3]]))
    depth = np.einsum("thwk,tk->thw", over_w, corners[..., 2])
    hit = (over_w >= 0).all(-1) & (np.abs(depth) <= 1)
    return np.where(hit, depth, np.inf), over_w / over_w.sum(-1, keepdims=True)


def barycentrics(pos, tri, triangles):
    """u and v and their derivatives, given the triangle of each pixel."""
    uv, uv_db = np.zeros((*triangles.shape, 2)), np.zeros((*triangles.shape, 4))
    height, width = triangles.shape[1:]
    for view, y, x in np.argwhere(triangles >= 0):
        inverse = np.linalg.inv(pos[view, tri[triangles[view, y, x]]][:, [0, 1, 3]])
        over_w = np.array([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1, 1]) @ inverse
        slopes = inverse[:2] * [[2 / width], [2 / height]]
        uv[view, y, x] = weights = over_w[:2] / over_w.sum()
        uv_db[view, y, x] = (
            slopes[:, :2] - slopes.sum(1)[:, None] * weights
        ).T.ravel() / over_w.sum()
    return uv, uv_db


def interpolate(attr, uv, uv_db, tri, triangles, listed):
    attr = np.broadcast_to(attr, (len(triangles), *attr.shape[-2:]))
    corners = attr[np.arange(len(attr))[:, None, None, None], tri[triangles]]
    corners = corners * (triangles >= 0)[..., None, None]
    sides = corners[..., :2, :] - corners[..., 2:, :]
    derivatives = np.einsum("...kc,...kd->...cd", sides[..., listed], uv_db.reshape(*uv.shape, 2))
    out = corners[..., 2, :] + np.einsum("...kc,...k->...c", sides, uv)
    return out, derivatives.reshape(*triangles.shape, -1)


def pyramid(tex):
    levels = [tex]
    while max((last := levels[-1]).shape[-3:-1]) > 1:
        *layers, height, width, channels = last.shape
        halves = max(height // 2, 1), min(height, 2), max(width // 2, 1), min(width, 2)
        levels.append(last.reshape(*layers, *halves, channels).mean((-2, -4)))
    return levels


def on_cube(direction):
    face = np.argmax(CUBE[:, 0] @ direction)
    distance, *across = CUBE[face] @ direction
    return face, (np.array(across) / distance + 1) / 2


def texel(level, face, x, y, boundary):
    """It is None past the corner of a cube."""
    height, width = level.shape[-3:-1]
    passed = (x not in range(width)) + (y not in range(height))
    if boundary == "cube":
        if passed == 2:
            return None
        centre = np.array([1, (2 * x + 1) / width - 1, (2 * y + 1) / width - 1])
        face, place = on_cube(centre @ CUBE[face])
        return level[face, int(place[1] * width), int(place[0] * width)]
    if boundary == "clamp":
        return level[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]
    return level[y % height, x % width] * (boundary == "wrap" or not passed)


def bilinear(level, face, place, boundary):
    (x, y), (fx, fy) = np.divmod(place * level.shape[-2:-4:-1] - 0.5, 1)
    taps = [
        texel(level, face, int(x) + dx, int(y) + dy, boundary) for dy in (0, 1) for dx in (0, 1)
    ]
    mean = np.mean([tap for tap in taps if tap is not None], 0)
    weights = np.outer([1 - fy, fy], [1 - fx, fx]).ravel()
    return weights @ np.array([mean if tap is None else tap for tap in taps])


def sample(levels, uv, uv_da, bias, filter_mode, boundary):
    face, place, jacobian = 0, uv, uv_da.reshape(-1, 2)
    if boundary == "cube":
        face, place = on_cube(uv)
        turned, distance = CUBE[face] @ jacobian, CUBE[face, 0] @ uv
        jacobian = (turned[1:] - np.outer(2 * place - 1, turned[0])) / (2 * distance)
    size = np.array(levels[0].shape[-2:-4:-1])
    if filter_mode == "nearest":
        return texel(levels[0], face, *np.floor(place * size).astype(int), boundary)
    level = np.log2(np.linalg.norm(jacobian * size[:, None], 2)) + bias
    finer, fraction = divmod(np.clip(level, 0, len(levels) - 1) * ("mipmap" in filter_mode), 1)
    near = [bilinear(it, face, place, boundary) for it in levels[int(finer) :][:2]]
    return near[0] + (near[-1] - near[0]) * fraction * filter_mode.endswith("linear")


def texture(levels, uv, uv_da, bias, *modes):
    out = np.zeros((*bias.shape, levels[0].shape[-1]))
    for at in np.ndindex(bias.shape):
        own = [level[at[0] % len(level)] for level in levels]
        out[at] = sample(own, uv[at], uv_da[at], bias[at], *modes)
    return out


def antialias(color, pos, tri, triangles, depth):
    """For triangles that share no edge, and lie before the eye."""
    out, size = color.copy(), np.array(triangles.shape[:0:-1])
    screen = (pos[..., :2] / pos[..., 3:] + 1) / 2 * size - 0.5
    depth = np.where(triangles >= 0, depth, np.inf)
    for (view, y, x), axis in itertools.product(np.ndindex(triangles.shape), (0, 1)):
        pair = [(view, y, x), (view, y + axis, x + 1 - axis)]
        if (x, y)[axis] + 1 == size[axis] or triangles[pair[0]] == triangles[pair[1]]:
            continue
        near, far = sorted(pair, key=lambda at: depth[at])
        corners = screen[view, tri[triangles[near]]] - near[:0:-1]
        points = corners[:, [axis, 1 - axis]] * (1 if near < far else -1, 1)
        edges = [(a, b - a) for a, b in itertools.combinations(points, 2) if a[1] * b[1] < 0]
        t, slope = max(((a[0] - a[1] * d[0] / d[1], d[0] / d[1]) for a, d in edges), default=(9, 0))
        if abs(slope) <= 1 and -1 / 16 < t < 17 / 16:
            out[far if t > 0.5 else near] += (np.clip(t, 0, 1) - 0.5) * (color[near] - color[far])
    return out


def cut(polygon, line):
    """The part of a polygon in which `line` · (x, y, 1) is positive."""
    kept = []
    for a, b in zip(polygon, [*polygon[1:], *polygon[:1]], strict=True):
        at_a, at_b = line[:2] @ a + line[2], line[:2] @ b + line[2]
        kept += [a] * int(at_a > 0)
        if (at_a > 0) != (at_b > 0):
            kept.append(a + (b - a) * at_a / (at_a - at_b))
    return kept


def coverage(polygon, size):
    """The exact share of each pixel that a convex polygon in device coordinates covers."""
    shares, polygon = np.zeros((size, size)), [(point + 1) / 2 * size for point in polygon]
    for y in range(size):
        row = cut(cut(polygon, np.array([0, 1, -y])), np.array([0, -1, y + 1]))
        for x in range(size if row else 0):
            if part := cut(cut(row, np.array([1, 0, -x])), np.array([-1, 0, x + 1])):
                xs, ys = (np.array(part) - (x, y)).T
                shares[y, x] = abs(xs @ np.roll(ys, 1) - ys @ np.roll(xs, 1)) / 2
    return shares
