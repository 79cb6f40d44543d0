"""Lives one scene for the forecast. It only keeps each state: the product is asked when scoring."""

from __future__ import annotations

import dataclasses
import math
import re

from . import site
from .trial import Trial
from .workload import Job

CHOICES = 0.2  # of the questions, after which a second choice is submitted too
UNASKED = 0.2  # of the scene, at its end, so that most jobs that were asked about get to start


class ForecastTrial(Trial):
    last_question = math.inf

    @staticmethod
    def scene_of(seed: int) -> site.Scene:
        flags = "NO_FAIR_TREE" if seed % 7 == 3 else ""
        gap = (330, 150)[seed // 2 % 2]
        return dataclasses.replace(site.Scene.of(seed), gap=gap, priority_flags=flags)

    def other_choice(self, job: Job) -> Job:
        """On another type and with another time limit. It ends at once, and so adds no load."""
        text = " ".join(job.options)
        kind = self.rng.choice([kind for kind in site.NODES if kind not in text])
        options = [f"-p {'h100' if kind == 'h100' else 'gpu'}"]
        options += [f"--gres=gpu:{kind}:{min(job.gpus, 4)}", f"-N {math.ceil(job.gpus / 4)}"]
        return Job(job.user, [*options, f"-t {self.workload.minutes(self.rng)}"], job.gpus, 1, 1)

    def slurms_estimate(self, job: Job) -> int | None:
        done = self.cluster.run("sbatch --test-only", job.user, check=False, input=job.script())
        found = re.search(r"to start at (\d+)", done.stderr)
        return int(found[1]) if found else None

    def ask_fit(self, job: Job) -> str:
        if self.clock.now() > self.last_question:
            return self.submit(job)

        state = self.save_state(job.user)
        jobs = [job]
        if job.tasks == 1 and self.rng.random() < CHOICES:
            jobs.append(self.other_choice(job))

        question: dict[str, object] = {
            "state": state.name,
            "user": job.user,
            "slurm": self.slurms_estimate(job),
        }
        question["asked"] = int(self.clock.now())
        numbers = [self.submit(each) for each in jobs]
        question["choices"] = [
            {"job": number, "script": each.script(), "tasks": each.tasks}
            for number, each in zip(numbers, jobs)
        ]
        self.questions.append(question)
        return numbers[0]

    def between_arrivals(self) -> None:
        self.rng.choices([lambda: None, self.cancel, self.reserve], [40, 5, 1])[0]()

    def live(self, hours: float) -> None:
        self.last_question = self.clock.now() + (1 - UNASKED) * hours * 3600
        super().live(hours)
