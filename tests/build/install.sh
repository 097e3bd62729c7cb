#!/bin/bash
# A user's build from a clean copy of the sources: what it installs and where, and what configure
# says about a host that cannot take it.
source "$(dirname "$0")/common.sh"

installs_only() {
    local found
    found=$(find "$1" ! -type d)
    [ "$found" = "$2" ] || fail "expected $2 to be installed, and found: $found"
}

mkdir "$work/source"
tar -C "$top" -c --exclude={'*.o','*.lo','*.la',.libs,.deps,.dirstamp} autogen.sh configure.{ac,m4} \
    Makefile.am osc_rdma commands examples tests bench | tar -C "$work/source" -x
cd "$work/source"
succeeds ./autogen.sh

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

succeeds ./configure MPICC="$mpicc" CFLAGS=-O0
succeeds make
succeeds make install DESTDIR="$work/stage"
host_plugins=$(readlink "$build/host-plugins")
installs_only "$work/stage" "$work/stage$host_plugins/mca_osc_rdmax.so"
succeeds make uninstall DESTDIR="$work/stage"
installs_only "$work/stage" ''

succeeds ./configure MPICC="$mpicc" CFLAGS=-O0 --prefix="$work/prefix"
succeeds make install
plugin=$work/prefix/lib/openmpi/mca_osc_rdmax.so
installs_only "$work/prefix" "$plugin"

exported=$(nm -D --defined-only --format=just-symbols "$plugin")
[ "$exported" = mca_osc_rdmax_component ] || fail "the plug-in exports: $exported"

# Lazy binding would hide a missing function until its first call.
unresolved=$(ldd -r "$plugin" 2>&1 | grep 'undefined symbol') && fail "$unresolved"

succeeds "$top/tools/launch" -x "OMPI_MCA_mca_base_component_path=${plugin%/*}:$host_plugins" \
    shm 2 examples/histogram
says 'served by rdmax'
echo ok
