"""The living cluster's score, on made-up records."""

import pytest

from ..living import score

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
