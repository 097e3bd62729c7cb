"""rmabench with the timed loop of its mixed cells in mpi4py: see src/mix.h and src/mix_loop.c.

    mix_loop.py LIBRARY [rmabench's arguments...]
"""

import ctypes
import importlib
import sys
from collections.abc import Callable
from typing import Any

importlib.import_module("mpi4py").rc(initialize=False, finalize=False)
MPI: Any = importlib.import_module("mpi4py.MPI")
BENCH = ctypes.CDLL(sys.argv[1])

PUT, GET, ACC, GET_ACC, FOP, CAS, RPUT, RGET, RACC, RGET_ACC = range(10)
FLUSH, EXCLUSIVE, SHARED, FENCE, PSCW = range(5)
NUMBERS = """call epoch burst is_origin peer own_count target_count own_is_fresh target_is_fresh
    win own_type target_type op group"""


class Calls(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_ssize_t) for name in "source result start own_step target_step".split()),
        *((name, ctypes.c_int) for name in NUMBERS.split()),
    ]


def caller(c: Calls, win: Any) -> Callable[[Any, Any, Any, Any], Any]:
    """Takes the source, the value to compare with, the result and the target."""
    peer, op = c.peer, MPI.Op.f2py(c.op)
    callers: dict[int, Callable[[Any, Any, Any, Any], Any]] = {
        PUT: lambda s, _, r, t: win.Put(s, peer, t),
        GET: lambda s, _, r, t: win.Get(r, peer, t),
        ACC: lambda s, _, r, t: win.Accumulate(s, peer, t, op),
        GET_ACC: lambda s, _, r, t: win.Get_accumulate(s, r, peer, t, op),
        FOP: lambda s, _, r, t: win.Fetch_and_op(s, r, peer, t[0], op),
        CAS: lambda s, old, r, t: win.Compare_and_swap(s, old, r, peer, t[0]),
        RPUT: lambda s, _, r, t: win.Rput(s, peer, t),
        RGET: lambda s, _, r, t: win.Rget(r, peer, t),
        RACC: lambda s, _, r, t: win.Raccumulate(s, peer, t, op),
        RGET_ACC: lambda s, _, r, t: win.Rget_accumulate(s, r, peer, t, op),
    }
    return callers[c.call]


def burst_of(c: Calls, win: Any) -> Callable[[], None]:
    own, spread, issue = MPI.Datatype.f2py(c.own_type), MPI.Datatype.f2py(c.target_type), caller(c, win)
    own_is_fresh, target_is_fresh, waits = c.own_is_fresh, c.target_is_fresh, c.call >= RPUT

    def buffer(start: int, index: int) -> list[Any]:
        memory = (ctypes.c_char * c.own_step).from_address(start + index * c.own_step)
        return [memory, c.own_count, own]

    arguments = [
        (buffer(c.source, k), buffer(c.source, c.burst + k), buffer(c.result, k),
         [c.start + k * c.target_step, c.target_count, spread])
        for k in range(c.burst)
    ]

    def issue_fresh(source: Any, old: Any, result: Any, target: Any) -> Any:
        fresh = MPI.Datatype.f2py(BENCH.mix_fresh_type())
        source[2] = result[2] = fresh if own_is_fresh else own
        target[2] = fresh if target_is_fresh else spread
        request = issue(source, old, result, target)
        fresh.Free()
        return request

    chosen = issue_fresh if own_is_fresh or target_is_fresh else issue

    def burst() -> None:
        requests = [chosen(*each) for each in arguments]
        if waits:
            MPI.Request.Waitall(requests)

    return burst


def loop(address: int, iterations: int) -> None:
    c = Calls.from_address(address)
    win, group, peer, epoch, is_origin = MPI.Win.f2py(c.win), MPI.Group.f2py(c.group), c.peer, c.epoch, c.is_origin
    flushes, lock = c.call not in (RGET, RGET_ACC), MPI.LOCK_SHARED if epoch == SHARED else MPI.LOCK_EXCLUSIVE
    burst = burst_of(c, win) if is_origin else lambda: None
    for _ in range(iterations):
        if epoch == FLUSH:
            burst()
            if flushes:
                win.Flush(peer)
        elif epoch == FENCE:
            burst()
            win.Fence()
        elif epoch != PSCW:
            win.Lock(peer, lock)
            burst()
            win.Unlock(peer)
        elif is_origin:
            win.Start(group)
            burst()
            win.Complete()
        else:
            win.Post(group)
            win.Wait()


def main() -> int:
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_long)(loop)
    ctypes.c_void_p.in_dll(BENCH, "mix_timed_loop").value = ctypes.cast(callback, ctypes.c_void_p).value
    words = [word.encode() for word in sys.argv[1:]]
    return int(BENCH.bench_main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words)))


sys.exit(main())
