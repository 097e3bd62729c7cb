#!/bin/bash
# One line says so if another component wins the windows, or if a limit keeps one from being mapped.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

says_once() {
    [ "$(grep -ac '^rdmax: ' "$output")" = 1 ] || fail "there is not exactly one message"
    grep -aq "^rdmax: $1" "$output" || fail "it does not say '$1'"
}

job --mca osc_rdma_priority 200 --mca osc_sm_priority 200 -- ../../examples/histogram
grep -aq '^served by another component' "$output" || fail "rdmax was not outbid"
says_once 'another component has served 1 of the windows, since its priority was higher'

for setting in 'reserve_memory true' 'backing_directory /dev/shm/'; do
    job --shm 64m --mca "osc_rdmax_${setting% *}" "${setting#* }" -- segments too_large_falls_back
    expect_success
    says_once 'cannot make a segment .* /dev/shm.* do not map each other.*backing_directory'
done

job -- segments under_a_limit_on_file_size allocated
expect_success
says_once 'cannot make a segment .* do not map each other.*(ulimit -f)'

job -- segments under_a_limit_on_address_space allocated
expect_success
says_once 'cannot make a segment .*(Cannot allocate memory).* do not map each other.*(ulimit -v)'
echo ok
