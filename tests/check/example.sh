#!/bin/bash
# The README's racy program gets the README's report, which can fail the job, and its fix gets none.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/../mpi/job.sh"

race() {
    job --mca osc_rdmax_report true "${@:2}" -- ../../examples/race ${1:+"$1"}
}

by_message() {
    grep -aq '^rdmax: summary of process 0: .* message: operations 1,' "$output" ||
        fail "rdmax has not carried the put by message"
}

race '' --mca osc_rdmax_check true
[ "$status" = 0 ] || fail "a report has failed the job"
by_message
[ "$(grep -ac '^rdmax: check:' "$output")" = 1 ] || fail "there is not one report"
report=$(sed -n 's/^\(rdmax: check: .*\) \[world rank 1, host .*, pid [0-9]*\]$/\1/p' "$output")
[[ $report && $(tr -s ' \n' ' ' <"$top/README.md") == *"$report"* ]] || fail "the README differs"

grep -aqx 'rdmax: checked ranks 2, windows 1, operations 2: faults 1' "$output" || fail "no totals"

race '' --mca osc_rdmax_check_aborts true
expect_early_end
grep -aq '^rdmax: check: conflicting accesses' "$output" || fail "the job ended without a report"

race fixed --mca osc_rdmax_check_aborts true --mca osc_rdmax_check_delay true
[ "$status" = 0 ] || fail "the fixed program has failed"
grep -aq '^rank 1 has read 42$' "$output" || fail "the fixed program has read the wrong value"
grep -aq '^rdmax: checked .*: faults 0$' "$output" || fail "nothing says that the mode ran"
by_message
echo ok
