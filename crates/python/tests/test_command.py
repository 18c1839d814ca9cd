"""The `rastrum` command that pip installs behaves as the program that cargo builds does."""

import json
import os
import signal
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest
from conftest import lacking

import rastrum

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
SMALL = ["--backend", "cpu", "--size", "32x32"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The script's path. The working folder is a new one, with a scene in `models`."""
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    Path("models/one.obj").write_text(TRIANGLE)
    # The first is where `pip install --target` puts it.
    for folder in Path(rastrum.__file__).parents[1] / "bin", Path(sysconfig.get_path("scripts")):
        if (folder / "rastrum").exists():
            return folder / "rastrum"
    lacking("command", "pip has not installed the package")


def run(*words, code=0, **more):
    ran = subprocess.run(words, capture_output=True, check=False, timeout=120, **more)
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran


def test_it_names_itself_and_has_the_viewer(command):
    assert run(command, "--version").stdout.decode() == f"rastrum {rastrum.__version__}\n"
    assert b"Usage: rastrum view" in run(command, "view", "--help").stdout
    assert b"rastrum view scan.ply" in run(command, "view", "--help").stdout


def test_exit_codes_tell_equal_from_different_from_wrong(command):
    run(command, "render", "models/one.obj", *SMALL, "-o", "a.png")
    run(command, "render", "models/one.obj", *SMALL, "--background", "#ff0000", "-o", "b.png")
    run(command, "compare", "a.png", "a.png")
    run(command, "compare", "a.png", "b.png", "--report", "report.html", code=1)
    assert "rastrum compare a.png b.png --report report.html" in Path("report.html").read_text()
    error = run(command, "info", "absent.obj", code=2).stderr.decode()
    assert error.startswith("error: ") and "absent.obj" in error and "Traceback" not in error


def test_a_batch_starts_workers_that_import_neither_numpy_nor_the_working_folder(command):
    for module in "rastrum", "_rastrum_command", "signal":
        Path(f"{module}.py").write_text("raise SystemExit(9)")
    Path("traps").mkdir()
    Path("traps/numpy.py").write_text("raise SystemExit(9)")
    path = [str(Path("traps").absolute()), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    run(command, "batch", "models", "--out", "out", *SMALL, env=environment)
    assert Path("out/one/color_000.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_reads_the_commands_own_arguments(command):
    words = ["bench", "models/one.obj", *SMALL, "--sweep", "size=16x16,8x8"]
    assert b"--size is swept" in run(command, *words, code=2).stderr


def test_names_need_not_be_unicode(command):
    os.rename("models", b"mod\xe8les")
    run(command, "render", b"mod\xe8les/one.obj", *SMALL, "-o", "out.png")
    assert Path("out.png").exists()


def test_a_closed_pipe_or_stream_is_no_failure(command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        words = [command, "info", "models/one.obj"]
        ran = subprocess.run(words, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (ran.returncode, ran.stderr) == (0, b"")
    run("sh", "-c", '"$0" "$@" <&- >&- 2>&-', command, "batch", "models", "--out", "out", *SMALL)
    assert all(json.loads(line) for line in Path("out/log.jsonl").read_text().splitlines())


def interrupt(words, has_begun):
    """Sends Ctrl-C once `has_begun()`, and returns the exit code."""
    # A shell starts its background jobs with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(words) as process:
        signal.signal(signal.SIGINT, earlier)
        try:
            while process.poll() is None and not has_begun():
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            return process.wait(60)
        finally:
            process.kill()


def test_ctrl_c_ends_a_command_that_has_nothing_to_tidy(command):
    words = [command, "bench", "models/one.obj", "--backend", "cpu", "--frames", "1000000"]
    start = time.monotonic()
    assert interrupt(words, lambda: time.monotonic() > start + 2) == -signal.SIGINT


def test_ctrl_c_stops_a_batch(command):
    words = [command, "batch", "models", "--out", "out", "--views", "orbit:5000", "--backend=cpu"]
    assert interrupt(words, lambda: any(Path("out").rglob("*.png"))) == 128 + signal.SIGINT
