"""slurmdbd over a MariaDB of its own."""

from __future__ import annotations

import socket
import subprocess
from collections.abc import Sequence

from .processes import ME, Sandbox, listening, listening_at, program, search_path

HOST = socket.gethostname().split(".")[0]


class Accounting:
    def __init__(self, sandbox: Sandbox, *settings: str) -> None:
        """`settings` are more lines for slurmdbd.conf."""
        self.sandbox = sandbox
        self.path = sandbox.path / "accounting"
        self.path.mkdir()
        self.port = sandbox.port()
        self._database_port = sandbox.port()
        self._start_database()
        self._write_configuration(settings)
        self.start()

    def _start_database(self) -> None:
        options = [
            "--no-defaults",
            f"--datadir={self.path}/data",
            f"--user={ME}",
            # At start-up MariaDB deletes the temporary tables that it finds, another server's too.
            f"--tmpdir={self.path}",
            "--innodb-log-file-size=16M",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-flush-method=nosync",
            "--innodb-use-native-aio=0",
        ]
        subprocess.run(
            [
                program("mariadb-install-db"),
                *options,
                "--skip-test-db",
                "--auth-root-authentication-method=normal",
            ],
            check=True,
            capture_output=True,
        )
        self.sandbox.start(
            "mariadbd",
            [
                "mariadbd",
                *options,
                "--bind-address=127.0.0.1",
                f"--port={self._database_port}",
                f"--socket={self.path}/socket",
                f"--pid-file={self.path}/pid",
            ],
        )
        self.sandbox.wait_for("mariadbd", lambda: listening_at(self.path / "socket"))
        self.sql("create database slurm", database="mysql")

    def _write_configuration(self, settings: Sequence[str]) -> None:
        conf = self.path / "slurmdbd.conf"
        conf.touch(0o600)
        conf.write_text(
            f"""
AuthType=auth/munge
AuthInfo=socket={self.sandbox.munge()}
CommunicationParameters=NoInAddrAny
DbdHost={HOST}
DbdAddr=127.0.0.1
DbdPort={self.port}
SlurmUser={ME}
PidFile={self.path}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={self._database_port}
StorageUser=root
StorageLoc=slurm
"""
            + "".join(f"{line}\n" for line in settings)
        )

    def start(self) -> None:
        env = {"SLURM_CONF": f"{self.path}/slurm.conf", "PATH": search_path()}
        self.sandbox.start("slurmdbd", ["slurmdbd", "-D"], {**env, **self.sandbox.slurm_env})
        self.sandbox.wait_for("slurmdbd", lambda: listening(self.port))

    def sql(self, statements: str, database: str = "slurm") -> list[list[str]]:
        done = subprocess.run(
            [
                program("mariadb"),
                "--no-defaults",
                f"--socket={self.path}/socket",
                "--user=root",
                "--batch",
                "--skip-column-names",
                database,
            ],
            input=statements,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return [line.split("\t") for line in done.stdout.splitlines()]

    def settings(self, tres: str = "gres/gpu") -> dict[str, str]:
        """What a cluster's slurm.conf needs to use this database, and to track `tres` in it."""
        return {
            "AccountingStorageType": "accounting_storage/slurmdbd",
            "AccountingStorageHost": "127.0.0.1",
            "AccountingStoragePort": str(self.port),
            "AccountingStoragePass": str(self.sandbox.munge()),
            "AccountingStorageTRES": tres,
        }
