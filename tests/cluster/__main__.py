"""Runs a command, or a shell, against the awkward cluster, and then takes the cluster down."""

import argparse
import os
import signal
import subprocess
import sys

from . import awkward
from .accounting import Accounting
from .processes import Sandbox


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.cluster", description=__doc__)
    parser.add_argument("--accounting", action="store_true", help="also run slurmdbd and MariaDB")
    parser.add_argument("--plugin", help="a SPANK plugin for srun, sbatch and salloc to load")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    with Sandbox() as sandbox:
        settings = Accounting(sandbox).settings() if arguments.accounting else {}
        cluster = awkward.start(sandbox, settings)
        if arguments.plugin:
            plugin = os.path.abspath(arguments.plugin)
            (cluster.path / "plugstack.conf").write_text(f"optional {plugin}\n")
        # Ctrl-C is the command's to handle.
        signal.signal(signal.SIGINT, lambda *_: None)
        env = {**os.environ, "SLURM_CONF": str(cluster.conf), "PATH": cluster.env["PATH"]}
        status = subprocess.call(arguments.command or [os.environ.get("SHELL", "sh")], env=env)
        return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
