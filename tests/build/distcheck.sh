#!/bin/bash
# `make distcheck` passes, `make check` runs tests in it, and they run from the tarball.
source "$(dirname "$0")/user.sh"

copy_sources "$work/checkout"
cd "$work/checkout"
succeeds as_user ./autogen.sh
succeeds as_user ./configure MPICC="$mpicc"
succeeds as_user make -j2 distcheck DISTCHECK_CONFIGURE_FLAGS='CFLAGS=-O0 --enable-debug' \
    CHECK_OPTIONS='--match unit/regions'
says '^1 passed, 0 failed'
says 'archives ready for distribution'

tar -C "$work" -xf rdmax-*.tar.gz
cd "$work"/rdmax-*/
rm -rf "$work/checkout"
succeeds tools/check --long --list
"$top/tools/check" --long --list | cmp -s - "$work/output" || fail "the tarball lists other jobs"
succeeds env -u RDMAX_BUILD RDMAX_CFLAGS=-O0 tools/check --match 'unit/regions|^tcp .*mpi/selection'
says '^[1-9][0-9]* passed, 0 failed'
echo ok
