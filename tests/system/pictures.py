"""Makes the README's pictures from a test cluster. tests/pictures.sh starts it."""

import contextlib
import html
import json
import math
import random
import re
import time

from ..cluster import Sandbox, busy
from . import product
from .browser import Browser

COLORS = ["#1c2128", "#f0625d", "#43c07f", "#d9a441", "#6ba3f0", "#c08cf0", "#56c2d6", "#e6e9ed"]


def as_page(screen):
    """tmux's colours as HTML. It sets only the eight plain ones."""
    ink, paper, bold, spans = 7, 0, False, []
    for codes, text in re.findall(r"(?:\x1b\[([\d;]*)m|^)([^\x1b]*)", screen):
        for code in map(int, (codes or "0").split(";")):
            ink = 7 if code in (0, 39) else code - 30 if code // 10 == 3 else ink
            paper = 0 if code in (0, 49) else code - 40 if code // 10 == 4 else paper
            bold = code == 1 or (bold and code != 0)
        style = f"color:{COLORS[ink]};background:{COLORS[paper]};font-weight:{700 if bold else 400}"
        spans.append(f'<span style="{style}">{html.escape(text)}</span>')

    font = "font:15px/18px 'DejaVu Sans Mono';margin:10px"
    body = f'<body style="margin:0;background:{COLORS[0]}">'
    return f'<meta charset=utf-8>{body}<pre style="{font}">{"".join(spans)}'


def write_week(path):
    """The cluster has no past, so this one is made up."""
    rng, now = random.Random(1), int(time.time())
    with path.open("w") as log:
        for hour in range(168):
            totals, demand = [], []
            for kind, nodes in busy.TYPES.items():
                total = 4 * len(nodes.split())
                down = 8 if kind == "a100" and 60 < hour < 80 else 0
                used = round(
                    (total - down) * (0.65 + 0.25 * math.sin(hour / 3.82) + rng.uniform(-0.1, 0.1))
                )
                totals.append([kind, False, used, total - down - used, total])
                if kind in ("a100", "h100"):
                    waiting = max(0, round(total * (math.sin(hour / 3.82) + (60 < hour < 90))))
                    demand.append([kind, False, waiting, 4 * (hour % 48 < 12)])

            sample = {
                "slurm_gpustat_history": 1,
                "time": product.iso(now - (168 - hour) * 3600),
                "ms": 0,
            }
            sample.update(cluster="demo", partitions=[], totals=totals, users=[])
            sample.update(demand=[], total_demand=demand)
            log.write(json.dumps(sample) + "\n")


def main():
    images = product.ROOT / "docs/images"
    with Sandbox() as sandbox, contextlib.closing(Browser(sandbox.path)) as browser:
        product.copy_to(sandbox.path)
        cluster = busy.random_scene(sandbox, 3, "tiers")
        cluster.run(["scontrol", "update", "node=h2", "state=drain", "reason=fan, ticket 4711"])

        terminal = product.Terminal(sandbox, cluster, 80, 16)
        terminal.type("top")
        terminal.wait_for("Summary: 1")
        terminal.run("send-keys", "3")
        terminal.wait_for("Nodes: 1")
        (sandbox.path / "top.html").write_text(as_page(terminal.screen("-e", "-N")))
        browser.visit(sandbox.path / "top.html", (744, 308)).photograph(images / "top.png", 308)

        write_week(sandbox.path / "log")
        for view, height in (("status", 760), ("history", 845)):
            page = sandbox.path / f"{view}.html"
            product.gpustat(cluster, f"{view} --log {sandbox.path}/log --output {page}")
            browser.open(page, (1200, 800)).photograph(images / f"{view}.png", height)


if __name__ == "__main__":
    main()
