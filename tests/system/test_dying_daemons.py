"""slurmctld and slurmdbd are killed or stopped at a seeded request of each view that reads them.

With GPUSTAT_EVERY_MOMENT=1 that happens at every request, through both front ends.
"""

import itertools
import os
import random
import signal
import subprocess
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .product import BUILD, command, environment, refusal
from .relay import Relay

EVERY_MOMENT = bool(os.environ.get("GPUSTAT_EVERY_MOMENT"))
DEADLINE = 2
READS = {
    "slurmctld": [
        *"summary nodes jobs users queue status usage".split(),
        *(f"{view} user=daemon" for view in ("free", "fit", "why", "quota")),
        "snapshot",
        "record log=log",
        "live ssh=false",
    ],
    "slurmdbd": ["usage", "usage by=account", "waste", "summary clusters=demo"],
}


class Site:
    def __init__(self, sandbox):
        self.sandbox, self.database = sandbox, Accounting(sandbox)
        settings = {**self.database.settings(), "AccountingStorageEnforce": "limits"}
        self.cluster = cluster = Cluster(sandbox, [Node("a")], settings=settings)
        cluster.run("sacctmgr -i add account lab")
        cluster.run("sacctmgr -i add user daemon account=lab")
        wait_until(lambda: cluster.try_allocate("--gres=gpu:2"), "the association")
        cluster.submit("--gres=gpu:4")
        wait_until(lambda: self.database.sql("select 1 from demo_job_table"), "the record")

    def ask(self, daemon, question, frontend, moment=None, fate=None):
        """Returns how it ended, and how many requests there were."""
        port = self.cluster.port if daemon == "slurmctld" else self.database.port
        name = "demo-slurmctld" if daemon == "slurmctld" else daemon
        relay, requests = Relay(self.sandbox.port(), port), []
        conf = self.cluster.path / "relayed.conf"
        conf.write_text(self.cluster.conf.read_text().replace(f"={port}\n", f"={relay.port}\n"))

        def on_request(pass_on):
            is_due = len(requests) == moment
            requests.append(time.monotonic())
            if is_due:
                self.sandbox.send_signal(name, signal.SIGSTOP)
            pass_on()
            if is_due and fate == signal.SIGKILL:
                self.sandbox.stop(name)
            return name not in self.sandbox.daemons

        view, *settings = words = [*question.split(), f"timeout={DEADLINE if fate else 60}"]
        relay.start(on_request)
        done = subprocess.run(
            command([view, *(f"--{setting}" for setting in settings)])
            if frontend == "command"
            else [BUILD / "tests/ask_again"],
            input=" ".join(words),
            env={**environment(self.cluster), "SLURM_CONF": str(conf)},
            cwd=self.sandbox.path,
            capture_output=True,
            text=True,
            timeout=90,
        )
        done.waited = time.monotonic() - requests[-1]
        relay.stop()

        if name in self.sandbox.daemons:
            self.sandbox.send_signal(name, signal.SIGCONT)
        else:
            self.cluster.start_controller() if daemon == "slurmctld" else self.database.start()
        return done, len(requests)


@pytest.fixture(scope="module")
def site(module_sandbox):
    return Site(module_sandbox)


@pytest.mark.parametrize(
    "daemon, question", [(daemon, each) for daemon, views in READS.items() for each in views]
)
def test_a_daemon_that_dies_or_stalls_is_named(site, daemon, question):
    rng = random.Random(question)
    frontends = rng.sample(["command", "library"], 2)
    healthy, count = site.ask(daemon, question, "command")
    assert healthy.returncode in (0, 3) or question.startswith("live"), healthy.stderr

    # The last word to slurmdbd is a goodbye, on which no answer depends.
    moments = range(count - (daemon == "slurmdbd"))
    fates = (signal.SIGKILL, signal.SIGSTOP)
    cases = [(frontend, rng.choice(moments), fate) for frontend, fate in zip(frontends, fates)]
    if EVERY_MOMENT:
        cases = list(itertools.product(frontends, moments, fates))

    for case in cases:
        # The number of requests depends on the plan, which backfill may have changed.
        done, count = site.ask(daemon, question, *case)
        if count <= case[1]:
            done, _ = site.ask(daemon, question, case[0], count - 1, case[2])
        assert done.returncode == 1 and daemon in done.stderr, (case, done.stdout, done.stderr)
        assert done.stderr.count("\n") == 1 and not done.stdout.strip(".\n"), (case, done)
        assert done.waited < 3 * DEADLINE + 10, case


def test_a_database_that_dies_under_slurmdbd(site):
    site.sandbox.stop("mariadbd")
    for view in ("usage", "waste"):
        assert "slurmdbd" in refusal(site.cluster, f"{view} --timeout 3")
