#!/bin/bash
# Runs protocols.cpp, with the real sources of core/ turned into C++ that Relacy can watch.
source "$(dirname "$0")/../../tools/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/core"
for file in base.h debug.h defer.h lockword.{c,h} mutex.{c,h} pending.h; do
    sed -E 's/_Atomic (\w+)/word<\1>/; /<(stdatomic|sched)\.h>/d; s/SPINS_BEFORE_YIELD = [0-9]+/SPINS_BEFORE_YIELD = 0/' \
        "$top/osc_rdma/core/$file" >"$work/core/$file"
done
c++ -O1 -w -fpermissive -U_FORTIFY_SOURCE -I"$work" -o "$work/protocols" \
    "$top/tests/orders/protocols.cpp"
"$work/protocols"
