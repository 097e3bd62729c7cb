#!/bin/bash
# Each process remarks once on each kind of call that MPI forbids, and says nothing else.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

kinds=11
job -- loose
expect_success
remarks=$(sed -n 's/ \[world.*//; s/^rdmax: MPI_[A-Za-z_]* on rank [0-9]*: MPI does not allow //p' "$output" | sort | uniq -c)
[ "$(awk -v ranks="$RDMAX_TEST_RANKS" '$1 == ranks' <<<"$remarks" | wc -l)" = $kinds ] ||
    fail "not every kind was remarked on once by each process: $remarks"
[ "$(grep -ac '^rdmax: ' "$output")" = $((kinds * RDMAX_TEST_RANKS)) ] || fail "there are other messages"
echo ok
