# shellcheck shell=bash disable=SC2154
# Starts one job of apps/run under the witness, and gives its verdict.

prepare_launch() {
    if $stock; then
        "$top/tools/build" Makefile
        options+=(--stock)
    else
        "$top/tools/build" mca_osc_rdmax.la
        "$mpicc" -O2 -shared -fPIC -o "$build/apps-witness.so" "$top/tests/conformance/witness.c"
        options+=(-x "LD_PRELOAD=$build/apps-witness.so")
    fi
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# launch RANKS COMMAND...: runs it in an empty folder, and leaves its exit status in $status.
launch() {
    local folder
    folder=$(mktemp -d -p "$scratch")
    status=0
    RDMAX_BUILD=$build env -C "$folder" "$top/tools/launch" --time "$seconds" "${options[@]}" \
        "$config" "$@" >"$log" 2>&1 || status=$?
    rm -rf "$folder"
}

# The witness has checked every window. There must have been one, and it must span the hosts.
is_proved() {
    local across='[1-9]'
    [ "$hosts" != 1 ] || across=0
    $stock || grep -qE "witness: rdmax served [1-9][0-9]* windows, $across" "$log"
}

# verdict CHECK...: judges the last launch. CHECK succeeds if the results in $log are right.
verdict() {
    if [ "$status" = 124 ]; then
        echo time-out
    elif grep -q 'witness: a window has' "$log"; then
        echo unproved
    elif [ "$status" != 0 ]; then
        echo crash
    elif ! "$@"; then
        echo wrong
    elif ! is_proved; then
        echo unproved
    else
        echo pass
    fi
}
