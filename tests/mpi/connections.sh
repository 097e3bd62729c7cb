#!/bin/bash
# Where rdmax can have no connection or thread of its own, the job runs, and each rank says so once.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

# says COUNT PATTERN
says() {
    expect_success
    [ "$(grep -ac '^rdmax: ' "$output")" = "$1" ] || fail "there are not exactly $1 messages"
    [ "$(grep -ac "^rdmax: ${2:-}" "$output")" = "$1" ] || fail "not all say '${2:-}'"
}

ports=(--mca btl_tcp_port_min_v4 20000 --mca btl_tcp_port_range_v4)
job "${ports[@]}" 2 --mca btl_tcp_if_include 10.77.0.0/24 -- connections listens_only_where_allowed
says 0
job "${ports[@]}" 1 -- connections without_a_port
says 2 'cannot listen for TCP connections .*(Address already in use).*btl_tcp_port_range_v4'
job -- connections with_a_closed_port
says 2 'has no TCP connection of its own to process [01] (Connection refused), so btl/tcp carries'
job -- connections with_few_descriptors
says 2 'has no TCP connection of its own to process [01] (Too many open files), so btl/tcp carries'
job -- connections without_a_thread
says 2 'cannot start the progress thread (.*), so peers wait until this rank calls MPI'
job --mca osc_rdmax_progress_thread true --mca osc_rdmax_tcp false -- connections without_a_port
says 1 'the progress thread cannot drive .* "-x OMPI_MPI_THREAD_LEVEL=3"'
job -- connections with_a_lost_connection
expect_success
grep -aq '^rdmax: the TCP connection to process [01] is lost' "$output" || fail "no line names the loss"
job -- connections survives_a_stopped_rank
says 0
echo ok
