"""Runs the one-sided programs of the OSU micro-benchmarks, which the user has built."""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path

from .cells import KIB, Cell, Outcome, Time, format_size
from .contenders import ON_TWO_HOSTS, Contender
from .installs import Install
from .job import Job
from .options import Options
from .rmabench import ServiceCheck

PROGRAMS = (
    "put_latency", "get_latency", "acc_latency", "get_acc_latency", "fop_latency", "cas_latency",
    "put_bw", "get_bw", "put_bibw",
)
WINDOWS = {"allocated": "allocate", "created": "create", "dynamic": "dynamic"}
LIMIT_SECONDS = 30


def osu_cells(options: Options) -> Iterator[Cell]:
    for name in PROGRAMS:
        one_size = name in ("fop_latency", "cas_latency")
        for sync in options.syncs:
            if name == "put_bibw" and sync not in ("fence", "pscw"):
                continue
            for flavour in (flavour for flavour in options.flavours if flavour in WINDOWS):
                for size in [8] if one_size else options.sizes or [8, KIB, 16 * KIB]:
                    detail = f"{sync} {format_size(size)}"
                    yield Cell(name, f"osu_{name}", size, flavour, detail, sync=sync)


def is_bandwidth(cell: Cell) -> bool:
    return cell.name.endswith("bw")


def read_outcome(job: Job, cell: Cell, finished: bool) -> Outcome:
    """A bandwidth becomes the time of one transfer, so that every ratio reads the same way."""
    row = re.search(rf"^{cell.size}\s+(\d+\.\d+)\s*$", "\n".join(job.seen), re.M)
    if not row:
        return job.failure("did not reach this size" if finished else "")
    if float(row[1]) == 0:
        return job.failure("printed zero; build it with more decimals", final=True)
    nanoseconds = 1000 * (cell.size / float(row[1]) if is_bandwidth(cell) else float(row[1]))
    return Time(nanoseconds, nanoseconds, nanoseconds)


class Osu:
    def __init__(self, options: Options, folder: Path) -> None:
        self.folder = folder
        self.limit = options.limit or LIMIT_SECONDS
        self.service = ServiceCheck(options)

    def folder_for(self, install: Install) -> Path:
        own = self.folder / ("mpich" if install.mpich else install.series)
        return self.folder if install.local and not own.is_dir() else own

    def available(self, install: Install) -> bool:
        return any(self.folder_for(install).glob("osu_*"))

    def job_of(self, cell: Cell) -> Hashable:
        return (cell.name, cell.flavour, cell.sync)

    def run(self, contender: Contender, cells: list[Cell]) -> Iterator[tuple[Cell, Outcome]]:
        first = cells[0]
        if failure := self.service.failure(contender, first):
            yield from ((cell, failure) for cell in cells)
            return
        iterations = 200 if contender.place in ON_TWO_HOSTS else 5000
        iterations //= 20 if is_bandwidth(first) else 1
        sizes = [cell.size for cell in cells]
        program = [f"./{first.operation}", "-w", WINDOWS[first.flavour], "-s", first.sync]
        program += ["-m", f"{min(sizes)}:{max(sizes)}"]
        program += ["-i", str(iterations), "-x", str(iterations // 5)]
        # The current folder is one that the Debian 13 tree can see.
        with Job(contender.command(first, program), self.folder_for(contender.install)) as job:
            finished = job.finish(self.limit)
        # A job that dies keeps the sizes that it printed, but the largest always takes the blame.
        for cell in cells:
            blamed = not finished and cell.size == max(sizes)
            yield cell, job.failure() if blamed else read_outcome(job, cell, finished)
