"""The ratios against the best peer as an SVG chart: a panel for each place and host."""

import math
from collections.abc import Iterator
from html import escape

from .cells import FLAVOURS, PLACES
from .compare import Comparison, Ratio, mean, middle
from .report import format_ratio

COLOURS = dict(zip(FLAVOURS, ("#0072b2", "#e69f00", "#009e73", "#cc79a7")))
LEFT, TOP, PANEL, GAP, ROW, BAR = 190, 112, 190, 26, 30, 6
# The axis, in powers of two. A ratio beyond it is drawn to the edge.
LOWEST, HIGHEST = -2, 4


def text(x: float, y: float, content: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def position(ratio: float) -> float:
    power = min(max(math.log2(ratio), LOWEST), HIGHEST)
    return PANEL * (power - LOWEST) / (HIGHEST - LOWEST)


def bar(ratio: Ratio, y: float, colour: str) -> Iterator[str]:
    start, end = sorted((position(1), position(ratio.value)))
    yield box(start, y, end - start, BAR, colour)
    yield box(position(ratio.low), y + 2.5, position(ratio.high) - position(ratio.low), 1, "#222")


def panel(comparison: Comparison, labels: list[str]) -> Iterator[str]:
    yield text(PANEL / 2, -46, PLACES[comparison.subject.place])
    if overall := mean(row.best for row in comparison.rows):
        median = middle(row.best for row in comparison.rows)
        figures = f"mean {format_ratio(overall[0])}, median {format_ratio(median)}"
        yield text(PANEL / 2, -30, f"{comparison.subject}, {figures}")
    for power in range(LOWEST, HIGHEST + 1):
        x = position(2.0**power)
        yield box(x - 0.5, 0, 1, ROW * len(labels), "#ccc" if power else "#222")
        yield text(x, -6, f"{2**power}" if power >= 0 else f"1/{2**-power}")
    for row in comparison.rows:
        if row.best:
            y = ROW * labels.index(row.cell.label) + 3 + BAR * FLAVOURS.index(row.cell.flavour)
            yield from bar(row.best, y, COLOURS[row.cell.flavour])


def frame(labels: list[str], width: int) -> Iterator[str]:
    yield text(10, 20, "The best peer's time over ours; right of 1 is faster.", "start")
    for index, (flavour, colour) in enumerate(COLOURS.items()):
        yield box(10 + 90 * index, 31, 10, 10, colour)
        yield text(24 + 90 * index, 40, flavour, "start")
    yield box(370, 36, 16, 1, "#222")
    yield text(390, 40, "spread of the rounds", "start")
    for index, label in enumerate(labels):
        if index % 2 == 0:
            yield box(0, TOP + ROW * index, width, ROW, "#f3f3f3")
        yield text(LEFT - 14, TOP + ROW * index + 19, label, "end")


def chart(comparisons: list[Comparison]) -> str:
    rows = [row for comparison in comparisons for row in comparison.rows if row.best]
    labels = list(dict.fromkeys(row.cell.label for row in rows))
    width = LEFT + (PANEL + GAP) * max(len(comparisons), 2)
    height = TOP + ROW * len(labels) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        box(0, 0, width, height, "#fff"),
        *frame(labels, width),
    ]
    for index, comparison in enumerate(comparisons):
        parts.append(f'<g transform="translate({LEFT + (PANEL + GAP) * index} {TOP})">')
        parts += [*panel(comparison, labels), "</g>"]
    return "\n".join([*parts, "</svg>", ""])
