"""A short life of one moving cluster. tests/living.sh has the long ones, and their targets."""

import json
from collections import Counter

from ..living import forecast_score, score
from ..living.forecast_trial import ForecastTrial
from ..living.site import Scene
from ..living.trial import run_scene
from .product import BUILD

SEED = 3  # tuned backfill, an arrival every 25 s, and preemption by tier
CROWDED_SEED = 117  # its first jobs ask for more GPUs than there are


def test_what_we_say_is_what_slurm_does(sandbox):
    run_scene(SEED, 0.35, BUILD / "slurm-gpustat", sandbox.path, speed=12)
    record = json.loads((sandbox.path / f"{SEED}/record").read_text())
    counts = Counter((claim, held) for claim, held, _ in score.judge(record))

    for claim in (score.SURE, score.STATUS):
        assert counts[claim, True] >= 20 and counts[claim, False] == 0, (claim, counts)

    # A busy machine delays a submission, and another job may then come first.
    for claim in (score.SAID_NOW, score.STARTED, score.PRIORITY):
        assert counts[claim, True] >= max(8, 5 * counts[claim, False]), (claim, counts)


class BusyForecastTrial(ForecastTrial):
    scene_of = staticmethod(Scene.of)


def test_the_forecast_beats_slurms_estimate(sandbox):
    run_scene(CROWDED_SEED, 0.6, BUILD / "slurm-gpustat", sandbox.path, 30, BusyForecastTrial)
    folder = sandbox.path / str(CROWDED_SEED)
    cases = forecast_score.waited(forecast_score.ask_again(BUILD / "slurm-gpustat", [folder]))

    figures = forecast_score.wait_figures(cases)
    assert figures["started"] >= 8 and figures["error"] < figures["Slurm's"], figures
