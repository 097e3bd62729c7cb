#!/bin/bash
# The steps of docs/clusters.md, across two hosts: the two installs with neither root nor a wrapper,
# the modulefile, and srun. Slurm's daemons live only in the private network. It needs root.
# shellcheck disable=SC2016
source "$(dirname "$0")/user.sh"

start_slurm() {
    local node
    mkdir -p /run/slurm/state
    cat >"$SLURM_CONF" <<EOF
ClusterName=testnet
SlurmctldHost=node0
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldPidFile=/run/slurm/control.pid
TmpFS=/run/slurm/%n
NodeName=node[0-1] CPUs=2
PartitionName=all Nodes=ALL Default=YES
EOF
    slurmctld -D >/run/slurm/control.log 2>&1 &
    for node in node0 node1; do
        mkdir "/run/slurm/$node"
        /run/testnet/agent $node slurmd -D >"/run/slurm/$node.log" 2>&1 &
    done
}

if [ "${1:-}" = --slurm ]; then
    export SLURM_CONF=/run/slurm/slurm.conf
    start_slurm
    timeout 60 srun --mpi=pmix -N 2 -n 4 "${@:2}" || { tail /run/slurm/*.log && exit 1; }
    exit
fi

served_across_hosts() {
    succeeds "$top/tools/testnet" env OMPI_MCA_mpi_yield_when_idle=1 "$@" "$build/examples/histogram"
    says ' 0 bins differ'
    says 'served by rdmax; routes from rank 0: mapped,message$'
}

need environment-modules slurmctld slurmd slurm-client slurm-wlm-basic-plugins
mpirun=(timeout 60 mpirun -n 4 --bind-to none --oversubscribe -H 'node0:2,node1:2')
copy_sources "$work/checkout"
cd "$work/checkout"
succeeds ./autogen.sh
succeeds ./configure CFLAGS=-O0 --prefix="$prefix" --with-plugindir="$work/.openmpi/components"
succeeds make -j2 install
# As the manual says, Debian 13's Open MPI does not look there.
grep -qx 'VERSION_ID="13"' /etc/os-release || served_across_hosts HOME="$work" "${mpirun[@]}"

succeeds ./configure CFLAGS=-O0 --prefix="$prefix"
succeeds make install
path=$prefix/lib/openmpi:$(ompi_info --path pkglibdir | awk '{ print $2 }')
served_across_hosts OMPI_MCA_mca_base_component_path="$path" "${mpirun[@]}"

sed -n '/^#%Module/,/^setenv/p' "$top/docs/clusters.md" |
    sed "/^prereq/d; s|^set root .*|set root $prefix|; s|:/opt/.*|:$host_plugins|" >"$work/rdmax"
eval "$(/usr/bin/modulecmd bash load "$work/rdmax")"
[ "$(command -v rdmax-check)" = "$prefix/bin/rdmax-check" ] || fail "the module has not set the path"
served_across_hosts "$top/tests/build/site.sh" --slurm
unset OMPI_MCA_mca_base_component_path
served_across_hosts "$top/tests/build/site.sh" --slurm rdmax-exec
echo ok
