# shellcheck shell=bash
# Shared by the tests of the installed commands.
source "$(dirname "$0")/../build/common.sh"

# ends_with STATUS COMMAND... keeps the output for `says`.
ends_with() {
    local status=0
    "${@:2}" >"$work/output" 2>&1 || status=$?
    [ $status = "$1" ] || fail "${*:2} ended with $status, not $1: $(tail -n 30 "$work/output")"
}

never_says() {
    ! grep -qE -- "$1" "$work/output" || fail "a line matches '$1': $(tail -n 30 "$work/output")"
}

# Compares the whole output, with its lines in any order.
says_only() {
    [ "$(sort "$work/output")" = "$(printf '%s\n' "$@" | sort)" ] ||
        fail "expected only '$*', and got: $(<"$work/output")"
}
