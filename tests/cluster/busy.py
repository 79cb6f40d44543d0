"""A cluster on which jobs always wait and everyone has limits."""

from __future__ import annotations

import random
import time
from collections.abc import Mapping

from .accounting import Accounting
from .processes import Sandbox
from .slurm import Cluster, Node

TYPES = {"a100": "a1 a2 a3 a4", "l40s": "l1 l2", "h100": "h1 h2", "v100": "v1"}
PARTITION_TYPES = {
    "gpu": ["a100", "l40s"],
    "short": ["a100", "l40s"],
    "vision": ["h100"],
    "nlp": ["v100"],
    "scavenge": list(TYPES),
}
PARTITIONS = [
    "gpu Nodes=a[1-4],l[1-2] MaxTime=3-0 PriorityTier=5 Default=YES PreemptMode=OFF",
    "short Nodes=a[3-4],l[1-2] MaxTime=4:00:00 PriorityTier=5 PreemptMode=OFF",
    "vision Nodes=h[1-2] AllowAccounts=vision MaxTime=3-0 PriorityTier=9 PreemptMode=OFF",
    "nlp Nodes=v1 AllowAccounts=nlp MaxTime=3-0 PriorityTier=9 PreemptMode=OFF",
    "scavenge Nodes=ALL MaxTime=1-0 PriorityTier=1 QOS=spare",
]
# Each user's accounts, the default first.
USERS = {
    "daemon": ["physics"],
    "bin": ["vision", "physics"],
    "games": ["nlp"],
    "man": ["course"],
    "mail": ["course", "nlp"],
    "news": ["physics"],
    "uucp": ["vision"],
    "proxy": ["nlp", "physics"],
    "backup": ["physics"],
    "irc": ["vision"],
}
QOS = {
    "spare": "MaxTRESPerUser=gres/gpu=12",
    "debug": "MaxWall=30 MaxTRESPerJob=gres/gpu=2 MaxJobsPerUser=1",
    "low": "",
}
PREEMPTION: dict[str, dict[str, str]] = {
    "none": {},
    "tiers": {"PreemptType": "preempt/partition_prio", "PreemptMode": "CANCEL"},
    "qos": {"PreemptType": "preempt/qos", "PreemptMode": "CANCEL"},
}
# Backfill rests for a second between passes, and may then find that it is too early.
PASS_SECONDS = 1.2


def add_accounts(cluster: Cluster) -> None:
    accounts = sorted({account for own in USERS.values() for account in own})
    commands = [f"add qos {name} {limits}" for name, limits in QOS.items()]
    commands += [
        "modify qos normal set MaxTRESPerUser=gres/gpu=8 Preempt=low PreemptMode=cancel",
        f"add account {','.join(accounts)} QOS=normal,debug,low DefaultQOS=normal",
        "modify account course set GrpTRES=gres/gpu=6",
    ]
    commands += [
        f"add user {user} Account={','.join(own)} DefaultAccount={own[0]}"
        for user, own in USERS.items()
    ]
    cluster.set_up_accounts(commands, last_user="irc")


def start(
    sandbox: Sandbox, preemption: str = "none", settings: Mapping[str, str] | None = None
) -> Cluster:
    """With no jobs yet."""
    cluster = Cluster(
        sandbox,
        [Node(name, f"gpu:{kind}:4") for kind, names in TYPES.items() for name in names.split()],
        # The partitions' QOS must exist before they name it.
        [partition.replace(" QOS=spare", "") for partition in PARTITIONS],
        {
            **Accounting(sandbox).settings("gres/gpu,gres/gpu:a100"),
            "AccountingStorageEnforce": "associations,limits,qos",
            "PriorityType": "priority/multifactor",
            "PriorityWeightPartition": "10000",
            "SchedulerParameters": "bf_interval=1,sched_interval=1,batch_sched_delay=0,"
            "bf_window=5760",
            **PREEMPTION[preemption],
            **(settings or {}),
        },
    )
    add_accounts(cluster)
    cluster.run("scontrol update PartitionName=scavenge QOS=spare")
    return cluster


def random_place(rng: random.Random) -> tuple[str, str, str]:
    """A user, a partition that admits that user's default account, and one of its types."""
    user = rng.choice(list(USERS))
    own = [name for name in PARTITION_TYPES if name == USERS[user][0]]
    partition = rng.choice(["gpu", "gpu", "short", "scavenge", *own, *own])
    return user, partition, rng.choice(PARTITION_TYPES[partition])


def random_minutes(rng: random.Random, partition: str) -> int:
    return rng.randint(90, 240) if partition == "short" else rng.randint(120, 1200)


def random_qos(rng: random.Random) -> str:
    return rng.choice(["", "", "", "--qos=low"])


def fill(cluster: Cluster, rng: random.Random) -> None:
    """Every node gets a job or two. Nothing may be waiting."""
    for kind, names in TYPES.items():
        for node in names.split():
            for _ in range(rng.choice([1, 1, 1, 2])):
                partition = "scavenge" if kind in ("h100", "v100") or rng.random() < 0.3 else "gpu"
                cluster.try_allocate(
                    f"-p {partition} -w {node} --gres=gpu:{kind}:{rng.choice([1, 1, 2, 2, 3])} "
                    f"-c{rng.choice([2, 2, 4, 8])} --mem={rng.choice([2, 8, 24])}G "
                    f"-t {random_minutes(rng, partition)} {random_qos(rng)}",
                    rng.choice(list(USERS)),
                )


def add_waiting_job(cluster: Cluster, rng: random.Random) -> None:
    """One that is likely to wait, since it wants most of a node or of two."""
    user, partition, kind = random_place(rng)
    nodes = 2 if kind != "v100" and rng.random() < 0.25 else 1
    cluster.submit(
        f"-p {partition} -N{nodes} --gres=gpu:{kind}:{rng.choice([3, 4, 4, 4])} "
        f"-t {random_minutes(rng, partition)} --nice={rng.randint(0, 500)} {random_qos(rng)}",
        user,
        "sleep 100000",
    )


def settle(cluster: Cluster) -> None:
    """Waits until the jobs and their plans have stood still for two passes."""
    last, since = "", 0.0
    while True:
        now = cluster.run(["squeue", "-a", "-h", "-o", "%i %T %Y"]).stdout
        if now != last or "COMPLETING" in now or not since:
            last, since = now, time.monotonic()
        if time.monotonic() - since >= 2 * PASS_SECONDS:
            return
        time.sleep(0.3)


def random_scene(sandbox: Sandbox, seed: int, preemption: str, private: str = "") -> Cluster:
    rng = random.Random(seed)
    cluster = start(sandbox, preemption, {"PrivateData": private})
    fill(cluster, rng)

    later, own = rng.sample([name for names in TYPES.values() for name in names.split()], 2)
    cluster.reserve(
        "later",
        f"nodes={later} flags=ignore_jobs starttime=now+{rng.randint(60, 600)}minutes duration=120",
    )
    if rng.random() < 0.5:
        cluster.reserve("own", f"nodes={own} flags=ignore_jobs users=mail,bin")

    for _ in range(rng.randint(6, 10)):
        add_waiting_job(cluster, rng)
    settle(cluster)
    return cluster
