"""The suites: their cells, and who runs them by default."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from .cells import KIB, MIB, BenchError, Cell, counted, format_size
from .nwchem import Nwchem, nwchem_cells
from .options import Options
from .osu import Osu, osu_cells
from .rmabench import Rmabench
from .runner import Runner
from .wide import wide_cells

RIVALS = ["rdma", "sm", "pt2pt", "ucx", "mpich-ucx", "mpich-ofi"]
ROUND_TRIP = Cell("round-trip", "round-trip", 8, "none")

# Name, rmabench's operation, bytes, and whether a round trip is its natural measure.
CORE = (
    ("put", "put", 8, True),
    ("get", "get", 8, True),
    ("acc", "acc", 8, True),
    ("fop", "fop", 8, True),
    ("cas", "cas", 8, True),
    ("put-many", "put-many", 512 * 8, False),
    ("get-many", "get-many", 512 * 8, False),
    ("acc-many", "acc-many", 512 * 8, False),
    ("put-strided", "put-strided", 1024 * 8, False),
    ("get-strided", "get-strided", 1024 * 8, False),
    ("acc-strided", "acc-strided", 1024 * 8, False),
    ("acc-64k", "acc", 64 * KIB, False),
    ("put-1m", "put", MIB, False),
    ("get-1m", "get", MIB, False),
    ("idle-flush", "idle-flush", 8, False),
    ("tile", "tile", 8 * 8 * 8, True),
    ("create", "create", 4 * KIB, False),
    ("lock", "lock", 8, True),
    ("fence", "fence", 8, True),
    ("pscw", "pscw", 8, True),
)


@dataclass(frozen=True)
class Suite:
    cells: list[Cell]
    runner: Runner
    rounds: int = 4
    peers: dict[str, list[str]] = field(
        default_factory=lambda: {
            "node": RIVALS, "tcp": RIVALS, "ofi": ["rdma"], "ucx": RIVALS, "cm": RIVALS,
        }
    )
    same_program: bool = True  # False if each installation brings its own version of it


def core_cells(options: Options) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name, operation, size, small in CORE:
            yardstick = ROUND_TRIP if small else None
            yield Cell(name, operation, size, flavour, yardstick=yardstick, apart=size == 8 * KIB)


def sized_cells(options: Options, names: list[str], sizes: list[int]) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name in names:
            for size in options.sizes or sizes:
                if size % 8 == 0 or name in ("put", "get"):
                    yield Cell(name, name, size, flavour, format_size(size))


def sweep_cells(options: Options) -> Iterator[Cell]:
    return sized_cells(options, ["put", "get", "acc"], [1 << power for power in range(25)])


def floor_cells(options: Options) -> Iterator[Cell]:
    """The socket is the floor between hosts, and the copy within one."""
    for flavour in options.flavours:
        for floor, size in (("socket", 8), ("socket", 8 * KIB), ("memcpy", MIB)):
            detail, apart = format_size(size), size == 8 * KIB
            yardstick = Cell(floor, floor, size, "none", detail, apart=apart)
            yield Cell("put", "put", size, flavour, detail, yardstick=yardstick, apart=apart)


def offset_cells(options: Options) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name in ("put", "get"):
            for size in options.sizes or [32 * KIB]:
                for offset in (0, 8, 16, 24, 32, 64, 2064, 4064, 4072, 4080, 4088):
                    operation = f"{name}+{offset}" if offset else name
                    yield Cell(name, operation, size, flavour, f"{format_size(size)} at {offset}")


def type_cells(options: Options) -> Iterator[Cell]:
    names = [f"{verb}-{shape}" for shape in ("2d", "indexed") for verb in ("put", "get", "acc")]
    return sized_cells(options, names, [512, 8 * KIB, 128 * KIB])


def lock_cells(options: Options) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name in ("lock", "lock-lazy", "lock-nocheck", "lock-all"):
            yield Cell(name, name, 8, flavour, yardstick=ROUND_TRIP)


def crowd_cells(options: Options, sizes: dict[str, int], crowds: list[int]) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name, size in sizes.items():
            for ranks in options.ranks or crowds:
                yield Cell(name, name, size, flavour, f"{ranks} ranks", ranks)


def contention_cells(options: Options) -> Iterator[Cell]:
    sizes = {"fop": 8, "acc": 8 * KIB, "acc-slices": 8 * KIB, "acc-many": 512 * 8, "lock": 8}
    return crowd_cells(options, sizes, [4])


def field_cells(options: Options) -> Iterator[Cell]:
    exchanges = (
        ("get-mixed", "send-mixed", MIB),
        ("halo", "send-halo", KIB),
        ("halo", "send-halo", 32 * KIB),
    )
    for flavour in options.flavours:
        for name, by_messages, size in exchanges:
            yardstick = Cell(by_messages, by_messages, size, "none", format_size(size))
            yield Cell(name, name, size, flavour, format_size(size), yardstick=yardstick)
        yield Cell("fill", "fill", 8 * MIB, flavour, format_size(8 * MIB))
    yield from crowd_cells(options, {"acc-slices": 64 * KIB}, [2, 3, 5])


def thread_cells(options: Options) -> Iterator[Cell]:
    for flavour in options.flavours:
        for name in ("put-many", "acc-many"):
            for threads in options.threads or [1, 2, 4]:
                detail = counted(threads, "thread")
                yield Cell(name, name, 512 * 8, flavour, detail, threads=threads)


def progress_cells(options: Options) -> Iterator[Cell]:
    for flavour in options.flavours:
        yield Cell("idle-window", "idle-window", 8, flavour, yardstick=ROUND_TRIP)
    for flavour in options.flavours:
        yield Cell("busy-target", "busy-target", 8, flavour)
        for name in ("busy-fop", "tasks-1ms", "tasks-5ms", "table", "prefetch"):
            detail = "" if name == "busy-fop" else "for a second"
            floor = Cell("socket", f"socket-{name}", 8, "none", f"{name} {detail}".strip())
            yield Cell(name, name, 8, flavour, detail, yardstick=floor)
        yield Cell("relay", "relay", 8, flavour)
    yield Cell("idle-cpu", "idle-cpu", 8, options.flavours[0], "in a second")


def select(cells: Iterator[Cell], patterns: list[str]) -> list[Cell]:
    """The cells that --ops names, after the yardsticks that they are held against."""
    known = list(cells)
    for pattern in patterns:
        if not any(fnmatchcase(cell.name, pattern) for cell in known):
            names = ", ".join(dict.fromkeys(cell.name for cell in known))
            raise BenchError(f"no operation matches {pattern!r}; this suite has {names}")
    chosen = [c for c in known if any(fnmatchcase(c.name, p) for p in patterns or ["*"])]
    yardsticks = [cell.yardstick for cell in chosen if cell.yardstick]
    return list(dict.fromkeys(yardsticks + chosen))


def make_suite(options: Options) -> Suite:
    if options.osu:
        cells = select(osu_cells(options), options.ops)
        return Suite(cells, Osu(options, options.osu), 2, {"node": RIVALS, "tcp": RIVALS})
    if options.suite == "nwchem":
        cells = select(nwchem_cells(options), options.ops)
        peers = {"node": ["stock"], "tcp": ["pt2pt"]}
        return Suite(cells, Nwchem(options), 2, peers, same_program=False)
    if options.suite == "progress":
        cells = select(progress_cells(options), options.ops)
        peers = {"node": ["rdma"], "tcp": ["rdmax-no-thread", "pt2pt"], "ucx": ["ucx"]}
        return Suite(cells, Rmabench(options, limit=15, usual_batch_ms=100), peers=peers)
    generate = {
        "core": core_cells,
        "wide": wide_cells,
        "sweep": sweep_cells,
        "floors": floor_cells,
        "offsets": offset_cells,
        "types": type_cells,
        "locks": lock_cells,
        "contention": contention_cells,
        "field": field_cells,
        "threads": thread_cells,
    }[options.suite]
    runner = Rmabench(options) if options.suite == "core" else Rmabench(options, limit=15)
    return Suite(select(generate(options), options.ops), runner)
