"""The nodes, people and settings of a living cluster."""

from __future__ import annotations

from dataclasses import dataclass

from ..cluster import Cluster, Node, Sandbox
from ..cluster.accounting import Accounting

GPUS_PER_NODE = {"a100": 4, "l40s": 4, "h100": 8}
NODES = {
    "a100": [f"a{number}" for number in range(10)],
    "l40s": [f"l{number}" for number in range(6)],
    "h100": [f"h{number}" for number in range(4)],
}
GPUS = sum(GPUS_PER_NODE[kind] * len(names) for kind, names in NODES.items())
SHORT_MINUTES = 240
ACCOUNTS = {
    "physics": ["daemon", "sys", "games"],
    "vision": ["bin", "man", "lp"],
    "nlp": ["mail", "news", "uucp"],
    "course": ["proxy", "backup", "irc"],
}
USERS = [user for users in zip(*ACCOUNTS.values()) for user in users]
BACKFILL = {
    "default": "",
    "tuned": "bf_continue,bf_window=2880,bf_resolution=300,bf_max_job_user=10",
}
PREEMPTION: dict[str, dict[str, str]] = {
    "none": {},
    "qos": {"PreemptType": "preempt/qos", "PreemptMode": "REQUEUE"},
    "tiers": {"PreemptType": "preempt/partition_prio", "PreemptMode": "CANCEL"},
}
# What must happen within seconds has a thirtieth of the time on the fast clock.
TIMEOUTS = {
    "MessageTimeout": "100",
    "SlurmdTimeout": "0",
    "BatchStartTimeout": "600",
    "UnkillableStepTimeout": "1000",
}


@dataclass(frozen=True)
class Scene:
    seed: int
    backfill: str
    gap: int  # mean seconds between arrivals
    preemption: str
    priority: str
    private: str
    priority_flags: str = ""

    @staticmethod
    def of(seed: int) -> Scene:
        """Any six seeds in a row have every pair of backfill and gap."""
        return Scene(
            seed,
            backfill=list(BACKFILL)[seed % 2],
            gap=(25, 100, 330)[seed % 3],
            preemption=("none", "qos", "none", "tiers", "none")[seed % 5],
            priority="basic" if seed % 7 == 6 else "multifactor",
            private="usage" if seed % 11 == 10 else "",
        )


def _partitions(scene: Scene) -> list[str]:
    safe = "PriorityTier=2 PreemptMode=OFF" if scene.preemption == "tiers" else ""
    lines = [
        f"gpu Nodes=a[0-9],l[0-5] MaxTime=2-0 Default=YES {safe}",
        f"short Nodes=a[7-9],l[3-5] MaxTime={SHORT_MINUTES} PriorityJobFactor=2 {safe}",
        f"h100 Nodes=h[0-3] MaxTime=2-0 {safe}",
        "cpu Nodes=c0 MaxTime=2-0",
    ]
    if scene.preemption == "tiers":
        lines.append("scavenge Nodes=a[0-9],l[0-5],h[0-3] MaxTime=2-0 PriorityTier=1")
    return lines


def _add_accounts(cluster: Cluster) -> None:
    commands = [
        "add qos low Priority=1",
        "modify qos normal set Priority=10 MaxTRESPerUser=gres/gpu=40 Preempt=low",
        f"add account {','.join(ACCOUNTS)} QOS=normal,low DefaultQOS=normal",
        "modify account physics set FairShare=3",
        "modify account course set GrpTRES=gres/gpu=12",
        *(f"add user {','.join(users)} Account={name}" for name, users in ACCOUNTS.items()),
    ]
    cluster.set_up_accounts(commands, last_user="irc")


def start(sandbox: Sandbox, scene: Scene) -> Cluster:
    hardware = "Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=256000"
    nodes = [
        Node(name, f"gpu:{kind}:{GPUS_PER_NODE[kind]}", hardware=hardware)
        for kind, names in NODES.items()
        for name in names
    ]
    settings = {
        **Accounting(sandbox).settings(),
        "AccountingStorageEnforce": "associations,limits,qos",
        "DefMemPerCPU": "2000",
        "PriorityType": f"priority/{scene.priority}",
        "PriorityFlags": scene.priority_flags,
        "PriorityWeightFairShare": "10000",
        "PriorityWeightAge": "1000",
        "PriorityWeightJobSize": "500",
        "PriorityWeightPartition": "200",
        "PriorityWeightQOS": "1000",
        "PrivateData": scene.private,
        "SchedulerParameters": BACKFILL[scene.backfill],
        **PREEMPTION[scene.preemption],
        **TIMEOUTS,
    }
    nodes.append(Node("c0", "", hardware=hardware))
    cluster = Cluster(sandbox, nodes, _partitions(scene), settings)
    _add_accounts(cluster)
    return cluster
