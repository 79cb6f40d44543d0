"""Demand in the history log, and the pages of history and usage in a browser."""

import json
import re

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.past import Past
from .browser import LAPTOP, PHONE
from .jobstats import summary
from .product import FIXTURES, check_metrics, gpustat, iso, report, rows, seconds, table
from .test_usage_export import export, job

HOUR, DAY = 3600, 86400
START = seconds("2026-03-01T00:00:00Z")
DEMAND = "mean_waiting_gpus mean_limited_gpus"
SCREENS = pytest.mark.parametrize("size, dark", [(PHONE, False), (LAPTOP, True)])


def line(time, used=8, out=0, demand=None, partitions=()):
    """`demand` maps a type to its waiting and limited GPUs. Without it the sample tells none."""
    total = ["a100", False, used, 32 - used - out, 32]
    sample = {"slurm_gpustat_history": 1, "time": iso(START + time), "ms": 0, "cluster": "demo"}
    sample.update(partitions=[["gpu", *total], *partitions], totals=[total], users=[])
    if demand is not None:
        sample["total_demand"] = [[kind, False, *gpus] for kind, gpus in demand.items()]
        sample["demand"] = [["gpu", *row] for row in sample["total_demand"]]
    return json.dumps(sample) + "\n"


def history(tmp_path, lines, arguments=""):
    (tmp_path / "log").write_text("".join(lines))
    arguments = f"history --log {tmp_path}/log {arguments}"
    gpustat(None, f"{arguments} --output {tmp_path}/page.html")
    return report(None, arguments)


def test_record_logs_what_waits_apart_from_what_a_limit_holds(sandbox, tmp_path):
    def start(sandbox, accounting):
        settings = {**accounting, "AccountingStorageEnforce": "limits", "PrivateData": "jobs"}
        return Cluster(sandbox, [Node("a"), Node("h", "gpu:h100:4")], settings=settings)

    cluster = Past(sandbox, start=start).cluster
    cluster.set_up_accounts(
        [
            "add qos shared MaxTRESPerAccount=gres/gpu=1",
            "add account lab,bio",
            "add user daemon Account=lab",
            "add user games Account=bio QOS=shared DefaultQOS=shared",
            "add user bin Account=lab GrpTRES=gres/gpu=1",
        ],
        last_user="bin",
    )
    cluster.allocate("--gres=gpu:a100:4")
    for user in ("bin", "games"):
        cluster.allocate("--gres=gpu:h100:1", user)
    cluster.submit("--gres=gpu:h100:1 --array=1-50%5", "bin")
    cluster.submit("--gres=gpu:h100:1", "games")
    for options in ("a100:2 --array=1-9%3", "a100:4 --hold", "4"):
        cluster.submit(f"--gres=gpu:{options}", "daemon")

    def reasons():
        return cluster.run("squeue -h -o %r").stdout

    wait_until(lambda: "AssocGrpGRES" in reasons() and "PerAccount" in reasons(), "the limits")
    gpustat(cluster, f"record --log {tmp_path}/log")
    found = report(None, f"history --log {tmp_path}/log")
    expected = {"a100": (6, 0), "h100": (0, 6), "any": (4, 0)}
    for part in ("rows", "totals"):
        assert table(found[part], "type", DEMAND) == expected

    for name, options, mode in (("closed", "", 0o600), ("open", "--share", 0o644)):
        arguments = f"history --log {tmp_path}/log {options} --output {tmp_path}/{name}"
        gpustat(None, arguments, umask=0o22)
        assert (tmp_path / name).stat().st_mode & 0o777 == mode

    (sandbox.path / "own").mkdir()
    (sandbox.path / "own").chmod(0o777)
    gpustat(cluster, f"record --log {sandbox.path}/own/log", user="bin")
    found = rows(None, f"history --log {sandbox.path}/own/log")
    assert set(table(found, "type", DEMAND).values()) == {(None, None)}


def test_demand_is_unknown_where_the_log_lacks_it(tmp_path):
    for path in FIXTURES.glob("history-1*"):
        assert {row["mean_waiting_gpus"] for row in rows(None, f"history --log {path}")} == {None}

    old = [line(n * HOUR) for n in range(4)]
    new = [line((4 + n) * HOUR, demand=d) for n, d in enumerate([{"a100": (12, 4)}, {}, {}, {}])]
    found = history(tmp_path, old + new)
    assert table(found["rows"], "samples", DEMAND) == {8: (3, 1)}
    assert "Demand is the mean of the 50% of the log" in (tmp_path / "page.html").read_text()

    text = gpustat(None, f"history --log {tmp_path}/log --format prometheus").stdout
    name = 'slurm_gpustat_cluster_history_mean_gpus_waiting{cluster="demo",type="a100"'
    assert [n for key, n in check_metrics(text).items() if key.startswith(name)] == [3]

    damaged = line(8 * HOUR, demand={"a100": (-1, 0)})
    assert "line 9" in history(tmp_path, [*old, *new, damaged])["warnings"][0]


def test_the_demand_for_a_new_type_counts_from_its_arrival(tmp_path):
    new = [["gpu", "h200", False, 8, 0, 8]]
    lines = [line(n * HOUR, demand={"a100": (6, 0)}) for n in range(9)]
    lines.append(line(9 * HOUR, demand={"a100": (6, 0), "h200": (40, 0)}, partitions=new))
    found = history(tmp_path, lines)["rows"]
    assert table(found, "type", "mean_waiting_gpus") == {"a100": 6, "h200": 40}


@SCREENS
def test_the_first_screen_says_what_to_buy(browser, tmp_path, size, dark):
    demand = {"a100": (40, 6), "any": (3, 0)}
    history(tmp_path, [line(n * HOUR, 24, 4, demand) for n in range(0, 150 * 24, 6)])
    page = browser.open(tmp_path / "page.html", size, dark)

    figures = "a100 32 24.0 4.0 40.0 6.0 any - - - 3.0"
    for words in ("From 2026-03-01 00:00 UTC to 2026-07-29", figures):
        assert words in page.first_screen()
    page.check_marks()

    page.tab_to(".plot")
    page.press("Home", "ArrowRight")
    assert page.each("figure output")[0] == (
        "2026-03-02 01:00: allocated 24, unavailable 4, capacity 32, waiting for room 40, "
        "held by a limit 6"
    )
    page.press("Tab", "Tab", "Enter")
    assert "2026-03-02 01:00\t24\t4\t32\t40\t6" in page.text()
    page.check()


def layers_at(page, share):
    """What the first plot shows at a share of its period, at some heights; the topmost of each."""
    return page.value(
        f"""(() => {{
          const plot = document.querySelector('.plot');
          plot.scrollIntoView();
          const box = plot.getBoundingClientRect();
          const x = box.x + box.width * {share};
          const at = y => document.elementFromPoint(x, box.y + box.height * y);
          return [0.45, 0.95].map(y => at(y).getAttribute('class'));
        }})()"""
    )


@pytest.mark.parametrize("days, hours, step", [(7, 1, 300), (30, 3, 900), (90, 26, 1800)])
def test_a_short_gap_is_drawn(browser, tmp_path, days, hours, step):
    start = int(0.41 * days * DAY) // step * step
    times = [t for t in range(0, days * DAY, step) if not start <= t < start + hours * HOUR]
    history(tmp_path, [line(t, 30) for t in times])
    page = browser.open(tmp_path / "page.html")

    assert layers_at(page, (start + hours * HOUR / 2) / (days * DAY)) == ["gap", "gap"]
    assert layers_at(page, 0.3) == ["used", "used"]
    assert f"from {iso(START + start)[:16].replace('T', ' ')}" in page.text()


def test_a_gap_between_two_outages_is_no_outage(browser, tmp_path):
    start, end = 40 * DAY + HOUR, 40 * DAY + 30 * HOUR
    times = [t for t in range(0, 45 * DAY, 1800) if not start <= t < end]
    lines = [line(t, *((0, 32) if start - HOUR <= t < end + HOUR else (30, 0))) for t in times]

    assert history(tmp_path, lines)["rows"][0]["trend"][32] is None
    page = browser.open(tmp_path / "page.html")
    assert layers_at(page, (start + end) / 2 / (45 * DAY)) == ["gap", "gap"]


def test_charts_that_are_left_out_are_counted(browser, tmp_path):
    partitions = [[f"p{n}", "a100", False, 4, 0, 4] for n in range(70)]
    partitions.append(["dead", "a100", False, 0, 0, 16])
    history(tmp_path, [line(n * HOUR, partitions=partitions) for n in range(24)])
    page = browser.open(tmp_path / "page.html")

    page.tab_to("#part3 > summary")
    page.press("Enter")
    assert page.each("#part3 h3")[:2] == ["a100 in gpu", "a100 in dead"]
    assert "42 smaller ones have no chart" in page.text()


def usage_page(tmp_path, arguments, users=12):
    text = export(
        *(
            job(n, f"gres/gpu={n},gres/gpu:a100={n}", summary([n % 100] * n)).replace(
                "ann|lab", f"user{n}|lab{n % 2}"
            )
            for n in range(1, users + 1)
        )
    )
    (tmp_path / "site.conf").write_text("Type=a100 Rate=2\n")
    gpustat(
        None,
        f"usage --from-sacct - --month 2026-03 {arguments} --output {tmp_path}/page.html",
        input=text,
        env={"SLURM_GPUSTAT_CONF": str(tmp_path / "site.conf")},
    )
    return tmp_path / "page.html"


@SCREENS
def test_the_first_screen_says_who_used_what(browser, tmp_path, size, dark):
    screen = browser.open(usage_page(tmp_path, "-A lab0"), size, dark).first_screen()
    for words in ("Only account lab0", "From 2026-03-01 00:00", "user12 12.0 28.6 12.0 24.0"):
        assert words in screen

    screen = browser.open(usage_page(tmp_path, "--by account"), size, dark).first_screen()
    assert re.search(r"lab0 6 42\.0 .* lab1 6 36\.0 .* Total 12 78\.0 .* 156\.00", screen)
    assert "Only user user3" in browser.open(usage_page(tmp_path, "-u user3"), size).first_screen()


def test_print_has_whole_headings_and_the_total_once(browser, tmp_path):
    page = browser.open(usage_page(tmp_path, "--by user --top 0", users=150), LAPTOP, dark=True)
    headings, sheets = page.each("#part1 th"), page.printed().split("\f")

    assert len(sheets) > 3 and len(re.findall(r"\bTotal\b", "".join(sheets))) == 1
    assert headings in [words.split() for words in sheets[1].splitlines()]
