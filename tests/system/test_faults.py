"""Slurm failing, stalling and changing under the program."""

import json
import re
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.processes import as_user, descendants
from ..cluster.slurm import release
from .product import (
    ASAN,
    STATES,
    Terminal,
    command,
    environment,
    gpustat,
    paths,
    refusal,
    start,
    without_slurm_conf,
)


@pytest.fixture
def cluster(sandbox):
    return Cluster(sandbox, [Node("a"), Node("b"), Node("c", "gpu:t4:2,shard:8")])


def test_configuration(tmp_path):
    # Left to libslurm this would take a minute, and end at the deadline with another message.
    assert "SLURM_CONF '/nonexistent'" in refusal(None, "")
    (tmp_path / "bad.conf").write_text("Nonsense\n")
    assert "check slurm.conf" in refusal(None, "", env={"SLURM_CONF": f"{tmp_path}/bad.conf"})


def test_no_configuration(sandbox):
    # A closed port on loopback stands in for DNS.
    done = subprocess.run(
        without_slurm_conf(*command("--timeout 50")),
        env=environment(
            env={"SLURM_CONF": None, "SLURM_CONF_SERVER": f"127.0.0.1:{sandbox.port()}"}
        ),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "no slurm.conf found" in done.stderr


def test_controller_silent_then_gone(cluster):
    cluster.signal_controller(signal.SIGSTOP)
    assert "slurmctld) did not answer within 0.5 s" in refusal(cluster, "--timeout 0.5")
    cluster.stop_controller()
    assert "slurmctld" in refusal(cluster, "--timeout 0.5")
    cluster.conf.write_text(cluster.conf.read_text() + "MessageTimeout=2\n")
    assert "cannot reach the controller" in refusal(cluster, "--timeout 50")


def test_a_healthy_munge_is_not_blamed(cluster):
    cluster.signal_controller(signal.SIGSTOP)
    for milliseconds in range(1, 30):
        for watch in ("", "-i 1"):
            assert "slurmctld" in refusal(cluster, f"--timeout {milliseconds / 1000} {watch}")


def test_munge_down(cluster, sandbox):
    sandbox.stop("munged", signal.SIGTERM)
    for arguments in ("", "--timeout 1.5"):
        assert "start munged" in refusal(cluster, arguments)


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_munge_hung_or_crashed(cluster, sandbox, fate):
    sandbox.send_signal("munged", fate)
    for arguments in ("--timeout 2", "--timeout 2 -i 1"):
        assert "start munged" in refusal(cluster, arguments)


def test_other_credentials_do_not_blame_munge(cluster, sandbox):
    if release() < (24, 5):
        assert "AuthType                = auth/munge" in cluster.run("scontrol show config").stdout
        return
    cluster.conf.write_text(cluster.conf.read_text().replace("auth/munge", "auth/slurm"))
    env = {"SLURM_SACK_SOCKET": f"{sandbox.path}/no-sackd"}
    for arguments in ("", "-i 1"):
        message = refusal(cluster, arguments, user="nobody", env=env)
        assert "sackd" in message and "munge" not in message


def test_the_rate_limit_is_respected_and_named(sandbox):
    limit = "rl_enable,rl_bucket_size=6,rl_refill_rate=1,rl_refill_period=100"
    cluster = Cluster(sandbox, [Node("a")], settings={"SlurmctldParameters": limit})
    if release() < (23, 2):
        for _ in range(3):
            gpustat(cluster, user="nobody")  # no such limit yet
        return

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    watch = start(cluster, "-i 0.1", **pipes, **as_user("bin"))
    try:
        assert "slowed to every 800 s" in watch.stderr.readline()
        time.sleep(1)
        cluster.run("squeue", "bin")
    finally:
        watch.terminate()
    assert watch.communicate()[0].count("PARTITION") == 1

    assert "rate limit (rl_enable)" in refusal(cluster, "--timeout 2", user="bin")
    if not ASAN:
        (cluster.path / "plugstack.conf").write_text(f"optional {paths['plugin']} timeout=2\n")
        assert "rate limit (rl_enable)" in cluster.run("srun --gpu-report", "bin", False).stderr


def test_the_libslurm_built_against_comes_first(cluster, sandbox):
    def loaded(folder):
        trace = sandbox.path / f"trace-{folder.name}"
        env = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(trace), "LD_LIBRARY_PATH": str(folder)}
        gpustat(cluster, env=env)
        text = "".join(path.read_text() for path in sandbox.path.glob(f"{trace.name}.*"))
        return re.findall(r"calling init: (\S+/libslurm\.so\S*)", text)

    (library,) = loaded(cluster.path)
    shutil.copy(library, sandbox.path)
    assert loaded(sandbox.path) == [library]


@pytest.mark.parametrize("what", ["nodes", "partitions"])
def test_private_data(sandbox, what):
    cluster = Cluster(sandbox, [Node("a")], settings={"PrivateData": what})
    assert f"PrivateData={what}" in refusal(cluster, "", user="nobody")


def test_watch_through_outages(cluster, sandbox):
    terminal = Terminal(sandbox, cluster)
    terminal.type("-i 0.2 --timeout 1 -o type,used -h")
    terminal.wait_for("a100 0")
    assert terminal.run("display", "-p", "#{alternate_on}#{cursor_flag}") == "10\n"
    cluster.allocate("--gres=gpu:a100:3")
    terminal.wait_for("a100 3")
    cluster.signal_controller(signal.SIGSTOP)
    assert re.search("a100 +3", terminal.wait_for("NOT UPDATED"))
    cluster.signal_controller(signal.SIGCONT)
    terminal.wait_for("as of")
    cluster.stop_controller()
    terminal.wait_for("NOT UPDATED")
    cluster.start_controller()
    terminal.wait_for("as of")
    cluster.signal_controller(signal.SIGSTOP)
    terminal.run("send-keys", "C-c")
    assert "Every" not in terminal.wait_for("status=0")
    assert terminal.run("display", "-p", "#{alternate_on}#{cursor_flag}") == "01\n"


def test_cron_through_outages(cluster, tmp_path):
    path = tmp_path / "out.json"
    gpustat(cluster, f"snapshot --output {path}")
    before = path.read_text()
    for fault in (lambda: cluster.signal_controller(signal.SIGSTOP), cluster.stop_controller):
        fault()
        assert "slurmctld" in refusal(cluster, f"snapshot --output {path} --timeout 0.5")
        assert path.read_text() == before
    cluster.start_controller()
    gpustat(cluster, f"snapshot --output {path}")
    assert path.read_text() != before


def resident_kib(pids):
    return sum(
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        for pid in pids
    )


def churn(cluster, stop):
    for turn in range(100000):
        jobs = [
            cluster.try_allocate(f"--gres={gres}") for gres in ("gpu:3", "gpu:1 -N2", "shard:3")
        ]
        cluster.run(f"scontrol update nodename={'abc'[turn % 3]} state=drain reason=churn")
        cluster.run(["scancel", *filter(None, jobs)], check=False)
        cluster.run(f"scontrol update nodename={'abc'[turn % 3]} state=resume")
        if stop.is_set():
            return


def test_a_thousand_reports_under_churn(cluster):
    stop, seen, memory = threading.Event(), set(), []
    worker = threading.Thread(target=churn, args=(cluster, stop))
    worker.start()
    # A sanitizer otherwise keeps freed memory, to catch its use.
    watch = start(
        cluster,
        f"-i 0.005 --json -o type,total,{','.join(STATES)}",
        stdout=subprocess.PIPE,
        env={"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"},
    )
    try:
        for count in range(1001):
            frame = ""
            while not frame.endswith("]}\n"):
                line = watch.stdout.readline()
                assert line
                frame += line
            found = json.loads(frame)
            for row in found["rows"] + found["totals"]:
                assert min(row[state] for state in STATES) >= 0
                assert (
                    sum(row[state] for state in STATES)
                    == row["total"]
                    == {"a100": 8, "t4": 2}[row["type"]]
                )
                seen.add(tuple(row[state] for state in STATES))
            if count in (200, 1000):
                memory.append(resident_kib([watch.pid, *descendants(watch.pid)]))
    finally:
        stop.set()
        worker.join()
        watch.kill()
        watch.wait()
    assert len(seen) > 4
    assert memory[1] - memory[0] < (2048 if ASAN else 256)


def test_watch_reuses_unchanged_records(sandbox):
    cluster = Cluster(sandbox, [Node("a")], settings={"SlurmctldDebug": "debug3"})
    time.sleep(2)
    watch = start(cluster, "-i 0.1", stdout=subprocess.DEVNULL)
    log = sandbox.path / "demo-slurmctld.log"
    wait_until(lambda: re.search(r"dump_nodes.*no change", log.read_text()), "an unchanged reply")
    watch.terminate()
    assert watch.wait() == 0
