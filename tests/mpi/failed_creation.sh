#!/bin/bash
# Each creation that fails prints one message, however many ranks see the failure.
#
#   failed_creation.sh FAILURES CAUSE ROUTES SCENARIO [FLAVOUR...]
#
# CAUSE is a regular expression that every message matches; ROUTES is a list, or `all`.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

options=()
[ "$3" = all ] || options=(--mca osc_rdmax_routes "$3")
job "${options[@]}" -- failed_creation "${@:4}"
expect_success
messages=$(grep -c '^rdmax: ' "$output" || true)
[ "$messages" = "$1" ] || fail "$messages messages for $1 failures"
causes=$(grep '^rdmax: ' "$output" | grep -Eic "$2" || true)
[ "$causes" = "$1" ] || fail "$causes of $1 messages match $2"
echo ok
