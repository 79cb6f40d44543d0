"""A made-up past, written straight into the database of a cluster named demo."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .accounting import Accounting
from .processes import Sandbox, wait_until
from .slurm import Cluster, Node

TYPES = ("a100", "h100", "l40s")
COMPLETED, FAILED, TIMEOUT, PREEMPTED = 3, 5, 6, 8
FIRST_ROW = 10**6
# slurmdbd gives a real job the row after the highest, whenever it gets to it.
SPARE_ROWS = 1000


def _three_nodes(sandbox: Sandbox, settings: Mapping[str, str]) -> Cluster:
    """They are named by their types, and never run."""
    nodes = [Node(kind, f"gpu:{kind}:8", slurmd=False, extra="State=CLOUD") for kind in TYPES]
    return Cluster(
        sandbox, nodes, ["gpu Nodes=ALL Default=YES"], {**settings, "PrivateData": "cloud"}
    )


class Past:
    def __init__(
        self,
        sandbox: Sandbox,
        *settings: str,
        tracked: tuple[str, ...] = TYPES,
        start: Callable[[Sandbox, Mapping[str, str]], Cluster] = _three_nodes,
    ) -> None:
        """`settings` are for slurmdbd.conf. `start` is given those that slurm.conf needs."""
        self.database = Accounting(sandbox, *settings)
        self.sql = self.database.sql
        tres = ",".join(["gres/gpu", *(f"gres/gpu:{t}" for t in tracked)])
        self.cluster = start(sandbox, self.database.settings(tres))
        wait_until(lambda: self.sql("show tables like 'demo_event_table'"), "the tables")
        wait_until(lambda: self.sql("select 1 from demo_event_table"), "the first event")
        self.ids = {name: int(n) for name, n in self.sql("select name, id from tres_table") if name}
        self.rows = FIRST_ROW

    def tres(self, **gpus: int) -> str:
        """As the database spells these GPUs, which are given by type."""
        typed = [f"{self.ids[f'gpu:{t}']}={n}" for t, n in gpus.items() if f"gpu:{t}" in self.ids]
        return ",".join(["1=4,4=1", f"{self.ids['gpu']}={sum(gpus.values())}", *typed])

    def add_jobs(self, count: int = 1, **columns: object) -> int:
        """Each column is an SQL expression, in which `seq` counts the jobs from 1.

        Returns the first job's id, which is also its row.
        """
        first = self.rows + 1
        values = {
            "job_db_inx": f"{self.rows} + seq",
            "id_job": f"{self.rows} + seq",
            "job_name": "'train'",
            "`partition`": "'gpu'",
            "account": "'lab'",
            "id_user": 1,
            "state": COMPLETED,
            "nodelist": "'a100'",
            "id_array_task": 0xFFFFFFFE,
            "het_job_offset": 0xFFFFFFFE,
            "tres_alloc": f"'{self.tres(a100=1)}'",
            "time_submit": columns.get("time_eligible", columns["time_start"]),
            "time_eligible": columns["time_start"],
            **columns,
        }
        self.sql(
            f"set sql_mode=''; insert into demo_job_table ({', '.join(values)}) "
            f"select {', '.join(map(str, values.values()))} from seq_1_to_{count}"
        )
        self.rows += count + SPARE_ROWS
        return first

    def add_event(self, start: int, end: int, node: str = "", state: int = 0, **gpus: int) -> None:
        """Without a node it is the cluster's size, and with one an outage."""
        nodes = "" if node else ",".join(gpus)
        self.sql(
            "set sql_mode=''; insert into demo_event_table "
            "(time_start, time_end, node_name, cluster_nodes, state, tres) "
            f"values ({start}, {end}, '{node}', '{nodes}', {state}, '{self.tres(**gpus)}')"
        )

    def forget_events(self) -> None:
        self.sql("delete from demo_event_table")
