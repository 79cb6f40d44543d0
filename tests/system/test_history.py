"""record and history."""

import gzip
import json
import lzma
import re
import resource
import time

import pytest

from ..cluster import Cluster, Node
from .product import FIXTURES, Terminal, gpustat, iso, refusal, report, rows, start, table

START = 1790000000


def sample(minute, used, users=None, cluster="demo"):
    total = ["a100", False, used, 8 - used, 8]
    return (
        json.dumps(
            {
                "slurm_gpustat_history": 1,
                "time": iso(START + 60 * minute),
                "ms": 0,
                "cluster": cluster,
                "partitions": [["gpu", *total]],
                "totals": [total],
                "users": [[name, "a100", False, n] for name, n in (users or {}).items()],
            },
            separators=(",", ":"),
        )
        + "\n"
    )


def history(tmp_path, lines, arguments=""):
    (tmp_path / "log").write_text("".join(lines))
    return report(None, f"history --log {tmp_path}/log {arguments}")


def test_weighted_by_time(tmp_path):
    # The samples stand for 1, 4, 5 and (the usual interval) 4 minutes.
    lines = [sample(0, 8), sample(1, 2), sample(5, 4), sample(10, 5)]
    found = history(tmp_path, lines)
    counts = "samples mean_used max_used mean_available"
    assert table(found["rows"], "partition", counts) == {"gpu": (4, 4, 8, 4)}
    assert found["totals"][0]["mean_used"] == 4
    found = history(tmp_path, lines, f"--since {iso(START + 60)} --until {iso(START + 540)}")
    assert table(found["rows"], "partition", counts) == {"gpu": (2, 3, 4, 5)}
    found = history(tmp_path, lines, f"--since {iso(START + 240)} --until {iso(START + 360)}")
    assert table(found["rows"], "partition", counts) == {"gpu": (2, 3, 4, 5)}
    assert "no samples" in history(tmp_path, lines, "--until 2020-01-01")["warnings"][0]


def test_a_gap_is_not_zero_and_an_absent_user_is(tmp_path):
    lines = [sample(m, 8, {"ana": 8}) for m in range(0, 60, 5)]
    lines += [sample(m, 2, {"ben": 2}) for m in range(300, 360, 5)]
    (row,) = history(tmp_path, lines)["rows"]
    assert row["mean_used"] == 5 and row["trend"] == [8] * 6 + [None] * 24 + [2] * 6
    assert "██████" + " " * 24 + "▃▃▃▃▃▃" in gpustat(None, f"history --log {tmp_path}/log").stdout
    page = gpustat(None, f"history --log {tmp_path}/log --format html").stdout
    gap = re.findall(r"M(\d+) 0H(\d+)", re.search('class="gap" d="(.*?)"', page)[1])
    assert gap == [("167", "833")] and "The log lacks 4 h from 2026-09-21 15:13" in page
    by_user = history(tmp_path, lines, "--by user")["rows"]
    assert table(by_user, "user", "samples mean_used max_used") == {
        "ana": (24, 4, 8),
        "ben": (24, 1, 2),
    }
    assert len(history(tmp_path, lines, "--by user -u ben")["rows"]) == 1
    for arguments in ("-p cpu", "--type t4", "--by user -u cho", "-M west"):
        assert " are: " in refusal(None, f"history --log {tmp_path}/log {arguments}")


def test_extra_samples_change_no_mean(tmp_path):
    def used(minute):
        return 8 if minute < 720 else 0

    regular = list(range(0, 1440, 15))
    writers = [minute + second / 60 for minute in regular[:48] for second in (1, 2, 3, 4)]
    by_hand = [301, 302, 304, 305, 307]
    for extra in ([], writers, by_hand):
        (row,) = history(tmp_path, [sample(m, used(m)) for m in regular + extra])["rows"]
        assert row["mean_used"] == 4 and None not in row["trend"]


def test_no_sample_stands_for_the_future_or_a_lone_gap(tmp_path):
    now = (time.time() - START) // 60
    daily = [sample(now - 10 - 1440 * days, 0 if days else 8) for days in range(3)]
    assert history(tmp_path, daily)["rows"][0]["mean_used"] == 0.03
    (row,) = history(tmp_path, [sample(0, 8), sample(30 * 1440, 2)])["rows"]
    assert (row["mean_used"], row["trend"]) == (5, [8, *[None] * 34, 2])


def test_the_sparkline_fits_the_terminal(sandbox):
    (sandbox.path / "log").write_text("".join(sample(m, 8 * (m < 180)) for m in range(0, 360, 5)))
    terminal = Terminal(sandbox, width=80)
    terminal.type(f"history --log {sandbox.path}/log")
    assert re.search(r"^gpu .* 50.0  █{9}▁{9}$", terminal.wait_for("status=0"), re.M)


def test_more_logs_than_the_limit_on_files(tmp_path):
    for n in range(80):
        (tmp_path / f"{n}").write_text(sample(5 * n, 1))
    limit = (40, 40)
    found = rows(
        None,
        f"history --log {' '.join(map(str, tmp_path.iterdir()))}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit),
    )
    assert found[0]["samples"] == 80


def test_rotated_overlapping_and_edited_logs(tmp_path):
    lines = [sample(5 * n, n % 9) for n in range(40)] + [sample(0, 1, cluster="west")]
    wanted = history(tmp_path, lines)["rows"]
    assert len(wanted) == 2
    (tmp_path / "old.gz").write_bytes(gzip.compress("".join(lines[:25]).encode()))
    edited = [json.dumps(json.loads(line), sort_keys=True) for line in lines[20:]]
    (tmp_path / "new").write_text("\n\n".join(edited), encoding="utf-8-sig", newline="\r\n")
    assert (
        rows(None, f"history --log {tmp_path}/new {tmp_path}/old.gz --log {tmp_path}/new") == wanted
    )
    assert rows(None, "history --log -", input="".join(reversed(lines))) == wanted


def test_a_log_saved_as_utf_16(tmp_path):
    lines = [sample(5 * n, n) for n in range(4)]
    (tmp_path / "wide").write_text("".join(lines), encoding="utf-16")
    assert rows(None, f"history --log {tmp_path}/wide") == history(tmp_path, lines)["rows"]


def test_damage(tmp_path):
    found = history(
        tmp_path,
        [
            sample(0, 1),
            sample(5, 8)[:90] + "\n",
            "\0" * 50 + "\n",
            sample(10, 3),
            sample(15, 8)[:-9],
        ],
    )
    assert (
        found["rows"][0]["mean_used"] == 2
        and "3 damaged lines, the first at line 2" in found["warnings"][0]
    )
    packed = gzip.compress("".join(sample(n, n % 9) for n in range(3000)).encode())
    (tmp_path / "cut").write_bytes(packed[: len(packed) // 2])
    found = report(None, f"history --log {tmp_path}/cut")
    assert found["rows"][0]["samples"] > 500 and "cut short" in found["warnings"][-1]


@pytest.mark.parametrize(
    "text, words",
    [
        ("one\ntwo\n", "not a history log"),
        ('{"a": 1}', "not a history log"),
        (sample(0, 1).replace('history":1', 'history":2'), "newer format"),
    ],
)
def test_other_files(tmp_path, text, words):
    (tmp_path / "log").write_text(text)
    assert words in refusal(None, f"history --log {tmp_path}/log")


def test_another_compression_is_named(tmp_path):
    (tmp_path / "log").write_bytes(lzma.compress(sample(0, 1).encode()))
    assert "xz -dc" in refusal(None, f"history --log {tmp_path}/log")


def test_format_1_stays_readable():
    found = rows(None, f"history --log {FIXTURES}/history-1.jsonl --type a100")
    assert table(found, "partition", "samples mean_used max_used") == {
        "gpu": (2, 9.5, 11),
        "preempt": (2, 4.5, 6),
    }


def test_a_stored_log_with_private_samples_reads_whole():
    log = f"history --log {FIXTURES}/history-1-private.jsonl"
    found = report(None, f"{log} --type h100")
    assert found["warnings"] == []
    assert table(found["rows"], "partition", "samples max_used max_total") == {
        "lab": (3, 0, 4),
        "scavenge": (3, 2, 8),
        "vision": (3, 2, 8),
    }
    assert table(found["totals"], "type", "max_used max_total") == {"h100": (2, 8)}
    assert table(rows(None, f"{log} --by user --type l40s"), "user", "max_used") == {
        "daemon": 1,
        "games": 4,
    }


def test_record(scene, tmp_path):
    log = tmp_path / "log"
    done = gpustat(scene, f"record --log {log}")
    assert (done.stdout, done.stderr, log.stat().st_mode & 0o777) == ("", "", 0o600)
    whole = log.read_text()
    limit = (len(whole) + 50,) * 2
    assert "earlier samples are safe" in refusal(
        scene,
        f"record --log {log}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert log.read_text() == whole
    log.write_text(whole + whole[:100])
    assert [
        writer.wait() for writer in [start(scene, f"record --log {log}") for _ in range(8)]
    ] == [0] * 8
    lines = log.read_text().splitlines()
    assert len(lines) == 10 and all(json.loads(line)["users"] for line in lines[2:])
    found = report(None, f"history --log {log} --since 7d --type a100")
    assert table(found["totals"], "type", "mean_used mean_available") == {"a100": (11, 2)}
    assert table(rows(None, f"history --log {log} --by user --type a100"), "user", "max_used") == {
        "bin": 5,
        "daemon": 4,
        "man": 2,
    }
    for text in ("precious\n", "\nprecious\n", '{\n  "a": 1\n}\n', "\0\0data"):
        log.write_text(text)
        assert "not an uncompressed history log" in refusal(scene, f"record --log {log}")
    for text in ("\n", whole[:9], whole[:9] + "\0" * 40):
        log.write_text(text)
        gpustat(scene, f"record --log {log}")
        assert rows(None, f"history --log {log}")[0]["samples"] == 1
    assert "standard output" in refusal(scene, "record --log -", 2)


@pytest.mark.parametrize("private, mode", [("", 0o644), ("jobs", 0o644), ("nodes", 0o600)])
def test_a_report_is_as_private_as_its_samples(sandbox, tmp_path, private, mode):
    cluster = Cluster(sandbox, [Node("a")], settings={"PrivateData": private})
    gpustat(cluster, f"record --log {tmp_path}/log")
    gpustat(None, f"history --log {tmp_path}/log --output {tmp_path}/out", umask=0o22)
    assert (tmp_path / "out").stat().st_mode & 0o777 == mode


def test_a_sample_from_a_snapshot_is_of_its_time(tmp_path):
    snapshot, log = FIXTURES / "snapshot-1.json", tmp_path / "log"
    for _ in range(2):
        gpustat(None, f"record --from {snapshot} --log {log}")

    times = {json.loads(line)["time"] for line in log.read_text().splitlines()}
    assert times == {json.loads(snapshot.read_text())["time"]}
    found = report(None, f"history --log {log}")["totals"]
    totals = report(None, f"--from {snapshot}")["totals"]
    assert table(found, "type", "samples max_used") == {
        row["type"]: (1, row["used"]) for row in totals
    }


def test_an_empty_name_is_not_taken_from_another_row(tmp_path):
    untyped = sample(0, 5, {"b" * 40: 5}).replace('b","a100"', 'b",""')
    nameless = sample(5, 8, {"bo": 1, "": 7})
    found = history(tmp_path, [untyped, nameless], "--by user")
    assert [(row["user"], row["type"]) for row in found["rows"]] == [("b" * 40, "")]
    assert "damaged" in found["warnings"][0] and "line 2" in found["warnings"][0]
