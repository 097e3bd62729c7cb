#!/bin/bash
# Under the checking mode, eight times the work takes at most twelve times the instructions, and
# eight times the communicators do not slow a message.
source "$(dirname "$0")/../commands/common.sh"

succeeds "$top/tools/launch" --time 200 --mca osc_rdmax_check true "$RDMAX_TEST_CONFIG" 1 \
    bash -c "valgrind -q --tool=callgrind --callgrind-out-file=$work/counts $build/tests/check/growth"
says '^ok$'

grows_at_most() {
    local files small large
    mapfile -t files < <(grep -l "Client Request: $1" "$work"/counts.*)
    [ ${#files[@]} = 2 ] || fail "$1 has ${#files[@]} counts"
    small=$(sed -n 's/^totals: //p' "${files[0]}") large=$(sed -n 's/^totals: //p' "${files[1]}")
    echo "$1: $small instructions, and then $large"
    ((small > 0 && large * 10 <= small * $2)) || fail "$1 has grown too fast"
}

grows_at_most accumulates 120
grows_at_most persistent 120
grows_at_most communicators 15
echo ok
