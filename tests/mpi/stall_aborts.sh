#!/bin/bash
# A stall report leads to both processes, and osc_rdmax_stall_aborts then ends the job.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

job --mca osc_rdmax_stall_seconds 1 --mca osc_rdmax_stall_aborts true -- ending stall
expect_early_end
process() {
    echo "world rank $1, host node$1, pid $(sed -n "s/^rank $1 has pid //p" "$output")"
}
grep -aq "^rdmax: stall: MPI_Win_fence .* Rank 1 is $(process 1)\. \[$(process 0)\]\$" "$output" ||
    fail "no report leads to the two processes"
grep -aq '^rdmax: stall: ending the job' "$output" || fail "something else ended the job"
echo ok
