"""live -j and live --me, through a real srun into real jobs, with stand-ins for the GPUs."""

import re
import signal
import subprocess

import pytest

from ..cluster import Cluster, Node, wait_until
from ..cluster.accounting import Accounting
from ..cluster.processes import as_user, program
from ..cluster.slurm import release
from .gpus import alive, install_nvidia_smi, write_amd, write_nvidia
from .product import check_metrics, gpustat, refusal, report, rows, start, table

# GPU n of node a is at 10 (n + 1)%, and of b at 50 more.
READINGS = {"a": [10, 20, 30, 40], "b": [60, 70, 80, 90]}
FIGURES = "status gpus mean_util_pct"


class Site:
    def __init__(self, sandbox, nodes=(Node("a"), Node("b")), **options):
        self.path = sandbox.path
        self.cluster = Cluster(sandbox, nodes, **options)
        self.cluster.env.update(install_nvidia_smi(self.path))
        (self.path / "out").mkdir()
        (self.path / "out").chmod(0o777)
        self.reset()

    def reset(self):
        for name, values in READINGS.items():
            write_nvidia(self.path / name, [f"{2 * n}, {n}, {10 * n}" for n in values], before=":")

    def rows(self, arguments, **options):
        return rows(self.cluster, f"live {arguments}", user="daemon", **options)

    def steps(self, job):
        found = self.cluster.run(f"squeue -s -h -o %j -j {job}").stdout.split()
        return [name for name in found if name not in ("batch", "extern")]

    def derived_exit_code(self, job):
        text = self.cluster.run(f"scontrol -d show job {job}").stdout
        return re.search(r"DerivedExitCode=(\S+)", text)[1]


@pytest.fixture(scope="module")
def shared_site(module_sandbox):
    nodes = [Node("a"), Node("b", "gpu:a100:2,gpu:v100:2"), Node("s", "gpu:2,shard:8")]
    partitions = ["gpu Nodes=ALL Default=YES", "secret Nodes=b Hidden=YES"]
    return Site(module_sandbox, nodes, partitions=partitions, settings={"KillWait": "1"})


@pytest.fixture
def site(shared_site):
    yield shared_site
    shared_site.cluster.cancel_all()
    shared_site.reset()


def test_an_idle_job_beside_a_busy_one(site):
    cluster = site.cluster
    write_nvidia(site.path / "a", ["400, 98, 70000"] * 2 + ["60, 0, 4"] * 2, "GPU-0, 7\nGPU-1, 7\n")
    cluster.allocate("-w a --gres=gpu:2", "bin")
    job = cluster.allocate("-w a --gres=gpu:2")

    found = report(cluster, f"live -j {job}", user="daemon")
    assert found["warnings"] == [] and found["rows"] == [
        {
            "cluster": "demo",
            "job": job,
            "user": "daemon",
            "status": "ok",
            "gpus": 2,
            "processes": 0,
            "mean_power_w": 60,
            "mean_util_pct": 0,
            "mean_mem_used_mib": 4,
            "mean_mem_total_mib": 81920,
            "idle_allocated": 2,
            "nodelist": ["a"],
            "reason": None,
        }
    ]
    assert table(site.rows("--me"), "node", f"{FIGURES} allocated users idle_jobs") == {
        "a": ("ok", 2, 0, 2, ["daemon"], [job])
    }
    for arguments in ("--me", f"-j {job}"):
        assert table(site.rows(f"{arguments} --per-gpu"), "gpu", "uuid jobs users") == {
            n: (f"GPU-{n}", [job], ["daemon"]) for n in (2, 3)
        }


def test_own_jobs_on_one_node(site):
    first, second = (site.cluster.allocate(f"-w a --gres=gpu:{n}") for n in (1, 2))
    assert table(site.rows("--me"), "node", f"{FIGURES} jobs") == {
        "a": ("ok", 3, 20, [first, second])
    }
    assert table(site.rows("--me --by job"), "job", FIGURES) == {
        first: ("ok", 1, 10),
        second: ("ok", 2, 25),
    }
    for form in ("", "--by job", "--per-gpu"):
        arguments = f"live --me {form} --format prometheus"
        assert check_metrics(gpustat(site.cluster, arguments, user="daemon").stdout)


@pytest.mark.parametrize(
    "options",
    [
        "-w a,b -N2 --gpus=7",
        "-w a,b -N2 -n5 --gpus-per-task=1",
        "-w a,b -N2 --gres=gpu:2",
        "-w b --exclusive",
        "-w b --gpus=a100:1,v100:2",
        "-p secret --gres=gpu:v100:1",
    ],
)
def test_every_way_to_ask_for_gpus(site, options):
    job = site.cluster.allocate(options)
    expected = []
    detail = site.cluster.run(f"scontrol -d show job {job}").stdout
    for nodes, gres in re.findall(r" Nodes=(\S+) .*GRES=(\S*)", detail):
        for first, last in re.findall(r"(\d)(?:-(\d))?(?=[,)])", gres):
            indices = range(int(first), int(last or first) + 1)
            expected += [READINGS[node][i] for node in nodes.split(",") for i in indices]

    assert table(site.rows(f"-j {job}"), "job", FIGURES) == {
        job: ("ok", len(expected), round(sum(expected) / len(expected), 2))
    }
    assert sorted(row["mean_util_pct"] for row in site.rows("--me --per-gpu")) == sorted(expected)


@pytest.mark.parametrize("options", ["--gpus=5", "-n5 --gpus-per-task=1"])
@pytest.mark.parametrize("crowded, mean", [("a", 68), ("b", 38)])
def test_unlike_numbers_on_the_nodes(site, options, crowded, mean):
    site.cluster.allocate(f"-w {crowded} --gres=gpu:3", "bin")
    job = site.cluster.allocate(f"-w a,b -N2 {options}")
    assert table(site.rows(f"-j {job}"), "job", FIGURES) == {job: ("ok", 5, mean)}


@pytest.mark.parametrize("signalled", [False, True])
def test_a_job_that_ends_or_is_signalled_meanwhile(site, signalled):
    cluster, asked = site.cluster, site.path / f"out/asked-{signalled}"
    (site.path / "a/before").write_text(f"touch {asked}")
    job = cluster.submit("-w a --gres=gpu:1", script=f"until [ -e {asked}.go ]; do sleep 0.1; done")
    cluster.wait_for_job(job)
    live = start(
        cluster, f"live -j {job} --samples 60", stdout=subprocess.PIPE, **as_user("daemon")
    )
    wait_until(asked.exists, "the first sample")

    if signalled:
        cluster.run(f"scancel -s USR2 {job}")
        live.wait(30)
    asked.with_suffix(".go").touch()
    live.communicate(timeout=30)
    wait_until(lambda: not cluster.jobs(), "the job to end")
    assert site.derived_exit_code(job) == "0:0"


def test_an_interrupt_during_the_launch(site):
    job = site.cluster.allocate("-w a --gres=gpu:1")

    # slurmd stops once it has answered, and before srun starts.
    gate = site.cluster.sandbox.path / "gate"
    gate.mkdir()
    gate.chmod(0o777)
    (gate / "srun").write_text(
        f"#!/bin/sh\n: >{gate}/shut\nwhile [ -e {gate}/shut ]; do sleep 0.1; done\n"
        f'exec {program("srun")} "$@"\n'
    )
    (gate / "srun").chmod(0o755)
    env = {"PATH": f"{gate}:{site.cluster.env['PATH']}"}
    live = start(site.cluster, f"live -j {job} --samples 60", env, **as_user("daemon"))
    wait_until((gate / "shut").exists, "srun")

    site.cluster.sandbox.send_signal("demo-a", signal.SIGSTOP)
    try:
        (gate / "shut").unlink()
        wait_until(lambda: site.steps(job), "the step")
        live.terminate()
    finally:
        site.cluster.sandbox.send_signal("demo-a", signal.SIGCONT)

    live.wait()
    wait_until(lambda: not site.steps(job), "the probe's step to go", 30)


def test_arrays_and_heterogeneous_jobs(site):
    cluster = site.cluster
    array = cluster.submit("-w a --gres=gpu:2 -a 1-3")
    parts = cluster.submit("-w b --gres=gpu:v100:1 : -w s --gres=gpu:1")
    write_nvidia(site.path / "s", ["1, 5, 1"] * 2)
    wait_until(lambda: len(cluster.jobs("-t running")) == 4, "the jobs")

    assert table(site.rows(f"-j {array}"), "job", "mean_util_pct") == {
        f"{array}_1": 15,
        f"{array}_2": 35,
    }
    assert table(site.rows(f"-j {parts}"), "job", "mean_util_pct") == {
        f"{parts}+0": 80,
        f"{parts}+1": 5,
    }
    for names in ([f"{array}_2"], [f"{parts}+1"], [f"{array}_1", f"{parts}+0"]):
        assert [row["job"] for row in site.rows(f"-j {','.join(names)}")] == names
    assert "has not started" in refusal(cluster, f"live -j {array}_3", user="daemon")


def test_a_job_whose_step_has_everything_is_not_disturbed(site):
    """The probe also runs from inside another job, whose environment is full of srun's options."""
    cluster, out = site.cluster, site.path / "out"
    wait = f"touch {out}/up; until [ -e {out}/go ]; do sleep 0.1; done"
    job = cluster.submit(
        "-w a --gres=gpu:2 -c2 --mem=1G",
        script=f"srun --exact -c2 sh -c '{wait}' && touch {out}/ok",
    )
    wait_until((out / "up").exists, "the job's step")
    inherited = {
        "SLURM_JOB_ID": "999",
        "SLURM_NTASKS": "64",
        "SLURM_CPUS_PER_TASK": "99",
        "SRUN_CPUS_PER_TASK": "99",
        "SLURM_MEM_PER_NODE": "999999",
        "SLURM_GPUS_PER_NODE": "8",
        "SLURM_LABELIO": "1",
        "SLURM_EXPORT_ENV": "NONE",
        "CUDA_VISIBLE_DEVICES": "3",
    }
    assert table(site.rows(f"-j {job}", env=inherited), "job", FIGURES) == {job: ("ok", 2, 15)}

    wait_until(lambda: site.steps(job) == ["sh"], "the probe's step to go")
    (out / "go").touch()
    wait_until(lambda: not cluster.jobs(), "the job to end")
    assert (out / "ok").exists() and site.derived_exit_code(job) == "0:0"


def test_an_interactive_job(site):
    shell = subprocess.Popen(
        [program("srun"), "-wb", "--gres=gpu:1", "sh", "-c", "echo $SLURM_JOB_ID; cat"],
        env=site.cluster.env,
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        **as_user("daemon"),
    )
    job = shell.stdout.readline().strip()
    assert table(site.rows(f"-j {job}"), "job", FIGURES) == {job: ("ok", 1, 60)}
    assert shell.communicate("still here\n")[0] == "still here\n" and shell.returncode == 0


def test_refusals(site):
    cluster = site.cluster
    assert "no job of yours" in gpustat(cluster, "live --me", user="daemon").stderr
    wanted = {
        cluster.allocate("-w a --gres=gpu:1", "bin"): "is not yours but bin's; if you may log in",
        cluster.allocate("-w a"): "holds no GPU",
        cluster.submit("--hold --gres=gpu:1"): "has not started",
        "99999": "no job 99999 is running",
    }
    own = cluster.allocate("-w a --gres=gpu:1")
    for job, words in wanted.items():
        assert words in refusal(cluster, f"live -j {job}", user="daemon")
        assert words in refusal(cluster, f"live -j {own},{job}", user="daemon")
    assert "is not yours" in refusal(cluster, f"live -j {own}")
    assert "bad job" in refusal(cluster, "live -j '1;id'", status=2)
    assert "cannot run srun" in refusal(cluster, f"live -j {own}", user="daemon", env={"PATH": "/"})

    cluster.run(f"scontrol suspend {own}")
    assert site.rows(f"-j {own}", status=1)[0]["reason"] == "not tried: the job is suspended"
    cluster.run(f"scontrol resume {own}")
    cluster.cancel(own)
    assert f"no job {own} is running" in refusal(cluster, f"live -j {own}", user="daemon")


def test_a_probe_that_hangs_costs_its_own_row(site):
    cluster = site.cluster
    write_nvidia(site.path / "b", before=f"echo $$ >>{site.path}/out/hung; exec sleep 600")
    both, good, bad = (
        cluster.allocate(f"-w {nodes} --gres=gpu:1") for nodes in ("a,b -N2", "a", "b")
    )
    found = site.rows("--me --by job --host-timeout 5")
    assert table(found, "job", FIGURES) == {
        both: ("partial", 2, 10),
        good: ("ok", 1, 20),
        bad: ("failed", 1, None),
    }
    assert found[0]["reason"].startswith("1 of its 2 nodes answered; b: timed out")

    hung = (site.path / "out/hung").read_text().split()
    wait_until(lambda: not site.steps(f"{both},{bad}") and not any(map(alive, hung)), "the end")
    assert len(hung) == 2 and site.derived_exit_code(bad) == "0:0"


def test_a_silent_slurmd_costs_its_own_row(site):
    job = site.cluster.allocate("-w a,b -N2 --gres=gpu:1")
    site.cluster.sandbox.send_signal("demo-b", signal.SIGSTOP)
    try:
        found = site.rows(f"-j {job} --by node --host-timeout 4")
        assert site.steps(job) == []
    finally:
        site.cluster.sandbox.send_signal("demo-b", signal.SIGCONT)
    assert table(found, "node", FIGURES) == {"a": ("ok", 1, 10), "b": ("failed", None, None)}
    assert "slurmd does not answer" in found[1]["reason"]
    assert site.cluster.jobs("-t running") == [job] and site.derived_exit_code(job) == "0:0"


@pytest.mark.parametrize("arguments", ["", "-i 1"])
def test_an_interrupted_probe_leaves_no_trace(site, arguments):
    job = site.cluster.allocate("-w a --gres=gpu:1")
    asked = site.path / f"out/asked{job}"
    (site.path / "a/before").write_text(f"touch {asked}")
    live = start(site.cluster, f"live -j {job} --samples 60 {arguments}", **as_user("daemon"))
    wait_until(asked.exists, "the first sample")

    live.send_signal(signal.SIGTERM)
    assert live.wait() == (0 if arguments else -signal.SIGTERM)
    wait_until(lambda: not site.steps(job), "the probe's step to go", 30)
    assert site.derived_exit_code(job) == "0:0" and site.cluster.jobs("-t running") == [job]


def test_a_shared_gpu_is_not_the_jobs_alone(site):
    write_nvidia(site.path / "s", ["100, 49, 1000", "50, 0, 0"])
    jobs = [site.cluster.allocate("-w s --gres=shard:1") for _ in range(2)]
    found = report(site.cluster, f"live -j {jobs[0]}", user="daemon")
    assert table(found["rows"], "job", FIGURES) == {jobs[0]: ("partial", 1, None)}
    assert len(found["warnings"]) == 1
    assert table(site.rows("--me --per-gpu"), "gpu", f"{FIGURES} jobs") == {
        0: ("partial", 1, 49, jobs)
    }


def test_watching_leaves_a_job_half_of_its_steps(sandbox):
    site = Site(sandbox, [Node("a")], settings={"MaxStepCount": "6"})
    job = site.cluster.allocate("--gres=gpu:1")
    arguments = f"live -j {job} -i 0.1 -h -o status,reason"
    live = start(site.cluster, arguments, stdout=subprocess.PIPE, **as_user("daemon"))
    frames = [live.stdout.readline() for _ in range(12)][::2]
    live.terminate()
    live.communicate()

    assert [frame.split()[0] for frame in frames] == ["ok"] * 3 + ["failed"] * 3
    assert "MaxStepCount" in frames[-1]
    step = site.cluster.run(f"srun --jobid={job} printenv SLURM_STEP_ID", "daemon").stdout
    assert step == "3\n"
    assert "MaxStepCount" in gpustat(site.cluster, f"live -j {job}", user="daemon").stderr


def test_sruns_own_hooks_are_not_run(sandbox):
    hook = sandbox.path / "hook"
    hook.write_text(f"#!/bin/sh\necho >>{sandbox.path}/out/ran\n")
    hook.chmod(0o755)
    site = Site(sandbox, [Node("a")], settings={"SrunProlog": hook, "SrunEpilog": hook})
    job = site.cluster.allocate("--gres=gpu:1")

    site.cluster.run(f"srun --jobid={job} true", "daemon")
    assert site.rows(f"-j {job}")[0]["status"] == "ok"
    assert (site.path / "out/ran").read_text() == "\n\n"


def test_no_step_where_it_would_reset_the_clocks(sandbox):
    site = Site(sandbox, [Node("a")], settings={"GpuFreqDef": "low"})
    job = site.cluster.allocate("--gres=gpu:1")
    if release() < (23, 2):
        assert table(site.rows(f"-j {job}"), "job", FIGURES) == {job: ("ok", 1, 10)}
    else:
        assert "GpuFreqDef" in refusal(site.cluster, f"live -j {job}", user="daemon")


def test_what_a_step_is_told_of_its_gpus(sandbox):
    """The task prolog stands in for sites whose gres.conf gives UUIDs, slices, or no variable."""
    prolog = sandbox.path / "prolog"
    prolog.touch(0o755)
    site = Site(sandbox, [Node("a")], settings={"TaskProlog": prolog})
    job = site.cluster.allocate("--gres=gpu:2")
    unset = "unset CUDA_VISIBLE_DEVICES\nunset ROCR_VISIBLE_DEVICES"
    wanted = {
        "export CUDA_VISIBLE_DEVICES=GPU-3,GPU-2": ("ok", 2, 35),
        unset: ("ok", 2, 15),
        "export CUDA_VISIBLE_DEVICES=1,7": ("partial", 2, 20),
        "export CUDA_VISIBLE_DEVICES=0,1,2,3": ("failed", 2, None),
        "export CUDA_VISIBLE_DEVICES=MIG-a,MIG-b": ("failed", 2, None),
    }
    for lines, figures in wanted.items():
        prolog.write_text(f"#!/bin/sh\necho '{lines}'\n")
        found = site.rows(f"-j {job}", status=int(figures[0] == "failed"))
        assert table(found, "job", FIGURES) == {job: figures}, lines


def test_a_job_on_another_cluster(sandbox):
    settings = Accounting(sandbox).settings()
    here = Cluster(sandbox, [Node("b")], settings=settings, name="here")
    site = Site(sandbox, [Node("a")], settings=settings)
    job = site.cluster.allocate("--gres=gpu:2")
    assert here.allocate("--gres=gpu:1") == job
    here.env["PATH"], here.env["GPUSTAT_HOSTS"] = site.cluster.env["PATH"], str(site.path)

    found = rows(here, f"live -j {job} -M demo,here", user="daemon")
    assert table(found, "cluster", FIGURES) == {"demo": ("ok", 2, 15), "here": ("ok", 1, 60)}


def test_amd_and_the_dies_of_a_card(sandbox):
    cluster = Cluster(sandbox, [Node("a", "gpu:mi250:4", slurmd=False)])
    dies = [(500, 10, 100), (None, 20, 200), (300, 30, 300), (None, 40, 400)]
    enter = write_amd(sandbox.path / "class", dies, model="0x740c")
    (cluster.path / "spool-a").mkdir()
    sandbox.start("slurmd", [*enter, "slurmd", "-D", "-N", "a"], cluster.env)
    wait_until(lambda: cluster.run("sinfo -h -t idle -o %N").stdout == "a\n", "the node")

    jobs = [cluster.allocate(f"--gres=gpu:{n}") for n in (2, 1)]
    found = rows(cluster, "live --me --by job", user="daemon")
    assert table(found, "job", f"{FIGURES} mean_power_w mean_mem_used_mib") == {
        jobs[0]: ("ok", 2, 15, 250, 150),
        jobs[1]: ("ok", 1, 30, None, 300),
    }
