"""usage on a year of slurmdbd's records, and on an export."""

from __future__ import annotations

import json
import math
import random
import subprocess
import time
from pathlib import Path

from ..cluster import Sandbox
from ..cluster.past import TYPES, Past
from .controller import FLOOR
from .files import summary
from .measure import CLI, NO_SLURM, Command, paired, ratio, verdict

YEAR = 365 * 86400


def fill(past: Past, count: int, now: int) -> None:
    """Jobs of up to 12 hours, evenly over the year, each with a Jobstats summary."""
    start = f"{now - YEAR} + floor(seq * {(YEAR - 43200) / count})"
    sizes = [f"'{past.tres(**{kind: gpus})}'" for kind in TYPES for gpus in (1, 1, 2, 4)]
    past.add_jobs(
        count,
        time_eligible=f"{start} - crc32(seq) % 7200",
        time_start=start,
        time_end=f"{start} + 1 + crc32(-seq) % 43000",
        id_user="1 + seq % 10",
        account="concat('lab', seq % 31)",
        tres_alloc=f"elt(1 + seq % {len(sizes)}, {', '.join(sizes)})",
        admin_comment=f"'{summary(random.Random(1), 2)}'",
    )


def measure_year(past: Past, jobs: int, rounds: int) -> list[bool]:
    env = past.cluster.env
    commands = {
        view: Command([CLI, view, "--since", "365d", "--json"], env) for view in ("usage", "waste")
    }
    (total,) = json.loads(subprocess.check_output(commands["usage"].words, env=env))["totals"]
    if total["jobs"] != jobs:
        raise RuntimeError(f"usage found {total['jobs']} of {jobs} jobs")

    commands["sacct"] = Command(["sacct", "-aX", "-S", "now-365days"], env)
    commands["floor"] = Command([FLOOR, "year"], env)
    commands["by job"] = Command([CLI, "usage", "--since", "365d", "--by", "job"], env)
    times = paired(commands, rounds)
    print(f"  usage / sacct: {ratio(times, 'usage', 'sacct'):.2f}")
    print(f"  by job / floor: {ratio(times, 'by job', 'floor'):.2f}")
    return [
        verdict("usage / floor", ratio(times, "usage", "floor"), 1.1),
        verdict("waste / floor", ratio(times, "waste", "floor"), 1.1),
        verdict("peak MiB", commands["usage"].peak_mib(), 256),
        verdict("peak MiB, by job", commands["by job"].peak_mib(), 100),
    ]


def database() -> list[bool]:
    with Sandbox() as sandbox:
        past, now = Past(sandbox), int(time.time())
        past.add_event(now - 2 * YEAR, now, "", 0, **dict.fromkeys(TYPES, 400))

        print("a year of 100 jobs")
        fill(past, 100, now)
        met = measure_year(past, 100, 11)

        print("a year of 500,000 jobs")
        fill(past, 500000 - 100, now + 3600)
        return met + measure_year(past, 500000, 5)


def write_export(path: Path, count: int) -> None:
    rng = random.Random(2)
    summaries = [(gpus, summary(rng, gpus)) for gpus in rng.choices([1, 1, 2, 4], k=5000)]

    with path.open("w") as export:
        export.write(
            "JobID|User|Account|State|Submit|Eligible|Start|End|ElapsedRaw|AllocTRES|AdminComment\n"
        )
        for job, (gpus, comment) in enumerate(rng.choices(summaries, k=count)):
            submit = 1760000000 + job * YEAR // count
            start, elapsed = submit + rng.randint(0, 7200), rng.randint(60, 86400)
            times = [
                time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))
                for moment in (submit, submit, start, start + elapsed)
            ]
            export.write(
                f"{job}|user{job % 997}|lab{job % 31}|COMPLETED|{'|'.join(times)}|{elapsed}|"
                f"cpu=8,gres/gpu:{TYPES[job % 3]}={gpus},gres/gpu={gpus},mem=64G,node=1|{comment}\n"
            )


def export() -> list[bool]:
    print("usage --from-sacct, 1,000,000 rows")
    with Sandbox() as sandbox:
        large, small = sandbox.path / "large", sandbox.path / "small"
        write_export(large, 1000000)
        write_export(small, 100000)
        commands = {
            name: Command([CLI, view, "--json", "--from-sacct", str(path)], NO_SLURM)
            for name, view, path in [
                ("usage", "usage", large),
                ("a tenth", "usage", small),
                ("waste", "waste", large),
            ]
        }

        hours = [
            json.loads(subprocess.check_output(commands[name].words, env=NO_SLURM))["totals"][0]
            for name in ("usage", "waste")
        ]
        if not math.isclose(hours[0]["gpu_hours"], hours[1]["gpu_hours"]):
            raise RuntimeError("the two views disagree")

        times = paired(commands, 5)
        return [
            verdict("usage / waste", ratio(times, "usage", "waste"), 1.1),
            verdict("ten times the jobs", ratio(times, "usage", "a tenth"), 11),
            verdict("peak MiB", commands["usage"].peak_mib(), 64),
        ]
