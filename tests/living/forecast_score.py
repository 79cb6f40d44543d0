"""Asks the product about the saved states, and holds its forecasts against what Slurm then did."""

from __future__ import annotations

import json
import math
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .score import AT_ONCE, Record
from .site import NODES, USERS

HEAVY_USERS = USERS[:2]
RECENT_JOBS = 10
NEVER = math.inf


@dataclass
class Case:
    """One job that was asked about, and then submitted. Times are seconds from the question."""

    user: str
    backfill: str
    tasks: int
    row: Record  # the best
    wait: float  # NEVER if it did not start
    finish: float
    watched: float  # until it was cancelled, or the scene ended
    slurm: float | None
    recent: float

    def held(self, key: str) -> bool | None:
        """None if the job neither passed the bound nor kept it. A bound that is missing fails."""
        real = self.finish if key.startswith("finish") else self.wait
        if self.row[key] is None:
            return False
        return real <= self.row[key] if min(real, self.row[key]) <= self.watched else None

    def bound(self) -> float:
        return NEVER if self.row["wait_p90_s"] is None else float(self.row["wait_p90_s"])

    def error(self, said: float | None) -> float:
        return NEVER if said is None else abs(said - self.wait)


def ask(product: Path, folder: Path, question: Record, script: str) -> Record | None:
    """None for a job that can never start."""
    words = [
        "fit",
        "-",
        "--json",
        "-u",
        question["user"],
        f"--from={folder / question['state']}.json",
    ]
    done = subprocess.run([product, *words], input=script, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(f"{words}: {done.stderr}")
    rows = [row for row in json.loads(done.stdout)["rows"] if row["verdict"] != "never"]
    return rows[0] if rows else None


class Scene:
    def __init__(self, product: Path, folder: Path) -> None:
        self.product, self.folder = product, folder
        self.record = json.loads((folder / "record").read_text())
        self.runs: dict[str, list[Record]] = {}
        for run in self.record["runs"]:
            self.runs.setdefault(run["job"].partition("_")[0], []).append(run)

    def start_of(self, job: str) -> float:
        return min((run["start"] for run in self.runs.get(job, []) if run["start"]), default=NEVER)

    def recent_waits(self, asked: int, kind: str) -> float:
        """The median of the last ten jobs of that type that had to wait; 0 before the first."""
        waits = sorted(
            (start, start - question["asked"])
            for question in self.record["questions"]
            for choice in question["choices"][:1]
            if question["asked"] + AT_ONCE < (start := self.start_of(choice["job"])) < asked
            and kind_of(choice["script"]) == kind
        )
        return float(median([wait for _, wait in waits[-RECENT_JOBS:]] or [0]))

    def case(self, question: Record, choice: Record) -> Case | None:
        runs, asked = self.runs.get(choice["job"]), question["asked"]
        row = runs and ask(self.product, self.folder, question, choice["script"])
        if not runs or not row:
            return None

        # A job that was cancelled while it waited has an end and no start.
        cancelled = [run["end"] for run in runs if run["end"] and not run["start"]]
        last_end = max(run["end"] or NEVER for run in runs)
        is_lost = cancelled and len(cancelled) == len(runs)
        return Case(
            user=question["user"],
            backfill=self.record["scene"]["backfill"],
            tasks=choice["tasks"],
            row=row,
            wait=self.start_of(choice["job"]) - asked,
            finish=NEVER if is_lost else last_end - asked,
            watched=(max(cancelled) if is_lost else self.record["ended"]) - asked,
            slurm=question["slurm"] and max(question["slurm"] - asked, 0),
            recent=self.recent_waits(asked, kind_of(choice["script"])),
        )

    def cases(self, question: Record) -> list[Case | None]:
        return [self.case(question, choice) for choice in question["choices"]]


def kind_of(script: str) -> str:
    return next((kind for kind in NODES if kind in script), "any")


def ask_again(product: Path, folders: Iterable[Path]) -> list[list[Case | None]]:
    """For each question, its job and then its other choice, if it had one."""
    scenes = [Scene(product, folder) for folder in folders]
    with ThreadPoolExecutor(2) as pool:
        asked = [
            pool.submit(s.cases, question) for s in scenes for question in s.record["questions"]
        ]
        return [future.result() for future in asked]


def waited(questions: Sequence[Sequence[Case | None]]) -> list[Case]:
    firsts = (cases[0] for cases in questions)
    return [case for case in firsts if case and min(case.wait, case.watched) > AT_ONCE]


def percent(outcomes: Iterable[bool | None]) -> float:
    known = [outcome for outcome in outcomes if outcome is not None]
    return 100 * sum(known) / len(known) if known else math.nan


def is_close(case: Case) -> bool | None:
    """Within a factor of two. None for a job that may yet have been."""
    said = case.row["wait_p50_s"]
    if said is not None and case.wait == NEVER and case.watched < 2 * said:
        return None
    return said is not None and bool(said / 2 <= case.wait <= 2 * said)


def wait_figures(cases: Sequence[Case]) -> dict[str, float]:
    """Errors and medians are of the jobs that started, in minutes."""
    started = [case for case in cases if case.wait < NEVER]

    def minutes(value: Callable[[Case], float]) -> float:
        values = [value(case) for case in started]
        return median(values) / 60 if values else math.nan

    return {
        "jobs": len(cases),
        "started": len(started),
        "wait": minutes(lambda case: case.wait),
        "error": minutes(lambda case: case.error(case.row["wait_p50_s"])),
        "Slurm's": minutes(lambda case: case.error(case.slurm)),
        "recent": minutes(lambda case: case.error(case.recent)),
        "bound": minutes(Case.bound),
        "twofold%": percent(map(is_close, cases)),
        "by p50%": percent(case.held("wait_p50_s") for case in cases),
        "by p90%": percent(case.held("wait_p90_s") for case in cases),
    }


def choices(questions: Sequence[Sequence[Case | None]]) -> Iterator[tuple[Case, bool]]:
    """Of two whose forecasts differ by more than twofold: the sooner, and whether it came first."""
    for cases in questions:
        pair = [case for case in cases if case and case.row["wait_p50_s"] is not None]
        if len(pair) < 2:
            continue

        sooner, later = sorted(pair, key=lambda case: float(case.row["wait_p50_s"]))
        is_decided = min(sooner.wait, later.wait) <= min(sooner.watched, later.watched)
        if is_decided and later.row["wait_p50_s"] > 2 * sooner.row["wait_p50_s"]:
            yield sooner, sooner.wait <= later.wait


def print_breakdown(cases: Sequence[Case]) -> None:
    hour = 3600
    parts: dict[str, Callable[[Case], bool]] = {
        "all": lambda case: True,
        "default backfill": lambda case: case.backfill == "default",
        "tuned backfill": lambda case: case.backfill == "tuned",
        "said under 1 h": lambda case: (case.row["wait_p50_s"] or 0) < hour,
        "said 1 h or more": lambda case: (case.row["wait_p50_s"] or 0) >= hour,
        "waited under 1 h": lambda case: case.wait < hour,
        "waited 1 h or more": lambda case: min(case.wait, case.watched) >= hour,
        "light users": lambda case: case.user not in HEAVY_USERS,
        "heavy users": lambda case: case.user in HEAVY_USERS,
    }
    print(" " * 18 + "".join(f"{title:>9}" for title in wait_figures([])))
    for name, belongs in parts.items():
        figures = wait_figures([case for case in cases if belongs(case)])
        print(f"{name:18}" + "".join(f"{value:9.0f}" for value in figures.values()))


def print_score(questions: Sequence[Sequence[Case | None]]) -> bool:
    """Returns whether every target was met."""
    cases = waited(questions)
    print_breakdown(cases)

    figures = wait_figures(cases)
    sweeps = [c.held("finish_p90_s") for c, *_ in questions if c and c.tasks > 1]
    trials = list(choices(questions))
    both_wait = [held for sooner, held in trials if sooner.row["wait_p50_s"]]
    targets = {
        "jobs that waited": (len(cases), 500, NEVER),
        "error over Slurm's": (figures["error"] / figures["Slurm's"], 0, 0.2),
        "error over that of recent waits": (figures["error"] / figures["recent"], 0, 0.5),
        "% within a factor of two": (figures["twofold%"], 60, 100),
        "% started by wait_p50_s": (figures["by p50%"], 40, 60),
        "% started by wait_p90_s": (figures["by p90%"], 85, 95),
        "median bound over median wait": (figures["bound"] / figures["wait"], 0, 3),
        f"% of {len(sweeps) - sweeps.count(None)} sweeps done by finish_p90_s": (
            percent(sweeps),
            85,
            95,
        ),
        f"% of {len(trials)} choices in order": (percent(held for _, held in trials), 90, 100),
        f"% of the {len(both_wait)} in which both must wait": (percent(both_wait), 0, 100),
    }
    for name, (value, least, most) in targets.items():
        verdict = "" if least <= value <= most else "  missed"
        print(f"{name:44} {value:7.2f} ({least} to {most}){verdict}")
    return all(least <= value <= most for value, least, most in targets.values())
