"""The jobs that people submit, and when, drawn from a seed."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist, mean

from .site import GPUS, GPUS_PER_NODE, NODES, SHORT_MINUTES, USERS, Scene

# Run time over time limit at each tenth, for 19,407 GPU jobs on Graham in 2021. Mila published the
# jobs, in mila-iqia/slurm-queue-time-pred.
DECILES = [0, 0.001, 0.014, 0.06, 0.10, 0.22, 0.31, 0.32, 0.40, 0.75, 1]
HABIT = 0.7  # how closely a job's place among those follows its user's
USER_WEIGHTS = [8, 6, *[1] * (len(USERS) - 2)]
LIMIT_MINUTES = [30, 60, 120, 240, 480, 720, 1440]
LOAD = 0.95
# This share of submissions is a shell loop, with so many copies of one job.
LOOPS = 0.04
LOOP_COPIES = range(5, 21)


@dataclass
class Job:
    user: str
    options: list[str]
    gpus: int  # of one task, on all its nodes
    tasks: int
    run_seconds: int

    def script(self) -> str:
        """An array's tasks end within a tenth of each other."""
        lines = [f"#SBATCH {option}" for option in self.options]
        seconds = f"{self.run_seconds} * (100 - ${{SLURM_ARRAY_TASK_ID:-0}} % 10) / 100"
        return "\n".join(["#!/bin/sh", *lines, f"exec sleep $(({seconds}))", ""])


class Workload:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.rng = scene, random.Random(scene.seed)
        self._habits = {user: self.rng.gauss(0, 1) for user in USERS}

        # Jobs are as long as it takes to offer LOAD at the scene's gap.
        self._scale = 1.0
        sample = [self.job() for _ in range(5000)]
        gpu_seconds = mean(job.gpus * job.tasks * job.run_seconds for job in sample)
        self._scale = LOAD * GPUS * scene.gap / gpu_seconds

    def minutes(self, rng: random.Random) -> int:
        return min(2880, math.ceil(rng.choice(LIMIT_MINUTES) * self._scale))

    def _run_seconds(self, user: str, minutes: int) -> int:
        score = HABIT * self._habits[user] + math.sqrt(1 - HABIT**2) * self.rng.gauss(0, 1)
        tenth, part = divmod(NormalDist().cdf(score) * 10, 1)
        low, high = DECILES[int(tenth) : int(tenth) + 2]
        return int(60 * minutes * (low + part * (high - low)))

    def _place(self, kind: str, minutes: int) -> list[str]:
        rng = self.rng
        partition = "h100" if kind == "h100" else "gpu"
        if partition == "gpu" and minutes <= SHORT_MINUTES:
            partition = rng.choice(["gpu", "gpu", "gpu", "short", "gpu,short"])

        if rng.random() > 0.15:
            return [f"-p {partition}"]
        if self.scene.preemption == "tiers":
            return ["-p scavenge"]
        return [f"-p {partition}", "--qos=low"]

    def job(self) -> Job:
        rng = self.rng
        (user,) = rng.choices(USERS, USER_WEIGHTS)
        minutes = self.minutes(rng)
        seconds = self._run_seconds(user, minutes)
        if rng.random() < 0.12:
            where = rng.choice(["-p cpu -c 16", "-p cpu -c 32", "-p cpu -c 32", "-p gpu -c 8"])
            return Job(user, [where, f"-t {minutes}"], 0, 1, seconds)

        (kind,) = rng.choices(list(NODES), [GPUS_PER_NODE[k] * len(NODES[k]) for k in NODES])
        nodes, gpus = rng.choices([(1, 1), (1, 2), (1, 4), (2, 4)], [9, 5, 4, 1])[0]
        gres = f"gpu:{gpus}" if rng.random() < 0.15 else f"gpu:{kind}:{gpus}"
        options = [*self._place(kind, minutes), f"-N {nodes}", f"--gres={gres}", f"-t {minutes}"]
        options.append(f"-c {gpus * rng.choice([1, 2, 4, 4, 8])}")
        if rng.random() < 0.3:
            options.append(f"--mem={gpus * rng.choice([8, 32, 60])}G")

        tasks = rng.choice([8, 20]) if nodes == 1 and rng.random() < 0.04 else 1
        if tasks > 1:
            options.append(f"--array=1-{tasks}{rng.choice(['', '', '%4'])}")
        return Job(user, options, nodes * gpus, tasks, seconds)

    def arrivals(self) -> Iterator[tuple[float, Job]]:
        """Seconds since the start. The load swings by 40%, and rises first."""
        rng, period = self.rng, 200 * self.scene.gap
        mean_copies = 1 + LOOPS * (mean(LOOP_COPIES) - 1)
        when = 0.0
        while True:
            rate = (1 + 0.4 * math.sin(math.tau * when / period)) / self.scene.gap
            when += rng.expovariate(rate / mean_copies)

            job = self.job()
            is_loop = job.tasks == 1 and rng.random() < LOOPS
            for _ in range(rng.choice(LOOP_COPIES) if is_loop else 1):
                when += 5 * is_loop
                yield when, job
