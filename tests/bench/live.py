"""live: inside one job, and over many hosts."""

from __future__ import annotations

import math
import statistics

from ..cluster import Cluster, Node, Sandbox
from .measure import CLI, NO_SLURM, Command, paired, ratio, verdict

GPU = "0, GPU-0, 71.3, 50, 100, 81920, Disabled, H100"
PROCESS = "GPU-0, 1"


def one_job(sandbox: Sandbox) -> bool:
    print("live -j, on one node")
    cluster = Cluster(sandbox, [Node("a")])
    job = cluster.allocate("--gres=gpu:1", "root")

    # It answers at once: a driver's own time is not the product's.
    tool = sandbox.path / "nvidia-smi"
    tool.write_text(
        f"#!/bin/sh\ncase $1 in --query-gpu=*) echo '{GPU}';; *) echo '{PROCESS}';; esac\n"
    )
    tool.chmod(0o755)
    env = {**cluster.env, "PATH": f"{sandbox.path}:{cluster.env['PATH']}"}

    commands = {
        "srun": Command(["srun", "--overlap", f"--jobid={job}", "true"], env),
        "squeue": Command(["squeue", "-j", job], env),
        "live": Command([CLI, "live", "-j", job], env),
    }
    times = paired(commands, 101)

    # live has to read the job before it can start a step in it.
    print(f"  squeue -j / srun --overlap true: {ratio(times, 'squeue', 'srun'):.2f}")
    return verdict("live -j / srun --overlap true", ratio(times, "live", "srun"), 1.3)


def many_hosts(sandbox: Sandbox) -> bool:
    print("live, 1,000 hosts of 200 ms, 64 at a time")
    ssh, hosts = sandbox.path / "ssh", sandbox.path / "hosts"
    ssh.write_text(
        f"#!/bin/sh\nsleep 0.2\necho '@slurm-gpustat gpus nvidia\n{GPU}\n"
        f"@slurm-gpustat processes 0\n{PROCESS}\n@slurm-gpustat end 0'\n"
    )
    ssh.chmod(0o755)
    hosts.write_text("host[0001-1000]\n")

    command = Command([CLI, "live", "--hostfile", str(hosts), "--ssh", str(ssh)], NO_SLURM)
    seconds = statistics.median(paired({"live": command}, 5)["live"])
    return verdict("live / the window's ideal", seconds / (math.ceil(1000 / 64) * 0.2), 1.1)


def run() -> list[bool]:
    with Sandbox() as sandbox:
        return [many_hosts(sandbox), one_job(sandbox)]
