"""What needs slurmdbd: other clusters, GPU reservations, accounts and limits."""

import signal

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from ..cluster.slurm import release
from . import oracle
from .product import gpustat, refusal, report, rows, table
from .test_manual import complete


@pytest.fixture(scope="module")
def clusters(module_sandbox):
    settings = {
        **Accounting(module_sandbox).settings("gres/gpu,gres/gpu:a100"),
        "AccountingStorageEnforce": "limits,qos",
    }
    east = Cluster(
        module_sandbox,
        [Node("e1"), Node("e2")],
        ["gpu Nodes=ALL Default=YES", "biology Nodes=ALL", "plain Nodes=ALL"],
        settings,
        "east",
    )
    west = Cluster(module_sandbox, [Node("w1", "gpu:t4:2")], ["small Nodes=ALL"], settings, "west")
    for change in (
        "add account bio,phys",
        "add qos capped MaxTRESPerUser=gres/gpu=3",
        "add user daemon,mail account=bio",
        "add qos brief MaxWall=60",
        "add qos long Flags=PartitionTimeLimit MinTRES=gres/gpu=2",
        "add user bin account=phys qos=normal,brief,long defaultqos=normal",
        "add user man account=phys qos=capped defaultqos=capped",
        "modify account phys set GrpTRES=gres/gpu=6",
    ):
        east.run(f"sacctmgr -i {change}")
    wait_until(lambda: "gres/gpu=6" in east.run("scontrol show assoc_mgr").stdout, "the accounts")
    east.run("scontrol update partition=biology AllowAccounts=bio")
    east.run("scontrol update partition=plain DenyQos=capped")
    east.run("scontrol update partition=plain MaxTime=300 DefaultTime=120")
    return east, west


@pytest.fixture
def east(clusters):
    yield clusters[0]
    clusters[0].cancel_all()


def test_other_clusters(clusters, east, tmp_path):
    job = clusters[1].allocate("-p small --gres=gpu:1")
    both = {("east", "a100"): (0, 8), ("west", "t4"): (1, 1)}
    for names in ("all", "east,west"):
        assert (
            table(report(east, f"-M {names}")["totals"], "cluster type", "used available") == both
        )
    assert table(rows(east, "jobs -M west"), "cluster job", "gpus") == {("west", job): 1}
    assert table(rows(east, "-M all -p small"), "cluster", "total") == {"west": 2}
    assert rows(east, "fit -M west", user="daemon")[0]["options"].startswith("-M west -p small")
    assert table(rows(east, env={"SLURM_CLUSTERS": "West"}), "cluster", "total") == {"west": 2}
    assert gpustat(east, "-M all").stdout.startswith("CLUSTER")
    assert "cluster 'north'" in refusal(east, "-M east,north")
    gpustat(east, f"snapshot -M all --output {tmp_path}/s")
    assert rows(None, f"--from {tmp_path}/s -M west") == rows(east, "-M west")


def test_a_silent_slurmdbd_is_named(east):
    east.sandbox.send_signal("slurmdbd", signal.SIGSTOP)
    try:
        assert "slurmdbd" in refusal(east, "-M west --timeout 1")
    finally:
        east.sandbox.send_signal("slurmdbd", signal.SIGCONT)


def test_gpu_reservations(east):
    create = (
        "scontrol create reservation reservationname=g starttime=now duration=60 users=bin "
        "tres=cpu=4,gres/gpu:a100={} nodes={}"
    )
    if release() < (23, 11):
        assert east.run(create.format(1, "e1"), check=False).returncode  # no such thing yet
        return
    east.run(create.format(1, "e1"))
    assert table(oracle.check(east), "node", "available reserved") == {"e1": (3, 1), "e2": (4, 0)}
    east.run("scontrol delete reservation=g")
    east.run(create.format(2, "e1,e2"))
    found = report(east, "nodes")
    east.run("scontrol delete reservation=g")
    assert table(found["rows"], "node", "available") == {"e1": 2, "e2": 2}
    assert "taken off each of its nodes" in found["warnings"][0]


def test_users_by_account(east):
    east.allocate("--gres=gpu:1", "daemon")
    east.allocate("--gres=gpu:2", "mail")
    east.allocate("--gres=gpu:1", "bin")
    assert table(rows(east, "users --by account"), "account", "gpus jobs") == {
        "bio": (3, 2),
        "phys": (1, 1),
    }
    assert table(rows(east, "jobs -A PHYS"), "user", "account") == {"bin": "phys"}


def verdicts(cluster, arguments, user):
    found = oracle.fit(cluster, arguments, user)
    return table(found, "partition", "verdict"), " ".join(row["why_not"] or "" for row in found)


def test_fit_knows_accounts_and_qos(east):
    assert verdicts(east, "", "daemon")[0] == {"gpu": "now", "biology": "now", "plain": "now"}
    assert verdicts(east, "", "bin")[0] == {"gpu": "now", "biology": "never", "plain": "now"}
    assert verdicts(east, "", "man")[0] == {"gpu": "now", "biology": "never", "plain": "never"}
    for arguments, user in (("", "games"), ("-A phys", "daemon"), ("--qos capped", "daemon")):
        found, why = verdicts(east, f"-p gpu {arguments}", user)
        assert found == {"gpu": "never"} and "no access" in why


def test_fit_refuses_names_that_do_not_exist(east):
    assert "no account 'nosuch'; the accounts of bin are: phys" in refusal(
        east, "fit -A nosuch", user="bin"
    )
    assert "no QOS 'nosuch'; the QOS are: brief" in refusal(east, "fit -q nosuch", user="bin")
    assert "no QOS" in refusal(east, "fit -q normal,nosuch", user="bin")
    gpustat(east, "fit -A PHYS -q Brief", user="bin")


def test_accounts_and_qos_are_completed(east):
    east.allocate("--gres=gpu:1", "bin")
    assert complete("fit", "-A", "", cluster=east) == {"root"}
    assert complete("jobs", "-A", "", cluster=east) == {"root", "phys"}
    assert complete("fit", "-q", "", cluster=east) == {"normal"}


@pytest.mark.parametrize(
    "arguments, verdict",
    [
        ("-p gpu -q brief", "now"),
        ("-p plain -q brief", "never"),
        ("-p plain -t 600", "never"),
        ("-p plain -q long -t 600 -G 2", "now"),
        ("-p plain -q long -G 1", "never"),
    ],
)
def test_fit_knows_time_limits_and_minimums(east, arguments, verdict):
    assert list(verdicts(east, arguments, "bin")[0].values()) == [verdict]


def test_fit_and_queue_know_limits(east):
    assert verdicts(east, "-p gpu --gpus 4", "man") == (
        {"gpu": "never"},
        "MaxTRESPerUser of QOS capped allows gres/gpu=3",
    )
    east.allocate("-w e1 --gres=gpu:2", "man")
    assert verdicts(east, "-p gpu --gpus 1", "man")[0] == {"gpu": "now"}
    assert verdicts(east, "-p gpu --gpus 2", "man")[0] == {"gpu": "later"}
    east.allocate("-w e1 --gres=gpu:2", "bin")
    assert verdicts(east, "-p gpu --gpus 3", "bin") == (
        {"gpu": "later"},
        "GrpTRES of account phys allows gres/gpu=6, with 4 in use",
    )
    east.submit("--gres=gpu:a100:2", "man")
    wait_until(lambda: "QOS" in east.run("squeue -h -t pending -o %r").stdout, "the reason")
    assert table(rows(east, "queue -p gpu"), "type", "waiting_gpus blocked_gpus") == {
        "a100": (0, 2)
    }


def test_fit_says_that_a_federation_has_more(east, tmp_path):
    assert report(east, "fit", user="daemon")["warnings"] == []
    east.run("sacctmgr -i add federation both clusters=east,west")
    try:
        wait_until(lambda: "west" in east.run("scontrol show federation").stdout, "the federation")
        gpustat(east, f"snapshot --with-jobs --output {tmp_path}/s")
        for origin in ("--no-ask", f"--from {tmp_path}/s"):
            assert "east alone" in report(east, f"fit {origin}")["warnings"][0]
        assert "add -M east,west" in report(east, "fit", user="daemon")["warnings"][0]
        assert report(east, "fit -M east,west", user="daemon")["warnings"] == []
    finally:
        east.run("sacctmgr -i delete federation both")
