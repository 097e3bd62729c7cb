"""Turns times into ratios. A ratio is a peer's time over the subject's: above 1, we are faster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from statistics import geometric_mean, median

from .cells import Cell, format_size
from .contenders import Contender
from .results import Results

# A cell is lost if its ratio is below this and it was behind in every round.
LOST_BELOW = 0.95
# Twice the bytes may cost this many times the time.
CLIFF_ABOVE = 2.5


@dataclass(frozen=True)
class Ratio:
    """Best round over best round, with the lowest and highest ratio inside one round. Only rounds
    with the cores equally far apart are compared, unless there are no two such."""

    peer: Contender
    own_time: float
    peer_time: float
    value: float
    low: float
    high: float

    @property
    def lost(self) -> bool:
        return self.value < LOST_BELOW and self.high < 1


@dataclass(frozen=True)
class Row:
    cell: Cell
    time: float
    best: Ratio | None
    stock: Ratio | None
    yardsticks: float | None  # the time in units of the subject's own send and receive


@dataclass(frozen=True)
class Comparison:
    subject: Contender
    stock: Contender | None
    rows: list[Row]


def ratio_against(
    results: Results, subject: Contender, peer: Contender, cell: Cell
) -> Ratio | None:
    ours, theirs = results.times(subject, cell), results.times(peer, cell)
    if not theirs:
        return None
    pairs = list(product(ours, theirs))
    pairs = [(one, other) for one, other in pairs
             if ours[one].is_comparable_to(theirs[other])] or pairs
    own_time, peer_time = min((ours[one].median, theirs[other].median) for one, other in pairs)
    rounds = [peer_time / own_time]
    rounds += [theirs[one].median / ours[one].median for one, other in pairs if one == other]
    return Ratio(peer, own_time, peer_time, rounds[0], min(rounds), max(rounds))


def peers_of(subject: Contender, contenders: list[Contender], any_install: bool) -> list[Contender]:
    """Without `any_install`, other installations count only if the subject's own has no peer."""
    peers = [c for c in contenders if c.place == subject.place and c.peer != subject.peer]
    own = [peer for peer in peers if peer.install == subject.install]
    return own if own and not any_install else peers


def compare(
    results: Results, subject: Contender, peers: list[Contender], cells: list[Cell]
) -> Comparison:
    rdmas = [peer for peer in peers if peer.peer.name == "rdma"]
    stock = max(rdmas, key=lambda peer: peer.install.version, default=None)
    rows = []
    for cell in cells:
        time = results.best(subject, cell)
        if time is None:
            continue
        rivals = peers if cell.uses_window else []
        ratios = [r for peer in rivals if (r := ratio_against(results, subject, peer, cell))]
        best = min(ratios, key=lambda ratio: ratio.value, default=None)
        against_stock = next((ratio for ratio in ratios if ratio.peer == stock), None)
        yardstick = results.best(subject, cell.yardstick) if cell.yardstick else None
        if cell.is_mix and subject.place not in ("node", "ofi"):
            yardstick = None  # a loop by hand is a floor only for mapped memory
        rows.append(Row(cell, best.own_time if best else time, best, against_stock,
                        time / yardstick if yardstick else None))
    return Comparison(subject, stock, rows)


def mean(ratios: Iterable[Ratio | None]) -> tuple[float, int] | None:
    """The geometric mean, and the number of cells in it."""
    values = [ratio.value for ratio in ratios if ratio]
    return (geometric_mean(values), len(values)) if values else None


def middle(ratios: Iterable[Ratio | None]) -> float:
    """The median, which a few cells cannot carry as they can the mean."""
    return median(ratio.value for ratio in ratios if ratio)


def cliffs(comparison: Comparison) -> Iterator[tuple[Row, Row]]:
    """The steps of a sweep at which twice the bytes cost much more than twice the time."""
    rows = {row.cell: row for row in comparison.rows}
    for cell, row in rows.items():
        double = rows.get(replace(cell, size=2 * cell.size, detail=format_size(2 * cell.size)))
        if double and double.time > CLIFF_ABOVE * row.time:
            yield row, double
