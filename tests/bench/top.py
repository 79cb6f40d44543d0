"""top on 10,000 nodes and 20,000 jobs, through a pseudo-terminal."""

from __future__ import annotations

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..cluster import Cluster, Sandbox, wait_until
from ..cluster.processes import descendants
from . import controller, scale
from .measure import CLI, NO_SLURM, verdict

SIZE = 10000
DOWN, END, HOME, PAGE = "\x1bOB", "\x1bOF", "\x1bOH", "\x1b[6~"
# Each changes the screen. Backspace goes back as Esc does, without the wait for the rest of a key.
KEYS = ["3", DOWN, PAGE, END, HOME, "m", *"ssssr", "\r", "\x7f", "m", "4", DOWN, END, *"sssssr"]
KEYS += [*"/n09", *"\x7f" * 3, "\r", "\r", "\x7f", "1", "\r", "\x7f", "?", "?"]


class Screen:
    def __init__(self, terminal: int, pid: int) -> None:
        self.terminal, self.pid = terminal, pid

    def drain(self, quiet: float) -> bytes:
        data = b""
        while select.select([self.terminal], [], [], quiet)[0]:
            data += os.read(self.terminal, 1 << 16)
        return data

    def press(self, key: str) -> float:
        """The seconds until the screen changes."""
        self.drain(0.02)
        start = time.perf_counter()
        os.write(self.terminal, key.encode())
        if not select.select([self.terminal], [], [], 5)[0]:
            raise RuntimeError(f"top did not answer {key!r}")
        return time.perf_counter() - start

    def open_tab(self, key: str) -> None:
        self.press(key)
        wait_until(lambda: self.press("\f") and b"1 of " in self.drain(0.05), "the rows")


@contextmanager
def top(env: Mapping[str, str], *arguments: str) -> Iterator[Screen]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    words = [CLI, "top", *arguments]
    with subprocess.Popen(
        words, env={**env, "TERM": "xterm"}, stdin=theirs, stdout=theirs
    ) as process:
        try:
            yield Screen(ours, process.pid)
        finally:
            process.kill()


def figure(pid: int, file: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[0])


def keys(snapshot: Path) -> list[bool]:
    """While the worker reads without a pause."""
    with top(NO_SLURM, "-i", "0.001", "--from", str(snapshot)) as screen:
        screen.drain(1)
        for tab in "341":
            screen.open_tab(tab)
        times = sorted(screen.press(key) for _ in range(10) for key in KEYS)

    print(f"  {len(times)} keys: median {times[len(times) // 2] * 1000:.1f} ms")
    return [verdict("the slowest key, in ms", times[-1] * 1000, 50)]


def memory(cluster: Cluster) -> list[bool]:
    with top(cluster.env, "-i", "0.001") as screen:
        screen.drain(1)
        screen.open_tab("4")
        (worker,) = descendants(screen.pid)
        job = cluster.run("squeue -h -t pending -o %i").stdout.split()[0]

        def resident_after(refreshes: int) -> int:
            # A refresh is four calls and one for the jobs.
            goal = cluster.calls() + 5 * refreshes
            while cluster.calls() < goal:
                # Unless something has changed, Slurm sends no records.
                cluster.run(f"scontrol update job={job} name=at-{time.time()}")
                goal += 1
                screen.press("r")
                time.sleep(1)
            return sum(figure(pid, "status", "VmHWM") for pid in (screen.pid, worker))

        early, late = resident_after(50), resident_after(1000)

    print(f"  peak MiB of both processes: {early / 1024:.0f}, and then {late / 1024:.0f}")
    return [verdict("memory after 1,000 more refreshes", late / early, 1.05)]


def run() -> list[bool]:
    with Sandbox() as sandbox:
        # A controller takes half an hour to start so many jobs, and keys never reach it anyway.
        print(f"top on a snapshot of {SIZE} nodes, {2 * SIZE} running and {2 * SIZE} waiting jobs")
        scale.write_snapshot(sandbox.path / "snapshot", SIZE, 4, [f"0-{SIZE - 1}"], 4 * SIZE)
        met = keys(sandbox.path / "snapshot")

        print(f"top on a controller with {SIZE} nodes and {2 * SIZE} jobs")
        cluster = controller.start(sandbox, SIZE)
        controller.mix_states(cluster, SIZE)
        held = 2 * SIZE - len(cluster.jobs())
        controller.submit(cluster, controller.job_lines(SIZE, held, held=True))
        return met + memory(cluster)
