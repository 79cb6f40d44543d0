"""A small sample of tests/long.sh: one scene of each kind of preemption and of privacy."""

import concurrent.futures

from ..cluster import Sandbox
from .busy_oracle import Trial

SEEDS = (1000, 1001, 1002, 1003)


def run_scene(seed):
    with Sandbox() as sandbox:
        return Trial(sandbox, seed).run(6)


def test_random_questions(sandbox):
    with concurrent.futures.ThreadPoolExecutor(len(SEEDS)) as pool:
        trials = list(pool.map(run_scene, SEEDS))

    def total(kind):
        return sum(trial.counts[kind] for trial in trials)

    # A start time is a forecast, of which one in ten may miss.
    misses = [miss for trial in trials for miss in trial.misses]
    assert [miss for miss in misses if "start time" not in miss.splitlines()[0]] == []
    assert total("start time, wrong") <= 1, misses
    assert min(map(total, ("said to start", "start time", "fix", "free"))) >= 1
