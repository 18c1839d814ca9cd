"""Times the `worlds` workload from Python, with new poses from PyTorch in each step.

Each world has a floor and 32 objects of 2,000 triangles in their own poses and colours, and one
camera. Lit colour and depth go into tensors. Some worlds are then compared with the CPU back end's.
"""

from __future__ import annotations

import argparse
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rastrum

OBJECTS = 32
# An object has twice this many triangles.
RINGS, SIDES = 40, 25
OUTPUTS = ["color", "depth"]


@dataclass
class Workload:
    scene: rastrum.Scene
    cameras: rastrum.Cameras
    poses: NDArray[np.float32]
    tints: NDArray[np.float32]


def ring(random: np.random.Generator) -> rastrum.Mesh:
    """A torus with bulges, about 0.9 across."""
    u, v = np.meshgrid(np.arange(RINGS), np.arange(SIDES), indexing="ij")
    around, across = 2 * np.pi * u / RINGS, 2 * np.pi * v / SIDES
    tube = random.uniform(0.1, 0.16) * (1 + 0.3 * np.sin(random.integers(2, 7) * around))
    reach = 0.3 + tube * np.cos(across)
    points = np.stack([reach * np.cos(around), tube * np.sin(across), reach * np.sin(around)], -1)
    a, b, c, d = ((u + i) % RINGS * SIDES + (v + j) % SIDES for i in (0, 1) for j in (0, 1))
    faces = np.stack([a, b, d, a, d, c], -1).reshape(-1, 3)
    return rastrum.Mesh(points.reshape(-1, 3), faces, normals="smooth", material=rastrum.Material())


def workload(count: int, size: int) -> Workload:
    random = np.random.default_rng(0)
    floor = rastrum.Mesh([[-4, 0, -4], [-4, 0, 4], [4, 0, 4], [4, 0, -4]], [[0, 1, 2], [0, 2, 3]])
    scene = rastrum.Scene([floor, *(ring(random) for _ in range(OBJECTS))])
    poses = np.tile(np.eye(4, dtype=np.float32), (count, 1 + OBJECTS, 1, 1))
    turns = np.linalg.qr(random.normal(size=(count, OBJECTS, 3, 3)))[0]
    poses[:, 1:, :3, :3] = turns * np.linalg.det(turns)[..., None, None]
    poses[:, 1:, :3, 3] = random.uniform((-2.5, 0.5, -2.5), (2.5, 1.5, 2.5), (count, OBJECTS, 3))
    angles = random.uniform(0, 2 * np.pi, count)
    eyes = np.stack([5.5 * np.cos(angles), np.full(count, 5.5), 5.5 * np.sin(angles)], -1)
    cameras = rastrum.Cameras.look_at(eyes, (0, 0.5, 0), fov=50, size=size)
    return Workload(scene, cameras, poses, random.random((count, 1 + OBJECTS, 3), np.float32))


def measure(count: int, size: int, steps: int) -> None:
    import torch

    work = workload(count, size)
    renderer, stream = rastrum.Renderer(work.scene, backend="cuda"), torch.cuda.current_stream()
    poses, tints = (torch.tensor(array, device="cuda") for array in (work.poses, work.tints))
    worlds = rastrum.Worlds(poses, tints=tints)
    out = {
        "color": torch.empty(count, size, size, 4, dtype=torch.uint8, device="cuda"),
        "depth": torch.empty(count, size, size, 1, device="cuda"),
    }
    how: dict[str, Any] = {"encoding": "srgb8", "worlds": worlds, "out": out, "stream": stream}

    def run(steps: int, wait: bool) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            poses[:, 1:, :3, 3] += 0.002 * torch.randn(count, OBJECTS, 3, device="cuda")
            renderer.render(work.cameras, OUTPUTS, wait=wait, **how)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / steps

    for wait in True, False:
        run(10, wait)  # Each way has kernels that the driver must compile first.
        seconds = run(steps, wait)
        print(
            f"{size} x {size}, wait={wait}: {1e3 * seconds:.3f} ms, {count / seconds:,.0f} views/s"
        )
    free, total = torch.cuda.mem_get_info()
    print(f"  {(total - free) / 1e6:,.0f} MB of {renderer.device_name} in use, with PyTorch's")

    some = slice(0, count, max(count // 16, 1))
    few = rastrum.Worlds(poses[some].cpu().numpy(), tints=work.tints[some])
    cpu = rastrum.Renderer(work.scene, backend="cpu")
    expected = cpu.render(work.cameras[some], OUTPUTS, encoding="srgb8", worlds=few)
    depth, color = (out[name][some].cpu().numpy() for name in ("depth", "color"))
    worst = np.abs(color.astype(int) - expected["color"]).max()
    print(
        f"  against the CPU: {(depth != expected['depth']).sum()} depths differ, colour by {worst}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--sizes", type=int, nargs="+", default=[64, 128])
    parser.add_argument("--steps", type=int, default=100)
    arguments = parser.parse_args()
    for size in arguments.sizes:
        measure(arguments.worlds, size, arguments.steps)


if __name__ == "__main__":
    main()
