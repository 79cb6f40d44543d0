"""Installing, packaging, and meeting the wrong Slurm. Everything is built from a clone."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from ..cluster.processes import as_user, program
from ..cluster.slurm import release
from . import journeys
from .product import BUILD, FIXTURES, ROOT, environment, paths, report, without_slurm_conf

RELEASE = "%d.%02d" % release()
SLURM_ROOT = os.environ.get("SLURM_ROOT", "")
# What tells dpkg of a Slurm that it did not install.
HAND_BUILT = f"""
Package: slurm-smd
Status: install ok installed
Version: {RELEASE}.0
Architecture: all
Maintainer: none
Description: Slurm
"""


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def clone(module_sandbox):
    """Built by the README's first command, which finds no cluster and so starts its own."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    path, trust = module_sandbox.path / "clone", module_sandbox.path / "gitconfig"
    trust.write_text("[safe]\ndirectory = *\n")
    run("git", "clone", "-q", ROOT, path, env={**os.environ, "GIT_CONFIG_GLOBAL": str(trust)})
    unoptimised = {"CMAKE_BUILD_TYPE": "Debug", "CFLAGS": "-g0"}
    output = run(
        *without_slurm_conf(path / "cmake/quickstart.sh", "-p", "gpu"),
        env=environment(env={"SLURM_CONF": None, "SLURM_ROOT": SLURM_ROOT, **unoptimised}),
    )
    assert re.search(r"gpu\* +a100 +11 +2 +19 +32", output)
    return path


def install(clone, prefix, **options):
    """Returns the warnings."""
    words = [program("cmake"), "--install", clone / "build", "--prefix", prefix]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stderr.split())


@pytest.fixture(scope="module")
def prefix(clone, module_sandbox):
    """An installation in the home of an ordinary user."""
    home = module_sandbox.path / "home"
    home.mkdir()
    for path in (home, clone / "build"):
        shutil.chown(path, "daemon")
    install(clone, home, **as_user("daemon"))
    return home


def example(prefix, name):
    return (prefix / "share/slurm-gpustat/examples" / name).read_text()


def test_quickstart_uses_a_configured_cluster(clone, scene):
    done = scene.run(
        [clone / "cmake/quickstart.sh", "-h", "-o", "partition"], env={"SLURM_ROOT": SLURM_ROOT}
    )
    assert "this machine's cluster" in done.stderr and "Installing" not in done.stderr
    assert set(done.stdout.split()) == {"gpu", "preempt"}


def test_installed_program_and_plugin(prefix, scene):
    (scene.path / "plugstack.conf").write_text(example(prefix, "plugstack.conf"))
    assert (
        scene.run("srun --gpu-report").stdout
        == scene.run([prefix / "bin/slurm-gpustat"]).stdout
        != ""
    )
    for file in (
        "man/man1/slurm-gpustat.1",
        "man/man8/spank_gpustat.8",
        "bash-completion/completions/slurm-gpustat",
    ):
        assert (prefix / "share" / file).stat().st_size


def build_example(folder):
    """A shell command that builds the manual's example there, as the manual says to."""
    manual = (ROOT / "docs/library.md").read_text()
    (folder / "example.c").write_text(re.search(r"```c\n(.*?)```", manual, re.S)[1])
    assert (folder / "example.c").read_text() == (ROOT / "docs/example.c").read_text()
    return f"cd {folder} && " + re.search(r"^\$ (cc .*)", manual, re.M)[1] + " -Wall -Werror"


def test_the_library_builds_the_example(prefix, scene, tmp_path):
    (pc,) = prefix.rglob("gpustat.pc")
    run("sh", "-c", build_example(tmp_path), env={**os.environ, "PKG_CONFIG_PATH": str(pc.parent)})

    printed = [line.split(": ") for line in scene.run([tmp_path / "example"]).stdout.splitlines()]
    totals = report(scene, "--min-cpus 2 -S -available")["totals"]
    assert printed == [[row["type"], str(row["available"])] for row in totals] != []

    failed = subprocess.run([tmp_path / "example"], env=environment(), capture_output=True)
    assert failed.returncode == 1 and b"cannot read SLURM_CONF" in failed.stderr


def test_one_header_is_installed_and_has_all_that_the_manual_names(prefix):
    (header,) = (prefix / "include/gpustat").iterdir()
    run("cc", "-std=c11", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", header)
    named = set(re.findall(r"gpustat_\w+", (ROOT / "docs/library.md").read_text()))
    assert len(named) > 10 and named <= set(re.findall(r"\w+", header.read_text()))


def test_destdir(clone, tmp_path):
    install(clone, "/opt/x", env={**os.environ, "DESTDIR": str(tmp_path)})
    plugin = re.search(
        r"^optional (/opt/x/\S+)", example(tmp_path / "opt/x", "plugstack.conf"), re.M
    )[1]
    assert (tmp_path / plugin[1:]).exists()


def test_prefixes_that_an_example_cannot_hold(clone, tmp_path):
    assert install(clone, tmp_path / "plain") == ""
    assert "plugstack.conf cannot name" in install(clone, tmp_path / "my apps")
    assert "would misread" in install(clone, tmp_path / "100%")


def test_examples_run(clone, scene, tmp_path, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix") / "my apps"
    install(clone, prefix)

    cache, log = tmp_path / "cache/slurm-gpustat", tmp_path / "log/slurm-gpustat.jsonl"
    log.parent.mkdir()

    def here(text):
        return text.replace("/var/", f"{tmp_path}/")

    cron = example(prefix, "slurm-gpustat.cron").splitlines()[1].split(None, 6)[6]
    service = (prefix / "lib/systemd/system/slurm-gpustat.service").read_text()
    assert re.search("ExecStart=(.*)", service)[1] == cron
    (script,) = map(Path, shlex.split(cron))
    script.write_text(here(script.read_text()))

    def refresh():
        assert (
            run("/bin/sh", "-c", f"{cron} 2>&1", env={"SLURM_CONF": str(scene.conf)}, umask=0o77)
            == ""
        )

    refresh()
    refresh()
    modes = {path.name: path.stat().st_mode & 0o777 for path in (cache, log, *cache.iterdir())}
    public = dict.fromkeys(("snapshot.json", "status.txt", "status.html", "status.prom"), 0o644)
    assert modes == {"slurm-gpustat": 0o755, log.name: 0o600, **public}
    assert len(log.read_text().splitlines()) == 1
    assert not any("daemon" in (cache / name).read_text() for name in public)

    rotation = tmp_path / "logrotate.conf"
    rotation.write_text(here(example(prefix, "slurm-gpustat.logrotate")))
    run(program("logrotate"), "--force", "--state", tmp_path / "state", rotation)
    assert log.read_text() == "" and log.stat().st_mode & 0o777 == 0o600
    refresh()
    assert "The last week" in (cache / "status.html").read_text() and log.read_text()

    banner = here(example(prefix, "login-banner.sh"))
    shown = run("/bin/sh", "-ic", banner, stdin=subprocess.DEVNULL, start_new_session=True)
    assert "FREE FOR HOW LONG" in shown and "Cluster demo as of" in shown
    assert run("/bin/sh", "-c", banner) == ""


@pytest.fixture(scope="module")
def packages(clone, module_sandbox):
    folder = module_sandbox.path / "packages"
    run("cpack", "-B", folder, cwd=clone / "build", umask=0o077)
    (deb,), (rpm,) = folder.glob("*.deb"), folder.glob("*.rpm")
    return deb, rpm


def test_packages(packages):
    deb, rpm = packages
    for listing in (run("dpkg-deb", "-c", deb), run("rpm", "-qlvp", rpm)):
        assert not re.findall(r"^[d-]......-.*/usr/.+", listing, re.M)
    assert RELEASE in run("dpkg-deb", "-f", deb, "Depends")
    assert re.search(r"libslurm\.so\.\d+", run("rpm", "-qp", "--requires", rpm))
    assert f"slurm < {RELEASE}" in run("rpm", "-qp", "--conflicts", rpm)
    assert "pkg" not in run("rpm", "-qp", "--requires", rpm)
    files = run("rpm", "-qlp", rpm)
    assert all(name in files for name in ("/libgpustat.a", "/gpustat.pc", "/gpustat/gpustat.h"))
    for listing in (files, run("dpkg-deb", "-c", deb)):
        assert "/usr/bin/slurm-gpustat" in listing and "/system/slurm-gpustat.timer" in listing
        assert re.findall(r"/etc/.*[^/\n]$", listing, re.M) == ["/etc/logrotate.d/slurm-gpustat"]


def test_the_journeys_of_the_overview(packages, sandbox):
    cluster = journeys.start_cluster(sandbox)
    home = sandbox.path / "home"
    home.mkdir()
    shutil.chown(home, "daemon")
    shutil.copy(packages[0], home)
    (home / "train.sh").write_text(dict(journeys.steps("$ "))["cat train.sh"])

    shell = journeys.Shell(cluster, home)
    site = f"""mkdir -p /etc/slurm /etc/cron.d /var/www/html /var/lib/prometheus/node-exporter
        rm -f /etc/slurm/*.conf; cp {cluster.path}/*.conf /etc/slurm
        sed -i /^PlugStackConfig/d /etc/slurm/slurm.conf
        export SLURM_CONF=/etc/slurm/slurm.conf
        export DPKG_FORCE=downgrade
        rm -f /var/lib/dpkg/triggers/File"""
    assert shell.run(site) == ""
    if SLURM_ROOT:
        assert shell.run(f"printf '{HAND_BUILT}' >>/var/lib/dpkg/status") == ""
        assert shell.run("touch /var/lib/dpkg/info/slurm-smd.list") == ""

    wrong = shell.follow("# ")
    shell.run(f"cd {home}; rm /etc/slurm/gpustat.conf")
    example = shell.run(f"{build_example(home)} && ./example")
    wrong += shell.follow("$ ", "daemon")
    wrong += shell.follow_sampling(sandbox)
    shell.run("dpkg --purge slurm-gpustat")
    left = shell.run("ls -d /usr/*/*gpustat* /usr/*/*/*gpustat* /etc/logrotate.d/*gpustat* 2>&-")
    shell.close()
    assert left == ""
    assert not wrong, "".join(wrong)
    assert sorted(example.splitlines()) == ["a100: 0", "l40s: 4"]


@pytest.fixture
def rebuild(clone):
    """Builds the command from a changed clone. Afterwards the sources are put back."""
    words = [program("cmake"), "--build", clone / "build", "--target", "slurm-gpustat"]
    yield lambda: subprocess.run(words, capture_output=True, text=True)
    run("git", "-C", clone, "checkout", "-q", "src")
    run("git", "-C", clone, "clean", "-qf", "src")


def test_a_view_is_one_file_and_one_line(clone, rebuild):
    """The view is the manual's."""
    shutil.copy(ROOT / "docs/example-view.c", clone / "src/views/features.c")
    registry = clone / "src/client/registry.c"
    registry.write_text(registry.read_text().replace("VIEW(fit)", "VIEW(fit) VIEW(features)"))
    done = rebuild()
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr

    def output(arguments):
        return run(clone / "build/slurm-gpustat", *arguments.split(), env=environment())

    assert re.search(r"^  features ", output("--help"), re.M)
    assert output(f"features --from {FIXTURES}/snapshot-1.json -w plain --format csv").split() == [
        "node,features",
        'plain,"h100,ib"',
    ]


def test_only_the_command_needs_ncurses(prefix):
    (plugin,) = prefix.rglob("spank_gpustat.so")
    assert not re.search(r"ncurses|libz\.|deflate", run("ldd", plugin))
    assert "ncursesw" in run("ldd", prefix / "bin/slurm-gpustat")


def test_a_call_the_wrong_way_does_not_build(clone, rebuild):
    with open(clone / "src/cluster/counts.c", "a") as file:
        file.write("void gpustat_read_sacct(void), wrong(void);\n")
        file.write("void wrong(void) { gpustat_read_sacct(); }\n")
    done = rebuild()
    assert done.returncode and re.search("undefined .*gpustat_read_sacct", done.stderr)


def test_slurm_that_is_too_old(tmp_path):
    (tmp_path / "include/slurm").mkdir(parents=True)
    (tmp_path / "include/slurm/slurm.h").write_text("#define SLURM_VERSION_NUMBER 0x150808\n")
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DSLURM_ROOT={tmp_path}"],
        capture_output=True,
        text=True,
    )
    assert done.returncode and re.search(r"22\.05\s+or\s+later.*21\.08", done.stderr, re.S)


def test_another_release_means_rebuild(scene):
    """After an upgrade of Slurm, the library that the program was built for is gone."""
    library = re.search(r"SLURM_LIBRARY:FILEPATH=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    done = subprocess.run(
        [
            "unshare",
            "--mount",
            "sh",
            "-c",
            f"mount --bind /dev/null {os.path.realpath(library)}; {paths['cli']}",
        ],
        env=environment(scene),
        capture_output=True,
        text=True,
    )
    assert (
        done.returncode == 1
        and f"built for Slurm {RELEASE}" in done.stderr
        and "rebuild" in done.stderr
    )
