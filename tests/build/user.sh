# shellcheck shell=bash
# Shared by the tests that build and install as a user would.
source "$(dirname "$0")/common.sh"
host_plugins=$(readlink "$build/host-plugins")
prefix=$work/prefix
beside_the_plugin=(bin/rdmax-{check,exec} share/man/man1/rdmax-{check,exec}.1
    include/rdmax{.h,_f08.f90} lib/librdmax.so{,.0,.0.0.0} lib/pkgconfig/rdmax.pc)

# Runs a command with no privilege. The work folder is all that it may write to.
as_user() {
    if [ "$(id -u)" = 0 ] && chown -hR 65534:65534 "$work" 2>/dev/null; then
        setpriv --reuid 65534 --regid 65534 --clear-groups env HOME="$work" "$@"
    else
        "$@"
    fi
}

# Prints the path of each source file in the current folder, leaving out what a build makes.
source_files() {
    find . -name .git -prune -o \( -path ./build -o -path ./build-aux -o -name autom4te.cache \
        -o -name .deps -o -name .libs -o -name __pycache__ -o -name .mypy_cache \) -prune -o \
        -type f -regextype egrep ! -regex '.*(\.(o|a|lo|la|dirstamp)|~)' \
        ! -regex '\./(aclocal\.m4|configure|config\.(log|status)|libtool|Makefile(\.in)?|rdmax-.*|library/rdmax\.pc)' \
        -print | sort
}

# copy_sources FOLDER: a checkout of the files as they are now, committed or not, less the programs
# and libtool wrappers of a build in place.
copy_sources() {
    local built='^(\x7fELF|# \S+ - temporary wrapper script)'
    mkdir "$1"
    (cd "$top" && source_files | { LC_ALL=C xargs -d '\n' grep -aLP "$built" || true; } |
        tar -c -T -) | tar -C "$1" -x
}

# holds_only FOLDER [FILE...]
holds_only() {
    local found
    found=$(find "$1" ! -type d | sort)
    [ "$found" = "$(printf '%s\n' "${@:2}" | sort)" ] || fail "expected [${*:2}], and found: $found"
}

# check_plugin FILE
check_plugin() {
    local exported unresolved name=${1##*/}
    exported=$(nm -D --defined-only --format=just-symbols "$1")
    [ "$exported" = "${name%.so}_component"$'\n'rdmax_extension_1 ] || fail "the plug-in exports: $exported"
    # Lazy binding would hide a missing function until its first call.
    ! unresolved=$(ldd -r "$1" 2>&1 | grep 'undefined symbol') || fail "$unresolved"
    ! readelf -d "$1" | grep 'NEEDED.*libuc[mpst]' || fail "the plug-in needs UCX in order to load"
}

# run_installed [tools/launch option...] CONFIG RANKS: the example, on what the prefix holds.
run_installed() {
    succeeds "$top/tools/launch" \
        -x "OMPI_MCA_mca_base_component_path=$prefix/lib/openmpi:$host_plugins" "$@" examples/histogram
    says ' 0 bins differ'
}

# Deletes the current folder, and shows that the install works without it. Then brings it back, to
# show that `make uninstall` restores stock.
check_install_stands_alone() {
    local folder=$PWD
    check_plugin "$prefix/lib/openmpi/mca_osc_rdmax.so"
    holds_only "$prefix" "$prefix/lib/openmpi/mca_osc_rdmax.so" "${beside_the_plugin[@]/#/$prefix/}"
    tar -cf "$work/saved.tar" --format=posix .
    cd "$work" && rm -rf "$folder"
    succeeds "$top/tools/testnet" timeout 60 "$(dirname "$(command -v "$mpicc")")/mpirun" -n 4 \
        --bind-to none --oversubscribe --mca mpi_yield_when_idle 1 -H node0:2,node1:2 \
        "$prefix/bin/rdmax-exec" "$build/examples/histogram"
    says ' 0 bins differ'
    says 'served by rdmax; routes from rank 0: mapped,message$'

    mkdir "$folder" && cd "$folder" && tar -xf "$work/saved.tar"
    succeeds as_user make uninstall
    holds_only "$prefix"
    run_installed shm 2
    says 'served by another component'
}
