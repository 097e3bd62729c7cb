# shellcheck shell=bash disable=SC2154
# Fetches and builds MPICH's tests for tools/conformance, outside the checkout.

mpich_version=4.0.2
tarball=$cache/mpich_$mpich_version.orig.tar.xz
suite=$cache/mpich-tests-$version

configure_suite() {
    rm -rf "$suite"
    mkdir "$suite"
    tar -xf "$tarball" -C "$suite" --strip-components=3 "mpich-$mpich_version/test/mpi"
    logged ./configure CC="$mpicc" MPICC="$mpicc" CFLAGS=-O1 --enable-strictmpi \
        --enable-threads=multiple --disable-{fortran,cxx,spawn,part,romio,shared} \
        --disable-maintainer-mode --without-{cuda,ze,hip}
    # The datatype pool calls two constructors that MPI 3.0 removed.
    logged make -j"$(nproc)" -C dtpools CPPFLAGS="-DOMPI_OMIT_MPI1_COMPAT_DECLS=1 \
        -DMPI_Type_hvector=MPI_Type_create_hvector -DMPI_Type_hindexed=MPI_Type_create_hindexed"
    logged make -j"$(nproc)" -C util libmtest_single.la libmtest_thread.la
    touch "$suite/ready"
}

# Runs a build step in the suite's folder, and shows its output only if it fails.
logged() {
    (cd "$suite" && "$@") >"$suite/step.log" 2>&1 && return
    tail -n 30 "$suite/step.log" >&2
    die "could not build MPICH's tests in $suite"
}

prepare_suite() {
    need xz-utils debian-archive-keyring python3 g++
    mkdir -p "$cache"
    (
        flock 9
        [ -f "$tarball" ] || download_source bookworm mpich "$tarball"
    ) 9>"$tarball.lock"
    (
        flock 9
        [ -f "$suite/ready" ] || configure_suite
    ) 9>"$suite.lock"
}

# build_programs FOLDER/PROGRAM...
build_programs() {
    local folder names
    for folder in rma errors/rma threads/rma; do
        mapfile -t names < <(printf '%s\n' "$@" | sed -n "s|^$folder/||p" | sort -u)
        [ ${#names[@]} = 0 ] || logged flock "$suite.lock" make -j"$(nproc)" -C $folder "${names[@]}"
    done
}
