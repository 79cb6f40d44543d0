"""Paired runs, and the table that they end up in."""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cluster.processes import program

BUILD = Path(os.environ.get("GPUSTAT_BUILD", Path(__file__).parents[2] / "build"))
CLI = str(BUILD / "slurm-gpustat")
NO_SLURM = {"SLURM_CONF": "/nonexistent", "PATH": os.defpath, "LANG": "C.UTF-8"}


@dataclass
class Command:
    words: Sequence[str]
    env: Mapping[str, str]

    def check(self, status: int) -> None:
        """A job that must wait gives `fit` the most to do, and makes it exit 3, as `free` can."""
        if status != 0 and not (status == 3 and {"fit", "free"} & set(self.words)):
            raise RuntimeError(f"{' '.join(self.words)} failed")

    def seconds(self) -> float:
        path = program(self.words[0])
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(path, [*self.words], self.env, file_actions=quiet), 0)
        self.check(os.waitstatus_to_exitcode(status))
        return time.perf_counter() - start

    def peak_mib(self) -> float:
        """Through GNU time: a child of this process would start with Python's peak."""
        done = subprocess.run(
            [program("time"), "-f", "%M", *self.words],
            env=self.env,
            check=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.check(done.returncode)
        return int(done.stderr.split()[-1]) / 1024


def paired(
    commands: Mapping[str, Command], rounds: int, quietly: bool = False
) -> dict[str, list[float]]:
    """Each round runs every command once, in a new order.

    A command's time depends on which one ran before it, so a rotation would favour some.
    """
    names = list(commands)
    order = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in order.sample(names, len(names)):
            times[name].append(commands[name].seconds())
    for name in [] if quietly else names:
        print(f"  {name}: {statistics.median(times[name]) * 1000:.1f} ms")
    return times


def ratio(times: Mapping[str, Sequence[float]], name: str, base: str) -> float:
    return statistics.median(a / b for a, b in zip(times[name], times[base]))


def verdict(what: str, value: float, target: float, at_least: bool = False) -> bool:
    met = value >= target if at_least else value <= target
    print(
        f"  {what}: {value:.2f} (target: at {'least' if at_least else 'most'} {target})"
        f"{'' if met else '  MISSED'}",
        flush=True,
    )
    return met
