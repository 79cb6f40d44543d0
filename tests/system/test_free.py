"""free, quota and the windows, on a busy cluster whose answers are known."""

import json
import stat

import pytest

from ..cluster import Cluster, Node, busy
from ..cluster.slurm import release
from . import busy_scene
from .busy_scene import answer, minutes_in, submitted
from .product import assert_same_rows, edited_snapshot, gpustat, report, rows, table

DAY = 86400


@pytest.fixture(scope="module")
def cluster(module_sandbox):
    return busy_scene.start(module_sandbox)


def steps(found):
    """GPUs, the most on a node, and minutes to the nearest twenty."""
    return [
        (row["gpus"], row["max_per_node"], round(row["max_time_s"] / 1200) * 20)
        for row in found
        if row["qos"] == "normal"
    ]


def test_windows_cover_partly_used_nodes(cluster):
    found = rows(cluster, "nodes -w a1,a3,l2")
    assert table(found, "node", "available planned") == {"a1": (1, 1), "a3": (2, 2), "l2": (3, 0)}
    until = table(found, "node", "available_until")
    assert [minutes_in(cluster, until[node]) for node in ("a1", "a3")] == [300, 200]
    assert until["l2"] is None
    assert rows(cluster, "-p gpu --type a100")[0]["planned"] == 3


def test_rows_are_steps(cluster):
    found = answer(cluster, "free -p gpu --type a100")
    assert steps(found) == [(1, 1, 300), (3, 2, 200)]
    assert "a job planned for" in found[0]["limited_by"]
    assert (found[0]["account"], found[0]["preemptible"]) == ("nlp", False)

    (row,) = answer(cluster, "free -p gpu --type l40s")
    assert (row["gpus"], row["max_time_s"], row["gpu_mem_mib"]) == (3, 3 * DAY, 48 * 1024)
    assert row["options"] == "-p gpu --gres=gpu:l40s:1 -N 1 -t 3-00:00:00"


def test_options_leave_time_to_paste_them(cluster):
    row = answer(cluster, "free -p gpu --type a100")[0]
    hours, minutes, _ = map(int, row["options"].split()[-1].split(":"))
    assert row["max_time_s"] - (hours * 60 + minutes) * 60 == 300
    with submitted(cluster, row["options"]) as (job,):
        assert cluster.jobs(f"-j {job} -t running")


def test_a_time_gives_one_row_each(cluster):
    found = table(answer(cluster, "free -t 250"), "partition type", "gpus")
    assert found[("gpu", "a100")] == 1 and ("short", "l40s") not in found
    assert {partition for partition, _ in found} == {"gpu", "nlp", "scavenge"}


def test_limits_bound_the_rows(cluster):
    (row,) = answer(cluster, "free -p vision -q normal", "bin")
    assert (row["gpus"], row["max_per_node"]) == (8, 4)
    with submitted(cluster, "-p vision --gres=gpu:3 -t 60", "--gres=gpu:l40s:3 -t 60", user="bin"):
        (row,) = answer(cluster, "free -p vision -q normal", "bin")
        assert (row["gpus"], row["max_per_node"]) == (2, 2)
        assert "you hold 6 of 8 GPUs (QOS normal)" in row["limited_by"]

    (row,) = answer(cluster, "free -p vision -q debug", "bin")
    assert (row["gpus"], row["max_per_node"], row["max_time_s"]) == (2, 2, 1800)


def test_a_plan_counts_while_the_name_of_a_limit_lingers(cluster):
    """bin's waiting job is over its limit while these run, and keeps Slurm's word for it."""
    with submitted(cluster, "-p vision -N2 --gres=gpu:3 -t 60", user="bin"):
        assert answer(cluster, "why", "bin")[0]["cause"] == "limit"
        assert steps(answer(cluster, "free -p gpu --type a100"))[0] == (1, 1, 3 * 24 * 60)
    assert steps(answer(cluster, "free -p gpu --type a100"))[0] == (1, 1, 300)
    assert answer(cluster, "why", "bin")[0]["cause"] == "priority"


def test_an_account_at_its_limit(cluster):
    done = gpustat(cluster, "free", user="man", status=3)
    assert "account course holds 6 of 6 GPUs" in done.stdout and "quota" in done.stdout
    assert answer(cluster, "free -u man", None) == []

    found = answer(cluster, "free", "mail")
    assert found and all(row["options"].count("-A nlp") == 1 for row in found)
    assert answer(cluster, "free", "mail", env={"SBATCH_ACCOUNT": "course"}) == []


def test_the_table_ends_with_a_command(cluster):
    lines = gpustat(cluster, "free", user="games", env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[-2].startswith("To start a shell with 1 GPU, 1 CPU (-c) and ")
    assert lines[-1] == "  srun -p nlp --gres=gpu:v100:1 -N 1 -t 04:00:00 --pty bash"


def test_quota(cluster):
    found = rows(cluster, "quota", user="man")
    assert table(found, "scope name limit_name resource", "limit used left holders") == {
        ("account", "course", "GrpTRES", "gres/gpu"): (6, 6, 0, ["mail", "man"]),
        ("qos", "normal", "MaxTRESPerUser", "gres/gpu"): (8, 2, 6, ["man"]),
        ("partition", "scavenge", "MaxTRESPerUser", "gres/gpu"): (12, 0, 12, []),
        ("qos", "debug", "MaxTRES", "gres/gpu"): (2, None, 2, []),
        ("qos", "debug", "MaxJobsPerUser", "jobs"): (1, 0, 1, []),
        ("qos", "debug", "MaxWall", "time"): (30, None, 30, []),
    }
    (shared,) = [row for row in found if row["scope"] == "account"]
    assert (minutes_in(cluster, shared["next_free"]), shared["next_free_amount"]) == (200, 2)
    assert "MaxWall counts minutes." in gpustat(cluster, "quota", user="man").stdout
    assert "lp has no account" in gpustat(cluster, "quota", user="lp").stdout
    assert answer(cluster, "free", "lp") == []
    assert "no GPU job (" in gpustat(cluster, "free", user="lp", status=3).stdout


def test_a_fixed_number_of_calls_and_no_job_ids(cluster):
    first = int(cluster.submit("--hold"))
    # A job of this user waits, and its forecast needs the others' fair share.
    for view, calls in {"free": 6, "why": 7, "quota": 6}.items():
        before = cluster.calls()
        gpustat(cluster, view, user="news")
        assert cluster.calls() - before == calls
    second = int(cluster.submit("--hold"))
    cluster.run(f"scancel {first} {second}")
    assert second == first + 1


@pytest.mark.parametrize("view", ["free", "quota", "why -u news", "fit -G 2 -t 8h --no-ask"])
def test_a_snapshot_gives_the_same_rows(cluster, view):
    # The slurmdbd of 26.05 does not tell whether its jobs are private.
    path, share = cluster.path / "whole.json", "--share" if release() >= (26, 5) else ""

    def steady(found):
        moving = ("max_time_s", "options", "fix", "start_time", "why_not")
        return [{key: row[key] for key in row if key not in moving} for row in found]

    def read_both():
        gpustat(cluster, f"snapshot --with-jobs {share} --output {path}")
        return steady(answer(None, f"{view} --from {path}")), steady(answer(cluster, view))

    assert_same_rows(read_both)


def test_the_cache_serves_free_only_with_the_limits(cluster):
    path = cluster.path / "cache.json"
    for option, calls in (("--with-jobs", 0), ("", 6)):
        gpustat(cluster, f"snapshot {option} --output {path}")
        before = cluster.calls()
        found = answer(cluster, "free -p gpu --type a100", env={"SLURM_GPUSTAT_CACHE": str(path)})
        assert (cluster.calls() - before, steps(found)) == (calls, [(1, 1, 300), (3, 2, 200)])

    assert not any(f'"{user}"' in path.read_text() for user in busy.USERS)
    assert '"normal"' not in path.read_text()
    assert set(json.loads(path.read_text())["clusters"][0]["claims"]["job_id"]["values"]) == {0}
    found = report(None, f"free --from {path}", user="games")
    assert {row["starts_now"] for row in found["rows"]} == {None}
    assert "holds no limits" in found["warnings"][0]


@pytest.mark.parametrize(
    "old, new", [("GrpTRES gres/gpu 6", "GrpTRES gres/gpu"), ("GrpTRES gres/gpu 6", "x y -1")]
)
def test_damaged_limits_are_refused(cluster, old, new):
    path = cluster.path / "damaged.json"
    path.write_text(gpustat(cluster, "snapshot --with-jobs").stdout.replace(old, new))
    assert "damaged (policy" in gpustat(None, f"free --from {path}", status=1).stderr


def test_a_limit_of_a_later_release_leaves_all_in_doubt(cluster):
    path = cluster.path / "later.json"
    path.write_text(gpustat(cluster, "snapshot --with-jobs").stdout.replace("GrpTRES", "GrpNew"))
    assert {row["starts_now"] for row in answer(None, f"free --from {path}", "man")} == {None}


def test_private_jobs_hide_the_plan_until_root_lends_it(sandbox):
    cluster = busy_scene.start(sandbox, settings={"PrivateData": "jobs"})
    path = sandbox.path / "cache.json"
    question = "fit -p gpu -G a100:2 -t 60"

    found = report(cluster, question, user="games", status=3)
    assert (found["rows"][0]["starts_now"], found["rows"][0]["start_time"]) == (None, None)
    assert any("PrivateData" in warning for warning in found["warnings"])
    (row,) = answer(cluster, "free -p gpu --type a100")
    assert (row["starts_now"], row["max_time_s"]) == (None, None)
    assert answer(cluster, "free -p nlp")[0]["starts_now"]
    assert answer(cluster, "why", "bin")[0]["ahead_jobs"] is None
    gpustat(cluster, f"{question} --wait", user="games", status=3, timeout=20)

    gpustat(cluster, f"snapshot --output {path}")
    assert path.stat().st_mode & stat.S_IROTH
    lent = {"SLURM_GPUSTAT_CACHE": str(path)}
    assert answer(cluster, question, env=lent)[0]["starts_now"] is True
    assert answer(cluster, f"{question} -t 8h", env=lent)[0]["starts_now"] is False


def test_private_usage_makes_a_snapshot_with_limits_private(sandbox):
    cluster = busy.start(sandbox, settings={"PrivateData": "usage"})
    for option, mode in (("", 0o644), ("--with-jobs", 0o600)):
        gpustat(cluster, f"snapshot {option} --output {sandbox.path}/s", umask=0o022)
        assert stat.S_IMODE((sandbox.path / "s").stat().st_mode) == mode
    assert "more limits" in report(cluster, "quota", user="man")["warnings"][0]


def test_without_accounting_or_backfill(sandbox):
    cluster = Cluster(
        sandbox,
        [Node("a"), Node("b", "gpu:t4:2")],
        ["gpu Nodes=a Default=YES", "other Nodes=b"],
        {"SchedulerType": "sched/builtin", "DefMemPerCPU": ""},
    )
    cluster.allocate("--gres=gpu:1 --mem=1G -t 60")
    found = table(answer(cluster, "free"), "partition", "gpus max_time_s account options")
    assert found["gpu"] == (3, None, None, "-p gpu --gres=gpu:a100:1 -N 1 --mem=1G")
    assert "no limits: this cluster has no accounting" in gpustat(cluster, "quota").stdout

    cluster.submit("--gres=gpu:4 -t 60")
    assert [row["partition"] for row in answer(cluster, "free")] == ["other"]
    with submitted(cluster, "--gres=gpu:1 --mem=1G -t 1") as (job,):
        assert cluster.jobs(f"-j {job} -t pending")


def test_a_plan_that_slurm_has_yet_to_make(sandbox):
    cluster = Cluster(sandbox, [Node("a")], settings={"SchedulerParameters": "bf_interval=600"})
    cluster.allocate("--gres=gpu:1 -t 600")
    cluster.submit("--gres=gpu:4 -t 60")
    found = report(cluster, "free")
    (row,) = found["rows"]
    assert (row["starts_now"], found["warnings"]) == (True, [])
    assert 585 * 60 < row["max_time_s"] < 600 * 60


def test_defaults_for_each_gpu_bound_a_row(sandbox):
    cluster = Cluster(sandbox, [Node("a")], ["gpu Nodes=a Default=YES DefCpuPerGPU=6"])
    assert table(answer(cluster, "free"), "type", "gpus max_per_node") == {"a100": (2, 2)}


def test_gpu_memory(tmp_path):
    gres = ["gpu:a100:1"] * 3 + ["gpu:t4:1"] + [None] * 10
    features = ["a100-80g", "40gb", None, None]
    path = edited_snapshot(tmp_path / "s", gres=gres, features=features, gres_used=[None] * 14)

    def sizes(arguments):
        found = report(None, f"nodes --from {path} {arguments}")
        return sorted(row["gpu_mem_mib"] or 0 for row in found["rows"]), found["warnings"]

    assert sizes("") == ([0, 16384, 40960, 81920], [])
    assert sizes("--gpu-mem 40G") == ([0, 40960, 81920], [])
    found, (warning,) = sizes("--gpu-mem 41G")
    assert found == [81920] and "a100 GPUs whose memory is unknown" in warning

    totals = report(None, f"--from {path}")["totals"]
    assert table(totals, "type", "gpu_mem_mib") == {"a100": None, "t4": 16384}
    (row,) = rows(None, f"fit -p gpu --gpu-mem 80G --from {path}", status=(0, 3))
    assert row["gpu_mem_mib"] == 81920 and row["options"].split(" -x ")[1].count(",") == 1


def test_who_strands_a_gpu(sandbox):
    cluster = Cluster(sandbox, [Node("cores"), Node("memory"), Node("fine")])
    for node in ("cores", "memory", "fine"):
        cluster.allocate(f"-w {node} --gres=gpu:1 -c2 --mem=1G", "bin")
    cores = cluster.allocate("-w cores -c14", "games")
    memory = cluster.allocate("-w memory --gres=gpu:1 --mem=62500", "man")
    assert table(rows(cluster, "nodes --who"), "node", "stranded_by stranding_users") == {
        "cores": ([cores], ["games"]),
        "memory": ([memory], ["man"]),
        "fine": ([], []),
    }
