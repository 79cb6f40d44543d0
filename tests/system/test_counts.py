"""The counts against the scheduler, on the awkward cluster and on random ones."""

import pytest

from ..cluster import awkward
from ..cluster.accounting import Accounting
from . import oracle
from .product import STATES, report, rows, table


@pytest.mark.parametrize("tracked", [False, True])
def test_awkward_cluster(sandbox, tracked):
    settings = Accounting(sandbox).settings() if tracked else {}
    cluster = awkward.start(sandbox, settings)
    totals = report(cluster)["totals"]
    assert [sum(row[key] for row in totals) for key in ("total", *STATES)] == [57, 25, 13, 6, 4, 9]
    summary = table(
        rows(cluster), "partition type", "used available unavailable nodes max_per_node"
    )
    assert summary["gpu", "a100"] == (11, 2, 19, 8, 1)
    assert summary["preempt", "a100"] == (6, 1, 5, 3, 1)
    oracle.check(cluster, "preempt")
    why = table(oracle.check(cluster), "node type", "reason")
    assert why["nocpu", "a100"] == "no free CPU"
    assert why["nomem", "a100"] == "no free memory"
    assert why["draining", "a100"] == "draining: fan replacement"
    assert why["booked", "a100"].startswith("reservation course until 20")
    assert why["busy", "a100"] is None


@pytest.mark.parametrize("seed", range(8))
def test_random_cluster(sandbox, seed):
    cluster, _ = oracle.random_cluster(sandbox, seed)
    oracle.check(cluster, "gpu")
    oracle.check(cluster, "other")
    oracle.check(cluster, "gpu", "-c3 --mem=6G", "--min-cpus 3 --min-mem 6G")
