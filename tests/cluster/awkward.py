"""A cluster with one node for each way in which a GPU count goes wrong."""

from __future__ import annotations

from collections.abc import Mapping

from .processes import IS_ROOT, Sandbox
from .slurm import Cluster, Node

LONG_NAME = "gpu-node-with-a-very-long-name-in-the-basement"

NODES = [
    *(Node(name, cores="0-15") for name in ("busy", "nocpu", "draining", "nomem")),
    *(Node(name) for name in ("dead", "booked", "owned", "paused")),
    Node("mixed", "gpu:v100:2,gpu:t4:2"),
    Node("plain", "gpu:4", "Features=h100,ib", cores="0-15"),
    Node("sharded", "gpu:l40s:2,shard:8"),
    Node("mps", "gpu:a40:2,mps:200"),
    Node("mig", "gpu:nvidia_a100_1g.10gb:4,gpu:nvidia_a100_3g.40gb:1"),
    Node(LONG_NAME, "gpu:rtx_2080-ti:8"),
]
PARTITIONS = ["gpu Nodes=ALL Default=YES", "preempt Nodes=busy,nocpu,draining,mixed"]


def start(sandbox: Sandbox, settings: Mapping[str, str] | None = None) -> Cluster:
    """57 GPUs: 25 used, 13 available, 6 down, 4 reserved and 9 stranded."""
    cluster = Cluster(sandbox, NODES, PARTITIONS, settings)
    for user, options in [
        ("daemon", "-w busy --gres=gpu:a100:1 -t 2:00:00"),
        ("bin", "-w busy -p preempt --gres=gpu:2 -t 4:00:00"),
        ("daemon", "-w nocpu,draining -N2 --gpus=3 -t 8:00:00"),
        ("bin", "-w nocpu -c15"),
        ("man", "-w nomem --gres=gpu --mem=64000 -t 1-0"),
        ("man", "-w owned --gres=gpu:1 --exclusive=user -t 1-0"),
        ("bin", "-w mixed --gres=gpu:3 -t 6:00:00"),
        ("daemon", "-w plain --gpus-per-task=1 -n2 -t 3:00:00"),
        ("man", "-w sharded --gres=shard:3"),
        ("man", "-w mps --gres=mps:30"),
        ("bin", "-w mig --gres=gpu:nvidia_a100_1g.10gb:2 -t 30"),
        ("daemon", f"-w {LONG_NAME} --gpus-per-node=5 -t 12:00:00"),
    ]:
        cluster.allocate(options, user)
    cluster.run(f"scontrol suspend {cluster.allocate('-w paused --gres=gpu:3', 'bin')}")
    cluster.run("scontrol update nodename=draining state=drain reason='fan replacement'")
    cluster.run("scontrol update nodename=dead state=down reason='power supply'")
    cluster.reserve("course", f"nodes=booked users={'games' if IS_ROOT else 'root'}")
    return cluster
