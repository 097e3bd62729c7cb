#!/bin/bash
# A plug-in that was built for a newer Open MPI needs no variable that this one lacks. So it loads,
# and can say that it does not fit. Functions are bound lazily, and do not matter.
#
#   tests/build/older-host.sh FOLDER-OF-THAT-PLUG-IN
source "$(dirname "$0")/common.sh"
[ -f "${1:-}/mca_osc_rdmax.so" ] || usage 2

ldd "$build/plugins/mca_osc_rdmax.so" | awk '$3 ~ /^\// { print $3 }' |
    xargs nm -D --defined-only --without-symbol-versions --format=just-symbols | sort -u >"$work/defined"
readelf -W --dyn-syms "$1/mca_osc_rdmax.so" |
    awk '$4 == "OBJECT" && $5 == "GLOBAL" && $7 == "UND" { sub(/@.*/, "", $8); print $8 }' |
    sort -u >"$work/needed"
grep -qx ompi_mpi_comm_world "$work/needed" || fail "the plug-in's variables were not found"
lacking=$(comm -13 "$work/defined" "$work/needed")
[ -z "$lacking" ] || fail "Open MPI $version lacks: $lacking"
echo ok
