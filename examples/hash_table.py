"""Counts keys in a hash table that is spread over the ranks, with mpi4py.

    mpirun -n 4 python3 -m mpi4py hash_table.py

A rank claims a key's slot by compare-and-swap and adds to its count, wherever the slot lives, with
no matching call by the owner. Rank 0 then reads the table and compares it with a serial count.
"""
# The types are checked against mpi4py's where it is installed.
# mypy: no-warn-unused-ignores

import random
import sys
from array import array
from collections import Counter

from mpi4py import MPI  # type: ignore[import]

DRAWS_PER_RANK = 2000
SLOTS_PER_RANK = 512
EMPTY = 0
# A slot is two 64-bit words.
KEY, COUNT, SLOT_WORDS = 0, 1, 2
WORD = MPI.INT64_T


def words(*values: int) -> "array[int]":
    return array("q", values)


class Table:
    """Open addressing with linear probing. Creating and freeing it are collective."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self.ranks = comm.Get_size()
        self.slots = self.ranks * SLOTS_PER_RANK
        blank = words(EMPTY, 0) * SLOTS_PER_RANK
        self.window = MPI.Win.Allocate(len(blank) * blank.itemsize, blank.itemsize, comm=comm)
        self.window.Lock_all()
        self.window.Put([blank, WORD], comm.Get_rank())
        self.complete()
        comm.Barrier()

    def add(self, key: int) -> None:
        for probe in range(self.slots):
            owner, slot = divmod((key + probe) % self.slots, SLOTS_PER_RANK)
            if self.claim(owner, slot, key):
                one = words(1)
                self.window.Accumulate([one, WORD], owner, (slot * SLOT_WORDS + COUNT, 1, WORD))
                self.window.Flush_local(owner)
                return
        raise OverflowError("the table is full")

    def claim(self, owner: int, slot: int, key: int) -> bool:
        """Takes the slot if it is empty, and tells whether it now belongs to the key."""
        new, empty, found = words(key), words(EMPTY), words(EMPTY)
        self.window.Compare_and_swap(
            [new, WORD], [empty, WORD], [found, WORD], owner, slot * SLOT_WORDS + KEY
        )
        self.window.Flush(owner)
        return found[0] in (EMPTY, key)

    def complete(self) -> None:
        self.window.Flush_all()

    def counts(self) -> dict[int, int]:
        parts = [words(EMPTY, 0) * SLOTS_PER_RANK for _ in range(self.ranks)]
        for owner, part in enumerate(parts):
            self.window.Get([part, WORD], owner)
        self.complete()
        return {
            key: count
            for part in parts
            for key, count in zip(part[KEY::SLOT_WORDS], part[COUNT::SLOT_WORDS])
            if key != EMPTY
        }

    def free(self) -> None:
        self.window.Unlock_all()
        self.window.Free()


def draws_of(rank: int, table: Table) -> list[int]:
    """All ranks draw from the same keys, which fill half of the table, so they meet on slots."""
    keys = random.Random(0).sample(range(1, 2**31), table.slots // 2)
    return random.Random(1 + rank).choices(keys, k=DRAWS_PER_RANK)


def wrong_counts(table: Table) -> int:
    expected = Counter(key for rank in range(table.ranks) for key in draws_of(rank, table))
    found = table.counts()
    return sum(found.get(key) != expected.get(key) for key in found.keys() | expected.keys())


def main() -> int:
    comm = MPI.COMM_WORLD
    table = Table(comm)
    for key in draws_of(comm.Get_rank(), table):
        table.add(key)
    table.complete()
    comm.Barrier()

    wrong = 0
    if comm.Get_rank() == 0:
        wrong = wrong_counts(table)
        draws = table.ranks * DRAWS_PER_RANK
        print(f"{draws} keys into {table.slots} slots; {wrong} counts differ from a serial count")
    table.free()
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
