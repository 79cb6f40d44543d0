"""The commands of the overview and of sample's recipe, run in a shell beside the output shown."""

import re
import shlex
import subprocess
import time

from ..cluster import Cluster, Node
from ..cluster.accounting import Accounting
from .gpus import Hosts, install_nvidia_smi, write_nvidia
from .product import ROOT

END = "-- end of output --\n"
PATIENCE = 40


def steps(prompt, page="overview"):
    """(command, output) for the lines of the page's console blocks that start with the prompt."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    text = "".join(block for block in blocks if block.startswith(prompt))
    return [step.split("\n", 1) for step in re.split(f"^{re.escape(prompt)}", text, flags=re.M)[1:]]


def shape(text):
    """The words and counts, without the times, which move."""
    times = r"(\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?\d[-\dT]*:[:\d]+|\d{4}-\d\d-\d\d"
    return re.sub(rf"{times}|\d[\d.]* ?(s|min|h)\b( \d+)?", "TIME", text).split()


def start_cluster(sandbox):
    settings = {**Accounting(sandbox).settings("gres/gpu,gres/gpu:a100,gres/gpu:l40s")}
    nodes = [Node("gpu1", "gpu:a100:4"), Node("gpu2", "gpu:l40s:4")]
    partition = "gpu Nodes=ALL Default=YES MaxTime=2-0"
    cluster = Cluster(sandbox, nodes, [partition], {**settings, "FirstJobId": "4710"})
    cluster.env.update(install_nvidia_smi(sandbox.path))
    write_nvidia(sandbox.path / "gpu2", ["290, 93, 30100", "285, 91, 30100"] + ["30, 0, 0"] * 2)
    gpus = sandbox.path / "gpu2/gpus"
    gpus.write_text(gpus.read_text().replace("81920", "49152").replace("H100", "L40S"))
    cluster.allocate("--gres=gpu:a100:4 -t 6:00:00", "bin")
    return cluster


class Shell:
    """It sees overlays on /usr, /var and /etc, so it can install a package for itself alone."""

    def __init__(self, cluster, folder):
        self.process = subprocess.Popen(
            ["unshare", "--mount", "bash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**cluster.env, "COLUMNS": "80"},
            encoding="utf-8",
        )
        assert self.run("mkdir layers && mount -t tmpfs none layers") == ""
        for name in ("usr", "var", "etc"):
            layer = f"{folder}/layers/{name}"
            options = f"lowerdir=/{name},upperdir={layer},workdir={layer}.work"
            mount = f"mkdir {layer} {layer}.work && mount -t overlay none -o {options} /{name}"
            assert self.run(mount) == ""

    def run(self, command):
        line = f"{{ {command}\n}} </dev/null; printf %s '{END}'"
        print(line, file=self.process.stdin, flush=True)
        return "".join(iter(lambda: self.process.stdout.readline() or END, END))

    def follow(self, prompt, user=None):
        """Returns the steps whose output differs. Questions are repeated while Slurm catches up."""
        wrong = []
        for command, wanted in steps(prompt):
            as_user = f"setpriv --reuid {user} --regid {user} --init-groups sh -c "
            line = as_user + shlex.quote(command) if user else command
            deadline = time.monotonic() + PATIENCE * command.startswith("slurm-gpustat")

            while shape(found := self.run(line)) != shape(wanted) and time.monotonic() < deadline:
                time.sleep(0.5)
            if shape(found) != shape(wanted):
                wrong.append(f"{prompt}{command}\n{found}")
        return wrong

    def follow_sampling(self, sandbox):
        """The same for sample's recipe. Rounds by hand, and the job's end, stand for the timer."""
        hosts = Hosts(sandbox)
        hosts.add("gpu1", ["290, 92, 30100"] + ["30, 0, 0"] * 3)
        self.run(f"cp {hosts.config} /etc/ssh/ssh_config")

        refresh = "/usr/lib/slurm-gpustat/slurm-gpustat-refresh.sh"
        stand_ins = {
            "slurm-gpustat sample": "slurm-gpustat sample --format table",
            "systemctl enable --now slurm-gpustat.timer": f"{refresh}; {refresh}; scancel 4710",
            "slurm-gpustat waste -u bin": f"{refresh}; slurm-gpustat waste -u bin",
        }

        def figures(text):
            """Without the hours, since the job has had seconds."""
            return shape(re.sub(r"(?m)^(bin +1)( +[\d.]+){2}", r"\1", text))

        recipe = steps("# ", "sample")
        assert len(recipe) == 5
        for command, wanted in recipe:
            line = stand_ins.get(command, command)
            deadline = time.monotonic() + PATIENCE * ("waste" in command)
            while figures(found := self.run(line)) != figures(wanted):
                if time.monotonic() > deadline:
                    return [f"# {command}\n{found}"]
        return []

    def close(self):
        self.process.communicate(timeout=60)
