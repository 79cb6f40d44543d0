"""usage against sreport. Jobs of every kind are really run, and their time is then stretched."""

import signal
import time
from dataclasses import dataclass

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .product import iso, refusal, report, rows, table

HOUR = 3600
STRETCH = 1300
EXPORT = "jobid,jobname,user,account,partition,state,submit,eligible,start,end,"
EXPORT += "elapsedraw,suspended,alloctres"
ACCOUNTS = {"daemon": "vision", "bin": "nlp", "man": "science", "games": "arts", "mail": "arts"}


@dataclass
class Scene:
    cluster: Cluster
    database: Accounting
    jobs: dict
    hours: range = range(0)

    def wait_for(self, job, condition, count=1):
        query = f"select 1 from demo_job_table where id_job={job} and {condition}"
        wait_until(lambda: len(self.database.sql(query)) >= count, f"job {job}'s {condition}")

    def start(self, name, options, user, script="exec sleep 600"):
        job = self.jobs[name] = self.cluster.submit(options, user, script)
        self.wait_for(job, "time_start")
        return job

    def sreport(self, since, until):
        """GPU-seconds by account, and by user."""
        lines = self.cluster.run(
            "sreport -nP -t seconds -T gres/gpu cluster AccountUtilizationByUser "
            f"format=account,login,used start={iso(since)[:-1]} end={iso(until)[:-1]}"
        ).stdout.split()
        found = [line.split("|") for line in lines]
        return (
            {account: int(n) for account, user, n in found if not user and int(n)},
            {user: int(n) for _, user, n in found if user and int(n)},
        )

    def ours(self, by, since, until):
        found = report(self.cluster, f"usage --by {by} --since {iso(since)} --until {iso(until)}")
        seconds = {row[by]: round(row["gpu_hours"] * HOUR) for row in found["rows"]}
        if by == "account" and seconds:
            seconds["root"] = round(found["totals"][0]["gpu_hours"] * HOUR)
        return {name: n for name, n in seconds.items() if n}

    def repeated_seconds(self, since, until):
        """The record after a resize can keep the first start. sreport then counts both records
        for the hour of the resize."""
        ((start, submit),) = self.database.sql(
            f"select time_start, time_submit from demo_job_table "
            f"where id_job={self.jobs['resized']} order by time_submit desc limit 1"
        )
        hour = int(submit) // HOUR * HOUR
        return 2 * (int(submit) - max(hour, int(start))) if since <= hour < until else 0


def run_jobs(scene):
    cluster = scene.cluster
    requeued = scene.start("requeued", "--gres=gpu:a100:2", "daemon")
    resized = scene.jobs["resized"] = cluster.allocate("-N2 -w a,b --gres=gpu:2", "mail")
    suspended = scene.start("suspended", "--gres=gpu:l40s:3", "bin")
    asleep = scene.start("asleep", "--gres=gpu:a100:1", "man")
    scene.start("running", "--gres=gpu:a100:1 -J train", "games")
    scene.start("array", "--array=1-3 --gres=gpu:l40s:1", "bin", "sleep 2; exit 1")
    scene.jobs["het"] = cluster.submit("--gres=gpu:a100:1 : --gres=gpu:l40s:2", "man")
    scene.wait_for(scene.jobs["het"], "time_start")
    scene.start("cpu", "", "games", "sleep 1")
    scene.jobs["held"] = cluster.submit("-H --gres=gpu:1", "games")

    # Slurm tells runs, and their credentials, apart by the second.
    time.sleep(2)
    cluster.run(f"scontrol requeue {requeued}")
    cluster.run(f"scontrol update job {resized} NumNodes=1")
    cluster.run(f"scontrol suspend {suspended}")
    cluster.run("scontrol update node=spare state=down reason=fan")
    time.sleep(4)
    cluster.run(f"scontrol resume {suspended}")
    cluster.run(f"scontrol suspend {asleep}")

    def restarted():
        # Slurm defers a requeued job, and may do so again after this update.
        cluster.run(f"scontrol update job {requeued} StartTime=now", check=False)
        time.sleep(2)
        return cluster.jobs(f"-j {requeued} -t running")

    wait_until(restarted, "the second run", 180)
    scene.wait_for(requeued, "time_start", 2)
    time.sleep(2)
    for name, runs in {"requeued": 2, "resized": 2, "suspended": 1, "het": 1}.items():
        cluster.cancel(scene.jobs[name])
        scene.wait_for(scene.jobs[name], "time_end", runs)
    scene.wait_for(int(scene.jobs["het"]) + 1, "time_end")


def stretch_time(scene):
    """Every second becomes STRETCH, and all ends some hours ago."""
    sql, now = scene.database.sql, int(time.time())
    ((first,),) = sql("select min(time_start) from demo_event_table")
    origin = now - (now - int(first)) * STRETCH - 3 * HOUR

    def moved(*columns):
        return ", ".join(f"{c}=if({c}, {origin} + ({c} - {first}) * {STRETCH}, 0)" for c in columns)

    # While a job is suspended, its time_suspended is a moment, and otherwise a duration.
    sql(
        "update demo_job_table set "
        f"{moved('time_submit', 'time_eligible', 'time_start', 'time_end')};"
        f"update demo_job_table set {moved('time_suspended')} where state=2;"
        f"update demo_job_table set time_suspended=time_suspended * {STRETCH} where state!=2;"
        f"update demo_suspend_table set {moved('time_start', 'time_end')};"
        f"update demo_event_table set {moved('time_start', 'time_end')}"
    )
    scene.hours = range(origin // HOUR * HOUR, now - HOUR, HOUR)
    since, until = iso(scene.hours[0] - 24 * HOUR)[:-1], iso(scene.hours[-1])[:-1]
    scene.cluster.run(f"sacctmgr -i rollup {since} {until}")


@pytest.fixture(scope="module")
def scene(module_sandbox):
    database = Accounting(module_sandbox)
    cluster = Cluster(
        module_sandbox,
        [*(Node(name, "gpu:a100:8") for name in "ab"), Node("l", "gpu:l40s:8"), Node("spare")],
        ["gpu Nodes=a,b,l Default=YES"],
        database.settings("gres/gpu,gres/gpu:a100,gres/gpu:l40s"),
    )
    accounts = ["add account science,arts", "add account vision,nlp parent=science"]
    users = [f"add user {user} account={account}" for user, account in ACCOUNTS.items()]
    cluster.set_up_accounts([*accounts, *users], last_user="mail")

    scene = Scene(cluster, database, {})
    run_jobs(scene)
    cluster.stop_controller(signal.SIGKILL)
    wait_until(
        lambda: database.sql("select 1 from cluster_table where not control_port"), "its end"
    )
    database.sql("delete from demo_event_table where node_name='' and state")
    stretch_time(scene)
    return scene


def test_hours_equal_sreports(scene):
    hours = scene.hours
    edges = hours[: len(hours) - 1 : max(1, len(hours) // 12)]
    periods = [
        (hours[0], hours[-1]),
        *zip(edges, edges[1:]),
        *((edge, hours[-1]) for edge in edges),
    ]

    for since, until in periods:
        accounts, users = scene.sreport(since, until)
        twice = scene.repeated_seconds(since, until)
        for sums, name in ((users, "mail"), (accounts, "arts"), (accounts, "root")):
            if twice:
                sums[name] -= twice

        assert scene.ours("user", since, until) == users, (since, until)
        assert scene.ours("account", since, until) == accounts, (since, until)
    assert set(scene.sreport(*periods[0])[1]) == set(ACCOUNTS)


def test_capacity_equals_sreports(scene):
    since, until = scene.hours[1], scene.hours[-1]
    lines = scene.cluster.run(
        "sreport -nP -t seconds -T gres/gpu:a100,gres/gpu:l40s cluster utilization "
        f"format=tresname,reported,down start={iso(since)[:-1]} end={iso(until)[:-1]}"
    ).stdout.split()
    wanted = {
        name[len("gres/gpu:") :]: (int(whole), int(down))
        for name, whole, down in (line.split("|") for line in lines)
    }

    found = rows(scene.cluster, f"usage --since {iso(since)} --until {iso(until)}")
    ours = {
        r["type"]: (round(r["capacity_hours"] * HOUR), round(r["down_hours"] * HOUR)) for r in found
    }
    assert ours == wanted and wanted["a100"][1] > 0


def test_an_export_gives_the_same_rows(scene):
    export = scene.cluster.run(f"sacct -aDP -S {iso(scene.hours[0])[:-1]} -o {EXPORT}").stdout
    period = f"--since {iso(scene.hours[0])} --until {iso(scene.hours[-1])}"
    only_in_database = {"cluster", "capacity_hours", "allocated_pct", "down_hours", "down_pct"}

    def figures(found):
        return [{k: v for k, v in row.items() if k not in only_in_database} for row in found]

    for by in ("type", "user", "partition", "job", "month", "size"):
        ours = rows(scene.cluster, f"usage --by {by} {period}")
        exported = rows(None, f"usage --by {by} {period} --from-sacct -", input=export)
        assert ours and figures(exported) == figures(ours)


def test_single_jobs(scene):
    def jobs(names):
        return table(rows(scene.cluster, f"usage -j {names}"), "job", "jobs gpus type state")

    ids = scene.jobs
    assert jobs(ids["requeued"]) == {ids["requeued"]: (2, 2, "a100", "CANCELLED")}
    assert jobs(ids["resized"]) == {ids["resized"]: (2, 4, "a100", "CANCELLED")}
    assert jobs(ids["array"]) == {
        f"{ids['array']}_{n}": (1, 1, "l40s", "FAILED") for n in (1, 2, 3)
    }
    assert set(jobs(f"{ids['array']}_2,{ids['het']}+1")) == {f"{ids['array']}_2", f"{ids['het']}+1"}
    assert set(jobs(ids["het"])) == {f"{ids['het']}+0", f"{ids['het']}+1"}
    assert set(jobs(int(ids["het"]) + 1)) == {f"{ids['het']}+1"}

    (running,) = rows(scene.cluster, f"usage -j {ids['running']}")
    assert (running["name"], running["user"], running["state"]) == ("train", "games", "RUNNING")
    assert "had no GPUs" in report(scene.cluster, f"usage -j {ids['cpu']}")["warnings"][0]
    assert "has no job 999" in refusal(scene.cluster, "usage -j 999")
    assert "bad job" in refusal(scene.cluster, "usage -j train", status=2)


def test_an_account_includes_those_below_it(scene):
    period = f"--since {iso(scene.hours[0])} --until {iso(scene.hours[-1])}"

    found = report(scene.cluster, f"usage -A science --by account {period}")
    assert table(found["rows"], "account", "parent") == {
        "science": None,
        "vision": "science",
        "nlp": "science",
    }
    assert found["totals"][0]["gpu_hours"] == found["rows"][0]["gpu_hours"]
    assert [
        row["account"] for row in rows(scene.cluster, f"usage -A nlp --by account {period}")
    ] == ["nlp"]
    assert set(
        table(rows(scene.cluster, f"usage -A science --by user {period}"), "user", "jobs")
    ) == {"daemon", "bin", "man"}
