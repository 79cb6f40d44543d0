"""usage from slurmdbd, on a past that is written into its database."""

import signal
import subprocess
import time

import pytest

from ..cluster import wait_until
from ..cluster.past import FAILED, PREEMPTED, TIMEOUT, Past
from .browser import LAPTOP, PHONE
from .jobstats import summary
from .product import (
    Terminal,
    check_metrics,
    gpustat,
    iso,
    refusal,
    report,
    rows,
    seconds,
    start,
    table,
)

HOUR, DAY = 3600, 86400
MARCH, APRIL, MAY = (seconds(f"2025-{month:02}-01T00:00:00Z") for month in (3, 4, 5))
SPRING = f"--since {iso(MARCH)} --until {iso(MAY)}"
IN_APRIL = f"--since {iso(APRIL)} --until {iso(MAY)}"
DOWN, DRAINED, ASLEEP = 1, 0x202, 0x1082


def add_job(past, start, hours, wait=0, **columns):
    return past.add_jobs(
        time_eligible=start - wait, time_start=start, time_end=start + hours * HOUR, **columns
    )


@pytest.fixture(scope="module")
def past(module_sandbox):
    """Accounting names only the a100. The cluster gets its h100 in April."""
    past = Past(module_sandbox, tracked=("a100",))
    past.forget_events()
    past.add_event(MARCH - DAY, APRIL, a100=8, l40s=8)
    past.add_event(APRIL, 0, a100=8, l40s=8, h100=8)
    past.add_event(APRIL - HOUR, APRIL + 9 * HOUR, "a100", DOWN, a100=8)
    past.add_event(APRIL + DAY, APRIL + 2 * DAY, "h100", DRAINED, h100=8)
    past.add_event(APRIL, MAY, "l40s", ASLEEP, l40s=8)

    def tres(**gpus):
        return f"'{past.tres(**gpus)}'"

    add_job(past, MARCH + 9 * DAY, 10, 60, admin_comment=f"'{summary([90])}'")
    add_job(past, APRIL - 10 * HOUR, 30, 7200, state=TIMEOUT, tres_alloc=tres(a100=2))
    add_job(
        past,
        APRIL + DAY,
        5,
        600,
        state=FAILED,
        account="'<img src=x>'",
        admin_comment=f"'{summary([10])}'",
    )
    add_job(
        past,
        APRIL + 3 * DAY,
        4,
        30,
        state=PREEMPTED,
        nodelist="'a100,h100'",
        tres_alloc=tres(a100=1, h100=4),
    )
    add_job(past, APRIL + 4 * DAY, 1, nodelist="'retired'", tres_alloc=tres(l40s=3), id_user=2)
    return past


def test_by_type(past):
    found = report(past.cluster, f"usage {IN_APRIL}")
    hours = "jobs gpu_hours failed_hours timeout_hours preempted_hours unknown_hours mean_util_pct"
    assert table(found["rows"], "type", hours) == {
        "a100": (3, 49, 49, 40, 4, 44, 10),
        "h100": (1, 16, 16, 0, 16, 16, None),
        "untyped": (1, 3, 0, 0, 0, 3, None),
        "l40s": (0, 0, 0, 0, 0, 0, None),
    }
    assert table(found["rows"], "type", "capacity_hours down_hours allocated_pct") == {
        "a100": (5760, 72, 0.9),
        "h100": (5760, 192, 0.3),
        "l40s": (5760, 0, 0),
        "untyped": (None, None, None),
    }
    assert table(found["totals"], "jobs", "gpu_hours wait_p50_s wait_p90_s") == {4: (68, 30, 600)}
    capacity, types = found["warnings"]
    assert "capacity of some rows" in capacity and "their nodes have changed" in types

    assert table(rows(past.cluster, f"usage --type H100 {SPRING}"), "type", "capacity_hours") == {
        "h100": 5760
    }
    assert "no GPU type 'v100'" in refusal(past.cluster, f"usage --type v100 {SPRING}")
    metrics = check_metrics(gpustat(past.cluster, f"usage {IN_APRIL} --format prometheus").stdout)
    assert metrics['slurm_gpustat_usage_gpu_seconds{cluster="demo",type="h100"}'] == 16 * HOUR


def test_by_month_and_size(past):
    found = report(past.cluster, f"usage --by month {SPRING}")
    assert table(found["rows"], "month", "jobs gpu_hours capacity_hours down_hours wait_p90_s") == {
        "2025-03": (2, 30, 31 * 24 * 16, 8, 7200),
        "2025-04": (4, 68, 30 * 24 * 24, 264, 600),
    }
    assert found["totals"][0]["jobs"] == 5

    by_size = rows(past.cluster, f"usage --by size {SPRING}")
    assert [(row["size"], row["wait_p90_s"]) for row in by_size] == [
        ("1", 600),
        ("2", 7200),
        ("3-4", 0),
        ("5-8", 30),
    ]


def test_cost(past, tmp_path):
    conf = tmp_path / "gpustat.conf"
    conf.write_text("Type=a100 Rate=1.50\nType=h100 Rate=3\n")
    found = report(
        past.cluster, f"usage --by user {IN_APRIL}", env={"SLURM_GPUSTAT_CONF": str(conf)}
    )

    assert table(found["rows"], "user", "cost") == {"daemon": 49 * 1.5 + 16 * 3, "bin": None}
    assert "no Rate for those hours (Type=unknown)" in found["warnings"][1]
    assert rows(past.cluster, f"usage {IN_APRIL}")[0]["cost"] is None


def test_tables_fit_80_columns(past):
    for by in ("type", "user", "account", "partition", "month", "size"):
        arguments = f"usage --by {by} {SPRING}"
        narrow = gpustat(past.cluster, arguments, env={"COLUMNS": "80"}).stdout
        assert "WAIT90" in narrow.splitlines()[0] and max(map(len, narrow.splitlines())) <= 80


@pytest.mark.parametrize("size, dark", [(PHONE, True), (LAPTOP, False)])
def test_the_page(past, browser, tmp_path, size, dark):
    done = gpustat(past.cluster, f"usage {IN_APRIL} --share --output {tmp_path}/page.html")
    page = browser.open(tmp_path / "page.html", size, dark)
    text = page.text()

    assert done.stderr == "" and "<img src=x>" in text
    assert "68\n\nup 127% from 30" in text and "49 GPU-hours, up 63.3% from 30" in text
    for words in (
        "8 Apr",
        "GPUs\n",
        "By GPUs in the job",
        "Largest accounts",
        "on record before 2025-03-10",
    ):
        assert words in text
    page.check_marks()


def test_a_period_before_the_records_is_not_compared(past):
    page = gpustat(past.cluster, f"usage {SPRING} --format html").stdout
    assert "GPU-hours" in page and "Changes are" not in page and " from 0" not in page


def test_purged_events_leave_the_capacity_unknown(sandbox):
    past = Past(sandbox)
    add_job(past, MARCH, 1)
    found = report(past.cluster, f"usage --since {iso(MARCH)}")

    assert found["totals"][0]["capacity_hours"] is None and found["totals"][0]["gpu_hours"] == 1
    assert "events begin at" in found["warnings"][0]


def test_slices_lose_nothing_and_privacy_is_told(sandbox):
    past = Past(sandbox, "PrivateData=jobs,events,users,accounts", "MaxQueryTimeRange=2-0")
    past.cluster.run("sacctmgr -i add account lab")
    past.cluster.run("sacctmgr -i add user daemon,bin account=lab")
    own = dict(past.sql("select user, id_assoc from demo_assoc_table where user!=''"))

    # Some start and end right on a slice's border.
    for uid, user in enumerate(("daemon", "bin"), 1):
        when = f"{MAY} - (seq div 3) * 86399 - seq % 3 - 1"
        past.add_jobs(150, time_start=when, time_end=when, id_user=uid, id_assoc=own[user])
        add_job(past, MARCH, 1000, id_user=uid, id_assoc=own[user])

    assert table(rows(past.cluster, f"usage --by user {SPRING}"), "user", "jobs gpu_hours") == {
        "daemon": (151, 1000),
        "bin": (151, 1000),
    }
    found = report(past.cluster, f"usage --by account {SPRING}", user="bin")
    assert table(found["rows"], "account", "jobs gpu_hours capacity_hours") == {
        "lab": (151, 1000, None)
    }
    for words in ("PrivateData=events", "PrivateData may hide"):
        assert words in "\n".join(found["warnings"])

    mine = report(past.cluster, f"usage --me --by job {SPRING}", user="bin")
    assert len(mine["rows"]) == 151 and "may hide" not in str(mine["warnings"])


def test_a_hidden_branch_of_the_accounts_is_told(sandbox):
    past = Past(sandbox, "PrivateData=users")
    past.cluster.run("sacctmgr -i add account lab")
    past.cluster.run("sacctmgr -i add account branch parent=lab")
    past.cluster.run("sacctmgr -i add user bin account=lab")
    add_job(past, MARCH, 1)
    add_job(past, MARCH, 2, account="'branch'")

    assert rows(past.cluster, f"usage -A lab --since {iso(MARCH)}")[0]["gpu_hours"] == 3
    found = report(past.cluster, f"usage -A lab --since {iso(MARCH)}", user="bin")
    assert found["rows"][0]["gpu_hours"] == 1 and "may lack some" in found["warnings"][0]


def test_slurms_peaks_are_of_the_whole_job(sandbox):
    past = Past(sandbox)
    for name in ("gpuutil", "gpumem"):
        past.sql(
            "insert ignore into tres_table (creation_time, type, name) "
            f"values (1, 'gres', '{name}')"
        )
    ids = dict(past.sql("select name, id from tres_table"))
    sandbox.stop("slurmdbd")
    past.database.start()

    # The busy step comes months after the start, and so in another slice.
    job = add_job(
        past,
        MARCH,
        1400,
        nodelist="'h100'",
        tres_alloc=f"'{past.tres(h100=1)}'",
        admin_comment=f"'{summary([40], used_gib=30, card_gib=80)}'",
    )
    plain = add_job(past, MARCH, 1400)
    for row in (job, plain):
        for step, when, peak in ((0, MARCH, 0), (1, MARCH + 58 * DAY, 35)):
            past.sql(
                "set sql_mode=''; insert into demo_step_table "
                "(job_db_inx, id_step, state, time_start, time_end, tres_usage_in_max) "
                f"values ({row}, {step}, 3, {when}, {when + HOUR}, "
                f"'{ids['gpuutil']}={peak},{ids['gpumem']}={peak << 30}')"
            )

    found = rows(past.cluster, f"usage --by job {SPRING}")
    assert table(
        found, "job", "mean_util_pct peak_util_pct peak_gpu_mem_mib gpu_mem_mib advice"
    ) == {
        str(job): (40, 35, 30720, 81920, "A smaller GPU would have done: l40s has 48G"),
        str(plain): (None, 35, 35840, None, None),
    }
    low = table(
        rows(past.cluster, f"waste --below 38 --by job {SPRING}"), "job", "low_hours zero_hours"
    )
    assert low == {str(job): (0, 0), str(plain): (0, 0)}


def test_a_database_that_stalls_or_is_down(sandbox):
    past, old = Past(sandbox), sandbox.path / "usage.html"
    old.write_text("old")
    sandbox.send_signal("slurmdbd", signal.SIGSTOP)

    terminal = Terminal(sandbox, past.cluster)
    began = time.monotonic()
    terminal.type(f"usage --output {old}")
    terminal.wait_for("0 jobs read")
    assert time.monotonic() - began >= 2

    terminal.run("send-keys", "C-c")
    wait_until(lambda: terminal.screen().rstrip().endswith("ready>"), "the prompt", 5)
    assert [(path.name, path.read_text()) for path in sandbox.path.glob("*usage*")] == [
        ("usage.html", "old")
    ]

    with start(past.cluster, "usage --timeout 3", stderr=subprocess.PIPE) as piped:
        said = piped.stderr.read()
    assert "slurmdbd" in said and "jobs read" not in said

    sandbox.stop("slurmdbd", signal.SIGKILL)
    assert "cannot reach slurmdbd" in refusal(past.cluster, "usage")
