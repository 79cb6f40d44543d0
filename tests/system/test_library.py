"""One client that stays open while the cluster changes."""

import csv
import re
import subprocess

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from .product import BUILD, environment, gpustat, table


class Client:
    def __init__(self, cluster):
        self.answers = []
        self.process = subprocess.Popen(
            [BUILD / "tests/ask_again"],
            env=environment(cluster),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def read(self):
        lines = []
        for line in self.process.stdout:
            if line == ".\n":
                break
            lines.append(line)
        return list(csv.DictReader(lines))

    def ask(self, question):
        print(question, file=self.process.stdin, flush=True)
        self.answers.append(self.read())
        return self.answers[-1]

    def close(self):
        """Every report must read the same once Slurm's replies are gone."""
        self.process.stdin.close()
        assert [self.read() for _ in self.answers] == self.answers
        assert self.process.wait(60) == 0


def test_each_run_reads_afresh(sandbox):
    settings = {**Accounting(sandbox).settings(), "AccountingStorageEnforce": "limits"}
    east = Cluster(sandbox, [Node("e")], settings=settings, name="east")
    Cluster(sandbox, [Node("w", "gpu:t4:2")], settings=settings, name="west")
    east.run("sacctmgr -i add account lab")
    east.run("sacctmgr -i add user daemon account=lab GrpTRES=gres/gpu=2")
    wait_until(lambda: "gres/gpu=2" in east.run("scontrol show assoc_mgr").stdout, "the limit")
    client = Client(east)
    fit = "fit user=daemon mem=1G"

    assert table(client.ask(fit), "type", "verdict") == {"a100": "now"}
    job = east.allocate("--gres=gpu:2", "daemon")
    (row,) = client.ask(fit)
    assert row["verdict"] == "later" and "gres/gpu=2, with 2 in use" in row["why_not"]

    assert table(client.ask("nodes clusters=west"), "node", "type") == {"w": "t4"}
    assert table(client.ask("nodes"), "node", "used") == {"e": "2"}
    client.ask(f"allocation job={job}")
    other = east.allocate("--gres=gpu:1", "root")
    assert table(client.ask("jobs"), "job", "gpus") == {job: "2", other: "1"}
    client.close()


@pytest.mark.parametrize("number, name", enumerate(["table", "json", "csv", "prometheus", "html"]))
def test_a_report_comes_whole_from_the_worker(scene, number, name):
    def timeless(text):
        return re.sub(r"\d", "0", text) if name != "csv" else re.sub(r"\d{4,}", "0", text)

    for view in ("summary", "nodes", "users", "queue", "status"):
        wanted = gpustat(scene, f"{view} --format {name}", status=(0, 2))
        asked = "status format=html" if (view, name) == ("status", "html") else view
        found = scene.run([BUILD / "tests/ask_again", str(number)], input=asked, check=False)
        assert found.returncode == wanted.returncode
        assert timeless(found.stdout) == timeless(f"{wanted.stdout}.\n" * 2)


def test_a_page_from_a_question_that_names_no_format(scene):
    page = scene.run([BUILD / "tests/ask_again", "4"], input="status").stdout
    assert "FREE FOR ANYONE" in page and "<h2>Nodes" in page
