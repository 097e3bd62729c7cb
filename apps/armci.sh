# shellcheck shell=bash disable=SC2154
# ARMCI-MPI's tests, from Debian's source package. They are built once, outside the checkout.

armci_release=0.4
armci_tarball=$cache/armci-mpi_$armci_release.orig.tar.gz
# The benchmarks check nothing, and the others make no window.
armci_left_out='^benchmarks/|/ctree/|/test_(groups|group_split)$'
armci_test_count=33

armci_build() {
    echo "building ARMCI-MPI's tests in $armci" >&2
    rm -rf "$armci"
    mkdir "$armci"
    tar -xf "$armci_tarball" -C "$armci" --strip-components=1
    cd "$armci" || exit
    if ! { ./autogen.sh && ./configure CC="$mpicc" --disable-shared &&
        make -j"$(nproc)" checkprogs; } >build.log 2>&1; then
        tail -n 30 build.log >&2
        die "could not build ARMCI-MPI's tests in $armci"
    fi
    touch ready
}

armci_prepare() {
    armci=$cache/armci-mpi-$version
    need debian-archive-keyring
    mkdir -p "$cache"
    (
        flock 9
        [ -f "$armci_tarball" ] || download_source trixie armci-mpi "$armci_tarball"
        [ -f "$armci/ready" ] || armci_build
    ) 9>"$armci_tarball.lock"
    # shellcheck disable=SC2016
    mapfile -t armci_tests < <(make -s -C "$armci" --eval 'list: ; @printf "%s\n" $(TESTS)' list |
        grep -vE "$armci_left_out")
    [ ${#armci_tests[@]} = $armci_test_count ] ||
        die "ARMCI-MPI lists ${#armci_tests[@]} tests, not $armci_test_count"
}

# On Open MPI, ARMCI-MPI avoids derived datatypes unless it is told to use its DIRECT methods.
armci_jobs() {
    local test
    for test in "${armci_tests[@]}"; do
        job "${test##*/}" armci_run "$test"
        # The tests in mpi/ call MPI themselves, so the methods mean nothing to them.
        [[ $test == tests/mpi/* ]] || job "${test##*/} DIRECT" armci_run_direct "$test"
    done
}

# armci_launch TEST [KEY=VALUE...]
armci_launch() {
    local ranks=2
    # Its windows are on the odd and on the even ranks, and each must span the hosts.
    if [ "$1" = tests/test_malloc_group ]; then
        ranks=4
        [ "$hosts" = 1 ] || options+=(--hosts "node0:2,node1:2")
    fi
    launch $ranks env "${@:2}" "$armci/$1"
}

armci_run() {
    armci_launch "$1"
    verdict armci_is_content
}

armci_run_direct() {
    armci_launch "$1" ARMCI_VERBOSE=1 ARMCI_{STRIDED,IOV}_METHOD=DIRECT
    verdict armci_went_direct
}

# Some tests report a failure and still exit with 0. Lines that open with [host:pid] are mpirun's.
armci_is_content() {
    ! grep -qiE '\<(fail(ed)?|errors?)\>' \
        <(grep -vE 'No errors found|^\[[a-z0-9]+:[0-9]+\] ' "$log")
}

armci_went_direct() {
    armci_is_content && [ "$(grep -cE '(STRIDED|IOV)_METHOD += DIRECT' "$log")" -ge 2 ]
}
