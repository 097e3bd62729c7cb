#!/bin/bash
# A plug-in built for another Open MPI says so and steps aside, and the job runs without it.
#
#   tests/build/wrong-host.sh FOLDER-OF-THAT-PLUG-IN
source "$(dirname "$0")/common.sh"
[ -f "${1:-}/mca_osc_rdmax.so" ] || usage 2

path=$(realpath "$1"):$build/host-plugins
succeeds "$top/tools/launch" -x "OMPI_MCA_mca_base_component_path=$path" shm 2 examples/histogram
says '^rdmax:'
says ' 0 bins differ'
says 'served by another component'
echo ok
