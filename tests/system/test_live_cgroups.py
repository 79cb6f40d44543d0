"""live on nodes that have cgroups: whose processes are whose, and what a step can see."""

import re

import pytest

from ..cluster import Cluster, Node, Sandbox, wait_until
from ..cluster.processes import program
from .cgroups import Cgroups, hierarchy, remove
from .gpus import Hosts, install_nvidia_smi, write_nvidia
from .product import check_metrics, gpustat, report, rows, table

FIGURES = "status gpus mean_util_pct"
IDLE = "50, 0, 0"


def apps(*pids):
    """One for each device, or None."""
    return "".join(f"GPU-{i}, {pid}\n" for i, pid in enumerate(pids) if pid)


def at(percent):
    return f"300, {percent}, {100 * percent}"


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def cgroups(request, sandbox):
    with Cgroups(request.param, sandbox.path.name) as made:
        yield made


def test_every_job_over_ssh(sandbox, cgroups):
    names = ("tied", "rest", "doubt", "whole", "unalloc", "adopted")
    cluster, hosts = Cluster(sandbox, [*map(Node, names)]), Hosts(sandbox)

    def job(node, gpus, user):
        number = cluster.allocate(f"-w {node} --gres=gpu:{gpus}", user)
        # From 26.05 on, a job's cgroup v2 is named by its SLUID.
        sluid = re.search(r"SLUID=(\w+)", cluster.run(f"scontrol show job {number}").stdout)
        return number, cgroups.start(user, cgroups.of_job(number, sluid and sluid[1]))

    # The driver's order is not Slurm's.
    (first, p1), (second, p2) = job("tied", 2, "bin"), job("tied", 1, "bin")
    hosts.add("tied", [at(10), IDLE, at(80), at(90)], apps(p2, None, p1, p1))

    (busy, p3), (idle, _) = job("rest", 2, "bin"), job("rest", 2, "daemon")
    hosts.add("rest", [at(98), IDLE, at(98), IDLE], apps(p3, None, p3))

    half, p4 = job("doubt", 2, "man")
    hosts.add("doubt", [at(70), IDLE, IDLE, IDLE], apps(p4))

    whole, p5 = job("whole", 4, "man")
    hosts.add("whole", [at(40), IDLE, IDLE, IDLE], apps(p5))

    # A user may name a cgroup after another's job, and a job's process may outlive it.
    fake = cgroups.start("games", cgroups.named(f"user@5.service/job_{first}"))
    left = cgroups.start("man", cgroups.of_job(9999))
    hosts.add("unalloc", [at(60), IDLE, at(20), IDLE], apps(fake, None, left))

    adopted, _ = job("adopted", 1, "daemon")
    hosts.add("adopted", [IDLE], login=f"echo $$ >{cgroups.of_job(adopted)}/cgroup.procs")

    found = report(cluster, f"live --by job {hosts.ssh}")
    assert table(found["rows"], "job", f"user {FIGURES} idle_allocated") == {
        first: ("bin", "ok", 2, 85, 0),
        second: ("bin", "ok", 1, 10, 0),
        busy: ("bin", "ok", 2, 98, 0),
        idle: ("daemon", "ok", 2, 0, 2),
        half: ("man", "partial", 2, None, 1),
        whole: ("man", "ok", 4, 10, 3),
        adopted: ("daemon", "ok", 1, 0, 1),
        None: ("games,man", "unallocated", 2, 40, None),
    }
    reason = f"in use with no allocation: pid {fake}, pid {left} of job 9999"
    assert table(found["rows"], "job", "reason nodelist")[None] == (reason, ["unalloc"])
    assert ["for 1 job;" in text for text in found["warnings"]] == [True]
    assert check_metrics(gpustat(cluster, f"live --by job {hosts.ssh} --format prometheus").stdout)

    unallocs = table(rows(cluster, f"live {hosts.ssh}"), "node", "unallocated_busy")
    assert unallocs == {**dict.fromkeys(names, 0), "unalloc": 2}
    per_gpu = rows(cluster, f"live -w tied --per-gpu {hosts.ssh}")
    assert [row["jobs"] for row in per_gpu] == [[second], [], [first], [first]]

    # Over ssh, anyone's job can be asked for.
    assert table(rows(cluster, f"live -j {busy} {hosts.ssh}"), "job", "mean_util_pct") == {busy: 98}
    assert [row["gpu"] for row in rows(cluster, f"live -j {idle} --per-gpu {hosts.ssh}")] == [1, 3]


def test_nobody_is_blamed_or_credited_in_doubt(sandbox, cgroups):
    names = ("squat", "monitor", "blip", "late", "hidden")
    partitions = ["gpu Nodes=ALL Default=YES", "secret Nodes=hidden Hidden=YES"]
    cluster, hosts = Cluster(sandbox, [*map(Node, names)], partitions), Hosts(sandbox)
    outside = cgroups.named("system.slice")

    squatted = cluster.allocate("-w squat --gres=gpu:4", "bin")
    hosts.add("squat", [at(99)] + [IDLE] * 3, apps(cgroups.start("games", outside)))

    watched = cluster.allocate("-w monitor --gres=gpu:4", "bin")
    hosts.add("monitor", [at(90)] * 4, apps(*[cgroups.start("root", outside)] * 4))

    hosts.add("blip", ["50, 1, 0"] + [IDLE] * 3)

    cluster.allocate("-p secret --gres=gpu:1", "man")
    hosts.add("hidden", [at(50)] + [IDLE] * 3, apps(cgroups.start("man", outside)))

    # This job starts after Slurm has been read.
    salloc = f"{program('salloc')} -Q --no-shell -w late --gres=gpu:1"
    late = apps(cgroups.start("root", outside))
    hosts.add("late", [at(50)] + [IDLE] * 3, late, login=f"SLURM_CONF={cluster.conf} {salloc}")

    found = report(cluster, f"live --by job {hosts.ssh}")
    assert table(found["rows"], "job", f"user {FIGURES}") == {
        squatted: ("bin", "partial", 4, None),
        watched: ("bin", "ok", 4, 90),
        None: ("games", "unallocated", 1, 99),
    }
    assert [text for text in found["warnings"] if "--all" in text] == found["warnings"][:1]


def test_inside_slurms_device_cgroups(sandbox):
    """The stand-in lists only the devices that it can open, and counts them from 0."""
    roots = [hierarchy("devices"), hierarchy("freezer")]
    node = sandbox.path.name.replace(".", "").replace("_", "")
    try:
        with Sandbox() as inner:
            check_confined_jobs(inner, node)
    finally:
        for root in roots:
            for folder in root.glob(f"slurm_{node}"):
                remove(folder)


def check_confined_jobs(sandbox, node):
    folder = sandbox.path / "demo"
    folder.mkdir()
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nConstrainDevices=yes\n")
    for i, device in enumerate(("full", "random", "zero")):
        (folder / f"gpu{i}").symlink_to(f"/dev/{device}")
    settings = {"ProctrackType": "proctrack/cgroup", "TaskPlugin": "task/cgroup"}
    cluster = Cluster(sandbox, [Node(node, "gpu:3")], settings=settings)
    cluster.env.update(install_nvidia_smi(sandbox.path))

    listing = f"""
case $1 in --query-gpu=*)
    n=0
    for i in 0 1 2; do
        if true 2>/dev/null <{folder}/gpu$i; then
            echo "$n, GPU-$i, 300, $((10 + 10 * i)), 5, 81920, Disabled, H100"; n=$((n + 1))
        fi
    done
    exit
esac"""
    write_nvidia(sandbox.path / node, before=listing)
    (sandbox.path / "pid").touch()
    (sandbox.path / "pid").chmod(0o666)
    one = cluster.submit("--gres=gpu:1", script=f"echo $$ >{sandbox.path}/pid; exec sleep 600")
    pid = int(wait_until((sandbox.path / "pid").read_text, "the batch step"))
    two = cluster.allocate("--gres=gpu:2")

    seen = cluster.run(f"srun --jobid={two} printenv CUDA_VISIBLE_DEVICES", "daemon").stdout
    assert seen == "0,1\n"
    assert table(rows(cluster, "live --me --per-gpu", user="daemon"), "gpu", "uuid jobs") == {
        0: ("GPU-0", [one]),
        1: ("GPU-1", [two]),
        2: ("GPU-2", [two]),
    }

    hosts = Hosts(sandbox)
    hosts.add(node, [at(10), at(20), at(30)], apps(pid))
    wanted = {one: ("ok", 1, 10), two: ("ok", 2, 25)}
    assert table(rows(cluster, "live --me --by job", user="daemon"), "job", FIGURES) == wanted
    assert table(rows(cluster, f"live --by job {hosts.ssh}"), "job", FIGURES) == wanted
    cluster.cancel_all()
