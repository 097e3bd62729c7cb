#!/bin/bash
# A user's build from the tarball: what it holds, what it installs and where, and what configure
# says about a host that cannot take it.
source "$(dirname "$0")/user.sh"

copy_sources "$work/checkout"
cd "$work/checkout"
source_files | grep -E '^\./(.*/|\.clang|\.git|configure\.|Makefile|autogen|README|CHANGELOG|LICENSE)' >"$work/sources"
succeeds ./autogen.sh
! grep -E 'error|warning' "$work/output" || fail "autogen.sh complains"

fails ./configure MPICC=cc
says "cc is not Open MPI's compiler wrapper"

mkdir "$work/public"
cat >"$work/mpicc" <<EOF
#!/bin/sh
case \$1 in
--showme:version) echo 'mpicc: Open MPI $version (Language: C)' ;;
--showme:incdirs) echo '$work/public' ;;
*) exec cc "\$@" ;;
esac
EOF
chmod +x "$work/mpicc"
fails ./configure MPICC="$work/mpicc"
says 'internal headers of Open MPI .* are missing'
says 'install libopenmpi-dev'

succeeds ./configure MPICC="$mpicc"
touch tests/unit/stray.o tests/unit/apply
succeeds make dist
tar -C "$work" -xf rdmax-*.tar.gz
cd "$work"/rdmax-*/
rm -rf "$work/checkout"
source_files | diff "$work/sources" - >"$work/output" ||
    fail "the checkout (<) and the tarball (>) differ: $(<"$work/output")"
[ ! -e tests/unit/stray.o ] || fail "the tarball holds an object file"

# As the manual says, in C and in Fortran.
check_library() {
    local flags job=(tcp 2 "$prefix/bin/rdmax-exec")
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs rdmax)
    succeeds "$mpicc" -o "$work/stencil" examples/stencil.c "${flags[@]}"
    succeeds "$top/tools/launch" --stock "${job[@]}" "$work/stencil"
    says 'the results agree'
    fails "$top/tools/launch" --stock shm 1 "$work/stencil"
    says '^rdmax: MPIX_Win_set_num_notify: the window is not served by rdmax'
    succeeds "$(dirname "$(command -v "$mpicc")")/mpifort" -std=f2018 -J "$work" -o "$work/notified" \
        "$(pkg-config --variable=fortran rdmax)" tests/build/notified.f90 "${flags[@]}"
    succeeds "$top/tools/launch" --stock "${job[@]}" "$work/notified"
    says '^all calls work'
}

succeeds as_user ./configure MPICC="$mpicc" CFLAGS=-O0
succeeds as_user make -j2
succeeds as_user make install DESTDIR="$work/stage"
holds_only "$work/stage" "$work/stage$host_plugins/mca_osc_rdmax.so" \
    "${beside_the_plugin[@]/#/$work/stage/usr/local/}"
succeeds as_user make uninstall DESTDIR="$work/stage"
holds_only "$work/stage"

succeeds as_user ./configure MPICC="$mpicc" CFLAGS=-O0 --prefix="$prefix"
succeeds as_user make install
check_library
check_install_stands_alone
echo ok
