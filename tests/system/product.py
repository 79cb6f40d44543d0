"""Running the built program, and what several test files ask of it."""

import calendar
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from ..cluster import wait_until
from ..cluster.processes import as_user, listening_at, program

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
BUILD = Path(os.environ.get("GPUSTAT_BUILD", ROOT / "build"))
ASAN = os.environ.get("GPUSTAT_ASAN")
STATES = ("used", "available", "down", "reserved", "stranded")
# A sanitizer's finding must not pass for one of the program's own exit statuses.
ENV = {
    "SLURM_CONF": "/nonexistent",
    "PATH": os.defpath,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99",
    "LSAN_OPTIONS": "exitcode=99:print_suppressions=0",
}
paths = {}


def copy_to(folder):
    paths["cli"] = shutil.copy(BUILD / "slurm-gpustat", folder)
    paths["plugin"] = shutil.copy(BUILD / "spank_gpustat.so", folder)
    ENV["LSAN_OPTIONS"] += f":suppressions={shutil.copy(ROOT / 'tests/system/lsan.supp', folder)}"


def environment(cluster=None, env=None):
    merged = {**ENV, **(cluster.env if cluster else {}), **(env or {})}
    return {key: value for key, value in merged.items() if value is not None}


def command(arguments):
    return [paths["cli"], *(shlex.split(arguments) if isinstance(arguments, str) else arguments)]


def without_slurm_conf(*words):
    """The command, run where the folders that hold the machine's own slurm.conf are empty."""
    hide = "for d in /etc/slurm /run/slurm; do [ ! -d $d ] || mount -t tmpfs none $d; done"
    return ["unshare", "--mount", "sh", "-c", f'{hide}; exec "$@"', "sh", *words]


def gpustat(cluster, arguments="", user=None, status=0, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60, **options}
    done = subprocess.run(
        command(arguments),
        env=environment(cluster, env),
        encoding="utf-8",
        **as_user(user),
        **options,
    )
    assert done.returncode in (status if isinstance(status, tuple) else (status,)), done.stderr
    return done


def start(cluster, arguments, env=None, **options):
    return subprocess.Popen(
        command(arguments), env=environment(cluster, env), encoding="utf-8", **options
    )


def report(cluster, arguments="", **options):
    return json.loads(gpustat(cluster, f"{arguments} --json", **options).stdout)


def rows(cluster, arguments="", **options):
    return report(cluster, arguments, **options)["rows"]


def table(found, keys, values):
    """{key or keys: value or values} for rows; each argument is a string of column names."""

    def pick(row, names):
        return row[names] if " " not in names else tuple(row[name] for name in names.split())

    result = {pick(row, keys): pick(row, values) for row in found}
    assert len(result) == len(found)
    return result


def assert_same_rows(read_both):
    """A forecast counts from the second of its question, and its words round that.

    Now and then it steps between two seconds, so figures that differ are read again.
    """
    forecast = ("wait_p50_s", "wait_p90_s", "finish_p50_s", "finish_p90_s")

    def rest(found):
        text = json.dumps([{key: row[key] for key in row if key not in forecast} for row in found])
        return re.sub(r"(in|about) \d[\d.]* (min|h|days)( \d+)?", "in a while", text)

    def times(found):
        return [row.get(key) for row in found for key in forecast]

    for _ in range(3):
        first, second = read_both()
        assert first and rest(first) == rest(second)
        if times(first) == pytest.approx(times(second), rel=0.05, abs=60):
            return
    pytest.fail(f"the forecasts differ: {times(first)} and {times(second)}")


def refusal(cluster, arguments, status=1, **options):
    """The one line that a failure prints."""
    done = gpustat(cluster, arguments, status=status, **options)
    assert not done.stdout
    assert done.stderr.startswith("slurm-gpustat: ") and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def check_metrics(text):
    done = subprocess.run(
        [program("promtool"), "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    assert len(dict(samples)) == len(samples) > 2
    assert all(name.startswith("slurm_gpustat_") for name, _ in samples)
    return {name: float(value) for name, value in samples}


def seconds(iso):
    return calendar.timegm(time.strptime(iso, "%Y-%m-%dT%H:%M:%SZ"))


def iso(when):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when))


def edited_snapshot(path, **node_columns):
    """The stored snapshot, with the first nodes' values in some columns replaced."""
    data = json.loads((FIXTURES / "snapshot-1.json").read_text())
    nodes = data["clusters"][0]["nodes"]
    for key, values in node_columns.items():
        column = nodes[key]
        if isinstance(column, dict):
            runs = [(run + "*1").split("*") for run in column["runs"].split(",")]
            column = [column["values"][int(run[0])] for run in runs for _ in range(int(run[1]))]
        nodes[key] = [*values, *column[len(values) :]]
    path.write_text(json.dumps(data))
    return path


class Terminal:
    """A shell in a tmux of its own."""

    def __init__(self, sandbox, cluster=None, width=120, height=40):
        self.tmux = [program("tmux"), "-u", "-f", os.devnull, "-S", str(sandbox.path / "tmux")]
        sandbox.start("tmux", [*self.tmux, "-D"], environment(cluster))
        sandbox.wait_for("tmux", lambda: listening_at(sandbox.path / "tmux"))
        self.run(
            "new-session",
            "-d",
            "-x",
            str(width),
            "-y",
            str(height),
            "env PS1='ready> ' bash --norc",
        )
        self.wait_for("ready>")

    def run(self, *words):
        return subprocess.check_output([*self.tmux, *words], encoding="utf-8", env=ENV)

    def type(self, arguments):
        self.run("send-keys", f"clear; {paths['cli']} {arguments}; echo status=$?", "Enter")

    def screen(self, *options):
        return self.run("capture-pane", "-p", *options)

    def wait_for(self, text):
        wait_until(lambda: text in re.sub(" +", " ", self.screen()), f"'{text}' on the screen")
        return self.screen()
