"""A short life of one moving cluster. tests/living.sh has the long ones, and their targets."""

import json
from collections import Counter

from ..living import forecast_score, score
from ..living.forecast_trial import ForecastTrial
from ..living.trial import run_scene
from .product import BUILD

SEED = 3  # tuned backfill, an arrival every 25 s, and preemption by tier
FORECAST_SEED = 3010  # default backfill, and an arrival every 150 s


def test_what_we_say_is_what_slurm_does(sandbox):
    run_scene(SEED, 0.35, BUILD / "slurm-gpustat", sandbox.path, speed=12)
    record = json.loads((sandbox.path / f"{SEED}/record").read_text())
    counts = Counter((claim, held) for claim, held, _ in score.judge(record))

    for claim in (score.SURE, score.STATUS):
        assert counts[claim, True] >= 20 and counts[claim, False] == 0, (claim, counts)

    # A busy machine delays a submission, and another job may then come first.
    for claim in (score.SAID_NOW, score.STARTED, score.PRIORITY):
        assert counts[claim, True] >= max(8, 5 * counts[claim, False]), (claim, counts)


def test_the_forecast_beats_slurms_estimate(sandbox):
    run_scene(FORECAST_SEED, 3, BUILD / "slurm-gpustat", sandbox.path, 90, ForecastTrial)
    folder = sandbox.path / str(FORECAST_SEED)
    cases = forecast_score.waited(forecast_score.ask_again(BUILD / "slurm-gpustat", [folder]))

    figures = forecast_score.wait_figures(cases)
    assert figures["started"] >= 8 and figures["error"] < figures["Slurm's"] / 2, figures
