"""Snapshots from a later release, with flags and columns that this one does not know."""

import json

import pytest

from .product import FIXTURES, gpustat, refusal, report, rows, table

STORED = FIXTURES / "snapshot-1.json"
NAMES = json.loads(STORED.read_text())["clusters"][0]["nodes"]["name"]
VIEWS = ("summary", "nodes", "fit --gpus 2")


class Snapshot:
    """A copy of the stored one, to edit through `root` and `cluster`."""

    def __init__(self, path):
        self.path = path
        self.root = json.loads(STORED.read_text())
        self.cluster = self.root["clusters"][0]

    def add_flag(self, table_key, position, flag):
        records = self.cluster[table_key]
        flags = records["flags"]
        if isinstance(flags, dict):
            runs = [(run + "*1").split("*") for run in flags["runs"].split(",")]
            flags = [flags["values"][int(run[0])] for run in runs for _ in range(int(run[1]))]
        flags[position] = f"{flags[position]},{flag}".lstrip(",")
        records["flags"] = flags

    def save(self):
        self.path.write_text(json.dumps(self.root))
        return self.path

    def report(self, view="summary"):
        return report(None, f"{view} --from {self.save()}", status=(0, 3))

    def unknown(self):
        """What the warning names, or None. Every view must name the same."""
        (named,) = {named_in_warning(self.report(view)) for view in VIEWS}
        return named

    def marked(self):
        found = self.report("nodes")["rows"]
        return {row["node"] for row in found if row["state"] == "not_understood"}

    def counts_as_stored(self):
        return all(self.report(view)["rows"] == stored_rows(view) for view in VIEWS)


def named_in_warning(found):
    for warning in found["warnings"]:
        if "later release" in warning:
            return warning[warning.index("(") + 1 : warning.rindex(")")]
    return None


def stored_rows(view):
    return rows(None, f"{view} --from {STORED}", status=(0, 3))


def total(found, key):
    return sum(row[key] for row in found["totals"])


def has_room(fit):
    return any("about to take the idle GPUs" in row["why_not"] for row in fit["rows"])


@pytest.fixture
def snapshot(tmp_path):
    return Snapshot(tmp_path / "s")


def test_a_file_may_lack_the_later_columns(snapshot):
    later_keys, later_columns = ("withheld_gids", "siblings"), ("features", "required_nodes")
    assert not {*later_keys} & {*snapshot.cluster}
    assert not {*later_columns} & {*snapshot.cluster["jobs"]}
    assert snapshot.unknown() is None

    snapshot.cluster.update(dict.fromkeys(later_keys))
    snapshot.cluster["jobs"].update(dict.fromkeys(later_columns, [None] * 12))
    assert snapshot.unknown() is None and snapshot.counts_as_stored()

    del snapshot.cluster["jobs"]["tres"]
    assert "damaged (jobs: tres)" in refusal(None, f"--from {snapshot.save()}")


@pytest.mark.parametrize("flag, named", [("hot", "node flag 'hot'"), ("not_understood", None)])
def test_a_flag_closes_its_node(snapshot, flag, named):
    fit = "fit --gpus 4 --type a100"
    before = snapshot.report()
    assert has_room(snapshot.report(fit))

    snapshot.add_flag("nodes", NAMES.index("busy"), flag)
    after = snapshot.report()
    assert snapshot.unknown() == named and snapshot.marked() == {"busy"}
    assert total(after, "available") == total(before, "available") - 4
    assert total(after, "down") == total(before, "down") + 4
    assert not has_room(snapshot.report(fit))


@pytest.mark.parametrize("flag, named", [("x", "partition flag 'x'"), ("not_understood", None)])
def test_a_flag_closes_its_partition(snapshot, flag, named):
    assert total(snapshot.report("-p preempt"), "available") > 0
    assert has_room(snapshot.report("fit -p preempt"))

    snapshot.add_flag("partitions", 1, flag)
    assert snapshot.unknown() == named
    assert snapshot.report("-p gpu")["rows"] == stored_rows("-p gpu")
    assert total(snapshot.report("-p preempt"), "available") == 0
    assert not has_room(snapshot.report("fit -p preempt"))


def test_a_flag_makes_a_reservation_keep_whole_nodes(snapshot):
    snapshot.cluster["reservations"]["cores"] = ["2"]
    assert table(snapshot.report("nodes")["rows"], "node type", "available")["booked", "a100"] == 4

    snapshot.add_flag("reservations", 0, "x")
    assert snapshot.unknown() == "reservation flag 'x'" and snapshot.counts_as_stored()


def test_the_rest_only_warns(snapshot):
    snapshot.cluster["flags"] += ",a"
    snapshot.add_flag("jobs", 0, "b")
    snapshot.add_flag("jobs", 11, "b")
    snapshot.cluster["partitions"]["c"] = [1, 1]
    snapshot.cluster["reservations"]["d"] = "of no known shape"
    snapshot.cluster["jobs"]["b"] = {"values": [1], "runs": "0*12"}
    snapshot.cluster["switches"] = {"count": 1, "name": ["leaf"]}
    assert snapshot.counts_as_stored()
    assert snapshot.unknown() == (
        "cluster flag 'a', job flag 'b', partition column 'c', reservation column 'd', "
        "job column 'b', cluster key 'switches'"
    )


def test_what_is_not_understood_is_not_stored_again(snapshot, tmp_path):
    snapshot.root["contains"]["hidden_partitions"] = True
    snapshot.add_flag("nodes", 1, "hot")
    for view in (f"snapshot --output {tmp_path}/out", f"record --log {tmp_path}/out"):
        assert "release (node flag 'hot')" in refusal(None, f"{view} --from {snapshot.save()}")
        assert not (tmp_path / "out").exists()


def test_keys_outside_the_clusters_are_passed_over(snapshot):
    snapshot.root["x"] = snapshot.root["contains"]["y"] = True
    assert snapshot.unknown() is None and snapshot.counts_as_stored()


EMPTY = [None, False, 0, 0.0, "", [], {}]
FILLED = [True, -1, 0.5, "0", [None], {"a": None}, " "]
# A state that says more, such as down or drained, is shown first.
ALL_BUT_THE_DOWN = set(NAMES) - {"dead", "draining"}


@pytest.mark.parametrize(
    "column, marked",
    [
        (EMPTY + FILLED, NAMES[7:]),
        (EMPTY + EMPTY, []),
        ({"values": EMPTY + FILLED, "runs": ",".join(map(str, range(14)))}, NAMES[7:]),
        ({"values": [None, "x"], "runs": "1*2,0*3,1*0,0,1,0*6,1"}, NAMES[:2] + NAMES[6::7]),
        ({"values": [None, "x"], "runs": "0*14"}, []),
        ([None] * 13, ALL_BUT_THE_DOWN),
        ([None] * 15, ALL_BUT_THE_DOWN),
        ({"values": [None], "runs": "0*13"}, ALL_BUT_THE_DOWN),
        ({"values": [None], "runs": "0*15"}, ALL_BUT_THE_DOWN),
        ({"values": [None], "runs": "0*14,0"}, ALL_BUT_THE_DOWN),
        ({"values": [None], "runs": "1*14"}, ALL_BUT_THE_DOWN),
        ({"packed": "AAAA"}, ALL_BUT_THE_DOWN),
        (None, ALL_BUT_THE_DOWN),
    ],
)
def test_a_column_closes_the_nodes_that_it_speaks_of(snapshot, column, marked):
    snapshot.cluster["nodes"]["x"] = column
    assert snapshot.marked() == set(marked)
    assert snapshot.unknown() == "node column 'x'"


def test_columns_add_up(snapshot):
    snapshot.cluster["nodes"]["x"] = {"values": [0, 1], "runs": "0*4,1*5,0*5"}
    snapshot.cluster["nodes"]["y"] = {"values": [0, 1], "runs": "0*4,1,0,1,0*6,1"}
    assert snapshot.marked() == {*NAMES[4:9], NAMES[13]}


def test_advisory(snapshot):
    snapshot.cluster["nodes"].update(watts=[300] * 14, advisory=["watts", "flags", "advisory", 7])
    snapshot.cluster["jobs"].update(comment="of no known shape", advisory=["comment"])
    snapshot.cluster.update(motd="hello", advisory=["motd", "nodes"])
    assert snapshot.unknown() is None and snapshot.counts_as_stored()

    # It speaks only for the columns of its own table, and not for flags.
    snapshot.cluster["nodes"]["motd"] = [1] + [0] * 13
    snapshot.add_flag("nodes", 1, "watts")
    assert snapshot.unknown() == "node flag 'watts', node column 'motd'"
    assert snapshot.marked() == set(NAMES[:2])


def test_each_cluster_has_its_own(snapshot):
    other = json.loads(json.dumps({**snapshot.cluster, "name": "other"}))
    snapshot.root["clusters"].append(other)
    snapshot.cluster["nodes"]["x"] = [1] * 14
    assert snapshot.report("-M demo")["warnings"]

    found = snapshot.report("-M other")
    assert found["warnings"] == [] and total(found, "available") == 16


def test_a_hostile_name(snapshot):
    snapshot.add_flag("nodes", 1, "\x1b[2J\n%s%n<script>\u202e" + "\xe9" * 100000)
    assert snapshot.marked() == {"busy"}
    assert snapshot.unknown().endswith("\xe9...'") and len(snapshot.unknown()) < 80

    for option in ("", "--format html", "--format prometheus", "--format csv"):
        done = gpustat(None, f"{option} --from {snapshot.path}")
        text = done.stdout + done.stderr
        assert not any(bad in text for bad in ("\x1b", "\n%s", "\u202e", "\ufffd"))
        assert "html" not in option or done.stdout.count("<script>") == 1


def test_an_empty_flag_is_damage(snapshot):
    snapshot.cluster["flags"] = "a,,b"
    assert "damaged (clusters: flags)" in refusal(None, f"--from {snapshot.save()}")


def test_very_many(snapshot):
    """Columns times nodes would be 10^10 steps."""
    nodes, count = snapshot.cluster["nodes"], 200000
    for key in nodes.keys() - {"count"}:
        first = nodes[key]["values"][0] if isinstance(nodes[key], dict) else nodes[key][0]
        nodes[key] = {"values": [first], "runs": f"0*{count}"}
    nodes["count"] = count
    nodes["flags"]["values"] = [",".join(f"f{n}" for n in range(100000))]
    nodes.update({f"c{n}": {"values": [1], "runs": f"0*{count}"} for n in range(100000)})
    nodes["advisory"] = [f"c{n}" for n in range(0, 100000, 2)]

    found = report(None, f"--from {snapshot.save()}", timeout=20)
    assert named_in_warning(found).endswith("node flag 'f7' and more")
    assert total(found, "available") == 0


def test_limits_still_hold(snapshot):
    snapshot.cluster["nodes"].update(count=4000001, x={"values": [1], "runs": "0*4000001"})
    assert "limit of 4,000,000 records" in refusal(None, f"--from {snapshot.save()}")
