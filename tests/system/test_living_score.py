"""The living cluster's score, on made-up records."""

import pytest

from ..living import forecast_score, score
from ..living.forecast_score import NEVER, Case

ASKED = 1000
ENDS_FIRST = {"job": "3", "start": 1, "end": ASKED + 5}


def claims(view, said, runs, private="", **more):
    rows = [{"partition": "gpu", "starts_now": said, "priority": 1000}]
    question = {"words": [view], "asked": ASKED, "job": "7", "rows": rows, "status": 0, **more}
    record = {"scene": {"private": private}, "questions": [question], "runs": runs}
    return {claim: held for claim, held, _ in score.judge(record)}


def run(after, job="7"):
    return {"job": job, "start": after and ASKED + after, "end": None}


@pytest.mark.parametrize(
    "runs, has_started",
    [
        ([run(90)], True),
        ([run(91)], False),
        ([run(None)], False),
        ([run(5, "70")], False),
        ([run(500, "7_1"), run(5, "7_2")], True),
        ([run(-500), run(None)], False),  # a run from before it was requeued
    ],
)
def test_a_promise_is_kept_by_a_start_within_90_seconds(runs, has_started):
    assert claims("fit", True, runs)[score.SAID_NOW] is has_started
    assert claims("why", True, runs)[score.FIX] is has_started
    assert claims("free", True, runs)[score.OFFER] is has_started


@pytest.mark.parametrize("said", [False, None])
def test_a_start_counts_against_us_unless_a_job_ended_first(said):
    assert claims("fit", said, [run(10)])[score.STARTED] is False
    assert claims("fit", said, [run(2), ENDS_FIRST])[score.STARTED] is False
    assert score.STARTED not in claims("fit", said, [run(10), ENDS_FIRST])


def test_doubt_counts_only_where_nothing_is_private():
    assert [claims("fit", said, [])[score.SURE] for said in (False, None)] == [True, False]
    assert {*claims("fit", None, [run(10)], private="usage")} == {score.STATUS}


def test_exit_status_and_priority():
    assert [claims("fit", True, [], status=n)[score.STATUS] for n in (0, 3)] == [True, False]
    found = [claims("fit", True, [], priorities={"gpu": n})[score.PRIORITY] for n in (1010, 1011)]
    assert found == [True, False]


def case(wait, p50, p90=None, watched=10000):
    row = {"wait_p50_s": p50, "wait_p90_s": p90}
    return Case("bin", "default", 1, row, wait, NEVER, watched, slurm=6000, recent=0)


@pytest.mark.parametrize(
    "wait, bound, held",
    [
        (600, 600, True),
        (601, 600, False),
        (NEVER, 9000, False),  # it never started, and passed the bound
        (NEVER, 11000, None),
        (600, None, False),
    ],
)
def test_a_bound(wait, bound, held):
    assert case(wait, 100, bound).held("wait_p90_s") is held


def test_the_figures_of_waits():
    cases = [case(600, 1200), case(600, 240), case(1800, 1200), case(NEVER, 600), case(NEVER, 6000)]
    figures = forecast_score.wait_figures(cases)
    assert (figures["wait"], figures["error"], figures["Slurm's"]) == (10, 10, 90)
    assert (figures["started"], figures["twofold%"], figures["by p50%"]) == (3, 50, 20)


def test_only_choices_that_differ_twofold_are_trials():
    questions = [
        [case(500, 100), case(900, 201)],
        [case(500, 900), case(900, 100)],
        [case(900, 100), case(500, 200)],
        [case(NEVER, 100), case(NEVER, 900)],
    ]
    assert [held for _, held in forecast_score.choices(questions)] == [True, False]
