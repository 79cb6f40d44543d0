"""Lives one scene, and writes down what the product said and what Slurm then did."""

from __future__ import annotations

import json
import random
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..cluster import Sandbox
from . import site
from .clock import Clock
from .score import AT_ONCE
from .workload import Job, Workload

WARM_UP_JOBS = 70
TIMEOUT = "--timeout=600"  # on the fast clock too
QUEUE = "%i %P %u %q %T %r %b %D %C %m %l %Q %V %S %e %N %Y"


class Trial:
    @staticmethod
    def scene_of(seed: int) -> site.Scene:
        return site.Scene.of(seed)

    def __init__(self, sandbox: Sandbox, clock: Clock, seed: int, product: Path, folder: Path):
        self.clock, self.folder = clock, folder
        self.scene = self.scene_of(seed)
        self.workload = Workload(self.scene)
        self.rng = random.Random(f"between arrivals {seed}")
        # A choice from the queue depends on Slurm's timing, and must not shift the other draws.
        self.pick = random.Random(f"from the queue {seed}").choice
        self.cluster = site.start(sandbox, self.scene)
        self.cluster.env["SLURM_TIME_FORMAT"] = "%s"
        # faketime's library is loaded before a sanitizer's.
        self.cluster.env["ASAN_OPTIONS"] = "verify_asan_link_order=0:detect_leaks=0"
        self.product = shutil.copy(product, sandbox.path)
        self.questions: list[dict[str, Any]] = []
        self.last_job: dict[str, str] = {}

    def save_state(self, user: str) -> Path:
        """Each user has a cache, and so a past that is up to an hour old."""
        state = self.folder / str(len(self.questions))
        self.cluster.run(
            f"{self.product} snapshot --with-jobs --share {TIMEOUT} --output={state}.json",
            env={"XDG_CACHE_HOME": str(self.folder / user)},
        )
        return state

    def ask(self, user: str, *words: str) -> dict[str, Any]:
        """Keeps the state first, so that a miss can be traced and asked again with --from."""
        state = self.save_state(user)
        queue = self.cluster.run(["squeue", "-a", "-o", QUEUE]).stdout
        state.with_suffix(".txt").write_text(queue + self.cluster.run("sinfo -T").stdout)

        asked = int(self.clock.now())
        done = self.cluster.run([self.product, *words, "--json", TIMEOUT], user, False)
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{user}: {words}: {done.stderr}")
        question = {"state": str(state), "user": user, "words": words, "asked": asked}
        question.update(status=done.returncode, rows=json.loads(done.stdout)["rows"])
        self.questions.append(question)
        return question

    def submit(self, job: Job, *options: str) -> str:
        """Empty if Slurm refuses it."""
        command = ["sbatch", "--parsable", "-o", "/dev/null", *options]
        done = self.cluster.run(command, job.user, check=False, input=job.script())
        return done.stdout.strip()

    def ask_fit(self, job: Job) -> str:
        script = self.cluster.path / "job.sh"
        script.write_text(job.script())
        script.chmod(0o644)
        question = self.ask(job.user, "fit", str(script))

        number = self.submit(job)
        question.update(job=number, options=job.options)
        if number:
            question["priorities"] = self.priorities(number, "," in job.options[0])
        return number

    def priorities(self, job: str, has_several: bool) -> dict[str, int]:
        """A record has one priority, of any of its partitions. sprio has each, while it waits."""
        text = self.cluster.run(["squeue", "-htall", "-j", job, "-o", "%P %Q"]).stdout
        if has_several:
            text = self.cluster.run(["sprio", "-h", "-j", job, "-o", "%r %Y"], check=False).stdout
        return {name: int(value) for name, value in re.findall(r"(\S+) +(\d+)$", text, re.M)}

    def arrive(self, job: Job) -> None:
        before = self.last_job.get(job.user)
        if self.rng.random() < 0.05 and before:
            number = self.submit(job, f"--dependency=afterany:{before}")
        else:
            number = self.ask_fit(job) if job.gpus else self.submit(job)
        self.last_job[job.user] = number

    def is_young(self, job: str) -> bool:
        """A job that is still being judged is left alone."""
        return any(
            each.get("job", "").partition("_")[0] == job.partition("_")[0]
            for each in self.questions
            if each["asked"] > self.clock.now() - 2 * AT_ONCE
        )

    def waiting_job(self) -> list[str]:
        """The id and user of one, if any waits."""
        lines = self.cluster.run(["squeue", "-rh", "-t", "pending", "-o", "%i %u"]).stdout
        jobs = [line.split() for line in lines.splitlines()]
        return self.pick([job for job in jobs if not self.is_young(job[0])] or [[]])

    def cancel(self) -> None:
        if found := self.waiting_job():
            self.cluster.run(["scancel", found[0]], check=False)

    def try_fix(self) -> None:
        """For one of a user's jobs."""
        if not (found := self.waiting_job()):
            return
        question = self.ask(found[1], "why")
        rows = [row for row in question["rows"] if row["fix"] and not self.is_young(row["job"])]
        question["rows"] = [self.pick(rows)] if rows else []
        for row in question["rows"]:
            self.cluster.run(row["fix"], found[1], check=False)
            question["job"] = re.findall(r"JobId=(\S+)", row["fix"])[0]

    def try_offer(self) -> None:
        """For as many GPUs as the row has on one node."""
        user = self.rng.choice(site.USERS)
        time = [f"--time={self.workload.minutes(self.rng)}"] if self.rng.random() < 0.5 else []
        question = self.ask(user, "free", *time)
        if not (offers := [row for row in question["rows"] if row["starts_now"]]):
            return

        offer = self.pick(offers)
        gres = f"gpu:{offer['type']}:"
        options = [offer["options"].replace(f"{gres}1", f"{gres}{offer['max_per_node']}")]
        question.update(job=self.submit(Job(user, options, 0, 1, 30)), options=options)

    def reserve(self) -> None:
        """Two nodes, soon. Some reservations draw in the jobs of the account that they are for."""
        nodes = ",".join(self.rng.sample(self.rng.choice(list(site.NODES.values())), 2))
        magnetic = f"flags=ignore_jobs,magnetic accounts={self.rng.choice(list(site.ACCOUNTS))}"
        whose = self.rng.choice(["flags=ignore_jobs users=root", magnetic])
        delay, duration = self.workload.minutes(self.rng), self.workload.minutes(self.rng)
        when = f"starttime=now+{delay}minutes duration={duration}"
        # Slurm refuses one that overlaps another.
        self.cluster.run(f"scontrol create reservation nodes={nodes} {when} {whose}", check=False)

    def between_arrivals(self) -> None:
        events = [self.try_fix, self.try_offer, self.cancel, self.reserve]
        self.rng.choices(events, [25, 15, 5, 1])[0]()

    def live(self, hours: float) -> None:
        for _ in range(WARM_UP_JOBS):
            self.submit(self.workload.job())

        start = self.clock.now() + AT_ONCE
        previous = 0.0
        for when, job in self.workload.arrivals():
            if when > hours * 3600:
                break
            if self.rng.random() < 0.5:
                self.clock.sleep_until(start + (previous + when) / 2)
                self.between_arrivals()
            self.clock.sleep_until(start + when)
            self.arrive(job)
            previous = when
        self.clock.sleep_until(self.clock.now() + 3 * AT_ONCE)

    def runs(self) -> list[dict[str, Any]]:
        """From the accounting. A job that was cancelled while it waited has an end and no start."""
        text = self.cluster.run("sacct -aXDnP -S 2000-01-01 -o JobID,Start,End,NodeList").stdout
        return [
            {
                "job": job,
                "start": int(start) if start.isdigit() and nodes != "None assigned" else None,
                "end": int(end) if end.isdigit() else None,
            }
            for job, start, end, nodes in (line.split("|") for line in text.splitlines())
        ]


def run_scene(
    seed: int,
    hours: float,
    product: Path,
    results: Path,
    speed: int = 30,
    kind: type[Trial] = Trial,
) -> None:
    folder = results / str(seed)
    folder.mkdir()
    with Sandbox() as sandbox, Clock(sandbox, speed) as clock:
        trial = kind(sandbox, clock, seed, product, folder)
        try:
            trial.live(hours)
            record = {"scene": asdict(trial.scene), "questions": trial.questions}
            ending = {"runs": trial.runs(), "ended": int(clock.now())}
            (folder / "record").write_text(json.dumps({**record, **ending}))
        finally:
            shutil.copy(sandbox.path / f"{trial.cluster.name}-slurmctld.log", folder)
            trial.cluster.cancel_all()
