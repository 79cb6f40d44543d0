"""Allocations fail one after another, in the command, the library and the plugin."""

import os
import re
import shutil
import subprocess

import pytest

from .gpus import alive
from .product import BUILD, FIXTURES, environment
from .test_plugin import STACK, start_cluster

SNAPSHOT = f"from={FIXTURES}/snapshot-1-limits.json"
# What was abandoned is not given back.
LEAKS = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"}


def starving(folder, growth=1.15, prefix=""):
    """Environments for ever later failures, until a run ends before its failure is due."""
    mark, at = folder / "starved", 1
    while True:
        yield {**LEAKS, "GPUSTAT_STARVE_AT": f"{prefix}{at}", "GPUSTAT_STARVED": str(mark)}
        if not mark.exists():
            break
        mark.unlink()
        at = max(at + 1, int(at * growth))
    assert at > 5


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


@pytest.mark.parametrize(
    "question",
    [
        f"status {SNAPSHOT}",
        f"fit user=root {SNAPSHOT}",
        f"usage from-sacct={FIXTURES}/sacct.txt",
        f"history since=2020-01-01 until=2027-01-01 log={FIXTURES}/history-1.jsonl",
    ],
)
def test_the_library_fails_one_call_and_goes_on(tmp_path, question):
    def answer(process):
        print(question, file=process.stdin, flush=True)
        return "".join(iter(lambda: process.stdout.readline() or ".\n", ".\n"))

    def start(env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        program = BUILD / "tests/starved_library"
        return subprocess.Popen([program], env=environment(None, env), text=True, **pipes)

    with start({}) as fed:
        wanted, usual = answer(fed), descriptors(fed)
        fed.communicate()
    assert wanted and fed.returncode == 0

    answers = []
    for env in starving(tmp_path):
        with start(env) as process:
            answer(process)
            has_starved = (tmp_path / "starved").exists()
            assert descriptors(process) == usual
            if has_starved:
                answers.append(answer(process))
            _, errors = process.communicate()
        assert (process.returncode, errors) in ((1, "out of memory\n"), (0, ""))
        assert process.returncode or not has_starved

    # A client that could not be opened has no answers.
    assert re.fullmatch("-+[+]+", "".join("+" if text == wanted else "-" for text in answers))


@pytest.mark.parametrize("prefix", ["", "+"])
@pytest.mark.parametrize("view", ["status --format html", "why", "live --ssh {ssh}"])
def test_the_command_says_so_and_leaves_no_child(scene, tmp_path, view, prefix):
    ssh = tmp_path / "ssh"
    ssh.write_text(f"#!/bin/sh\necho $$ >>{ssh}.pids\necho slow\nexec sleep 0.1\n")
    ssh.chmod(0o755)
    pids = tmp_path / "ssh.pids"
    pids.touch()

    words = [BUILD / "tests/starved_command", *view.format(ssh=ssh).split()]
    for env in starving(tmp_path, 1.3, prefix):
        done = subprocess.run(words, env=environment(scene, env), capture_output=True, text=True)
        assert not any(alive(pid) for pid in pids.read_text().split())
        if (tmp_path / "starved").exists():
            assert (done.returncode, done.stdout) == (1, "")
            assert done.stderr == "slurm-gpustat: out of memory\n"


def test_the_plugin_costs_no_job(sandbox, tmp_path):
    cluster = start_cluster(sandbox)
    plugin = shutil.copy(BUILD / "tests/libstarved_plugin.so", sandbox.path)
    (cluster.path / STACK).write_text(f"optional {plugin} timeout=30\n")

    said = ""
    for env in starving(tmp_path, 1.6, "+"):
        done = cluster.run("srun --gpu-report --gres=gpu:1 echo ran", env=env)
        assert done.stdout == "ran\n"
        said += done.stderr
    assert "PARTITION" in said
