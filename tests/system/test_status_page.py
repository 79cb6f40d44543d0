"""The status page in a browser, as a researcher and an admin would use it."""

import json
import time

import pytest

from ..cluster import Cluster, Node
from ..cluster.past import Past
from .browser import LAPTOP, PHONE, Server
from .product import FIXTURES, edited_snapshot, gpustat, iso, rows, seconds
from .test_forecast import HOUR, add_jobs
from .test_status import write_week

HOSTILE = "<img src=x onerror=alert(1)>\"'&\x1b[31m</script>" + "W" * 150
SCREENS = pytest.mark.parametrize("size, dark", [(PHONE, False), (LAPTOP, True)])


@pytest.fixture(scope="module")
def site(module_sandbox):
    """The a100 of `gpu` are all held, by a user whose jobs take a tenth of their limits. One lab
    owns two more that are free, and all the h100. A reservation takes the l40s in 90 minutes."""

    def start(sandbox, accounting):
        kinds = {"a1": "a100:4", "a2": "a100:2", "h1": "h100:8", "l1": "l40s:4", "t1": "t4:1"}
        partitions = [
            "gpu Nodes=a1,l1 Default=YES AllowQos=normal",
            "vision Nodes=a2,h1 AllowAccounts=vision",
            "short Nodes=t1 MaxTime=30 DenyAccounts=vision",
        ]
        nodes = [Node(name, f"gpu:{gres}") for name, gres in kinds.items()]
        return Cluster(
            sandbox, nodes, partitions, {**accounting, "AccountingStorageEnforce": "limits,qos"}
        )

    past = Past(module_sandbox, start=start)
    cluster = past.cluster
    users = ["add user daemon,games Account=lab", "add user bin Account=vision"]
    accounts = ["add qos hi,rare", "add account lab,vision QOS=normal,hi DefaultQOS=normal"]
    cluster.set_up_accounts([*accounts, *users], last_user="bin")
    add_jobs(past, "daemon", HOUR)
    add_jobs(past, "games", HOUR)
    cluster.allocate("--gres=gpu:a100:4 -t 600")
    cluster.reserve("soon", "nodes=l1 starttime=now+90minutes")
    return cluster


def write_page(cluster, tmp_path, arguments=""):
    assert gpustat(cluster, f"status {arguments} --output {tmp_path}/page.html").stderr == ""
    return tmp_path / "page.html"


@SCREENS
def test_the_first_screen_says_where_to_ask(site, browser, tmp_path, size, dark):
    page = browser.open(write_page(site, tmp_path), size, dark)
    types = {row[0]: row[1:4] for row in page.rows("#part1")}

    assert types["a100"][:2] == ["0 of 6, and 2 for owners", "gpu"]
    assert types["h100"] == ["0 of 8, and 8 for owners", "owners only", ""]
    assert types["l40s"][0] == "4 of 4" and "; none for a job of 8" in types["l40s"][2]
    assert types["t4"] == ["1 of 1", "short", "none"]
    for words in (*types["a100"], *types["t4"], "just now"):
        assert words in page.first_screen()

    places = {(row[0], row[1]): row[2:] for row in page.rows("#part2")}
    assert places["a100", "vision"][:4] == ["2", "-", "only account vision", "none"]
    assert places["t4", "short"][2] == "anyone but account vision"
    assert "daemon" not in page.text() and "games" not in page.text()


def test_the_wait_is_the_forecast_and_no_wait_is_a_start(site, browser, tmp_path):
    page = browser.open(write_page(site, tmp_path))
    places = {(row[0], row[1]): (row[5], row[-1]) for row in page.rows("#part2")}

    wait, options = places.pop(("a100", "gpu"))
    (own,) = rows(site, f"fit {options}", user="games", status=3)
    assert 0.5 * HOUR < own["wait_p50_s"] < 1.5 * HOUR and wait in ("55 min", "1 h")

    starting = {place: options for place, (wait, options) in places.items() if wait == "none"}
    assert set(starting) == {("a100", "vision"), ("h100", "vision"), ("t4", "short")}
    for (_, partition), options in starting.items():
        job = site.allocate(options, "bin" if partition == "vision" else "games")
        site.run(f"scancel {job}")


@pytest.mark.parametrize(
    "change, where, who",
    [
        ("AllowQos=hi", ["1 of 1", "short", "none"], "anyone but account vision"),
        ("AllowQos=rare", ["0 of 1, and 1 for owners", "owners only", ""], "only QOS rare"),
        ("State=DRAIN", ["0 of 1", "none is up", ""], "nobody: it takes no jobs"),
        ("State=DOWN", ["0 of 1", "none is up", ""], "nobody: it is down"),
        ("MinNodes=2", ["1 of 1", "short", "a job of 1 GPU cannot run"], "t4"),
    ],
)
def test_who_may_follows_the_partition(site, browser, tmp_path, change, where, who):
    site.run(f"scontrol update PartitionName=short {change}")
    try:
        page = browser.open(write_page(site, tmp_path, "-p short"))
        (place,) = page.rows("#part2")
        assert page.rows("#part1")[0][1:4] == where and who in place
        if where[2] == "none":
            site.run(f"scancel {site.allocate(place[-1], 'games')}")
    finally:
        site.run("scontrol update PartitionName=short AllowQos=ALL State=UP MinNodes=0")


def test_the_page_of_free_on_a_phone(site, browser, tmp_path):
    gpustat(site, f"free -u games --output {tmp_path}/page.html")
    screen = browser.open(tmp_path / "page.html").first_screen()
    for words in ("gpu* l40s", "short t4 16G 1 1 00:30:00", "--pty bash"):
        assert words in screen


def test_a_filtered_page_says_so(site, browser, tmp_path):
    page = browser.open(write_page(site, tmp_path, "-p short --type t4"))
    assert "GPU status: demo Only partition short; type t4" in page.first_screen()
    assert page.value("document.title").endswith("Only partition short; type t4")
    assert "No job waits for these GPUs" in page.text()


def stored_page(tmp_path, taken, **columns):
    path = edited_snapshot(tmp_path / "s", **columns)
    path.write_text(json.dumps({**json.loads(path.read_text()), "time": iso(taken)}))
    return write_page(None, tmp_path, f"--from {path}")


def test_a_stale_page_says_so_in_the_readers_time(browser, tmp_path):
    taken = int(time.time())
    page = browser.open(stored_page(tmp_path, taken), zone="Asia/Kolkata")
    clock = iso(taken + 19800)[11:16]
    assert f"As of {clock} your time" in page.first_screen() and "Out of date" not in page.text()

    with Server(tmp_path) as address:
        page = browser.open(f"{address}/page.html")
        page.value("ahead = 3 * 3600e3, tick()")
    assert "Out of date: these figures are 3 h old" in page.first_screen()
    assert "now" not in page.text().split()


def test_the_figures_need_no_script(browser, tmp_path):
    taken = int(time.time())
    path = stored_page(tmp_path, taken)
    figures = browser.open(path).rows("table")

    page = browser.open(path, scripts=False)
    assert page.rows("table") == figures and len(figures) > 10
    assert f"As of {iso(taken)[:-1].replace('T', ' ')} UTC" in page.first_screen()
    assert "Find a node" not in page.text()


def test_a_server_that_goes_away_and_comes_back(browser, tmp_path):
    taken, server = int(time.time()), Server(tmp_path)
    path = stored_page(tmp_path, taken - 60)
    place = "[scrollY, document.activeElement.id, document.activeElement.value]"

    with server as address:
        page = browser.open(f"{address}/page.html")
    page.tab_to("#find")
    page.call("Input.insertText", text="renamed")
    text, before = page.text(), page.value(place)
    assert before[0] > 0 and "No node has that name" in text

    page.value("tick()")
    assert page.text() == text and page.events("Network.loadingFailed")

    with server:
        whole = path.read_text()
        for other in ("<h1>Please log in</h1>", whole.replace("renews=\"", "renews=\"1")[:-9000]):
            path.write_text(other)
            page.value("tick()")
            assert page.text() == text

        stored_page(tmp_path, taken, name=["renamed"])
        page.value("tick()")
    assert "just now" in page.text() and page.each("#found")[0].startswith("renamed, ")
    assert page.value(place) == before and not page.events("Runtime.exceptionThrown")


@SCREENS
def test_hostile_text_stays_text(browser, tmp_path, size, dark):
    path = edited_snapshot(
        tmp_path / "s", name=[HOSTILE], reason=[None, None, HOSTILE], gres=[f"gpu:{'<b>' * 30}:4"]
    )
    write_week(tmp_path / "log.1", seconds(json.loads(path.read_text())["time"]))
    page = browser.open(
        write_page(None, tmp_path, f"--from {path} --log {tmp_path}/log"), size, dark
    )

    page.tab_to("#find")
    page.call("Input.insertText", text="<img")
    page.check()
    assert page.text().count("<img src=x onerror") == 3
    for words in ("The last week", "not in the log", "25% of capacity in use"):
        assert words in page.text()


@SCREENS
def test_a_rack_that_is_down_among_2000_nodes(large, browser, size, dark):
    page = browser.open(large, size, dark)
    assert "Down or draining: 107 nodes, 856 GPUs" in page.first_screen()

    page.tab_to("a[href='#part4']")
    page.press("Enter")
    assert page.rows("#part4")[0][:2] == ["n[1500-1531]", "256"]
    assert 0 < page.each("#part4 tbody tr", "e.getBoundingClientRect().top")[0] < 200

    page.tab_to("#part5 > summary")
    page.press("Enter", "Tab")
    page.call("Input.insertText", text="n1517")
    assert page.each("#found") == ["n1517, h100: 8 down; drained: the rack has lost its cooling"]
    page.check()
    assert large.stat().st_size < 100000


@pytest.fixture(scope="module")
def large(module_sandbox):
    nodes = "NodeName=n[0001-2000] State=CLOUD CPUs=8 RealMemory=64000 Gres=gpu:h100:8"
    settings = {"PrivateData": "cloud", "GresTypes": "gpu"}
    cluster = Cluster(module_sandbox, [], lines=[nodes], settings=settings, name="large")
    drain = ["scontrol", "update", "state=drain"]

    cluster.run([*drain, "nodename=n[1500-1531]", "reason=the rack has lost its cooling"])
    for number in range(75):
        cluster.run([*drain, f"nodename=n{20 * number + 1:04}", f"reason=ticket {number}"])
    return write_page(cluster, module_sandbox.path)


@pytest.mark.parametrize("view", ["nodes", "summary", "queue"])
def test_a_plain_page_has_its_answer_first_on_a_phone(browser, tmp_path, view):
    arguments = f"{view} --from {FIXTURES}/snapshot-1.json"
    gpustat(None, f"{arguments} --output {tmp_path}/page.html")
    page = browser.open(tmp_path / "page.html")

    cells = "[...e.cells].filter(cell => cell.checkVisibility())"
    place = "c.getBoundingClientRect().y, c.getBoundingClientRect().x"
    boxes = f"{cells}.map(c => [{place}, c.className, c.textContent])"
    for row, cells in zip(rows(None, arguments), page.each("tbody tr", boxes)):
        values = [text for *_, kind, text in sorted(cells) if not kind.startswith("l")]
        assert values[0] == str(row["available"]) and "-" not in values
