#!/bin/bash
# A wrong value of a parameter fails creation with its cause, and no other component steps in.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# expect_refusal NAME VALUE
expect_refusal() {
    expect_early_end
    [ "$(grep -ac "^rdmax: cannot create.*\"$2\" is no value for osc_rdmax_$1\. Correct" "$output")" = 1 ] ||
        fail "not one line names $1 and $2"
}

for setting in routes=bogus priority=high report=maybe stall_seconds=soon locking_mode=eager; do
    job --mca "osc_rdmax_${setting%=*}" "${setting#*=}" -- counters a_known_load
    expect_refusal "${setting%=*}" "${setting#*=}"
done
echo 'osc_rdmax_minimum_memory_alignment = 4pages' >"$scratch/params.conf"
job --mca pml ob1 --mca btl self,tcp -x "OMPI_MCA_mca_base_param_files=$scratch/params.conf" -- \
    counters a_known_load
expect_refusal minimum_memory_alignment 4pages
echo ok
