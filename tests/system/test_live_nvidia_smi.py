"""live with NVIDIA's own nvidia-smi, over a stand-in for its library."""

import shutil

import pytest

from ..cluster import Cluster, Node
from ..cluster.processes import search_path
from .gpus import Hosts
from .product import BUILD, rows, table

pytestmark = pytest.mark.skipif(
    not (BUILD / "nvidia/nvidia-smi").exists(), reason="tests/get-nvidia-smi.sh has not found one"
)

# NVML's errors, as nvml.c takes them.
NOT_SUPPORTED, NO_PERMISSION, LOST, UNKNOWN = -3, -4, -15, -999
READINGS = "processes mean_power_w mean_util_pct mean_mem_used_mib mean_mem_total_mib"


def with_gpus(sandbox, name, gpus):
    """The environment for these GPUs: (milliwatts, percent, MiB, MIG mode, pid), or no driver."""
    folder, file = sandbox.path / "nvidia", sandbox.path / f"{name}.nvml"
    shutil.copytree(BUILD / "nvidia", folder, dirs_exist_ok=True)
    if gpus is not None:
        file.write_text("".join(" ".join(map(str, gpu)) + "\n" for gpu in gpus))
    return {"PATH": f"{folder}:{search_path()}", "LD_LIBRARY_PATH": folder, "GPUSTAT_NVML": file}


def test_over_ssh(sandbox):
    hosts = Hosts(sandbox)
    scenes = {
        "good": [(71300, 97, 60000, 0, 7), (50000, 0, 0, NOT_SUPPORTED, 0)],
        "mig": [(90000, NOT_SUPPORTED, NO_PERMISSION, 1, 0)],
        "odd": [(UNKNOWN, 2**32 - 1, 5, 0, 0)],
        "lost": [(50000, 0, 0, 0, 0), (LOST,) * 5],
        "empty": [],
        "nodriver": None,
    }
    for name, gpus in scenes.items():
        env = with_gpus(sandbox, name, gpus)
        hosts.add(name, login="export " + " ".join(f"{key}='{env[key]}'" for key in env))

    found = rows(None, f"live --hostfile - --per-gpu {hosts.ssh}", input=" ".join(scenes))
    nothing = (None,) * 5
    assert table(found, "node gpu", READINGS) == {
        ("good", 0): (1, 71.3, 97, 60000, 81559),
        ("good", 1): (0, 50, 0, 0, 81559),
        ("mig", 0): (0, 90, None, None, None),
        ("odd", 0): (0, None, None, 5, 81559),
        ("lost", 0): (0, 50, 0, 0, 81559),
        ("lost", 1): nothing,
        ("empty", None): nothing,
        ("nodriver", None): nothing,
    }
    assert {row["node"]: row["reason"].split(":")[0] for row in found if row["reason"]} == {
        "lost": "a GPU is lost",
        "empty": "no GPU is visible",
        "nodriver": "driver error",
    }
    assert {row["name"] for row in found} == {"NVIDIA H100 80GB HBM3", None}


def test_inside_a_job(sandbox):
    cluster = Cluster(sandbox, [Node("a", "gpu:2")])
    cluster.allocate("--gres=gpu:1", "bin")
    job = cluster.allocate("--gres=gpu:1")
    env = with_gpus(sandbox, "a", [(400000, 98, 70000, 0, 7), (60500, 0, 4, 0, 0)])

    found = rows(cluster, f"live -j {job}", user="daemon", env=env)
    assert table(found, "job", READINGS) == {job: (0, 60.5, 0, 4, 81559)}
