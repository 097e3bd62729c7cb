# shellcheck shell=bash
# Runs jobs side by side and counts their verdicts, for tools/check and tools/conformance.

parallel=$(nproc)

# open_pool FOLDER: empties the folder that takes each job's output.
open_pool() {
    logs=$1
    rm -rf "$logs"
    mkdir -p "$logs"
    : >"$logs/verdicts"
    started=0
}

# spawn LABEL FUNCTION [ARG...]: FUNCTION writes its output to $log and prints one word, `pass`
# or the kind of failure.
spawn() {
    while [ "$(jobs -pr | wc -l)" -ge "$parallel" ]; do wait -n || true; done
    started=$((started + 1))
    judge "$logs/$started.log" "$@" </dev/null &
}

judge() {
    local log=$1 label=$2 start=${EPOCHREALTIME/[.,]/} verdict tenths
    : >"$log"
    verdict=$("${@:3}") || verdict=error
    tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
    flock 9
    echo "$verdict $label" >&9
    printf '%-8s %3d.%d s  %s\n' "$verdict" $((tenths / 10)) $((tenths % 10)) "$label"
    [ "$verdict" = pass ] || show_log "$log"
} 9>>"$logs/verdicts"

show_log() {
    awk 'NR <= 60 { print "    | " substr($0, 1, 240) }
        END { print "    (" NR " lines in " FILENAME ")" }' "$1"
}

# Prints the closing line, and fails unless something ran and all of it passed.
close_pool() {
    local passed
    wait
    passed=$(grep -c '^pass ' "$logs/verdicts") || true
    grep -v '^pass ' "$logs/verdicts" || true
    echo "$passed passed, $((started - passed)) failed"
    [ "$passed" != 0 ] && [ "$passed" = "$started" ]
}
