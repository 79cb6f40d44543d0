"""One busy cluster whose answers are known, and ways to ask it."""

import contextlib
import time

from ..cluster import busy, wait_until
from .product import rows, seconds

# Owner, node, GPUs and minutes. Account course is at its limit of 6.
RUNNING = [
    ("daemon", "a1", "a100:3", 300),
    ("news", "a2", "a100:4", 600),
    ("man", "a3", "a100:2", 200),
    ("mail", "a4", "a100:4", 400),
    ("games", "l1", "l40s:4", 500),
    ("daemon", "l2", "l40s:1", 480),
]


def start(sandbox, preemption="none", settings=None):
    """Two jobs wait for whole nodes: news's for a3, and bin's for a1. `on` has the running ones."""
    cluster = busy.start(sandbox, preemption, settings)
    cluster.on = {
        node: cluster.allocate(f"-w {node} --gres=gpu:{gres} -t {minutes}", user)
        for user, node, gres, minutes in RUNNING
    }
    cluster.began = time.time()
    cluster.waiting = [cluster.submit("--gres=gpu:a100:4 -t 720", user) for user in ("news", "bin")]
    busy.settle(cluster)
    return cluster


def minutes_in(cluster, iso):
    """Since the running jobs began, to the nearest ten."""
    return round((seconds(iso) - cluster.began) / 600) * 10


def answer(cluster, arguments, user="games", **options):
    return rows(cluster, arguments, user=user, status=(0, 3), **options)


@contextlib.contextmanager
def submitted(cluster, *options, user="games"):
    """The jobs are planned on entry, and gone from the plan on exit."""
    jobs = [cluster.submit(one, user) for one in options]
    try:
        busy.settle(cluster)
        yield jobs
    finally:
        cluster.run(["scancel", *jobs])
        busy.settle(cluster)


@contextlib.contextmanager
def submit_limit(cluster, user, jobs):
    def set_to(most, shown):
        cluster.run(f"sacctmgr -i modify user {user} set MaxSubmitJobs={most}")
        show = f"scontrol show assoc_mgr users={user} flags=assoc"
        wait_until(lambda: (f"MaxSubmitJobs={jobs}(" in cluster.run(show).stdout) == shown, "it")

    set_to(jobs, True)
    try:
        yield
    finally:
        set_to(-1, False)
