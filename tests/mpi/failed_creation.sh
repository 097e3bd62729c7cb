#!/bin/bash
# Each creation that fails prints one message, however many ranks see the failure.
#
#   failed_creation.sh FAILURES WORDING [SCENARIO...] [FLAVOUR...]
#
# WORDING is a regular expression for the cause and the remedy, which every message must match.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

job -- failed_creation "${@:3}"
expect_success
messages=$(grep -ac '^rdmax: ' "$output" || true)
[ "$messages" = "$1" ] || fail "$messages messages for $1 failures"
causes=$(grep -a '^rdmax: ' "$output" | grep -Eic "$2" || true)
[ "$causes" = "$1" ] || fail "$causes of $1 messages match $2"
echo ok
