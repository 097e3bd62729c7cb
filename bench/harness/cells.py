"""What is measured, and what can come of measuring it."""

from __future__ import annotations

from dataclasses import dataclass

USUAL_FLAVOURS = ("allocated", "created", "dynamic")
FLAVOURS = (*USUAL_FLAVOURS, "alloc-mem")  # the last is created over MPI_Alloc_mem
FLOORS = ("socket", "memcpy", "by-hand")
PLACES = {
    "node": "One node",
    "tcp": "Two hosts, TCP",
    "ofi": "btl/ofi, shm provider",
    "ucx": "Two hosts, pml/ucx on TCP",
    "cm": "Two hosts, pml/cm on libfabric's tcp",
    "cluster": "Two hosts of your own",
}
KIB = 1 << 10
MIB = 1 << 20


@dataclass(frozen=True)
class Cell:
    """One operation on one kind of window. `name` is what --ops selects."""

    name: str
    operation: str
    size: int
    flavour: str
    detail: str = ""
    ranks: int = 2
    threads: int = 0  # above 0, MPI starts with MPI_THREAD_MULTIPLE
    sync: str = ""  # OSU's -s
    yardstick: Cell | None = None  # the same exchange by send and receive, or a floor
    # In a second job. Between hosts, the kernel can add 5 us to every message of 8 KiB, for any
    # contender, depending on what else the connection has carried.
    apart: bool = False
    derived: bool = False  # in the suite wide, it has a derived datatype

    @property
    def label(self) -> str:
        return f"{self.name} {self.detail}".strip()

    @property
    def is_mix(self) -> bool:
        return "/" in self.operation

    @property
    def uses_window(self) -> bool:
        return self.flavour != "none"

    def __str__(self) -> str:
        return f"{self.label} ({self.flavour})" if self.uses_window else self.label


@dataclass(frozen=True)
class Time:
    """Nanoseconds for one operation: the median batch, and the two extremes."""

    median: float
    fastest: float
    slowest: float
    # A cache line's round trip between the two cores, before and after; 0 if it was not timed.
    distance_before: float = 0
    distance_after: float = 0

    def is_comparable_to(self, other: "Time") -> bool:
        """Whether the cores stayed about equally far apart through both."""
        distances = [self.distance_before, self.distance_after,
                     other.distance_before, other.distance_after]
        return max(distances) <= 2 * min(distances)


@dataclass(frozen=True)
class Failure:
    reason: str
    output: str = ""
    final: bool = False  # another try is pointless, and earlier times do not count


Outcome = Time | Failure


class BenchError(Exception):
    """The run cannot go on; the message says why."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def format_size(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} B"


def format_time(nanoseconds: float) -> str:
    for unit, name in ((1e9, "s"), (1e6, "ms"), (1e3, "us")):
        if nanoseconds >= unit * 0.9995:
            return f"{nanoseconds / unit:.3g} {name}"
    return f"{nanoseconds:.3g} ns"
