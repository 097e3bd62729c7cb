#!/bin/bash
# Under the fatal handler, an access outside the window or an epoch ends the job and gives the numbers.
#
#   fatal_message.sh [no_epoch] [FLAVOUR]
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

scenario=fatal_message offset=7309
if [ "${1:-}" = no_epoch ]; then scenario=no_epoch offset=7209 && shift; fi
job -- ending "$scenario" "$@"
expect_early_end
[ "$(grep -ac '^rdmax: ' "$output")" = 1 ] || fail "there is not exactly one message"
# The call, the target, its window's size, where the access starts, and its length.
for number in MPI_Put 2 7331 $offset 56; do
    grep -a '^rdmax: ' "$output" | grep -Eqw "$number" || fail "the message lacks $number"
done
echo ok
