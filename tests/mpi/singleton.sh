#!/bin/bash
# Runs a test program with no mpirun, inside the private network.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

build=${RDMAX_BUILD:?}
"$top/tools/testnet" timeout 60 env RDMAX_EXPECT_NEAR_CREATED=single-copy \
    "OMPI_MCA_mca_base_component_path=$build/plugins:$build/host-plugins" \
    "$build/tests/mpi/$1" >"$output" 2>&1 || status=$?
expect_success
echo ok
