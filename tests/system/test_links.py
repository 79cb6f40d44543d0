"""Root's cron job, writing where other users can plant things."""

import fcntl
import os
import subprocess

import pytest

from ..cluster import Cluster, Node
from ..cluster.processes import as_user
from .product import FIXTURES, gpustat, refusal, start

FROM = f"--from {FIXTURES}/snapshot-1.json"
WRITERS = ["--output", "snapshot --output", "record --log"]


@pytest.fixture(scope="module")
def cluster(module_sandbox):
    return Cluster(module_sandbox, [Node("a")], settings={"PrivateData": "jobs"})


@pytest.fixture
def public(sandbox):
    """Not sticky, so that the kernel's own protection of links does not apply."""
    (sandbox.path / "public").mkdir()
    (sandbox.path / "public").chmod(0o777)
    (sandbox.path / "vault").mkdir(0o700)
    (sandbox.path / "vault/victim").touch()
    return sandbox.path / "public"


def plant(folder, script):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, **as_user("daemon"))


def vault(public):
    return {path.name: path.read_text() for path in (public.parent / "vault").iterdir()}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "script, path",
    [
        ("ln -s ../vault/victim out", "out"),
        ("ln -s ../vault/new out", "out"),
        ("ln -s ../vault folder", "folder/victim"),
        ("ln -s ../vault/victim out", "roots"),
        ("ln -s /dev/stdout out", "out"),
        ("mkfifo out", "out"),
    ],
)
def test_what_another_user_planted_is_refused(cluster, public, writer, script, path):
    (public / "roots").symlink_to("out")
    plant(public, script)
    assert "another user" in refusal(cluster, f"{writer} {public}/{path}")
    assert vault(public) == {"victim": ""}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("user", [None, "daemon"])
def test_roots_links_and_ones_own_are_followed(cluster, public, writer, user):
    (public / "here").symlink_to(public)
    (public / "out").symlink_to("here/real")
    os.lchown(public / "out", 1 if user else 0, 0)
    gpustat(cluster, f"{writer} {public}/here/out", user)
    assert "demo" in (public / "real").read_text() and (public / "out").is_symlink()


def test_private_data_does_not_go_into_another_users_file(cluster, public):
    plant(public, "touch s report log; chmod 600 s report log")
    gpustat(cluster, f"snapshot --with-jobs --output {public}/s")
    gpustat(cluster, f"users --output {public}/report")
    for name in ("s", "report"):
        status = (public / name).stat()
        assert (status.st_uid, status.st_mode & 0o777) == (0, 0o600)

    os.link(public.parent / "vault/victim", public / "second")
    for name in ("log", "second"):
        assert "another user" in refusal(cluster, f"record --log {public}/{name}")
        assert (public / name).read_text() == ""


def test_a_link_swapped_in_during_the_write(public):
    swap = (
        "while :; do mkdir d; mv -T d real; mv -T real d; rm -rf d; mv -T link d; mv d link; done"
    )
    plant(public, "ln -s ../vault link")
    swapper = subprocess.Popen(
        ["sh", "-c", swap], cwd=public, stderr=subprocess.DEVNULL, **as_user("daemon")
    )
    try:
        arguments = f"{FROM} --output {public}/d/victim"
        done = [gpustat(None, arguments, status=(0, 1)) for _ in range(150)]
    finally:
        swapper.kill()
        swapper.wait()
    assert vault(public) == {"victim": ""}
    assert any("another user" in run.stderr for run in done)


def test_drafts_of_killed_runs_are_swept(tmp_path):
    names = [".slurm-gpustat.12.345", ".slurm-gpustat.13.678", ".slurm-gpustat.conf"]
    for name in names:
        (tmp_path / name).write_text("half")
    with open(tmp_path / names[1]) as in_use:
        fcntl.flock(in_use, fcntl.LOCK_EX)
        gpustat(None, f"{FROM} --output {tmp_path}/out")
    assert sorted(os.listdir(tmp_path)) == [*names[1:], "out"]


@pytest.mark.parametrize("output", ["", "--output /dev/stdout", "-i 0.01"])
def test_silence_when_the_reader_has_gone(output):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(None, f"jobs {FROM} {output}", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", -13)
