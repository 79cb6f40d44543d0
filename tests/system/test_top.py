"""top through a real terminal, by what the screen shows."""

import os
import re
import signal
import time

import pytest

from ..cluster import Cluster, Node, busy, wait_until
from ..cluster.processes import descendants
from .product import FIXTURES, Terminal, edited_snapshot, paths, refusal

FROM = f"--from {FIXTURES}/snapshot-1.json"
WHEEL_DOWN, CLICK = "\x1b[<65;5;5M", "\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m".format


class Top(Terminal):
    def __init__(self, sandbox, arguments, cluster=None, before=""):
        super().__init__(sandbox, cluster, 80, 24)
        self.daemon = sandbox.daemons["tmux"]
        script = (
            f"stty -g >{sandbox.path}/modes; {before} {paths['cli']} {arguments}; echo status=$?"
        )
        self.run("send-keys", f"clear; {script}", "Enter")
        self.modes = sandbox.path / "modes"

    def press(self, *keys, then):
        self.run("send-keys", *keys)
        return self.wait_for(then)

    def pid(self):
        names = {pid: open(f"/proc/{pid}/comm").read() for pid in descendants(self.daemon.pid)}
        return min(pid for pid, name in names.items() if name == "slurm-gpustat\n")

    def assert_restored(self):
        flags = self.run("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}")
        assert flags.split() == ["0", "1", "0"]
        self.press(f"stty -g | cmp - {self.modes} && echo sa''me", "Enter", then="same\n")


def listed(screen):
    """The first word of each row."""
    return [line[1:].split()[0] for line in screen.splitlines()[3:-3] if line.strip()]


def test_from_a_type_down_to_a_job_and_back(sandbox):
    top = Top(sandbox, f"top {FROM}")
    assert re.search(r"preempt +a100 .* ■+□+s+", top.wait_for("snapshot of"))

    top.press("/", "preempt a100", "Enter", then="1 of 1 matching /preempt a100")
    nodes = listed(top.press("Enter", then="Nodes of a100, preempt: 1 of"))
    assert nodes == ["busy", "draining", "nocpu"]
    assert "no free CPU" in top.press("Down", "Down", then="3 of 3").splitlines()[-3]

    assert listed(top.press("Enter", then="Jobs on nocpu: 1 of 1")) == ["3"]
    top.press("Enter", then="nocpu:0")
    for back in ("Jobs on nocpu", "preempt: 3 of 3", "matching /preempt", "Summary: "):
        top.press("Escape", then=back)
    top.press("q", then="status=0")
    top.assert_restored()


def test_moving_sorting_and_the_mouse(sandbox):
    top = Top(sandbox, f"top {FROM}", before="TERM=xterm")
    top.wait_for("snapshot of")
    top.press("BTab", "BTab", "BTab", then="Jobs: 1 of")
    count = int(re.search(r"1 of (\d+)", top.screen())[1])

    for keys, position in [
        ("End", count),
        ("Home", 1),
        ("NPage", count),
        ("PPage", 1),
        ("Down", 2),
    ]:
        top.press(keys, then=f"Jobs: {position} of")
    top.press("-l", WHEEL_DOWN, then="Jobs: 5 of")
    top.press("-l", CLICK(9, 6), then="Jobs: 3 of")

    def users(screen):
        return [line[1:].split()[1] for line in screen.splitlines()[3 : 3 + count]]

    ascending = users(top.press("s", "s", then="USER▲"))
    assert ascending == sorted(ascending) == users(top.press("r", then="USER▼"))[::-1]
    assert "USER" not in top.press("Right", "Right", then="JOB TYPE")

    top.press("-l", CLICK(22, 1), then="[3 Nodes]")
    assert re.search(r"nocpu +■sss", top.press("m", then="NODES BY NAME"))
    top.press("?", then="top changes nothing")
    top.press("Escape", then="NODES BY NAME")


def test_keys_that_the_terminal_type_lacks_do_nothing(sandbox):
    top = Top(sandbox, f"top {FROM}", before="TERM=screen")
    top.wait_for("snapshot of")
    top.press("4", then="Jobs: 1 of")
    top.press("C-Down", "Down", then="Jobs: 2 of")


def test_a_user_narrows_only_their_own_tabs(sandbox):
    top = Top(sandbox, f"top {FROM} -u man")
    top.wait_for("snapshot of")
    top.press("4", then="Jobs: 1 of 11")
    top.press("6", then="Mine: 1 of 4")


@pytest.mark.parametrize("view, words", [("top", "snapshot of"), ("-i 1", "q quits")])
def test_ctrl_z_inside_a_script(sandbox, view, words):
    top = Top(sandbox, f"{view} {FROM}", before="""sh -c '"$@"; exit' sh""")
    for _ in range(4):
        top.wait_for(words)
        top.press("C-z", then="")
        wait_until(lambda: open(f"/proc/{top.pid()}/stat").read().split()[2] == "T", "it to stop")
        top.press("Enter", "clear; fg", "Enter", then=words)
    if view == "top":
        top.press("4", then="Jobs: 1 of")
    top.press("q", then="ready>")


def test_any_size_without_colour_or_utf8(sandbox, tmp_path):
    hostile = "\x1b]2;owned\x07\x1b[41m\u202e\x9b冷" * 5
    path = edited_snapshot(tmp_path / "s", name=[hostile], reason=[None, None, hostile])
    top = Top(sandbox, f"top --from {path}", before="LC_ALL=C NO_COLOR=1")
    top.wait_for("# used . available")

    for key, words in (("3", "\\x1b]2;owned"), ("i", "Details"), ("Escape", "Nodes: ")):
        assert top.press(key, then=words).isascii()
        assert not re.search(
            r"\x1b\[(\d+;)*[34]\dm",
            top.screen("-e").replace("\x1b[39m", "").replace("\x1b[49m", ""),
        )
    assert "owned" not in top.run("display", "-p", "#{pane_title}")

    for width, height in [(1, 1), (5, 3), (200, 2), (2, 60), (30, 8), (300, 100)]:
        top.run("resize-window", "-x", str(width), "-y", str(height))
        top.run("send-keys", "End", "m", "Enter", "?", "?", "Escape", "Home")
        time.sleep(0.1)
    top.run("resize-window", "-x", "60", "-y", "15")
    wait_until(lambda: top.screen().splitlines()[-1].startswith(" q quit"), "the last line")
    assert len(top.screen().splitlines()) == 15


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGABRT"])
def test_a_signal_leaves_the_terminal_as_it_was(sandbox, how):
    top = Top(sandbox, f"top {FROM}", before="ulimit -c 0;")
    top.wait_for("snapshot of")
    os.kill(top.pid(), signal.Signals[how])

    top.wait_for(f"status={0 if how == 'SIGINT' else 128 + signal.Signals[how]}")
    top.assert_restored()


@pytest.mark.parametrize("view, words", [("top", "snapshot of"), ("-i 60", "q quits")])
def test_suspending_and_q(sandbox, view, words):
    top = Top(sandbox, f"{view} {FROM}")
    top.wait_for(words)
    top.press("C-z", then="Stopped")
    top.assert_restored()

    top.press("clear; fg; echo status=$?", "Enter", then=words)
    top.press("q", then="status=0")
    top.assert_restored()


def test_mistakes_are_told_outside_the_screen(sandbox):
    assert "needs a terminal" in refusal(None, f"top {FROM}", status=2)

    top = Top(sandbox, f"top {FROM} -p nope")
    assert "no partition 'nope'" in top.wait_for("status=1")
    top.assert_restored()
    assert "type 'dumb'" in top.press(
        f"clear; TERM=dumb {paths['cli']} top {FROM}", "Enter", then="set TERM"
    )


def test_a_real_controller_that_comes_and_goes(sandbox):
    cluster = Cluster(sandbox, [Node("a")])
    cluster.allocate("--gres=gpu:3 -t 300", "bin")
    job = cluster.submit("--gres=gpu:4 -t 60", "bin")
    busy.settle(cluster)

    before = cluster.calls()
    top = Top(sandbox, "top -u bin -i 600", cluster)
    top.wait_for("Summary: 1 of 1")
    assert cluster.calls() - before == 4
    assert "--pty bash" in top.press("2", then="a job planned for")
    assert "3 a100 on a" in top.press("6", then=f">{job} waiting")
    top.press("Enter", then="SLURM SAYS")
    top.press("q", then="status=0")

    top.type("top -i 0.2 --timeout 5")
    top.wait_for("a100 3 1")
    cluster.signal_controller(signal.SIGSTOP)
    assert "a100" in top.wait_for("OLD DATA from")
    top.press("?", then="top changes nothing")
    top.press("Escape", then="did not answer within 5 s")

    cluster.signal_controller(signal.SIGCONT)
    cluster.cancel_all()
    assert "OLD DATA" not in top.wait_for("a100 0 4")


def test_mine_reads_once_and_tells_a_whole_reason(sandbox):
    cluster = Cluster(sandbox, [Node("a")])
    cluster.allocate("--gres=gpu:1 -t 600")
    cluster.submit("--gres=gpu:4 -t 60")
    cluster.submit("--gres=gpu:1 -t 700", "man")
    top = Top(sandbox, "top -u man -i 600", cluster)
    top.wait_for("Summary: 1 of")

    before = cluster.calls()
    screen = " ".join(top.press("6", then="Mine: 1 of 1").split())
    assert cluster.calls() - before == 5
    assert "because of a job planned for" in screen and "To start it: scontrol update" in screen
