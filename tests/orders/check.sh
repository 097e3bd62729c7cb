#!/bin/bash
# Runs protocols.cpp, with the product's sources turned into C++ that Relacy can watch. Those of
# core/ are taken whole. From the others, a line such as
#
#   #include "route/busy.c:after,drop_idle_peers"
#
# takes the functions that it names, in that order.
source "$(dirname "$0")/../../tools/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

to_relacy() {
    sed -E 's/_Atomic (\w+)/word<\1>/; /<(stdatomic|sched)\.h>/d; s/_Static_assert/static_assert/; s/_Thread_local/thread_local/
        s/SPINS_BEFORE_YIELD = [0-9]+/SPINS_BEFORE_YIELD = 0/'
}

mkdir -p "$work"/{core/{tables,threads},progress}
for file in core/{base.h,debug.h,tables/journal.h,threads/{lockword.{c,h},mutex.{c,h},pending.h}} \
    progress/{defer,times}.h; do
    to_relacy <"$top/osc_rdma/$file" >"$work/$file"
done
sed -n 's/^#include "\(.*:.*\)"/\1/p' "$top"/tests/orders/*.hpp | while read -r wanted; do
    file=${wanted%:*} names=${wanted#*:}
    mkdir -p "$work/$(dirname "$file")"
    for name in ${names//,/ }; do
        sed -n "/^[A-Za-z].*[ *]$name(.*[^;]\$/,/^}/p" "$top/osc_rdma/$file" | grep . ||
            die "$file has no function $name"
    done | to_relacy >"$work/$wanted"
done
c++ -O1 -w -fpermissive -U_FORTIFY_SOURCE -I"$work" -o "$work/protocols" \
    "$top/tests/orders/protocols.cpp"
"$work/protocols"
