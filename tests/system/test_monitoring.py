"""The alert rules under promtool, and the dashboard's queries on a real Prometheus."""

import functools
import http.server
import json
import re
import subprocess
import threading
import urllib.parse
import urllib.request

import pytest

from ..cluster import wait_until
from ..cluster.processes import listening, program
from .product import FIXTURES, ROOT, gpustat

ALERTS = ROOT / "cmake/install/prometheus-alerts.yml"
DASHBOARD = json.loads((ROOT / "cmake/install/grafana-dashboard.json").read_text())


def test_alert_rules():
    done = subprocess.run(
        [program("promtool"), "test", "rules", ROOT / "tests/system/alerts_test.yml"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "SUCCESS" in done.stdout, done.stdout + done.stderr


@pytest.fixture(scope="module")
def prometheus(module_sandbox):
    """Asks a Prometheus that scrapes the status of the stored snapshot."""
    folder, port = module_sandbox.path, module_sandbox.port()
    gpustat(
        None,
        f"status --from {FIXTURES}/snapshot-1.json --output {folder}/status.txt "
        f"--format prometheus --sample-dir {folder}/never-sampled",
    )
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), files)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    target = {
        "job_name": "node",
        "metrics_path": "/status.txt",
        "static_configs": [{"targets": [f"127.0.0.1:{server.server_port}"]}],
    }
    settings = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [target],
    }
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    module_sandbox.start(
        "prometheus",
        [
            "prometheus",
            f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address=127.0.0.1:{port}",
        ],
    )
    module_sandbox.wait_for(
        "prometheus",
        lambda: listening(port) and "ready to receive" in module_sandbox.log("prometheus"),
    )

    def ask(query):
        address = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as reply:
            return json.load(reply)["data"]["result"]

    wait_until(lambda: ask("up == 1"), "the first scrape")
    yield ask
    server.shutdown()


def test_every_query_of_the_dashboard_has_an_answer(prometheus):
    _, cluster = DASHBOARD["templating"]["list"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", cluster["query"]).groups()
    (name,) = {series["metric"][label] for series in prometheus(metric)}

    answers = {
        (panel["title"], target["legendFormat"]): prometheus(
            target["expr"].replace("$cluster", name)
        )
        for panel in DASHBOARD["panels"]
        for target in panel["targets"]
    }
    assert len(answers) == 14 and all(answers.values())

    totals = json.loads(gpustat(None, f"--from {FIXTURES}/snapshot-1.json --json").stdout)["totals"]
    for state in ("used", "available", "stranded", "reserved", "down"):
        assert int(answers["GPUs by state", state][0]["value"][1]) == sum(
            row[state] for row in totals
        )


def test_the_rules_name_series_that_exist(prometheus):
    selectors = set(
        re.findall(r"slurm_gpustat_\w+\{.*?\}", ALERTS.read_text().replace('type="any",', ""))
    )
    assert len(selectors) == 7 and [name for name in selectors if not prometheus(name)] == []
