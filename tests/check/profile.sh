#!/bin/bash
# The profile's two files: the trace's slices, the summary's figures and its advice.
# shellcheck source=tests/mpi/job.sh
source "$(dirname "$0")/../mpi/job.sh"

export LC_ALL=C # a window's name is no UTF-8

summary_has() {
    grep -aqE -- "$1" "$scratch/all.txt" || fail "the summary lacks '$1': $(cat "$scratch/all.txt")"
}

section() {
    sed -n "/^$1:\$/,/^\$/{/^ /p}" "$scratch/all.txt"
}

# slices FILE CONDITION
slices() {
    jq "[.traceEvents[] | select($2)] | length" "$scratch/$1.json"
}

trace_has() {
    [ "$(slices all "$2")" = "$1" ] || fail "the trace has $(slices all "$2") of '$2', not $1"
}

job --mca osc_rdmax_profile "$scratch/all" -- ../check/profiled
expect_success
iconv -f UTF-8 -t UTF-8 "$scratch/all.json" >/dev/null || fail "the trace is not UTF-8"
trace_has 3 '.name == "process_name"'
trace_has 201 '.name == "MPI_Win_flush" and .pid == 1 and .args.rank == 1'
trace_has 6 '.name == "MPI_Win_fence" and .dur > 0'
trace_has 2 '.name == "lock_all" and .pid == 1'
trace_has 6 '.name == "fence epoch"'
trace_has 1 '.name == "MPI_Wait" and .pid == 1 and .args.rank == 1'
trace_has 3 '.name == "MPI_Win_create" and .dur > 0'
trace_has 21 '.name == "MPI_Win_free"'
trace_has 0 '.cat and (.args.window | startswith("created")) and (.args.window | contains("a \"name\"\\\n\u00ff</b>") | not)'
[ "$(slices all '.cat == "wait" and .pid == 1 and .args.rank == 1')" != 0 ] || fail "no wait for rank 1"

summary_has '^  to rank 1 by message: operations 202, bytes 1616, flushes 201, locks 0,'
summary_has '^  to rank 2 by single-copy: operations 1, bytes 8,'
summary_has '^  waited [0-9.]+ s for .*rank 1'
summary_has '^processes 3, windows 7, operations 203, bytes 1624$'
summary_has ' s  MPI_Win_allocate on allocated window: calls 18, '
summary_has '^process 2 had 3 more windows$'
summary_has '^  waited 0\.[1-9][0-9]* s for rank 1 to complete the operation of a request'
summary_has ' s  created window .*: operations within the node .* MPI_Alloc_mem'
summary_has ' s  created window .*: a flush follows nearly every small operation\.'
summary_has ' s  created window .*: rank 1 answered late, .* outside MPI'
[ "$(section 'What to change' | wc -l)" = 3 ] || fail "there is advice without cause"
section 'What cost most' | sort -c -r -n || fail "the findings are not ranked"
for call in MPI_Wait MPI_Win_flush MPI_Win_free; do
    grep -aqE "^ +0\.[1-9][0-9]* s  $call on created" <(section 'What cost most') ||
        fail "the time in $call is missing: $(cat "$scratch/all.txt")"
done

job --mca osc_rdmax_profile "$scratch/own.%r" -- ../check/profiled
expect_success
[ "$(slices own.2 '.name == "MPI_Win_fence" and .pid == 3')" = 2 ] || fail "process 2 has no trace"
[ "$(slices own.2 '.cat and .pid != 3')" = 0 ] || fail "process 2 has the slices of others"

job --mca osc_rdmax_profile "$scratch/absent/all" -- ../check/profiled
expect_success
grep -aq '^rdmax: cannot write .*absent/all.json' "$output" || fail "no line names the file"
echo ok
