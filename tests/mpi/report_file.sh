#!/bin/bash
# The report goes to a file for each process, and equal windows share a line.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/job.sh"

job --mca osc_rdmax_report_file "$scratch/report.%r" -- footprint ten_times_the_windows
expect_success
! grep -aq '^rdmax:' "$output" || fail "the report is on stderr"
cat "$scratch/report.0" >"$output"
[ "$(wc -l <"$output")" = 4 ] || fail "process 0 has not written four lines"
grep -q '^rdmax: window 0 of process 0: 549 more were served alike$' "$output" ||
    fail "the windows are not folded"
grep -q '^rdmax: summary of process 1: windows 550,' "$scratch/report.1" || fail "no file of process 1"

job --mca osc_rdmax_report_file "$scratch/absent/report" -- counters a_known_load created
expect_success
grep -aq '^rdmax: cannot write .*absent/report' "$output" || fail "no line names the file"
grep -aq '^rdmax: summary of process 0' "$output" || fail "the report is lost"
echo ok
