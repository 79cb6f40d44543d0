"""A temporary folder, free ports, and daemons that are stopped by PID."""

from __future__ import annotations

import ctypes
import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)
IS_ROOT = os.geteuid() == 0
ME = pwd.getpwuid(os.geteuid()).pw_name


def search_path() -> str:
    root = os.environ.get("SLURM_ROOT")
    first = [f"{root}/bin", f"{root}/sbin"] if root else []
    return ":".join([*first, os.environ.get("PATH", ""), "/usr/sbin", "/usr/bin", "/sbin", "/bin"])


def program(name: str) -> str:
    found = shutil.which(name, path=search_path())
    if not found:
        raise RuntimeError(f"{name} is not installed; tests/run.sh installs it")
    return found


def as_user(user: str | None) -> dict[str, Any]:
    """Arguments for subprocess. Without root, everything runs as the caller."""
    if not user or not IS_ROOT:
        return {}
    return {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []}


def wait_until(condition: Callable[[], Any], what: str, seconds: float = 60) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return value


def _sockets(port: int, state: str) -> int:
    """Reads the kernel's table: a connection would be logged as a broken client."""
    lines = Path("/proc/net/tcp").read_text().splitlines()
    return sum(f[1].endswith(f":{port:04X}") and f[3] == state for f in map(str.split, lines))


def listening(port: int) -> bool:
    return _sockets(port, "0A") > 0


def listening_at(path: Path) -> bool:
    """A socket's file is there from bind() on, and refuses clients until listen()."""
    lines = Path("/proc/net/unix").read_text(errors="replace").splitlines()
    return any(f[3] == "00010000" and f[-1] == str(path) for f in map(str.split, lines))


def connections(port: int) -> int:
    """Those that the daemon has yet to accept count too."""
    return _sockets(port, "01")


def descendants(pid: int) -> list[int]:
    parents: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
        except (OSError, IndexError):
            continue
        parents.setdefault(parent, []).append(int(stat.parent.name))
    found = [pid]
    for each in found:
        found += parents.get(each, [])
    return found[1:]


class Sandbox:
    """Owns a folder and every daemon started in it. Use it in a `with` statement."""

    def __init__(self) -> None:
        # Short, because sockets live in it; open to all, because the test users read from it.
        self.path = Path(tempfile.mkdtemp(prefix="gpustat."))
        self.path.chmod(0o755)
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.slurm_env: dict[str, str] = {}  # for each of Slurm's daemons and commands
        self._port_locks: list[socket.socket] = []

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        for name in reversed(list(self.daemons)):
            self.stop(name)
        self._stop_strays()
        for lock in self._port_locks:
            lock.close()
        shutil.rmtree(self.path, ignore_errors=True)

    def _is_stray(self, process: Path) -> bool:
        """slurmstepd leaves slurmd's family, but its environment or its folder gives it away."""
        if f"SLURM_CONF={self.path}/".encode() in (process / "environ").read_bytes():
            return True
        is_step = (process / "comm").read_bytes() == b"slurmstepd\n"
        return is_step and Path(os.readlink(process / "cwd")).is_relative_to(self.path)

    def _stop_strays(self) -> None:
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if int(process.name) != os.getpid() and self._is_stray(process):
                    os.kill(int(process.name), signal.SIGKILL)
            except OSError:
                continue

    def port(self) -> int:
        """A free port below the ephemeral range. Its UDP twin is held, to keep other tests off."""
        while True:
            port = random.SystemRandom().randrange(15000, 32000)
            lock = socket.socket(type=socket.SOCK_DGRAM)
            try:
                lock.bind(("127.0.0.1", port))
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            except OSError:
                lock.close()
                continue
            self._port_locks.append(lock)
            return port

    def start(
        self, name: str, command: Sequence[str], env: Mapping[str, str] | None = None
    ) -> None:
        with open(self.path / f"{name}.log", "ab") as log:
            self.daemons[name] = subprocess.Popen(
                [program(command[0]), *command[1:]],
                env=env,
                cwd=self.path,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # The daemon dies with the test, even if that is killed.
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def wait_for(self, name: str, ready: Callable[[], Any]) -> None:
        def check() -> Any:
            if self.daemons[name].poll() is not None:
                raise RuntimeError(f"{name} stopped:\n{self.log(name)}")
            return ready()

        wait_until(check, name)

    def log(self, name: str) -> str:
        return (self.path / f"{name}.log").read_text(errors="replace")[-3000:]

    def send_signal(self, name: str, how: signal.Signals) -> None:
        """Waits for a stop or a kill: until every thread has taken it, the daemon can answer."""
        daemon = self.daemons[name]
        daemon.send_signal(how)
        if how in (signal.SIGSTOP, signal.SIGKILL):
            os.waitid(os.P_PID, daemon.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def stop(self, name: str, how: signal.Signals = signal.SIGKILL) -> None:
        daemon = self.daemons.pop(name)
        family = descendants(daemon.pid)
        daemon.send_signal(how)
        try:
            daemon.wait(30)
        finally:
            daemon.kill()
            for pid in family:
                try:
                    os.kill(pid, signal.SIGKILL)
                except ProcessLookupError:
                    continue

    def munge(self) -> Path:
        """Starts a private munged unless it runs, and returns its socket."""
        key, address = self.path / "munge.key", self.path / "munge.socket"
        if "munged" not in self.daemons:
            if not key.exists():
                key.touch(0o600)
                key.write_bytes(os.urandom(128))
            address.unlink(missing_ok=True)
            self.start(
                "munged",
                [
                    "munged",
                    "--foreground",
                    "--force",
                    f"--socket={address}",
                    f"--key-file={key}",
                    f"--pid-file={self.path}/munged.pid",
                    f"--seed-file={self.path}/munged.seed",
                ],
            )
            self.wait_for("munged", lambda: listening_at(address))
        return address
