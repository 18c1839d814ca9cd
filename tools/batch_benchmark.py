"""Times `rastrum batch` end to end, and shows its memory over the job. docs/batch.md has figures.

The models in a folder are copied until there are enough, so that each asset is its own file.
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

STAGES = ["load", "draw", "device", "read", "save"]
PARTS = 5


def copy_models(samples: Path, count: int, scratch: Path) -> Path:
    """Returns a list of `count` assets, in which every model is equally frequent."""
    found = [path for path in sorted(samples.rglob("*")) if path.suffix in (".gltf", ".glb")]
    rounds = range(-(-count // len(found)))
    for copy in rounds:
        for file in filter(Path.is_file, samples.rglob("*")):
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
        ms = [line["ms"][stage] for line in lines]
        print(
            f"  {stage:14} {statistics.mean(ms):7.1f} {statistics.median(ms):7.1f} {max(ms):7.1f}"
        )
    print(f"peak MB in each of {PARTS} parts of the job")
    print("  host          ", peaks([line["host_bytes"] / 1e6 for line in lines]))
    print("  one renderer  ", peaks([line["device_bytes"] / 1e6 for line in lines]))
    print("  whole GPU     ", peaks(gpu_megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of glTF models")
    parser.add_argument("--rastrum", default="target/release/rastrum")
    parser.add_argument("--assets", type=int, default=2000)
    parser.add_argument("--scratch", help="where to put about 5 GB for a while")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory(dir=args.scratch) as folder:
        scratch = Path(folder)
        listing, out = copy_models(args.samples, args.assets, scratch), scratch / "out"
        command = [args.rastrum, "batch", listing, "--out", out, "--json", "--backend", "cuda"]
        command += ["--normalize", "--views", "sphere:24", "--size", "512x512", *args.options]
        with watch_gpu(scratch / "gpu"):
            start = time.perf_counter()
            summary = json.loads(subprocess.check_output(command))
            seconds = time.perf_counter() - start
        usage, views = resource.getrusage(resource.RUSAGE_CHILDREN), summary["views"]
        written = sum(path.stat().st_size for path in out.rglob("*.png"))
        print(f"{summary['device']}, {len(os.sched_getaffinity(0))} cores")
        print(f"{views} views in {seconds:.2f} s: {views / seconds:.0f} a second")
        print(f"{written / 1e9:.2f} GB of PNG, {summary['restarts']} restarts")
        user, system = usage.ru_utime / seconds, usage.ru_stime / seconds
        print(f"cores busy: {user:.1f} user, {system:.1f} system")
        lines = map(json.loads, (out / "log.jsonl").read_text().splitlines())
        mebibytes = (scratch / "gpu").read_text().split()
        megabytes = [int(reading) * 2**20 / 1e6 for reading in mebibytes if reading.isdigit()]
        print_log([line for line in lines if line["status"] == "done"], megabytes)


if __name__ == "__main__":
    main()
