"""Times calls from Python until PyTorch has the tensors, and checks a batch against the CPU.

python tools/python_benchmark.py SCENES, where SCENES is the folder of `rastrum bench --scenes`.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import rastrum

WORKLOADS = Path(__file__).parents[1] / "bench/workloads.json"
OUTPUTS = ["color", "depth"]
WARM_UP_CALLS, TIMED_CALLS = 10, 100


def cameras_of(workload: dict[str, Any]) -> rastrum.Cameras:
    """The target goes round the eye."""
    x, y, z = np.subtract(workload["target"], workload["eye"])
    angles = np.linspace(0, 2 * np.pi, workload["views"]["count"], endpoint=False)
    cos, sin = np.cos(angles), np.sin(angles)
    targets = workload["eye"] + np.stack([cos * x + sin * z, y + 0 * cos, cos * z - sin * x], 1)
    lens = {key: workload[key] for key in ("size", "near", "far")}
    return rastrum.Cameras.look_at(workload["eye"], targets, fov=workload["yfov"], **lens)


def report(name: str, call: Callable[[], object]) -> None:
    """Each result is held until the next one is there, as in a loop."""
    times = []
    for _ in range(WARM_UP_CALLS + TIMED_CALLS):
        start = time.perf_counter()
        _held = call()
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    percentiles = statistics.quantiles(times[WARM_UP_CALLS:], n=100)
    print(f"{name:44} median {percentiles[49]:7.3f} ms, 99th percentile {percentiles[98]:7.3f} ms")


def drawn(renderer: rastrum.Renderer, *arguments: Any, **settings: Any) -> list[Any]:
    arrays = renderer.render(*arguments, on_gpu=True, **settings)
    return [torch.utils.dlpack.from_dlpack(array) for array in arrays.values()]


def single_views(scenes: Path) -> None:
    workloads = json.loads(WORKLOADS.read_text())
    bunny = rastrum.load(scenes / workloads["bunny"]["mesh"])
    renderer, small = (
        rastrum.Renderer(bunny, backend="cuda"),
        rastrum.Cameras.around(bunny, size=256),
    )
    report("bunny, depth at 256 x 256", lambda: drawn(renderer, small, "depth"))

    view = workloads["sponza"]
    renderer.set_scene(rastrum.load(scenes / view["mesh"]))
    wide = rastrum.Cameras.look_at(view["eye"], view["target"], size=view["size"], fov=view["yfov"])
    report("Sponza at 1080p, as sRGB", lambda: drawn(renderer, wide, encoding="srgb8"))
    report("  with ssaa=2", lambda: drawn(renderer, wide, encoding="srgb8", ssaa=2))
    width, height = view["size"]
    for angle in np.pi, 2:
        focal = width / angle
        lens = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        fisheye = rastrum.Cameras.from_opencv(
            lens, wide.to_opencv()[1], view["size"], distortion=[0] * 4, fisheye=True
        )
        name = f"  through a fisheye of {np.degrees(angle):.0f} degrees"
        report(name, partial(drawn, renderer, fisheye, encoding="srgb8"))


def changing_meshes() -> None:
    side = 708
    x, z = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2)
    vertices = np.stack([x, 0.1 * np.sin(9 * x) * np.cos(7 * z), z], -1).reshape(-1, 3)
    corners = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    faces = (corners + [0, side, 1, 1, side, side + 1]).reshape(-1, 3).astype(np.int32)
    tensors = [torch.tensor(array).cuda() for array in (vertices, faces)]
    cameras = rastrum.Cameras.around(
        rastrum.Scene(rastrum.Mesh(vertices, faces)), "orbit:8", size=512
    )
    renderer, outputs = rastrum.Renderer(backend="cuda"), ["triangle", "barycentric"]

    def new(*arrays: Any) -> object:
        renderer.set_scene(rastrum.Scene(rastrum.Mesh(*arrays)))
        return drawn(renderer, cameras, outputs)

    def moved() -> object:
        renderer.set_vertices(tensors[0])
        return drawn(renderer, cameras, outputs)

    report("a new mesh of 1 M triangles, from NumPy", lambda: new(vertices, faces))
    report("  from GPU tensors", lambda: new(*tensors))
    report("  the same mesh, moved", moved)


def many_views(scenes: Path) -> None:
    workload = json.loads(WORKLOADS.read_text())["sponza-views"]
    scene, cameras = rastrum.load(scenes / workload["mesh"]), cameras_of(workload)
    renderer = rastrum.Renderer(scene, backend="cuda")
    print(renderer.device_name, scene, cameras)

    def tensors(views: rastrum.Cameras = cameras, **settings: Any) -> list[Any]:
        return drawn(renderer, views, OUTPUTS, **settings)

    def moved() -> object:
        renderer.set_vertices(vertices, mesh=mesh)
        renderer.set_poses(poses)
        return tensors()

    report("colour and depth", tensors)
    report("with new cameras for each call", lambda: tensors(cameras_of(workload)))
    report("colour as 8-bit sRGB", lambda: tensors(encoding="srgb8"))
    with torch.cuda.stream(torch.cuda.Stream()):
        report("on a stream other than the default", tensors)
    mesh = max(range(scene.mesh_count), key=lambda mesh: len(scene.faces(mesh)))
    vertices, poses = (torch.tensor(it).cuda() for it in (scene.vertices(mesh), scene.poses))
    report("after moving the largest mesh and the poses", moved)
    report("as NumPy arrays", lambda: renderer.render(cameras, OUTPUTS))

    expected = rastrum.Renderer(scene, backend="cpu").render(cameras, OUTPUTS)
    for sampler in "hardware", "exact":
        color, depth = (tensor.cpu().numpy() for tensor in tensors(sampler=sampler))
        error, wrong = np.abs(color - expected["color"]), np.sum(depth != expected["depth"])
        print(
            f"against the CPU, {sampler} sampler: {wrong} depths differ; "
            f"colour differs by {error.mean():.2g} on average and {error.max():.2g} at most"
        )
        if wrong or not error.mean() < {"hardware": 1 / 255, "exact": 1e-5}[sampler]:
            sys.exit("the images are not those of the CPU")


def main(scenes: Path) -> None:
    single_views(scenes)
    changing_meshes()
    many_views(scenes)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
