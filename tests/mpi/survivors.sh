#!/bin/bash
# Under fault tolerance every surviving rank gets through each scenario, and no message blames one.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

last=$((RDMAX_TEST_RANKS - 1))
for scenario in "$@"; do
    job --time 40 --fault-tolerant --mca osc_base_verbose 1 -- survivors "$scenario"
    [ "$status" != 124 ] || fail "$scenario hung"
    for ((rank = 0; rank < last; rank++)); do
        grep -aq "^rank $rank has 0 failures" "$output" || fail "rank $rank failed in $scenario"
    done
    [ "$scenario" = revocation ] || [ "$scenario" = shrinking ] ||
        grep -aq "rdmax:.*rank $last has died" "$output" || fail "$scenario names no dead rank"
    ! grep -aE "rank [^$last] has died" "$output" || fail "$scenario blames a survivor"
done
echo ok
