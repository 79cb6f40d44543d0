"""Holds what the product said against what Slurm did."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

AT_ONCE = 90  # seconds: three of backfill's passes
TARGETS = {
    "fit said now, and it started": 99.5,
    "it started with no job ending first, and fit said now": 99,
    "fit or free was sure, where nothing is private": 99,
    "fit's exit status agrees with its rows": 100,
    "priority is within 1% of Slurm's": 100,
    "why's fix started the job": 99,
    "free's offer started": 99,
}
SAID_NOW, STARTED, SURE, STATUS, PRIORITY, FIX, OFFER = TARGETS
Record = Mapping[str, Any]


def _is_part_of(run: Record, job: str) -> bool:
    return job in (run["job"], run["job"].partition("_")[0])


def start_at_once(question: Record, runs: Sequence[Record]) -> int | None:
    """When the job, or an array's first task, started. None if that was not at once."""
    starts = [run["start"] for run in runs if run["start"] and _is_part_of(run, question["job"])]
    # The question's time is read from another process, and can be a second ahead of Slurm's.
    soon = range(question["asked"] - 1, question["asked"] + AT_ONCE + 1)
    return min((start for start in starts if start in soon), default=None)


def _judge_fit(question: Record, record: Record) -> Iterator[tuple[str, bool]]:
    """Where PrivateData hides an account's limits, nothing can be promised to start."""
    runs, is_private = record["runs"], record["scene"]["private"]
    said_now = any(row["starts_now"] for row in question["rows"])
    yield STATUS, said_now == (question["status"] == 0)

    start = start_at_once(question, runs)
    if said_now:
        yield SAID_NOW, start is not None
    if start is not None:
        ends = [run["end"] for run in runs if not _is_part_of(run, question["job"])]
        if not is_private and not any(end and question["asked"] <= end <= start for end in ends):
            yield STARTED, said_now

    said = {row["partition"]: row.get("priority") or 0 for row in question["rows"]}
    if real := question.get("priorities"):
        yield PRIORITY, all(abs(said.get(name, 0) - n) <= n / 100 for name, n in real.items())


def judge(record: Record) -> Iterator[tuple[str, bool, Record]]:
    """Each claim that a scene put to the test, whether it held, and its question."""
    for question in record["questions"]:
        view = question["words"][0]
        if view == "fit":
            yield from ((*each, question) for each in _judge_fit(question, record))
        elif "job" in question:
            started = start_at_once(question, record["runs"]) is not None
            yield FIX if view == "why" else OFFER, started, question

        if view != "why" and not record["scene"]["private"]:
            yield SURE, all(row["starts_now"] is not None for row in question["rows"]), question
