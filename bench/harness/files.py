"""The CSV files and the log of failures."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path

from .cells import Time
from .compare import Comparison, Ratio
from .results import Results

Line = list[object]


def write_csv(path: Path, lines: Iterable[Line]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(lines)


def time_lines(results: Results) -> Iterator[Line]:
    yield ["place", "contender", "operation", "bytes", "window", "round", "outcome",
           "median_ns", "fastest_ns", "slowest_ns", "distance_before_ns", "distance_after_ns"]
    for (contender, cell), rounds in results.outcomes.items():
        for number, outcome in rounds.items():
            start: Line = [contender.place, contender, cell.label, cell.size, cell.flavour, number]
            if isinstance(outcome, Time):
                yield [*start, "ok", *astuple(outcome)]
            else:
                yield [*start, outcome.reason, *[""] * 5]


def ratio_fields(ratio: Ratio | None) -> Line:
    if not ratio:
        return [""] * 5
    figures = (f"{figure:.4g}" for figure in (ratio.value, ratio.low, ratio.high))
    return [ratio.peer, ratio.peer_time, *figures]


def ratio_lines(comparisons: list[Comparison]) -> Iterator[Line]:
    yield ["place", "subject", "operation", "bytes", "window", "ns",
           "best_peer", "best_ns", "best_ratio", "best_low", "best_high", "lost",
           "stock", "stock_ns", "stock_ratio", "stock_low", "stock_high", "times_send_recv"]
    for comparison in comparisons:
        for row in comparison.rows:
            yield [
                comparison.subject.place, comparison.subject,
                row.cell.label, row.cell.size, row.cell.flavour, row.time,
                *ratio_fields(row.best), int(bool(row.best and row.best.lost)),
                *ratio_fields(row.stock), f"{row.yardsticks:.4g}" if row.yardsticks else "",
            ]


def failure_log(results: Results) -> str:
    return "".join(
        f"== {contender.place}, {contender}, {cell}: {failure.reason}\n{failure.output}\n\n"
        for contender, cell, failure in results.all_failures()
    )
