"""A picture whose header is damaged is refused in one line, before memory is taken for it."""

import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import COMMAND, Image, run, write_exr


def refusal(folder: Path, line: str) -> str:
    ran = run(folder, line, 2)
    return ran.stderr[ran.stderr.index("error: ") :]


def overwrite(path: Path, after: bytes, skip: int, new: bytes) -> None:
    old = path.read_bytes()
    start = old.index(after) + len(after) + skip
    path.write_bytes(old[:start] + new + old[start + len(new) :])


@pytest.mark.parametrize(
    ("window", "box"),
    [
        (b"displayWindow", (0, 0, 16_711_675, 4)),
        (b"displayWindow", (0, 0, 1_000_000, 4)),
        (b"displayWindow", (0, 0, 16_000, 16_000)),
        (b"dataWindow", (0, 0, 30_000_000, 4)),
        (b"dataWindow", (30_000_000, 0, 30_000_005, 4)),
    ],
)
def test_an_exr_with_a_huge_window(window: bytes, box: tuple[int, ...], tmp_path: Path) -> None:
    write_exr(tmp_path / "a.exr", {"RGBA": np.ones((5, 6, 4), np.float16)})
    overwrite(tmp_path / "a.exr", window + b"\0box2i\0", 4, struct.pack("<4i", *box))
    assert f"it claims {box[2] + 1}x{box[3] + 1} pixels" in refusal(tmp_path, "compare a.exr a.exr")
    said = refusal(tmp_path, "render --size 8x8 --environment a.exr -o a.png")
    assert "a.exr" in said and str(box[2] + 1) in said


def test_a_jpeg_with_a_huge_size(tmp_path: Path) -> None:
    Image.new("RGB", (6, 5)).save(tmp_path / "a.jpg")
    overwrite(tmp_path / "a.jpg", b"\xff\xc0", 3, struct.pack(">HH", 16000, 16000))
    assert "it claims 16000x16000 pixels" in refusal(tmp_path, "compare a.jpg a.jpg")


def test_a_jpeg_whose_header_is_cut_off(tmp_path: Path) -> None:
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8\xffFR" + bytes(30))
    said = refusal(tmp_path, "compare a.jpg a.jpg")
    assert said.endswith("but found 29\n") and said.count("\n") == 1


def test_a_small_webp_that_needs_more_memory_than_there_is(tmp_path: Path) -> None:
    Image.new("RGB", (12_000, 12_000)).save(tmp_path / "a.webp", lossless=True, method=0)
    ran = subprocess.run(
        [COMMAND, "compare", "a.webp", "a.webp"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert ran.returncode == 2 and "more than the system grants" in ran.stderr
