# shellcheck shell=bash
# Shared by the tests of the build and of the tools.
source "$(dirname "$0")/../../tools/common.sh"
find_build
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "failed: $*"
    exit 1
}

# succeeds COMMAND... and fails COMMAND... keep the output for `says`.
succeeds() {
    "$@" >"$work/output" 2>&1 || fail "$*: $(tail -n 30 "$work/output")"
}

fails() {
    ! "$@" >"$work/output" 2>&1 || fail "$* succeeded: $(tail -n 30 "$work/output")"
}

says() {
    grep -qE -- "$1" "$work/output" || fail "no line matches '$1': $(tail -n 30 "$work/output")"
}
