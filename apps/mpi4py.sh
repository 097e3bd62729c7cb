# shellcheck shell=bash disable=SC2154
# Debian's mpi4py, or that of $RDMAX_PYTHON: our example, and its own tests if the user has named their folder.

mpi4py_modules=(test_rma test_rma_nb test_win)
# With `-m mpi4py`, a rank that fails ends the job instead of leaving the others to wait.
python=("${RDMAX_PYTHON:-/usr/bin/python3}" -B -m mpi4py)

mpi4py_prepare() {
    local module
    [ -n "${RDMAX_PYTHON:-}" ] || need python3-mpi4py
    if [ -z "$mpi4py_tests" ]; then
        echo "mpi4py's own tests will not run: name their folder with --mpi4py-tests" >&2
        return
    fi
    for module in "${mpi4py_modules[@]}"; do
        [ -f "$mpi4py_tests/$module.py" ] || die "$mpi4py_tests has no $module.py"
    done
    [ -z "${RDMAX_PYTHON:-}" ] || return 0
    # Without NumPy the tests silently cover fewer datatypes.
    need python3-numpy
    ! grep -qs distutils "$mpi4py_tests/mpiunittest.py" || need python3-distutils
}

mpi4py_jobs() {
    local module
    job hash_table mpi4py_run_example
    [ -n "$mpi4py_tests" ] || return 0
    for module in "${mpi4py_modules[@]}"; do job "$module" mpi4py_run_tests "$module"; done
}

mpi4py_run_example() {
    launch 4 "${python[@]}" "$top/examples/hash_table.py"
    verdict grep -q '; 0 counts differ' "$log"
}

mpi4py_run_tests() {
    local left_out=()
    # MPI has no shared window across hosts.
    [ "$hosts" = 1 ] || left_out=(--without TestWinAllocateSharedWorld)
    launch 2 "${python[@]}" "$top/apps/run_unskipped.py" "${left_out[@]}" "$mpi4py_tests/$1.py"
    verdict grep -qE '[1-9][0-9]* tests ran, 0 skipped' "$log"
}
