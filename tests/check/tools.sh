#!/bin/bash
# rdmax under Valgrind, and the checking mode under Python. Each argument names a case.
source "$(dirname "$0")/../commands/common.sh"

launch() {
    succeeds "$top/tools/launch" --time 120 "${@:1:$#-1}" "$RDMAX_TEST_CONFIG" 2 bash -c "${*: -1}"
}

under_valgrind() {
    local run="valgrind -q $build/tests/check/fresh"
    launch "$run"
    says '^ok$'
    ! grep -A 3 'uninitialised value' "$work/output" | grep 'test_pattern\|fresh_memory' ||
        fail "a result looks uninitialised"
    launch --mca osc_rdmax_check_loads true "$run early"
    says '^ok$'
    says 'does not watch window memory: under Valgrind'
    [ "$(grep -A 1 'Invalid \(read\|write\)' "$work/output" | grep -c 'fresh_memory (fresh.c')" = 1 ] ||
        fail "Valgrind has not named the load: $(<"$work/output")"
}

under_python() {
    launch --mca osc_rdmax_check true "${RDMAX_PYTHON:-/usr/bin/python3} $top/tests/check/script.py"
    says 'MPI_Put by rank 0 at script.py:12 \(first\) and MPI_Put by rank 1 at script.py:12 '
    says 'MPI_Put by rank 0 at script.py:16 \(second\) and MPI_Put by rank 1 at script.py:16 '
    says ': faults 2$'
}

for name; do "$name"; done
echo ok
