"""Two races from Python, for tools.sh."""
from array import array

from mpi4py import MPI

win = MPI.Win.Allocate(64, comm=MPI.COMM_WORLD)
assert win.Get_info().Get("osc_component") == "rdmax"
value = array("i", [1])


def first():
    win.Put(value, 0, 0)


def second():
    win.Put(value, 0, 8)


win.Fence()
first()
second()
win.Fence()
win.Free()
