#!/bin/bash
# Searches all states of a model with Spin. It must have no error, and one with each planted fault.
#
#   check.sh MODEL FAULTS [MACRO...]
#   check.sh lock 2,3 ABSENT CHAINED
#
# FAULTS is a list of those that the model's header describes, and that show under these macros. A
# model with a label `accept` must also leave that for good, in every weakly fair run.
source "$(dirname "$0")/../../tools/common.sh"
[ $# -ge 2 ] || usage 2
model=$1 faults=$2 macros=()
for macro in "${@:3}"; do macros+=("-D$macro"); done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Prints the number of errors, once the search is complete or has found one.
errors_with() {
    spin -DFAULT="$1" "${macros[@]}" -a "$top/tests/protocols/$model.pml" >&2
    if grep -q '^accept:' "$top/tests/protocols/$model.pml"; then
        cc -O1 -w -DCOLLAPSE -o pan pan.c
        ./pan -a -f -m1000000 -w22 >result
    else
        cc -O0 -w -DSAFETY -DCOLLAPSE -o pan pan.c
        ./pan -m1000000 -w22 >result
    fi
    grep -E 'states, stored|^pan:1:' result | sed "s/^ */fault $1: /" >&2
    if grep -q 'errors: 0' result && grep -qE 'too small|not completed' result; then
        die "the search is not complete: $(<result)"
    fi
    sed -n 's/.*errors: //p' result
}

[ "$(errors_with 0)" = 0 ] || die "$model has an error"
for fault in ${faults//,/ }; do
    [ "$(errors_with "$fault")" = 1 ] || die "planted fault $fault of $model went unnoticed"
done
echo ok
