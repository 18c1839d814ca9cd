"""The Ray integration, on a real cluster that is kept to this machine's loopback interface."""

import importlib.util
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from conftest import ROOT, lacking

LOOPBACK_ONLY = shlex.split("unshare --net --map-root-user sh -c 'ip link set lo up && \"$@\"' sh")


def isolation():
    """A network namespace, where the system gives one. The settings alone also keep Ray local."""
    try:
        subprocess.run([*LOOPBACK_ONLY, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return LOOPBACK_ONLY


def test_a_job_survives_bad_files_and_a_killed_actor():
    if importlib.util.find_spec("ray") is None:
        lacking("ray", "pip install 'ray[data]'")
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory() as home:
        # Without this file, Ray asks cloud metadata servers where it is, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        local = {
            "HOME": home,
            # Ray deals out two GPUs that do not exist, so its actors fall back to the CPU.
            "CUDA_VISIBLE_DEVICES": "100,101",
            "RAY_USAGE_STATS_ENABLED": "0",
            # This binds to 127.0.0.1, on Linux too, and looks for no other address.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # A busy machine takes longer to start processes than Ray expects.
            "RAY_agent_register_timeout_ms": "300000",
            "RAY_worker_register_timeout_seconds": "300",
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        job = [*isolation(), sys.executable, Path(__file__).with_name("ray_job.py")]
        subprocess.run(job, cwd=ROOT, env=os.environ | local, check=True, timeout=900)
