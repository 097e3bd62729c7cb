"""The suite `wide`, whose cells are drawn from a seed. bench/src/mix.h has their parts."""

import math
from collections.abc import Iterator
from random import Random

from .cells import KIB, MIB, Cell
from .options import Options

CELLS = 40  # for each seed, flavour and thread level
LARGEST = 4 * MIB  # of one call, and of a burst
LARGEST_DERIVED = 512 * KIB  # beyond it, the slowest peers take seconds
CALLS = {"put": 4, "get": 4, "acc": 4, "getacc": 2, "fop": 1, "cas": 1,
         "rput": 1, "rget": 2, "racc": 1, "rgetacc": 1}
SIZES = {"int": 4, "long": 8, "float": 4, "double": 8, "short": 2, "complex": 16, "byte": 1}
CONSTRUCTORS = ("contiguous", "vector", "hvector", "2d", "3d", "struct", "indexed-block", "indexed",
                "hindexed")


def pick(random: Random, weights: dict[str, int]) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def spread_evenly(random: Random, least: int, most: int) -> int:
    """Each power of two is as likely as the next."""
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def draw_meaning(random: Random, call: str) -> tuple[str, str]:
    """The operation and the element."""
    usual = {"int": 2, "long": 2, "float": 2, "double": 4}
    if call == "cas":
        return "sum", pick(random, {"int": 1, "long": 1})
    if call in ("put", "get", "rput", "rget"):
        return "sum", pick(random, usual | {"byte": 2})
    fetches = call not in ("acc", "racc")
    op = pick(random, {"sum": 5, "max": 1, "replace": 1, "noop": 2 * fetches})
    return op, pick(random, usual | {"short": 1, "complex": int(op != "max")})


def draw_cell(random: Random, flavour: str, threads: int) -> Cell:
    call = pick(random, CALLS)
    op, element = draw_meaning(random, call)
    single = call in ("fop", "cas")
    shape = "plain" if single or random.random() < 0.6 else random.choice(CONSTRUCTORS)
    least, most = (4, LARGEST) if shape == "plain" else (64, LARGEST_DERIVED)
    count = 1 if single else max(1, spread_evenly(random, least, most) // SIZES[element])
    size = SIZES[element] * (count + (count > 2 and count.bit_count() == 1))
    burst = 1 if random.random() < 0.5 else max(1, min(spread_evenly(random, 2, 300), most // size))
    sides = pick(random, {"target": 3, "origin": 1, "both": 2})
    use = pick(random, {"reused": 3, "fresh": int(shape != "plain")})
    active = 0 if call.startswith("r") else 1
    epoch = pick(random, {"flush": 5, "exclusive": 1, "shared": 1, "fence": active, "pscw": active})
    operation = "/".join(
        [call, op, element, shape, sides, use, epoch, str(burst), str(random.getrandbits(24))]
    )
    words = [f"{size} B", element, *([op] if "acc" in call or call == "fop" else [])]
    words += [] if shape == "plain" else [f"{use} {shape} in {sides}"]
    words += [f"x{burst}"] * (burst > 1) + [epoch] + ["threaded"] * threads
    detail = " ".join(words)
    # The loop by hand is for mapped memory, and has only copies and integer sums.
    by_hand = (flavour, use, epoch) == ("allocated", "reused", "flush") and not threads
    by_hand &= shape not in ("plain", "contiguous") and SIZES[element] in (4, 8)
    by_hand &= call.removeprefix("r") in ("put", "get") or (
        call in ("acc", "racc") and op == "sum" and element in ("int", "long")
    )
    floor = Cell("by-hand", operation, size, "none", f"{call} {detail}") if by_hand else None
    return Cell(call, operation, size, flavour, detail, threads=threads, yardstick=floor,
                derived=shape != "plain")


def wide_cells(options: Options) -> Iterator[Cell]:
    """A cell does not depend on which flavours and thread levels are chosen beside it."""
    for threads in options.thread_levels:
        for flavour in options.flavours:
            for seed in options.seeds:
                random = Random(f"{seed} {flavour} {threads}")
                yield from (draw_cell(random, flavour, threads) for _ in range(CELLS))
