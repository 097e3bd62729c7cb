#!/bin/bash
# A misspelt parameter draws one warning for the job, and the right ones and stock's draw none.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

warns() {
    [ "$(grep -acE "^rdmax: $1" "$output")" = 1 ] || fail "not one line matches '$1'"
}

printf '# osc_rdmax_remark = 1\n  osc_rdmax_pigeons = 2\nosc_rdmax_no_locks = 0\n' >"$scratch/params.conf"
# That file takes the place of the site's, which may be what keeps other transports off.
job --mca pml ob1 --mca btl self,tcp \
    --mca osc_rdmax_progres_thread true --mca osc_rdmax_stall_seconds 100 \
    -x "OMPI_MCA_mca_base_param_files=$scratch/params.conf" \
    --mca osc_rdmax_acc_use_amo false --mca osc_rdmax_network_max_amo 1 \
    --mca osc_rdmax_buffer_size 16 --mca osc_rdmax_max_attach 0 --mca osc_rdmax_mtls psm2 \
    --mca osc_rdmax_locking_mode on_demand -- counters a_known_load
expect_success
warns 'osc_rdmax_progres_thread, set by --mca.*Did you mean osc_rdmax_progress_thread\?'
warns 'osc_rdmax_pigeons, set .* is no parameter.*ompi_info'
[ "$(grep -ac '^rdmax: ' "$output")" = 2 ] || fail "there are not exactly two messages"
echo ok
