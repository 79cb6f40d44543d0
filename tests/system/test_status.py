"""status: the banner, the JSON and the metrics."""

import json
import re
import time

from ..cluster import Cluster, Node, busy
from .product import FIXTURES, check_metrics, gpustat, iso, report, seconds, table

FROM = f"--from {FIXTURES}/snapshot-1.json"
SECTIONS = ("summary", "nodes", "queue")


def test_sections_are_the_views_own_reports():
    for filters in ("", "-p preempt --by-model"):
        found = report(None, f"status {filters} {FROM}")
        for view in SECTIONS:
            alone = report(None, f"{view} {filters} {FROM}")
            assert {**found["sections"][view], "age_seconds": 0} == {**alone, "age_seconds": 0}

    totals = table(found["sections"]["summary"]["totals"], "type", "available total")
    assert table(found["rows"], "type", "available total") == totals


def test_metrics_are_the_released_ones_each_once():
    def metrics(view):
        return check_metrics(gpustat(None, f"{view} {FROM} --format prometheus").stdout)

    assert metrics("status") == {name: n for view in SECTIONS for name, n in metrics(view).items()}


def test_one_read_and_how_long_gpus_stay_free(sandbox):
    cluster = Cluster(sandbox, [*map(Node, "abcde"), Node("t", "gpu:t4:1")])
    cluster.allocate("-w a --gres=gpu:3 -t 300")
    cluster.allocate("-w b --gres=gpu:4 -t 900")
    cluster.allocate("-w t --gres=gpu:1 -t 900")
    cluster.reserve("soon", "nodes=c starttime=now+60minutes")
    cluster.run("scontrol update node=d state=drain reason=fan")
    cluster.submit("-w a --gres=gpu:a100:4 -t 60", "bin")
    cluster.submit("-N2 -w b,t --gres=gpu:1 -t 60", "bin")
    busy.settle(cluster)

    before = cluster.calls()
    found = report(cluster, "status")
    assert cluster.calls() - before == 5

    nodes = {row["node"]: row for row in found["sections"]["nodes"]["rows"]}
    assert table(found["rows"], "type", "available down waiting_jobs") == {
        "a100": (9, 4, 1),
        "t4": (0, 0, 0),
    }
    soon = nodes["c"]["available_until"][11:16]
    assert re.fullmatch(
        rf"4 open-ended, 5 until (\w+ )?{soon} or later", found["rows"][0]["free_until"]
    )
    assert (
        0 <= time.time() - seconds(nodes["d"]["down_since"]) < 300 and not nodes["c"]["down_since"]
    )

    banner = gpustat(cluster, "status", env={"COLUMNS": "80"}).stdout
    assert len(banner.splitlines()) == 5 and "waiting for any type: 1" in banner

    gpustat(cluster, f"snapshot --output {sandbox.path}/plain")
    done = gpustat(cluster, f"status --from {sandbox.path}/plain --format html")
    assert "the queue is unknown" in done.stderr and "<h2>The queue" not in done.stdout
    assert re.search(
        rf">{nodes['d']['down_since'][:10]} [\d:]+ \(\d+ \w+\)<.*drained: fan", done.stdout
    )


def test_users_are_named_only_on_request():
    for form in ("table", "json", "csv", "prometheus", "html"):
        assert not re.search(
            r"\b(daemon|bin|man)\b", gpustat(None, f"status {FROM} --format {form}").stdout
        )
    assert "(daemon)" in gpustat(None, f"status {FROM} --who --format html").stdout


def write_week(path, end):
    """Three days, a gap of two, and two more; in the last of them, half is out of order."""
    with path.open("w") as log:
        for hour in (*range(72), *range(120, 168)):
            total = ["a100", False, 8, 8 if hour >= 144 else 24, 32]
            sample = {
                "slurm_gpustat_history": 1,
                "time": iso(end - (168 - hour) * 3600),
                "ms": 0,
                "cluster": "demo",
                "partitions": [["gpu", *total]],
                "totals": [total],
                "users": [],
            }
            log.write(json.dumps(sample) + "\n")


def test_a_log_that_cannot_be_read_is_for_the_admin_to_know(tmp_path):
    done = gpustat(None, f"status {FROM} --log {tmp_path}/none --output {tmp_path}/page.html")
    page = (tmp_path / "page.html").read_text()

    assert "no trend: " in done.stderr and str(tmp_path) in done.stderr
    assert "Where to ask" in page and "last week" not in page and str(tmp_path) not in page


def test_history_shows_an_outage_and_a_share(tmp_path):
    write_week(tmp_path / "log", seconds("2026-03-08T00:00:00Z"))
    arguments = f"history --log {tmp_path}/log"

    (row,) = report(None, arguments)["rows"]
    assert (row["used_pct"], row["mean_unavailable"]) == (25, 3.2)
    lines = gpustat(None, arguments, env={"COLUMNS": "80"}).stdout.splitlines()
    assert (
        re.search("▃{7,8} {4,5}▃{2,3}xxx$", lines[1])
        and lines[2].split() == "01 Mar 08 Mar".split()
    )
    assert len(lines[1]) == len(lines[2])
