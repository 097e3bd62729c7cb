"""Runs the contenders in turns, and shows how far it has come."""

import sys
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from .cells import Cell, Failure
from .contenders import Contender
from .results import Results
from .runner import Runner
from .suites import Suite

ERASE_LINE = "\r\033[K"


@dataclass(frozen=True)
class Turn:
    round_number: int
    contender: Contender
    cells: list[Cell]


def plan_turns(suite: Suite, contenders: list[Contender], rounds: int) -> Iterator[Turn]:
    """Times that are compared lie close together, and every other round runs backwards."""
    jobs: dict[Hashable, list[Cell]] = defaultdict(list)
    for cell in suite.cells:
        jobs[suite.runner.job_of(cell)].append(cell)
    for number in range(1, rounds + 1):
        for place in dict.fromkeys(contender.place for contender in contenders):
            order = [contender for contender in contenders if contender.place == place]
            for cells in jobs.values():
                for contender in order if number % 2 else reversed(order):
                    entered = [cell for cell in cells if contender.enters(cell)]
                    if any(cell.uses_window for cell in entered):
                        yield Turn(number, contender, entered)


class Progress:
    """One line that is redrawn on a terminal; elsewhere, a line for each turn."""

    def __init__(self, turns: list[Turn]) -> None:
        self.total = sum(len(turn.cells) for turn in turns)
        self.done = 0
        self.start = time.monotonic()
        self.redraws = sys.stderr.isatty()

    def heading(self, turn: Turn) -> str:
        position = f"[{100 * self.done // self.total:3}% {time.monotonic() - self.start:4.0f} s]"
        return f"{position} round {turn.round_number}, {turn.contender.place}, {turn.contender}"

    def begin(self, turn: Turn, skipped: int) -> None:
        self.done += skipped
        self.write(self.heading(turn), stays=not self.redraws)

    def step(self, turn: Turn, cell: Cell) -> None:
        self.done += 1
        if self.redraws:
            self.write(f"{self.heading(turn)}: {cell}", stays=False)

    def write(self, text: str, stays: bool) -> None:
        start = ERASE_LINE if self.redraws else ""
        print(start + text, end="\n" if stays else "", file=sys.stderr, flush=True)


def take_turn(turn: Turn, runner: Runner, results: Results, progress: Progress) -> None:
    cells = [cell for cell in turn.cells if not results.given_up(turn.contender, cell)]
    progress.begin(turn, skipped=len(turn.cells) - len(cells))
    if not cells:
        return
    for cell, outcome in runner.run(turn.contender, cells):
        results.add(turn.contender, cell, turn.round_number, outcome)
        progress.step(turn, cell)
        if isinstance(outcome, Failure) and turn.contender.is_rdmax:
            progress.write(f"  {turn.contender} failed {cell}: {outcome.reason}", stays=True)


def run_turns(suite: Suite, contenders: list[Contender], rounds: int, results: Results) -> None:
    turns = list(plan_turns(suite, contenders, rounds))
    progress = Progress(turns)
    for turn in turns:
        take_turn(turn, suite.runner, results, progress)
    progress.write(f"finished in {time.monotonic() - progress.start:.0f} s", stays=True)
