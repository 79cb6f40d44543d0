"""Who may read the files that we write, and what the timer's public ones show."""

import json
import os
import re
import shutil
import signal
import time

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from ..cluster.slurm import release
from .product import FIXTURES, ROOT, check_metrics, gpustat, paths, refusal, rows, table

PUBLIC = ("snapshot.json", "status.txt", "status.html", "status.prom")


def mode(path):
    return path.stat().st_mode & 0o777


def hide(cluster, kinds):
    """Sets PrivateData, as an admin would."""
    text = re.sub("PrivateData=.*\n", "", cluster.conf.read_text())
    cluster.conf.write_text(text + (f"PrivateData={kinds}\n" if kinds else ""))
    cluster.reconfigure()

    def is_set():
        shown = re.search(
            r"PrivateData +=(.*)", cluster.run("scontrol show config", check=False).stdout
        )
        return shown and set(shown[1].strip().split(",")) == set((kinds or "none").split(","))

    wait_until(is_set, "the new PrivateData")


@pytest.fixture(scope="module")
def site(module_sandbox):
    database = Accounting(module_sandbox)
    cluster = Cluster(
        module_sandbox,
        [Node("a"), Node("covert1", "gpu:h200:8"), Node("covert2", "gpu:h200:8")],
        ["gpu Nodes=a Default=YES", "lab Nodes=covert1,covert2 AllowGroups=bin"],
        database.settings("gres/gpu,gres/gpu:a100,gres/gpu:h200"),
    )
    cluster.allocate("--gres=gpu:3")
    cluster.submit("--gres=gpu:4")
    cluster.run("scontrol update node=covert2 state=drain reason=fan")
    wait_until(lambda: database.sql("select 1 from demo_job_table"), "the record")
    return cluster


@pytest.fixture
def cluster(site):
    hide(site, "")
    return site


def write(cluster, arguments, path, **options):
    """Returns the mode that the file has then."""
    flag = "--log" if arguments.startswith("record") else "--output"
    before = mode(path) if path.exists() else None
    done = gpustat(cluster, f"{arguments} {flag} {path}", umask=0o22, status=(0, 3), **options)
    assert ("0600" in done.stderr) == (mode(path) == 0o600 and before != 0o600), done.stderr
    return mode(path)


def test_a_file_that_turns_private_is_closed_on_every_write(cluster, tmp_path):
    views = ["users -a", "jobs -a", "queue -a", "status -a", "nodes -a --who", "why -a -u daemon"]
    views += ["snapshot --with-jobs", "usage", "waste"]
    files = {view: tmp_path / f"{n}.json" for n, view in enumerate(views)}
    for view, path in files.items():
        # 26.05 does not tell slurmdbd's own PrivateData.
        is_untold = view in ("usage", "waste") and release() >= (26, 5)
        assert write(cluster, view, path) == (0o600 if is_untold else 0o644), view

    hide(cluster, "jobs")
    for view, path in files.items():
        assert write(cluster, view, path) == 0o600, view
        path.chmod(0o664)
        assert write(cluster, view, path) == 0o600, view
    assert write(cluster, "summary -a", tmp_path / "summary") == 0o644


def test_sharing(cluster, tmp_path):
    hide(cluster, "jobs")
    path, conf = tmp_path / "users.json", tmp_path / "gpustat.conf"
    conf.write_text("Share=yes\n")
    shared = {"env": {"SLURM_GPUSTAT_CONF": str(conf)}}

    assert write(cluster, "users", path) == 0o600
    assert write(cluster, "users --share", path) == 0o644
    path.chmod(0o640)
    assert write(cluster, "users", path, **shared) == 0o640
    assert write(cluster, "users --share=no", path, **shared) == 0o600


def test_a_private_file_becomes_the_writers(cluster, tmp_path):
    hide(cluster, "jobs")
    path = tmp_path / "users.json"
    path.touch(0o600)
    shutil.chown(path, "daemon")
    gpustat(cluster, f"users --output {path}")
    assert (path.owner(), mode(path)) == ("root", 0o600)


@pytest.mark.parametrize(
    "kinds, view",
    [
        ("usage", "usage"),
        ("events", "usage"),
        ("reservations", "nodes -a"),
        ("nodes", "summary -a"),
    ],
)
def test_other_kinds_of_private_data(cluster, tmp_path, kinds, view):
    hide(cluster, kinds)
    assert write(cluster, view, tmp_path / "file") == 0o600


def test_the_log_and_what_is_read_from_it(cluster, tmp_path):
    log, page = tmp_path / "log", tmp_path / "page.html"
    gpustat(cluster, f"record --log {log}")
    log.chmod(0o644)

    hide(cluster, "jobs")
    assert write(cluster, "record", log) == 0o600
    assert write(None, f"history --log {log}", page) == 0o600
    assert write(cluster, "record --share", log) == 0o644


def test_an_export_that_others_cannot_read(tmp_path):
    export = shutil.copy(FIXTURES / "sacct.txt", tmp_path)
    for given, wanted in ((0o644, 0o644), (0o640, 0o600)):
        os.chmod(export, given)
        assert write(None, f"waste --from-sacct {export}", tmp_path / "waste.csv") == wanted


def test_public_leaves_out_what_is_private(cluster, tmp_path):
    hide(cluster, "jobs,reservations")
    cluster.reserve("secret", "nodes=covert1 starttime=now+1hour")
    for view in ("status", "summary", "nodes", "snapshot"):
        assert write(cluster, f"{view} --public", tmp_path / view) == 0o644
        assert not re.search("covert|secret|h200|daemon", (tmp_path / view).read_text())
    cluster.run("scontrol delete reservation=secret")

    assert "--who" in refusal(cluster, "nodes --public --who", status=2)
    hide(cluster, "nodes")
    assert "PrivateData" in refusal(cluster, "--public")


def shipped(name, folder):
    text = (ROOT / "cmake/install" / name).read_text()
    return text.replace("@bindir@", os.path.dirname(paths["cli"])).replace("/var/", f"{folder}/")


def test_the_timer_before_and_after_privacy(cluster):
    folder = cluster.sandbox.path / "var"
    cache, log = folder / "cache/slurm-gpustat", folder / "log/slurm-gpustat.jsonl"
    log.parent.mkdir(parents=True)

    def as_a_stranger(script):
        return cluster.run(
            ["sh", "-ic", script], "games", check=False, start_new_session=True
        ).stdout

    def derives_the_public_snapshot():
        whole = gpustat(cluster, "snapshot --all --with-jobs").stdout
        derived = json.loads(gpustat(None, "snapshot --public --from -", input=whole).stdout)
        direct = json.loads(gpustat(cluster, "snapshot --public").stdout)
        return {**derived, "time": 0} == {**direct, "time": 0}

    for kinds in ("", "jobs,usage"):
        hide(cluster, kinds)
        before = cluster.calls()
        gpustat(cluster, "snapshot --all --with-jobs")
        one_reading = cluster.calls() - before
        cluster.run(["sh", "-c", shipped("slurm-gpustat-refresh.sh", folder)])
        assert cluster.calls() - before == 2 * one_reading

        shown = {name: as_a_stranger(f"cat {cache / name}") for name in PUBLIC}
        assert all(shown.values()) and log.read_text() and not as_a_stranger(f"cat {log}")

        metrics = check_metrics(shown.pop("status.prom"))
        assert [n for name, n in metrics.items() if re.search("cluster_gpus_down.*h200", name)] == [
            8
        ]
        assert any("waiting_jobs" in name for name in metrics) == (not kinds)
        for text in shown.values():
            assert "a100" in text and not re.search(r"covert|h200|daemon|\blab\b", text)

        banner = as_a_stranger(shipped("login-banner.sh", folder))
        assert banner == shown["status.txt"] and "--from" not in banner
        seen = rows(None, f"--from {cache}/snapshot.json", user="games")
        assert table(seen, "type", "used available") == {"a100": (3, 1)}
        assert json.loads(shown["snapshot.json"])["contains"]["jobs"] is False

        wait_until(derives_the_public_snapshot, "a plan that stands still between two readings")

    os.utime(cache / "status.txt", (time.time() - 86400,) * 2)
    banner = as_a_stranger(shipped("login-banner.sh", folder))
    assert "out of date" in banner and "a100" not in banner


def test_the_timer_writes_its_files_while_slurmdbd_hangs(cluster, tmp_path):
    (tmp_path / "log").mkdir()
    cluster.sandbox.send_signal("slurmdbd", signal.SIGSTOP)
    try:
        cluster.run(["sh", "-c", shipped("slurm-gpustat-refresh.sh", tmp_path)])
    finally:
        cluster.sandbox.send_signal("slurmdbd", signal.SIGCONT)

    assert all((tmp_path / "cache/slurm-gpustat" / name).read_text() for name in PUBLIC)
    assert (tmp_path / "log/slurm-gpustat.jsonl").read_text()


def test_a_snapshot_without_jobs_says_nothing_of_the_hidden_ones():
    whole = json.loads((FIXTURES / "snapshot-1-limits.json").read_text())

    def public():
        return gpustat(None, "snapshot --public --from -", input=json.dumps(whole)).stdout

    before = public()
    whole["clusters"][0]["jobs"]["partition"]["values"][1] = "staff"
    assert public() == before
