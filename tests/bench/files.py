"""What needs no controller: history, waste from an export, and reading a batch script."""

from __future__ import annotations

import base64
import gzip
import json
import math
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from ..cluster import Sandbox
from .measure import CLI, NO_SLURM, Command, paired, ratio, verdict

YEAR = 365 * 288
FIRST_SAMPLE = 1400000000


def write_log(path: Path, samples: int, seed: int = 1) -> None:
    """Three partitions of four types, and 30 of 200 users in each sample."""
    rng, types, tails = random.Random(seed), ["a100", "h100", "l40s", "v100"], []
    for _ in range(500):
        used = {kind: rng.randint(0, 400) for kind in types}
        totals = [[kind, False, n, 400 - n, 400] for kind, n in used.items()]
        tails.append(
            json.dumps(
                {
                    "cluster": "demo",
                    "partitions": [[p, *row] for p in ("gpu", "long", "preempt") for row in totals],
                    "totals": totals,
                    "users": [
                        [f"user{u}", rng.choice(types), False, rng.randint(1, 32)]
                        for u in rng.sample(range(200), 30)
                    ],
                },
                separators=(",", ":"),
            )[1:]
        )
    with path.open("w") as log:
        for n in range(samples):
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(FIRST_SAMPLE + 300 * n))
            log.write(f'{{"slurm_gpustat_history":1,"time":"{stamp}","ms":0,{rng.choice(tails)}\n')


def history() -> list[bool]:
    print("history")
    with Sandbox() as sandbox:
        commands = {}
        for name, years in (("one year", 1), ("ten years", 10)):
            write_log(sandbox.path / name, years * YEAR)
            commands[name] = Command([CLI, "history", "--log", str(sandbox.path / name)], NO_SLURM)

        # The log ends in the past, so its last week is named by its date.
        since = time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(FIRST_SAMPLE + 300 * (YEAR - 7 * 288)))
        commands["its last week"] = Command(
            [*commands["one year"].words, "--since", since], NO_SLURM
        )

        times = paired(commands, 7)
        print(f"  peak MiB, ten years: {commands['ten years'].peak_mib():.1f}")
        return [
            verdict("peak MiB, one year", commands["one year"].peak_mib(), 64),
            verdict("ten years / one year", ratio(times, "ten years", "one year"), 10),
            verdict("the last week / one year", ratio(times, "its last week", "one year"), 0.3),
        ]


def summary(rng: random.Random, gpus: int) -> str:
    def each(values: list[float]) -> dict[str, float]:
        return {str(i): rng.choice(values) for i in range(gpus)}

    node = {
        "total_memory": 68719476736,
        "used_memory": rng.getrandbits(35),
        "cpus": 8,
        "total_time": round(rng.random() * 1e5, 1),
        "gpu_total_memory": each([85899345920]),
        "gpu_used_memory": each([rng.getrandbits(36) for _ in range(4)]),
        "gpu_utilization": each([0, 0, 12.5, 71.3, 99]),
    }
    text = json.dumps({"gpus": gpus, "total_time": 3600, "nodes": {"gpu01": node}})
    return "JS1:" + base64.b64encode(gzip.compress(text.encode())).decode()


def waste() -> list[bool]:
    print("waste --from-sacct, 1,000,000 rows")
    rng = random.Random(2)
    summaries = [(gpus, summary(rng, gpus)) for gpus in rng.choices([1, 1, 2, 4], k=5000)]
    with Sandbox() as sandbox:
        path = sandbox.path / "export"
        with path.open("w") as export:
            export.write("JobID|User|Account|ElapsedRaw|AllocTRES|AdminComment\n")
            for job, (gpus, comment) in enumerate(rng.choices(summaries, k=1000000)):
                export.write(
                    f"{job}|user{job % 997}|lab{job % 31}|{rng.randint(60, 86400)}|"
                    f"billing=8,cpu=8,gres/gpu={gpus},mem=64G,node=1|{comment}\n"
                )
        ours = Command([CLI, "waste", "--json", "--from-sacct", str(path)], NO_SLURM)
        plain = Command(
            [sys.executable, str(Path(__file__).with_name("plain_waste.py")), str(path)], NO_SLURM
        )
        total = json.loads(subprocess.check_output(ours.words, env=NO_SLURM))["totals"][0]
        if not math.isclose(total["zero_hours"], float(subprocess.check_output(plain.words))):
            raise RuntimeError("the two programs disagree")
        times = paired({"waste": ours, "Python": plain}, 3)
        return [
            verdict("peak MiB", ours.peak_mib(), 64),
            verdict("Python / waste", ratio(times, "Python", "waste"), 2.5, at_least=True),
        ]


def script() -> list[bool]:
    print("fit on a snapshot, for a batch script and for the same job as flags")
    size = "-p gpu --gres=gpu:a100:2 -N 1 -c 4 --mem=8G -t 1:00:00 --hint=nomultithread".split()
    more = "-J train -o %j.out --mail-type=END,FAIL --signal=B:USR1@90 --gpu-bind=closest"
    head = f"#!/bin/bash\n#SBATCH {' '.join(size)}\n#SBATCH {more} --begin=now --open-mode=append\n"
    fit = [CLI, "fit", "--from", str(Path(__file__).parents[1] / "fixtures/snapshot-1.json")]

    with Sandbox() as sandbox:
        commands = {"flags": Command([*fit, *size], NO_SLURM)}
        for lines in (100, 10000):
            path = sandbox.path / f"{lines}.sh"
            path.write_text(head + "srun python train.py --epochs 100 --lr 0.001\n" * lines)
            commands[f"{lines} lines"] = Command([*fit, str(path)], NO_SLURM)
        times = paired(commands, 301)

    added = {
        name: statistics.median(a - b for a, b in zip(times[name], times["flags"])) * 1000
        for name in list(commands)[1:]
    }
    return [verdict(f"milliseconds added by {name}", ms, 2) for name, ms in added.items()]
