#!/bin/bash
# What osc_base_verbose traces at each level, and that a hang can be read from it.
#
#   trace.sh TRANSPORT [NETWORK]   patterns for what rank 0's route sends, and for its network's line
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

lines() {
    grep -acE "^rdmax: trace: [0-9]+\.[0-9]{6} process [0-9]+ window [0-9]+ rank $1" "$output"
}

has() {
    [ "$(lines "$1")" != 0 ] || fail "no line of the trace matches '$1'"
}

lacks() {
    [ "$(lines "$1")" = 0 ] || fail "a line of the trace matches '$1'"
}

at_level() {
    job --mca osc_base_verbose "$1" -- counters a_known_load created
    expect_success
}

at_level 1
lacks ''
at_level component
has '1: created$' && has '0: freed$' && lacks '.: MPI_'
at_level info
has '0: MPI_Win_unlock\(rank 1\)$' && has '0: MPI_Win_unlock returns 0$' && lacks '.: MPI_Put(\(| returns)'
at_level trace
has '0: MPI_Put\(rank 1, displacement [0-9]+, [0-9]+ of MPI_[A-Z0-9_]+\)$' && lacks "0: $1"
at_level debug
has "0: $1"
[ -z "${2:-}" ] || grep -aqE "^rdmax: trace: [0-9.]+ process 0 network $2" "$output" ||
    fail "the network's operations are not traced"

# The last rank stays out of a fence until rank 0 has stalled in it.
RDMAX_TEST_RANKS=3 job --mca osc_base_verbose info --mca osc_rdmax_stall_seconds 0.1 -- \
    stalls in_a_fence created
expect_success
before=$(grep -a -B 1 '^rdmax: stall: MPI_Win_fence on rank 0' "$output" | sed -n 1p)
[[ $before == *'rank 0: MPI_Win_fence waits for rank 2 to make the same call'* ]] ||
    fail "before the stall, the trace ends with '$before'"
echo ok
