"""One run: choose the contenders, build, take turns, report."""

import signal
import sys

from .cells import BenchError, counted
from .chart import chart
from .compare import compare, peers_of
from .contenders import PEERS, Contender, usable_cores
from .files import failure_log, ratio_lines, time_lines, write_csv
from .installs import Install, build, find_mpich, find_open_mpi
from .options import Options, parse_options
from .report import report
from .results import Results
from .suites import Suite, make_suite
from .turns import run_turns


def enter(name: str, install: Install, place: str, options: Options) -> Contender:
    if name != options.subject:
        return Contender(PEERS[name], install, place, mpirun=tuple(options.mpirun))
    mca = tuple((key, value) for key, value in options.mca)
    return Contender(PEERS[name], install, place, mca, options.routes, options.btl,
                     tuple(options.mpirun))


def choose_contenders(options: Options, suite: Suite) -> list[Contender]:
    installs = find_open_mpi(options.hosts) + find_mpich(options.mpich)
    installs = [install for install in installs if suite.runner.available(install)]
    if not installs:
        raise BenchError(f"the programs of the {options.suite} suite are not installed")
    chosen: list[Contender] = []
    for place in dict.fromkeys(options.places or suite.peers):
        names = dict.fromkeys([options.subject, *(options.peers or suite.peers.get(place, []))])
        names.pop("none", None)
        entries = [enter(name, install, place, options) for name in names for install in installs]
        present = [contender for contender in entries if contender.exists]
        if any(contender.peer.name == options.subject for contender in present):
            chosen += present
    for name in [options.subject, *options.peers]:
        if name != "none" and not any(contender.peer.name == name for contender in chosen):
            raise BenchError(f"{name} is not installed, or does not run in the chosen places")
    return chosen


def prepare(options: Options, contenders: list[Contender]) -> None:
    if len(usable_cores()) < 2:
        raise BenchError("timing needs two cores")
    options.out.mkdir(parents=True, exist_ok=True)
    for install in dict.fromkeys(contender.install for contender in contenders):
        names = dict.fromkeys(c.peer.name for c in contenders if c.install == install)
        print(f"{install}: {', '.join(names)}", flush=True)
        if not options.no_build:
            build(install, any(PEERS[name].osc == "rdmax" for name in names), options.language)


def is_subject(contender: Contender, options: Options) -> bool:
    """With and without its thread, rdmax gets a table each."""
    return contender.peer.name == options.subject or (
        contender.is_rdmax and options.subject == "rdmax"
    )


def publish(options: Options, suite: Suite, contenders: list[Contender], results: Results) -> None:
    subjects = [contender for contender in contenders if is_subject(contender, options)]
    comparisons = [
        compare(results, subject, peers_of(subject, contenders, suite.same_program), suite.cells)
        for subject in subjects
    ]
    comparisons = [c for c in comparisons if any(row.cell.uses_window for row in c.rows)]
    text = report(comparisons, results)
    print(f"\n{text}\n")
    out = options.out
    (out / "report.txt").write_text(text + "\n")
    write_csv(out / "times.csv", time_lines(results))
    write_csv(out / "ratios.csv", ratio_lines(comparisons))
    (out / "ratios.svg").write_text(chart(comparisons))
    (out / "failures.log").write_text(failure_log(results))
    print(f"wrote report.txt, times.csv, ratios.csv, ratios.svg and failures.log in {out}")


def run(options: Options) -> int:
    suite = make_suite(options)
    if options.list_cells:
        print(*dict.fromkeys(cell.label for cell in suite.cells), sep="\n")
        return 0
    if not suite.cells:
        raise BenchError("these options leave no cell to time")
    contenders = choose_contenders(options, suite)
    prepare(options, contenders)
    results = Results()
    try:
        run_turns(suite, contenders, options.rounds or suite.rounds, results)
    finally:
        publish(options, suite, contenders, results)
    failed = sum(is_subject(c, options) for c, _, _ in results.all_failures())
    if failed:
        print(f"FAILED: {options.subject} failed in {counted(failed, 'cell')}")
    return 1 if failed else 0


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(parse_options())
    except (BenchError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bench/run: interrupted", file=sys.stderr)
        return 130
