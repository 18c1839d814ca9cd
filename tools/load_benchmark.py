"""Times Rastrum's loaders against trimesh and assimp, and at ten times the dragon's size.

Needs Linux, numpy, pillow, trimesh and the assimp library. docs/reference/benchmarks.md gives the method.
"""

import argparse
import ctypes
import ctypes.util
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

REPEATS = 7
DRAGON = "stanford-dragon.ply"
CASES = [
    ("stanford-bunny.obj", False),
    (DRAGON, False),
    ("crytek-sponza/Sponza.gltf", False),
    ("crytek-sponza/Sponza.gltf", True),
]


@dataclass
class Cost:
    wall_seconds: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{1000 * self.wall_seconds:.1f} ({1000 * self.cpu_seconds:.1f})"


def rastrum(program: Path, path: Path, textures: bool, repeats: int = REPEATS) -> tuple[Cost, int]:
    """Also returns the process's peak memory in bytes."""
    command = [
        str(program),
        str(path),
        str(repeats),
        "textures" if textures else "geometry",
    ]
    # GNU time starts the program from a small process. A child of this one would inherit its peak.
    timed = ["time", "--format=%U %S %M", *command]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    user, system, kibibytes = map(float, done.stderr.split())
    return Cost(float(done.stdout), (user + system) / repeats), 1024 * int(kibibytes)


def measure(load: Callable[[], None]) -> Cost:
    load()
    walls, cpu_start = [], time.process_time()
    for _ in range(REPEATS):
        start = time.perf_counter()
        load()
        walls.append(time.perf_counter() - start)
    return Cost(min(walls), (time.process_time() - cpu_start) / REPEATS)


def load_trimesh(path: Path, process: bool, textures: bool) -> None:
    scene = trimesh.load_scene(path, process=process, skip_materials=not textures)
    if textures:
        # trimesh opens pictures, and leaves decoding them until they are used.
        for mesh in scene.geometry.values():
            for slot in (
                "baseColorTexture",
                "metallicRoughnessTexture",
                "normalTexture",
            ):
                if picture := getattr(mesh.visual.material, slot, None):
                    picture.load()


def load_assimp(library: ctypes.CDLL, path: Path) -> None:
    library.aiImportFile.restype = ctypes.c_void_p
    scene = library.aiImportFile(os.fsencode(path), 0)
    if not scene:
        raise SystemExit(f"assimp cannot read {path}")
    library.aiReleaseImport(ctypes.c_void_p(scene))


def compare(program: Path, scenes: Path) -> None:
    assimp = ctypes.CDLL(ctypes.util.find_library("assimp") or "libassimp.so")
    print("Milliseconds: shortest wall time (mean processor time)\n")
    print("| File | Rastrum | trimesh | trimesh, `process=False` | assimp |\n|---|---|---|---|---|")
    for name, textures in CASES:
        path = scenes / name
        cells = [
            path.name + (" with textures" if textures else ""),
            rastrum(program, path, textures)[0],
            measure(partial(load_trimesh, path, True, textures)),
            measure(partial(load_trimesh, path, False, textures)),
            "" if textures else measure(partial(load_assimp, assimp, path)),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def scale(program: Path, scenes: Path) -> None:
    dragon = trimesh.load_mesh(scenes / DRAGON, process=False)
    print("\n| Dragons in one PLY | Milliseconds | Peak MB |\n|---|---|---|")
    for copies in (1, 2, 5, 10):
        vertices = np.concatenate([dragon.vertices + i for i in range(copies)])
        faces = np.concatenate([dragon.faces + i * len(dragon.vertices) for i in range(copies)])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "dragons.ply"
            trimesh.Trimesh(vertices, faces, process=False).export(path)
            # A process for each load: only small files could reuse the last load's pages.
            runs = [rastrum(program, path, False, 1) for _ in range(REPEATS)]
            cost, peak_bytes = min(runs, key=lambda run: run[0].wall_seconds)
        print(f"| {copies} | {cost} | {peak_bytes / 1e6:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="the folder of the benchmark's meshes")
    parser.add_argument("--program", type=Path, default=Path("target/release/examples/load_time"))
    arguments = parser.parse_args()
    compare(arguments.program.resolve(), arguments.scenes)
    scale(arguments.program.resolve(), arguments.scenes)


if __name__ == "__main__":
    main()
