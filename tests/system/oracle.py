"""The scheduler as the judge of what is available."""

import json
import random

from ..cluster import Cluster, Node
from .product import STATES, gpustat, rows

PROBER = "mail"  # who has no other job


def grants(cluster, options, user=PROBER):
    job = cluster.try_allocate(options, user)
    if job:
        cluster.cancel(job)
    return job is not None


def check(cluster, partition="gpu", probe="-c1 --mem=1G", arguments=""):
    """Slurm must grant each row's available GPUs, and refuse one more. Returns the rows."""
    found = rows(cluster, f"nodes -p {partition} {arguments}", user=PROBER)
    assert found
    for row in found:
        assert sum(row[state] for state in STATES) == row["total"]
        kind = "" if row["type_inferred"] or row["type"] == "untyped" else f"{row['type']}:"
        ask = f"-p {partition} -w {row['node']} -t 1 {probe} --gres=gpu:{kind}"
        if row["available"]:
            assert grants(cluster, f"{ask}{row['available']}"), (row, cluster.last_refusal)
        assert not grants(cluster, f"{ask}{row['available'] + 1}"), row
    return found


def fit(cluster, arguments="", user=PROBER):
    """The rows of fit, after checking them against what salloc grants."""
    done = gpustat(cluster, f"fit {arguments} --json", user=user, status=(0, 3))
    found = json.loads(done.stdout)["rows"]
    assert (done.returncode == 0) == any(row["verdict"] == "now" for row in found)
    assert all((row["verdict"] == "now") == bool(row["starts_now"]) for row in found)

    # salloc --immediate neither waits for backfill, nor for the jobs that it preempts to go.
    has_queue = bool(cluster.jobs("-t pending"))
    for row in found:
        if not row["preempts"]:
            granted = grants(cluster, row["options"], user)
            assert not granted or row["starts_now"] is not False, (arguments, row)
            if not has_queue:
                assert (row["verdict"] == "now") == granted, (arguments, row, cluster.last_refusal)
    return found


def random_cluster(sandbox, seed):
    """Six nodes of random make, in overlapping partitions, under a random load."""
    rng = random.Random(seed)
    nodes = []
    for i in range(6):
        gres = rng.choice(
            [
                "gpu:a100:4",
                "gpu:a100:8",
                "gpu:v100:2,gpu:t4:2",
                "gpu:4",
                "gpu:l40s:2,shard:8",
                "gpu:a40:2,mps:200",
            ]
        )
        hardware = (
            f"Sockets=2 CoresPerSocket={rng.choice([2, 4])} "
            f"ThreadsPerCore={rng.choice([1, 2])} RealMemory={rng.choice([8192, 16384])}"
        )
        nodes.append(Node(f"n{i}", gres, rng.choice(["", "Features=h100"]), hardware))
    rule = rng.choice(
        [
            "",
            "OverSubscribe=EXCLUSIVE",
            "ExclusiveUser=YES",
            "MaxCPUsPerNode=4",
            "OverSubscribe=YES:2",
            "MaxTime=60 DefMemPerCPU=2048",
        ]
    )
    others = ",".join(node.name for node in rng.sample(nodes, 4))
    cluster = Cluster(sandbox, nodes, ["gpu Nodes=ALL Default=YES", f"other Nodes={others} {rule}"])
    for _ in range(18):
        node = rng.choice(nodes)
        gres = rng.choice([entry.split(":")[0] for entry in node.gres.split(",")] + [""])
        job = cluster.try_allocate(
            f"-w {node.name} -p {rng.choice(['gpu', 'gpu', 'other'])} -t 50 "
            f"-c{rng.choice([1, 1, 2, 4])} --mem={rng.choice([100, 100, 2000, 7500])} "
            + (f"--gres={gres}:{rng.randint(1, 2)} " if gres else "")
            + ("--exclusive=user" if rng.random() < 0.06 else ""),
            rng.choice(["daemon", "bin"]),
        )
        if job and rng.random() < 0.15:
            cluster.run(f"scontrol suspend {job}")
    first, second = rng.sample(nodes, 2)
    cluster.run(
        f"scontrol update nodename={first.name} state={rng.choice(['drain', 'down'])} "
        "reason=test"
    )
    cluster.reserve(
        "r",
        f"nodes={second.name} flags=ignore_jobs "
        f"starttime={rng.choice(['now', 'now+30minutes'])}",
    )
    return cluster, rng
