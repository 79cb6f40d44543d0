"""Filters, options, formats and refusals, on the awkward cluster."""

import csv
import io
import json
import os
import re
import subprocess
import time

import pytest

from ..cluster import Cluster, Node
from ..cluster.awkward import LONG_NAME
from .product import (
    Terminal,
    edited_snapshot,
    gpustat,
    refusal,
    report,
    rows,
    seconds,
    table,
)


@pytest.mark.parametrize(
    "arguments, wanted",
    [
        ("-p preempt", "busy draining mixed nocpu"),
        ("--type T4,a40", "mixed mps"),
        ("--type rtx2080ti", LONG_NAME),
        ("-w busy -w dead", "busy dead"),
        ("-C 'h100&ib'", "plain"),
        ("--type a100 --available", "busy paused"),
        ("--available --min-cpus 16", "paused"),
        ("--available --min-mem 65G", ""),
    ],
)
def test_filters(scene, arguments, wanted):
    assert sorted({row["node"] for row in rows(scene, f"nodes {arguments}")}) == wanted.split()


def test_json(scene):
    found = report(scene, "nodes -w plain")
    assert abs(seconds(found.pop("time")) - time.time()) < 60
    assert found == {
        "schema": 1,
        "view": "nodes",
        "totals": [],
        "warnings": [],
        "rows": [
            {
                "cluster": "demo",
                "node": "plain",
                "arch": os.uname().machine,
                "features": ["h100", "ib"],
                "partitions": ["gpu"],
                "type": "h100",
                "type_inferred": True,
                "used": 2,
                "available": 2,
                "planned": 0,
                "unavailable": 0,
                "down": 0,
                "reserved": 0,
                "stranded": 0,
                "total": 4,
                "cpus_free": 14,
                "mem_free_mib": 63800,
                "state": "mixed",
                "available_until": None,
                "reason": None,
                "gpu_mem_mib": None,
                "down_since": None,
            }
        ],
    }


def test_table(scene):
    assert (
        gpustat(scene, "--type a100", env={"LANG": "C"}).stdout
        == """\
PARTITION  TYPE  USED  AVAIL  UNAVAIL  TOTAL  NODES  MAX/NODE  USAGE
gpu*       a100    11      2       19     32      8         1  #####xxxxxxxxx.
preempt    a100     6      1        5     12      3         1  ########xxxxxx.

TOTAL      a100    11      2       19     32      8         1  #####xxxxxxxxx.
# used  x unavailable (6 down, 4 reserved, 9 stranded)  . available
See why: slurm-gpustat nodes
What you can start now: slurm-gpustat free
"""
    )
    done = gpustat(scene, "-h -p preempt -o type,AVAIL,total -S -available,total")
    assert done.stdout.split() == "t4 1 2 a100 1 12 v100 0 2".split()


def test_csv(scene, tmp_path):
    gpustat(scene, f"nodes -w busy -o node,partitions,reason,used --output {tmp_path}/a.csv")
    assert (
        tmp_path / "a.csv"
    ).read_bytes() == b'node,partitions,reason,used\r\nbusy,"gpu,preempt",,3\r\n'


def test_terminal(scene, sandbox):
    terminal = Terminal(sandbox, scene, width=100)
    terminal.type("")
    assert "█▒" in terminal.wait_for("status=0") and "\033[34m█" in terminal.screen("-e")
    terminal.run("send-keys", "clear; export NO_COLOR=1", "Enter")
    terminal.type("-p preempt; echo second")
    assert "█" in terminal.wait_for("second\nstatus=0") and "\033[3" not in terminal.screen("-e")
    terminal.run("resize-window", "-x", "80")
    terminal.type("; echo third")
    narrow = terminal.wait_for("third\nstatus=0")
    assert "█" not in narrow and "nvidia_a100_3g.40gb" in narrow
    assert "\033[" in gpustat(scene, "--color always").stdout


def test_few_calls(scene):
    """The jobs are fetched only for a column that needs backfill's plan."""
    calls = {"summary": 4, "nodes -o node,used": 4, "nodes": 5, "-o planned": 5, "--json": 5}
    for arguments, count in calls.items():
        before = scene.calls()
        gpustat(scene, arguments)
        assert scene.calls() - before == count, arguments


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("-p nope", 1, "'nope'; the partitions are: gpu, preempt"),
        ("--type a10", 1, "a40, a100, h100"),
        ("-w busy,gone", 1, "no node 'gone'"),
        ("users -u noone", 1, "no user 'noone'"),
        ("-M other", 1, "slurmdbd"),
        ("waste", 1, "no accounting"),
        ("fit --gpus a99:2", 1, "'a99'"),
        ("sumary", 2, "summary, free"),
        ("-o usd", 2, "used, available"),
        ("-S x", 2, "no column 'x'"),
        ("--who", 2, "no use for --who"),
        ("--nope", 2, "'--nope'"),
        ("-p", 2, "needs a value"),
        ("-p ''", 2, "needs a value"),
        ("-w 'n[1'", 2, "brackets"),
        ("-C 'a&'", 2, "'a&'"),
        ("--timeout 0", 2, "'0'"),
        ("--format xml", 2, "'xml'"),
        ("--json -o usage", 2, "picture"),
        ("fit --format prometheus", 2, "no Prometheus"),
        ("snapshot -p gpu", 2, "no use"),
        ("fit --gpus a100:x", 2, "'a100:x'; give N or TYPE:N"),
        ("fit --mem 12Q", 2, "'12Q'"),
        ("fit --time 4x", 2, "HH:MM:SS"),
        ("fit --time 1h30", 2, "HH:MM:SS"),
        ("fit -C nosuch", 1, "no feature 'nosuch'"),
        ("--partiton gpu", 2, "did you mean --partition?"),
        ("fit -C 'h100|nosuch'", 1, "no feature 'nosuch'"),
        ("-partition gpu", 2, "did you mean --partition?"),
        ("waste --from x", 2, "--from-sacct"),
        ("--csv", 2, "--format csv"),
        ("--timeout 2d", 2, "86400"),
        ("--jsno", 2, "did you mean --json?"),
        ("--min 3", 2, "--min-cpus or --min-mem"),
        ("--gres=gpu:2", 2, "fit --gres gpu:2"),
        ("-G 2", 2, "try 'slurm-gpustat fit --gpus 2'"),
        ("--me", 2, "jobs, users, queue"),
        ("ndoes", 2, "did you mean nodes?"),
        ("-o availble", 2, "did you mean available?"),
        ("history", 2, "needs --log"),
        ("history --log x --since 2026-02-31", 2, "'2026-02-31'"),
        ("users --by job", 2, "user or account"),
    ],
)
def test_refusals(scene, arguments, status, words):
    assert words in refusal(scene, arguments, status)


def test_stdout_that_fails(scene):
    with open("/dev/full", "w") as full:
        assert "No space left" in refusal(scene, "", stdout=full)
    assert "standard output" in refusal(
        scene, "", stdout=subprocess.DEVNULL, preexec_fn=lambda: os.close(1)
    )


def test_models_hidden_partitions_and_no_gpus(sandbox):
    cluster = Cluster(
        sandbox,
        [
            Node("a", "gpu:nvidia_h100_80gb_hbm3:2,gpu:H100-PCIE:1"),
            Node("b", "gpu:h100_1g.10gb:7"),
            Node("c", ""),
            Node("d", "gpu:1"),
        ],
        ["gpu Nodes=a,b", "cpu Nodes=c", "secret Nodes=a,d Hidden=YES"],
    )
    assert table(rows(cluster, "--by-model"), "type", "total nodes max_per_node") == {
        "h100": (3, 1, 3),
        "h100_1g.10gb": (7, 1, 7),
    }
    assert len(rows(cluster, "--type h100")) == 2
    assert "secret" not in gpustat(cluster, "nodes").stdout
    for arguments in ("-a", "-p secret"):
        assert ("secret", "untyped") in table(
            rows(cluster, arguments, user="nobody"), "partition type", "total"
        )
    done = gpustat(cluster, "-p cpu")
    assert (done.stdout, done.stderr) == ("", "slurm-gpustat: no GPUs in partition cpu\n")


def test_an_inferred_type_does_not_hide_its_models_other_spellings(tmp_path):
    path = edited_snapshot(
        tmp_path / "s",
        gres=["gpu:h100-pcie:4", "gpu:h100_80gb:4"],
        gres_used=[None, None],
    )
    found = rows(None, f"--from {path} -p gpu --type h100")
    assert {row["type"] for row in found} == {"h100", "h100-pcie", "h100_80gb"}


def test_other_peoples_text(sandbox):
    cluster = Cluster(sandbox, [Node("a", extra="Features==1+1")])
    reason = b'\x1b[2J<b>"x",\xff\xc2\x9b\ny'
    cluster.run(
        ["scontrol", "update", "nodename=a", "state=drain", "reason=" + os.fsdecode(reason)]
    )
    assert rows(cluster, "nodes")[0]["reason"] == 'drained: \x1b[2J<b>"x",\ufffd\x9b\ny'
    shown = {
        name: gpustat(cluster, f"nodes --format {name}").stdout
        for name in ("table", "json", "csv", "html")
    }
    for text in shown.values():
        assert not re.search("[\x1b\x9b]", text)
    assert "\\x1b[2J" in shown["table"] and "<b>" not in shown["html"]
    (row,) = csv.DictReader(io.StringIO(shown["csv"]))
    assert row["features"] == "'=1+1" and row["reason"].endswith('"x",\ufffd\\x9b\ny')


def test_wide_characters_line_up(tmp_path):
    path = edited_snapshot(tmp_path / "s", features=["冷却", "abcde"])
    done = gpustat(None, f"nodes --from {path} -w booked,busy -h -o features,total")
    assert done.stdout == "冷却   4\nabcde  4\n"


def test_unreadable_gres_is_unknown(tmp_path):
    path = edited_snapshot(
        tmp_path / "s", gres=["gpu:a100:four"], gres_used=[None, "gpu:a100:1(IDX"]
    )
    done = gpustat(None, f"--from {path} -p gpu --json")
    assert "node booked: cannot read the GRES text 'gpu:a100:four'" in done.stderr
    summary = table(json.loads(done.stdout)["rows"], "type", "total nodes unknown_nodes")
    assert summary["a100"] == (24, 6, 1) and summary["unknown"] == (None, 0, 1)
    assert gpustat(None, f"nodes --from {path} -w busy -h -o used,available").stdout.split() == [
        "-",
        "-",
    ]
