"""Times NWChem on bench/water.nw, and checks the energy."""

import re
import shutil
import tempfile
import time
from collections.abc import Hashable, Iterator
from pathlib import Path

from .cells import Cell, Outcome, Time
from .contenders import Contender
from .installs import TOP, Install, output_of
from .job import Job
from .options import Options
from .rmabench import ServiceCheck

PROGRAM = "nwchem.openmpi"
HARTREE = -76.243158186
TOLERANCE = 1e-8
LIMIT_SECONDS = 300


def nwchem_cells(options: Options) -> Iterator[Cell]:
    for ranks in options.ranks or [2]:
        yield Cell("ccsd(t)", "nwchem", 0, "allocated", f"{ranks} ranks", ranks)


class Nwchem:
    def __init__(self, options: Options) -> None:
        self.limit = options.limit or LIMIT_SECONDS
        self.service = ServiceCheck(options)

    def available(self, install: Install) -> bool:
        lookup = [*install.enter, "sh", "-c", f"command -v {PROGRAM}"]
        return not install.mpich and bool(output_of(*lookup))

    def job_of(self, cell: Cell) -> Hashable:
        return cell

    def run(self, contender: Contender, cells: list[Cell]) -> Iterator[tuple[Cell, Outcome]]:
        for cell in cells:
            yield cell, self.service.failure(contender, cell) or self.calculate(contender, cell)

    def calculate(self, contender: Contender, cell: Cell) -> Outcome:
        command = contender.command(cell, ["env", "OMP_NUM_THREADS=1", PROGRAM, "water.nw"])
        # The Debian 13 tree shares /tmp.
        with tempfile.TemporaryDirectory(prefix="rdmax-nwchem-", dir="/tmp") as scratch:
            shutil.copy(TOP / "bench/water.nw", scratch)
            start = time.monotonic()
            with Job(command, Path(scratch)) as job:
                if not job.finish(self.limit):
                    return job.failure()
            nanoseconds = (time.monotonic() - start) * 1e9
        energy = re.search(r"CCSD\(T\) total energy / hartree\s*=\s*(\S+)", "\n".join(job.seen))
        if not (energy and abs(float(energy[1]) - HARTREE) <= TOLERANCE):
            return job.failure(f"wrong energy: {energy[1] if energy else 'none'}", final=True)
        return Time(nanoseconds, nanoseconds, nanoseconds)
