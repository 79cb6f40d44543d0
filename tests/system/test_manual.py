"""--help, the man page and the completion must agree."""

import re
import subprocess
from pathlib import Path

from .product import FIXTURES, ROOT, Terminal, environment, gpustat, paths

COMPLETION = ROOT / "src/cli/completion.bash"
MAN = (ROOT / "docs/man/slurm-gpustat.1").read_text().replace("\\-", "-")


def complete(*words, cluster=None):
    script = (
        'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _slurm_gpustat; '
        'printf "%s\\n" "${COMPREPLY[@]}"'
    )
    return set(
        subprocess.check_output(
            ["bash", "-c", script, "bash", COMPLETION, paths["cli"], *words],
            env=environment(cluster),
            text=True,
        ).split()
    )


def section(name):
    return re.findall(r"^\.TP\n(.*)", MAN.split(f".SH {name}\n")[1].split("\n.SH ")[0], re.M)


def test_options_agree():
    text = "".join(gpustat(None, f"{view} --help").stdout for view in complete(""))
    in_help = set(re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)", text, re.M))
    in_man = {
        re.search(r"(?:(-\w)\\fR, \\fB)?(--[a-z-]+)", line).groups("")
        for line in section("OPTIONS")
    }
    assert len(in_help) > 40 and in_help == in_man
    assert complete("--") == {name for _, name in in_help}


def test_views_agree_and_help_fits():
    views = {line.split()[1] for line in section("VIEWS")}
    assert complete("") == views and len(views) == 18
    for view in ("", *views):
        assert max(map(len, gpustat(None, f"{view} --help").stdout.splitlines())) <= 80


def test_the_overview_is_short_and_its_examples_run():
    text = gpustat(None, "--help").stdout
    examples = re.findall(r"^  slurm-gpustat(.*?)  ", text, re.M)
    assert len(text.splitlines()) < 40 and len(examples) >= 3
    for example in examples:
        if example == " top":
            continue
        arguments = f"{example} -u lp --from {FIXTURES}/snapshot-1.json"
        assert gpustat(None, arguments, status=(0, 3)).stdout


def test_help_as_a_word():
    assert gpustat(None, "help fit").stdout == gpustat(None, "fit --help").stdout


def test_completed_requests_are_accepted():
    origin = ("--from", f"{FIXTURES}/snapshot-1.json")
    assert complete("fit", *origin, "-G", "a") == {"a40:1", "a100:1"}
    assert complete("fit", *origin, "-G", "a100", ":") == {"1", "2", "4", "8"}
    assert complete("fit", *origin, "--gpus", "=", "a100", ":", "2") == {"2"}
    assert complete("fit", *origin, "-C", "") == {"h100", "ib"}
    for value in complete("fit", *origin, "-G", ""):
        gpustat(None, ["fit", *origin, "-G", value], status=(0, 3))


def test_file_names_are_offered_only_for_files(sandbox):
    (sandbox.path / "zebra.json").touch()
    terminal = Terminal(sandbox)
    setup = f"cd {sandbox.path}; PATH={Path(paths['cli']).parent}:$PATH; . {COMPLETION}; echo se''t"
    terminal.run("send-keys", setup, "Enter")
    terminal.wait_for("set\n")
    terminal.run("send-keys", "slurm-gpustat fit -A z\t --mem z\t --from z\t--wait z\t")
    terminal.wait_for("fit -A z --mem z --from zebra.json --wait zebra.json")


def test_completion_of_values():
    origin = ("--from", f"{FIXTURES}/snapshot-1.json")
    assert complete(*origin, "-p", "gpu,p") == {"gpu,preempt"}
    assert complete("--from", "=", origin[1], "-p", "p") == {"preempt"}
    assert complete("history", "--log", "a", "") == set()
    assert complete(*origin, "--type", "=", "a") == {"a40", "a100"}
    assert complete("nodes", "-o", "node,mem") == {"node,mem_free_mib"}
    assert {"partition", "usage"} <= complete("-o", "") and "Usage:" not in complete("-o", "")
    assert complete("-S", "-av") == {"-available"}
    assert complete("--format", "") == {"table", "json", "csv", "prometheus", "html"}
    assert complete("nodes", "--color", "=", "a") == {"auto", "always"}
    assert complete("live", "--ssh", "--sa") == {"--samples"}
    assert complete("users", "--by", "") == {"user", "account"}
    assert complete("nodes", "--wh") == {"--who"} and complete("--output", "") == set()


def test_man_pages_are_clean():
    for page in ("slurm-gpustat.1", "spank_gpustat.8"):
        done = subprocess.run(
            ["groff", "-man", "-Tutf8", "-ww", ROOT / "docs/man" / page],
            capture_output=True,
            text=True,
        )
        assert done.stdout and not done.stderr


def test_the_manual_has_every_column():
    documented = set(re.findall(r"\w+", (ROOT / "docs/formats.md").read_text()))
    for view in complete(""):
        columns = gpustat(None, f"{view} --help").stdout.partition("Columns:\n")[2]
        assert {line.split()[0] for line in columns.splitlines()} <= documented
