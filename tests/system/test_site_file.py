"""gpustat.conf, as the command meets it. Its syntax is in tests/unit/settings_test.c."""

import json
import subprocess
from pathlib import Path

import pytest

from .product import (
    BUILD,
    FIXTURES,
    ROOT,
    edited_snapshot,
    environment,
    gpustat,
    paths,
    refusal,
    report,
    rows,
    table,
)

FROM = f"--from {FIXTURES}/snapshot-1.json"


@pytest.fixture
def site(tmp_path):
    """Writes the file beside a slurm.conf, and gives the environment that leads to it."""

    def write(text, **options):
        (tmp_path / "gpustat.conf").write_text(text, **options)
        return {"SLURM_CONF": str(tmp_path / "slurm.conf")}

    return write


def available(arguments="", env=None):
    return sum(row["available"] for row in report(None, f"{FROM} {arguments}", env=env)["totals"])


def test_a_flag_beats_the_file(site):
    env = site("MinCPUs=16\nMinMem=62G\n")
    assert available(env=env) == available("--min-cpus 16 --min-mem 62G") < available()
    assert available("--min-cpus 1", env) == available("--min-mem 62G") > available(env=env)


def test_a_view_passes_over_what_it_does_not_take(site):
    env = site("MinCPUs=16 Fanout=2 Timeout=5 MaxAge=9")
    for view in ("users", "fit"):
        assert rows(None, f"{view} {FROM}", env=env, status=(0, 3)) == rows(
            None, f"{view} {FROM}", status=(0, 3)
        )
    assert rows(None, f"waste --from-sacct {FIXTURES}/sacct.txt", env=env)


def test_the_variable_names_another_file(site, tmp_path):
    env = site("MinCPUs=99")
    (tmp_path / "other").write_text("MinCPUs=16")
    assert available(env=env) == 0
    assert available(env={**env, "SLURM_GPUSTAT_CONF": "/dev/null"}) == available()
    assert available(env={**env, "SLURM_GPUSTAT_CONF": f"{tmp_path}/other"}) == available(
        "--min-cpus 16"
    )
    assert "site file /gone: No such" in refusal(None, FROM, env={"SLURM_GPUSTAT_CONF": "/gone"})


@pytest.mark.parametrize("copy", ["/run/slurm/conf", "/var/spool/slurmd/conf-cache"])
def test_on_a_configless_cluster_it_is_in_the_usual_folder(sandbox, copy):
    usual = Path((BUILD / "slurm-conf-path").read_text().strip()).parent
    if not usual.is_dir():
        pytest.skip(f"this Slurm has no {usual}")
    script = f"""mount -t tmpfs none {usual} && echo MinCPUs=99 >{usual}/gpustat.conf &&
        {paths['cli']} {FROM} -h -o available"""
    printed = subprocess.check_output(
        ["unshare", "--mount", "sh", "-c", script],
        env=environment(env={"SLURM_CONF": f"{copy}/slurm.conf"}),
    )
    assert set(printed.split()) == {b"0"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_after_an_editor(site, encoding):
    assert available(env=site("mincpus = 99 \n\n", encoding=encoding, newline="\r\n")) == 0


def test_a_wrong_line_stops_the_command_but_not_its_help(site, tmp_path):
    env = site("# ours\nMinCPUs=4\nMinMem=\x1b[2Jlots\n")
    message = refusal(None, FROM, env=env)
    assert f"{tmp_path}/gpustat.conf, line 3: bad MinMem '\\x1b[2Jlots'" in message
    assert gpustat(None, "--help", env=env).stdout


def test_limits(site):
    assert "limit of 1 MiB" in refusal(None, FROM, env=site("#" * (1 << 20) + "\n"))
    types = "".join(f"Type=t{number} Rate=1\n" for number in range(1001))
    assert "line 1001: more than 1000 types" in refusal(None, FROM, env=site(types))


def test_the_example_is_valid(site):
    lines = (ROOT / "cmake/install/gpustat.conf").read_text().splitlines()
    keys = [line[1:] for line in lines if line[:1] == "#" and line[1:2].isalpha()]
    assert len(keys) > 3
    assert available(env=site("\n".join(keys))) == available("--min-cpus 4 --min-mem 16G")


def test_a_sites_own_name_for_a_model(site, tmp_path):
    path = edited_snapshot(tmp_path / "s", gres=["gpu:big:4"], gres_used=[None])
    env = site("Type=BIG Model=A100 Memory=80G Rate=1.50")

    def totals(arguments, env):
        return table(report(None, f"--from {path} {arguments}", env=env)["totals"], "type", "total")

    assert totals("--by-model --type a100,big", None) == {"a100": 28, "big": 4}
    assert totals("--by-model --type a100", env) == {"a100": 32}
    assert totals("--type big", env) == {"big": 4}

    sample = json.loads((FIXTURES / "history-1.jsonl").read_text().splitlines()[0])
    sample["partitions"] = [["gpu", name, False, 1, 1, 2] for name in ("a100", "big")]
    (tmp_path / "log").write_text(json.dumps(sample))
    found = rows(None, f"history --log {tmp_path}/log --by-model", env=env)
    assert table(found, "type", "max_total") == {"a100": 4}


def test_files_that_the_site_names(scene, tmp_path):
    cache, other, log = (tmp_path / name for name in ("cache", "other", "log"))
    (tmp_path / "site").write_text(f"Cache={cache} MaxAge=600\nHistoryLog={log}\n")
    env = {"SLURM_GPUSTAT_CONF": str(tmp_path / "site")}

    def uses_cache(arguments="", **more):
        return "age_seconds" in report(scene, arguments, env={**env, **more})

    assert not uses_cache()
    gpustat(scene, f"snapshot --output {cache}", env=env)
    assert uses_cache() and not uses_cache("--max-age 0")
    assert not uses_cache(SLURM_GPUSTAT_CACHE=str(other))

    gpustat(scene, "record", env=env)
    gpustat(scene, f"record --log {other}", env=env)
    assert [len(path.read_text().splitlines()) for path in (log, other)] == [1, 1]
    assert {row["samples"] for row in rows(None, "history", env=env)} == {1}
    assert "is being read" in refusal(None, f"history --output {log}", 2, env=env)
