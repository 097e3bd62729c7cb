#!/bin/bash
# The model test notices a lost element, and the command that it prints fails in the same seed.
source "$(dirname "$0")/../../tools/common.sh"
cd "$top"

# Runs a command that must fail, and prints how it said to replay the fault.
fault_of() {
    local output
    if output=$("$@" 2>&1); then die "the lost element went unnoticed: $output"; fi
    grep -q 'seed [0-9]*, round .* are wrong' <<<"$output" || die "no wrong byte in: $output"
    grep -om1 'replay: .*' <<<"$output" || die "no replay command in: $output"
}

first=$(fault_of tools/launch "$RDMAX_TEST_CONFIG" "$RDMAX_TEST_RANKS" tests/model/lossy --seeds 1-50)
read -ra replay <<<"${first##*replay: }"
second=$(fault_of "${replay[@]/#tests\/model\/model/tests/model/lossy}")
[ "$first" = "$second" ] || die "the run gave '$first', and its replay '$second'"
echo ok
