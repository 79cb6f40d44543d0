"""--output, Prometheus and HTML."""

import json
import os
import re
import resource
import subprocess

import pytest

from .browser import LAPTOP, PHONE
from .product import FIXTURES, check_metrics, edited_snapshot, gpustat, paths, refusal, start

FROM = f"--from {FIXTURES}/snapshot-1.json"


def test_output_to_an_open_descriptor(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        gpustat(None, f"{FROM} -h -o total -p gpu --type t4 --output /dev/stdout", stdout=log)
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == "before\n2\nafter\n"


@pytest.mark.parametrize(
    "reader", ["--from", "history --log", "waste --from-sacct", "live --hostfile"]
)
def test_output_never_replaces_an_input(tmp_path, reader):
    (tmp_path / "data").write_text("precious\n")
    (tmp_path / "link").symlink_to("data")
    assert "being read" in refusal(None, f"{reader} {tmp_path}/data --output {tmp_path}/link", 2)
    assert (tmp_path / "data").read_text() == "precious\n"


def test_replacing_a_file(scene, tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link"
    link.symlink_to("real.txt")
    bare = {"PATH": None, "LANG": None, "TZ": None}
    done = gpustat(scene, f"--color always --output {link}", env=bare)
    assert (done.stdout, done.stderr) == ("", "") and link.is_symlink()
    real.chmod(0o640)
    os.chown(real, 1, 1)
    gpustat(scene, f"nodes --color always --output {link}", env=bare)
    assert (real.stat().st_mode & 0o777, real.stat().st_uid) == (0o640, 1)
    assert re.search(r"^Cluster demo as of 20\d\d-", real.read_text(), re.M)
    assert "\033" not in real.read_text() and sorted(os.listdir(tmp_path)) == ["link", "real.txt"]
    assert "No such file" in refusal(scene, f"--output {tmp_path}/no/folder")


@pytest.mark.parametrize(
    "name, beginning",
    [
        ("a.json", "{"),
        ("a.CSV", "cluster,"),
        ("a.prom", "# HELP"),
        ("a.html", "<!DOC"),
        ("a", "PART"),
    ],
)
def test_the_extension_picks_the_format(tmp_path, name, beginning):
    gpustat(None, f"{FROM} --output {tmp_path / name}")
    assert (tmp_path / name).read_text().startswith(beginning)


def test_no_room_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.json"
    path.write_text("old")
    message = refusal(
        None,
        f"{FROM} --output {path}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert "nothing was changed" in message
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["a.json"]


def test_readers_see_whole_files_through_overlaps_and_kills(tmp_path):
    path = tmp_path / "a.json"
    gpustat(None, f"{FROM} --output {path}")
    views = set()
    for turn in range(8):
        writers = [
            start(None, f"{view} {FROM} -i 0.001 --output {path}") for view in ("nodes", "jobs")
        ]
        inodes = set()
        while len(inodes) < 3 + turn:
            found = json.loads(path.read_text())
            views.add(found["view"])
            inodes.add(path.stat().st_mtime_ns)
        for writer in writers:
            writer.kill()
            writer.wait()
        assert json.loads(path.read_text())["rows"]
    assert {"nodes", "jobs"} <= views


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"{view} {FROM}" for view in ("nodes", "jobs", "users", "users --by account", "queue")),
        f"history --log {FIXTURES}/history-1.jsonl",
        f"waste --from-sacct {FIXTURES}/sacct.txt",
    ],
)
def test_every_view_satisfies_promtool(arguments):
    assert check_metrics(gpustat(None, f"{arguments} --format prometheus").stdout)


def test_metrics(tmp_path):
    metrics = check_metrics(gpustat(None, f"{FROM} --format prometheus").stdout)
    labels = 'type="a100",type_inferred="false"}'
    assert metrics['slurm_gpustat_cluster_gpus{cluster="demo",' + labels] == 32
    assert (
        metrics['slurm_gpustat_partition_gpus{cluster="demo",partition="preempt",' + labels] == 12
    )
    assert metrics['slurm_gpustat_sample_timestamp_seconds{cluster="demo",view="summary"}'] > 1.7e9
    path = edited_snapshot(tmp_path / "s", name=['a"} 1\nb\\'])
    metrics = check_metrics(gpustat(None, f"nodes --from {path} --format prometheus").stdout)
    assert any(r'node="a\"} 1\\x0ab\\"' in name for name in metrics)


def test_names_that_look_alike_are_different_series(tmp_path):
    path = edited_snapshot(tmp_path / "s", name=["a\n", "a\\x0a"], gres=["gpu:a100:4"] * 2)
    assert check_metrics(gpustat(None, f"nodes --from {path} --format prometheus").stdout)


def test_forms_of_a_view_can_share_a_folder():
    export = f"waste --from-sacct {FIXTURES}/sacct.txt"
    log = f"history --log {FIXTURES}/history-1.jsonl"
    forms = [
        *(f"{view} {FROM}" for view in ("users", "users --by account", "summary", "--by-model")),
        *(export, f"{export} --by account", f"{export} --by job", log, f"{log} --by user"),
    ]
    files = [check_metrics(gpustat(None, f"{form} --format prometheus").stdout) for form in forms]
    merged = {name: value for file in files for name, value in file.items()}
    assert len(merged) == sum(map(len, files))

    held = {name: n for name, n in merged.items() if name.startswith("slurm_gpustat_holder_gpus{")}
    once = sum(n for name, n in held.items() if "by=" not in name)
    assert once == sum(n for name, n in held.items() if 'by="account"' in name) == 20


@pytest.mark.parametrize("size, dark", [(PHONE, False), (LAPTOP, True)])
def test_page_in_a_browser(browser, tmp_path, size, dark):
    path = edited_snapshot(tmp_path / "s", name=["<img src=x>"], gres=["gpu:a100:x"])
    gpustat(None, f"--from {path} --type a100,unknown --output {tmp_path}/page.html")
    page = browser.open(tmp_path / "page.html", size, dark)
    widths = page.each(".bar i", "e.getBoundingClientRect().width")[:3]
    assert "node <img src=x>" in page.text() and "As of 25 Dec 2026" in page.text()
    assert [round(28 * w / sum(widths)) for w in widths] == [8, 15, 5]


@pytest.mark.parametrize(
    "arguments",
    [
        "status --format html --log {}",
        "history --log {}",
        "fit {}",
        "--from {}",
        "live --ssh false --hostfile {}",
        "waste --from-sacct {}",
        "record --log {}",
        "--output {}",
    ],
)
def test_a_named_pipe_holds_nothing_up(scene, tmp_path, arguments):
    os.mkfifo(tmp_path / "pipe")
    done = gpustat(scene, arguments.format(tmp_path / "pipe"), status=(0, 1), timeout=20)
    assert str(tmp_path / "pipe") in done.stderr + done.stdout


def test_a_shells_pipe_is_read():
    script = f"{paths['cli']} -h -o type --from <(sleep 0.3; cat {FIXTURES}/snapshot-1.json)"
    assert "a100" in subprocess.check_output(["bash", "-c", script], text=True)
