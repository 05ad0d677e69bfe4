"""Draws how much faster each job is than under plain Numba, as SVG."""

import math
from typing import NamedTuple

LEFT, WIDTH, ROW = 190, 480, 20
TICKS = (1, 2, 5, 10, 20, 50, 100)


class Bar(NamedTuple):
    name: str
    gain: float
    by_hand: float | None = None


def place(gain: float) -> float:
    return round(LEFT + WIDTH * math.log(gain) / math.log(TICKS[-1] * 2), 1)


def draw(groups: dict[str, list[Bar]]) -> str:
    shapes, y = [], 0
    for title, bars in groups.items():
        y += ROW + 10
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        for bar in bars:
            y += ROW
            start, end = sorted([LEFT, place(bar.gain)])
            shapes += [
                f'<text x="{LEFT - 14}" y="{y}" text-anchor="end">{bar.name}</text>',
                f'<rect x="{start}" y="{y - 12}" width="{end - start:.1f}" height="15" fill="#2a6f97"/>',
                f'<text x="{LEFT + WIDTH + 50}" y="{y}" text-anchor="end">{bar.gain:.1f}×</text>',
            ]
            if bar.by_hand:
                shapes.append(
                    f'<circle cx="{place(bar.by_hand)}" cy="{y - 4}" r="5" fill="#e07a1f"/>'
                )
    grid = [
        f'<path d="M{place(tick)} 36V{y + 8}" stroke="#ccc"/>'
        f'<text x="{place(tick)}" y="{y + 24}" text-anchor="middle">{tick}×</text>'
        for tick in TICKS
    ]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 60}" height="{y + 34}" '
        'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *grid, *shapes, "</svg>\n"])
