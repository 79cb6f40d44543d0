"""Snapshots and the cache."""

import json
import time

import pytest

from ..cluster import Cluster, Node
from .product import assert_same_rows, FIXTURES, gpustat, iso, refusal, report, rows, table

STORED = FIXTURES / "snapshot-1.json"


def comparable(found):
    parts = ("rows", "totals")
    return [{**row, "time_left": 0, "in": part} for part in parts for row in found[part]]


@pytest.mark.parametrize(
    "view",
    [
        "summary --by-model",
        "nodes --who -p preempt",
        "nodes --min-mem 63G",
        "jobs",
        "users -u bin",
        "queue",
        "fit --no-ask --gpus 2",
    ],
)
def test_same_rows_as_live_without_a_call(scene, tmp_path, view):
    def read_both():
        gpustat(scene, f"snapshot --with-jobs --output {tmp_path}/s")
        before = scene.calls()
        saved = report(None, f"{view} --from {tmp_path}/s")
        gpustat(scene, f"{view} --from {tmp_path}/s")
        assert scene.calls() == before and saved["age_seconds"] < 60
        return comparable(saved), comparable(report(scene, view))

    assert_same_rows(read_both)


def test_what_a_snapshot_lacks(scene, tmp_path):
    gpustat(scene, f"snapshot --output {tmp_path}/s")
    assert "daemon" not in (tmp_path / "s").read_text()
    assert "s old)" in gpustat(None, f"--from {tmp_path}/s").stdout
    for view in ("users", "nodes --who", "fit"):
        assert "--with-jobs" in refusal(None, f"{view} --from {tmp_path}/s")
    assert "take it with -a" in refusal(None, f"-a --from {tmp_path}/s")


def test_cache(scene, tmp_path):
    cache = tmp_path / "cache"
    gpustat(scene, f"snapshot --output {cache}")
    fresh = json.loads(cache.read_text())

    def uses_cache(arguments, change=None, cluster=None, status=0):
        data = {**fresh, "time": iso(time.time()), **(change or {})}
        cache.write_text(
            json.dumps({**data, "clusters": [{**data["clusters"][0], **(cluster or {})}]})
        )
        before = scene.calls()
        gpustat(scene, arguments, env={"SLURM_GPUSTAT_CACHE": str(cache)}, status=status)
        return scene.calls() == before

    old = {"time": iso(time.time() - 300)}
    assert uses_cache("") and uses_cache("nodes -p gpu") and uses_cache("--max-age 900", old)
    assert not uses_cache("", old) and not uses_cache("", {"time": iso(time.time() + 900)})
    assert not uses_cache("", cluster={"name": "other"})
    assert not uses_cache("", cluster={"controller": "elsewhere:6817"})
    assert not uses_cache("users") and not uses_cache("-a") and not uses_cache("-p new", status=1)
    with_jobs = {"contains": {"jobs": True}}
    assert uses_cache("users", with_jobs)
    for view in ("fit --no-ask", "snapshot", f"record --log {tmp_path}/log"):
        assert not uses_cache(view, with_jobs)
    cache.write_text("{")
    found = report(scene, env={"SLURM_GPUSTAT_CACHE": str(cache)})
    assert found["rows"] and "passed over the cache" in found["warnings"][0]


def test_privacy(sandbox, tmp_path):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("covert"), Node("z")],
        ["gpu Nodes=a,z", "secret Nodes=ALL Hidden=YES OverSubscribe=FORCE:2"],
        {"PrivateData": "jobs"},
    )
    cluster.allocate("-p secret -w a --gres=gpu:1", "man")
    cluster.allocate("-p gpu -w z --gres=gpu:2", "bin")
    cluster.reserve("covert", "nodes=covert")
    plain, jobs, full = (tmp_path / name for name in ("plain", "jobs", "full"))
    assert gpustat(cluster, f"snapshot --output {plain}", umask=0o22).stderr == ""
    assert "0600" in gpustat(cluster, f"snapshot --with-jobs --output {jobs}").stderr
    assert [path.stat().st_mode & 0o777 for path in (plain, jobs)] == [0o644, 0o600]
    assert not any(word in jobs.read_text() for word in ("secret", "covert", '"man"'))
    assert rows(None, f"nodes --from {plain}") == rows(cluster, "nodes")
    assert table(rows(None, f"users --from {jobs}"), "user", "gpus") == {"bin": 2, "(hidden)": 1}
    assert rows(None, f"users --from {jobs}") == rows(cluster, "users")
    gpustat(cluster, f"snapshot -a --output {full}")
    assert rows(None, f"-a --from {full}") == rows(cluster, "-a")


def test_format_1_stays_readable():
    totals = report(None, f"--from {STORED}")["totals"]
    assert [sum(row[key] for row in totals) for key in ("total", "used", "available")] == [
        57,
        22,
        16,
    ]
    assert table(rows(None, f"users --from {STORED} --type a100"), "user", "gpus") == {
        "daemon": 3,
        "bin": 3,
        "man": 2,
    }
    assert table(rows(None, f"queue --from {STORED} -p gpu"), "type", "waiting_jobs blocked_gpus")[
        "a100"
    ] == (7, 164)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_after_an_editor(tmp_path, encoding):
    text = json.dumps(json.loads(STORED.read_text()), indent="\t", sort_keys=True)
    (tmp_path / "s").write_text(text, encoding=encoding, newline="\r\n")
    assert rows(None, f"nodes --who --from {tmp_path}/s") == rows(
        None, f"nodes --who --from {STORED}"
    )


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: "", "empty"),
        (lambda text: '{"schema": 1}', "not a snapshot"),
        (lambda text: "NodeName=a", "not a snapshot"),
        (lambda text: "[" * 5000, "not a snapshot"),
        (lambda text: text.replace('snapshot": 1', 'snapshot": 2'), "newer format 2"),
        (lambda text: text.replace('"0-13"', '"0-14"'), "partitions: nodes"),
        (lambda text: text.replace('"count": 14', '"count": 4000001'), "nodes: count"),
    ],
)
def test_bad_files(tmp_path, change, words):
    (tmp_path / "s").write_text(change(STORED.read_text()))
    assert words in refusal(None, f"--from {tmp_path}/s")


def test_size_limit(tmp_path):
    with open(tmp_path / "s", "w") as file:
        file.truncate(257 << 20)
    assert "limit of 256 MiB" in refusal(None, f"--from {tmp_path}/s")


def mode(path):
    return path.stat().st_mode & 0o777


def test_allow_groups(sandbox):
    cluster = Cluster(
        sandbox, [Node("a"), Node("covert")], ["gpu Nodes=a", "lab Nodes=ALL AllowGroups=bin"]
    )
    plain, full, page = (sandbox.path / name for name in ("plain", "full", "page"))
    gpustat(cluster, f"snapshot --output {plain}", umask=0o22)
    gpustat(cluster, f"snapshot -a --output {full}", umask=0o22)
    assert not any(word in plain.read_text() for word in ('"lab"', "covert"))

    for user in ("daemon", "bin", None):
        slurms = set(cluster.run("sinfo -h -o %R", user).stdout.split())
        assert ("lab" in slurms) == (user != "daemon")
        for cache in (None, str(plain), str(full)):
            found = rows(cluster, user=user, env={"SLURM_GPUSTAT_CACHE": cache})
            assert {row["partition"] for row in found} == slurms

    assert "AllowGroups" in report(None, f"--from {plain}", user="bin")["warnings"][0]
    assert report(None, f"--from {plain}", user="daemon")["warnings"] == []
    assert len(rows(cluster, "-a", user="daemon")) == 2
    gpustat(cluster, f"--output {page}", umask=0o22)
    assert mode(page) == 0o600


def test_a_stored_snapshot_with_limits_and_a_plan_answers_as_slurm_did():
    """The values are those of squeue and sinfo when it was taken."""
    stored = f"--from {FIXTURES}/snapshot-1-limits.json"
    summary = report(None, f"-a {stored}")
    assert summary["warnings"] == []
    assert table(summary["totals"], "type", "used available down") == {
        "a100": (13, 3, 0),
        "h100": (2, 2, 4),
        "l40s": (5, 3, 0),
        "v100": (0, 4, 0),
    }
    assert {"lab", "staff"} < {row["partition"] for row in summary["rows"]}

    until = table(rows(None, f"nodes {stored}"), "node", "available_until")
    assert until["a3"].startswith("2027-01-02T11:37") and until["v1"].startswith("2027-01-02T13:17")
    (limited,) = rows(None, f"why 10 {stored}")
    assert limited["reason"] == "AssocGrpGRES" and "course" in limited["explanation"]
    quota = rows(None, f"quota -u man {stored}")
    assert {("GrpTRES", 6, 6), ("MaxTRESPerUser", 8, 2)} <= {
        (row["limit_name"], row["limit"], row["used"]) for row in quota
    }
