#!/bin/bash
# A program with no window holds the same with rdmax as without: threads, descriptors, mappings, fork
# and signal handlers, environment variables, and contexts on a device.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# The numbers in names differ from job to job. Some compilers link the plug-in with libgcc_s, which
# then comes with loading it.
holdings() {
    expect_success
    grep -aqx "rdmax is $1" "$output" || fail "rdmax is not $1"
    grep -a '^holds: ' "$output" | grep -v /libgcc_s | sed -E 's/[0-9a-f]*[0-9][0-9a-f]*//g' | sort >"$scratch/$1"
}

job --stock --mca osc '^none' -- guest
holdings absent
job --mca osc '^none' -- guest
holdings loaded
diff "$scratch/absent" "$scratch/loaded" >"$output" || fail "rdmax has left a trace"
echo ok
