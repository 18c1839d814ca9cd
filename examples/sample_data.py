"""Writes the models and skies that the guide uses into the current folder.

A file that is already there is left as it is.
"""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

import rastrum

Floats = NDArray[np.float64]
Part = tuple[Floats, NDArray[np.int64]]  # vertices, and four-cornered faces

SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def box(half: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Part:
    return SIGNS * np.array(half) + np.array(centre), np.array(SIDES)


def turned(radii: Floats, heights: Floats, closed: bool = False, steps: int = 96) -> Part:
    """The surface that an outline sweeps about the y axis."""
    angles = np.arange(steps) * 2 * np.pi / steps
    x, z = np.outer(radii, np.sin(angles)), np.outer(radii, np.cos(angles))
    vertices = np.stack([x, heights[:, None] + 0 * x, z], -1).reshape(-1, 3)
    row, column = np.mgrid[: len(radii) - (not closed), :steps]
    corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
    faces = [(row + up) % len(radii) * steps + (column + on) % steps for up, on in corners]
    return vertices, np.stack(faces, -1).reshape(-1, 4)


def chair() -> list[Part]:
    legs = [box((0.025, 0.21, 0.025), (x, 0.21, z)) for x in (-0.19, 0.19) for z in (-0.19, 0.19)]
    posts = [box((0.025, 0.22, 0.025), (x, 0.68, -0.19)) for x in (-0.19, 0.19)]
    slats = [box((0.165, 0.04, 0.012), (0, y, -0.19)) for y in (0.66, 0.83)]
    return [*legs, box((0.23, 0.02, 0.23), (0, 0.44, 0)), *posts, *slats]


def vase() -> list[Part]:
    heights = np.linspace(0, 1, 64)
    radii = 0.2 + 0.11 * np.sin(2 * np.pi * heights - 0.3)
    return [turned(np.append(0, radii), np.append(0, heights))]


def ring() -> list[Part]:
    angles = np.arange(48) * 2 * np.pi / 48
    return [turned(0.34 + 0.16 * np.cos(angles), 0.16 * np.sin(angles), closed=True)]


def sky(zenith: ArrayLike, horizon: ArrayLike, sun: ArrayLike, sun_height: float) -> Floats:
    """An equirectangular picture of linear radiance. `sun_height` is in degrees."""
    height, turn = np.mgrid[90:-90:256j, 0:360:512j][..., None]
    above = np.array(horizon) + np.subtract(zenith, horizon) * np.sqrt(height.clip(0) / 90)
    ground = 0.1 + (np.array(horizon) - 0.1) * np.exp(height.clip(None, 0) / 4)
    disc = np.hypot(height - sun_height, turn - 320) < 2
    radiance: Floats = np.where(height > 0, above, ground) + disc * np.array(sun)
    return np.dstack([radiance, np.ones_like(height)])


def is_new(name: str) -> bool:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    print(f"{name} is already there" if path.exists() else name)
    return not path.exists()


def write_ply(name: str, parts: Sequence[Part], color: str) -> None:
    vertices: list[str] = []
    faces: list[str] = []
    for points, quads in parts:
        faces += ["4 " + " ".join(map(str, quad)) for quad in quads + len(vertices)]
        vertices += [f"{x:.6g} {y:.6g} {z:.6g} {color}" for x, y, z in points]
    header = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    if is_new(name):
        Path(name).write_text("\n".join(header + vertices + faces) + "\n")


def main() -> None:
    write_ply("models/chair.ply", chair(), "190 120 60")
    write_ply("models/vase.ply", vase(), "70 130 210")
    write_ply("models/ring.ply", ring(), "210 70 70")

    # BOP's models are in millimetres, with z up.
    write_ply("table.ply", [box((400, 400, 5))], "170 160 145")
    write_ply("parts/models/obj_000001.ply", [box((40, 30, 50))], "210 70 70")
    write_ply("parts/models/obj_000005.ply", [box((60, 20, 25))], "70 130 210")

    skies = {
        "hdris/noon.exr": sky((0.1, 0.25, 0.7), (0.7, 0.8, 0.9), (1100, 1050, 950), 50),
        "hdris/sunset.exr": sky((0.1, 0.15, 0.4), (1.0, 0.5, 0.25), (1100, 600, 250), 18),
    }
    for name, radiance in skies.items():
        if is_new(name):
            rastrum.save(name, radiance.astype(np.float32))


if __name__ == "__main__":
    main()
