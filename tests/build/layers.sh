#!/bin/bash
# The layering check passes the sources, and refuses each kind of breach.
source "$(dirname "$0")/common.sh"

check() {
    (cd "$work" && find osc_rdma -name '*.[ch]' ! -path '*/standin/*' -print0 |
        xargs -0 awk -f "$top/tools/layers.awk") >"$work/output"
}

# refuses FILE LINE MESSAGE
refuses() {
    echo "$2" >>"$work/osc_rdma/$1"
    ! check || fail "'$2' passes in $1"
    says "$3"
    cp "$top/osc_rdma/$1" "$work/osc_rdma/$1"
}

cp -r "$top/osc_rdma" "$work"
check || fail "the sources do not pass: $(<"$work/output")"
refuses window/peer.c '#include "route/route.h"' 'which is above it'
refuses window/window.c '#include "window/wait.h"' 'a circle of includes:.* window/window'
refuses route/busy.c 'void rx_hidden(void)' 'rx_hidden is not declared in'
refuses route/rdma/move.c 'btl->btl_put(btl);' 'only net/ may'
refuses epoch/lock.c 'if (kind == RX_MESSAGE)' 'may name a route'
refuses epoch/lock.c '#include "route/message/wire.h"' 'belongs to one route'
refuses net/send.c '#if OMPI_MAJOR_VERSION < 5' 'only host/ may'
refuses core/data/copy.c '#include <mpi.h>' 'belongs to MPI'
refuses net/send.c '#include <opal/mca/btl/tcp/btl_tcp.h>' 'belongs to another component'
echo ok
