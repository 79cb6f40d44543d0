"""The views that read slurmctld, on large clusters of cloud nodes, which need no slurmd."""

from __future__ import annotations

import pwd
import random
import statistics
from collections.abc import Iterable, Iterator, Mapping

from ..cluster import Cluster, Sandbox
from ..cluster.slurm import release
from .measure import BUILD, CLI, Command, paired, ratio, verdict

TYPES = ["a100", "h100", "v100", "l40s"]
USERS = [pwd.getpwnam(name) for name in ("daemon", "bin", "games", "man", "nobody")]
FLOOR = str(BUILD / "tests/floor")
ROUNDS = 101


def names(first: int, last: int) -> str:
    return f"n[{first:05}-{last:05}]"


def start(sandbox: Sandbox, size: int, settings: Mapping[str, str] | None = None) -> Cluster:
    port, lines, quarter = sandbox.port(), [], size // len(TYPES)
    block = min(250, quarter)
    for first in range(0, size, block):
        kind = TYPES[first // quarter]
        lines.append(
            f"NodeName={names(first, first + block - 1)} Port={port} State=CLOUD CPUs=64 "
            f"NodeAddr=127.1.{first // block}.[1-{block}] RealMemory=512000 "
            f"Gres=gpu:{kind}:4 Features={kind},ib"
        )
    partitions = [
        "gpu Nodes=ALL Default=YES",
        f"half Nodes={names(0, size // 2 - 1)}",
        f"small Nodes={names(0, 9)}",
    ]
    return Cluster(
        sandbox,
        [],
        partitions,
        lines=lines,
        settings={
            "SuspendProgram": "/bin/true",
            "ResumeProgram": "/bin/true",
            "SuspendTime": "86400",
            "ResumeTimeout": "60000",
            "SlurmdTimeout": "0",
            "MaxJobCount": "100000",
            "GresTypes": "gpu",
            "PrivateData": "cloud" if release() < (23, 2) else "",
            "TreeWidth": "65533",
            "SchedulerType": "sched/builtin",
            "SchedulerParameters": "sched_interval=3600",
            "SlurmctldDebug": "error",
            **(settings or {}),
        },
    )


def job_lines(size: int, count: int, held: bool) -> Iterator[str]:
    rng = random.Random(size + count)
    nodes = [f"n{n:05}" for n in rng.sample(range(size), size)]
    for job in range(count):
        user = rng.choice(USERS)
        place = "small -" if held else f"gpu {','.join(nodes[8 * job:8 * job + 8])}"
        yield (
            f"{user.pw_uid} {user.pw_gid} {place} gres:gpu:{rng.randint(1, 4)} "
            f"{rng.choice([4, 8, 16, 32, 64])} {rng.randint(1, 500) * 1024} 600\n"
        )


def submit(cluster: Cluster, jobs: Iterable[str]) -> None:
    lines = list(jobs)
    for first in range(0, len(lines), 500):
        cluster.run([BUILD / "tests/submit"], input="".join(lines[first : first + 500]))


def mix_states(cluster: Cluster, size: int) -> None:
    """Eight-node jobs of random sizes on 40% of the nodes; 3% drained, 2% down, 2% reserved."""
    submit(cluster, job_lines(size, size // 20, held=False))
    step = size // 100
    for k in range(3):
        cluster.run(
            f"scontrol update nodename={names(30 * k * step, (30 * k + 1) * step - 1)} "
            f"state=drain reason=ticket-{k}"
        )
    cluster.run(f"scontrol update nodename={names(70 * step, 72 * step - 1)} state=down reason=psu")
    cluster.reserve("course", f"nodes={names(80 * step, 82 * step - 1)} flags=ignore_jobs")


def reports(cluster: Cluster, size: int) -> list[bool]:
    snapshot = str(cluster.path / "snapshot.json")
    cluster.run([CLI, "snapshot", "--output", snapshot])
    commands = {
        name: Command(words, cluster.env)
        for name, words in {
            "floor": [FLOOR],
            "floor with jobs": [FLOOR, "jobs"],
            "summary": [CLI],
            "nodes": [CLI, "nodes"],
            "sinfo": ["sinfo", "-O", "Partition,Nodes,StateLong,Gres,GresUsed"],
            "summary --from": [CLI, "--from", snapshot],
        }.items()
    }
    times = paired(commands, ROUNDS)
    print(f"  sinfo / floor: {ratio(times, 'sinfo', 'floor'):.2f}")
    memory = commands["summary"].peak_mib() / commands["floor"].peak_mib()
    figures = [
        (f"{name} / {base}", ratio(times, name, base), target)
        for name, base, target in [
            ("summary", "sinfo", 1),
            ("summary", "floor", 1.05),
            ("nodes", "floor with jobs", 1.1),
            ("summary --from", "floor", 0.05),
        ]
    ] + [("peak memory, summary / floor", memory, 1.5)]
    if size == 10000:
        return [verdict(*figure) for figure in figures]
    for what, value, _ in figures:
        print(f"  {what}: {value:.2f}")
    return [verdict("summary / floor", ratio(times, "summary", "floor"), 1.1)]


def job_views(cluster: Cluster, size: int) -> list[bool]:
    submit(cluster, job_lines(size, 20000 - len(cluster.jobs()), held=True))
    print(f"{size} nodes, {len(cluster.jobs())} jobs")
    times = paired(
        {
            "floor": Command([FLOOR, "jobs"], cluster.env),
            "users": Command([CLI, "users"], cluster.env),
            "queue": Command([CLI, "queue"], cluster.env),
        },
        41,
    )
    return [
        verdict(f"{view} / floor", ratio(times, view, "floor"), 1.2) for view in ("users", "queue")
    ]


def run() -> list[bool]:
    met = []
    for size in (1000, 10000):
        with Sandbox() as sandbox:
            cluster = start(sandbox, size)
            mix_states(cluster, size)
            print(f"{size} nodes, {len(cluster.jobs())} jobs")
            met += reports(cluster, size)
            if size == 10000:
                met += job_views(cluster, size)
    return met


def plugin() -> list[bool]:
    print("sbatch without the option")
    with Sandbox() as sandbox:
        cluster = start(sandbox, 1000)
        conf, stack = cluster.path / "with.conf", cluster.path / "with.stack"
        stack.write_text(f"required {BUILD}/spank_gpustat.so\n")
        conf.write_text(cluster.conf.read_text().replace("plugstack.conf", stack.name))
        words = ["sbatch", "--hold", "-p", "small", "--wrap", "true"]
        times = paired(
            {
                "plain": Command(words, cluster.env),
                "loaded": Command(words, {**cluster.env, "SLURM_CONF": str(conf)}),
            },
            301,
        )
    added = statistics.median(a - b for a, b in zip(times["loaded"], times["plain"]))
    return [verdict("milliseconds added by the plugin", added * 1000, 0.5)]
