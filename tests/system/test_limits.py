"""fit against the scheduler, under each kind of QOS and association limit."""

import itertools
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from ..cluster.slurm import release, version
from . import oracle
from .product import report

PARTITIONS = [
    "gpu Nodes=ALL DefaultTime=60 Default=YES",
    "open Nodes=ALL MaxTime=300",
    "whole Nodes=ALL DefaultTime=60 OverSubscribe=EXCLUSIVE",
    "billed Nodes=ALL DefaultTime=60 TRESBillingWeights=CPU=1.5,Mem=0.5G,GRES/gpu=10",
    "dear Nodes=ALL DefaultTime=60 TRESBillingWeights=GRES/gpu:a100=6000",
]
numbers = itertools.count()


@pytest.fixture(scope="module")
def sites(module_sandbox):
    common = {
        **Accounting(module_sandbox).settings("gres/gpu,gres/gpu:a100"),
        "PriorityType": "priority/multifactor",
    }
    settings = {
        "plain": {"AccountingStorageEnforce": "limits,qos"},
        "safe": {"AccountingStorageEnforce": "safe,qos", "PriorityFlags": "MAX_TRES"},
        "private": {"AccountingStorageEnforce": "limits,qos", "PrivateData": "usage"},
        "mixed": {"AccountingStorageEnforce": "limits,qos"},
    }
    gres = {"mixed": ["gpu:a100:2,gpu:t4:2", "gpu:a100:2"]}
    return {
        name: Cluster(
            module_sandbox,
            [Node(f"{name}{i}", own) for i, own in enumerate(gres.get(name, ["gpu:a100:4"] * 2))],
            PARTITIONS,
            {**common, **settings[name]},
            name,
        )
        for name in settings
    }


def new_account(cluster, qos="", account="", user=""):
    """Gives the prober an account and a QOS with these limits. The account's are on its parent."""
    name = f"case{next(numbers)}x"
    for change in (
        f"add qos {name} {qos}",
        f"add account over{name} {account}",
        f"add account {name} parent=over{name}",
        f"add user daemon,{oracle.PROBER} account={name} qos={name} defaultqos={name} {user}",
    ):
        cluster.run(f"sacctmgr -i {change}")
    show = f"scontrol show assoc_mgr flags=assoc accounts={name}"
    wait_until(lambda: oracle.PROBER in cluster.run(show).stdout, "the association")
    return name


def case(limits, running="", site="plain", since=(22, 5), **verdicts):
    """`limits` is "WHOSE LIMITS" and more of those after " + "; each verdict lists its requests."""
    return pytest.param(limits, running, site, since, verdicts, id=f"{site} {limits}")


CASES = [
    case("qos MaxTRESMins=gres/gpu=120", now="-G2, -G4 -t30", never="-G3, -t121, -p open"),
    case("user MaxTRESMins=cpu=120", now="-c2", never="-c3"),
    case("qos MaxTRESMins=gres/gpu=120 Flags=DenyOnLimit", now="-p open -G4, -G2", never="-G3"),
    case("qos MaxTRESMins=gres/gpu=120 MaxWall=60", now="-p open -G2", never="-p open -G3"),
    case("qos MaxWall=600", now="-p open -t10", never="-p open"),
    case("qos GrpTRESRunMins=gres/gpu=200", "--gres=gpu:2", now="-G1", later="-G2", never="-G4"),
    case("account GrpTRESRunMins=gres/gpu=200", "--gres=gpu:2", now="-G2 -t30", later="-G2"),
    case("qos MaxTRESRunMinsPerUser=cpu=100", "-c1", since=(24, 5), now="-t30", later="-t50"),
    case("qos MaxTRESRunMinsPerAccount=cpu=100", "-c1", since=(24, 5), now="-t30", later="-t50"),
    case("account GrpTRESMins=gres/gpu=100", now="-G4"),
    case("account GrpTRESMins=gres/gpu=0", never="-G1"),
    case("account GrpTRESMins=gres/gpu=200", "--gres=gpu:2", "safe", now="-G1", later="-G2"),
    case("qos GrpWall=30", now="-t60"),
    case("qos GrpWall=30", site="safe", now="-t30, -p open", never="-t31"),
    case(
        "qos MaxTRESMins=gres/gpu=120 UsageFactor=2 Flags=UsageFactorSafe", now="-G1", never="-G2"
    ),
    case("qos MaxTRES=billing=4", now="-c4", never="-c5"),
    case(
        "qos MaxTRES=billing=26",
        now="-p billed -G2 -c2 --mem=7G",
        never="-p billed -G2 -c2 --mem=8G",
    ),
    case("qos MaxTRES=billing=20", site="safe", now="-p billed -G2 -c13", never="-p billed -c14"),
    case("qos MaxTRES=billing=6000", now="-p dear", never="-p dear -G2"),
    case("qos MaxTRESPerUser=gres/gpu=3", now="-G3", never="-p whole"),
    case("qos MaxTRES=cpu=8", now="-c8", never="-p whole"),
    case("qos MaxTRESPerNode=gres/gpu=2", now="-G4 -N2, -G3", never="-G3 -N1"),
    case("qos MaxTRESPerUser=node=1", "--gres=gpu:2", now="-G2", later="-G3", never="-N2"),
    case("qos GrpTRES=node=1", "--gres=gpu:2", now="-G2", later="-G3"),
    case("account GrpTRES=node=1", "--gres=gpu:2", now="-G2", later="-G3"),
    case("qos LimitFactor=2 + account GrpTRES=gres/gpu=1", now="-G2", never="-G3"),
    case("qos LimitFactor=0.5 + user MaxTRES=gres/gpu=4", now="-G2", never="-G3"),
    case("qos MaxSubmitJobsPerUser=1", "-c1", later="-G1"),
    case("qos GrpSubmitJobs=0", never="-G1"),
    case("user MaxSubmitJobs=1", "-c1", later="-G1"),
    case("account GrpSubmitJobs=1", "-c1", later="-G1"),
    case("qos MaxJobsPerAccount=2 + user MaxJobs=1", "-c1", now="-G1"),
    case("qos MaxTRES=gres/gpu=3 + user MaxTRES=gres/gpu=1", now="-G3", never="-G4"),
]


@pytest.mark.parametrize("limits, running, site, since, verdicts", CASES)
def test_limit(sites, limits, running, site, since, verdicts):
    cluster = sites[site]
    cluster.cancel_all()
    settings = dict(part.split(" ", 1) for part in limits.split(" + "))
    if release() < since:
        with pytest.raises(RuntimeError, match="Unknown option"):
            new_account(cluster, **settings)
        return
    account = new_account(cluster, **settings)
    if running:
        cluster.allocate(f"-A {account} {running}", oracle.PROBER)
    for verdict, requests in verdicts.items():
        for request in requests.split(", "):
            partition = "" if "-p" in request else "-p gpu"
            (row,) = oracle.fit(cluster, f"-A {account} {partition} {request}")
            assert row["verdict"] == verdict, (request, row)


def test_a_budget_that_is_spent(sites):
    cluster = sites["plain"]
    cluster.cancel_all()
    account = new_account(cluster, account="GrpTRESMins=billing=300")
    job = cluster.allocate(f"-A {account} -p dear --gres=gpu:a100:4")
    time.sleep(2)  # 400 billing-minutes a second
    cluster.cancel(job)
    (row,) = oracle.fit(cluster, f"-A {account} -p gpu")
    assert row["verdict"] == "later"
    assert row["why_not"].startswith(f"GrpTRESMins of account over{account} allows billing=300, ")


def test_a_time_limit_from_the_qos_clears_a_reservation(sites):
    cluster = sites["plain"]
    cluster.cancel_all()
    brief, free = new_account(cluster, "MaxWall=20"), new_account(cluster)
    cluster.reserve("soon", "nodes=ALL starttime=now+60minutes users=daemon")
    found = [oracle.fit(cluster, f"-A {name} -p open")[0]["verdict"] for name in (brief, free)]
    cluster.run("scontrol delete reservation=soon")
    assert found == ["now", "later"]


def test_whole_nodes_of_several_makes(sites):
    cluster = sites["mixed"]
    counts_one_node = (23, 2, 4) <= version() < (23, 11, 5)
    for qos, request, verdict in (
        ("MaxTRES=gres/gpu=6", "-N2", "now"),
        ("MaxTRES=gres/gpu=5", "-N2", "now" if counts_one_node else "never"),
        ("MaxTRES=gres/gpu=1", "-N2", "never"),
        ("MaxTRES=gres/gpu:a100=1", "-G t4:1", "never"),
    ):
        found = oracle.fit(cluster, f"-A {new_account(cluster, qos)} -p whole {request}")
        assert found[0]["verdict"] == verdict


def test_hidden_limits_leave_a_start_in_doubt(sites):
    account = new_account(sites["private"], account="GrpTRES=gres/gpu=1")
    question = f"fit -A {account} -p gpu"
    assert report(sites["plain"], question, user=oracle.PROBER)["warnings"] == []

    found = report(sites["private"], question, user=oracle.PROBER, status=3)
    (row,), (warning,) = found["rows"], found["warnings"]
    assert (row["starts_now"], row["verdict"]) == (None, "backfill_possible")
    assert "PrivateData hides the limits of your account" in warning
