"""What the harness needs from a program that it times."""

from collections.abc import Hashable, Iterator
from typing import Protocol

from .cells import Cell, Outcome
from .contenders import Contender
from .installs import Install


class Runner(Protocol):
    def available(self, install: Install) -> bool:
        """Whether the program exists for this installation."""

    def job_of(self, cell: Cell) -> Hashable:
        """Equal for cells that one job can time."""

    def run(self, contender: Contender, cells: list[Cell]) -> Iterator[tuple[Cell, Outcome]]:
        """Yields one outcome for each cell."""
