"""usage --from-sacct, and what waste takes from an export's steps."""

import math
import random

import pytest

from .jobstats import summary
from .product import gpustat, iso, refusal, report, rows, table

HEADER = (
    "JobID|JobName|User|Account|State|Submit|Eligible|Start|End|ElapsedRaw|AllocTRES|AdminComment"
)
STEPS = "JobID|User|ElapsedRaw|AllocTRES|TRESUsageInMax\n"
NOON = 1772366400  # of 1 March 2026


def job(number, tres="gres/gpu=1", comment="", state="COMPLETED", wait=0, start=NOON, held=0):
    times = [iso(time)[:-1] for time in (start - wait - held, start - wait, start, start + 3600)]
    return "|".join(
        [str(number), f"run{number}", "ann", "lab", state, *times, "3600", tres, comment]
    )


def export(*jobs, without=()):
    keep = [n for n, title in enumerate(HEADER.split("|")) if title not in without]
    return "".join("|".join(line.split("|")[n] for n in keep) + "\n" for line in (HEADER, *jobs))


def usage(text, arguments="", **options):
    return report(None, f"usage --from-sacct - {arguments}", input=text, **options)


def test_typed_and_untyped_gpus_count_once():
    text = export(
        job(1, "gres/gpu=6,gres/gpu:a100=2,gres/gpu:NVIDIA_A100_80GB=1,gres/gpumem=9G"),
        job(2, "gres/gpu:a100=4", state="CANCELLED by 7"),
        job(3, "gres/gpu:a100=1,gres/gpu=1", state="OUT_OF_MEMORY"),
    )
    found = usage(text)
    assert table(found["rows"], "type", "jobs gpu_hours failed_hours") == {
        "a100": (3, 7, 1),
        "untyped": (1, 3, 0),
        "NVIDIA_A100_80GB": (1, 1, 0),
    }
    assert table(found["totals"], "jobs", "gpu_hours capacity_hours") == {3: (11, None)}
    assert table(usage(text, "--by-model")["rows"], "type", "jobs gpu_hours") == {
        "a100": (3, 8),
        "untyped": (1, 3),
    }


@pytest.mark.parametrize("count", [1, 2, 10, 3001])
def test_waits_are_by_nearest_rank(count):
    rng = random.Random(count)
    waits = [int(rng.lognormvariate(6, 3)) for _ in range(count)]
    (row,) = usage(export(*(job(n + 1, wait=wait, held=99) for n, wait in enumerate(waits))))[
        "rows"
    ]

    for percent in (50, 90):
        exact = sorted(waits)[math.ceil(count * percent / 100) - 1]
        assert (
            exact <= row[f"wait_p{percent}_s"] <= exact * 1.01
            and row[f"wait_p{percent}_s"] in waits
        )


def test_a_large_site_fits_80_columns(tmp_path):
    (tmp_path / "conf").write_text("Type=a100 Rate=1.25\n")
    text = export(*(job(n, "gres/gpu:a100=4000", summary([50]), wait=50000) for n in range(1, 999)))
    env = {"COLUMNS": "80", "SLURM_GPUSTAT_CONF": str(tmp_path / "conf")}

    lines = gpustat(None, "usage --from-sacct -", input=text, env=env).stdout.splitlines()
    assert lines[1].split() == "a100 998 3992000 50.0 3991002 13.9h 4990000.00".split()


def test_a_wait_needs_a_start_in_the_period():
    text = export(job(1, wait=50), job(2, wait=900, start=NOON - 60), without=["Eligible"])
    assert table(usage(text, f"--since {iso(NOON)}")["rows"], "jobs", "wait_p90_s") == {2: 50}


def test_months_are_local():
    text = export(job(1, start=NOON - 12 * 3600 - 900))
    assert table(usage(text, "--by month", env={"TZ": "CET-1"})["rows"], "month", "gpu_hours") == {
        "2026-02": 0.25,
        "2026-03": 0.75,
    }


def test_a_resized_job_with_another_between_its_records():
    first = job(1, "gres/gpu=4", state="RESIZING", wait=70)
    times = "|".join(iso(time)[:-1] for time in (NOON + 3600, NOON + 3600, NOON, NOON + 7200))
    text = export(first, job(2, wait=70), f"1|run1|ann|lab|COMPLETED|{times}|7200|gres/gpu=2|")

    assert table(usage(text)["rows"], "gpu_hours", "wait_p50_s") == {7: 70}
    assert rows(None, "waste --from-sacct -", input=text)[0]["gpu_hours"] == 7

    text = export(*text.splitlines()[1:], without=["Submit"])
    assert usage(text)["rows"][0]["gpu_hours"] == 7


@pytest.mark.parametrize(
    "start, end, hours",
    [
        ("2026-03-01T08:00:00", "2026-03-01T10:00:00", 2),
        ("1.3.2026 08:00", "1.3.2026 10:00", 2),
        ("1.3.2026 08:00", "1.3.2026 09:01", 1),
        ("1.3.2026", "2.3.2026", 1),
        # Clocks go back, so one of these two reads an hour too long.
        ("2026-10-25T01:30:00", "2026-10-25T02:30:00", 1),
        ("2026-10-25T02:30:00", "2026-10-25T03:30:00", 1),
    ],
)
def test_a_suspended_job_keeps_its_gpus(start, end, hours):
    text = f"JobID|User|Start|End|ElapsedRaw|AllocTRES\n1|ann|{start}|{end}|3600|gres/gpu=1\n"
    zone = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}

    assert usage(text, env=zone)["rows"][0]["gpu_hours"] == hours
    assert rows(None, "waste --from-sacct -", input=text, env=zone)[0]["gpu_hours"] == 1


@pytest.mark.parametrize(
    "column, lost",
    [
        ("State", {"failed_hours", "timeout_hours", "preempted_hours"}),
        ("Start", {"wait_p50_s", "wait_p90_s"}),
        ("Submit,Eligible", {"wait_p50_s", "wait_p90_s"}),
        ("AdminComment", {"mean_util_pct", "unknown_hours"}),
        ("User,Account,JobName,Submit", set()),
        ("ElapsedRaw", set()),
    ],
)
def test_a_missing_column_costs_only_its_figures(column, lost):
    one = job(1, comment=summary([30]), wait=5)
    (whole,) = usage(export(one))["rows"]
    found = usage(export(one, without=column.split(",")))

    assert {key for key, value in found["rows"][0].items() if value != whole[key]} == lost
    assert len(found["warnings"]) == 1 + bool(lost)
    assert "what the capacity was" in found["warnings"][-1]
    assert not lost or f"add {column.split(',')[-1]}" in found["warnings"][0]


def test_a_column_that_the_question_needs():
    for column, arguments in (
        ("User", "--by user"),
        ("Start,End", "--by month"),
        ("AllocTRES", ""),
    ):
        text = export(job(1), without=column.split(","))
        said = refusal(None, f"usage --from-sacct - {arguments}", input=text)
        assert f"no column {column.split(',')[0]}" in said


def test_one_job_and_its_advice():
    def on_h100(number, percents, used_gib, **more):
        comment = summary(percents, used_gib=used_gib, card_gib=80)
        return job(number, f"gres/gpu:h100={len(percents)}", comment, **more)

    text = export(
        on_h100(1, [12.5, 20], 9.5),
        on_h100(2, [75], 30),
        on_h100(3, [75], 45),
        on_h100(4, [0], 0.5),
        on_h100(5, [0, 80], 70),
        on_h100(6, [5], 1, state="FAILED"),
        job(7, "gres/gpu:l4=1,gres/gpu:l40s=1"),
    )
    (row,) = usage(text, "-j 1")["rows"]
    assert table([row], "name", "date gpus mean_util_pct peak_gpu_mem_mib gpu_mem_mib") == {
        "run1": ("2026-03-01", 2, 16.3, 9728, 81920)
    }
    assert table(usage(text, "--by job")["rows"], "job", "advice") == {
        "1": "A smaller GPU would have done: l4 has 24G",
        "2": "A smaller GPU would have done: l40s has 48G, though it may be slower",
        "3": None,
        "4": "It never used a GPU: check its code, or ask for none",
        "5": "It left 1 of its 2 GPUs idle",
        "6": None,
        "7": None,
    }
    assert "has no job 8" in refusal(None, "usage --from-sacct - -j 8", input=text)


def test_advice_names_only_what_could_run_the_job():
    def small(number, percents, **more):
        comment = summary(percents, used_gib=5, card_gib=80)
        return job(number, f"gres/gpu:h100={len(percents)}", comment, **more)

    jobs = [
        small(1, [20]),
        small(2, [20, 20]),
        small(3, [99]),
        small(4, [50] * 8, state="REQUEUED"),
        small(4, [50, 0], start=NOON + 7200),
        job(5, "gres/gpu:1g.10gb=1,gres/gpu:mi100=1,gres/gpu:l40s=1"),
    ]
    assert table(usage(export(*jobs), "--by job")["rows"], "job", "advice") == {
        "1": "A smaller GPU would have done: 1g.10gb has 10G",
        "2": "A smaller GPU would have done: l40s has 48G",
        "3": None,
        "4": "It left 1 of its 2 GPUs idle",
        "5": None,
    }
    assert usage(export(*jobs, without=["State"]), "-j 1")["rows"][0]["advice"] is None


def test_one_tasks_peak_advises_no_smaller_card():
    """Four tasks of 15G each share an 80G card."""
    text = "JobID|User|State|ElapsedRaw|AllocTRES|TRESUsageInMax\n"
    text += "1|ann|COMPLETED|3600|gres/gpu:h100=1|\n"
    text += "1.0||COMPLETED|3600|gres/gpu:h100=1|gres/gpumem=15G,gres/gpuutil=20\n"
    text += "2|ann|COMPLETED|3600|gres/gpu:l4=1|\n"
    (row,) = usage(text, "-j 1")["rows"]
    assert (row["advice"], row["peak_gpu_mem_mib"]) == (None, 15360)


def test_a_gpu_without_a_reading_of_memory_advises_no_smaller_card():
    comment = summary([20], used_gib=5, card_gib=80)
    text = export(job(1, "gres/gpu:h100=2", comment), job(2, "gres/gpu:l4=1"))
    assert usage(text, "-j 1")["rows"][0]["advice"] is None


def test_why_a_job_has_no_mean():
    said = [
        usage(export(job(1, state=state)), "-j 1")["warnings"][0]
        for state in ("COMPLETED", "RUNNING")
    ]
    assert "nor Jobstats has stored one" in said[0] and "live -j" in said[1]


def test_an_id_that_two_users_had():
    text = export(job(5, "gres/gpu=8"), job(5, start=NOON + 86400).replace("ann", "bob"))
    assert table(usage(text, "-j 5")["rows"], "user", "gpu_hours") == {"ann": 8, "bob": 1}


def test_columns_whose_lack_can_change_the_hours():
    resized = export(job(1, state="RESIZING"), job(1), without=["Submit", "End"])
    assert "only Start and Submit tell" in str(usage(resized)["warnings"])
    assert "add Suspended" in usage(export(job(1), without=["End"]))["warnings"][0]

    running = "JobID|User|Start|End|ElapsedRaw|AllocTRES\n"
    running += "1|ann|2026-03-01T00:00:00|Unknown|7200|gres/gpu=4\n"
    assert "still ran; add Suspended" in str(usage(running)["warnings"])


def test_suspended_time_without_elapsed():
    text = "JobID|User|Start|End|Suspended|AllocTRES\n"
    text += "1|ann|2026-03-01T00:00:00|2026-03-01T10:00:00|08:00:00|gres/gpu=4\n"
    assert usage(text)["rows"][0]["gpu_hours"] == 40
    assert rows(None, "waste --from-sacct -", input=text)[0]["gpu_hours"] == 8

    found = report(None, "waste --from-sacct -", input=text.replace("Suspended", "Other"))
    assert "suspended time" in found["warnings"][0] and "add ElapsedRaw" in found["warnings"][0]


@pytest.mark.parametrize("view", ["usage --by user", "waste"])
def test_joined_exports_count_a_run_once(view):
    def hours(*exports):
        found = report(None, f"{view} --from-sacct -", input="".join(exports))
        return found["totals"][0]["gpu_hours"], "joined" in str(found["warnings"])

    early = export(job(1), job(2, "gres/gpu=2"))
    assert hours(early, export(job(2, "gres/gpu=2"), job(3, "gres/gpu=4")), early) == (7, False)

    # Job 2 is requeued, or cut in two by sacct -T.
    assert hours(early, export(job(2, "gres/gpu=2", start=NOON + 3600))) == (5, False)

    running = early.replace(f"{iso(NOON + 3600)[:-1]}|3600", "Unknown|900")
    assert hours(running) == (0.75, False)
    assert hours(running, early) == hours(early, running) == (3, False)

    running, failed = (
        text.replace("COMPLETED", state)
        for text, state in ((running, "RUNNING"), (early, "FAILED"))
    )
    for text in (running + failed, failed + running, running + running + failed):
        assert table(usage(text)["totals"], "jobs", "gpu_hours failed_hours") == {2: (3, 3)}
    assert hours(running, running.replace("|900|", "|1800|"), running) == (1.5, False)

    timeless = export(job(1), without=["Start", "End"])
    assert hours(timeless, timeless) == (1, True)


def test_no_title_stands_over_blanks():
    comment = summary([5], used_gib=9.5, card_gib=80)
    jobs = [
        job(f"1234567{n}_10", f"gres/gpu:{kind}=1", comment, start=NOON + n * 86400).replace(
            f"run1234567{n}_10|ann", f"{name}|annabell"
        )
        for n, (name, kind) in enumerate(
            [
                ("train.sh", "a100"),
                ("interactive", "l40s"),
                ("finetune-llama", "h100"),
                ("sys/dashboard/sys/jupyter", "a100"),
            ]
        )
    ]
    header, *lines = gpustat(
        None, "usage --from-sacct - --by job", input=export(*jobs), env={"COLUMNS": "80"}
    ).stdout.splitlines()
    assert "NAME" not in header and "  NAME train.sh" in lines


def test_dates_that_read_two_ways():
    text = "JobID|User|Submit|Start|ElapsedRaw|AllocTRES\n"
    text += "1|ann|03/04/2026 08:00|03/04/2026 09:00|60|gres/gpu=1\n"
    assert table(usage(text, "--by job")["rows"], "job", "date wait_p50_s") == {"1": (None, 3600)}
    assert "day or the month" in refusal(None, "usage --by month --from-sacct -", input=text)

    text += "2|ann|13/04/2026 08:00|13/04/2026 09:00|60|cpu=1\n"
    assert table(usage(text, "--by job")["rows"], "job", "date") == {"1": "2026-04-03"}


def test_low_use():
    text = export(
        job(1, "gres/gpu=4", summary([0, 9.9, 10, 80])), job(2, comment=summary([5e-1])), job(3)
    )
    figures = "zero_hours low_hours low_pct unknown_hours mean_util_pct"

    assert table(rows(None, "waste --from-sacct - --below 10", input=text), "user", figures) == {
        "ann": (1, 3, 60, 1, 20.1)
    }
    found = rows(None, "waste --from-sacct - --by job", input=text)
    assert table(found[:1], "job", "name date low_hours") == {"1": ("run1", "2026-03-01", None)}
    assert "from 1 to 100" in refusal(None, "waste --below 0", status=2)


def test_steps_give_peaks_and_never_a_verdict():
    """Slurm sees only the processes below a task, so a zero or a low peak proves nothing."""

    def with_steps(number, *peaks):
        tres = "gres/gpu:a100=2"
        lines = [f"{number}|ann|3600|{tres}|", f"{number}.extern||3600|{tres}|cpu=00:00:00"]
        for step, peak in enumerate(peaks):
            reading = f"cpu=00:01:02,gres/gpumem=1.50G,gres/gpuutil={peak}"
            lines.append(f"{number}.{step}||3600|{tres}|{reading}")
        return "\n".join(lines) + "\n"

    text = STEPS + with_steps(1, 0, 0) + with_steps(2, 0, 180) + with_steps(3, 8)
    figures = "zero_hours low_hours unknown_hours mean_util_pct"
    found = report(None, "waste --from-sacct - --by job --below 10", input=text)
    assert table(found["rows"], "job", figures) == dict.fromkeys("123", (0, 0, 2, None))
    (warning,) = found["warnings"]
    assert warning.startswith("1 job with gres/gpuutil=0 counted as unknown")

    assert table(usage(text, "-j 1,2")["rows"], "job", "peak_util_pct peak_gpu_mem_mib advice") == {
        "1": (None, 1536, None),
        "2": (180, 1536, None),
    }
    assert (
        "without -X"
        in gpustat(None, "waste --from-sacct -", input=STEPS + "1|ann|9|gres/gpu=1|\n").stderr
    )


def test_the_steps_of_live_are_no_reading():
    text = """JobID|JobName|User|ElapsedRaw|AllocTRES|TRESUsageInMax
2|stepless|ann|3600|gres/gpu:a100=1|
2.0|slurm-gpustat||60|gres/gpu:a100=1|gres/gpuutil=0
3|busy|ann|3600|gres/gpu:a100=1|
3.batch|batch||3600|gres/gpu:a100=1|gres/gpuutil=80
"""
    found = report(None, "waste --from-sacct - --by job", input=text)
    assert table(found["rows"], "job", "zero_hours unknown_hours") == {"2": (0, 1), "3": (0, 0)}
    assert found["warnings"] == []


def test_a_jobs_unknown_hours_are_in_the_table():
    text = export(job(1, "gres/gpu=2", summary([0])))
    done = gpustat(None, "waste --by job --from-sacct -", input=text, env={"COLUMNS": "80"})
    titles, cells = (line.split() for line in done.stdout.splitlines()[:2])
    assert dict(zip(titles, cells))["UNKNOWN_HOURS"] == "1.0"


@pytest.mark.parametrize("view", ["usage", "waste"])
def test_the_first_jobs_of_many_are_those_of_the_whole_list(view):
    """The runs of one job are far apart, and enough for several batches and boxes."""
    rng = random.Random(5)
    runs = [
        job(
            rng.randrange(9000),
            "gres/gpu=2,gres/gpu:a100=1",
            summary([rng.choice([0, 50]), 0]) if n % 2 else "JS1:damaged",
            start=NOON + 7200 * n,
        )
        for n in range(12000)
    ]

    def ask(more):
        return report(None, f"{view} --by job --from-sacct - {more}", input=export(*runs))

    whole, first = ask(""), ask("--top 7")
    assert sum(row["gpu_hours"] for row in whole["rows"]) == 24000
    assert len(whole["rows"]) == len({run.split("|")[0] for run in runs})
    assert any(warning.startswith("6000 jobs with a damaged") for warning in first["warnings"])
    assert (first["rows"], first["totals"]) == (whole["rows"][:7], whole["totals"])

    shown = gpustat(None, f"{view} --by job --from-sacct -", input=export(*runs)).stdout
    assert f"The top 10 of {len(whole['rows'])};" in shown


@pytest.mark.parametrize("number, is_shown", [(1, True), (99, False)])
def test_a_column_is_explained_only_for_the_jobs_shown(number, is_shown):
    others = "".join(f"{other}|ann|60|gres/gpu=1|\n" for other in range(2, 20))
    measured = f"{number}|ann|60|gres/gpu=1|\n{number}.0||60|gres/gpu=1|gres/gpuutil=50\n"
    shown = gpustat(None, "usage --by job --from-sacct -", input=STEPS + measured + others).stdout
    assert ("PEAK% is" in shown) == is_shown
