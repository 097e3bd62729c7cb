#!/bin/bash
# Under the fatal handler, an access outside the window ends the job and gives the numbers.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

job -- ending fatal_message "$@"
expect_early_end
[ "$(grep -ac '^rdmax: ' "$output")" = 1 ] || fail "there is not exactly one message"
# The target, its window's size, where the access starts, and its length or end.
for number in 2 7331 7309 '56|7364|7365'; do
    grep -a '^rdmax: ' "$output" | grep -Eqw "$number" || fail "the message lacks $number"
done
echo ok
