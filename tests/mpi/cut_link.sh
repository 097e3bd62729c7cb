#!/bin/bash
# A link that goes down between two hosts ends the job or gives an error.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

job --time 60 -- ending cut_link "$@"
expect_abort_or_error
echo ok
