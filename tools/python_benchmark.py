"""Times the `sponza-views` workload from Python into PyTorch, and checks it against the CPU.

python tools/python_benchmark.py SCENES, where SCENES is the folder of `rastrum bench --scenes`.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import rastrum

WORKLOADS = Path(__file__).parents[1] / "bench/workloads.json"
OUTPUTS = ["color", "depth"]
WARM_UP_CALLS, TIMED_CALLS = 20, 300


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


def main(scenes: Path) -> None:
    workload = json.loads(WORKLOADS.read_text())["sponza-views"]
    scene, cameras = rastrum.load(scenes / workload["mesh"]), cameras_of(workload)
    renderer = rastrum.Renderer(scene, backend="cuda")
    print(renderer.device_name, scene, cameras)

    def tensors(views: rastrum.Cameras = cameras, **settings: Any) -> list[Any]:
        arrays = renderer.render(views, OUTPUTS, on_gpu=True, **settings)
        return [torch.utils.dlpack.from_dlpack(array) for array in arrays.values()]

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


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
