"""sample runs as root every minute: its folder, its faults, and whom it tells of idle GPUs."""

import email
import email.policy
import json
import random
import signal
import subprocess
import time

import pytest

from ..cluster import Node, wait_until
from ..cluster.processes import program
from .product import FIXTURES, ROOT, Terminal, gpustat, refusal, report, rows, start, table
from .sampled import IDLE, Site, at

MAIL = ROOT / "cmake/install/gpu-idle-mail"


@pytest.fixture(scope="module")
def whole_site(module_sandbox):
    return Site(module_sandbox, [Node("a"), Node("b")], accounting=False)


@pytest.fixture
def site(whole_site):
    whole_site.clear()
    return whole_site


@pytest.fixture
def job(site):
    return site.cluster.allocate("-w a --gres=gpu:4")


def files_in(folder):
    return {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}


def test_without_a_folder():
    assert "needs SampleDir" in refusal(None, "sample", status=2)
    done = gpustat(None, "sample --if-enabled")
    assert (done.stdout, done.stderr) == ("", "")
    assert "bad IdleExempt 'ann'" in refusal(None, "sample --sample-dir x --idle-exempt ann", 2)


def test_cron_hears_nothing_and_a_terminal_sees_the_rows(site, job):
    site.show("a", [at(25)] * 4)
    done = gpustat(site.cluster, "sample", umask=0o077)
    assert (done.stdout, done.stderr) == ("", "") and site.folder.stat().st_mode & 0o777 == 0o755

    terminal = Terminal(site.sandbox, site.cluster, width=80)
    terminal.type("sample")
    terminal.wait_for(f"{job} daemon 4 2 25.0")
    assert files_in(site.folder) == {"sums": 0o644, "lock": 0o600}

    site.show("a", [IDLE] * 4)
    site.sample(times=2)
    site.change_runs(idle_s=3000)
    terminal.type("jobs")
    terminal.wait_for("12.5 50 min")
    terminal.type("top -u daemon")
    terminal.wait_for("Summary")
    for tab in "46":
        terminal.run("send-keys", tab)
        terminal.wait_for({"4": "NODE:INDEX", "6": "DETAILS"}[tab])
        terminal.wait_for("12.5 50 min")
    site.sandbox.stop("tmux")

    site.sums.write_text(site.sums.read_text().replace("round 1", "round "))
    stale = table(rows(site.cluster, "jobs"), "job", "mean_util_pct idle_s")
    assert stale == {job: (None, None)}


def test_a_dry_run(site, job):
    assert site.sample("--dry-run") == {job: (1, 0)} and not site.folder.exists()
    site.sample()
    kept = site.sums.read_text()
    shown = gpustat(site.cluster, "sample --dry-run --idle-after 0 --idle-program /bin/false")
    assert f"would be told of job {job}" in shown.stdout and site.sums.read_text() == kept


def test_kill_9_at_any_moment(site, job):
    site.show("a", [at(40), at(41), at(42), at(43)])
    began = time.monotonic()
    site.sample()
    length, rng, finished = time.monotonic() - began, random.Random(1), 1

    for _ in range(25):
        process = start(site.cluster, "sample")
        time.sleep(rng.uniform(0.3, 1.1) * length)
        process.kill()
        finished += process.wait() == 0

    ((samples, mean),) = site.sample().values()
    assert finished + 1 <= samples == site.runs()[0]["rounds"] <= 27 and mean == 41.5
    assert set(files_in(site.folder)) == {"sums", "lock"}


def test_two_at_once(site, job):
    gate = site.folders["a"] / "gate"
    wait = f"touch {gate}.seen; until [ -e {gate} ]; do sleep 0.05; done"
    site.show("a", [IDLE] * 4, before=wait)
    first = start(site.cluster, "sample")
    wait_until(gate.with_suffix(".seen").exists, "the probe")

    second = report(site.cluster, "sample")
    assert not second["rows"] and "still at work" in second["warnings"][0]
    gate.touch()
    assert first.wait(60) == 0 and site.sample() == {job: (2, 0)}


def test_a_full_disk(site, job):
    site.folder.mkdir()
    mount = [program("mount"), "-t", "tmpfs", "-o", "size=64k,mode=755", "none", site.folder]
    subprocess.run(mount, check=True)
    try:
        site.sample()
        with pytest.raises(OSError):
            (site.folder / "filler").write_bytes(bytes(70000))

        # Nobody is told of what cannot be remembered.
        told = "--idle-after 0 --idle-program /bin/false"
        assert "No space left" in refusal(site.cluster, f"sample {told}")
        (site.folder / "filler").unlink()
        assert site.sample(columns="samples notified") == {job: (2, False)}
        assert set(files_in(site.folder)) == {"sums", "lock"}
    finally:
        subprocess.run([program("umount"), site.folder], check=True)


@pytest.mark.parametrize("jump", [-86400, 86400])
def test_a_clock_that_jumps(site, job, jump):
    site.sample(times=2)
    site.change_runs(seen=-jump, idle_s=600)
    assert site.sample(columns="samples idle_s") == {job: (3, 0)}
    assert site.sample() == {job: (4, 0)}


@pytest.mark.parametrize(
    "answer",
    [
        "sleep 30",
        "yes \"'; drop table demo_job_table; --\"",
        "head -c 90000 /dev/urandom; exit",
        "echo '0, $(reboot), 1, 1e9, -1, x, Disabled, To: all'; exit",
    ],
    ids=["hangs", "megabytes", "rubbish", "odd figures"],
)
def test_a_bad_host_costs_only_its_own_reading(site, job, answer):
    other = site.cluster.allocate("-w b --gres=gpu:4")
    site.show("a", [at(50)] * 4)
    site.sample()

    site.show("b", [], before=answer)
    patience = 6 if "sleep" in answer else 50
    found = site.sample(f"--host-timeout {patience}", columns="samples idle_s")
    assert found == {job: (2, 0), other: (1, None)}
    words = {word for word in site.sums.read_text().split() if not word.isdigit()}
    assert words == set("slurm-gpustat sums round demo run node a b gpu end".split())


def test_the_folder_is_refused_if_others_can_write_to_it(site, job):
    site.sample()
    for path in (site.folder, site.sums):
        mode = path.stat().st_mode
        path.chmod(mode | 0o020)
        assert "another user" in refusal(site.cluster, "sample")
        path.chmod(mode)

        subprocess.run(["chown", "daemon", path], check=True)
        assert "another user" in refusal(site.cluster, "sample")
        subprocess.run(["chown", "root", path], check=True)
    assert site.sample() == {job: (2, 0)}


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("sums 1", "sums 2", "later format"),
        ("end\n", "", "damaged at line"),
        (" demo\n", " other\n", "samples of cluster other"),
    ],
)
def test_sums_that_are_not_ours_to_replace(site, job, old, new, cause):
    site.sample()
    text = site.sums.read_text().replace(old, new)
    site.sums.write_text(text)
    assert cause in refusal(site.cluster, "sample") and site.sums.read_text() == text
    assert table(rows(site.cluster, "jobs"), "job", "idle_s") == {job: None}


def test_the_stored_sums_open(site):
    site.folder.mkdir(0o755)
    site.sums.write_bytes((FIXTURES / "sums-1.txt").read_bytes())
    assert "would go to slurmdbd: 3" in gpustat(site.cluster, "sample --dry-run").stdout


def test_private_jobs(sandbox):
    site = Site(sandbox, accounting=False, PrivateData="jobs")
    site.clear()
    own = site.cluster.allocate("-w a --gres=gpu:4", "bin")
    other = site.cluster.allocate("-w b --gres=gpu:4", "daemon")
    site.show("a", [at(70)] * 4)
    site.sample(times=3)

    assert files_in(site.folder) == {"sums": 0o600, "lock": 0o600, "user-1": 0o400, "user-2": 0o400}
    assert (site.folder / "user-2").owner() == "bin"
    assert f"run {other} " not in (site.folder / "user-2").read_text()
    seen = table(rows(site.cluster, "jobs", user="bin"), "job", "mean_util_pct")
    assert seen == {own: 70, "(hidden)": None}
    assert not report(site.cluster, "jobs", user="games")["warnings"]

    public = gpustat(site.cluster, "status --public --format prometheus").stdout
    assert "sampler_age_seconds" in public and "_sampled_" not in public

    site.cluster.cancel(other)
    site.sample()
    assert set(files_in(site.folder)) == {"sums", "lock", "user-2"}
    site.sample("--share")
    assert files_in(site.folder) == {"sums": 0o644, "lock": 0o600}


class Told:
    """An IdleProgram that keeps what it reads."""

    def __init__(self, site, then=""):
        self.file, self.program = site.folders["a"] / "told", site.folders["a"] / "a $program"
        self.file.touch()
        self.program.write_text(f"#!/bin/sh\ncat >>{self.file}\n{then}\n")
        self.program.chmod(0o755)
        self.options = f"--idle-program '{self.program}'"

    def notices(self):
        return [json.loads(line) for line in self.file.read_text().splitlines()]


def test_one_notice_for_each_spell(site, job):
    told = Told(site)

    def after_two_hours():
        site.sample(told.options)
        site.change_runs(idle_s=7200)
        return site.sample(told.options, columns="notified")[job], len(told.notices())

    site.sample(told.options)
    site.change_runs(idle_s=7000)
    assert site.sample(told.options, columns="notified") == {job: False}
    assert after_two_hours() == (True, 1) and after_two_hours() == (True, 1)

    (notice,) = told.notices()
    assert 14200 <= notice.pop("idle_s") < 14400 and notice.pop("qos") in (None, "normal")
    assert notice == {
        "job": job,
        "user": "daemon",
        "account": None,
        "partition": "gpu",
        "gpus": 4,
        "type": "a100",
        "nodes": ["a"],
        "mean_util_pct": 0,
    }

    # Memory that no listed process holds: it is unknown, which ends no spell.
    site.show("a", [IDLE, IDLE, IDLE, at(0, 9000)])
    assert site.sample(columns="idle_s") == {job: None}
    site.show("a", [IDLE] * 4)
    assert site.sample(columns="idle_s") == {job: 0} and after_two_hours() == (True, 1)

    site.show("a", [IDLE, IDLE, IDLE, at(1)])
    assert site.sample(columns="notified") == {job: False}
    site.show("a", [IDLE] * 4)
    assert after_two_hours() == (True, 2)


def test_who_is_exempt(site):
    for options, user in [("-p debug", "daemon"), ("", "bin"), ("-A ops", "daemon")]:
        site.cluster.allocate(f"-w a --gres=gpu:1 {options}", user)
    suspended = site.cluster.submit("-w b --gres=gpu:1")
    site.cluster.wait_for_job(suspended)
    site.cluster.run(f"scontrol suspend {suspended}")
    plain, told = site.cluster.allocate("-w a --gres=gpu:1"), Told(site)

    site.sample(f"{told.options} --idle-after 0 --idle-exempt user:bin,partition:debug,account:ops")
    assert [notice["job"] for notice in told.notices()] == [plain]


def test_a_program_that_fails_or_is_not_safe(site, job):
    told = Told(site, "echo no mail server >&2; exit 1")
    command = f"sample {told.options} --idle-after 0"

    told.program.chmod(0o775)
    assert "another user could change it" in refusal(site.cluster, command)
    assert site.runs()[0]["rounds"] == 1 and not told.notices()

    told.program.chmod(0o755)
    assert f"failed for job {job}: no mail server" in refusal(site.cluster, command)
    gpustat(site.cluster, command)
    assert len(told.notices()) == 1


def test_a_program_that_hangs_or_a_round_killed_beside_it(site, job):
    told = Told(site, "exec sleep 30")
    command = f"sample {told.options} --idle-after 0"
    assert "stopped after 10 s" in refusal(site.cluster, command)

    site.cluster.allocate("-w b --gres=gpu:4")
    process = start(site.cluster, command)
    wait_until(lambda: len(told.notices()) == 2, "the second notice")
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert len(site.sample(f"{told.options} --idle-after 0")) == len(told.notices()) == 2


def test_the_example_mail(tmp_path):
    sendmail = tmp_path / "sendmail"
    sendmail.write_text(f"#!/bin/sh\ncat >{tmp_path}/mail\n")
    sendmail.chmod(0o755)

    def run(**changes):
        notice = {"job": "12_3", "user": "ann", "partition": "gpu", "gpus": 2, "type": "a100"}
        notice |= {"nodes": ["a"], "idle_s": 7300, "mean_util_pct": 1.5, **changes}
        env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        return subprocess.run(MAIL, input=json.dumps(notice), text=True, env=env).returncode

    for user in ("ann\nBcc: all", "ann,all", "-oQ/tmp", "|id"):
        assert run(user=user) == 1 and not (tmp_path / "mail").exists()

    assert run(partition="x\nBcc: all") == 0
    mail = email.message_from_string((tmp_path / "mail").read_text(), policy=email.policy.default)
    assert (mail["To"], mail["Bcc"]) == ("ann", None)
    for words in ("2 a100 GPUs", "last 2 hours", "1.5%", "scancel 12_3"):
        assert words in mail.get_content()
