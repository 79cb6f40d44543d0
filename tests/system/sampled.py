"""A cluster with accounting whose GPUs `sample` reads over a real sshd."""

import re
import shutil

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .gpus import Hosts, write_nvidia
from .jobstats import unpacked
from .product import gpustat, rows, table

IDLE = "50, 0, 4"
RUN_FIELDS = "id start uid state seen rounds gap_s idle_s notified asked".split()


def at(percent, mib=1000):
    return f"300, {percent}, {mib}"


class Site:
    def __init__(self, sandbox, nodes=(Node("a"), Node("b")), accounting=True, **settings):
        self.sandbox = sandbox
        self.database = Accounting(sandbox) if accounting else None
        self.cluster = Cluster(
            sandbox,
            nodes,
            ["gpu Nodes=ALL Default=YES", "debug Nodes=ALL"],
            {**(self.database.settings() if accounting else {}), **settings},
        )

        self.hosts, self.folders = Hosts(sandbox), {}
        for node in nodes:
            self.hosts.add(node.name)
            self.folders[node.name] = sandbox.path / f"127.0.0.{9 + self.hosts.count}"

        self.folder = sandbox.path / "samples"
        self.sums = self.folder / "sums"
        (self.cluster.path / "gpustat.conf").write_text(
            f'SampleDir={self.folder}\nSSH="ssh -F {self.hosts.config}"\nHostTimeout=50\n'
        )

    def clear(self):
        if self.cluster.jobs():
            self.cluster.cancel_all()
        shutil.rmtree(self.folder, ignore_errors=True)
        for folder in self.folders.values():
            for file in folder.iterdir():
                file.unlink()
            write_nvidia(folder, [IDLE] * 4)

    def show(self, node, gpus, pids=(), **scripts):
        """`pids` has one for each device, or None."""
        apps = "".join(f"GPU-{i}, {pid}\n" for i, pid in enumerate(pids) if pid)
        write_nvidia(self.folders[node], gpus, apps, **scripts)

    def sample(self, options="", times=1, columns="samples mean_util_pct", **more):
        for _ in range(times):
            found = rows(self.cluster, f"sample {options}", **more)
        return table(found, "job", columns)

    def process(self, cgroups, job, user="daemon"):
        """Starts one in the job's cgroup, which from 26.05 on its SLUID names."""
        shown = self.cluster.run(f"scontrol show job {job}").stdout
        sluid = re.search(r"SLUID=(\w+)", shown)
        return cgroups.start(user, cgroups.of_job(job, sluid and sluid[1]))

    def comments(self, where):
        """Of the runs that have started, oldest first."""
        found = self.database.sql(
            f"select coalesce(admin_comment, '') from demo_job_table where {where} and time_start "
            "order by time_start, time_submit, het_job_offset, id_array_task"
        )
        return [comment for (comment,) in found]

    def started(self, where, count=1):
        """Slurm records a job as root's if its end reaches the database before its start."""
        wait_until(lambda: len(self.comments(where)) == count, "the start records")

    def waiting(self):
        return [run for run in self.runs() if run["state"] == 3]

    def settle(self):
        def is_settled():
            gpustat(self.cluster, "sample")
            return not self.waiting()

        wait_until(is_settled, "the summaries")

    def finish(self, job):
        self.started(f"id_job={job}")
        self.cluster.cancel(job)
        self.settle()
        return self.comments(f"id_job={job}")[-1]

    def runs(self):
        lines = map(str.split, self.sums.read_text().splitlines())
        return [dict(zip(RUN_FIELDS, map(int, line[1:]))) for line in lines if line[0] == "run"]

    def change_runs(self, **steps):
        """Adds to these fields of every run, as the passing of time would have."""

        def change(line):
            values = zip(RUN_FIELDS, map(int, line[1].split()))
            return "run " + " ".join(str(value + steps.get(key, 0)) for key, value in values)

        self.sums.write_text(re.sub(r"^run (.*)", change, self.sums.read_text(), flags=re.M))


def means(comment):
    """Each node's, in order."""
    nodes = unpacked(comment)["nodes"]
    return {name: sorted(node["gpu_utilization"].values()) for name, node in nodes.items()}
