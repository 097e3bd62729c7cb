#!/bin/bash
# A rank killed mid-run ends the job or gives an error, and no segment is left.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# The job's /dev/shm ends with it, so the segments go where they could outlast it.
segments=$scratch/segments
mkdir "$segments"
job --time 30 -x "OMPI_MCA_osc_rdmax_backing_directory=$segments" -- ending killed_rank "$@"
expect_abort_or_error
left=$(ls -A "$segments")
[ -z "$left" ] || fail "left behind: $left"
echo ok
