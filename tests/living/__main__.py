"""The long run behind the figures in docs/prediction.md and docs/forecast.md."""

from __future__ import annotations

import argparse
import concurrent.futures
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from . import forecast_score
from .forecast_picture import draw
from .forecast_trial import ForecastTrial
from .score import TARGETS, Record, judge
from .trial import Trial, run_scene

PRODUCT = Path(os.environ["GPUSTAT_BUILD"], "slurm-gpustat")


def live(arguments: argparse.Namespace) -> Path:
    results = Path(tempfile.mkdtemp(prefix="living."))
    print(f"The questions, states and misses go to {results}")

    # A forecast is not judged by seconds, so its clock can be faster.
    speed, kind, hours = (60, ForecastTrial, 20) if arguments.forecast else (30, Trial, 4)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.scenes)
    with concurrent.futures.ProcessPoolExecutor(arguments.at_once) as pool:
        runs = [
            pool.submit(run_scene, seed, arguments.hours or hours, PRODUCT, results, speed, kind)
            for seed in seeds
        ]
        for run in runs:
            run.result()
    return results


def write_misses(record: Record, path: Path) -> None:
    misses = [{"claim": claim, **question} for claim, held, question in judge(record) if not held]
    path.write_text("".join(f"{json.dumps(miss)}\n" for miss in misses))


def print_score(title: str, records: Sequence[Record]) -> bool:
    """Returns whether every target was met. A claim that was never tested meets none."""
    views = Counter(question["words"][0] for each in records for question in each["questions"])
    print(f"\n{title}: " + ", ".join(f"{n} to {view}" for view, n in sorted(views.items())))

    counts = Counter((claim, held) for record in records for claim, held, _ in judge(record))
    is_met = True
    for claim, target in TARGETS.items():
        held, total = counts[claim, True], counts[claim, True] + counts[claim, False]
        percent = 100 * held / max(total, 1)
        print(f"  {claim:54} {held:5} of {total:5} {percent:5.1f}% ({target}%)")
        is_met = is_met and percent >= target
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/living.sh")
    parser.add_argument("--scenes", type=int, default=6)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--hours", type=float, help="of each scene, on its own clock")
    parser.add_argument("--at-once", type=int, default=6, help="scenes")
    parser.add_argument("--forecast", action="store_true", help="judge waits, not what starts now")
    parser.add_argument("--picture", type=Path, metavar="SVG", help="of forecast against real wait")
    parser.add_argument("--score", type=Path, nargs="+", metavar="FOLDER", help="of earlier runs")
    arguments = parser.parse_args()

    folders = arguments.score or [live(arguments)]
    paths = sorted(path for folder in folders for path in folder.glob("*/record"))
    if arguments.forecast:
        questions = forecast_score.ask_again(PRODUCT, [path.parent for path in paths])
        if arguments.picture:
            arguments.picture.write_text(draw(forecast_score.waited(questions)))
        return 0 if forecast_score.print_score(questions) else 1

    records = []
    for path in paths:
        records.append(json.loads(path.read_text()))
        write_misses(records[-1], path.with_name("misses"))

    for key in ("backfill", "gap"):
        for value in sorted({record["scene"][key] for record in records}):
            print_score(f"{key}={value}", [r for r in records if r["scene"][key] == value])
    return 0 if print_score("All questions", records) else 1


if __name__ == "__main__":
    sys.exit(main())
