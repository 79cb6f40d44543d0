"""The forecast on real daemons: where its past comes from, and what is said of it.

In the past, daemon's jobs used a tenth of their limits, and bin's half. daemon holds all the a100
for ten hours."""

import contextlib
import json
import os
import pwd
import signal
import stat
import time

import pytest

from ..cluster import Cluster, Node, Sandbox, wait_until
from ..cluster.past import Past
from ..cluster.slurm import release
from .product import Terminal, gpustat, paths, report, rows, table

HOUR = 3600
WAITS = "fit --gres gpu:a100:4 -t 10h"
KEYS = "wait_p50_s wait_p90_s finish_p50_s finish_p90_s basis"


def add_jobs(past, user, used, count=60, apart=1200, **columns):
    start = f"{int(time.time()) - 10 * HOUR} - seq * {apart}"
    uid = pwd.getpwnam(user).pw_uid
    ends = {"time_start": start, "time_end": f"{start} + {used}"}
    past.add_jobs(count, id_user=uid, timelimit=600, id_qos=1, nodelist="'l1'", **ends, **columns)


def start(sandbox, *database, **settings):
    def start_cluster(sandbox, accounting):
        nodes = [Node("a1", "gpu:a100:4"), Node("l1", "gpu:l40s:4")]
        partitions = ["gpu Nodes=ALL Default=YES", "secret Nodes=l1 Hidden=YES"]
        limits = {"AccountingStorageEnforce": "limits"}
        return Cluster(sandbox, nodes, partitions, {**accounting, **limits, **settings})

    past = Past(sandbox, *database, start=start_cluster)
    cluster = past.cluster
    commands = [
        "add account lab",
        "add user daemon,bin,games Account=lab",
        "modify user bin set GrpTRESMins=gres/gpu=24900",
        "add user man Account=lab GrpTRES=gres/gpu=2",
    ]
    cluster.set_up_accounts(commands, last_user="man")
    add_jobs(past, "daemon", HOUR)
    add_jobs(past, "bin", 5 * HOUR)
    cluster.allocate("--gres=gpu:a100:4 -t 600")
    cluster.past = past
    return cluster


@pytest.fixture(scope="module")
def cluster(module_sandbox):
    return start(module_sandbox)


@pytest.fixture
def home(sandbox):
    """bin's."""
    path = sandbox.path / "home"
    path.mkdir()
    os.chown(path, pwd.getpwnam("bin").pw_uid, 0)
    return path


def ask(cluster, words=WAITS, user="bin", **env):
    return report(cluster, words, user=user, status=(0, 3), env=env)


def text(cluster, words, user="bin"):
    done = gpustat(cluster, words, user=user, status=(0, 3), env={"COLUMNS": "80"})
    assert max(map(len, done.stdout.splitlines())) <= 80
    return " ".join(done.stdout.split())


@contextlib.contextmanager
def slurmdbd_hangs(cluster):
    cluster.sandbox.send_signal("slurmdbd", signal.SIGSTOP)
    try:
        yield
    finally:
        cluster.sandbox.send_signal("slurmdbd", signal.SIGCONT)


@contextlib.contextmanager
def queued(cluster):
    """Gives a function that submits one of bin's jobs."""
    try:
        yield lambda options: cluster.submit(f"-t 600 {options}", "bin")
    finally:
        cluster.run("scancel -u bin")
        wait_until(lambda: not cluster.jobs("-u bin"), "an empty queue")


def test_the_wait_goes_by_the_run_times_of_those_in_the_way(cluster):
    answer = ask(cluster)
    (row,) = answer["rows"]
    assert row["wait_p50_s"] == pytest.approx(HOUR, rel=0.1)
    assert row["wait_p50_s"] < row["wait_p90_s"] < 10 * HOUR
    assert row["finish_p50_s"] == pytest.approx(6 * HOUR, rel=0.1)
    assert (row["tasks"], row["tasks_now"], row["gpu_hours"]) == (1, 0, 40)
    assert (row["basis"], answer["warnings"]) == ("own_jobs", [])

    words = text(cluster, WAITS)
    assert words.startswith("Likely starts in about 1 h on a100 in gpu; 9 in 10 within ")
    assert "If every job ran to its limit, it would be " in words and "later" not in words
    assert "With another type of GPU, it starts now on l40s in gpu:" in words
    assert "as too few are your own" in text(cluster, WAITS, user="games")


def test_rows_compare_types_by_their_waits(cluster):
    """By time limits the l40s come free first."""
    with queued(cluster) as submit:
        cluster.wait_for_job(submit("--gres=gpu:l40s:4 -t 500"))
        first, second = ask(cluster, "fit -G 4 -t 1h", user="games")["rows"]
        assert (first["type"], second["type"]) == ("a100", "l40s")
        assert first["start_time"] > second["start_time"]
        assert "gpu:a100:4" in gpustat(cluster, "fit -G 4 -t 1h --best", user="games").stdout

        within = gpustat(cluster, "fit -G 4 -t 1h --best --within 9h", user="games")
        assert "gpu:l40s:4" in within.stdout


def test_a_sweep(cluster):
    sweep = "fit --gres gpu:l40s:1 -t 10h --array"
    (row,) = ask(cluster, f"{sweep} 1-9%3")["rows"]
    assert (row["tasks"], row["tasks_now"], row["gpu_hours"], row["wait_p90_s"]) == (9, 3, 90, 0)
    assert row["finish_p50_s"] == pytest.approx(15 * HOUR, rel=0.1)

    words = text(cluster, f"{sweep} 1-9%3")
    assert words.startswith("9 tasks on l40s in gpu: 3 start now, and 3 run at a time (your %3).")
    assert (
        "Up to 90 of your 415 GPU-hours. sbatch -p gpu " in words
        and "--array='1-9%3' SCRIPT" in words
    )
    assert "Up to 500 GPU-hours, but only 415 are left" in text(cluster, f"{sweep} 1-50")
    assert "2 start now, and at most 2 run at a time (your limit in account lab allows" in text(
        cluster, f"{sweep} 1-9", user="man"
    )


def test_the_best_row_for_a_sweep_is_the_one_that_is_done_first(cluster):
    job = cluster.allocate("--gres=gpu:l40s:3 -t 6000", "games")
    try:
        first, second = ask(cluster, "fit -G 1 -t 1h --array 1-40")["rows"]
        assert (first["type"], first["starts_now"], second["starts_now"]) == ("a100", False, True)
        assert "gpu:a100:1" in gpustat(cluster, "fit -G 1 -t 1h --array 1-40 --best", "bin").stdout
    finally:
        cluster.cancel(job)


def test_a_shorter_default_limit_does_not_win_a_sweep(cluster):
    cluster.run("scontrol create PartitionName=brief Nodes=l1 MaxTime=10 PriorityTier=0")
    try:
        first, second = ask(cluster, "fit --type l40s --array 1-3", user="games")["rows"]
        assert (first["partition"], second["partition"]) == ("gpu", "brief")
        assert first["finish_p50_s"] > second["finish_p50_s"]
    finally:
        cluster.run("scontrol delete PartitionName=brief")


def test_why_follows_an_array_and_a_chain(cluster, sandbox):
    with queued(cluster) as submit:
        array = submit("--gres=gpu:a100:1 --array=1-4%2")
        second = submit(f"--gres=gpu:l40s:1 --dependency=afterok:{array}")
        third = submit(f"--gres=gpu:l40s:1 --dependency=afterok:{second}")
        held = submit("--gres=gpu:l40s:1 --hold")
        stuck = submit(f"--gres=gpu:l40s:1 --dependency=afterok:{held}")
        vague = submit(f"--gres=gpu:l40s:1 --dependency=after:{array}")

        found = ask(cluster, "why")["rows"]
        hours = {row["job"]: row["wait_p50_s"] and row["wait_p50_s"] / HOUR for row in found}
        assert hours == pytest.approx(
            {array: 1, second: 11, third: 16, held: None, stuck: None, vague: None}, rel=0.15
        )
        assert table(found, "job", "finish_p50_s")[array] == pytest.approx(11 * HOUR, rel=0.15)

        said = table(found, "job", "explanation")
        assert "4 tasks to go: none starts now, and 2 run at a time (your %2)." in said[array]
        assert f"Job {second} waits for {array}, which waits in the queue" in said[third]
        assert "The forecast does not follow that kind of dependency." in said[vague]
        assert f"Job {held} is on hold." in said[stuck] and "Likely" not in said[stuck]
        assert "has waited" in text(cluster, f"why {third}").partition(" Likely starts in about")[0]

        terminal = Terminal(sandbox, cluster)
        terminal.type("top -u bin")
        terminal.wait_for("Mine")
        terminal.run("send-keys", "6")
        assert "9 IN 10" in terminal.wait_for("starts in 1 h")


def test_a_budget_that_is_spent_has_no_forecast(cluster):
    cluster.run("sacctmgr -i modify user games set GrpTRESMins=gres/gpu=0")
    try:
        wait_until(lambda: "GrpTRESMins" in ask(cluster, user="games")["rows"][0]["why_not"], "it")
        answer = ask(cluster, user="games")
        assert [answer["rows"][0][key] for key in KEYS.split()] == [None] * 5
        assert answer["warnings"] == []
    finally:
        cluster.run("sacctmgr -i modify user games set GrpTRESMins=gres/gpu=-1")


def test_the_past_is_kept_for_an_hour_in_the_users_own_cache(cluster, home):
    ask(cluster, HOME=str(home))
    path = home / ".cache/slurm-gpustat/past-demo.json"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    with slurmdbd_hangs(cluster):
        assert ask(cluster, HOME=str(home))["rows"][0]["basis"] == "own_jobs"

        kept = json.loads(path.read_text())
        kept["clusters"][0]["past"]["until"][0] -= HOUR + 60
        path.write_text(json.dumps(kept))
        assert (
            ask(cluster, f"{WAITS} --timeout 2", HOME=str(home))["rows"][0]["basis"] == "built_in"
        )


@pytest.mark.parametrize("damage", ["", "{", "[1]"])
def test_a_damaged_cache_is_replaced(cluster, home, damage):
    ask(cluster, XDG_CACHE_HOME=f"{home}/new")
    path = home / "new/slurm-gpustat/past-demo.json"
    path.write_text(damage)

    answer = ask(cluster, XDG_CACHE_HOME=f"{home}/new")
    assert (answer["rows"][0]["basis"], answer["warnings"]) == ("own_jobs", [])
    assert json.loads(path.read_text())["clusters"][0]["past_jobs"]["count"] >= 120


def test_a_home_that_is_not_ones_own_is_left_alone(cluster, home):
    for user in ("daemon", None):
        answer = ask(cluster, f"{WAITS} -u daemon", user=user, HOME=str(home))
        assert (answer["rows"][0]["basis"], answer["warnings"]) == ("own_jobs", [])
    assert not [*home.iterdir()]


def test_a_slurmdbd_that_hangs_costs_half_the_deadline_once(cluster, home):
    with slurmdbd_hangs(cluster):
        for least, most in ((4, 8), (0, 4)):
            began = time.monotonic()
            answer = ask(cluster, f"{WAITS} --timeout 8", HOME=str(home))
            assert least <= time.monotonic() - began < most
            assert answer["rows"][0]["basis"] == "built_in" and answer["rows"][0]["wait_p50_s"]
            assert "slurmdbd did not answer" in answer["warnings"][0]


def test_only_a_row_that_waits_is_worth_a_call(cluster, home):
    """A call would fail, and that would be kept in the cache."""
    with slurmdbd_hangs(cluster):
        for words in ("fit --type l40s", "fit --type l40s --array 1-4", "why"):
            assert ask(cluster, words, HOME=str(home))["warnings"] == []
        gpustat(cluster, "fit --best", user="bin", env={"HOME": str(home)})

        (row,) = ask(cluster, "fit --type l40s -t 10h", HOME=str(home))["rows"]
        assert (row["wait_p50_s"], row["wait_p90_s"], row["tasks_now"]) == (0, 0, 1)
        assert (row["basis"], row["finish_p90_s"]) == ("built_in", pytest.approx(27000, rel=0.15))
    assert not [*home.rglob("*.json")]


def test_the_plugin_has_no_code_that_asks_for_the_past():
    has = {name: b"gpustat_read_past_jobs" in open(paths[name], "rb").read() for name in paths}
    assert has == {"cli": True, "plugin": False}


def test_a_snapshot_carries_the_past_with_its_jobs(cluster, sandbox):
    add_jobs(cluster.past, "man", HOUR, count=1, **{"`partition`": "'secret'"})
    path = sandbox.path / "state"

    def users(options):
        # The slurmdbd of 26.05 does not tell whether its jobs are private.
        share = "--share" if release() >= (26, 5) else ""
        gpustat(cluster, f"snapshot {options} {share} --output {path}")
        return json.loads(path.read_text())["clusters"][0]["past_jobs"].get("user")

    assert users("") is None
    assert "man" in users("--with-jobs --all")["values"]
    assert "man" not in users("--with-jobs")["values"]

    with slurmdbd_hangs(cluster):
        saved = [rows(None, f"{WAITS} -u bin --from {path}", status=3) for _ in range(2)]
        assert saved[0] == saved[1] and saved[0][0]["basis"] == "own_jobs"
        assert saved[0][0]["wait_p50_s"] == pytest.approx(HOUR, rel=0.1)
        assert rows(None, f"fit --type l40s -u bin --from {path}")[0]["basis"] == "built_in"
        assert ask(cluster, SLURM_GPUSTAT_CACHE=str(path))["rows"][0]["basis"] == "own_jobs"


def test_the_past_is_the_latest_jobs_of_a_week(sandbox):
    cluster = start(sandbox, "MaxQueryTimeRange=1-00:00:00")

    def past():
        return json.loads(gpustat(cluster, "snapshot --with-jobs --share", "bin").stdout)[
            "clusters"
        ][0]

    add_jobs(cluster.past, "games", HOUR, count=20, apart=24 * HOUR)
    assert past()["past_jobs"]["count"] == 60 + 60 + 6

    add_jobs(cluster.past, "games", HOUR, count=20000, apart=10)
    found = past()
    assert found["past_jobs"]["count"] == 5000
    assert time.time() - found["past"]["since"][0] == pytest.approx(22.6 * HOUR, rel=0.03)


def test_jobs_that_slurmdbd_hides():
    with Sandbox() as sandbox:
        cluster = start(sandbox, "PrivateData=jobs")
        cluster.past.sql(
            "update demo_job_table join demo_assoc_table own on own.user = 'bin' "
            f"set demo_job_table.id_assoc = own.id_assoc where id_user = {pwd.getpwnam('bin')[2]}"
        )
        (row,) = ask(cluster)["rows"]
        assert row["wait_p50_s"] > 1.3 * HOUR
        assert "as slurmdbd shows you none of their jobs" in text(cluster, WAITS)

        path = sandbox.path / "state"
        for options, count in (("", 0), ("--share", 120)):
            gpustat(cluster, f"snapshot --with-jobs {options} --output {path}")
            assert json.loads(path.read_text())["clusters"][0]["past_jobs"]["count"] == count
            assert path.stat().st_mode & stat.S_IROTH


def test_a_hidden_queue_leaves_the_wait_unknown():
    with Sandbox() as sandbox:
        cluster = start(sandbox, PrivateData="jobs")
        answer = ask(cluster)
        assert [answer["rows"][0][key] for key in KEYS.split()] == [None] * 5
        assert "the wait is unknown, as PrivateData hides the queue" in answer["warnings"]
        assert "later" not in text(cluster, WAITS)

        path = sandbox.path / "state"
        gpustat(cluster, f"snapshot --with-jobs --output {path}")
        assert json.loads(path.read_text())["clusters"][0]["past_jobs"]["count"] == 120
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
