"""Every outcome of a run."""

from collections import defaultdict
from collections.abc import Iterator

from .cells import Cell, Failure, Outcome, Time
from .contenders import Contender

# A crash or hang may be the fault of an earlier cell in the job, so it earns one more try.
MOST_FAILURES = 2


class Results:
    def __init__(self) -> None:
        self.outcomes: dict[tuple[Contender, Cell], dict[int, Outcome]] = defaultdict(dict)

    def add(self, contender: Contender, cell: Cell, round_number: int, outcome: Outcome) -> None:
        self.outcomes[contender, cell][round_number] = outcome

    def failures(self, contender: Contender, cell: Cell) -> list[Failure]:
        rounds = self.outcomes.get((contender, cell), {})
        return [outcome for outcome in rounds.values() if isinstance(outcome, Failure)]

    def all_failures(self) -> Iterator[tuple[Contender, Cell, Failure]]:
        """The last failure of each cell that had one."""
        for contender, cell in self.outcomes:
            for failure in self.failures(contender, cell)[-1:]:
                yield contender, cell, failure

    def given_up(self, contender: Contender, cell: Cell) -> bool:
        failures = self.failures(contender, cell)
        return len(failures) >= MOST_FAILURES or any(failure.final for failure in failures)

    def times(self, contender: Contender, cell: Cell) -> dict[int, Time]:
        """By round. A contender that once moved wrong data has none."""
        if any(failure.final for failure in self.failures(contender, cell)):
            return {}
        rounds = self.outcomes.get((contender, cell), {})
        return {number: time for number, time in rounds.items() if isinstance(time, Time)}

    def best(self, contender: Contender, cell: Cell) -> float | None:
        return min((time.median for time in self.times(contender, cell).values()), default=None)
