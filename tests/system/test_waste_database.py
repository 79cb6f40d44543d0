"""waste from slurmdbd. Jobs are really run; their times and usage are then set in MariaDB."""

import signal
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .gpus import install_nvidia_smi, write_nvidia
from .jobstats import summary
from .product import gpustat, iso, refusal, report, rows, table

HOUR = 3600
FIGURES = "jobs gpu_hours zero_hours unknown_hours"


class Site:
    def __init__(self, sandbox, tres, *database_settings, nodes=(Node("a"), Node("b"))):
        self.database = Accounting(sandbox, *database_settings)
        self.cluster = Cluster(
            sandbox,
            nodes,
            ["gpu Nodes=ALL Default=YES", "other Nodes=a"],
            self.database.settings(tres),
        )
        self.origin = int(time.time()) - 100 * HOUR
        self.plans = {}

    def finish(self, job, hours, comment=""):
        """Ends the job. `hours` has a (start, end) from the origin for each of its runs."""
        # Slurm records a job as root's if its end reaches the database before its start.
        wait_until(lambda: self.recorded(job), "the job's start record")
        if comment:
            self.cluster.run(f"scontrol update job {job} AdminComment={comment}")
        self.cluster.cancel(job)
        self.plans[job] = hours

    def recorded(self, job):
        """How many of its runs have their start in the database."""
        query = f"select 1 from demo_job_table where id_job={job} and time_start"
        return len(self.database.sql(query))

    def runs(self, job):
        return self.database.sql(
            f"select job_db_inx from demo_job_table where id_job={job} and time_end "
            "order by time_submit"
        )

    def settle(self):
        """Moves the runs to their times, once the controller can no longer write over them."""
        wait_until(
            lambda: not self.cluster.jobs()
            and all(len(self.runs(job)) == len(hours) for job, hours in self.plans.items()),
            "the records",
        )
        self.cluster.stop_controller(signal.SIGTERM)
        for job, hours in self.plans.items():
            for (index,), (start, end) in zip(self.runs(job), hours):
                start, end = (self.origin + int(hour * HOUR) for hour in (start, end))
                self.database.sql(
                    f"update demo_job_table set time_submit={start}, time_eligible={start}, "
                    f"time_start={start}, time_end={end} where job_db_inx={index};"
                    f"update demo_step_table set time_start={start}, time_end={end} "
                    f"where job_db_inx={index}"
                )

    def period(self, since, until):
        return (
            f"--since {iso(self.origin + since * HOUR)} --until {iso(self.origin + until * HOUR)}"
        )


@pytest.fixture
def site(sandbox):
    return Site(sandbox, "gres/gpu,gres/gpu:a100")


def test_jobstats_as_from_sacct(site):
    cluster = site.cluster
    for options, user, hours, comment in [
        ("--gres=gpu:4", "daemon", (0, 30), summary([0, 0, 0, 80])),
        ("--gres=gpu:1 -p other", "bin", (1, 3), summary([0])),
        ("--gres=gpu:2", "bin", (3, 4), "JS1:broken"),
        ("", "man", (0, 5), ""),
    ]:
        site.finish(cluster.allocate(options, user), [hours], comment)
    site.settle()
    period = site.period(-1, 31)
    found = rows(cluster, f"waste {period}")
    assert table(found, "user", FIGURES) == {"daemon": (1, 120, 90, 0), "bin": (2, 4, 2, 2)}
    export = cluster.run(
        f"sacct -a -X -P -S now-200hours -E {iso(site.origin + 31 * HOUR)[:-1]} "
        "-o jobid,user,account,elapsedraw,alloctres,admincomment"
    ).stdout
    assert rows(None, "waste --from-sacct -", input=export) == [
        {**row, "cluster": None} for row in found
    ]
    assert table(rows(cluster, f"waste {site.period(2, 3)}"), "user", FIGURES) == {
        "daemon": (1, 4, 3, 0),
        "bin": (1, 1, 1, 0),
    }
    assert table(
        rows(cluster, "waste --by partition -u bin -M demo"), "partition", "gpu_hours"
    ) == {"other": 2, "gpu": 2}
    assert report(cluster, f"waste -p other {period}")["totals"][0]["gpu_hours"] == 2
    assert "no cluster 'west'" in refusal(cluster, "waste -M west")


def test_requeued_runs(site):
    cluster, starts = site.cluster, site.cluster.path / "starts"
    starts.touch()
    starts.chmod(0o666)
    job = cluster.submit("--gres=gpu:2", "man", f"echo >>{starts}; exec sleep 600")
    wait_until(lambda: starts.read_text() and site.recorded(job), "the first run")
    # Slurm tells runs, and their credentials, apart by the second.
    time.sleep(2)
    cluster.run(f"scontrol requeue {job}")
    wait_until(lambda: site.runs(job) and not cluster.jobs("-t completing"), "the requeue")
    time.sleep(2)

    def restarted():
        # Slurm defers a requeued job, and may do so again after this update.
        cluster.run(f"scontrol update job {job} StartTime=now", check=False)
        time.sleep(2)
        return len(starts.read_text()) == 2 and site.recorded(job) == 2

    wait_until(restarted, "the second run", 180)
    site.finish(job, [(40, 41), (42, 45)])
    site.settle()
    assert table(rows(cluster, f"waste --by job {site.period(39, 46)}"), "job", FIGURES) == {
        job: (2, 8, 0, 8)
    }


def test_a_resized_job(site):
    cluster = site.cluster
    job = cluster.allocate("-N2 --gres=gpu:4")
    wait_until(lambda: site.recorded(job), "the job's start record")
    time.sleep(2)
    cluster.run(f"scontrol update job {job} NumNodes=1")
    wait_until(lambda: site.recorded(job) == 2, "the second record")
    time.sleep(2)
    cluster.cancel(job)
    wait_until(lambda: len(site.runs(job)) == 2, "the records")
    query = f"select time_start, time_end from demo_job_table where id_job={job} order by 2"
    (start, resize), (_, end) = ([int(t) for t in record] for record in site.database.sql(query))
    (row,) = rows(cluster, "waste --since 1h")
    assert round(row["gpu_hours"] * HOUR) == 8 * (resize - start) + 4 * (end - resize)


def test_slurms_own_utilisation(site, sandbox):
    cluster, sql = site.cluster, site.database.sql
    # The peaks of the batch step and of step 0, and then the hours at zero and unknown.
    cases = [((0, 0), (0, 2)), ((0, 35), (0, 0)), ((0, None), (0, 2)), ((None, None), (0, 2))]
    jobs = [cluster.submit("--gres=gpu:2", script="srun true") for _ in cases]
    wait_until(lambda: len(sql("select 1 from demo_step_table where time_end")) == 8, "the steps")
    site.plans = {job: [(0, 1)] for job in jobs}
    site.settle()
    sql("insert ignore into tres_table (creation_time, type, name) values (1, 'gres', 'gpuutil')")
    ((tres,),) = sql("select id from tres_table where name='gpuutil'")
    for job, (peaks, _) in zip(jobs, cases):
        for step, peak in zip(("id_step<0", "id_step=0"), peaks):
            usage = "1=5" if peak is None else f"1=5,{tres}={peak}"
            sql(
                f"update demo_step_table set tres_usage_in_max='{usage}' "
                f"where job_db_inx={site.runs(job)[0][0]} and {step}"
            )
    wanted = {job: figures for job, (_, figures) in zip(jobs, cases)}
    sandbox.stop("slurmdbd")
    assert "slurmdbd" in refusal(cluster, "waste --timeout 2")
    site.database.start()
    assert table(rows(cluster, "waste --by job"), "job", "zero_hours unknown_hours") == wanted


def test_a_look_with_live_changes_no_verdict(site, sandbox):
    """The probe's step is recorded with a peak of 0, as Slurm 23.02 and later would."""
    cluster, sql = site.cluster, site.database.sql
    stepless = cluster.allocate("-w a --gres=gpu:1")
    idle, busy = (cluster.submit("-w a --gres=gpu:1") for _ in range(2))
    wait_until(lambda: len(sql("select 1 from demo_step_table")) == 2, "the batch steps")
    write_nvidia(sandbox.path / "a", ["50, 0, 0"] * 4)
    assert (
        len(
            rows(cluster, "live --me --by job", user="daemon", env=install_nvidia_smi(sandbox.path))
        )
        == 3
    )

    for job in (idle, busy, stepless):
        site.finish(job, [(0, 1)])
    wait_until(lambda: len(sql("select 1 from demo_step_table where time_end")) == 5, "the steps")
    site.settle()
    sql("insert ignore into tres_table (creation_time, type, name) values (1, 'gres', 'gpuutil')")
    ((tres,),) = sql("select id from tres_table where name='gpuutil'")
    sql(
        f"update demo_step_table set tres_usage_in_max='{tres}=0';"
        f"update demo_step_table set tres_usage_in_max='{tres}=80' "
        f"where id_step<0 and job_db_inx={site.runs(busy)[0][0]};"
        f"update demo_step_table set time_end=time_start where job_db_inx={site.runs(idle)[0][0]} "
        "and id_step=0"
    )
    sandbox.stop("slurmdbd")
    site.database.start()
    found = report(cluster, "waste --by job")
    assert table(found["rows"], "job", "unknown_hours") == {idle: 1, busy: 0, stepless: 1}
    assert found["warnings"][0].startswith("1 job with gres/gpuutil=0")


def test_untracked_gpus(sandbox):
    cluster = Site(sandbox, "").cluster
    for view in ("waste", "usage"):
        assert "does not track gres/gpu" in refusal(cluster, view)


def test_limits_of_the_database(sandbox):
    site = Site(sandbox, "gres/gpu", "PrivateData=jobs", "MaxQueryTimeRange=05:00:00")
    # slurmdbd finds a user's own jobs through their associations.
    site.cluster.run("sacctmgr -i add account lab")
    site.cluster.run("sacctmgr -i add user daemon,bin account=lab")
    for user in ("daemon", "bin"):
        site.finish(site.cluster.allocate("--gres=gpu:1", user), [(0, 30)])
    site.settle()
    found = report(site.cluster, "waste", user="bin")
    assert table(found["rows"], "user", "jobs gpu_hours") == {"bin": (1, 30)}
    assert "PrivateData" in found["warnings"][0] and "external database" in found["warnings"][1]

    gpustat(site.cluster, f"waste --output {sandbox.path}/waste.csv", umask=0o22)
    assert (sandbox.path / "waste.csv").stat().st_mode & 0o777 == 0o600
