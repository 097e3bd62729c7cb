#!/bin/bash
# Built without UCX, rdmax leaves windows that span hosts to osc/ucx, and serves through the PML if told to.
source "$(dirname "$0")/user.sh"

copy_sources "$work/checkout"
cd "$work/checkout"
succeeds ./autogen.sh
succeeds ./configure MPICC="$mpicc" CFLAGS=-O0 --prefix="$prefix" --without-ucx
succeeds make -j2 install
check_plugin "$prefix/lib/openmpi/mca_osc_rdmax.so"

launch=("$top/tools/launch" -x "OMPI_MCA_mca_base_component_path=$prefix/lib/openmpi:$host_plugins")
succeeds "${launch[@]}" pml-ucx 2 tests/mpi/selection ranks_below_ucx
# The shared-memory BTL of 4.1 has all that the rdma route needs, but reaches only the node.
succeeds "${launch[@]}" --hosts node0:2,node1:2 --mca btl self,vader pml-ucx 4 \
    tests/mpi/selection ranks_below_ucx
succeeds "${launch[@]}" --mca osc rdmax pml-ucx 2 tests/mpi/selection the_pml_carries_messages
fails "${launch[@]}" pml-ucx 2 commands/rdmax-check
says '^created +was served by ANOTHER component'
says 'FAILED: another component served a window$'
echo ok
