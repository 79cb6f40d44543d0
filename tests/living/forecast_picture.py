"""Forecast against real wait, as an SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .forecast_score import NEVER, Case

TICKS = {"1 min": 60, "10 min": 600, "1 h": 3600, "6 h": 21600, "24 h": 86400}
LEAST, MOST = 40, 130000
MARGIN, SIDE = 70, 440
KEPT, PASSED = "#2166ac", "#d6604d"


def position(seconds: float) -> float:
    part = math.log(min(max(seconds, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return round(SIDE * part, 1)


def point(forecast: float, real: float) -> tuple[float, float]:
    return MARGIN + position(forecast), round(20 + SIDE - position(real), 1)


def text(x: float, y: float, words: str, more: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {more}>{words}</text>'


def draw(cases: Sequence[Case]) -> str:
    """Of the jobs that started, and had a forecast."""
    band: list[tuple[float, float]] = [
        (LEAST, LEAST),
        (2 * LEAST, LEAST),
        (MOST, MOST / 2),
        (MOST, MOST),
    ]
    band += [(MOST / 2, MOST), (LEAST, 2 * LEAST)]
    corners = " ".join("{},{}".format(*point(*corner)) for corner in band)
    right, bottom = MARGIN + SIDE, 20 + SIDE
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 20}" height="{bottom + 50}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<polygon points="{corners}" fill="#e8e8e8"/>',
    ]

    for label, seconds in TICKS.items():
        x, y = point(seconds, seconds)
        parts.append(f'<path d="M{x} 20V{bottom}M{MARGIN} {y}H{right}" stroke="#ccc"/>')
        parts += [text(x, bottom + 18, label), text(MARGIN - 6, y + 4, label, 'text-anchor="end"')]

    for case in cases:
        if case.wait < NEVER and case.row["wait_p50_s"] is not None:
            x, y = point(case.row["wait_p50_s"], case.wait)
            colour = KEPT if case.held("wait_p90_s") else PASSED
            parts.append(f'<circle cx="{x}" cy="{y}" r="2" fill="{colour}" opacity=".6"/>')

    legend = [
        ("started within wait_p90_s", KEPT),
        ("started after it, or had none", PASSED),
        ("grey: within a factor of two", "#555"),
    ]
    for line, (words, colour) in enumerate(legend):
        parts.append(text(MARGIN + 28, 58 + 17 * line, words, f'fill="{colour}"'))

    parts.append(text(MARGIN + SIDE / 2, bottom + 40, "forecast (wait_p50_s)"))
    parts.append(
        text(-20 - SIDE / 2, 16, "real wait", 'text-anchor="middle" transform="rotate(-90)"')
    )
    return "\n".join([*parts, "</svg>", ""])
