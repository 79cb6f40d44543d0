"""Tables in a narrow terminal."""

import re
import shlex
import subprocess

import pytest

from ..cluster.awkward import LONG_NAME
from .product import FIXTURES, Terminal, edited_snapshot, gpustat, rows, table

SNAPSHOT = f"--from {FIXTURES}/snapshot-1.json"
FIT = "fit -G 1 -c 4 --mem 10G -t 2h -A a-rather-long-account-name -q interactive --top 0"


def narrow(arguments, width=80, origin=SNAPSHOT):
    return gpustat(None, f"{arguments} {origin}", status=(0, 3), env={"COLUMNS": str(width)}).stdout


@pytest.mark.parametrize("width", [60, 80, 100])
@pytest.mark.parametrize("view", ["summary", "nodes", "nodes --who", "jobs", "users", "queue", FIT])
def test_every_table_fits_and_loses_no_word(view, width):
    text = narrow(view, width)
    assert max(map(len, text.splitlines())) <= width
    values = gpustat(None, f"{view} {SNAPSHOT} -h", status=(0, 3)).stdout.split()
    joined = "".join(text.split())
    assert [word for word in values if word not in joined and word[0] not in "█▒░-"] == []


def test_empty_and_constant_columns_go_first():
    assert narrow("nodes -w dead,booked,busy").splitlines()[:-1] == [
        "NODE    PARTITIONS   TYPE  USED  AVAIL  UNAVAIL  TOTAL  CPUS    MEM",
        "booked  gpu          a100     0      0        4      4    16  62.5G",
        "  reservation course until 2026-12-25T17:26",
        "busy    gpu,preempt  a100     0      4        0      4    16  62.5G",
        "dead    gpu          a100     0      0        4      4    16  62.5G",
        "  down: power supply",
        "In every row: ARCH x86_64",
        "CPUS and MEM are what is free on the node",
    ]


def test_a_long_name_does_not_widen_every_row():
    lines = narrow("nodes").splitlines()
    assert lines[lines.index(LONG_NAME) + 1].split()[:3] == ["gpu", "rtx_2080-ti", "5"]


def test_wrapped_options_can_be_pasted():
    text = narrow(f"{FIT} -p preempt --type t4", 60)
    assert " \\\n" in text
    (line,) = [line for line in text.replace("\\\n", "").splitlines() if "--gres" in line]
    (row,) = rows(None, f"{FIT} -p preempt --type t4 {SNAPSHOT}", status=3)
    assert shlex.split(line) == shlex.split(f"srun {row['options']} --pty bash")


@pytest.mark.parametrize("name", ["gpu-in-rack-{}-slot", "gpu-{0}-rack-{0}-n1", "rack{}n1"])
@pytest.mark.parametrize("count", [7, 14])
def test_a_long_list_of_nodes_can_be_pasted(tmp_path, name, count):
    names = [name.format(n // 2) + "0" * (n % 2) for n in range(count)]
    gres = ["gpu:t4:1"] * count + ["gpu:other:1"] * (14 - count)
    path = edited_snapshot(tmp_path / "s", name=names, gres=gres, gres_used=[None] * 14)
    arguments = f"fit -p gpu -w {names[0]} --from {path}"

    text = narrow(arguments, 50, origin="")
    assert max(map(len, text.splitlines())) <= 50
    options = re.search(r"-p gpu(.*\\\n)+.*", text)[0]
    pasted = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {options}"], text=True)
    assert pasted.split()[:-2] == shlex.split(rows(None, arguments, status=3)[0]["options"])


def test_a_text_that_one_row_lacks_still_goes_to_the_footer(tmp_path):
    text = narrow("nodes", origin=f"--from {edited_snapshot(tmp_path / 's', arch=[None])}")
    assert text.count("x86_64") == 1 and "ARCH x86_64 (where known)" in text


def test_long_prose_and_wide_characters_wrap(tmp_path):
    path = edited_snapshot(tmp_path / "s", reason=[None, None, "冷" * 100])
    lines = narrow("nodes -w dead", origin=f"--from {path}").splitlines()
    assert max(len(line) + line.count("冷") for line in lines) <= 80
    assert "".join(lines).count("冷") == 100


def test_scripts_get_whole_rows():
    assert narrow("nodes -h", 40) == gpustat(None, f"nodes -h {SNAPSHOT}").stdout
    assert narrow("nodes -w busy,dead -o node,arch,features,reason", 30).startswith("NODE  ARCH")


def test_the_width_is_the_terminals(sandbox):
    terminal = Terminal(sandbox, width=80)
    terminal.type(f"nodes -w dead,busy {SNAPSHOT}")
    assert "\n  down: power supply\n" in terminal.wait_for("status=0")


@pytest.mark.parametrize(
    "arguments, has_totals",
    [("-p gpu", False), ("users -u bin", False), ("queue -p preempt", False), ("", True)],
)
def test_totals_that_repeat_the_rows_are_left_out(arguments, has_totals):
    assert ("\nTOTAL" in narrow(arguments)) == has_totals
    page = narrow(f"{arguments} --format html")
    assert ('class="total"' in page) == ("By type" in page) == has_totals


def test_the_largest_holder_comes_first():
    found = rows(None, f"users {SNAPSHOT}")
    assert [row["user"] for row in found] == ["daemon"] * 3 + ["bin"] * 4 + ["man"] * 3
    assert set(table(found, "user type", "user total_gpus").values()) == {
        ("daemon", 10),
        ("bin", 8),
        ("man", 2),
    }


@pytest.mark.parametrize(
    "spoken, limit",
    [("2h", "02:00:00"), ("90m", "01:30:00"), ("1d12H", "1-12:00:00"), ("1.5 hours", "01:30:00")],
)
def test_times_as_people_say_them(spoken, limit):
    found = rows(None, f"fit -t '{spoken}' {SNAPSHOT}", status=3)
    assert found[0]["options"].endswith(f"-t {limit}")
