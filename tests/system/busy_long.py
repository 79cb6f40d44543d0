"""The long run behind the figures in docs/prediction.md. tests/long.sh starts it."""

import argparse
import collections
import concurrent.futures
import sys

from ..cluster import Sandbox
from . import product
from .busy_oracle import Trial

TARGETS = {
    "said to start": 99,
    "started": 97,
    "fix": 99,
    "start time": 90,
    "unknown": 100,  # right where PrivateData hides something
    "free": 99,
    "free beside fit": 100,
}


def run_scene(seed, questions):
    with Sandbox() as sandbox:
        product.copy_to(sandbox.path)
        trial = Trial(sandbox, seed).run(questions)
    return trial.counts, trial.misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=40)
    parser.add_argument("--questions", type=int, default=25, help="in each scene")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--at-once", type=int, default=8)
    arguments = parser.parse_args()

    total = collections.Counter()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.scenes)
    with concurrent.futures.ProcessPoolExecutor(arguments.at_once) as pool:
        for counts, misses in pool.map(run_scene, seeds, [arguments.questions] * len(seeds)):
            total += counts
            for miss in misses:
                print(miss, end="\n\n", flush=True)

    for kind in ("questions", "no start time, as the jobs are hidden"):
        print(f"{kind}: {total[kind]}")
    met = True
    for kind, target in TARGETS.items():
        right = total[kind] - total[f"{kind}, wrong"]
        percent = 100 * right / max(total[kind], 1)
        print(f"{kind}: {right} of {total[kind]} right, {percent:.1f}% (target {target}%)")
        met = met and percent >= target
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
