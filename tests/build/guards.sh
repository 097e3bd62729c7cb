#!/bin/bash
# The checks that other verdicts rest on must be able to fail.
source "$(dirname "$0")/common.sh"
source "$top/tools/sanitizers.sh"
launch=$top/tools/launch

fails "$launch" --time 1 shm 1 sleep 30
says 'stopped at the limit'

succeeds "$mpicc" -shared -fPIC -o "$work/witness.so" "$top/tests/conformance/witness.c"
witness=(-x "LD_PRELOAD=$work/witness.so")
succeeds "$launch" "${witness[@]}" tcp 2 examples/histogram
says 'witness: rdmax served 1 windows'
fails "$launch" "${witness[@]}" --stock shm 2 examples/histogram
says 'witness: a window has osc_component=unset'
fails "$launch" "${witness[@]}" --mca osc_rdmax_routes message shm 2 examples/histogram
says 'witness: a window has rdmax_routes=mapped,message'

cd "$work"
mkdir -p osc_rdma/core

# is_reported FILE STATEMENT: whether the sanitizers' verdict blames the statement in that file.
is_reported() {
    printf '#include <stdlib.h>\nchar *volatile p;\nint main(int n, char **v) { %s; }\n' "$2" >"$1"
    succeeds cc "${variant_flags[@]}" -o program "$1"
    rm -f report.*
    send_reports_to "$work/report"
    ./program >log 2>&1 || true
    ! reports_are_clean log "$work/report"
}

leak='for (int i = 0; i < 9; i++) p = malloc(8)'
is_reported osc_rdma/core/ours.c "$leak" || fail "a leak of ours went unreported"
! is_reported host.c "$leak" || fail "the host's leak was blamed on us"
is_reported host.c 'p = malloc(8); p[7 + n] = 1' || fail "an overrun went unreported"
is_reported host.c 'return 0x7fffffff + n' || fail "an overflow went unreported"

# A debug build checks assertions, and any other does not even evaluate them.
printf '#include "core/threads/mutex.h"\nint main(void) { rx_mutex m = {0}; %s }\n' \
    'rx_mutex_enter(&m); RX_ASSERT_OUTSIDE(RX_IN_MUTEX);' >asserts.c
asserts=(cc -I"$top/osc_rdma" -o asserts asserts.c "$top"/osc_rdma/core/{debug,threads/mutex}.c)
succeeds "${asserts[@]}" -DRX_DEBUG
fails ./asserts
says 'asserts.c:2: assertion failed'
succeeds "${asserts[@]}" -O2
succeeds ./asserts

source "$top/tools/races.sh"
threads='#include <pthread.h>
#include <unistd.h>
char shared[64];
void *ours(void *p) { shared[0]++; return p; }
void *hosts(void *p);'
echo 'void *memset(void *, int, unsigned long); void *hosts(void *p) { memset(p, 1, 64); return 0; }' |
    cc -xc -shared -fPIC -fno-builtin -o libhost.so -

# race_is_reported FUNCTION: whether the verdict blames a race between `ours` and that function.
race_is_reported() {
    echo "$threads int main(void) { pthread_t t; pthread_create(&t, 0, $1, shared);
        usleep(50000); ours(0); return pthread_join(t, 0); }" >race.c
    succeeds cc "${variant_flags[@]}" -o program race.c "$work/libhost.so"
    rm -f report.*
    send_reports_to "$work/report"
    ./program >log 2>&1 || true
    grep -q 'data race' report.* || fail "ThreadSanitizer saw no race: $(<log)"
    ! reports_are_clean log "$work/report"
}

race_is_reported ours || fail "a race of ours went unreported"
! race_is_reported hosts || fail "the host's access was blamed on us"
echo ok
