"""Each view through each interface that has it, on a small and a large cluster drawn anew."""

from __future__ import annotations

import os
import random
import re
import select
import statistics
import time
from collections.abc import Mapping
from pathlib import Path

from ..cluster import Cluster, Sandbox
from . import busy, controller, files
from .measure import BUILD, CLI, Command, paired, ratio, verdict
from .top import top

SIZES = (20, 10000)
DOORS = ("floor", "command", "snapshot", "library", "top", "plugin", "timer")
ROUNDS, TOP_ROUNDS = 11, 5
USER = busy.ASKER.pw_name
TIMER = Path(__file__).parents[2] / "cmake/install/slurm-gpustat-refresh.sh"

# Each view's settings, the arguments of its floor if it has one, and its key in top.
VIEWS: dict[str, tuple[list[str], list[str] | None, str]] = {
    "summary": ([], [], "1"),
    "nodes": ([], ["jobs"], "3"),
    "jobs": ([], ["jobs"], "4"),
    "users": ([], ["jobs"], ""),
    "queue": ([], ["jobs"], "5"),
    "status": ([], ["jobs"], ""),
    "free": ([f"user={USER}"], ["jobs", USER], "2"),
    "quota": ([f"user={USER}"], ["jobs", USER], ""),
    "fit": ([f"user={USER}", "gpus=4", "time=12h"], ["jobs", USER], ""),
    "why": ([f"user={USER}"], ["jobs", USER], "6"),
    "snapshot": (["all", "with-jobs"], ["jobs", ""], ""),
    "record": (["log={folder}/samples"], ["jobs"], ""),
    "usage": (["since=365d"], ["year"], ""),
    "waste": (["since=365d"], ["year"], ""),
    "history": (["log={folder}/log"], None, ""),
}
Cells = dict[tuple[str, str], float]


def start(sandbox: Sandbox, size: int, seed: int) -> Cluster:
    rng = random.Random(seed)
    cluster = busy.start(sandbox, size, 10 * busy.MANY_ACCOUNTS)
    controller.submit(cluster, busy.running_jobs(size - size % 8, rng))
    busy.set_backfill_interval(cluster, -1)
    controller.submit(cluster, busy.waiting_jobs(max(size // 5, 2 * busy.OWN_JOBS), rng))
    print(f"{size} nodes, {len(cluster.jobs())} jobs, {busy.make_plan(cluster)} of them planned")

    files.write_log(sandbox.path / "log", files.YEAR // 12, seed)
    cluster.run([CLI, "snapshot", "--all", "--with-jobs", "--output", sandbox.path / "state"])
    return cluster


def commands_for(view: str, cluster: Cluster) -> dict[str, Command]:
    folder = cluster.sandbox.path
    settings, floor, _ = VIEWS[view]
    settings = [setting.format(folder=folder) for setting in settings]
    command = [CLI, view, *(f"--{setting}" for setting in settings)]

    words = {"command": command, "library": [str(BUILD / "tests/ask"), view, *settings]}
    if floor is not None:
        words["floor"] = [controller.FLOOR, *floor]
    if floor not in (None, ["year"]):
        words["snapshot"] = [*command, f"--from={folder}/state"]

    if view == "summary":
        (cluster.path / "plugstack.conf").write_text(f"required {BUILD}/spank_gpustat.so\n")
        words["plugin"] = ["srun", "--gpu-report"]
    if view == "snapshot":
        script = TIMER.read_text().replace("@bindir@", str(BUILD)).replace("/var/", f"{folder}/v/")
        (folder / "v/log").mkdir(parents=True)
        words["timer"] = ["sh", "-c", script]
    return {door: Command(each, cluster.env) for door, each in words.items()}


def wait_for_rows(terminal: int) -> None:
    """top's title then counts them. ncurses may move the cursor in place of a space."""
    seen = b""
    while not re.search(rb"1(\x1b\[[\d;]*[A-Za-z]| )+of", seen):
        if not select.select([terminal], [], [], 30)[0]:
            raise RuntimeError(f"top showed no rows: {seen!r}")
        seen += os.read(terminal, 1 << 16)


def seconds_in_top(env: Mapping[str, str], key: str) -> float:
    """From top's start to its first tab, and from a key to any other."""
    began = time.perf_counter()
    with top(env, "-i", "600", "-u", USER) as screen:
        wait_for_rows(screen.terminal)
        if key != "1":
            screen.drain(0.1)
            began = time.perf_counter()
            os.write(screen.terminal, key.encode())
            wait_for_rows(screen.terminal)
        return time.perf_counter() - began


def measure(size: int, seed: int) -> tuple[Cells, Cells]:
    """The medians in seconds, and their ratios to the floor."""
    seconds: Cells = {}
    ratios: Cells = {}
    with Sandbox() as sandbox:
        cluster = start(sandbox, size, seed)
        for view, (_, floor, key) in VIEWS.items():
            times = paired(commands_for(view, cluster), ROUNDS, quietly=True)
            seconds.update({(view, door): statistics.median(times[door]) for door in times})
            if floor is not None:
                ratios.update({(view, door): ratio(times, door, "floor") for door in times})

            if key:
                each = [seconds_in_top(cluster.env, key) for _ in range(TOP_ROUNDS)]
                seconds[view, "top"] = statistics.median(each)
                ratios[view, "top"] = seconds[view, "top"] / seconds[view, "floor"]
    return seconds, ratios


def cell(results: list[tuple[Cells, Cells]], view: str, door: str) -> str:
    """Ratios to the floor, or milliseconds for the floor itself and where there is none."""
    if (view, door) not in results[0][0]:
        return ""
    if door == "floor" or (view, door) not in results[0][1]:
        return " / ".join(f"{seconds[view, door] * 1000:.0f}" for seconds, _ in results) + " ms"
    return " / ".join(f"{ratios[view, door]:.2f}" for _, ratios in results)


def run() -> list[bool]:
    seed = int(os.environ.get("SEED", random.SystemRandom().randrange(10**6)))
    print(f"SEED={seed}")
    results = [measure(size, seed) for size in SIZES]

    print(f"| | {' | '.join(DOORS)} |")
    for view in VIEWS:
        print(f"| `{view}` | {' | '.join(cell(results, view, door) for door in DOORS)} |")

    (small, _), (large, _) = results
    growth = max(large[place] / small[place] for place in large)
    return [verdict("the most that a time grows", growth, SIZES[1] / SIZES[0])]
