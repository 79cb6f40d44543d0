"""A period's hours and capacity, after its jobs were purged or its nodes have changed."""

import csv
import re
import signal
import threading
import time

import pytest

from ..cluster import wait_until
from ..cluster.past import FAILED, Past
from .product import check_metrics, gpustat, iso, refusal, report, rows, table

HOUR, DAY = 3600, 86400
TODAY = int(time.time()) // DAY * DAY
SINCE, UNTIL = TODAY - 30 * DAY, TODAY - 2 * DAY
PERIOD = f"--since {iso(SINCE)} --until {iso(UNTIL)}"


def add_month(past):
    """Each day has 20 hours of a100 by daemon, and 36 of l40s by bin, who has a partition."""
    past.forget_events()
    past.add_event(SINCE - 9 * DAY, 0, a100=8, h100=8, l40s=8)
    past.cluster.run("sacctmgr -i add account lab")
    past.cluster.run("sacctmgr -i add account branch parent=lab")
    past.cluster.run("sacctmgr -i add user daemon,man account=lab")
    past.cluster.run("sacctmgr -i add user bin account=branch")
    past.cluster.run("sacctmgr -i add user bin account=branch partition=gpu")
    own = dict(past.sql("select user, id_assoc from demo_assoc_table order by `partition`"))

    for uid, user, account, start, hours, gpus in (
        (1, "daemon", "lab", 1234, 10, {"a100": 2}),
        (2, "bin", "branch", 5 * HOUR, 12, {"l40s": 3}),
    ):
        past.add_jobs(
            28,
            time_start=f"{SINCE + start} + (seq - 1) * {DAY}",
            time_end=f"{SINCE + start + hours * HOUR} + (seq - 1) * {DAY}",
            id_user=uid,
            id_assoc=own[user],
            account=f"'{account}'",
            state=FAILED,
            nodelist=f"'{next(iter(gpus))}'",
            tres_alloc=f"'{past.tres(**gpus)}'",
        )


def roll_up(past):
    past.cluster.run(f"sacctmgr -i rollup {iso(SINCE - DAY)[:-1]} {iso(TODAY)[:-1]}")


def purge(past, *settings):
    """Has slurmdbd purge the jobs, with these lines added to its configuration."""
    past.database.sandbox.stop("slurmdbd", signal.SIGTERM)
    with open(past.database.path / "slurmdbd.conf", "a") as conf:
        conf.writelines(f"{setting}\n" for setting in settings)
    past.database.start()

    past.cluster.run("sacctmgr -i archive dump PurgeJobAfter=13days")
    wait_until(lambda: len(past.sql("select 1 from demo_job_table")) < 30, "the purge")


@pytest.fixture(scope="module")
def purged(module_sandbox):
    past = Past(module_sandbox)
    add_month(past)
    roll_up(past)
    purge(past, "PurgeJobAfter=13days")
    return past


def test_purged_hours_are_sreports(purged):
    lines = purged.cluster.run(
        "sreport -nP -t hours -T gres/gpu cluster utilization format=allocated "
        f"start={iso(SINCE)[:-1]} end={iso(UNTIL)[:-1]}"
    ).stdout
    found = report(purged.cluster, f"usage {PERIOD}")
    (total,) = found["totals"]

    assert total["gpu_hours"] == int(lines) == 28 * 56 and total["purged_hours"] >= 16 * 56
    assert table(found["rows"], "type", "gpu_hours allocated_pct") == {
        "a100": (560, 10.4),
        "l40s": (1008, 18.8),
        "h100": (0, 0),
    }
    for key in ("jobs", "failed_hours", "wait_p50_s", "mean_util_pct"):
        assert total[key] is None
    assert "were purged" in found["warnings"][0]
    assert "PURGED" in gpustat(purged.cluster, f"usage {PERIOD}").stdout

    metrics = check_metrics(gpustat(purged.cluster, f"usage {PERIOD} --format prometheus").stdout)
    assert metrics['slurm_gpustat_overall_usage_purged_seconds{cluster="demo"}'] > 0


def test_purged_hours_by_owner(purged):
    def hours(arguments, key, **options):
        return table(rows(purged.cluster, f"{arguments} {PERIOD}", **options), key, "gpu_hours")

    assert (
        hours("usage --by user", "user") == hours("waste", "user") == {"daemon": 560, "bin": 1008}
    )
    assert hours("usage --by account", "account") == {"lab": 1568, "branch": 1008}
    assert hours("usage --by user -A branch", "user") == {"bin": 1008}
    assert hours("usage --me --by user", "user", user="daemon") == {"daemon": 560}
    assert hours("usage --type l40s", "type") == {"l40s": 1008}
    assert sum(hours("usage --by month", "month").values()) == 1568

    (total,) = report(purged.cluster, f"waste {PERIOD}")["totals"]
    assert (total["unknown_hours"], total["zero_hours"], total["jobs"]) == (1568, 0, None)


def test_what_rollups_do_not_know_is_unknown(purged):
    for arguments in ("usage -p gpu", "usage --by job", "waste -p gpu"):
        found = report(purged.cluster, f"{arguments} {PERIOD}")
        assert found["totals"][0]["gpu_hours"] is None and "were purged" in str(found["warnings"])

    found = rows(purged.cluster, f"usage --by partition {PERIOD}")
    assert {row["partition"] for row in found} == {"gpu", None}
    assert sum(row["gpu_hours"] or 0 for row in found) <= 1568


def test_a_period_after_the_purge_has_its_jobs(purged):
    period = f"--since {iso(UNTIL - 7 * DAY)} --until {iso(UNTIL)}"
    found = report(purged.cluster, f"usage {period}")
    assert table(found["totals"], "jobs", "gpu_hours purged_hours") == {14: (392, 0)}
    assert "purged" not in str(found["warnings"])
    assert "PURGED" not in gpustat(purged.cluster, f"usage {period}").stdout


@pytest.mark.parametrize("start, end", [(360, 510), (370, 470), (360, 390)])
def test_an_hour_that_the_period_cuts_gets_its_share(purged, start, end):
    """Five GPUs are in use from minute 300 to 620 of each day."""
    period = f"--since {iso(SINCE + start * 60)} --until {iso(SINCE + end * 60)}"
    (total,) = report(purged.cluster, f"usage {period}")["totals"]
    assert total["gpu_hours"] == total["purged_hours"] == round(5 * (end - start) / 60, 4)
    assert report(purged.cluster, f"usage -p gpu {period}")["totals"][0]["gpu_hours"] is None


def test_a_purge_under_privacy(sandbox):
    past = Past(sandbox, "PrivateData=jobs,usage")
    add_month(past)
    past.cluster.run("sacctmgr -i modify user man set adminlevel=operator")
    roll_up(past)
    purge(past, "PurgeJobAfter=13days")

    def hours(user):
        return table(
            rows(past.cluster, f"usage --by user {PERIOD}", user=user), "user", "gpu_hours"
        )

    assert hours("bin") == {"bin": 1008}
    assert hours("man") == {"daemon": 560, "bin": 1008}


def test_a_purge_by_hand_and_of_the_rollups(sandbox):
    past = Past(sandbox)
    add_month(past)
    cut = TODAY - 13 * DAY
    past.add_jobs(time_start=cut - 2 * DAY, time_end=cut + 5 * DAY)
    past.add_jobs(time_start=cut + 2 * DAY, time_end=cut + 2 * DAY + 600)
    questions = [
        (f"usage {PERIOD}", None),
        (f"usage --since {iso(cut + 2 * DAY)} --until {iso(UNTIL)}", None),
        (f"usage --me --since {iso(SINCE)} --until {iso(cut - 2 * DAY)}", "daemon"),
    ]

    def hours():
        return [
            report(past.cluster, text, user=user)["totals"][0]["gpu_hours"]
            for text, user in questions
        ]

    before = hours()
    roll_up(past)
    purge(past)
    assert hours() == before

    purge(past, "PurgeJobAfter=13days", "PurgeUsageAfter=20days")
    # Later releases purge a rollup by when it was made.
    for name in ("usage_hour", "usage_day", "assoc_usage_hour", "assoc_usage_day"):
        past.sql(f"update demo_{name}_table set mod_time=time_start")
    past.cluster.run("sacctmgr -i archive dump PurgeUsageAfter=20days")
    found = report(past.cluster, f"usage {PERIOD}")
    assert found["totals"][0]["gpu_hours"] is None and "later --since" in str(found["warnings"])


def test_an_idle_reservation_is_no_purge(sandbox):
    past = Past(sandbox)
    add_month(past)
    ((association,),) = past.sql("select id_assoc from demo_assoc_table where user='man'")
    past.sql(
        "set sql_mode=''; insert into demo_resv_table "
        "(id_resv, assoclist, nodelist, resv_name, time_start, time_end, tres) values "
        f"(1, '{association}', 'h100', 'class', {SINCE}, {SINCE + 8 * HOUR}, '{past.tres(h100=8)}')"
    )
    roll_up(past)
    assert past.sql(f"select 1 from demo_assoc_usage_hour_table where id={association}")

    for view in ("usage", "usage -p gpu", "waste"):
        found = report(past.cluster, f"{view} {PERIOD}")
        assert table(found["totals"], "jobs", "gpu_hours") == {56: 1568}


@pytest.fixture
def untracked(sandbox):
    """Accounting has gres/gpu alone, so the types are inferred."""
    past = Past(sandbox, tracked=())
    add_month(past)
    (sandbox.path / "rates").write_text("Type=a100 Rate=2\nType=l40s Rate=1\nType=h100 Rate=4\n")
    past.cluster.env["SLURM_GPUSTAT_CONF"] = str(sandbox.path / "rates")
    return past


def change_gpus(past, old, new):
    """As an admin would. The controller then tells slurmdbd of the cluster's new size."""
    events = "select 1 from demo_event_table where node_name=''"
    before = len(past.sql(events))

    past.cluster.stop_controller(signal.SIGTERM)
    past.cluster.conf.write_text(past.cluster.conf.read_text().replace(f"={old}\n", f"={new}\n"))
    (past.cluster.path / "gres.conf").write_text("")
    past.cluster.start_controller()
    wait_until(lambda: len(past.sql(events)) > before, "the event")


def test_an_inferred_type_is_marked_in_every_format(untracked):
    def shown(arguments):
        return gpustat(untracked.cluster, f"usage {PERIOD} {arguments}").stdout

    for by in ("type", "user", "job"):
        assert all(
            row["type_inferred"] for row in rows(untracked.cluster, f"usage --by {by} {PERIOD}")
        )
        assert {
            row["type_inferred"]
            for row in csv.DictReader(shown(f"--by {by} --format csv").splitlines())
        } == {"true"}
        assert re.search(r"(l40s|\.00)~", shown(f"--by {by}"))
        assert re.search(r"(l40s|\.00)~", shown(f"--by {by} --format html"))

        metrics = check_metrics(shown(f"--by {by} --format prometheus"))
        assert {value for name, value in metrics.items() if "_usage_type_inferred" in name} == {1}


def test_a_node_that_got_other_gpus_does_not_reprice_the_past(untracked):
    assert report(untracked.cluster, f"usage {PERIOD}")["totals"][0]["cost"] == 560 * 2 + 1008
    change_gpus(untracked, "gpu:l40s:8", "gpu:h100:4")

    # An outage after the change tells nothing of the time before.
    later = int(time.time()) + 1
    untracked.add_event(later, later + 1, "l40s", 1, h100=4)
    time.sleep(2)

    found = report(untracked.cluster, f"usage {PERIOD}")
    hours = table(found["rows"], "type", "gpu_hours")
    assert not hours.get("h100") and hours["untyped"] >= 1008
    assert table(found["totals"], "gpu_hours", "capacity_hours cost") == {
        1568: (28 * 24 * 24, None)
    }


def test_a_retired_node_hides_no_change_of_another(untracked):
    untracked.forget_events()
    untracked.add_event(SINCE - DAY, UNTIL, a100=8, h100=8, l40s=16, retired=4)
    untracked.add_event(UNTIL, TODAY, a100=8, h100=8, l40s=16)
    untracked.add_event(TODAY, 0, a100=8, h100=8, l40s=8)
    assert "l40s" not in table(rows(untracked.cluster, f"usage {PERIOD}"), "type", "gpu_hours")

    untracked.forget_events()
    untracked.add_event(SINCE - DAY, UNTIL, a100=8, h100=8, l40s=8, retired=4)
    untracked.add_event(UNTIL, 0, a100=8, h100=8, l40s=8)
    assert report(untracked.cluster, f"usage {PERIOD}")["totals"][0]["cost"] == 560 * 2 + 1008


def test_gpus_that_are_lost_today_stay_in_the_past(untracked):
    def figures():
        found = report(untracked.cluster, f"usage {PERIOD}")
        return found["totals"], table(found["rows"], "type", "gpu_hours allocated_pct cost")

    totals, before = figures()
    untracked.add_event(TODAY - DAY, TODAY - DAY + HOUR, "l40s", 1, l40s=8)
    change_gpus(untracked, "gpu:l40s:8", "gpu:l40s:6")
    assert figures() == (totals, before) and before["l40s"] == (1008, 18.8, 1008)

    # Without an event of the node, nothing tells which one had more.
    untracked.sql("delete from demo_event_table where node_name != ''")
    assert figures()[0] == totals and figures()[1]["l40s"] == (1008, None, 1008)


def test_a_slow_controller_changes_no_answer(untracked):
    cluster = untracked.cluster
    wanted = rows(cluster, f"usage {PERIOD}")

    cluster.signal_controller(signal.SIGSTOP)
    assert "slurmctld" in refusal(cluster, f"usage --type l40s {PERIOD} --timeout 1")
    assert rows(cluster, f"waste {PERIOD} --timeout 1")

    threading.Timer(3.5, cluster.signal_controller, [signal.SIGCONT]).start()
    assert rows(cluster, f"usage {PERIOD}") == wanted


def test_named_types_need_no_controller(purged):
    wanted = rows(purged.cluster, f"usage {PERIOD}")
    purged.cluster.stop_controller()
    assert rows(purged.cluster, f"usage {PERIOD} --timeout 5") == wanted
