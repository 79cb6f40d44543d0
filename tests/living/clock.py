"""One fast clock for Slurm, its jobs and the product. Python and MariaDB stay on the real one."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path

from ..cluster import Sandbox
from ..cluster.processes import program


class Clock:
    """Use it in a `with` statement. Slurm's programs that start in the sandbox then follow it."""

    def __init__(self, sandbox: Sandbox, speed: int) -> None:
        self.speed = speed

        # Processes agree on the time through memory that faketime shares for as long as it runs.
        saved = sandbox.path / "faketime.env"
        script = f"env >{saved}.new && mv {saved}.new {saved} && exec sleep infinity"
        sandbox.start("faketime", ["faketime", "-m", "-f", f"+0 x{speed}", "sh", "-c", script])
        sandbox.wait_for("faketime", saved.exists)
        for line in saved.read_text().splitlines():
            name, _, value = line.partition("=")
            if name.startswith(("FAKETIME", "LD_PRELOAD")):
                sandbox.slurm_env[name] = value

        semaphore, memory = sandbox.slurm_env["FAKETIME_SHARED"].replace("/", "").split()
        self._files = [Path("/dev/shm", name) for name in (f"sem.{semaphore}", memory)]
        for file in self._files:
            file.chmod(0o666)

        date = [program("date"), "+%s.%N"]
        self._origin = float(subprocess.check_output(date, env=sandbox.slurm_env))
        self._real_origin = time.time()

    def __enter__(self) -> Clock:
        return self

    def __exit__(self, *exception: object) -> None:
        for file in self._files:
            file.unlink()

    def now(self) -> float:
        return self._origin + (time.time() - self._real_origin) * self.speed

    def sleep_until(self, when: float) -> None:
        time.sleep(max(0, when - self.now()) / self.speed)
