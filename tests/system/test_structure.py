"""Which file may include which. The build itself holds the calls between layers."""

import graphlib
import re

from .product import ROOT

SOURCES = [path for top in ("src", "plugin", "include") for path in (ROOT / top).rglob("*.[ch]")]
FRONT_ENDS = {"cli": {"cli", "top"}, "top": {"top"}, "plugin": {"plugin"}}


def includes(path):
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
        places = (folder / name for folder in (path.parent, ROOT / "src", ROOT / "include"))
        yield next(place for place in places if place.exists())


def layer_of(path):
    parts = path.relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[0]


def reach_of_layers():
    reach = {}
    for line in re.findall(r"^gpustat_layer\((.*)\)", (ROOT / "CMakeLists.txt").read_text(), re.M):
        name, *below = line.split()
        reach[name] = {name, "include"}.union(*(reach[layer] for layer in below))
    return reach


def test_no_headers_include_each_other():
    graph = {path: set(includes(path)) for path in SOURCES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES) > 100


def test_layers_include_only_those_below():
    reach = {**reach_of_layers(), "include": {"include"}}
    assert {layer_of(path) for path in SOURCES} == {*reach, *FRONT_ENDS}
    upward = [
        (path, header)
        for path in SOURCES
        if layer_of(path) in reach
        for header in includes(path)
        if layer_of(header) not in reach[layer_of(path)]
    ]
    assert upward == []


def test_front_ends_see_one_internal_header():
    seen = {
        header
        for path in SOURCES
        if layer_of(path) in FRONT_ENDS
        for header in includes(path)
        if layer_of(header) not in {"include", *FRONT_ENDS[layer_of(path)]}
    }
    assert seen == {ROOT / "src/client/frontend.h"}


def test_one_folder_knows_slurms_headers():
    knowing = {path.parent for path in SOURCES if "#include <slurm/slurm" in path.read_text()}
    assert knowing == {ROOT / "src/slurm"}
