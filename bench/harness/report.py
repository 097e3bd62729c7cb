"""The tables and the summary, as text."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import geometric_mean

from .cells import FLAVOURS, FLOORS, PLACES, counted, format_time
from .compare import CLIFF_ABOVE, Comparison, Ratio, Row, cliffs, mean, middle
from .results import Results

MOST_NAMED = 8


def title(comparison: Comparison) -> str:
    return f"{PLACES[comparison.subject.place]}: {comparison.subject}"


def format_ratio(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def ratio_columns(ratio: Ratio | None) -> list[str]:
    if not ratio:
        return ["", ""]
    spread = f"{format_ratio(ratio.low)}-{format_ratio(ratio.high)}"
    return [format_ratio(ratio.value), spread if ratio.low < ratio.high else ""]


def row_columns(row: Row) -> list[str]:
    return [
        row.cell.label,
        row.cell.flavour if row.cell.uses_window else "",
        format_time(row.time),
        *([str(row.best.peer), format_time(row.best.peer_time)] if row.best else ["", ""]),
        *ratio_columns(row.best),
        "LOST" if row.best and row.best.lost else "",
        *ratio_columns(row.stock),
        format_ratio(row.yardsticks) if row.yardsticks else "",
    ]


def table(comparison: Comparison) -> Iterator[str]:
    """Columns with nothing in them are left out."""
    floors = any(row.cell.name in FLOORS for row in comparison.rows)
    heading = ["operation", "window", "time", "best peer", "its time", "ratio", "spread", ""]
    heading += [f"vs {comparison.stock}", "spread", "x floor" if floors else "x send/recv"]
    columns = zip(heading, *map(row_columns, comparison.rows))
    padded = [
        [text.ljust(max(map(len, column))) for text in column]
        for column in columns
        if any(column[1:])
    ]
    yield title(comparison)
    yield from ("  " + "  ".join(line).rstrip() for line in zip(*padded))


def mean_line(against: str, ratios: list[tuple[Row, Ratio | None]]) -> Iterator[str]:
    if overall := mean(ratio for _, ratio in ratios):
        parts = [
            f"{flavour} {format_ratio(part[0])}"
            for flavour in FLAVOURS
            if (part := mean(ratio for row, ratio in ratios if row.cell.flavour == flavour))
        ]
        figure = f"{format_ratio(overall[0])} over {counted(overall[1], 'cell')}"
        yield f"  geometric mean against {against}: {figure} ({', '.join(parts)})"
        yield f"  median against {against}: {format_ratio(middle(ratio for _, ratio in ratios))}"


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent="      ",
                         break_on_hyphens=False)


def parts_of_mixes(rows: list[Row]) -> Iterator[str]:
    mixes = [row for row in rows if row.cell.is_mix]
    for part, chosen in (
        ("MPI_THREAD_SINGLE", [row for row in mixes if not row.cell.threads]),
        ("MPI_THREAD_MULTIPLE", [row for row in mixes if row.cell.threads]),
        ("derived datatypes", [row for row in mixes if row.cell.derived]),
    ):
        yield from mean_line(f"the best peer, {part}", [(row, row.best) for row in chosen])
    if by_hand := [row.yardsticks for row in mixes if row.yardsticks]:
        figures = f"mean {geometric_mean(by_hand):.2f}, at most {max(by_hand):.2f}"
        yield f"  time over that of a loop by hand, in {counted(len(by_hand), 'cell')}: {figures}"


def summary(comparison: Comparison) -> Iterator[str]:
    rows = comparison.rows
    yield from parts_of_mixes(rows)
    yield from mean_line("the best peer", [(row, row.best) for row in rows])
    yield from mean_line(str(comparison.stock), [(row, row.stock) for row in rows])
    behind = [(row.best, row.cell) for row in rows if row.best and row.best.value < 1]
    behind.sort(key=lambda entry: entry[0].value)
    for heading, lost in (("lost", True), ("behind within the noise", False)):
        cells = [f"{cell} {format_ratio(r.value)}" for r, cell in behind if r.lost == lost]
        if cells:
            yield from wrapped(f"{heading}, {len(cells)}: {', '.join(cells)}")
    for small, large in cliffs(comparison):
        step = f"{format_time(small.time)} to {format_time(large.time)}"
        yield f"  cliff (over {CLIFF_ABOVE} times) at {large.cell}: {step}"


def failures(results: Results) -> Iterator[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for contender, cell, failure in results.all_failures():
        groups[f"{contender.place}, {contender}, {failure.reason}"].append(str(cell))
    if groups:
        yield "Failed in at least one round"
    for heading, cells in groups.items():
        more = f" and {len(cells) - MOST_NAMED} more" if len(cells) > MOST_NAMED else ""
        yield from wrapped(f"{heading}: {', '.join(cells[:MOST_NAMED])}{more}")


def report(comparisons: list[Comparison], results: Results) -> str:
    parts: list[Iterable[str]] = [table(comparison) for comparison in comparisons]
    parts.append(failures(results))
    for comparison in comparisons:
        if lines := list(summary(comparison)):
            parts.append([title(comparison), *lines])
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts)))
