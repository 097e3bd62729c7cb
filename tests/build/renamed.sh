#!/bin/bash
# Built as `rdma`, the plug-in takes the place of the stock one, unless that is linked in.
source "$(dirname "$0")/user.sh"
configure=(./configure --config-cache MPICC="$mpicc" CFLAGS=-O0)

copy_sources "$work/checkout"
cd "$work/checkout"
succeeds ./autogen.sh
fails "${configure[@]}" --with-component-name=pigeon
says 'rdmax or rdma, not pigeon'

if [ ! -f "$host_plugins/mca_osc_rdma.so" ]; then
    succeeds "${configure[@]}" --with-component-name=rdma --prefix="$prefix"
    says 'WARNING: this Open MPI has osc/rdma linked in'
    # The build adds little here, so it is left to the long job.
    [ "${1:-}" = --build ] || { echo ok && exit; }
else
    fails "${configure[@]}" --with-component-name=rdma
    says "would overwrite Open MPI's own"
    succeeds "${configure[@]}" --with-component-name=rdma --prefix="$prefix"
fi

succeeds make -j2 install
holds_only "$prefix/lib/openmpi" "$prefix/lib/openmpi/mca_osc_rdma.so"
check_plugin "$prefix/lib/openmpi/mca_osc_rdma.so"

if [ ! -f "$host_plugins/mca_osc_rdma.so" ]; then
    run_installed --mca osc rdma shm 2
    says 'served by another component'
else
    run_installed --mca osc rdma shm 2
    says 'served by rdmax; routes from rank 0: mapped$'
    run_installed --mca osc rdma --mca osc_rdma_routes message shm 2
    says 'served by rdmax; routes from rank 0: mapped,message$'
    run_installed --mca osc rdma,sm --mca osc_rdma_priority 5 shm 2
    says 'served by another component'
fi

succeeds make uninstall
holds_only "$prefix"
echo ok
