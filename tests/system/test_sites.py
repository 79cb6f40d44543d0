"""Slurm settings that bend the counting rule, each against the scheduler."""

import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.slurm import release
from . import oracle
from .product import STATES, gpustat, report, rows, seconds, table


def states(found):
    """{node: "1 used, 3 stranded"}"""
    return {row["node"]: ", ".join(f"{row[s]} {s}" for s in STATES if row[s]) for row in found}


def nodes(names, **options):
    return [Node(name, **options) for name in names.split()]


def test_partition_states_and_access(sandbox):
    rules = {
        "down": "State=DOWN",
        "drain": "State=DRAIN",
        "inactive": "State=INACTIVE",
        "resv": "ReqResv=YES",
        "root": "RootOnly=YES",
    }
    cluster = Cluster(
        sandbox,
        [*nodes("a orphan"), Node("silent", slurmd=False)],
        [
            "gpu Nodes=a,silent Default=YES",
            *(f"{name} Nodes=a {rule}" for name, rule in rules.items()),
        ],
    )
    assert states(oracle.check(cluster)) == {"a": "4 available", "silent": "4 down"}
    for name in rules:
        wanted = "4 reserved" if name in ("resv", "root") else "4 down"
        assert states(oracle.check(cluster, name)) == {"a": wanted}
    assert table(rows(cluster, "nodes"), "node", "down reason")["orphan"] == (4, "in no partition")
    assert table(report(cluster)["totals"], "type", "available down") == {"a100": (4, 8)}
    assert table(report(cluster, "-p down,root")["totals"], "type", "reserved down") == {
        "a100": (4, 0)
    }


def test_nodes_are_down_just_after_a_restart(sandbox):
    cluster = Cluster(sandbox, nodes("a"))
    sandbox.stop("demo-a")
    cluster.stop_controller()
    for file in (cluster.path / "state").glob("node_state*"):
        file.unlink()
    cluster.start_controller()
    assert states(oracle.check(cluster)) == {"a": "4 down"}


def test_reservations(sandbox):
    cluster = Cluster(
        sandbox,
        [
            *nodes("some full flex maint soon"),
            Node(
                "threads",
                hardware="Sockets=1 CoresPerSocket=4 " "ThreadsPerCore=2 RealMemory=64000",
            ),
        ],
    )
    for name in ("some", "full", "threads"):
        cluster.reserve(name, f"nodes={name} corecnt=2")
    cluster.allocate("-w full -c14")
    for name in ("flex", "maint"):
        cluster.reserve(name, f"nodes={name} flags={name}")
    cluster.reserve("soon", "nodes=soon starttime=now+2hours")
    found = oracle.check(cluster)
    assert states(found) == {
        "some": "4 available",
        "full": "4 reserved",
        "flex": "4 reserved",
        "maint": "4 down",
        "soon": "4 available",
        "threads": "4 available",
    }
    assert table(found, "node", "cpus_free")["threads"] == 4
    until = table(found, "node", "available_until")
    assert abs(seconds(until["soon"]) - time.time() - 7200) < 120 and until["some"] is None
    assert "Reserved later: 4 of the available" in gpustat(cluster).stdout


def test_magnetic_reservation(sandbox):
    # On its own, because beside one Slurm can revoke what it grants on other nodes.
    cluster = Cluster(sandbox, nodes("a"))
    cluster.reserve("magnet", "nodes=a flags=magnetic")
    assert states(oracle.check(cluster)) == {"a": "4 reserved"}


def test_private_reservation(sandbox):
    cluster = Cluster(sandbox, nodes("a b"), settings={"PrivateData": "reservations"})
    cluster.reserve("secret", "nodes=a")
    assert states(oracle.check(cluster)) == {"a": "4 reserved", "b": "4 available"}
    assert "PrivateData hides reservations" in report(cluster, user="nobody")["warnings"][0]


def test_exclusive_jobs_and_partitions(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("idle user mcs running suspended holding"),
        [
            "gpu Nodes=ALL Default=YES",
            "whole Nodes=ALL OverSubscribe=EXCLUSIVE",
            "owner Nodes=ALL ExclusiveUser=YES",
        ],
        {"MCSPlugin": "mcs/user", "MCSParameters": "ondemand,ondemandselect"},
    )
    cluster.allocate("-w user --exclusive=user")
    cluster.allocate("-w mcs --exclusive=mcs")
    cluster.allocate("-w running")
    cluster.run(f"scontrol suspend {cluster.allocate('-w suspended')}")
    cluster.run(f"scontrol suspend {cluster.allocate('-w holding --gres=gpu:1')}")
    wanted = {
        "idle": "4 available",
        "user": "4 stranded",
        "mcs": "4 stranded",
        "running": "4 available",
        "suspended": "4 available",
        "holding": "1 used, 3 available",
    }
    assert states(oracle.check(cluster)) == wanted
    wanted.update(running="4 stranded", holding="1 used, 3 stranded")
    assert states(oracle.check(cluster, "whole")) == wanted
    assert states(oracle.check(cluster, "owner")) == {**wanted, "suspended": "4 stranded"}


def test_suspended_job_that_leaves_no_trace(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("a b"),
        ["gpu Nodes=ALL", "owner Nodes=ALL ExclusiveUser=YES"],
        {"SelectTypeParameters": "CR_Core"},
    )
    cluster.run(f"scontrol suspend {cluster.allocate('-p gpu -w a')}")
    assert states(oracle.check(cluster, "owner")) == {"a": "4 stranded", "b": "4 available"}


@pytest.mark.parametrize(
    "rule, plain_job, sharing_job",
    [
        ("FORCE:2", "4 stranded", "4 stranded"),
        ("FORCE:1", "4 stranded", "4 available"),
        ("YES:2", "4 available", "4 stranded" if release() < (23, 11) else "4 available"),
    ],
)
def test_sharing_and_plain_jobs_keep_each_other_off(sandbox, rule, plain_job, sharing_job):
    cluster = Cluster(
        sandbox,
        nodes("p s"),
        ["gpu Nodes=ALL Default=YES", f"share Nodes=ALL OverSubscribe={rule}"],
    )
    cluster.allocate("-w p")
    cluster.allocate("-w s -p share")
    assert states(oracle.check(cluster, "share")) == {"p": plain_job, "s": "4 available"}
    assert states(oracle.check(cluster, "gpu")) == {"p": "4 available", "s": sharing_job}


def test_job_that_asks_to_share(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("s"),
        [
            "gpu Nodes=ALL",
            "may Nodes=ALL OverSubscribe=YES:2",
            "must Nodes=ALL OverSubscribe=FORCE:2",
        ],
    )
    cluster.allocate("-p may --oversubscribe")
    assert states(oracle.check(cluster, "gpu")) == {"s": "4 stranded"}
    assert states(oracle.check(cluster, "must")) == {"s": "4 available"}


def test_private_jobs_make_sharing_doubtful(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("s"),
        ["gpu Nodes=ALL", "share Nodes=ALL OverSubscribe=FORCE:2"],
        {"PrivateData": "jobs"},
    )
    cluster.allocate("-p share")
    assert states(oracle.check(cluster, "gpu")) == {"s": "4 stranded"}
    assert "in doubt" in report(cluster, user="nobody")["warnings"][0]


def test_full_cores_and_caps(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("yes force own foreign"),
        [
            "yes Nodes=yes OverSubscribe=YES",
            "force Nodes=force OverSubscribe=FORCE:2",
            "capped Nodes=own,foreign MaxCPUsPerNode=4",
            "gpu Nodes=foreign",
        ],
    )
    for options in ("-p yes -c16", "-p force -c16", "-p capped -w own -c4", "-p gpu -c8"):
        cluster.allocate(options)
    assert states(oracle.check(cluster, "yes")) == {"yes": "4 stranded"}
    assert states(oracle.check(cluster, "capped")) == {
        "own": "4 stranded",
        "foreign": "4 available",
    }
    # Too low on purpose: cores filled once read the same as cores filled twice.
    assert states(rows(cluster, "nodes -p force")) == {"force": "4 stranded"}
    assert oracle.grants(cluster, "-p force --gres=gpu:4")


def test_node_without_declared_memory(sandbox):
    cluster = Cluster(sandbox, [Node("a", hardware="CPUs=4")], settings={"DefMemPerCPU": ""})
    assert states(oracle.check(cluster, probe="-c1")) == {"a": "4 available"}


@pytest.mark.parametrize(
    "cluster_rule, partition_rule",
    [("CR_Core", ""), ("CR_CPU", ""), ("CR_Core_Memory", "SelectTypeParameters=CR_Core")],
)
def test_memory_that_is_not_counted(sandbox, cluster_rule, partition_rule):
    cluster = Cluster(
        sandbox,
        nodes("a"),
        [f"gpu Nodes=a {partition_rule}", "other Nodes=a"],
        {"SelectTypeParameters": cluster_rule},
    )
    cluster.allocate("-p other --mem=64000")
    assert states(oracle.check(cluster)) == {"a": "4 available"}


def test_whole_nodes_over_max_cpus_per_node(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("a"),
        [f"cap{n} Nodes=a OverSubscribe=EXCLUSIVE MaxCPUsPerNode={n}" for n in (15, 16)],
    )
    assert states(oracle.check(cluster, "cap15")) == {"a": "4 stranded"}
    assert states(oracle.check(cluster, "cap16")) == {"a": "4 available"}


@pytest.mark.parametrize("private", ["", "jobs"])
def test_a_held_topology_block(sandbox, private):
    if release() < (24, 5):
        assert "topo" not in Cluster(sandbox, nodes("a")).run("salloc --help").stdout
        return
    (sandbox.path / "demo").mkdir()
    (sandbox.path / "demo/topology.conf").write_text(
        "BlockName=one Nodes=a,b\nBlockName=two Nodes=c,d\nBlockSizes=2\n"
    )
    cluster = Cluster(
        sandbox,
        nodes("a b c d"),
        ["gpu Nodes=ALL Default=YES", "blocks Nodes=ALL ExclusiveTopo=YES"],
        {"TopologyPlugin": "topology/block", "PrivateData": private},
    )
    for options in ("-w a --exclusive=topo", "-w a -p blocks", "-w a,b --exclusive=topo"):
        job = cluster.allocate(options)
        found = oracle.check(cluster)
        assert table(found, "node", "available") == {"a": 0, "b": 0, "c": 4, "d": 4}
        assert all("topology block" in row["reason"] for row in found if row["unavailable"])
        if not private:
            oracle.check(cluster, "blocks")
        cluster.cancel(job)
    cluster.allocate("-w a")
    if private:
        # Too low on purpose: a hidden job could be one that holds its block.
        found = rows(cluster, "nodes -p gpu", user=oracle.PROBER)
        assert table(found, "node", "available") == {"a": 0, "b": 4, "c": 4, "d": 4}
    else:
        assert {row["available"] for row in oracle.check(cluster)} == {4}
    # Too low on purpose: the records do not say that c and d are in another block than a.
    found = report(cluster, "nodes -p blocks")
    assert {row["stranded"] for row in found["rows"]} == {4}
    assert "ExclusiveTopo" in found["warnings"][0]
    assert report(cluster)["warnings"] == found["warnings"]
    assert report(cluster, "nodes -p gpu")["warnings"] == []
    assert not oracle.grants(cluster, "-p blocks -w b --gres=gpu:1")


@pytest.mark.parametrize("kind", ["block", "tree"])
def test_blocks_in_topology_yaml(sandbox, kind):
    if release() < (25, 5):
        assert "topoconf" not in Cluster(sandbox, nodes("a")).run("scontrol --help").stdout
        return
    shapes = {
        "block": "{block_sizes: [2], blocks: [{block: one, nodes: 'a,b'}]}",
        "tree": "{switches: [{switch: one, nodes: 'a,b'}]}",
    }
    (sandbox.path / "demo").mkdir()
    (sandbox.path / "demo/topology.yaml").write_text(
        f"---\n- topology: only\n  cluster_default: true\n  {kind}: {shapes[kind]}\n"
    )
    cluster = Cluster(sandbox, nodes("a b"))
    cluster.allocate("-w a,b --exclusive=topo" if kind == "block" else "-w a,b")
    assert {row["available"] for row in oracle.check(cluster)} == {0 if kind == "block" else 4}

    before = cluster.calls()
    gpustat(cluster)
    assert cluster.calls() - before == (5 if kind == "block" else 4)


def test_a_node_that_registers_itself(sandbox):
    port = str(sandbox.port())
    cluster = Cluster(sandbox, nodes("a"), settings={"MaxNodeCount": "4", "SlurmdPort": port})
    with (cluster.path / "gres.conf").open("a") as gres:
        gres.write(cluster.gres_lines(Node("late", "gpu:t4:2")))
    cluster.start_node("late", "-Z", "--conf", "Gres=gpu:t4:2 RealMemory=8000")
    wait_until(lambda: "idle" in cluster.run("sinfo -h -n late -o %T").stdout, "the node")
    cluster.allocate("-w late --gres=gpu:1")
    assert states(oracle.check(cluster)) == {"a": "4 available", "late": "1 used, 1 available"}
    assert rows(cluster, "jobs")[0]["nodelist"] == ["late"]


def test_select_linear(sandbox):
    cluster = Cluster(
        sandbox,
        nodes("a b"),
        ["gpu Nodes=ALL Default=YES MaxCPUsPerNode=4"],
        settings={
            "SelectType": "select/linear",
            "SelectTypeParameters": "CR_Memory",
            "GresTypes": "gpu",
        },
    )
    cluster.allocate("-w a")
    assert table(oracle.check(cluster), "node", "available") == {"a": 0, "b": 4}


def test_hardware_for_which_the_plain_rule_holds(sandbox):
    cluster = Cluster(
        sandbox,
        [
            Node("cores", extra="CoreSpecCount=2"),
            Node("memory", extra="MemSpecLimit=4000"),
            Node("socket", cores="0-7"),
            Node("shards", "gpu:4,shard:16", cores="0-15"),
            Node("mps", "gpu:4,mps:400", cores="0-15"),
        ],
        settings={"MaxNodeCount": "8"},
    )
    for options in (
        "cores -c14",
        "memory --mem=59500",
        "socket -c8 -m block:block",
        "shards --gres=shard:2",
        "mps --gres=mps:10",
    ):
        cluster.allocate(f"-w {options}")
    with (cluster.path / "gres.conf").open("a") as gres:
        gres.write(cluster.gres_lines(Node("dynamic")))
    cluster.run(
        f"scontrol create nodename=dynamic nodeaddr=127.0.0.1 port={sandbox.port()} cpus=4 "
        "realmemory=8000 gres=gpu:a100:4 state=future"
    )
    assert states(oracle.check(cluster)) == {
        "cores": "4 stranded",
        "memory": "4 stranded",
        "socket": "4 available",
        "shards": "1 used, 3 available",
        "mps": "1 used, 3 available",
    }


def test_untyped_shards_without_cores_count_as_used(sandbox):
    cluster = Cluster(sandbox, [Node("a", "gpu:2,shard:8")])
    cluster.allocate("--gres=shard:3")
    assert states(rows(cluster, "nodes")) == {"a": "1 used, 1 available"}
    assert oracle.grants(cluster, "--gres=gpu:1")


def test_completing_node(sandbox):
    epilog, go = sandbox.path / "epilog", sandbox.path / "go"
    epilog.write_text(f"#!/bin/sh\nwhile [ ! -e {go} ]; do /bin/sleep 0.1; done\n")
    epilog.chmod(0o755)
    cluster = Cluster(sandbox, nodes("a"), settings={"Epilog": str(epilog)})
    cluster.run(f"scancel {cluster.allocate('--gres=gpu:1')}")
    assert states(oracle.check(cluster)) == {"a": "4 stranded"}
    go.touch()
    wait_until(lambda: not cluster.jobs(), "the epilog")
    assert states(rows(cluster, "nodes")) == {"a": "4 available"}


def test_cloud_nodes(sandbox):
    settings = {
        "SuspendProgram": "/bin/true",
        "ResumeProgram": "/bin/true",
        "SuspendTime": "600",
        "ResumeTimeout": "600",
        "PrivateData": "cloud" if release() < (23, 2) else "",
    }
    cluster = Cluster(sandbox, [Node("a", extra="State=CLOUD", slurmd=False)], settings=settings)
    assert states(rows(cluster, "nodes")) == {"a": "4 available"}
    job = cluster.submit("--gres=gpu:1")
    cluster.wait_for_job(job, "configuring")
    booting = table(rows(cluster, "nodes"), "node", "state reason")
    assert booting == {"a": ("powering_up", "booting: its jobs start once it is up")}
    wait_until(lambda: "POWERING_UP" in cluster.run("scontrol show node a").stdout, "the boot")
    assert states(rows(cluster, "nodes")) == {"a": "1 used, 3 available"}
    cluster.wait_for_job(cluster.submit("--gres=gpu:3"), "configuring")
    assert table(rows(cluster, "users"), "user", "gpus") == {"daemon": 4}


def test_planned_gpus(sandbox):
    cluster = Cluster(sandbox, nodes("a b"), ["gpu Nodes=ALL Default=YES MaxTime=120"])
    cluster.allocate("-w a --gres=gpu:4 -t 60")
    cluster.submit("-N2 --gres=gpu:4 -t 60")
    assert table(rows(cluster), "type", "available planned") == {"a100": (4, 4)}

    # The table reads no jobs, and so has only Slurm's flag to go by.
    wait_until(lambda: "PLANNED" in cluster.run("scontrol show node b").stdout, "backfill")
    assert "Planned for a waiting job: 4" in gpustat(cluster).stdout


def test_no_consume_gpus(sandbox):
    """Slurm records no use of them, so a job on the node may have them all."""
    kinds = [*(Node(name, "gpu:a100:no_consume:2") for name in "ab"), Node("c")]
    cluster = Cluster(sandbox, kinds)
    for name in "ac":
        cluster.allocate(f"-w {name} --gres=gpu:1")

    found = rows(cluster, "nodes")
    assert table(found, "node", "available") == {"a": 0, "b": 2, "c": 3}
    assert "no_consume" in found[0]["reason"]

    gpustat(cluster, f"snapshot --output {sandbox.path}/s")
    assert rows(None, f"nodes --from {sandbox.path}/s") == found
