"""Runs bench/src, starting it again after any cell that crashes or hangs."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from .cells import Cell, Failure, Outcome, Time
from .contenders import Contender, usable_cores
from .installs import PYTHON, TOP, Install, output_of
from .job import Job
from .options import Options

START_SECONDS = 30
FINALIZE_SECONDS = 3


def argument_for(cell: Cell) -> str:
    return f"{cell.operation}:{cell.size}:{cell.flavour}"


def read_outcome(job: Job, contender: Contender, cell: Cell, line: str) -> Outcome:
    status, *fields = line.split()[2:]
    if status != "ok":
        return job.failure({"wrong": "wrong data", "refused": "no window"}[status], final=True)
    served, expected = tuple(fields[5:]), contender.expected_service(cell)
    if served != expected:
        return job.failure(f"served by '{' '.join(served)}', not '{' '.join(expected)}'", True)
    return Time(*map(float, fields[:5]))


@dataclass(frozen=True)
class Rmabench:
    options: Options
    limit: float = 4
    usual_batch_ms: float = 2

    def available(self, install: Install) -> bool:
        """Other languages need their bindings, which only the Open MPIs are taken to have."""
        if self.options.language == "c" or install.mpich:
            return self.options.language == "c"
        if self.options.language == "python":
            return bool(output_of(*install.enter, PYTHON, "-m", "mpi4py", "--version"))
        return bool(output_of(*install.enter, "mpifort", "--version"))

    def job_of(self, cell: Cell) -> Hashable:
        return (cell.ranks, cell.threads, cell.apart)

    def run(self, contender: Contender, cells: list[Cell]) -> Iterator[tuple[Cell, Outcome]]:
        done = 0
        while done < len(cells):
            for result in self.run_job(contender, cells[done:]):
                done += 1
                yield result

    def batch_ms(self, cell: Cell) -> float:
        # Ranks or threads that share a core need a batch of many time slices.
        crowded = cell.ranks > 2 or (cell.threads and not cell.is_mix)
        return self.options.batch_ms or (40 if crowded else self.usual_batch_ms)

    def program(self, contender: Contender, cells: list[Cell]) -> list[str]:
        install, language = contender.install, self.options.language
        words = [PYTHON, str(TOP / "bench/mix_loop.py")] if language == "python" else []
        words += [str(install.rmabench_in(language)), "-b", str(self.options.batches)]
        words += ["-u", str(round(self.batch_ms(cells[0]) * 1000))]
        words += ["-t", str(cells[0].threads)] if cells[0].threads else []
        if cells[0].ranks == 2 <= len(usable_cores()) and not contender.mpirun:
            baton = TOP / "build/bench/baton"
            baton.parent.mkdir(parents=True, exist_ok=True)
            baton.write_bytes(bytes(4))
            words += ["-d", str(baton)]
        return words + [argument_for(cell) for cell in cells]

    def run_job(self, contender: Contender, cells: list[Cell]) -> Iterator[tuple[Cell, Outcome]]:
        """Yields at least one outcome, and stops at the cell that ends the job."""
        planned = self.batch_ms(cells[0]) * self.options.batches / 1000
        limit = (self.options.limit or self.limit) + 5 * planned
        with Job(contender.command(cells[0], self.program(contender, cells))) as job:
            if job.wait_for("ready", START_SECONDS) is None:
                yield from ((cell, job.failure("did not start")) for cell in cells)
                return
            for cell in cells:
                line = job.wait_for(f"cell {argument_for(cell)} ", limit)
                if line is None:
                    yield cell, job.failure()
                    return
                yield cell, read_outcome(job, contender, cell, line)
            job.finish(FINALIZE_SECONDS)


class ServiceCheck:
    """Other people's programs do not print window info, so rmabench reads it in their settings."""

    def __init__(self, options: Options) -> None:
        self.rmabench = Rmabench(options)
        self.known: dict[tuple[Contender, Cell], Outcome] = {}

    def failure(self, contender: Contender, cell: Cell) -> Failure | None:
        if not contender.is_rdmax:
            return None
        probe = Cell("probe", "acc", 8, cell.flavour, ranks=cell.ranks)
        if (contender, probe) not in self.known:
            self.known[contender, probe] = dict(self.rmabench.run(contender, [probe]))[probe]
        outcome = self.known[contender, probe]
        return outcome if isinstance(outcome, Failure) else None
