"""Ten times the input against the time and memory that it takes, from made-up snapshots."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..cluster import Sandbox
from .measure import CLI, NO_SLURM, Command, paired, ratio, verdict

FIXTURE = Path(__file__).parents[1] / "fixtures/snapshot-1.json"
# Tenfold, with room for sorting and for the processor's caches.
IN_STEP = 15


def like_first(table: dict[str, Any], count: int, **columns: Any) -> dict[str, Any]:
    """`count` copies of the table's first record. A column is given as a list or as one value."""
    result: dict[str, Any] = {"count": count}
    for key, column in table.items():
        if key != "count":
            first = column["values"][0] if isinstance(column, dict) else column[0]
            value = columns.get(key, first)
            one_each = key in columns and isinstance(value, list)
            result[key] = value if one_each else {"values": [value], "runs": f"0*{count}"}
    return result


def write_snapshot(path: Path, nodes: int, types: int, ranges: list[str], jobs: int) -> None:
    """Each job holds one GPU or, if its number is odd, waits for one."""
    data = json.loads(FIXTURE.read_text())
    cluster = data["clusters"][0]
    gres = [f"gpu:t{n % types}:8" for n in range(nodes)]
    cluster["nodes"] = like_first(
        cluster["nodes"],
        nodes,
        name=[f"n{n}" for n in range(nodes)],
        gres=gres,
        gres_used=None,
        flags="",
    )
    cluster["partitions"] = like_first(
        cluster["partitions"],
        len(ranges),
        name=[f"p{p}" for p in range(len(ranges))],
        nodes=ranges,
        flags="whole_cores",
    )
    cluster["reservations"] = {key: 0 if key == "count" else [] for key in cluster["reservations"]}
    held = [[f"gpu:t{j % nodes % types}:1(IDX:0)"] for j in range(jobs)]
    cluster["jobs"] = like_first(
        cluster["jobs"],
        jobs,
        id=list(range(1, jobs + 1)),
        user=[f"u{j // 2 % 15000}" for j in range(jobs)],
        partition=[f"p{j % len(ranges)}" for j in range(jobs)],
        flags=["pending" if j % 2 else "" for j in range(jobs)],
        nodes=["" if j % 2 else str(j % nodes) for j in range(jobs)],
        gres=[[] if j % 2 else held[j] for j in range(jobs)],
        array_id=0,
        array_tasks=1,
        per_node="gres:gpu:1",
    )
    path.write_text(json.dumps(data))


def growth(view: list[str], small: Path, large: Path, most_mib: int) -> list[bool]:
    commands = {
        name: Command([CLI, *view, "--from", str(path)], NO_SLURM)
        for name, path in (("small", small), ("large", large))
    }
    times = paired(commands, 5)
    peaks = [command.peak_mib() for command in commands.values()]
    print(f"  peak MiB: {peaks[0]:.0f} and {peaks[1]:.0f}")
    return [
        verdict("time, large / small", ratio(times, "large", "small"), IN_STEP),
        verdict("memory, large / small", peaks[1] / peaks[0], IN_STEP),
        verdict("peak MiB, large", peaks[1], most_mib),
    ]


def run() -> list[bool]:
    with Sandbox() as sandbox:
        small, large = sandbox.path / "small", sandbox.path / "large"

        print("fit, 10,000 nodes of 100 types, all in 50 and in 500 partitions")
        for path, partitions in ((small, 50), (large, 500)):
            write_snapshot(path, 10000, 100, ["0-9999"] * partitions, 1)
        results = growth(["fit"], small, large, 68)

        print("queue, 1,000 nodes, 200 partitions, 200 types and 2,000 jobs, and ten times each")
        for path, n in ((small, 1000), (large, 10000)):
            write_snapshot(path, n, n // 5, [f"{p}-{p + 4}" for p in range(0, n, 5)], 2 * n)
        results += growth(["queue"], small, large, 64)

        print("jobs, 80,000 jobs, with and without -u and 15,000 names")
        write_snapshot(large, 10000, 4, ["0-9999"], 80000)
        words = [CLI, "jobs", "--from", str(large)]
        names = ",".join(f"u{n}" for n in range(15000))
        commands = {"all": Command(words, NO_SLURM), "-u": Command([*words, "-u", names], NO_SLURM)}
        return [*results, verdict("-u / all", ratio(paired(commands, 5), "-u", "all"), 2)]
