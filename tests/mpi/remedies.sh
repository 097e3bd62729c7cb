#!/bin/bash
# Every refusal that bad_access and bad_epochs provoke has a line with the call, a cause and a remedy.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# all_explained PROGRAM PATTERN...: each pattern is the cause in some line.
all_explained() {
    local pattern
    job --mca osc_base_verbose 1 -- "$1"
    expect_success
    ! grep -a '^rdmax: ' "$output" |
        grep -Ev '^rdmax: MPI_\w+ on rank [0-9]+: .+\. [A-Z].+\. \[world rank [0-9]+, host \w+, pid [0-9]+\]$' ||
        fail "those lines lack a call, a remedy or a process"
    for pattern in "${@:2}"; do
        grep -aEq "^rdmax: .*$pattern" "$output" || fail "no line says '$pattern'"
    done
}

all_explained bad_access "outside rank" "not all attached" "do not fit" "not defined on" \
    "no rank -77" "overlap" "no attached region" "dynamic one" "out of range" "null or not committed"
all_explained bad_epochs "no epoch covers rank 1, the target of 8 bytes at offset 0 of its window of 256" \
    "locked rank 1 already" "MPI_Win_post is open" "not in the window"
echo ok
