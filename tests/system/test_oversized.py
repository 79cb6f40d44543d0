"""Input beyond the stated limits is refused, by name and under a cap on memory."""

import resource
import subprocess

import pytest

from .product import ASAN, refusal


def cap_memory():
    # A sanitizer reserves terabytes of address space.
    if not ASAN:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def test_a_snapshot_of_countless_objects(tmp_path):
    (tmp_path / "s").write_text('{"slurm_gpustat_snapshot":1,"x":[' + "{}," * 20000000 + "{}]}")
    assert "limit of" in refusal(None, f"--from {tmp_path}/s", preexec_fn=cap_memory)


def test_a_short_hostfile_of_long_names(tmp_path):
    (tmp_path / "h").write_text("a" * 1000 + "[1-499999]\n")
    message = refusal(None, f"live --ssh false --hostfile {tmp_path}/h", preexec_fn=cap_memory)
    assert "limit of 32 MiB" in message


@pytest.mark.parametrize(
    "reader",
    ["waste --from-sacct -", "history --log -", "--from -", "live --ssh false --hostfile -"],
)
def test_a_line_without_end(reader):
    with open("/dev/zero") as zeros:
        endless = subprocess.Popen(["tr", "\\0", "x"], stdin=zeros, stdout=subprocess.PIPE)
    try:
        assert "MiB" in refusal(None, reader, stdin=endless.stdout, preexec_fn=cap_memory)
    finally:
        endless.kill()
        endless.communicate()


def test_lines_without_end_that_are_no_rows():
    script = "echo 'JobID|User|ElapsedRaw|AllocTRES|AdminComment'; exec yes"
    endless = subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE)
    try:
        assert "none of the" in refusal(None, "waste --from-sacct -", stdin=endless.stdout)
    finally:
        endless.kill()
        endless.communicate()
