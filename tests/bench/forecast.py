"""What the forecast adds on a cluster of 512 GPUs with 2,000 waiting jobs."""

from __future__ import annotations

import json
import random
import resource
import statistics
from collections.abc import Iterator

from ..cluster import Cluster, Sandbox
from . import busy, controller
from .measure import CLI, Command, paired, verdict

NODES, WAITING, ROUNDS = 128, 2000, 11
MINUTES = [60, 240, 720, 1440]


def job_line(rng: random.Random, node: str, gres: str) -> str:
    user = rng.choice(controller.USERS)
    return f"{user.pw_uid} {user.pw_gid} gpu {node} gres:gpu:{gres} 8 65536 {rng.choice(MINUTES)}\n"


def running_jobs(rng: random.Random) -> Iterator[str]:
    for node in range(NODES):
        for gpus in rng.choice([[4], [2, 2], [2, 1, 1], [1, 1, 1, 1]]):
            yield job_line(rng, f"n{node:05}", str(gpus))


def waiting_jobs(rng: random.Random) -> Iterator[str]:
    """One in seven takes any type."""
    for _ in range(WAITING):
        kind = f"{rng.choice(controller.TYPES)}:" if rng.random() > 1 / 7 else ""
        yield job_line(rng, "+", f"{kind}{rng.choice([1, 1, 2, 4])}")


def fill(sandbox: Sandbox, seed: int) -> Cluster:
    rng = random.Random(seed)
    cluster = busy.start(sandbox, NODES, 500)
    controller.submit(cluster, running_jobs(rng))
    busy.set_backfill_interval(cluster, -1)
    controller.submit(cluster, waiting_jobs(rng))
    busy.make_plan(cluster)
    return cluster


def cpu_seconds(command: Command) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command.seconds()
    return spent() - before


def run() -> list[bool]:
    with Sandbox() as sandbox:
        cluster = fill(sandbox, random.randrange(10**6))
        user = ["-u", controller.USERS[0].pw_name]
        sweep = ["fit", "-G", "1", "-t", "4h", "--array", "1-40%8"]
        views = {
            "fit": ["fit", "-G", "4", "-t", "12h"],
            "fit, on one type": ["fit", "-G", "2", "-t", "12h", "--type", "a100"],
            "fit, for a sweep": sweep,
            "why, for a fifth of the queue": ["why"],
        }
        commands = {
            name: Command([CLI, *words, *user], cluster.env) for name, words in views.items()
        }
        plain = Command([CLI, "quota", *user], cluster.env)
        no_cache = Command(commands["fit"].words, {**cluster.env, "XDG_CACHE_HOME": ""})

        print(f"{4 * NODES} GPUs, {WAITING} waiting jobs")
        paired({"quota": plain, **commands, "fit, asking slurmdbd": no_cache}, ROUNDS)
        met = []
        for name, command in commands.items():
            rows = json.loads(cluster.run([*command.words, "--json"], check=False).stdout)["rows"]
            known = sum(row["wait_p90_s"] is not None for row in rows)
            added = statistics.median(
                cpu_seconds(command) - cpu_seconds(plain) for _ in range(ROUNDS)
            )
            what = f"seconds of CPU added to {name}, with a bound in {known} of {len(rows)} rows"
            met.append(verdict(what, added, 0.3))
        return met
