"""The monthly report, lists in --by, and the opening of usage --me."""

import csv
import datetime
import itertools
import signal
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.past import Past
from .jobstats import summary
from .product import check_metrics, gpustat, refusal, report, table
from .test_usage_export import NOON, export, job, usage

HOUR, DAY = 3600, 86400
# In this zone the clocks went back on the second Sunday of last month, which so had an hour more.
THIS = datetime.datetime.fromtimestamp(time.time() + HOUR, datetime.timezone.utc).date()
THIS = THIS.replace(day=1)
LAST = (THIS - datetime.timedelta(1)).replace(day=1)
ZONE = f"WIN-1SUM,M{(LAST.month + 5) % 12 + 1}.2.0,M{LAST.month}.2.0/3"
START = (LAST - datetime.date(1970, 1, 1)).days * DAY - 2 * HOUR
HOURS = (THIS - LAST).days * 24 + 1
BILL = "usage --month last --by account,type"
HOLDERS = {("lab", "a100"): 2, ("lab", "h100"): 1, ("branch", "a100"): 3}


@pytest.fixture(scope="module")
def site(module_sandbox):
    """Each holder has its GPUs without a break, from before last month until after it."""
    module_sandbox.slurm_env["TZ"] = ZONE
    past = Past(module_sandbox)
    past.forget_events()
    past.add_event(START - 9 * DAY, 0, a100=8, h100=8, l40s=8)
    for words in (
        "account lab",
        "account branch parent=lab",
        "user daemon account=lab",
        "user bin account=branch",
    ):
        past.cluster.run(f"sacctmgr -i add {words}")

    own = dict(past.sql("select acct, id_assoc from demo_assoc_table where user != ''"))
    first = START - 10 * HOUR - 1234
    for (account, kind), gpus in HOLDERS.items():
        past.add_jobs(
            HOURS // 10 + 3,
            time_start=f"{first} + (seq - 1) * {10 * HOUR}",
            time_end=f"{first} + seq * {10 * HOUR}",
            id_user=1 if account == "lab" else 2,
            id_assoc=own[account],
            account=f"'{account}'",
            nodelist=f"'{kind}'",
            tres_alloc=f"'{past.tres(**{kind: gpus})}'",
        )
    past.cluster.run(f"sacctmgr -i rollup {LAST} {THIS}")
    return past


def sreport(site, kind):
    """Each account's hours by its own user."""
    lines = site.cluster.run(
        f"sreport -nP -t seconds -T gres/gpu{kind} cluster AccountUtilizationByUser "
        f"format=account,login,used start={LAST} end={THIS}"
    ).stdout.split()
    found = (line.split("|") for line in lines)
    return {account: int(used) / HOUR for account, user, used in found if user and int(used)}


def check_bill(site):
    found = report(site.cluster, BILL)
    hours = table(found["rows"], "account type", "gpu_hours")

    assert hours == {holder: gpus * HOURS for holder, gpus in HOLDERS.items()}
    assert hours == {
        (account, kind): used
        for kind in ("a100", "h100")
        for account, used in sreport(site, f":{kind}").items()
    }
    assert found["totals"][0]["gpu_hours"] == sum(sreport(site, "").values()) == 6 * HOURS
    return found


def test_the_bill_equals_sreport_in_every_format(site, tmp_path):
    check_bill(site)
    (tmp_path / "site.conf").write_text("Type=a100 Rate=1.50\nType=h100 Rate=3\n")

    def text(options):
        env = {"SLURM_GPUSTAT_CONF": str(tmp_path / "site.conf"), "COLUMNS": "80"}
        return gpustat(site.cluster, f"{BILL} {options}", env=env).stdout

    lines = text("").splitlines()
    assert lines[0].split()[:2] + lines[0].split()[-1:] == ["ACCOUNT", "TYPE", "COST"]
    assert [line.split()[:2] for line in lines[1:4]] == sorted(map(list, HOLDERS))
    costs = [float(row["cost"]) for row in csv.DictReader(text("--format csv").splitlines())]
    assert costs == [4.5 * HOURS, 3 * HOURS, 3 * HOURS]
    labels = 'cluster="demo",account="lab",type="h100",by="account,type"'
    metric = f"slurm_gpustat_usage_gpu_seconds{{{labels}}}"
    assert check_metrics(text("--format prometheus"))[metric] == HOURS * HOUR

    page, before = text("--format html"), (LAST - datetime.timedelta(1)).replace(day=1)
    assert f"{4.5 * HOURS:.2f}" in page and f"From {LAST} 00:00 SUM to {THIS} 00:00 WIN" in page
    assert f"the period before, from {before}" in page


def test_a_month_by_its_name(site):
    by_name = report(site.cluster, f"usage --month {LAST:%Y-%m} --by month,type")["rows"]
    assert table(by_name, "month type", "gpu_hours capacity_hours") == {
        (f"{LAST:%Y-%m}", kind): (gpus * HOURS, 8 * HOURS)
        for kind, gpus in {"a100": 5, "h100": 1, "l40s": 0}.items()
    }
    assert report(site.cluster, "waste --month last")["totals"][0]["gpu_hours"] == 6 * HOURS
    months = report(site.cluster, "usage --month this --by month")["rows"]
    assert [row["month"] for row in months] == [f"{THIS:%Y-%m}"]


def test_usage_me_opens_with_hours_and_budget(sandbox):
    def start(sandbox, settings):
        enforced = {**settings, "AccountingStorageEnforce": "limits"}
        return Cluster(sandbox, [Node("a100", slurmd=False)], settings=enforced)

    past = Past(sandbox, start=start)
    past.cluster.run("sacctmgr -i add account lab GrpTRESMins=gres/gpu=90000")
    past.cluster.run("sacctmgr -i add user daemon account=lab GrpTRESMins=gres/gpu:a100=600")
    now = int(time.time())
    comment = f"'{summary([60])}'"
    past.add_jobs(time_start=now - 5 * HOUR, time_end=now - HOUR, admin_comment=comment)

    def mine():
        return gpustat(past.cluster, "usage --me", user="daemon")

    wait_until(lambda: "Left of your" in mine().stdout, "the limits")
    lines = mine().stdout.splitlines()
    assert lines[0].startswith("You used 4 GPU-hours since ")
    assert lines[1:4] == [
        "Your GPUs were 60% busy.",
        "Left of your budget: 10 of 10 GPU-hours on a100.",
        "Left of the budget of account lab: 1,500 of 1,500 GPU-hours.",
    ]

    past.cluster.stop_controller(signal.SIGKILL)
    done = mine()
    assert done.stdout.startswith("You used 4") and "your budget is unknown" in done.stderr


def test_the_bill_after_a_purge_within_the_month(site):
    site.sql(f"delete from demo_job_table where time_end < {START + 20 * DAY}")
    assert 0 < check_bill(site)["totals"][0]["purged_hours"] < 6 * HOURS


def test_any_list_of_keys_adds_up():
    text = export(
        job(1, "gres/gpu=3,gres/gpu:a100=2,gres/gpu:h100=1", start=NOON - 45000),
        job(2, "gres/gpu:a100=4").replace("ann|lab", "bob|bio"),
    )
    keys = ("user", "account", "job", "type", "month", "size")
    for pair in [*itertools.permutations(keys, 2), keys]:
        found = usage(text, f"--by {','.join(pair)}")["rows"]
        hours = table(found, " ".join(pair), "gpu_hours")
        assert sum(hours.values()) == 7 and list(hours) == sorted(hours)

    assert table(usage(text, "--by job,type,month")["rows"], "job type month", "gpu_hours") == {
        ("1", "a100", "2026-02"): 1,
        ("1", "a100", "2026-03"): 1,
        ("1", "h100", "2026-02"): 0.5,
        ("1", "h100", "2026-03"): 0.5,
        ("2", "a100", "2026-03"): 4,
    }
    check_metrics(
        gpustat(None, "usage --from-sacct - --by job,type --format prometheus", input=text).stdout
    )


def test_a_named_job_has_its_user():
    lines = gpustat(None, "usage --from-sacct - -j 1", input=export(job(1))).stdout.splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [["JOB", "USER"], ["1", "ann"]]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("usage --month 2026-13", "YYYY-MM, last or this"),
        ("usage --month 2026-11-01", "YYYY-MM, last or this"),
        ("usage --month 26-11", "YYYY-MM, last or this"),
        ("usage --month 2999-01", "has not begun"),
        ("usage --month last --since 7d", "leave out --since"),
        ("usage --by account,typo", "or a list of them"),
        ("waste --by account,user", "user, account, partition or job"),
    ],
)
def test_refusals(arguments, cause):
    assert cause in refusal(None, arguments, status=2)
