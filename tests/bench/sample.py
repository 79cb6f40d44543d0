"""A round of `sample` over 2,000 hosts and 16,000 jobs, against the same ssh calls alone."""

from __future__ import annotations

import itertools
import json
import statistics
import subprocess
from pathlib import Path

from ..cluster import Cluster, Node, Sandbox, wait_until
from ..cluster.processes import listening, program
from . import controller
from .measure import CLI, Command, paired, ratio, verdict

HOSTS, GPUS, PARTITION = 2000, 8, 50
MARK = "@slurm-gpustat"


def start_cluster(sandbox: Sandbox, names: list[str]) -> Cluster:
    """One slurmd answers the controller's pings for all nodes, so that their jobs run."""
    cluster = Cluster(
        sandbox,
        [Node("pinged", "")],
        settings={
            "SlurmdTimeout": "0",
            "MaxJobCount": "100000",
            "TreeWidth": "65533",
            "SchedulerType": "sched/builtin",
            "SchedulerParameters": "sched_interval=3600",
            "SlurmctldDebug": "error",
        },
    )
    text = cluster.conf.read_text()
    (line,) = (line for line in text.splitlines(True) if line.startswith("NodeName="))
    nodes = (f"{line.replace('pinged', name).strip()} Gres=gpu:h100:{GPUS}\n" for name in names)

    cluster.stop_controller()
    partitions = (
        f"PartitionName=p{first // PARTITION} Nodes={','.join(names[first:first + PARTITION])}\n"
        for first in range(0, HOSTS, PARTITION)
    )
    cluster.conf.write_text(text.replace(line, line + "".join(nodes)) + "".join(partitions))
    cluster.start_controller()
    wait_until(lambda: set(cluster.run("sinfo -h -o %t").stdout.split()) == {"idle"}, "the nodes")
    return cluster


def fill(cluster: Cluster, answers: Path) -> None:
    """A job on each GPU. Three in four have a process there."""
    users = itertools.cycle(f"{user.pw_uid} {user.pw_gid}" for user in controller.USERS)
    places = (f"p{job // GPUS // PARTITION} *" for job in range(HOSTS * GPUS))
    controller.submit(cluster, (f"{next(users)} {at} gres:gpu:1 1 1024 600\n" for at in places))

    jobs: dict[str, list[str]] = {}
    for line in cluster.run("squeue -h -o '%N %i'").stdout.splitlines():
        name, job = line.split()
        jobs.setdefault(name, []).append(job)

    for name, ids in jobs.items():
        busy = [i for i in range(GPUS) if i % 4]
        readings = ["300, 80, 9000" if i in busy else "50, 0, 4" for i in range(GPUS)]
        lines = [
            f"{MARK} gpus nvidia",
            *(f"{i}, GPU-{i}, {readings[i]}, 81920, Disabled, H100" for i in range(GPUS)),
            f"{MARK} processes 0",
            *(f"GPU-{i}, {100 + i}" for i in busy),
            f"{MARK} end 0",
            *(f"{MARK} {100 + i} 1 0::/slurm/job_{ids[i]}/step_0" for i in busy),
        ]
        (answers / name).write_text("\n".join(lines) + "\n")


def start_sshd(sandbox: Sandbox, answers: Path) -> str:
    """Returns a real ssh. Its logins print a file at once, so no driver's time flatters us."""
    port, key = sandbox.port(), sandbox.path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    settings = [
        f"ListenAddress=127.0.0.1:{port}",
        f"HostKey={key}",
        f"AuthorizedKeysFile={key}.pub",
        *("PidFile=none", "StrictModes=no", "UsePAM=no", "MaxStartups=200", "AcceptEnv=NODE"),
        f"SetEnv=HOME={answers}",  # away from root's .bashrc
        f"ForceCommand=cat {answers}/$NODE",
    ]
    Path("/run/sshd").mkdir(exist_ok=True)
    options = [f"-o{setting}" for setting in settings]
    sandbox.start("sshd", [program("sshd"), "-D", "-f", "/dev/null", *options])
    sandbox.wait_for("sshd", lambda: listening(port))

    known = sandbox.path / "known_hosts"
    known.write_text(f"known {key.with_suffix('.pub').read_text()}")
    return (
        f"exec ssh -F /dev/null -p {port} -i {key} -o HostName=127.0.0.1 -o HostKeyAlias=known "
        f'-o UserKnownHostsFile={known} -o KexAlgorithms=curve25519-sha256 -o SetEnv=NODE=$6 "$@"'
    )


def compare(cluster: Cluster, login: str, rounds: int) -> tuple[dict[str, list[float]], Command]:
    ssh, hosts = cluster.path / "ssh", cluster.path / "hosts"
    ssh.write_text(f"#!/bin/sh\n{login}\n")
    ssh.chmod(0o755)

    options = ["--sample-dir", f"{cluster.path}/samples", "--ssh", str(ssh), "--host-timeout", "60"]
    alone = f"xargs -a {hosts} -P 64 -I % {ssh} -T -x -o BatchMode=yes -- % true"
    sample = Command([CLI, "sample", *options], cluster.env)
    commands = {"ssh alone": Command(alone.split(), cluster.env), "sample": sample}
    return paired(commands, rounds), sample


def run() -> list[bool]:
    with Sandbox() as sandbox:
        names, answers = [f"n{n:04}" for n in range(HOSTS)], sandbox.path / "answers"
        answers.mkdir()
        cluster = start_cluster(sandbox, names)
        fill(cluster, answers)
        (cluster.path / "hosts").write_text("\n".join(names) + "\n")

        print(f"sample, {HOSTS} hosts and {HOSTS * GPUS} jobs, with cat in place of ssh")
        times, sample = compare(cluster, f"exec cat {answers}/$6", 7)
        added = statistics.median(a - b for a, b in zip(times["sample"], times["ssh alone"]))
        print(f"  added to the calls: {added:.2f} s")

        before = cluster.calls()
        rows = json.loads(cluster.run([*sample.words, "--json"]).stdout)["rows"]
        calls = cluster.calls() - before
        if [row["samples"] for row in rows] != [8] * HOSTS * GPUS:
            raise RuntimeError("not every job got its samples")
        floor = Command([controller.FLOOR, "jobs"], cluster.env)
        print(f"  only loading the records: {floor.peak_mib():.0f} MiB")
        met = [verdict("calls to slurmctld", calls, 10), verdict("MiB", sample.peak_mib(), 128)]

        print("jobs, without and with those sums")
        plain = Command([CLI, "jobs"], cluster.env)
        shown = Command([*plain.words, *sample.words[2:4]], cluster.env)
        times = paired({"plain": plain, "with sums": shown}, 21)
        print(f"  with sums / plain: {ratio(times, 'with sums', 'plain'):.2f}")

        print("sample, over a real sshd")
        times, _ = compare(cluster, start_sshd(sandbox, answers), 3)
        return [*met, verdict("sample / ssh alone", ratio(times, "sample", "ssh alone"), 1.1)]
