#!/bin/bash
# Programs that are built for the standard ABI, in which PMPI_ names take other handles than Open
# MPI's. The observers make communicators, attributes and a window of their own.
source "$(dirname "$0")/../build/common.sh"

cd "$top"
mapfile -t support < <(make -s -C "$build" print-mpi_test_sources | grep '\.c$')

# run PROGRAM [tools/launch option...]
run() {
    [ -f "$work/$1" ] || succeeds "${mpicc}_abi" -D_GNU_SOURCE -Itests -Iosc_rdma -w -o "$work/$1" \
        "tests/mpi/$1.c" tests/mpi/shapes.c "${support[@]}"
    succeeds tools/launch "${@:2}" "$RDMAX_TEST_CONFIG" "$RDMAX_TEST_RANKS" "$work/$1"
    says '^ok$'
    grep -q libmpi_abi <(ldd "$work/$1") || fail "$1 is not built for the standard ABI"
}

for program; do
    run "$program"
done
run "$1" --mca osc_rdmax_check_aborts true
run "$1" --mca osc_rdmax_profile "$work/profile"
grep -q MPI_Put "$work/profile.json" || fail "the profile has no put"
fails "${mpicc}_abi" -fsyntax-only library/rdmax.h
says 'Build with mpicc'
echo ok
