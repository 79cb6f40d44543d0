"""Processes in the kernel's own cgroups, named as Slurm names them."""

import subprocess
from pathlib import Path

import pytest

from ..cluster import wait_until
from ..cluster.processes import as_user


def hierarchy(controller):
    """Where a v1 controller is mounted, or with "" v2. Skips the test if it cannot be written."""
    for _, path, kind, options, *_ in map(str.split, Path("/proc/mounts").read_text().splitlines()):
        wanted = {"rw", controller} if controller else {"rw"}
        if kind == ("cgroup" if controller else "cgroup2") and wanted <= set(options.split(",")):
            return Path(path)
    pytest.skip(f"this machine has no writable cgroup {'v1' if controller else 'v2'}")


def remove(folder):
    """A cgroup and those below it, once their processes have gone."""
    groups = sorted((file.parent for file in folder.rglob("cgroup.procs")), reverse=True)
    for group in groups:
        wait_until(lambda: not (group / "cgroup.procs").read_text(), f"{group} to empty")
        group.rmdir()


class Cgroups:
    """A folder of them, below this process's own. Use it in a `with` statement."""

    def __init__(self, version, name):
        controller = "freezer" if version == 1 else ""
        root = hierarchy(controller)
        lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        (own,) = (path for _, controllers, path in lines if controllers == controller)

        self.version, self.path, self.processes = version, root / own[1:] / name, []
        self.path.mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()
            process.wait()
        remove(self.path)

    def of_job(self, job, sluid=None):
        if self.version == 1:
            return self.named(f"slurm/uid_1/job_{job}/step_0")
        return self.named(f"slurmstepd.scope/{sluid or f'job_{job}'}/step_0/user/task_0")

    def named(self, name):
        (self.path / name).mkdir(parents=True, exist_ok=True)
        return self.path / name

    def start(self, user, cgroup):
        """Returns the pid."""
        self.processes.append(subprocess.Popen(["sleep", "600"], cwd="/", **as_user(user)))
        (cgroup / "cgroup.procs").write_text(str(self.processes[-1].pid))
        return self.processes[-1].pid
