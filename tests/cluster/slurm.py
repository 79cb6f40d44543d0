"""slurmctld, one slurmd per node, and Slurm's own commands to drive them."""

from __future__ import annotations

import functools
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .accounting import HOST
from .processes import ME, Sandbox, as_user, listening, program, search_path, wait_until


@functools.cache
def version() -> tuple[int, ...]:
    """Slurm's version, such as (22, 5, 8)."""
    text = subprocess.run(
        [program("slurmd"), "-V"],
        capture_output=True,
        text=True,
        check=True,
        env={"SLURM_CONF": os.devnull},
    ).stdout
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def release() -> tuple[int, ...]:
    return version()[:2]


@dataclass
class Node:
    name: str
    gres: str = "gpu:a100:4"
    extra: str = ""  # more of its NodeName line
    hardware: str = "Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=64000"
    cores: str = ""  # Cores= in gres.conf, which changes how Slurm spells its GRES
    slurmd: bool = True


class Cluster:
    def __init__(
        self,
        sandbox: Sandbox,
        nodes: Sequence[Node],
        partitions: Sequence[str] = ("gpu Nodes=ALL Default=YES",),
        settings: Mapping[str, str] | None = None,
        name: str = "demo",
        lines: Sequence[str] = (),
    ) -> None:
        self.sandbox, self.nodes, self.name = sandbox, list(nodes), name
        self.path = sandbox.path / name
        self.conf = self.path / "slurm.conf"
        self.port = sandbox.port()
        self.env = {
            "SLURM_CONF": str(self.conf),
            "PATH": search_path(),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            **sandbox.slurm_env,
        }
        self._daemon_env = dict(self.env)
        (self.path / "state").mkdir(parents=True)
        self._write_configuration(partitions, settings or {}, lines)
        self.start_controller()
        for node in self.nodes:
            if node.slurmd:
                self.start_node(node.name)
        self.wait_for_nodes()

    def _write_configuration(
        self, partitions: Sequence[str], settings: Mapping[str, str], lines: Sequence[str]
    ) -> None:
        values = {
            "ClusterName": self.name,
            "SlurmctldHost": f"{HOST}(127.0.0.1)",
            "SlurmctldPort": str(self.port),
            "SlurmUser": ME,
            "SlurmdUser": ME,
            "AuthType": "auth/munge",
            "AuthInfo": f"socket={self.sandbox.munge()}",
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "StateSaveLocation": f"{self.path}/state",
            "SlurmctldPidFile": f"{self.path}/ctld.pid",
            "SlurmdSpoolDir": f"{self.path}/spool-%n",
            "SlurmdPidFile": f"{self.path}/%n.pid",
            "SlurmdParameters": "config_overrides",
            "ProctrackType": "proctrack/pgid",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_Core_Memory",
            "GresTypes": "gpu,shard,mps",
            "DefMemPerCPU": "100",
            "MpiDefault": "none",
            "ReturnToService": "1",
            "MailProg": "/bin/true",
            "MaxArraySize": "10001",
            "PriorityType": "priority/basic",
            "PlugStackConfig": f"{self.path}/plugstack.conf",
            "SchedulerParameters": "sched_interval=1,bf_interval=1,batch_sched_delay=0",
            **settings,
        }
        text = [f"{key}={value}" for key, value in values.items() if value]
        for node in self.nodes:
            text.append(
                f"NodeName={node.name} NodeAddr=127.0.0.1 "
                f"Port={self.sandbox.port()} {node.hardware} {node.extra}"
                + (f" Gres={node.gres}" if node.gres else "")
            )
        text += [*lines, *(f"PartitionName={partition}" for partition in partitions)]
        self.conf.write_text("\n".join(text) + "\n")
        (self.path / "gres.conf").write_text("".join(map(self.gres_lines, self.nodes)))
        (self.path / "plugstack.conf").touch()
        if release() >= (24, 5) and not (self.path / "cgroup.conf").exists():
            (self.path / "cgroup.conf").write_text("CgroupPlugin=disabled\n")

    def gres_lines(self, node: Node) -> str:
        """Each GPU's device file is a link to /dev/null."""
        text, device = "", 0
        for entry in filter(None, node.gres.split(",")):
            name, *kind, count = entry.replace(":no_consume", "").split(":")
            if name != "gpu":
                text += f"NodeName={node.name} Name={name} Count={count}\n"
                continue
            for _ in range(int(count)):
                file = self.path / f"gpu{device}"
                device += 1
                if not file.is_symlink():
                    file.symlink_to(os.devnull)
                text += (
                    f"NodeName={node.name} Name=gpu File={file}"
                    + (f" Type={kind[0]}" if kind else "")
                    + (f" Cores={node.cores}" if node.cores else "")
                    + "\n"
                )
        return text

    def start_controller(self) -> None:
        name = f"{self.name}-slurmctld"
        self.sandbox.start(name, ["slurmctld", "-D", "-i"], self._daemon_env)
        self.sandbox.wait_for(name, lambda: listening(self.port))

    def stop_controller(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.sandbox.stop(f"{self.name}-slurmctld", how)

    def signal_controller(self, how: signal.Signals) -> None:
        self.sandbox.send_signal(f"{self.name}-slurmctld", how)

    def reconfigure(self) -> None:
        """From 23.11 this restarts the daemons, and a node takes no job until it registers."""
        self.run("scontrol reconfigure")
        self.wait_for_nodes()

    def start_node(self, name: str, *options: str) -> None:
        (self.path / f"spool-{name}").mkdir(exist_ok=True)
        self.sandbox.start(
            f"{self.name}-{name}", ["slurmd", "-D", "-N", name, *options], self._daemon_env
        )

    def wait_for_nodes(self) -> None:
        for node in self.nodes:
            if node.slurmd:
                self.sandbox.wait_for(
                    f"{self.name}-{node.name}", functools.partial(self._registered, node.name)
                )

    def _registered(self, name: str) -> bool:
        text = self.run(f"scontrol show node {name}", check=False).stdout
        return bool(re.search(r"SlurmdStartTime=\d", text)) and "State=UNKNOWN" not in text

    def run(
        self,
        command: str | Sequence[str | Path],
        user: str | None = None,
        check: bool = True,
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        words = shlex.split(command) if isinstance(command, str) else [str(w) for w in command]
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [program(words[0]), *words[1:]],
            env={**self.env, **(env or {})},
            cwd=self.path,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            **as_user(user),
            **options,
        )
        if check and done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done

    def try_allocate(self, options: str, user: str = "daemon") -> str | None:
        """Holds resources without starting a process. Returns the job, or None if refused."""
        try:
            done = self.run(f"salloc --no-shell --immediate {options}", user, check=False)
        except subprocess.TimeoutExpired as hung:
            # 26.05 refuses a job over a partition's limit by granting and revoking it, and its
            # salloc can then deadlock on the way out, in conmgr_fini.
            self.last_refusal = (hung.stderr or b"").decode(errors="replace")
            if "has been revoked" not in self.last_refusal:
                raise
            return None
        self.last_refusal = done.stderr
        found = re.search(r"Granted job allocation (\d+)", done.stderr)
        return found[1] if found and done.returncode == 0 else None

    def allocate(self, options: str, user: str = "daemon") -> str:
        job = self.try_allocate(options, user)
        if not job:
            raise RuntimeError(f"salloc {options} was refused:\n{self.last_refusal}")
        return job

    def submit(self, options: str, user: str = "daemon", script: str = "sleep 600") -> str:
        done = self.run(
            f"sbatch --parsable -o /dev/null {options}", user, input=f"#!/bin/sh\n{script}\n"
        )
        return done.stdout.strip()

    def jobs(self, options: str = "") -> list[str]:
        return self.run(f"squeue -a -h -o %i {options}").stdout.split()

    def wait_for_job(self, job: str, state: str = "running") -> None:
        wait_until(lambda: self.jobs(f"-j {job} -t {state}"), f"job {job} to be {state}")

    def cancel(self, job: str) -> None:
        self.run(f"scancel {job}")
        wait_until(lambda: not self.jobs(f"-j {job}"), f"job {job} to end")

    def cancel_all(self) -> None:
        self.run("scancel -t pending")
        # 22.05 may refuse an array's task by its own id, so those go by the array's.
        self.run(["scancel", *self.run("squeue -a -h -o %F").stdout.split()], check=False)
        wait_until(lambda: not self.jobs(), "all jobs to end")

    def set_up_accounts(self, commands: Sequence[str], last_user: str) -> None:
        """Runs sacctmgr's commands. slurmctld hears of them a moment later, in order."""
        for command in commands:
            self.run(f"sacctmgr -i {command}")
        show = f"scontrol show assoc users={last_user}"
        wait_until(lambda: f"UserName={last_user}" in self.run(show).stdout, "the users")

    def reserve(self, name: str, options: str) -> None:
        defaults = {"starttime": "now", "duration": "600", "users": "games"}
        more = " ".join(f"{key}={value}" for key, value in defaults.items() if key not in options)
        self.run(f"scontrol create reservation reservationname={name} {more} {options}")

        # slurmctld flags wholly reserved nodes on a timer, so their state changes seconds later.
        if "starttime=now+" not in options and "corecnt" not in options:
            show = ["scontrol", "show", "node", *re.findall(r"nodes=(\S+)", options)]
            wait_until(lambda: re.search("RESERVED|MAINT", self.run(show).stdout), "the flag")

    def calls(self) -> int:
        """How many requests clients have made, by the controller's own count."""
        counts = re.findall(r"^\s*(REQUEST_\w+)\s.*?count:(\d+)", self.run("sdiag").stdout, re.M)
        return sum(int(n) for name, n in counts if name != "REQUEST_STATS_INFO")
