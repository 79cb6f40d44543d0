"""The scheduler's model against Slurm: priorities, backfill's limits, and what QOS flags do."""

import signal

import pytest

from ..cluster import Cluster, Node, busy
from ..cluster.accounting import Accounting
from .busy_scene import answer, submitted
from .product import gpustat, rows

QUICK = "bf_interval=1,sched_interval=1,batch_sched_delay=0,bf_window=5760"
WEIGHTS = {
    "PriorityWeightFairShare": "100000",
    "PriorityWeightAssoc": "20000",
    "PriorityWeightQOS": "30000",
    "PriorityWeightPartition": "40000",
    "PriorityWeightJobSize": "50000",
    "PriorityWeightTRES": "cpu=10000,mem=20000,gres/gpu=60000",
}


def says_and_does(cluster, request, user="games"):
    """Whether fit says that the job starts, which Slurm must then bear out."""
    row = answer(cluster, f"fit {request}", user)[0]
    with submitted(cluster, row["options"], user=user) as (job,):
        if row["starts_now"]:
            cluster.wait_for_job(job)
        else:
            assert cluster.jobs(f"-j {job} -t pending"), row
    return row


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"PriorityFlags": "NO_FAIR_TREE,SMALL_RELATIVE_TO_TIME", "FairShareDampeningFactor": "2"},
        {
            "PriorityFlags": "NO_NORMAL_ASSOC,NO_NORMAL_PART,NO_NORMAL_QOS",
            "PriorityFavorSmall": "YES",
        },
    ],
    ids=["fair_tree", "classic", "raw"],
)
def test_priority(sandbox, settings):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("b"), Node("c", "")],
        [
            "gpu Nodes=a,b Default=YES PriorityJobFactor=2",
            "one Nodes=a",
            "cpu Nodes=c PriorityJobFactor=5",
        ],
        {
            **Accounting(sandbox).settings(),
            "AccountingStorageEnforce": "associations,qos",
            "PriorityType": "priority/multifactor",
            **WEIGHTS,
            **settings,
        },
    )
    commands = [
        "add qos high Priority=7",
        "modify qos normal set Priority=2",
        "add account lab,other QOS=normal,high DefaultQOS=normal",
        "add user daemon Account=other Priority=9",
        "add user games,man Account=lab Priority=3",
    ]
    cluster.set_up_accounts(commands, last_user="man")
    # Not a reconfigure, at each of which 23.02 counts its nodes once more for the job size factor.
    cluster.stop_controller(signal.SIGTERM)
    cluster.start_controller()
    for node in "abc":
        cluster.sandbox.stop(f"demo-{node}")
        cluster.start_node(node)
    cluster.wait_for_nodes()
    cluster.allocate("-N2 --gres=gpu:4 -t 60")

    for request in ("-t 10", "-G4 -N2 -c4 --mem=9G -t 5", "-p one -q high -G3 -t 60"):
        row = answer(cluster, f"fit {request} -p {'one' if 'one' in request else 'gpu'}")[0]
        job = cluster.submit(row["options"], "games")
        real = int(cluster.run(f"squeue -h -j {job} -o %Q").stdout)
        assert row["priority"] == pytest.approx(real, abs=2), request


def test_an_array_has_a_plan_on_every_node(sandbox):
    cluster = Cluster(sandbox, [Node(name) for name in "abcd"])
    cluster.allocate("-N4 --gres=gpu:1 -t 120")
    cluster.submit("--array=1-30 --gres=gpu:4 -t 60")
    busy.settle(cluster)
    assert not says_and_does(cluster, "-t 20:00:00")["starts_now"]
    assert says_and_does(cluster, "-t 100")["starts_now"]


@pytest.mark.parametrize(
    "limit, waiting",
    [
        ("bf_max_job_user=3", ["--gres=gpu:4"] * 3),
        ("bf_max_job_part=3", ["--gres=gpu:4 --array=1-3"]),
        ("bf_max_job_test=4", ["--gres=gpu:4", *["-p cpu -c16"] * 3]),
    ],
)
def test_a_job_that_backfill_does_not_reach(sandbox, limit, waiting):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("c", "")],
        ["gpu Nodes=a Default=YES", "cpu Nodes=c"],
        {"SchedulerParameters": f"{QUICK},bf_node_space_size=100,{limit}"},
    )
    cluster.allocate("--gres=gpu:1 -t 600")
    cluster.allocate("-p cpu -c16 -t 600")
    last = [cluster.submit(f"{options} -t 60", "games") for options in waiting][-1]

    assert limit in says_and_does(cluster, "-t 10")["why_not"]
    assert limit in gpustat(cluster, "free", user="games", status=3).stdout
    with submitted(cluster, "--gres=gpu:1 -t 10") as (job,):
        assert limit in answer(cluster, f"why {job}")[0]["explanation"]

    cluster.cancel(last)
    assert says_and_does(cluster, "-t 10")["starts_now"]


@pytest.mark.parametrize("plugin, private", [("multifactor", "jobs"), ("basic", "")])
def test_a_nice_job_lets_others_pass(sandbox, plugin, private):
    """Where PrivateData hides the job, root's snapshot lends its plan."""
    settings = {"PrivateData": private, "PriorityType": f"priority/{plugin}"}
    cluster = Cluster(sandbox, [Node("a")], settings={**settings, "PriorityWeightJobSize": "1000"})
    cluster.allocate("--gres=gpu:1 -t 60")
    cluster.submit("--gres=gpu:4 -t 60 --nice=300")
    busy.settle(cluster)
    cache = sandbox.path / "cache.json"
    gpustat(cluster, f"snapshot --share --output {cache}")

    for option, starts in (("--nice=500", False), ("--nice", True)):
        script = f"#!/bin/sh\n#SBATCH --gres=gpu:1 -t 600 {option}\n"
        (row,) = answer(cluster, "fit -", env={"SLURM_GPUSTAT_CACHE": str(cache)}, input=script)
        job = cluster.submit(f"{row['options']} {option}", "games")
        busy.settle(cluster)
        assert row["starts_now"] == bool(cluster.jobs(f"-j {job} -t running")) == starts
        cluster.cancel(job)


@pytest.fixture(scope="module")
def planned(module_sandbox):
    """The one node of nlp has a GPU in use for three hours, and then a plan for proxy."""
    settings = {"PriorityWeightQOS": "1000", "AccountingStorageEnforce": "limits,qos,safe"}
    cluster = busy.start(module_sandbox, "qos", settings)
    commands = [
        "add qos high Priority=10",
        "add qos filler Flags=NoReserve",
        "add qos booked Priority=10 Flags=RequiresReservation",
        "add qos frugal Priority=10 Flags=EnforceUsageThreshold UsageThreshold=2",
        "modify account nlp set QOS+=high,filler,booked,frugal GrpTRESMins=gres/gpu=54000",
        "add user lp Account=nlp",
    ]
    cluster.set_up_accounts(commands, last_user="lp")
    cluster.allocate("-p nlp --gres=gpu:1 -t 180", "proxy")
    cluster.submit("-p nlp --gres=gpu:4 -t 60", "proxy")
    busy.settle(cluster)
    return cluster


@pytest.mark.parametrize("qos, starts", [("normal", False), ("high", True), ("filler", True)])
def test_a_plan_binds_only_the_jobs_behind_it(planned, qos, starts):
    assert says_and_does(planned, f"-p nlp -G2 -t 8:00:00 -q {qos}")["starts_now"] is starts


@pytest.mark.parametrize("qos", ["booked", "frugal"])
def test_a_qos_that_slurm_refuses_is_never_offered(planned, qos):
    (row,) = answer(planned, f"fit -p nlp -t 60 -q {qos}")
    assert row["verdict"] == "never" and qos in row["why_not"]
    assert planned.try_allocate(row["options"], "games") is None
    assert qos not in {offer["qos"] for offer in answer(planned, "free -p nlp")}


def test_a_budget_is_told_in_its_parts(planned):
    (row,) = [row for row in rows(planned, "quota", user="games") if row["committed"]]
    assert 170 < row["committed"] <= 180 and row["used"] + row["left"] == 54000
    text = " ".join(gpustat(planned, "quota", user="games").stdout.split())
    assert " of 900 GPU-hours, with " in text and "more committed to running jobs and 89" in text

    (offer,) = answer(planned, "free -p nlp -t 2h -q normal")
    assert offer["limited_by"].startswith("a job planned for")


def test_a_magnetic_reservation_draws_the_job_in(planned):
    planned.reserve("ours", "nodes=h[1-2] users=bin flags=magnetic duration=120")
    assert says_and_does(planned, "-p vision -t 60", "bin")["starts_now"]
    assert not says_and_does(planned, "-p vision -t 60", "uucp")["starts_now"]
    planned.run("scontrol delete reservation=ours")


@pytest.mark.parametrize("partition, starts", [("left", True), ("both", False)])
def test_a_future_magnet_is_kept_only_for_a_job_whose_partition_has_it(sandbox, partition, starts):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("b")],
        ["left Nodes=a Default=YES", "right Nodes=b", "both Nodes=a,b"],
        {
            **Accounting(sandbox).settings(),
            "SchedulerParameters": "sched_interval=1,batch_sched_delay=0,bf_interval=-1",
        },
    )
    cluster.allocate("--gres=gpu:4 -t 600")
    cluster.reserve("later", "nodes=b users=bin flags=magnetic starttime=now+1hour duration=180")
    cluster.submit(f"-p {partition} --gres=gpu:4 -t 120 --nice=1000", "bin")
    assert says_and_does(cluster, "-p right -G 1 -t 3")["starts_now"] == starts
