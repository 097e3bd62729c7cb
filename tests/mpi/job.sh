# shellcheck shell=bash
# Shared by the scripts that judge a job from outside. tools/check gives the configuration and ranks.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$scratch/output status=0

# job [tools/launch option...] -- PROGRAM [ARG...] leaves $output and $status.
job() {
    local options=() redirect="2>>\"\$0\""
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    status=0
    # The ranks append their errors to one file, since a launcher that forwards many splits lines.
    : >"$scratch/errors"
    [ -z "${FORWARD_ERRORS:-}" ] || redirect=''
    "$top/tools/launch" "${options[@]}" "${RDMAX_TEST_CONFIG:?}" "${RDMAX_TEST_RANKS:?}" \
        sh -c "exec \"\$@\" $redirect" "$scratch/errors" "${RDMAX_BUILD:?}/tests/mpi/$2" "${@:3}" \
        >"$output" 2>&1 || status=$?
    cat "$scratch/errors" >>"$output"
    # Open MPI's own messages may end in a NUL, which would hide the start of the next line.
    sed -i 's/\x0//g' "$output"
}

# The job's own verdict is indented, so that it cannot pass for the script's.
fail() {
    sed 's/^/    /' "$output"
    echo "FAIL $(basename "$0"): $*"
    exit 1
}

expect_success() {
    if [ "$status" != 0 ] || ! grep -aqx ok "$output"; then fail "the job failed ($status)"; fi
}

expect_early_end() {
    [ "$status" != 124 ] || fail "the job hung"
    [ "$status" != 0 ] || fail "the job succeeded"
    ! grep -aq '^FAIL' "$output" || fail "a check failed"
}

# Says which of the two allowed endings a job of the program `ending` took. A launcher that has lost
# its daemon may end the job and yet exit with 0.
expect_abort_or_error() {
    if [ "$status" = 0 ] && grep -aq 'lost communication with a remote daemon' "$output"; then
        ! grep -aqx ok "$output" || fail "the job succeeded"
        status=1
    fi
    expect_early_end
    grep -aq 'the job is under way' "$output" || fail "the job ended before the fault"
    grep -a 'an error was returned' "$output" || echo "the job was ended, with status $status"
}
