#!/bin/bash
# Under the fatal handler, a wrong call ends the job with one line: the call, its numbers and a remedy.
#
#   fatal_message.sh [unattached | not_locked] [FLAVOUR]
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

case ${1:-} in
unattached) scenario=$1 words=(MPI_Rput 2 0x7309 56 Correct) && shift ;;
not_locked) scenario=$1 words=(MPI_Win_unlock 2 MPI_Win_lock Open) && shift ;;
*) scenario=fatal_message words=(MPI_Put 2 7331 7309 56 Correct) ;;
esac
job -- ending "$scenario" "$@"
expect_early_end
[ "$(grep -ac '^rdmax: ' "$output")" = 1 ] || fail "there is not exactly one message"
for word in "${words[@]}"; do
    grep -Eqw "$word" <(grep -a '^rdmax: ' "$output") || fail "the message lacks $word"
done
echo ok
