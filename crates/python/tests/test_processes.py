"""Threads, forks, and what the package needs at run time."""

import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT, assert_same, sheet

from rastrum import Cameras, Mesh, Renderer, Scene, Shader


def run_python(code, env=None):
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=env, check=True, timeout=120)


def test_other_threads_run_during_a_render(garden):
    """With this switch interval, the other thread can count only if the GIL is given up."""
    renderer, cameras = Renderer(garden, backend="cpu"), Cameras.around(garden, "orbit:8", size=200)
    renderer.render(cameras[0], size=1)
    done, ticks, interval = threading.Event(), [], sys.getswitchinterval()

    def count():
        while not done.wait(0.001):
            ticks.append(1)

    sys.setswitchinterval(1000)
    counter = threading.Thread(target=count)
    try:
        counter.start()
        before = len(ticks)
        renderer.render(cameras)
        assert len(ticks) > before + 1
    finally:
        done.set()
        sys.setswitchinterval(interval)
        counter.join()


def test_threads_may_share_a_renderer(garden, backend):
    renderer = Renderer(garden, backend=backend)
    cameras = Cameras.around(garden, "orbit:6", size=24)
    with ThreadPoolExecutor(6) as pool:
        views = list(pool.map(lambda camera: renderer.render(camera, "triangle"), cameras))
    for camera, view in zip(cameras, views, strict=True):
        assert_same(view, renderer.render(camera, "triangle"))


@pytest.mark.parametrize("uses_renderer", [False, True], ids=["ctrl-c", "busy"])
def test_a_signal_ends_a_long_render(backend, uses_renderer):
    scene, colors = Scene(Mesh(*sheet())), np.zeros((100_000, 16, 16, 4), np.uint8)
    renderer, camera = Renderer(scene, backend=backend), Cameras.around(scene, size=16)
    expected = renderer.render(camera)

    def once_it_has_begun(*_):
        if colors[0].any():
            signal.setitimer(signal.ITIMER_REAL, 0)
            if not uses_renderer:
                raise KeyboardInterrupt
            renderer.render(camera)

    slow = {"ssaa": 8, "msaa": 4, "encoding": "srgb8", "out": {"color": colors}}
    before = signal.signal(signal.SIGALRM, once_it_has_begun)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(RuntimeError if uses_renderer else KeyboardInterrupt):
            renderer.render(camera[[0] * len(colors)], **slow)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert colors[0].any() and not colors[-1].any()
    assert_same(renderer.render(camera), expected)


def test_a_batch_of_several_frames_is_whole():
    """On one thread, a frame holds about 3,000 of these views."""
    code = """
import numpy as np, rastrum
scene = rastrum.Scene(rastrum.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]]))
distances = np.linspace(2, 4, 7000)
cameras = rastrum.Cameras.look_at(distances[:, None] * (0, 0, 1), size=9)
depth = rastrum.Renderer(scene, backend="cpu").render(cameras, "depth")["depth"]
np.testing.assert_allclose(depth[:, 4, 4, 0], distances, rtol=1e-5)
"""
    run_python(code, os.environ | {"RAYON_NUM_THREADS": "1"})


def test_a_forked_child_gets_an_error_or_its_own_renderer(backend):
    run_python(f"""
import os, pytest, rastrum, signal
scene = rastrum.load("scenes/rules/ties.obj")
cameras = rastrum.Cameras.around(scene, "orbit:4", size=32)
inherited = rastrum.Renderer(scene, backend={backend!r})
expected = rastrum.Renderer(scene, backend="cpu").render(cameras)["color"]
if os.fork() == 0:
    signal.alarm(60)
    with pytest.raises(rastrum.DeviceError, match="before the process forked"):
        inherited.render(cameras)
    del inherited
    if {backend!r} != "cpu":
        with pytest.raises(rastrum.DeviceError, match="spawn"):
            rastrum.Renderer(scene)
    assert (rastrum.Renderer(scene, backend="cpu").render(cameras)["color"] == expected).all()
    os._exit(0)
assert os.wait()[1] == 0
inherited.render(cameras)
""")


def test_numpy_is_all_that_is_imported():
    run_python("""
import sys, numpy
before = set(sys.modules)
import rastrum
added = {name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
assert added <= {"rastrum", "numpy"}, added
""")


def with_mocks(folder, mocks, code):
    """Runs `code` with libraries that are compiled from their paths and flags."""
    sources = "".join(path.read_text() for path in (ROOT / "crates/gpu/src/driver").glob("*.rs"))
    names = set(re.findall(r"\bcu[A-Z]\w+", sources))
    rest = folder / "rest.c"
    rest.write_text("".join(f"__attribute__((weak)) int {it}() {{ return 0; }}\n" for it in names))
    for name, flags in mocks.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "crates/gpu/tests/mocks" / ("nvrtc.c" if "nvrtc" in name else "cuda.c")
        command = ["cc", "-shared", "-fPIC", *flags, "-o", folder / name, source, rest]
        subprocess.run(command, check=True)
    env = {name: value for name, value in os.environ.items() if name != "RASTRUM_NVRTC"}
    paths = [str(folder), *sys.path]
    run_python(code, env | {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": os.pathsep.join(paths)})


def test_the_nvrtc_that_suits_the_driver_is_found_among_pythons_packages(tmp_path):
    """The mock driver is of CUDA 12.0, so a renderer needs NVRTC to open at all."""
    mocks = {
        "libcuda.so.1": [],
        "nvidia/cu13/lib/libnvrtc.so.13": ["-DMAJOR=13"],
        "nvidia/cuda_nvrtc/lib/libnvrtc.so.12": ["-DMAJOR=12"],
    }
    code = f"""
import rastrum
assert rastrum.Renderer(backend="cuda").device_name == "Mock GPU"
assert "{tmp_path}/nvidia/cuda_nvrtc" in open("/proc/self/maps").read()
"""
    with_mocks(tmp_path, mocks, code)


@pytest.mark.parametrize(("status", "warns"), [(3, True), (100, False)], ids=["forked", "hidden"])
def test_passing_over_a_gpu_is_a_warning(tmp_path, status, warns):
    code = f"""
import rastrum, warnings
with warnings.catch_warnings(record=True) as caught:
    assert rastrum.Renderer().backend == rastrum.Renderer(backend="cpu").backend == "cpu"
assert ["spawn" in str(it.message) for it in caught] == [True] * {warns}, caught
"""
    with_mocks(tmp_path, {"libcuda.so.1": [f"-DINIT={status}"]}, code)


def test_a_shader_is_pickled_with_its_uniforms():
    path = ROOT / "examples/shaders/contours.cu"
    for shader in Shader.load(path), Shader(path.read_text()):
        copy = pickle.loads(pickle.dumps(shader.with_uniforms(spacing=2)))
        assert copy.uniforms == {**shader.uniforms, "spacing": (2,)} != shader.uniforms
