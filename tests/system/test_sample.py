"""sample: from the GPUs' readings to each run's own summary in slurmdbd."""

import signal
import threading
import time

import pytest

from ..cluster import Node, wait_until
from .cgroups import Cgroups
from .gpus import write_amd
from .jobstats import summary, unpacked
from .product import BUILD, check_metrics, gpustat, report, rows, table
from .sampled import IDLE, Site, at, means
from .test_live_nvidia_smi import with_gpus

MIB = 2**20


@pytest.fixture(scope="module")
def whole_site(module_sandbox):
    nodes = [Node("a"), Node("b"), Node("shared", "gpu:2,shard:8"), Node("mig", "gpu:3g.40gb:2")]
    return Site(module_sandbox, nodes, JobAcctGatherType="jobacct_gather/linux")


@pytest.fixture
def site(whole_site):
    whole_site.clear()
    return whole_site


@pytest.fixture
def cgroups(site):
    with Cgroups(1, site.sandbox.path.name) as made:
        yield made


@pytest.mark.skipif(
    not (BUILD / "nvidia/nvidia-smi").exists(), reason="tests/get-nvidia-smi.sh has not found one"
)
def test_known_load_curves_under_the_real_nvidia_smi(site, cgroups):
    cluster, flag = site.cluster, site.sandbox.path / "done"
    work = f"head -c 100M /dev/zero | sha512sum; until [ -e {flag} ]; do sleep 0.2; done"
    ramp = cluster.submit("-w a --gres=gpu:2 -c 2 --mem 1G", script=work)
    cluster.wait_for_job(ramp)
    square = cluster.allocate("-w a --gres=gpu:1", "bin")
    never = cluster.allocate("-w a --gres=gpu:1", "games")
    first, second = site.process(cgroups, ramp), site.process(cgroups, square, "bin")

    # The square wave's process is gone while it is low.
    for step in range(11):
        high = step % 2 == 0
        gpus = [
            (50000, 0, 3, 0, 0),
            (300000, 10 * step, 1000 + 7001 * (step % 7), 0, first),
            (300000, 90 * high, 20000 * high, 0, second * high),
            (300000, 33 + (step == 0), 500, 0, first),
        ]
        env = with_gpus(site.sandbox, "a", gpus)
        site.show("a", [], login="export " + " ".join(f"{key}='{env[key]}'" for key in env))
        found = site.sample()
    assert found == {ramp: (11, 41.6), square: (11, 49.1), never: (11, 0)}

    site.started(f"id_job={square}")
    running = report(cluster, f"usage -j {square}", user="bin")
    assert table(running["rows"], "job", "state mean_util_pct") == {square: ("RUNNING", 49.1)}
    assert not running["warnings"]

    flag.touch()
    wait_until(lambda: ramp not in cluster.jobs(), "the job to end")
    comments = {job: site.finish(job) for job in (square, never)}
    assert means(comments[square]) == {"a": [49.1]} and means(comments[never]) == {"a": [0]}
    assert unpacked(comments[never])["nodes"]["a"]["total_time"] == 0

    found = unpacked(*site.comments(f"id_job={ramp}"))
    node = found["nodes"]["a"]
    assert node["gpu_utilization"] == {"1": 50, "3": 33.1}
    assert node["gpu_used_memory"] == {"1": 43006 * MIB, "3": 500 * MIB}
    assert node["gpu_total_memory"] == {"1": 81559 * MIB, "3": 81559 * MIB}
    assert (found["gpus"], node["cpus"], node["total_memory"]) == (2, 2, 1024 * MIB)
    assert 0 < node["total_time"] <= 2 * found["total_time"] and node["used_memory"] > 0
    elapsed = cluster.run(f"sacct -nXP -j {ramp} -o ElapsedRaw").stdout
    assert found["total_time"] == int(elapsed)

    wasted = table(rows(cluster, "waste -u daemon,bin,games"), "user", "zero_pct unknown_hours")
    assert wasted == {"daemon": (0, 0), "bin": (0, 0), "games": (100, 0)}
    assert site.runs() == []


def test_amd_over_two_nodes(site):
    job = site.cluster.allocate("-w a,b -N 2 --gres=gpu:4")
    enter = " ".join(
        f"'{word}'" for word in write_amd(site.sandbox.path / "amd", [(90, 70, 900)] * 4)
    )
    site.show("a", [], login=f'PATH=/usr/bin:/bin; exec {enter} sh -c "$SSH_ORIGINAL_COMMAND"')
    site.show("b", [at(10), IDLE, IDLE, IDLE])

    assert site.sample(times=3) == {job: (3, 36.3)}
    metrics = check_metrics(gpustat(site.cluster, "status --format prometheus").stdout)
    labels = '{cluster="demo",partition="gpu",type="a100",type_inferred="false"}'
    assert metrics[f"slurm_gpustat_sampled_gpus{labels}"] == 8
    assert metrics[f"slurm_gpustat_sampled_idle_allocated_gpus{labels}"] == 3
    assert metrics[f"slurm_gpustat_sampled_mean_utilization_ratio{labels}"] == pytest.approx(0.363)
    assert metrics['slurm_gpustat_sampler_silent_hosts{cluster="demo"}'] == 0
    assert metrics['slurm_gpustat_sampler_age_seconds{cluster="demo"}'] < 60
    assert means(site.finish(job)) == {"a": [70] * 4, "b": [0, 0, 0, 10]}


def test_too_few_samples_are_never_a_zero(site):
    short, silent = (site.cluster.allocate(f"-w {node} --gres=gpu:4") for node in "ab")
    site.sample(times=2)
    assert site.finish(short) == "JS1:Short"

    site.sample()
    site.show("b", [])
    assert site.sample(status=1) == {silent: (4, None)}
    assert site.finish(silent) == "JS1:None"


def test_a_comment_that_is_there_stays(site):
    cluster = site.cluster
    theirs = {cluster.allocate("-w a --gres=gpu:1"): text for text in ("kept", summary([7]))}
    late = cluster.allocate("-w a --gres=gpu:1")
    site.sample(times=3)
    for job, text in theirs.items():
        cluster.run(f"scontrol update job {job} AdminComment={text}")
        assert site.finish(job) == text

    # This one is committed after sample has found it empty.
    site.started(f"id_job={late}")
    cluster.cancel(late)
    wait_until(lambda: site.comments(f"id_job={late} and time_end"), "the end record")
    blocked = "select 1 from information_schema.processlist where info like 'update%JS1:%'"
    script = f"""begin; update demo_job_table set admin_comment='late' where id_job={late};
        delimiter //
        begin not atomic
            while not exists ({blocked}) do do sleep(0.05); end while;
        end //
        commit //"""
    writer = threading.Thread(target=site.database.sql, args=[script], daemon=True)
    writer.start()
    waiting = "select 1 from information_schema.processlist where state = 'User sleep'"
    wait_until(lambda: site.database.sql(waiting), "the other writer")
    site.settle()
    writer.join(30)
    assert not writer.is_alive() and site.comments(f"id_job={late}") == ["late"]


def test_each_run_of_a_requeued_job(site):
    cluster = site.cluster
    job = cluster.submit("-w a --gres=gpu:4")
    for run, percent in enumerate([None, 20, 80]):
        cluster.wait_for_job(job)
        site.started(f"id_job={job}", run + 1)
        if percent:
            site.show("a", [at(percent)] * 4)
            assert site.sample(times=3) == {job: (3, percent)}
        if run < 2:
            time.sleep(1)
            cluster.run(f"scontrol requeue {job}")
            cluster.wait_for_job(job, "pending")
            cluster.run(f"scontrol update job {job} StartTime=now+2")

    cluster.cancel(job)
    site.settle()
    unseen, *seen = site.comments(f"id_job={job}")
    assert unseen == "" and [*map(means, seen)] == [{"a": [20] * 4}, {"a": [80] * 4}]


def test_each_run_of_a_resized_job(site):
    job = site.cluster.allocate("-w a,b -N 2 --gres=gpu:4")
    site.show("a", [at(20)] * 4)
    site.sample(times=3)
    site.started(f"id_job={job}")

    time.sleep(1)
    site.cluster.run(f"scontrol update job {job} NodeList=a")
    site.show("a", [at(80)] * 4)
    assert site.sample(times=3) == {job: (3, 80)}

    wait_until(lambda: len(site.comments(f"id_job={job}")) == 2, "the second record")
    site.cluster.cancel(job)
    site.settle()
    found = [*map(means, site.comments(f"id_job={job}"))]
    assert found == [{"a": [20] * 4, "b": [0] * 4}, {"a": [80] * 4}]


@pytest.mark.parametrize(
    "options, column, mark",
    [
        ("-a 0-1 --gres=gpu:4", "id_array_job", "_"),
        ("--gres=gpu:4 : --gres=gpu:4", "het_job_id", "+"),
    ],
    ids=["array", "heterogeneous"],
)
def test_each_part_of_a_job(site, options, column, mark):
    job = site.cluster.submit(options)
    parts = [f"{job}{mark}{part}" for part in (0, 1)]
    wait_until(lambda: sorted(site.cluster.jobs("-t running")) == parts, "both to run")
    site.started(f"{column}={job}", 2)
    site.show("a", [at(20)] * 4)
    site.show("b", [at(80)] * 4)

    listed = site.cluster.run("squeue -h -o '%i %N'").stdout.splitlines()
    node_of = dict(map(str.split, listed))
    percent = {"a": 20, "b": 80}
    assert site.sample(times=3) == {part: (3, percent[node_of[part]]) for part in parts}

    site.cluster.cancel_all()
    site.settle()
    for part, key in enumerate(parts):
        where = f"{column}={job} and {part} in (id_array_task, het_job_offset)"
        assert means(*site.comments(where)) == {node_of[key]: [percent[node_of[key]]] * 4}


def test_a_gpu_is_never_blamed_on_the_wrong_job(site, cgroups):
    cluster = site.cluster
    old, neighbour = (cluster.allocate("-w a --gres=gpu:1") for _ in range(2))
    pid = site.process(cgroups, old)
    site.show("a", [at(90), IDLE, IDLE, IDLE], [pid])
    assert site.sample(times=3) == {old: (3, 90), neighbour: (3, 0)}

    # The job changes while its node is being read, and the old one's process lingers.
    new = str(int(neighbour) + 1)
    swap = f"scancel {old}; salloc --no-shell -w a --gres=gpu:1"
    environment = " ".join(f"{key}={cluster.env[key]}" for key in ("SLURM_CONF", "PATH"))
    script = f"rm $folder/before; (export {environment}; {swap}) >/dev/null 2>&1"
    site.show("a", [at(90), IDLE, IDLE, IDLE], [pid], before=script)
    assert site.sample() == {neighbour: (3, None)}
    assert site.sample() == {neighbour: (3, None), new: (0, None)}
    site.settle()
    assert means(*site.comments(f"id_job={old}")) == {"a": [90]}

    site.show("a", [at(30), IDLE, IDLE, IDLE], [site.process(cgroups, new)])
    assert site.sample(columns="samples idle_s")[new] == (1, 0)
    assert site.finish(neighbour) == "JS1:None"


def test_shards_and_mig(site, cgroups):
    cluster = site.cluster
    shards = [cluster.allocate("-w shared --gres=shard:1") for _ in range(2)]
    whole = cluster.allocate("-w shared --gres=gpu:1")
    slices = [cluster.allocate("-w mig --gres=gpu:1") for _ in range(2)]
    pids = {job: site.process(cgroups, job) for job in (*shards, whole, slices[0])}

    site.show("shared", [at(99), at(5)], [pids[shards[0]], pids[whole]])
    (site.folders["mig"] / "gpus").write_text("0, GPU-0, 90, [N/A], 9, 81920, Enabled, H100\n")
    (site.folders["mig"] / "apps").write_text(f"GPU-0, {pids[slices[0]]}\n")
    assert site.sample(times=3, columns="samples mean_util_pct idle_s") == {
        whole: (3, 5, 0),
        **dict.fromkeys(slices, (0, None, None)),
    }

    site.started(f"id_job>={shards[0]}", 5)
    cluster.cancel_all()
    site.settle()
    found = [site.comments(f"id_job={job}")[0] for job in (*shards, *slices)]
    assert found == ["", "", "JS1:None", "JS1:None"]


def test_slurmdbd_away(site):
    job = site.cluster.allocate("-w a --gres=gpu:4")
    site.show("a", [at(60)] * 4)
    site.sample(times=3)
    site.started(f"id_job={job}")

    site.sandbox.send_signal("slurmdbd", signal.SIGSTOP)
    site.cluster.cancel(job)
    assert "slurmdbd did not answer" in str(report(site.cluster, "sample --timeout 1")["warnings"])
    site.sandbox.stop("slurmdbd")

    # However long that lasts, cron hears nothing, and the sums neither age nor grow.
    kept = site.runs()
    for _ in range(3):
        done = gpustat(site.cluster, "sample")
        assert (done.stdout, done.stderr) == ("", "") and site.runs() == kept == site.waiting()
    metrics = check_metrics(gpustat(site.cluster, "status --format prometheus").stdout)
    assert metrics['slurm_gpustat_sampler_unwritten_runs{cluster="demo"}'] == 1

    site.database.start()
    site.settle()
    assert means(*site.comments(f"id_job={job}")) == {"a": [60] * 4}


def test_a_run_that_slurmdbd_has_lost_is_dropped_after_a_week_of_rounds(site):
    job = site.cluster.allocate("-w a --gres=gpu:4")
    site.sample()
    site.change_runs(id=10**6)
    site.cluster.cancel(job)

    site.sample()
    site.change_runs(asked=7 * 1440 - 3)
    site.sample()
    assert len(site.waiting()) == 1
    site.sample()
    assert site.runs() == []


def test_a_wrapped_id(site):
    """A controller that has lost its jobs counts from 1 again."""
    cluster = site.cluster
    for percent in (20, 80):
        cluster.stop_controller(signal.SIGTERM)
        for file in (cluster.path / "state").glob("job_state*"):
            file.unlink()
        cluster.start_controller()

        before = site.comments("id_job=1")
        assert "allocation 1\n" in cluster.run("salloc --no-shell -w b --gres=gpu:4").stderr
        site.started("id_job=1", len(before) + 1)
        site.show("b", [at(percent)] * 4)
        assert site.sample(times=3) == {"1": (3, percent)}
        cluster.cancel("1")
        wait_until(lambda: not site.comments("id_job=1 and not time_end"), "the end record")

    site.settle()
    assert [*map(means, site.comments("id_job=1")[-2:])] == [{"b": [20] * 4}, {"b": [80] * 4}]
