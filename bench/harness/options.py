"""The command line."""

import argparse
import os
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from .cells import FLAVOURS, KIB, MIB, PLACES, USUAL_FLAVOURS
from .contenders import PEERS
from .installs import CACHE, LANGUAGES, TOP

SUITES = (
    "core", "wide", "sweep", "floors", "offsets", "types", "locks", "contention", "field", "threads",
    "progress", "osu", "nwchem",
)
LEVELS = ("single", "multiple")
SYNCS = ("flush", "flush_local", "lock", "lock_all", "fence", "pscw")

EXAMPLES = """Lists are separated by commas. Examples:
  bench/run
  bench/run --hosts 4.1 --places tcp --peers pt2pt --ops 'put*' --flavours created --rounds 2
  bench/run --suite sweep --places node --ops acc
  bench/run --osu DIR --ops 'put_*' --syncs flush"""


@dataclass(frozen=True)
class Options:
    """An empty list or None leaves the choice to the suite."""

    suite: str
    osu: Path | None
    places: list[str]
    hosts: list[str]
    peers: list[str]
    subject: str
    ops: list[str]
    flavours: list[str]
    sizes: list[int]
    ranks: list[int]
    threads: list[int]
    syncs: list[str]
    seeds: list[int]
    levels: list[str]
    language: str
    rounds: int | None
    batches: int
    batch_ms: float | None
    limit: float | None
    mca: list[list[str]]
    routes: str | None
    btl: str | None
    mpirun: list[str]
    mpich: Path | None
    out: Path
    no_build: bool
    list_cells: bool

    @property
    def thread_levels(self) -> list[int]:
        """As a cell's number of threads."""
        return [LEVELS.index(level) for level in self.levels]


def words(text: str) -> list[str]:
    return text.split(",")


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for word in words(text):
            if word not in choices:
                raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(choices)}")
        return words(text)

    return parse


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in words(text)]


def sizes(text: str) -> list[int]:
    units = {"k": KIB, "m": MIB}
    return [
        count(word[:-1]) * units[word[-1]] if word[-1:] in units else count(word)
        for word in words(text.lower())
    ]


def duration(text: str) -> float:
    if not 0.001 <= float(text) <= 100000:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0.001 and 100000")
    return float(text)


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def add_cell_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to time").add_argument
    add("--suite", choices=SUITES, default="core", help="default: core")
    add("--osu", type=folder, metavar="DIR",
        help="run the OSU programs in DIR/<Open MPI series>, or in DIR for the local one")
    add("--ops", type=words, default=[], help="names or patterns such as 'acc*'; see --list")
    add("--flavours", type=some_of(FLAVOURS), default=list(USUAL_FLAVOURS),
        help=", ".join(FLAVOURS) + " (default: the first three)")
    add("--sizes", type=sizes, default=[], help="for sweep, types and osu, such as 8,4k,1m")
    add("--ranks", type=counts, default=[], help="for contention, field and nwchem")
    add("--threads", type=counts, default=[], help="for threads")
    add("--syncs", type=some_of(SYNCS), default=list(SYNCS), help="for osu: " + ", ".join(SYNCS))
    add("--seeds", type=counts, default=[1], help="for wide: each draws other cells (default: 1)")
    add("--levels", type=some_of(LEVELS), default=list(LEVELS), help="for wide: " + ", ".join(LEVELS))
    add("--language", choices=LANGUAGES, default="c", help="for wide: whose bindings are called")
    add("--list", dest="list_cells", action="store_true", help="print the cells and stop")


def add_contender_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("who runs it, and where").add_argument
    add("--places", type=some_of(PLACES), default=[], help=", ".join(PLACES))
    add("--hosts", type=words, default=[],
        help="Open MPI series, such as 4.1: the local one, and the Debian 13 tree's if it exists")
    add("--peers", type=some_of([*PEERS, "none"]), default=[], help=", ".join([*PEERS, "none"]))
    add("--subject", choices=list(PEERS), default="rdmax", metavar="PEER",
        help="the one that is compared with the others (default: rdmax)")
    add("--mca", nargs=2, action="append", default=[], metavar=("KEY", "VALUE"),
        help="a setting for the subject")
    add("--routes", help="the rdmax_routes to insist on, where --mca changes them")
    add("--btl", help="the same for rdmax_btl")
    add("--mpirun", type=shlex.split, default=[], metavar="COMMAND",
        help="what starts two ranks in the place cluster; tools/cluster passes it")
    add("--mpich", type=folder, default=os.environ.get("RDMAX_MPICH"), metavar="PREFIX",
        help=f"default: $RDMAX_MPICH, or {CACHE / 'mpich'} if it exists")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how").add_argument
    add("--rounds", type=count, help="turns for each contender (default: 4; 2 for osu and nwchem)")
    add("--batches", type=count, default=5, help="batches in a turn of a cell (default: 5)")
    add("--batch-ms", type=duration, metavar="MS",
        help="length of a batch (default: 2; 40 with more ranks or threads; 100 for progress)")
    add("--limit", type=duration, metavar="SECONDS", help="after which a cell counts as hung")
    add("--out", type=Path, metavar="DIR", help=f"default: {TOP / 'build/bench'}/<suite>")
    add("--no-build", action="store_true", help="time what is already built")


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        usage="bench/run [OPTION...]",
        description="Times rdmax and every installed peer in turns, and prints the ratios.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_cell_options(parser)
    add_contender_options(parser)
    add_run_options(parser)
    arguments = parser.parse_args()
    if arguments.osu:
        arguments.suite = "osu"
    elif arguments.suite == "osu":
        parser.error("the osu suite needs --osu DIR")
    if arguments.mpirun:
        arguments.places, arguments.peers = ["cluster"], arguments.peers or ["stock"]
    elif "cluster" in arguments.places:
        parser.error("the place cluster needs --mpirun")
    if arguments.language != "c" and arguments.suite != "wide":
        parser.error("--language is for the suite wide")
    if 1 in arguments.ranks:
        parser.error("--ranks must be 2 or more")
    if arguments.osu and any(size & (size - 1) for size in arguments.sizes):
        parser.error("the OSU programs time only sizes that are powers of two")
    arguments.out = arguments.out or TOP / "build/bench" / arguments.suite
    return Options(**vars(arguments))
