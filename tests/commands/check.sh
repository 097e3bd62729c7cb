#!/bin/bash
# rdmax-check's table, advice, verdict and exit status. Each argument names a case.
source "$(dirname "$0")/common.sh"

# mpirun would otherwise wait a few seconds after each failing verdict.
export OMPI_MCA_odls_base_sigkill_timeout=0

# check STATUS [tools/launch option...]
check() {
    ends_with "$1" "$top/tools/launch" "${@:2}" "$RDMAX_TEST_CONFIG" "$RDMAX_TEST_RANKS" \
        commands/rdmax-check
}

# with_fault FAULT STATUS [ARG...]: see faults.c.
with_fault() {
    ends_with "$2" "$top/tools/launch" -x "RDMAX_TEST_FAULT=$1" --mca btl self,tcp \
        "$RDMAX_TEST_CONFIG" "$RDMAX_TEST_RANKS" tests/commands/faulty-check "${@:3}"
}

# row FLAVOUR TARGET ROUTE PAIRS [DATA]
row() {
    local time=' +[0-9]+\.[0-9]{3}'
    says "^$1 +$2 +$3 +$4  [0-9]+ -> [0-9]+$time$time$time  ${5:-right}\$"
    never_says ' 0\.000 '
}

verdict() {
    says "^verdict: $1"
    [ "$(grep -c '^verdict' "$work/output")" = 1 ] || fail "several verdicts: $(<"$work/output")"
}

ucx_line() {
    with_fault ucx-line 0
    says '^Error: OSC UCX component'
    says 'osc/ucx printed .* on 1 of 2 ranks'
    says 'It is harmless'
    verdict 'ok, with advice'
}

small_shm() {
    check 0 --shm 64m
    never_says '/dev/shm'
    check 0 --shm 64m --mca osc_rdmax_reserve_memory true
    says '/dev/shm has less than 64 MiB free for each rank on 2 of 2 ranks'
    verdict 'ok, with advice'
}

# The routes are those that tests/configs predicts, with the ranks spread evenly.
routes() {
    local hosts allocated created far btl ranks=$RDMAX_TEST_RANKS flavour
    read -r _ hosts _ allocated created far btl _ < <(config_row "$RDMAX_TEST_CONFIG")
    check 0
    says "$ranks ranks on $hosts hosts?, Open MPI v$version"
    row allocated 'same host' "$allocated" "$ranks"
    row shared 'same host' "$allocated" "$ranks"
    row created 'same host' "$created" "$ranks"
    row dynamic 'same host' "$created" "$ranks"
    for flavour in allocated created dynamic; do
        [ "$hosts" = 1 ] || row $flavour 'other host' "$far" "$ranks"
    done
    [[ $btl =~ ^(none|ucp|libfabric)$ ]] || btl=btl/$btl
    [ "$btl" = none ] || says "rdma route runs on $btl"
    verdict ok
}

# These four read the output of the case before them.
no_advice() {
    never_says '^advice'
    verdict 'ok$'
}

# carried_by=NAME
carried_by() {
    says "^Messages between hosts go by $1\.\$"
}

advises_the_thread() {
    says 'osc_rdmax_progress_thread'
    verdict 'ok, with advice$'
}

advises_on_forbidden_routes() {
    says '^advice: osc_rdmax_routes forbids'
    never_says 'unavailable|/dev/shm'
}

uneven_hosts() {
    check 0 --hosts node0:1,node1:3,node2:2
    row created itself mapped 1
    row created 'same host' single-copy 5
    row created 'other host' message 4
    verdict ok
}

one_rank() {
    check 0
    row dynamic itself mapped 1
    says '^advice: No host has two ranks'
}

no_single_copy() {
    with_fault no-copy 0
    row created 'same host' message "$RDMAX_TEST_RANKS"
    says '^advice: Single-copy is unavailable'
    verdict 'ok, with advice$'
}

# A shared window has no other way than a mapping, and fails. The advice must still come.
no_backing() {
    check 1 --mca osc_rdmax_backing_directory "$work/absent"
    says '^shared +could NOT be created'
    says '^advice: Ranks of one host do not map'
}

not_loaded() {
    check 1 --stock
    says 'rdmax-exec rdmax-check'
    verdict 'FAILED: rdmax is not loaded$'
}

# Creating a window over such ranks would hang.
missing_on_one_host() {
    # shellcheck disable=SC2016
    ends_with 1 "$top/tools/launch" "$RDMAX_TEST_CONFIG" 2 sh -c \
        '[ "$(hostname)" = node0 ] || unset OMPI_MCA_mca_base_component_path; exec "$0"' \
        "$build/commands/rdmax-check"
    says 'did not load rdmax on 1 of 2 ranks, first on rank 1 of host node1'
    verdict 'FAILED: rdmax is not loaded$'
}

# filtered_out=LIST
filtered_out() {
    check 1 --mca osc "$1"
    says 'parameter osc leaves rdmax out'
    verdict 'FAILED: rdmax is not selected$'
}

outranked() {
    check 1 --mca osc_rdmax_priority 5
    says '^advice: Unset osc_rdmax_priority'
    verdict 'FAILED: rdmax is not selected$'
}

refused() {
    check 1 --mca osc_rdmax_routes mapped
    says '^rdmax: .*osc_rdmax_routes'
    says '^created +could NOT be created'
    verdict 'FAILED: a window could not be created$'
}

refused_alone() {
    check 1 --mca osc_rdmax_minimum_memory_alignment 3
    says 'window of one rank could not be created'
    verdict 'FAILED: a window could not be created$'
}

# wrong=FAULT
wrong() {
    with_fault "$1" 1
    case $1 in
    fetch | swap) says '^dynamic +atomic operations gave WRONG results' ;;
    *) row allocated 'same host' mapped "$RDMAX_TEST_RANKS" WRONG ;;
    esac
    verdict 'FAILED: data was wrong$'
}

failed_call() {
    with_fault error 1
    verdict 'FAILED: a call on rank 1 gave MPI_ERR_RMA_RANGE'
}

hang() {
    with_fault hang 1 --time 1
    says '^verdict: FAILED: no answer in 1 s while'
}

for case; do
    if [[ $case == *=* ]]; then "${case%=*}" "${case#*=}"; else "$case"; fi
done
echo ok
