"""live, through a real sshd with a stand-in nvidia-smi."""

import json
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.processes import descendants, listening, program
from .product import Terminal, check_metrics, gpustat, refusal, report, rows, start, table


class Hosts:
    """Each host is a loopback address of one sshd."""

    def __init__(self, sandbox, startups="100"):
        self.path, self.port, self.count = sandbox.path, sandbox.port(), 0
        for key in ("host_key", "user_key"):
            subprocess.run(
                ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.path / key], check=True
            )
        (self.path / "bin").mkdir()
        shutil.copy(Path(__file__).with_name("nvidia_smi.sh"), self.path / "bin/nvidia-smi")
        (self.path / "banner").write_text("0, GPU-banner, 1, 1, 1, 1, Disabled, Not a GPU\n")
        (self.path / "login").write_text(
            f"""
cat {self.path}/banner
export GPUSTAT_HOSTS={self.path} PATH={self.path}/bin:/usr/bin:/bin
login={self.path}/$(echo "$SSH_CONNECTION" | cut -d ' ' -f 3)/login
[ ! -e $login ] || . $login
eval "$SSH_ORIGINAL_COMMAND"
"""
        )
        (self.path / "sshd_config").write_text(
            "".join(f"ListenAddress 127.0.0.{n}\n" for n in range(10, 26))
            + f"""
Port {self.port}
HostKey {self.path}/host_key
AuthorizedKeysFile {self.path}/user_key.pub
PidFile none
StrictModes no
UsePAM no
MaxStartups {startups}
Banner {self.path}/banner
ForceCommand /bin/sh {self.path}/login
"""
        )
        (self.path / "known_hosts").write_text(f"known {(self.path / 'host_key.pub').read_text()}")
        self.config = self.path / "ssh_config"
        self.config.write_text("")
        self.ssh = f"--host-timeout 50 --ssh 'ssh -F {self.config}'"
        Path("/run/sshd").mkdir(exist_ok=True)
        sandbox.start("sshd", [program("sshd"), "-D", "-e", "-f", str(self.path / "sshd_config")])
        sandbox.wait_for("sshd", lambda: listening(self.port))

    def add(self, name, gpus=(), apps="", options="", **scripts):
        """`gpus` has each device's "watts, utilisation, MiB used"."""
        self.count += 1
        folder = self.path / f"127.0.0.{9 + self.count}"
        folder.mkdir()
        (folder / "gpus").write_text(
            "".join(
                f"{i}, GPU-{i}, {readings}, 81920, Disabled, NVIDIA H100\n"
                for i, readings in enumerate(gpus)
            )
        )
        (folder / "apps").write_text(apps)
        for file, text in scripts.items():
            (folder / file).write_text(text + "\n")
        with self.config.open("a") as config:
            config.write(
                f"Host {name}\n{options}\nHostName {folder.name}\nPort {self.port}\n"
                f"HostKeyAlias known\nIdentityFile {self.path}/user_key\n"
                "KexAlgorithms curve25519-sha256\n"
                f"UserKnownHostsFile {self.path}/known_hosts\n"
            )


@pytest.fixture
def hosts(sandbox):
    return Hosts(sandbox)


def test_readings_without_slurm(hosts):
    hosts.add(
        "g10",
        ["100.50, 90, 1000", "[N/A], [Not Supported], 3000"],
        "GPU-0, 7\nGPU-1, 7\nGPU-1, 8\n",
    )
    hosts.add("g9", ["50.00, 0, 0", "60.00, 30, 0"])
    arguments, text = (
        f"live --hostfile - {hosts.ssh}",
        "\ufeff# rack\r\nroot@g10 slots=8\r\ng[9-10]:4\r\n",
    )
    found = report(None, arguments, input=text)
    values = "status gpus processes mean_power_w mean_util_pct mean_mem_used_mib idle_allocated"
    assert list(table(found["rows"], "node", values).items()) == [
        ("g9", ("ok", 2, 0, 55, 15, 0, None)),
        ("g10", ("ok", 2, 2, 100.5, 90, 2000, None)),
    ]
    assert table(found["totals"], "gpus", "mean_power_w mean_util_pct") == {4: (70.17, 40)}
    assert table(
        rows(None, f"{arguments} --per-gpu", input="g10"), "gpu", "processes mean_power_w"
    ) == {0: (1, 100.5), 1: (2, None)}
    assert check_metrics(
        gpustat(None, f"{arguments} --per-gpu --format prometheus", input=text).stdout
    )


def test_hosts_that_fail(hosts, sandbox):
    hosts.add("good", ["50, 0, 0"])
    hosts.add(
        "lost",
        ["50, 0, 0"],
        before="echo 'Unable to determine the device handle for GPU1: GPU is lost'",
    )
    hosts.add("closed", options=f"Port {sandbox.port()}")
    hosts.add("stranger", options="HostKeyAlias unknown")
    hosts.add(
        "adopt",
        login="echo 'Access denied by pam_slurm_adopt: you have no active jobs' >&2; exit 1",
    )
    hosts.add("nokey", options="PubkeyAuthentication no")
    hosts.add("bare", login=f"PATH={sandbox.path}/few; /bin/mkdir $PATH; /bin/ln -s /bin/sh $PATH")
    hosts.add("driver", before="echo 'NVIDIA-SMI has failed \033[2J'; exit 9")
    hosts.add("babble", before="yes")
    wanted = {
        "lost": "a GPU is lost",
        "closed": "unreachable",
        "stranger": "unreachable: Host key",
        "adopt": "refused by pam_slurm_adopt",
        "nokey": "login refused",
        "bare": "no nvidia-smi",
        "driver": "driver error: NVIDIA-SMI has failed",
        "babble": "endless output",
    }
    arguments = f"live --hostfile - {hosts.ssh} --fanout 3"
    found = table(rows(None, arguments, input="good " + " ".join(wanted)), "node", "status reason")
    assert found.pop("good") == ("ok", None)
    for name, (status, reason) in found.items():
        assert status == ("partial" if name == "lost" else "failed") and reason.startswith(
            wanted[name]
        ), found
    done = gpustat(None, arguments, input="driver", status=1)
    assert "no host answered" in done.stderr and "\033" not in done.stdout + done.stderr
    assert "run nvidia-smi" in done.stderr
    assert "check that ssh" in gpustat(None, arguments, input="closed", status=1).stderr
    assert "line 1" in refusal(None, arguments, input="-oProxyCommand=id")
    assert "cannot run" in refusal(None, "live --hostfile - --ssh /nonexistent", input="good")


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("interrupted", [False, True])
def test_no_child_is_left(hosts, sandbox, interrupted):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hosts.add("mute", options=f"HostName 127.0.0.1\nPort {mute.getsockname()[1]}")
        hosts.add("hang", before=f"echo $$ >{sandbox.path}/pid; exec sleep 600")
        (sandbox.path / "hosts").write_text("mute\nhang\n")
        live = start(
            None,
            f"live --json --hostfile {sandbox.path}/hosts {hosts.ssh} --host-timeout 6",
            stdout=subprocess.PIPE,
        )
        remote = int(
            wait_until(
                lambda: (sandbox.path / "pid").exists() and (sandbox.path / "pid").read_text(),
                "the query",
            )
        )
        children = descendants(live.pid)
        if interrupted:
            live.send_signal(signal.SIGINT)
        output = live.communicate()[0]
    assert len(children) == 2 and not any(map(alive, children))
    assert live.returncode == (-signal.SIGINT if interrupted else 1)
    if not interrupted:
        assert [row["reason"] for row in json.loads(output)["rows"]] == ["timed out after 6 s"] * 2
    wait_until(lambda: not alive(remote), "the remote query to end")


def test_window_and_progress(sandbox):
    ssh = sandbox.path / "ssh"
    ssh.write_text(
        f"#!/bin/sh\ncd {sandbox.path}; echo + >>count; until [ -e go ]; do sleep 0.05; done\n"
        "echo - >>count\n"
    )
    ssh.chmod(0o755)
    (sandbox.path / "hosts").write_text("h[1-12]")
    terminal = Terminal(sandbox)
    terminal.type(f"live --hostfile {sandbox.path}/hosts --ssh {ssh} --fanout 4 --host-timeout 50")
    terminal.wait_for("0 of 12 hosts")
    wait_until(lambda: (sandbox.path / "count").read_text().count("+") >= 4, "the first four")
    (sandbox.path / "go").touch()
    terminal.wait_for("status=1")
    events = (sandbox.path / "count").read_text().split()
    assert max(events[:n].count("+") - events[:n].count("-") for n in range(25)) == 4


def test_joined_with_slurm(hosts, sandbox):
    cluster = Cluster(
        sandbox,
        [*map(Node, ("one", "two", "three", "caged", "dead")), Node("mig", "gpu:1g.10gb:7")],
    )
    idle = ["50, 0, 0"]
    hosts.add("one", idle * 4, "GPU-3, 7\n")
    hosts.add("two", idle * 4, "GPU-3, 7\n")
    hosts.add("three", idle * 4)
    hosts.add("caged", idle, "GPU-0, 7\n")
    hosts.add("mig", ["50, [N/A], 0"], "MIG-abc, 7\n")
    hosts.add("dead", login=f"touch {sandbox.path}/tried")
    cluster.run("scontrol update nodename=dead state=down reason=psu")
    cluster.run("scontrol update nodename=three state=drain reason=fan")
    jobs = [
        cluster.allocate(f"-w {node} --gres=gpu:{n}", user)
        for node, n, user in [
            ("one", 3, "bin"),
            ("one", 1, "man"),
            ("two", 1, "daemon"),
            ("two", 1, "man"),
            ("caged", 2, "man"),
            ("mig", 2, "man"),
        ]
    ]
    found = rows(cluster, f"live {hosts.ssh}")
    assert table(found, "node", "status idle_allocated users idle_jobs") == {
        "one": ("ok", 3, ["bin", "man"], [jobs[0]]),
        "two": ("ok", 1, ["daemon", "man"], []),
        "three": ("ok", 0, [], []),
        "caged": ("partial", None, ["man"], []),
        "mig": ("ok", None, ["man"], []),
        "dead": ("failed", None, [], None),
    }
    assert not (sandbox.path / "tried").exists()
    assert [row["node"] for row in rows(cluster, f"live -u bin {hosts.ssh}")] == ["one"]
    per_gpu = rows(cluster, f"live --per-gpu -w one,two {hosts.ssh}")
    assert [row["idle_allocated"] for row in per_gpu] == [1, 1, 1, 0, None, None, None, 0]
    assert rows(cluster, f"live --hostfile - {hosts.ssh}", input="one")[0]["idle_allocated"] == 3
    cluster.stop_controller()
    found = report(cluster, f"live --hostfile - --timeout 0.5 {hosts.ssh}", input="one")
    assert found["rows"][0]["status"] == "ok" and "jobs are not shown" in found["warnings"][0]
    assert "the controller (slurmctld)" in found["warnings"][0]


def test_idle_needs_proof(hosts, sandbox):
    readings = {
        "idle": "50, 0, 400",
        "graphics": "250, 97, 400",
        "unread": "50, [Unknown Error], 0",
        "holding": "50, 0, 30000",
    }
    cluster = Cluster(sandbox, [Node(name, "gpu:1") for name in readings])
    jobs = {name: cluster.allocate(f"-w {name} --gres=gpu:1") for name in readings}
    for name, reading in readings.items():
        hosts.add(name, [reading])
    found = report(cluster, f"live {hosts.ssh}")
    assert table(found["rows"], "node", "status idle_allocated idle_jobs") == {
        "idle": ("ok", 1, [jobs["idle"]]),
        "graphics": ("ok", 0, []),
        "unread": ("ok", None, []),
        "holding": ("ok", None, []),
    }
    assert ["not counted as idle" in text for text in found["warnings"]] == [True, True]
    per_gpu = rows(cluster, f"live --per-gpu {hosts.ssh}")
    assert [row["idle_allocated"] for row in per_gpu] == [0, None, 1, None]


def test_a_jump_host_with_default_max_startups(sandbox):
    hosts = Hosts(sandbox, startups="10:30:100")
    hosts.add("bastion")
    hosts.add("g*", ["50, 0, 0"], options="ProxyJump bastion")
    found = rows(None, f"live --hostfile - {hosts.ssh}", input="g[1-40]", timeout=300)
    assert [row["status"] for row in found] == ["ok"] * 40
    assert "maxstartups" in (sandbox.path / "sshd.log").read_text().lower()


def test_ports_in_a_hostfile(hosts, sandbox):
    hosts.add("g1", ["50, 0, 0"])
    closed = sandbox.port()
    found = rows(None, f"live --hostfile - {hosts.ssh}", input=f"root@g1:{hosts.port}\ng1:{closed}")
    assert table(found, "node", "status") == {f"g1:{hosts.port}": "ok", f"g1:{closed}": "failed"}
