"""jobs, users and queue."""

import re
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .product import FIXTURES, gpustat, refusal, report, rows, seconds, table


@pytest.fixture(scope="module", params=["untracked", "tracked"])
def shared(request, module_sandbox):
    settings = Accounting(module_sandbox).settings() if request.param == "tracked" else {}
    return Cluster(
        module_sandbox,
        [
            Node("a1", cores="0-7"),
            Node("a2", cores="0-7"),
            Node("mixed", "gpu:v100:2,gpu:t4:2"),
            Node("plain", "gpu:4"),
            Node("sharded", "gpu:l40s:2,shard:8"),
            Node("mps", "gpu:a40:2,mps:200"),
        ],
        ["gpu Nodes=ALL Default=YES", "fast Nodes=a1"],
        settings,
        request.param,
    )


@pytest.fixture
def cluster(shared):
    yield shared
    shared.cancel_all()


def held(cluster):
    """GPUs by type, checked against the summary."""
    totals = table(report(cluster, "users")["totals"], "type", "gpus")
    used = table(report(cluster)["totals"], "type", "used")
    assert totals == {kind: count for kind, count in used.items() if count}
    assert totals == table(report(cluster, "jobs")["totals"], "type", "gpus")
    return totals


FORMS = [
    ("-w a1 --gres=gpu", {"a100": 1}),
    ("-w plain --gpus=3", {"untyped": 3}),
    ("-w a1,a2 --gpus-per-node=2", {"a100": 4}),
    ("-w a1 -n3 --gpus-per-task=1", {"a100": 3}),
    ("-w a1 --sockets-per-node=1 --gpus-per-socket=2", {"a100": 2}),
    ("-w a1 -n4 --ntasks-per-gpu=2", {"a100": 2}),
    ("-w a1,a2 --gpus=5", {"a100": 5}),
    ("--gres=gpu:v100:2,gpu:t4:1", {"v100": 2, "t4": 1}),
]


@pytest.mark.parametrize(
    "options, wanted",
    [
        *FORMS,
        ("-w mixed --exclusive", {"v100": 2, "t4": 2}),
        ("-w a1,plain --gres=gpu:2", {"a100": 2, "untyped": 2}),
    ],
)
def test_held_however_asked(cluster, options, wanted):
    cluster.allocate(options)
    assert held(cluster) == wanted


@pytest.mark.parametrize("options, wanted", FORMS)
def test_demand_however_asked(cluster, options, wanted):
    cluster.submit(f"--hold {options}")
    assert sum(row["blocked_gpus"] for row in report(cluster, "queue")["totals"]) == sum(
        wanted.values()
    )


def test_arrays_components_and_suspension(cluster):
    array = cluster.submit("-a 6-7 -w a1 --gres=gpu:1 -t 60", "bin")
    wait_until(lambda: not cluster.jobs("-t pending"), "the array to start")
    het = cluster.submit("-w a2 --gres=gpu:3 : -w mixed --gres=gpu:t4:1")
    wait_until(lambda: not cluster.jobs("-t pending"), "the components to start")
    paused = cluster.allocate("-w plain --gres=gpu:2", "man")
    cluster.run(f"scontrol suspend {paused}")
    assert held(cluster) == {"a100": 5, "t4": 1, "untyped": 2}
    jobs = rows(cluster, "jobs")
    assert table(jobs, "job", "gpus state nodelist") == {
        f"{array}_6": (1, "running", ["a1"]),
        f"{array}_7": (1, "running", ["a1"]),
        f"{het}+0": (3, "running", ["a2"]),
        f"{het}+1": (1, "running", ["mixed"]),
        paused: (2, "suspended", ["plain"]),
    }
    assert table(jobs, "job", "devices")[f"{het}+0"] == ["a2:0-2"]
    assert 3400 < jobs[0]["time_left"] <= 3600 and jobs[-1]["end_time"] is None
    assert table(rows(cluster, "users --me", user="bin"), "user", "gpus jobs") == {"bin": (2, 2)}
    assert table(rows(cluster, "users -u man,2"), "user", "gpus") == {"bin": 2, "man": 2}
    assert table(rows(cluster, "users -p fast"), "user", "gpus") == {"bin": 2}
    assert table(rows(cluster, "nodes --who -w mixed"), "type", "users") == {
        "t4": ["daemon"],
        "v100": [],
    }


def test_shares(cluster):
    cluster.allocate("--gres=shard:3")
    cluster.allocate("--gres=mps:30")
    assert table(rows(cluster, "users"), "type", "gpus shares") == {"l40s": (0, 3), "a40": (0, 30)}


def test_queue(cluster):
    running = cluster.allocate("-w a1 --gres=gpu:4 -t 60")
    cluster.allocate("-w a2 --gres=gpu:4 -t 30")
    tasks = ",".join(str(n * n) for n in range(90))
    for options in (
        f"-a {tasks}",
        "-a 1-10%3",
        "-p gpu,fast",
        "--hold",
        "--begin=now+1hour",
        f"-d afterok:{running}",
    ):
        cluster.submit(f"{options} --gres=gpu:a100:2")
    cluster.submit("-p fast --gres=gpu:3", "bin")
    cluster.submit("--hold")
    found = report(cluster, "queue --type a100")
    counts = "waiting_jobs waiting_gpus blocked_jobs blocked_gpus available"
    assert table(found["rows"], "partition type", counts) == {
        ("gpu", "a100"): (94, 188, 10, 20, 0),
        ("fast", "a100"): (1, 2, 0, 0, 0),
        ("fast", "any"): (1, 3, 0, 0, 0),
    }
    assert table(found["totals"], "type", "waiting_jobs") == {"a100": 94, "any": 1}
    free = table(found["rows"], "partition type", "next_free")
    assert [round((seconds(free[p, "a100"]) - time.time()) / 600) for p in ("gpu", "fast")] == [
        3,
        6,
    ]
    assert sum(row["waiting_jobs"] for row in rows(cluster, "queue -u bin")) == 1


def test_queue_with_node_ranges_and_odd_partitions(sandbox):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("b")],
        ["gpu Nodes=ALL Default=YES", "secret Nodes=ALL Hidden=YES", "off Nodes=ALL State=DOWN"],
    )
    cluster.allocate("-w a --gres=gpu:4 -t 300")
    assert report(cluster, "queue")["warnings"] == []
    cluster.allocate("-p secret -w b --gres=gpu:4 -t 5")
    cluster.submit("-N1-2 --gres=gpu:a100:2")
    cluster.submit("-p gpu,off --gres=gpu:a100:1")
    passed = re.compile("Resources|InvalidAccount")  # the second where 23.11 has no accounting
    wait_until(lambda: passed.search(cluster.run("squeue -h -o %r").stdout), "a scheduling pass")
    found = report(cluster, "queue")
    assert table(found["rows"], "partition", "waiting_gpus blocked_gpus") == {
        "gpu": (3, 0),
        "off": (0, 1),
    }
    assert ["hidden partitions" in warning for warning in found["warnings"]] == [True]
    assert report(cluster, "queue -a")["warnings"] == []


def test_private_jobs(sandbox):
    cluster = Cluster(sandbox, [Node("a")], settings={"PrivateData": "jobs"})
    cluster.allocate("--gres=gpu:1", "bin")
    cluster.allocate("--gres=gpu:2", "man")
    for view in ("users", "jobs"):
        assert table(rows(cluster, view, user="bin"), "user", "gpus") == {"bin": 1, "(hidden)": 2}
    assert table(rows(cluster, "users --me", user="bin"), "user", "gpus") == {"bin": 1}
    assert rows(cluster, "nodes --who", user="bin")[0]["users"] == ["bin", "(hidden)"]
    assert "PrivateData" in report(cluster, "queue", user="bin")["warnings"][0]
    assert "PrivateData" in report(cluster, "jobs -u man", user="bin")["warnings"][0]
    assert report(cluster, "jobs --me", user="bin")["warnings"] == []


def test_features_and_named_nodes_decide_a_waiting_jobs_type(sandbox, tmp_path):
    cluster = Cluster(
        sandbox,
        [Node("a", extra="Features=big,ib"), Node("t", "gpu:t4:4", "Features=small,ib")],
        ["gpu Nodes=ALL Default=YES", "little Nodes=t"],
    )
    for options in ("-C big", "-w t", "-C ib", "-C big|small", "-C ib -p little,gpu"):
        cluster.submit(f"--hold --gres=gpu:2 {options}")
    for options in ("-N1 -C big*1", "-C [big]", "-x t", "-C ib -x t"):
        cluster.submit(f"--hold --gres=gpu:2 {options}")
    gpustat(cluster, f"snapshot --with-jobs --output {tmp_path}/s")

    for origin in ("", f"--from {tmp_path}/s"):
        found = report(cluster, f"queue {origin}")
        assert table(found["rows"], "partition type", "blocked_gpus") == {
            ("gpu", "a100"): 10,
            ("gpu", "t4"): 2,
            ("gpu", "any"): 6,
            ("little", "t4"): 2,
        }
        assert table(found["totals"], "type", "blocked_gpus") == {"a100": 10, "t4": 2, "any": 6}


def test_a_long_list_of_users_is_checked_to_its_end():
    arguments = f"jobs --from {FIXTURES}/snapshot-1.json -u {'daemon,' * 200}"
    assert {row["user"] for row in rows(None, f"{arguments}root,bin")} == {"daemon", "bin"}
    assert "no user 'noone'" in refusal(None, f"{arguments}noone")
