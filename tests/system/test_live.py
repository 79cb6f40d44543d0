"""live, through a real sshd with a stand-in nvidia-smi."""

import json
import signal
import socket
import subprocess

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.processes import connections, descendants
from .gpus import Hosts, alive
from .product import Terminal, check_metrics, gpustat, refusal, report, rows, start, table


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
    (sandbox.path / "hosts").write_text("g[1-40]")

    # On a busy machine the connections would come too slowly to pile up.
    sandbox.send_signal("sshd", signal.SIGSTOP)
    arguments = f"live --json --hostfile {sandbox.path}/hosts {hosts.ssh}"
    with start(None, arguments, stdout=subprocess.PIPE) as live:
        wait_until(lambda: connections(hosts.port) >= 40, "the connections")
        sandbox.send_signal("sshd", signal.SIGCONT)
        found = json.load(live.stdout)["rows"]
    assert live.returncode == 0
    assert [row["status"] for row in found] == ["ok"] * 40
    assert "maxstartups" in (sandbox.path / "sshd.log").read_text().lower()


def test_ports_in_a_hostfile(hosts, sandbox):
    hosts.add("g1", ["50, 0, 0"])
    closed = sandbox.port()
    found = rows(None, f"live --hostfile - {hosts.ssh}", input=f"root@g1:{hosts.port}\ng1:{closed}")
    assert table(found, "node", "status") == {f"g1:{hosts.port}": "ok", f"g1:{closed}": "failed"}


def test_amd_beside_nvidia(hosts):
    hosts.add("green", ["100, 50, 1000"], "GPU-0, 7\n")
    hosts.add_amd(
        "red", [(90, 0, 10), (300, 80, 30000), (200, 40, 2000)], processes=[(7, 1), (7, 2)]
    )
    hosts.add_amd("dies", [(500, 100, 9), (None, 100, 9), (90, 0, 9), (0, 0, 9)], model="0x740c")
    hosts.add_amd("odd", [(65535, 65535, 10**6), (None, "N/A", 0)])
    hosts.add_amd("caged", [(90, 0, 10), (300, 80, 30000)], denied=[0])
    hosts.add_amd("none", [(90, 0, 10)], denied=[0])
    arguments = f"live --hostfile - {hosts.ssh}"
    found = rows(None, arguments, input="green red dies odd caged none")
    values = "gpus processes mean_power_w mean_util_pct mean_mem_used_mib mean_mem_total_mib"
    assert table(found, "node", values) == {
        "green": (1, 1, 100, 50, 1000, 81920),
        "red": (3, 1, 196.67, 40, 10670, 65536),
        "dies": (4, 0, 147.5, 50, 9, 65536),
        "odd": (2, 0, None, None, 0, 65536),
        "caged": (1, 0, 300, 80, 30000, 65536),
        "none": (None,) * 6,
    }
    assert table(found, "node", "reason")["none"].startswith("no GPU is visible")
    assert table(rows(None, f"{arguments} --per-gpu", input="red"), "gpu", "processes uuid") == {
        i: (count, f"GPU-000000000000abc{i}") for i, count in enumerate([0, 1, 1])
    }


def test_samples_over_one_connection(hosts, sandbox):
    """Eight samples take longer than one host's time, and a burst in one of them counts."""
    count = f"echo >>{sandbox.path}/$N; n=$(wc -l <{sandbox.path}/$N)"
    burst = "echo '0, GPU-0, 250, 80, 400, 81920, Disabled, H100'; exit"
    hosts.add(
        "bursts",
        ["50, 0, 400"],
        login=f"echo >>{sandbox.path}/logins",
        before=f"N=bursts; {count}; [ $n != 5 ] || {{ {burst}; }}",
    )
    hosts.add("hangs", ["50, 10, 0"], before=f"N=hangs; {count}; [ $n != 5 ] || exec sleep 600")
    arguments = f"live --hostfile - {hosts.ssh} --samples 8 --host-timeout 6"
    found = rows(None, arguments, input="bursts hangs")
    assert table(found, "node", "status mean_power_w mean_util_pct") == {
        "bursts": ("ok", 75, 10),
        "hangs": ("partial", 50, 10),
    }
    assert found[1]["reason"].startswith("only 2 of 8 samples: timed out")
    assert (sandbox.path / "logins").read_text() == "\n"
    assert "--samples" in refusal(None, "live --samples 0", status=2)


def test_watching(hosts, sandbox):
    """A frame may outlast --timeout, and q leaves no ssh behind."""
    hang = f"[ ! -e {sandbox.path}/hang ] || {{ touch {sandbox.path}/hung; sleep 40; }}"
    hosts.add("g1", ["50, 33, 0"], before=hang)
    (sandbox.path / "hosts").write_text("g1")
    terminal = Terminal(sandbox)
    terminal.type(
        f"live --hostfile {sandbox.path}/hosts {hosts.ssh} -i 0.1 --samples 4 --timeout 1"
    )
    terminal.wait_for("g1 ok 1 0 50.0 33.0")

    (sandbox.path / "hang").touch()
    wait_until((sandbox.path / "hung").exists, "the next frame")
    children = descendants(sandbox.daemons["tmux"].pid)[1:]
    terminal.run("send-keys", "q")
    terminal.wait_for("status=0")
    assert len(children) == 3 and not any(map(alive, children))
    assert "stdin" in refusal(None, "live --hostfile - -i 1", status=2)


def test_ssh_for_ones_own_jobs(hosts, sandbox):
    """--ssh alone means the site's command, and keeps the row of the whole node."""
    cluster = Cluster(sandbox, [Node("a", "gpu:2"), Node("b", "gpu:2")])
    hosts.add("a", ["50, 0, 0", "300, 98, 900"])
    cluster.allocate("-w a --gres=gpu:1", "root")
    cluster.allocate("-w a --gres=gpu:1", "bin")
    (sandbox.path / "site").write_text(f'SSH="ssh -F {hosts.config}"\nHostTimeout=50\n')

    for arguments in ("--me --ssh", "--ssh --me"):
        found = rows(
            cluster, f"live {arguments}", env={"SLURM_GPUSTAT_CONF": sandbox.path / "site"}
        )
        assert table(found, "node", "mean_util_pct users") == {"a": (49, ["bin", "root"])}


@pytest.mark.parametrize("shell", ["tcsh", "bash"])
def test_login_shells(hosts, shell):
    hosts.add("g1", ["50, 7, 0"], "GPU-0, 1\n", login=f'exec {shell} -c "$SSH_ORIGINAL_COMMAND"')
    found = rows(None, f"live --hostfile - {hosts.ssh}", input="g1")
    assert table(found, "node", "status processes mean_util_pct") == {"g1": ("ok", 1, 7)}
