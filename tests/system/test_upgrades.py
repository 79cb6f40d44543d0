"""What a site has while it upgrades Slurm, and a site without a slurm.conf on every machine.

LATER_SLURM_ROOTS lists the folders of later releases, with colons between.
"""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from ..cluster import Cluster, Node
from ..cluster.processes import search_path
from ..cluster.slurm import release, version
from . import oracle
from .product import gpustat, paths, report, rows, table
from .sampled import Site, at, means
from .test_forecast import HOUR, WAITS, start
from .test_plugin import STACK, start_cluster

OWN_PATH = search_path()
LATER_ROOTS = [root for root in os.environ.get("LATER_SLURM_ROOTS", "").split(":") if root]


@pytest.fixture(params=LATER_ROOTS or [None])
def later(request, monkeypatch):
    """The daemons and Slurm's commands are of that release. The product stays as it was built."""
    if not request.param:
        pytest.skip("LATER_SLURM_ROOTS names no later Slurm")

    own = release()
    monkeypatch.setenv("SLURM_ROOT", request.param)
    version.cache_clear()
    assert release() > own
    yield
    version.cache_clear()


def test_a_client_behind_its_controller_and_slurmdbd(later, sandbox):
    cluster = start(sandbox)
    assert table(rows(cluster), "type", "used available") == {"a100": (4, 0), "l40s": (0, 4)}
    assert table(rows(cluster, "users"), "user", "gpus") == {"daemon": 4}
    assert table(oracle.fit(cluster, "-G3 -t 60", "games"), "type", "verdict") == {
        "a100": "later",
        "l40s": "now",
    }
    assert {row["verdict"] for row in oracle.fit(cluster, "-G3 -t 60", "man")} == {"never"}

    waits = report(cluster, WAITS, user="bin", status=3)
    assert waits["rows"][0]["wait_p50_s"] == pytest.approx(HOUR, rel=0.15)
    job = cluster.submit("--gres=gpu:a100:4 -t 60", "bin")
    assert [row["job"] for row in rows(cluster, "why", user="bin")] == [job]

    hours = table(rows(cluster, "usage --since 7d --by user"), "user", "gpu_hours")
    assert (round(hours["daemon"]), hours["bin"]) == (60, 300)


def test_a_sampler_behind_them(later, sandbox):
    site = Site(sandbox, [Node("a")])
    site.clear()
    job = site.cluster.allocate("--gres=gpu:4")
    site.show("a", [at(40)] * 4)
    assert site.sample(times=3) == {job: (3, 40)}
    assert means(site.finish(job)) == {"a": [40] * 4}


def test_a_plugin_in_an_srun_behind_them(later, sandbox):
    cluster = start_cluster(sandbox, "timeout=30")
    own_srun = ["env", f"PATH={OWN_PATH}", "srun", "--gpu-report", "-G1", "/bin/echo", "ran"]
    done = cluster.run(own_srun)
    assert done.stdout == "ran\n" and "v100" in done.stderr

    assert_costs_no_job(cluster)


def assert_costs_no_job(cluster):
    done = cluster.run("srun -G1 echo ran")
    assert done.stdout == "ran\n"
    assert re.search(r"spank_gpustat.so.*(incompatible|version)", done.stderr, re.I), done.stderr
    cluster.wait_for_job(cluster.submit("-G1"))
    assert cluster.allocate("-G1")


def test_a_plugin_that_was_built_for_another_release(sandbox):
    """It is ours, with the release that it tells Slurm set back by a year."""
    plugin = sandbox.path / "spank_gpustat.so"
    symbols = subprocess.check_output(["nm", "-D", paths["plugin"]], text=True)
    offset = int(re.search(r"^(\w+) R plugin_version$", symbols, re.M)[1], 16)
    data = bytearray(Path(paths["plugin"]).read_bytes())
    (number,) = struct.unpack_from("I", data, offset)
    assert (number >> 16, number >> 8 & 0xFF) == release()
    struct.pack_into("I", data, offset, number - (1 << 16))
    plugin.write_bytes(data)

    cluster = start_cluster(sandbox)
    (cluster.path / STACK).write_text(f"optional {plugin}\n")
    assert_costs_no_job(cluster)


def test_a_configless_cluster(sandbox):
    """Its commands read the copy that slurmd fetches, as on a login node."""
    node = Node("a", slurmd=False)
    cluster = Cluster(sandbox, [node], settings={"SlurmctldParameters": "enable_configless"})
    (cluster.path / "spool-a").mkdir()

    # Until it has a slurm.conf, slurmd knows only munge's usual socket.
    script = f"""mount -t tmpfs none /run && mkdir /run/munge /run/slurm &&
        ln -s {sandbox.munge()} /run/munge/munge.socket.2 &&
        exec slurmd -D -N a --conf-server 127.0.0.1:{cluster.port}"""
    env = {**cluster.env, "SLURM_CONF": "/nonexistent"}
    sandbox.start("demo-a", ["unshare", "--mount", "sh", "-c", script], env)
    node.slurmd = True
    cluster.wait_for_nodes()

    cluster.env["SLURM_CONF"] = str(cluster.path / "spool-a/conf-cache/slurm.conf")
    cluster.allocate("--gres=gpu:1")
    assert table(oracle.check(cluster), "node", "used available") == {"a": (1, 3)}
    assert [row["verdict"] for row in oracle.fit(cluster, "-G3")] == ["now"]
    assert not gpustat(cluster, "status").stderr
