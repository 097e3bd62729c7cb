#!/bin/bash
# A link that goes down between two hosts ends the job or gives an error.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# Open MPI 4.1 notices the cut only when its launcher fails to forward btl/tcp's message.
FORWARD_ERRORS=1 job --time 60 -- ending cut_link "$@"
expect_abort_or_error
# UCX tells rdmax, which must tell the program unless the launcher is faster.
[[ $RDMAX_TEST_CONFIG != *uc[px]* ]] ||
    grep -aqE 'an error was returned|lost communication with a remote daemon' "$output" ||
    fail "the program got no error"
echo ok
