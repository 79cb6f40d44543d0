"""free, fit, why, quota and the status page on a large cluster with a long queue, a plan and many
associations."""

from __future__ import annotations

import pwd
import random
import statistics
import time
from collections.abc import Iterator, Mapping

from ..cluster import Cluster, Sandbox
from ..cluster.past import Past
from . import controller
from .measure import CLI, Command, paired, ratio, verdict

# The first of the others has a fifth of the queue.
ASKER, OWN_JOBS = pwd.getpwnam("mail"), 20
JOINER, MANY_ACCOUNTS = pwd.getpwnam("news"), 50
VIEWS: dict[str, list[str]] = {"free": [], "fit": ["-G", "4", "-t", "12h"], "why": [], "quota": []}
USED = "pow(crc32(seq + 3) % 1000 / 1000, 3)"  # of its time limit, by a job of the past
SCHEDULER = (
    "defer,sched_interval=3600,default_queue_depth=1,batch_sched_delay=3600,bf_window=4320,"
    "bf_max_job_user=80,bf_max_time=600,bf_continue,bf_interval="
)


def add_associations(cluster: Cluster, count: int) -> None:
    """A tenth are accounts with a limit, and the rest their users."""
    accounts = ",".join(f"lab{n}" for n in range(count // 10))
    many = ",".join(f"lab{n}" for n in range(MANY_ACCOUNTS))
    made_up = ",".join(f"user{n}" for n in range(9))
    real = ",".join(user.pw_name for user in (ASKER, *controller.USERS))
    commands = [
        "add qos long MaxTRESPerUser=gres/gpu=20000 MaxWall=14-0",
        "modify qos normal set MaxTRESPerUser=gres/gpu=30000 MaxWall=3-0",
        f"add account {accounts} GrpTRES=gres/gpu=50000 QOS=normal,long DefaultQOS=normal",
        # One account at a time is far quicker for slurmdbd.
        *(f"add user {made_up} Account={account}" for account in accounts.split(",")),
        f"add user {real} Account=lab0,lab1 DefaultAccount=lab0",
        f"add user {JOINER.pw_name} Account={many} DefaultAccount=lab0",
    ]
    cluster.set_up_accounts(commands, last_user=JOINER.pw_name)


def name_devices(cluster: Cluster, size: int) -> None:
    """Backfill plans no GPU of a cloud node that gres.conf does not list."""
    quarter = size // len(controller.TYPES)
    cluster.stop_controller()
    (cluster.path / "gres.conf").write_text(
        "".join(
            f"NodeName={controller.names(n * quarter, (n + 1) * quarter - 1)} Name=gpu "
            f"Type={kind} File=/dev/nvidia[0-3]\n"
            for n, kind in enumerate(controller.TYPES)
        )
    )
    cluster.start_controller()


def running_jobs(size: int, rng: random.Random) -> Iterator[str]:
    """Each node is in one job of eight nodes, and three in four have GPUs left."""
    for first in range(0, size, 8):
        user = rng.choice(controller.USERS)
        yield (
            f"{user.pw_uid} {user.pw_gid} gpu {controller.names(first, first + 7)} "
            f"gres:gpu:{rng.randint(1, 4)} 16 65536 {rng.randint(300, 2800)}\n"
        )


def waiting_jobs(count: int, rng: random.Random) -> Iterator[str]:
    for number in range(count):
        own = {0: ASKER, 1: JOINER}.get(number % (count // OWN_JOBS))
        user = own or rng.choice(controller.USERS)
        yield (
            f"{user.pw_uid} {user.pw_gid} gpu + gres:gpu:{rng.choice(controller.TYPES)}:4 "
            f"{rng.choice([8, 16])} 65536 {rng.choice([240, 720, 1440])}\n"
        )


def set_backfill_interval(cluster: Cluster, seconds: int) -> None:
    lines = cluster.conf.read_text().splitlines()
    kept = [line for line in lines if not line.startswith("SchedulerParameters=")]
    cluster.conf.write_text("\n".join([f"SchedulerParameters={SCHEDULER}{seconds}", *kept, ""]))
    cluster.reconfigure()


def make_plan(cluster: Cluster) -> int:
    """One backfill pass, and then none while the clock runs. Returns how many jobs it planned."""
    set_backfill_interval(cluster, 20)
    while "Total cycles: 0" in cluster.run("sdiag").stdout.partition("Backfilling")[2]:
        time.sleep(0.5)
    set_backfill_interval(cluster, 3600)
    plans = cluster.run("squeue -h -t pending -o %Y").stdout.split()
    return len(plans) - plans.count("(null)")


def add_past(past: Past, size: int) -> None:
    """Jobs of five users that ended in the last week, as many as keep the GPUs busy."""
    now, count = int(time.time()), min(100 * size, 50000)
    uids = ",".join(str(user.pw_uid) for user in controller.USERS)
    gpu = past.ids["gpu"]
    end = f"{now} - seq * {7 * 86400 / (100 * size)}"
    past.add_jobs(
        count,
        id_user=f"elt(1 + crc32(seq) % {len(controller.USERS)}, {uids})",
        account="'lab0'",
        id_qos=1,
        nodelist=f"concat('n', lpad(crc32(seq + 1) % {size}, 5, '0'))",
        tres_alloc=f"concat('1=8,2=65536,4=1,{gpu}=', 1 << crc32(seq + 2) % 3)",
        timelimit="elt(1 + seq % 3, 240, 720, 1440)",
        time_start=f"{end} - 60 * elt(1 + seq % 3, 240, 720, 1440) * {USED}",
        time_end=end,
    )


def start(sandbox: Sandbox, size: int, associations: int) -> Cluster:
    """With a past, and so far no job."""

    def start_controller(sandbox: Sandbox, accounting: Mapping[str, str]) -> Cluster:
        settings = {
            **accounting,
            "AccountingStorageEnforce": "limits,qos,nojobs",
            "PriorityType": "priority/multifactor",
            "PriorityWeightFairShare": "10000",
            "PriorityWeightAge": "1000",
            # Backfill plans nothing on a node that is booting, so the nodes are left asleep.
            "ResumeRate": "1",
            "SchedulerType": "sched/backfill",
            "SchedulerParameters": f"{SCHEDULER.replace('defer,', '')}-1",
        }
        return controller.start(sandbox, size, settings)

    past = Past(sandbox, tracked=(), start=start_controller)
    name_devices(past.cluster, size)
    add_associations(past.cluster, associations)
    add_past(past, size)
    past.cluster.env["XDG_CACHE_HOME"] = str(sandbox.path)
    return past.cluster


def start_with_queue(sandbox: Sandbox, size: int) -> Cluster:
    rng = random.Random(size)
    cluster = start(sandbox, size, size // 2)
    controller.submit(cluster, running_jobs(size, rng))
    set_backfill_interval(cluster, -1)
    controller.submit(cluster, waiting_jobs(2 * size, rng))
    print(f"{size} nodes, {2 * size} waiting jobs, {make_plan(cluster)} of them planned")
    return cluster


def page_figures(cluster: Cluster) -> list[bool]:
    """The page reads everyone's associations, to tell who may use a partition."""
    commands = {
        "page": [CLI, "status", "--format", "html"],
        "floor": [controller.FLOOR, "jobs", ""],
        "one user's floor": [controller.FLOOR, "jobs", ASKER.pw_name],
    }
    size = len(cluster.run(commands["page"]).stdout)
    times = paired({name: Command(words, cluster.env) for name, words in commands.items()}, 21)
    print(f"  page / one user's floor: {ratio(times, 'page', list(commands)[-1]):.2f}")
    return [
        verdict("page / floor", ratio(times, "page", "floor"), 2),
        verdict("MiB", size / 2**20, 1),
    ]


def page() -> list[bool]:
    """With GPUs to spare nothing needs a forecast, so the rest of two types are then drained."""
    with Sandbox() as sandbox:
        cluster = start_with_queue(sandbox, 10000)
        met = page_figures(cluster)

        print("with every GPU of two types in use or drained")
        free = cluster.run([CLI, "nodes", "--available", "--noheader", "-o", "node"]).stdout.split()
        for first in range(0, len(free) // 2, 25):
            names = ",".join(free[first : first + 25])
            cluster.run(f"scontrol update nodename={names} state=drain reason=ticket-{first}")
        return met + page_figures(cluster)


def measure(size: int) -> dict[str, list[float]]:
    with Sandbox() as sandbox:
        cluster = start_with_queue(sandbox, size)
        commands = {
            f"{view}{label}": [CLI, view, *job, "-u", user.pw_name]
            for label, user in (("", ASKER), (f", with {MANY_ACCOUNTS} accounts", JOINER))
            for view, job in VIEWS.items()
        }
        commands["why, for a fifth of the queue"] = [CLI, "why", "-u", controller.USERS[0].pw_name]
        commands["floor"] = [controller.FLOOR, "jobs", ASKER.pw_name]
        return paired({name: Command(words, cluster.env) for name, words in commands.items()}, 41)


def run() -> list[bool]:
    small, large = measure(1000), measure(10000)
    met = []
    for name in large:
        if name != "floor":
            growth = statistics.median(large[name]) / statistics.median(small[name])
            target = 2 if name.startswith(("fit", "why")) else 1.2  # these forecast
            met.append(verdict(f"{name} / floor", ratio(large, name, "floor"), target))
            met.append(verdict(f"{name}, ten times the size", growth, 10))
    return met
