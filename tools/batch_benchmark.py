"""Times `rastrum batch` end to end, and shows its memory over the job. docs/reference/benchmarks.md has figures.

A model, or each in a folder, is copied until there are enough, so that each asset is its own file.
Needs Linux. Options after `--` go to `rastrum batch`.
"""

import argparse
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

VIEWS = "--backend cuda --normalize --views sphere:24 --size 512x512"
OUTPUTS = {
    "color": "-o color_{view}.png",
    "four": "--msaa 4 -o color_{view}.png --save normal=normal_{view}.png "
    "--save albedo=albedo_{view}.png --save depth=depth_{view}.exr",
}
STAGES = ["load", "wait", "draw", "device", "read", "save"]
PARTS = 5


def copy_models(samples: Path, count: int, scratch: Path) -> Path:
    """Returns a list of `count` assets, in which every model is equally frequent."""
    if samples.is_file():
        files, samples = [samples], samples.parent
    else:
        files = sorted(filter(Path.is_file, samples.rglob("*")))
    found = [path for path in files if path.suffix in (".gltf", ".glb")]
    rounds = range(-(-count // len(found)))
    for copy in rounds:
        for file in files:
            target = scratch / f"{copy:04}" / file.relative_to(samples)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    lines = (f"{copy:04}/{path.relative_to(samples)}\n" for copy in rounds for path in found)
    listing = scratch / "assets.txt"
    listing.write_text("".join(itertools.islice(lines, count)))
    return listing


@contextmanager
def watch_gpu(readings: Path) -> Iterator[None]:
    """Has the driver's own tool write down the megabytes in use, if it is there."""
    query = [
        "nvidia-smi",
        "--query-gpu=memory.used",
        "--format=csv,noheader,nounits",
        "-lms",
        "200",
    ]
    with readings.open("w") as file:
        watcher = subprocess.Popen(query, stdout=file) if shutil.which(query[0]) else None
        try:
            yield
        finally:
            if watcher:
                watcher.terminate()
                watcher.wait()


def peaks(values: list[float]) -> str:
    """The greatest value in each part of the job."""
    parts = (
        values[i * len(values) // PARTS : (i + 1) * len(values) // PARTS] for i in range(PARTS)
    )
    return " ".join(f"{max(part, default=0):7.0f}" for part in parts)


def print_log(lines: list[dict[str, Any]], gpu_megabytes: list[float]) -> None:
    print("ms for an asset     mean  median     max")
    for stage in STAGES:
        ms = [line["ms"].get(stage, 0) for line in lines]
        print(
            f"  {stage:14} {statistics.mean(ms):7.1f} {statistics.median(ms):7.1f} {max(ms):7.1f}"
        )
    print(f"peak MB in each of {PARTS} parts of the job")
    print("  host          ", peaks([line["host_bytes"] / 1e6 for line in lines]))
    print("  one renderer  ", peaks([line["device_bytes"] / 1e6 for line in lines]))
    print("  whole GPU     ", peaks(gpu_megabytes))


def run_job(command: list[str], scratch: Path) -> None:
    """Times `command` from its start to its exit, and prints where the time went."""
    out, before = scratch / "out", resource.getrusage(resource.RUSAGE_CHILDREN)
    with watch_gpu(scratch / "gpu"):
        start = time.perf_counter()
        summary = json.loads(subprocess.check_output([*command, "--out", str(out)]))
        seconds = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    views, assets = summary["views"], summary["done"]
    lines = [json.loads(line) for line in (out / "log.jsonl").read_text().splitlines()]
    lines = [line for line in lines if line["status"] == "done"]
    written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    print(f"{summary['device']}, {len(os.sched_getaffinity(0))} cores")
    print(f"{views} views in {seconds:.2f} s: {views / seconds:.0f} a second")
    print(f"{written / 1e9:.2f} GB written, {summary['restarts']} restarts")
    steady = lines[-1]["time"] - lines[0]["time"]
    print(f"{seconds - steady:.2f} s before the first asset was done and after the last")
    user, system = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    print(f"cores busy: {user / seconds:.1f} user, {system / seconds:.1f} system")
    print(
        f"processor ms for an asset: {1e3 * user / assets:.0f} user, "
        f"{1e3 * system / assets:.0f} system, "
        f"with {(after.ru_minflt - before.ru_minflt) / assets:.0f} page faults"
    )
    mebibytes = (scratch / "gpu").read_text().split()
    print_log(lines, [int(reading) * 2**20 / 1e6 for reading in mebibytes if reading.isdigit()])
    shutil.rmtree(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a GLB file, or a folder of glTF models")
    parser.add_argument("--rastrum", default="target/release/rastrum")
    parser.add_argument("--assets", type=int, default=500)
    parser.add_argument("--outputs", choices=OUTPUTS, action="append", help="default: each")
    parser.add_argument("--jobs", action="append", help="repeat it to try several")
    parser.add_argument("--scratch", help="where to put about 15 GB for a while")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory(dir=args.scratch) as folder:
        scratch = Path(folder)
        listing = copy_models(args.samples, args.assets, scratch)
        first = scratch / listing.read_text().splitlines()[0]
        for name, jobs in itertools.product(args.outputs or OUTPUTS, args.jobs or [None]):
            options = [*VIEWS.split(), *OUTPUTS[name].split(), *args.options]
            options += ["--jobs", jobs] if jobs else []
            print(f"\n{' '.join(options)}", flush=True)
            # This leaves the kernels in the driver's cache, as any earlier job would have.
            warm_up = [args.rastrum, "batch", str(first), "--out", str(scratch / "warm"), *options]
            subprocess.run(warm_up, check=True, stdout=subprocess.DEVNULL)
            run_job([args.rastrum, "batch", str(listing), "--json", *options], scratch)


if __name__ == "__main__":
    main()
