"""The commands in the manual of release 0.1 still run, and the files that it wrote still open."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, backend_options, read_json, require_adapter, run

FIRST = ROOT / "tests/first_release"
MANUAL = (FIRST / "manual.md").read_text().replace("\\\n", "")
PLY = """ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y
property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header
-1 -1 0\n1 -1 0\n0 1 0\n3 0 1 2\n"""
# These need a window, a GPU's own hardware or the benchmark's meshes.
CANNOT_RUN = re.compile(r"^(view|probe)|--scenes|^bench .*cuda")


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def commands() -> list[str]:
    lines = re.findall(r"(?m)^rastrum (.*)", "".join(blocks("sh")))
    return [shlex.join(shlex.split(line, comments=True)) for line in lines]


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return shutil.copytree(FIRST, tmp_path / "first")


@pytest.fixture
def readers_folder(folder: Path) -> Path:
    """With each file that the manual names."""
    for name, source in {
        "scenes/garden.glb model.glb": ROOT / "scenes/garden.glb",
        "room.obj models/chair.obj scan/mesh.obj": folder / "scenes/rules/ties.obj",
        "colors.mtl models/colors.mtl scan/colors.mtl": folder / "scenes/rules/colors.mtl",
        "old.png new.png old/a.png new/a.png": folder / "written/references/lit.png",
        "transforms.json": folder / "written/cameras/orbit.json",
        "my_bin.cu": folder / "examples/stages/plain_bin.cu",
        "scan.ply mesh.ply": PLY,
        "stripes.cu": blocks("cpp")[0],
        "sparse/0/cameras.txt scan/sparse/0/cameras.txt": "1 SIMPLE_RADIAL 40 30 35 20 15 0.01\n",
        "sparse/0/images.txt scan/sparse/0/images.txt": "1 1 0 0 0 0 0 4 1 IMG_0007.JPG\n\n",
    }.items():
        for path in map(folder.joinpath, name.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes() if isinstance(source, Path) else source.encode())
    (folder / "docs/images").mkdir(parents=True)
    return folder


def made_quick(line: str) -> str:
    """The same command with small images, and on the emulator where there is no GPU."""
    line = line.replace("$SLURM_ARRAY_TASK_ID/8", "0/1").replace("412,230", "12,10")
    line = line.replace("orbit:100", "orbit:2")
    if line.startswith(("render", "batch", "bench", "info")) or "--backends" in line:
        line = re.sub(r"--size \S+", "", line)
        line += " --size 32x24" * ("--cameras" not in line and "size=" not in line)
    if "--backends" in line:
        # The default bounds are shares of an image, which leave one so small no room.
        line += " --max-flip 0.02"
    if line.startswith("bench"):
        line = line.replace("640x360,1280x720,1920x1080", "16x9,32x18") + " --frames 1 --warmups 0"
    if line.startswith("test"):
        names = re.findall(r'(?m)^name = "(.*)"', (FIRST / "scenes/suite.toml").read_text())
        line += "".join(f" --only {name}" for name in names if "garden" not in name)
    if re.search("cuda|--shader|--stage|--memory-limit", line):
        line += backend_options("cuda").removeprefix("--backend cuda")
    return line


@pytest.mark.parametrize("line", commands())
def test_a_command_of_the_manual(line: str, readers_folder: Path) -> None:
    if CANNOT_RUN.search(line):
        # Options and their values are checked up to the one that asks for help.
        run(readers_folder, line.replace("ORDER", "owner") + " --help")
        return
    if "wgpu" in line:
        require_adapter()
    run(readers_folder, made_quick(line))
    for name in re.findall(
        r"(?:-o|--report|--junit|--diff|--save-csv|--contact-sheet) (\S+)", line
    ):
        assert any(readers_folder.rglob(re.sub(r"{.*}", "*", name.strip("'")))), name


def test_the_files_that_the_manual_shows(readers_folder: Path) -> None:
    suite, scene = blocks("toml")
    for name, text in ("suite.toml", suite), ("a.toml", scene), ("a.json", blocks("json")[0]):
        (readers_folder / name).write_text(text)
    for name in "helmet", "tree":
        shutil.copy(readers_folder / "model.glb", readers_folder / f"models/{name}.glb")
    run(readers_folder, "test suite.toml --update")
    assert len(list(readers_folder.glob("references/helmet*.png"))) == 2
    garden, grid = (
        json.loads(run(readers_folder, f"info {name} --json").stdout)["triangles"]
        for name in ("model.glb", "a.toml")
    )
    assert grid == 25 * garden + 2 * 64 * 64
    run(readers_folder, "render mesh.ply --cameras a.json --save depth={name}.npy")
    assert np.load(readers_folder / "left.npy").shape == (480, 640)


def test_a_suite_passes_against_its_references(folder: Path) -> None:
    run(folder, "test inputs/suite.toml --only exr --only npy --only png")


def test_lit_references_need_the_step_that_the_changelog_gives(folder: Path) -> None:
    run(folder, "test inputs/suite.toml --only lit", code=1)
    run(folder, "test inputs/suite.toml --update")
    run(folder, "test inputs/suite.toml")


@pytest.mark.parametrize("name", ["orbit", "ortho", "fisheye", "lenses"])
def test_cameras_see_what_they_saw(name: str, folder: Path) -> None:
    cameras = f"--cameras written/cameras/{name}.json"
    run(folder, f"render inputs/scene.toml {cameras} --save triangle={{view}}.npy")
    for view in range(len(read_json(folder / f"written/cameras/{name}.json")["frames"])):
        expected = np.load(folder / f"written/cameras/{name}-{view}.npy")
        assert expected.any() and np.array_equal(np.load(folder / f"{view}.npy"), expected)


def test_workloads_draw_the_same_ids_and_compare_with_a_baseline(folder: Path) -> None:
    line = "bench bench/workloads.json --only layers,slivers --backend cpu --size 32x18 --frames 1"
    ran = run(folder, f"{line} --warmups 0 --baseline written/bench.json --save-ids ids --json")
    for name, old in read_json(folder / "written/bench.json")["workloads"].items():
        new = json.loads(ran.stdout)["workloads"][name]
        assert new["baseline_ms"] == old["ms"] and new.keys() >= old.keys()
    run(folder, "compare written/bench ids")


@pytest.mark.parametrize("name", [it.stem for it in sorted(FIRST.glob("examples/shaders/*.cu"))])
def test_a_shader_draws_what_it_drew(name: str, folder: Path) -> None:
    line = "render inputs/scene.toml --camera front --size 24x16 --emulate --shading unlit"
    run(folder, f"{line} --shader examples/shaders/{name}.cu -o a.png --save depth=a.npy")
    run(folder, f"compare written/shaders/{name}.png a.png")
    run(folder, f"compare written/shaders/{name}.npy a.npy")


@pytest.mark.parametrize("listing", ["command", "python", "rust"])
def test_the_public_surface_has_lost_nothing(listing: str) -> None:
    def items(surface: Path) -> set[str]:
        text = (surface / f"{listing}.txt").read_text().replace("[WORKLOADS]", "[FILE]")
        if listing == "python":
            # Annotations, base classes and keywords have grown, so only names are compared.
            text = re.sub(r"""(: | -> )(['"]).*?\2( = (\(.*?\)|[^,)]*))?|: .*""", "", text)
            text = re.sub(r"(?m)^(class .*)\(.*|, \*\*\w+", r"\1", text)
        return set(text.splitlines())

    assert not items(FIRST / "surface") - items(ROOT / "docs/surface")
