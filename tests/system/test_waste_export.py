"""waste --from-sacct."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import pytest

from .jobstats import packed, summary
from .product import FIXTURES, Terminal, check_metrics, gpustat, refusal, report, rows, table

EXPORT = FIXTURES / "sacct.txt"
HEADER = "JobID|User|Account|ElapsedRaw|AllocTRES|AdminComment\n"
FIGURES = "jobs gpu_hours zero_hours unknown_hours zero_pct"
RIGHT = [
    ("ben", (3, 11.01, 10, 1.01, 100)),
    ("ana", (2, 12, 8, 0, 66.7)),
    ("cho", (4, 8, 0, 3, 0)),
    ("dev", (1, 1, 0, 1, None)),
]


def waste(text, arguments="", **options):
    return report(None, f"waste --from-sacct - {arguments}", input=text, **options)


def test_right_answers():
    found = waste(EXPORT.read_text())
    assert list(table(found["rows"], "user", FIGURES).items()) == RIGHT
    assert table(found["totals"], "cluster", FIGURES) == {None: (10, 32.01, 18, 5.01, 66.7)}
    assert ["job 209" in text for text in found["warnings"]] == [True]


def test_grouping_filters_and_top():
    text = EXPORT.read_text()
    assert table(waste(text, "--by account")["rows"], "account", "zero_hours") == {
        "phys": 10,
        "bio": 8,
    }
    found = waste(text, "--by job --top 2")
    assert [row["job"] for row in found["rows"]] == ["203_7", "201"] and found["totals"][0][
        "jobs"
    ] == 10
    assert waste(text, "-u ana,dev -A bio")["totals"][0]["gpu_hours"] == 12
    many = HEADER + "".join(f"{n}|u{n}|a|60|gres/gpu=1|\n" for n in range(15))
    assert len(waste(many)["rows"]) == 15
    assert gpustat(None, "waste --from-sacct - -h", input=many).stdout.count("\n") == 10


@pytest.mark.parametrize("seed", range(60))
def test_however_it_was_saved(tmp_path, seed):
    rng = random.Random(seed)
    header, *lines = [line.split("|") for line in EXPORT.read_text().splitlines()]
    delimiter = rng.choice("|,;\t")
    lines.insert(1, ["201.batch", "", "bio", "7200", "cpu=8,gres/gpu=4", ""])
    if rng.random() < 0.4:
        header[3] = "Elapsed"
        for line in lines:
            n = int(line[3])
            line[3] = f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}"
    extra = "my job é" if delimiter == "|" else rng.choice(['a "b",\n;c', "x\ty"])
    order = rng.sample(range(7), 7)
    records = [
        [(line + [extra if n else "JobName"])[i] for i in order] + [""] * (seed % 2)
        for n, line in enumerate(
            [list(map(rng.choice([str.upper, str.lower, str]), header)), *lines]
        )
    ]
    for _ in range(rng.randrange(3)):
        records.insert(rng.randrange(len(records)), [""] * rng.choice([0, 7]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([["GPU jobs, by user"]] * rng.randrange(2) + records)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
    bom = "\ufeff" * (encoding == "utf-16-be")
    (tmp_path / "e").write_bytes((bom + text.getvalue()).encode(encoding))
    found = report(None, f"waste --from-sacct {tmp_path}/e")
    assert (
        list(table(found["rows"], "user", FIGURES).items()) == RIGHT and len(found["warnings"]) == 1
    )


@pytest.mark.parametrize(
    "comment, zero, unknown",
    [
        (summary([0, "0"]), 1, 1),
        (summary([None, float("nan")]), 0, 2),
        (summary([0, 0, 0]), 2, 0),
        (summary([0, 5], [7]), 0, 0),
        (packed('{"nodes": ' + " " * (5 << 20) + "{}}"), 0, 2),
        (packed('{"nodes": {"a": {"gpu_utilization": {"0": 0}}}, "x": ' + "[" * 9999), 0, 2),
        ("JS1:", 0, 2),
        ("moved|twice", 0, 2),
        ('"quoted', 0, 2),
    ],
    ids=range(9),
)
def test_summaries(comment, zero, unknown):
    (row,) = waste(f"{HEADER}1|u|a|3600|gres/gpu=2|{comment}\n")["rows"]
    assert (row["zero_hours"], row["unknown_hours"]) == (zero, unknown)


def as_cells(lines, delimiter, width=0):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(c + [""] * (width - len(c)) for c in lines)
    return text.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("|", ","),
        lambda text: text.replace("\n", "|\n").replace("|", ","),
        lambda text: as_cells([[line] for line in text.splitlines()], ","),
        lambda text: as_cells([line.split(",") for line in text.splitlines()], ",", 8),
    ],
    ids=["sacct --delimiter=,", "and -p", "a line to a cell", "split at commas"],
)
def test_commas_that_are_no_delimiter(save):
    found = waste(save(EXPORT.read_text()))
    assert list(table(found["rows"], "user", FIGURES).items()) == RIGHT
    assert len(found["warnings"]) == 1


def test_bars_in_other_columns():
    header = "JobID|JobName|User|ElapsedRaw|AllocTRES|Constraints|AdminComment\n"
    found = waste(
        f"{header}1|x|u|3600|gres/gpu=1|a100|h100|{summary([0])}\n"
        f"2|x|y|u|3600|gres/gpu=1||{summary([0])}\n3|x|u|3600|gres/gpu=1|a|b|\n"
    )
    assert table(found["rows"], "user", FIGURES) == {"u": (3, 3, 2, 1, 100)}
    header = "JobID|JobName|User|Constraints|ElapsedRaw|AllocTRES|AdminComment\n"
    found = waste(f"{header}1|x|u||60|gres/gpu=1|\n2|x|y|z|a100|60|gres/gpu=1|\n")
    assert "line 3: a bar in one of its texts" in found["warnings"][0]


def test_a_moved_step_and_a_stray_title():
    found = waste(f"JobName|{HEADER}n|1|u|a|3600|gres/gpu=1|\na|b|1.0||a|3600|gres/gpu=1|\njobid\n")
    assert table(found["rows"], "user", "gpu_hours") == {"u": 1}
    assert "1 bad row left out, of 2" in found["warnings"][1]


def test_joined_exports():
    swapped = "User|JobID|Account|ElapsedRaw|AllocTRES|AdminComment\nv|2|a|3600|gres/gpu=2|\n"
    found = waste(f"{HEADER}1|u|a|3600|gres/gpu=1|\n{swapped}")
    assert table(found["rows"], "user", "gpu_hours") == {"u": 1, "v": 2}


def test_numbers_settle_where_a_bar_belongs():
    """The columns are in the order of sacct -o ALL."""
    text = "JobID|AllocTRES|ElapsedRaw|SubmitLine|Suspended|SystemComment|SystemCPU|UID|User|"
    text += "UserCPU|WCKey|WCKeyID|WorkDir\n"
    row = "{}|gres/gpu=1|3600|{}|00:00:00|{}|00:00.004|1000|ann|00:01.020||0|{}\n".format
    text += row(1, "sbatch --wrap a | b", "", "/home") + row(2, "sbatch", "", "/a|b")
    text += row(3, "sbatch --wrap a || b | 2", "x|y", "/a|b")
    assert table(waste(text)["rows"], "user", "jobs") == {"ann": 3}


@pytest.mark.parametrize("delimiter", ["|#", "#", "@@", " ^ ", "\u00a6"])
def test_any_delimiter_of_sacct(delimiter):
    text = EXPORT.read_text().replace("|", delimiter)
    assert list(table(waste(text)["rows"], "user", FIGURES).items()) == RIGHT

    titles, row = "JobID JobName User ElapsedRaw AllocTRES", [
        "1",
        "a|b\nc",
        "u",
        "3600",
        "gres/gpu=2",
    ]
    text = f"{delimiter.join(titles.split())}\n{delimiter.join(row)}\n"
    assert table(waste(text)["rows"], "user", "gpu_hours") == {"u": 2}


@pytest.mark.parametrize("form", ["%Y/%m/%d-%H:%M:%S", "%Y-%m-%d_%H:%M:%S", "%d.%m.%Y-%H:%M"])
def test_a_time_format_of_ones_own(form):
    start, end = (datetime(2026, 12, 1, hour).strftime(form) for hour in (8, 12))
    text = f"Start|End|{HEADER}{start}|{end}|1|u|a|14400|gres/gpu=1|\n"
    assert waste(text, "--since 2026-12-01T09:00:00")["rows"][0]["gpu_hours"] == 3


def test_a_resized_job():
    times = "2026-03-01T0{}:00:00|2026-03-01T00:00:00|".format
    text = f"Submit|Start|{HEADER}{times(0)}1|u|a|7200|gres/gpu=8|\n"
    text += f"{times(2)}1|u|a|10800|gres/gpu=4|\n"
    # Alone, a start before the submit is the clock being put back.
    text += f"{times(1)}2|u|a|3600|gres/gpu=1|\n"
    assert waste(text)["totals"][0]["gpu_hours"] == 8 * 2 + 4 * 1 + 1


def test_the_top_follows_the_sort():
    found = waste(EXPORT.read_text(), "--top 1 -S -unknown_hours")
    assert [row["user"] for row in found["rows"]] == ["cho"]


def test_mistyped_names():
    text = f"Cluster|{HEADER}east|1|u|bio|60|gres/gpu=1|\n"
    assert "are: east" in refusal(None, "waste --from-sacct - -M eats", input=text)
    assert "'phsy'" in waste(text, "-M east -A bio,phsy")["warnings"][0]


def test_a_compressed_export_is_named(tmp_path):
    (tmp_path / "e").write_bytes(gzip.compress(EXPORT.read_bytes()))
    assert "gzip -dc" in refusal(None, f"waste --from-sacct {tmp_path}/e")


def test_bad_rows_are_named_and_counted():
    found = waste(
        HEADER + "1|u|a|3600|gres/gpu=1|\n2|u|a|soon|gres/gpu=1|\n3|u\n"
        "4|u|a|60|gres/gpu=x|\n" + "5" * (9 << 20) + "\n6|u|a|3,600|gres/gpu=1|\n"
    )
    assert found["totals"][0]["gpu_hours"] == 2
    assert [text.split(":")[0] for text in found["warnings"][:4]] == [
        f"standard input, line {n}" for n in (3, 4, 5, 6)
    ]
    assert "4 bad rows left out, of 6" in found["warnings"][4]


@pytest.mark.parametrize(
    "text, arguments, status, words",
    [
        (HEADER.replace("|AllocTRES", ""), "", 1, "no column AllocTRES"),
        (HEADER, "--by partition", 1, "no column Partition"),
        (HEADER, "--since 7d", 2, "has no times"),
        ("", "", 1, "no header"),
        ("JobID   User\n", "", 1, "no header"),
        (HEADER + "x|y\n", "", 1, "none of the 1 rows"),
        (HEADER + "1|u|a|1||\n", "-u noone", 1, "'noone'"),
    ],
)
def test_refusals(text, arguments, status, words):
    assert words in refusal(None, f"waste --from-sacct - {arguments}", status, input=text)


def test_job_numbers_that_a_spreadsheet_formatted():
    ids = ["100", "100.0", "100.batch", "102.00", "1.23E+07"]
    found = waste(HEADER + "".join(f"{job}|u|a|60|gres/gpu=1|\n" for job in ids), "--by job")
    assert {row["job"] for row in found["rows"]} == {"100", "102.00", "1.23E+07"}


def test_untracked_gpus_are_not_zeros():
    found = waste(HEADER + "1|u|a|3600|cpu=4|\n")
    assert (
        found["rows"] == found["totals"] == [] and "AccountingStorageTRES" in found["warnings"][0]
    )


def test_times_clip_runs():
    text = (
        "Start|End|"
        + HEADER
        + "".join(
            f"2026-03-0{day}T22:00:00|2026-03-0{day + 1}T02:00:00|{day}|u|a|14400|gres/gpu=1|\n"
            for day in (1, 2, 5)
        )
    )
    found = rows(None, "waste --from-sacct - --since 2026-03-02 --until 2026-03-04", input=text)
    assert table(found, "jobs", "gpu_hours") == {2: 6}


def test_progress_on_a_terminal(sandbox):
    (sandbox.path / "e").write_text(HEADER + "1|u|a|60|gres/gpu=1|\n" * 9000)
    terminal = Terminal(sandbox)
    terminal.type(
        f"waste --from-sacct <(cd {sandbox.path}; cat e; until [ -e go ]; do sleep 0.1; done)"
    )
    terminal.wait_for("jobs read")
    (sandbox.path / "go").touch()
    assert "jobs read" not in terminal.wait_for("status=0")


def test_bars_in_several_texts_and_newlines():
    header = "JobID|User|Constraints|ElapsedRaw|AllocTRES|AdminComment|SubmitLine\n"
    found = waste(
        f"{header}1|ann|a100|h100|3600|cpu=1,gres/gpu=1||sbatch -C a100|h100 run.sh\n"
        f"2|ann|a|b|c|3600|gres/gpu=2|{summary([0, 0])}|sbatch --wrap 'a | b\nc | d\n4'\n"
    )
    assert table(found["rows"], "user", FIGURES) == {"ann": (2, 3, 2, 1, 100)}
    assert found["warnings"] == []

    header = "JobID|Comment|User|ElapsedRaw|AllocTRES|AdminComment\n"
    found = waste(f"{header}1|two\n\nlines|ann|3600|gres/gpu=1|\n2|cut\n3||ann|3600|gres/gpu=1|\n")
    assert table(found["rows"], "user", "jobs gpu_hours") == {"ann": (2, 2)}
    assert "line 5: 2 fields" in found["warnings"][0]


def dated(form, days):
    """Runs from 20:00 to 22:00, each of as many GPUs as its day of March."""
    lines = ["Start|End|" + HEADER]
    for day in days:
        start, end = (form(datetime(2026, 3, day, hour)) for hour in (20, 22))
        lines.append(f"{start}|{end}|{day}|u|a|7200|gres/gpu={day}|{summary([0] * day)}\n")
    return "".join(lines)


def written(form):
    return lambda time: time.strftime(form)


@pytest.mark.parametrize(
    "form",
    [
        *map(written, ["%d.%m.%Y %H:%M", "%d.%m.%y %H:%M:%S", "%Y/%-m/%-d %-H:%M", "%m/%d/%Y"]),
        *map(written, ["%-m/%-d/%y %-I:%M %p", "%d/%m/%Y %H:%M", "%d-%m-%Y %H:%M", "%F"]),
        *map(written, ["%d-%b-%y %H:%M", "%b %d, %Y %I:%M:%S %p", "%d/%m/%Y, %H:%M"]),
        lambda time: f"{(time - datetime(1899, 12, 30)) / timedelta(1):.6f}".replace(".", ","),
    ],
)
def test_dates_that_a_spreadsheet_rewrote(form):
    found = waste(dated(form, (1, 2, 5, 25, 9)), "--since 2026-03-04 --until 2026-03-26")
    assert table(found["rows"], "jobs", "gpu_hours") == {3: 78} and found["warnings"] == []


def test_day_or_month():
    text = dated(written("%d/%m/%Y %H:%M"), (1, 5))
    period = "--since 2026-03-04 --until 2026-04-01"
    message = refusal(None, f"waste --from-sacct - {period}", input=text)
    assert "the day or the month comes first in '05/03/2026 20:00'" in message
    assert waste(text, "--since 2026-01-01")["totals"][0]["gpu_hours"] == 12

    text += "06/03/2026 23:00|07/03/2026 01:00|9|u|a|7200|gres/gpu=1|\n"
    assert waste(text, "--since 2026-03-04 --until 2026-04-01")["totals"][0]["gpu_hours"] == 12
    days_only = dated(written("%F"), (1, 5))
    assert "estimates" in waste(days_only, "--since 2026-03-05T12:00")["warnings"][0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_an_encoding_is_not_guessed(tmp_path, encoding):
    (tmp_path / "e").write_text(HEADER, encoding=encoding)
    assert "UTF-16 with a BOM" in refusal(None, f"waste --from-sacct {tmp_path}/e")


def test_names_that_are_not_utf_8_stay_apart(tmp_path):
    text = HEADER + "1|josé|a|3600|gres/gpu=1|\n2|josè|a|3600|gres/gpu=2|\n"
    (tmp_path / "e").write_text(text, encoding="latin-1")
    wanted = [{**row, "user": "jos\ufffd"} for row in waste(text)["rows"]]
    assert rows(None, f"waste --from-sacct {tmp_path}/e") == wanted and len(wanted) == 2
    done = gpustat(None, f"waste --from-sacct {tmp_path}/e --format prometheus")
    assert check_metrics(done.stdout)


def test_constraints_settle_whose_bar_it_is():
    text = (
        "JobID|JobName|User|Constraints|ElapsedRaw|AllocTRES|AdminComment|SubmitLine\n"
        "1|train|ann|a100|h100|3600|cpu=1,gres/gpu=1||sbatch -C a100|h100 run.sh\n"
        "2|this|that|bob||3600|cpu=1,gres/gpu=2||sbatch run.sh\n"
        "3|this|that|cy|a100|3600|cpu=1,gres/gpu=4||sbatch run.sh\n"
    )
    found = report(None, "waste --from-sacct -", input=text)
    assert table(found["rows"], "user", "gpu_hours") == {"ann": 1, "bob": 2}
    assert "line 4: a bar" in found["warnings"][0]


TIMED = "JobID|User|ElapsedRaw|AllocTRES|AdminComment|Submit|Start\n"


@pytest.mark.parametrize(
    "start",
    [
        "12/25/2025 8:00\u202fPM",
        "12/25/2025 8:00 p.m.",
        "25.12.2025 20.00",
        "2025. 12. 25. 20:00",
        "25.12.2025. 20:00",
        "2025-12-25 20:00:00.000",
        "25/Dec/2025 20:00",
    ],
)
def test_times_in_other_locales(start):
    text = f"{TIMED}1|ann|7200|gres/gpu=1|||{start}\n"
    found = rows(None, "waste --from-sacct - --since 2025-12-25T21:30", input=text)
    assert table(found, "user", "gpu_hours") == {"ann": 0.5}


@pytest.mark.parametrize(
    "witness", ["2|bob|60|cpu=1|||25/04/26 8:00", "2|bob|0|gres/gpu=1||31/03/26 8:00|None"]
)
def test_any_date_gives_the_order_away(witness):
    text = f"{TIMED}1|ann|3600|gres/gpu=1|||03/04/26 8:00\n{witness}\n"
    found = rows(None, "waste --from-sacct - --since 2026-04-01 -u ann", input=text)
    assert table(found, "user", "gpu_hours") == {"ann": 1}
