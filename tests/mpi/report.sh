#!/bin/bash
# What osc_rdmax_report prints for a known load on a created window.
#
#   report.sh ROUTE PATTERN...    the route from rank 0 to rank 1, and what the window's line holds
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

count() {
    [ "$(grep -acE "^rdmax: $2" "$output")" = "$1" ] || fail "not $1 of the lines match '$2'"
}

job --mca osc_rdmax_report true -- counters a_known_load created
expect_success
count 4 ''
count 1 'report of rdmax [0-9.]+, built for Open MPI [0-9.]+$'
for pattern in "routes [a-z,-]*$1, " "${@:2}"; do
    count 1 "created window 0 of process 0: ranks 2, .*$pattern"
done
count 2 'summary of process [01]: windows 1, waiting [0-9.]+ s'
count 1 "summary of process 0: .*; $1: operations 5, bytes 96, round trips [0-9]+\$"
count 0 'summary of process 1: .*operations [1-9]'
echo ok
