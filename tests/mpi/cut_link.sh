#!/bin/bash
# A link that goes down between two hosts ends the job, or gives an error. With `error` it must give
# the error, as the manual promises for UCX. With `wait`, MPI_Wait must give it.
#
#   cut_link.sh end|error|wait FLAVOUR
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

if [ "$1" != end ]; then
    scenario=cut_link_of_ranks
    [ "$1" != wait ] || scenario=cut_link_under_a_request
    job --time 60 -- ending "$scenario" "$2"
    grep -aq 'an error was returned' "$output" || fail "the program got no error"
    # The line comes from the carrier, which a window without messages lacks.
    [ -n "${OMPI_MCA_osc_rdmax_routes:-}" ] ||
        grep -aq 'rdmax: UCX cannot reach process 1' "$output" || fail "no line names the process"
else
    # Open MPI 4.1 notices the cut only when its launcher fails to forward btl/tcp's message.
    FORWARD_ERRORS=1 job --time 60 -- ending cut_link "$2"
fi
expect_abort_or_error
echo ok
