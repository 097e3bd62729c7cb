#!/bin/bash
# A job in which one rank has not loaded rdmax runs on another component, and says so once.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# shellcheck disable=SC2016
"$top/tools/launch" "$RDMAX_TEST_CONFIG" "$RDMAX_TEST_RANKS" sh -c \
    '[ "$OMPI_COMM_WORLD_RANK" != 1 ] || unset OMPI_MCA_mca_base_component_path; exec "$0"' \
    "$RDMAX_BUILD/examples/histogram" >"$output" 2>&1 || fail "the job failed"
grep -aq ' 0 bins differ' "$output" || fail "the result is wrong"
grep -aq '^served by another component' "$output" || fail "rdmax served some ranks"
[ "$(grep -ac '^rdmax: rank 1 .* has not loaded rdmax.*rdmax-exec' "$output")" = 1 ] ||
    fail "not one line names the rank"
echo ok
