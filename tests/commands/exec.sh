#!/bin/bash
# rdmax-exec from a staged installation, under a plain mpirun across two hosts. Each argument names
# a case.
# shellcheck disable=SC2016
source "$(dirname "$0")/common.sh"

succeeds make -s -C "$build" install DESTDIR="$work/stage"
exec=$(find "$work/stage" -name rdmax-exec)
installed=$(dirname "$(find "$work/stage" -name mca_osc_rdmax.so)")
stock=$(readlink -f "$build/host-plugins")
show_path=(printenv OMPI_MCA_mca_base_component_path)
export HOME=$work/home
mkdir -p "$HOME/.openmpi/components" "$work/"{mine,filed}

mpirun() {
    "$top/tools/testnet" timeout 60 "$(dirname "$(command -v "$mpicc")")/mpirun" \
        --host node0,node1 -n 2 --bind-to none --mca mpi_yield_when_idle 1 "$@"
}

# Both ranks must have this folder after ours and before Open MPI's.
ranks_keep() {
    [ "$(grep -cE "^$installed:(.*:)?$1:(.*:)?$stock:$HOME/.openmpi/components\$" "$work/output")" = 2 ] ||
        fail "$1 was not kept: $(<"$work/output")"
}

says_if_left_out() {
    succeeds mpirun --mca osc sm,rdma "$exec" true
    [ "$(grep -c '^rdmax-exec: the parameter osc is "sm,rdma"' "$work/output")" = 1 ] ||
        fail "not one line says so: $(<"$work/output")"
    succeeds mpirun --mca osc ^rdma,ucx "$exec" true
    never_says rdmax-exec
}

# Only the ranks' output is judged, since mpirun has warnings of its own.
serves() {
    succeeds mpirun sh -c '"$@" >>"$0" 2>&1' "$work/ranks" "$exec" "$build/examples/histogram"
    sed 's/^1000000 samples .*; //' "$work/ranks" >"$work/output"
    says_only '0 bins differ from a serial count' \
        'served by rdmax; routes from rank 0: mapped,message'
}

finds_the_self_test() {
    succeeds mpirun "$exec" rdmax-check
    says '^created +other host +message'
    says '^verdict: ok'
}

keeps_environment() {
    OMPI_MCA_mca_base_component_path=$work/mine:$stock succeeds mpirun "$exec" "${show_path[@]}"
    ranks_keep "$work/mine"
}

keeps_option() {
    succeeds mpirun --mca mca_base_component_path "$work/mine:$stock" "$exec" "${show_path[@]}"
    ranks_keep "$work/mine"
}

keeps_file() {
    echo "mca_base_component_path = $work/filed:$stock" >"$HOME/.openmpi/mca-params.conf"
    succeeds mpirun "$exec" "${show_path[@]}"
    ranks_keep "$work/filed"
    rm "$HOME/.openmpi/mca-params.conf"
}

# The rest need no mpirun.
orders_folders() {
    local own=$HOME/.openmpi/components
    succeeds "$exec" "${show_path[@]}"
    says_only "$installed:$stock:$own"
    echo "mca_base_component_path = $work/filed" >"$HOME/.openmpi/mca-params.conf"
    OMPI_MCA_mca_base_component_path=$work/absent::USER_DEFAULT:$work/mine:$installed/ \
        succeeds "$exec" "$exec" "${show_path[@]}"
    says_only "$installed:$own:$work/mine:$work/filed:$stock"
    rm "$HOME/.openmpi/mca-params.conf"
}

passes_through() {
    ends_with 7 "$exec" -- sh -c 'echo "$1|$2|$(cat)"; exit 7' sh 'a b' --help <<<input
    says_only 'a b|--help|input'
    ln -s "$exec" "$work/link"
    cp /bin/echo "$work/mine/local-program"
    succeeds env -C "$work/mine" "$work/link" local-program here
    says_only here
}

refuses() {
    ends_with 125 "$exec"
    says 'no program was given'
    ends_with 125 "$exec" -n 2 true
    says 'unknown option -n'
    ends_with 127 "$exec" no-such-program
    says "cannot run 'no-such-program': No such file"
    ends_with 126 "$exec" "$work/mine"
    says 'Permission denied'
    ends_with 2 "${exec%/*}/rdmax-check" --time soon
    says "whole number of seconds above 0, not 'soon'"
    ends_with 2 "${exec%/*}/rdmax-check" --fast
    says "unknown option '--fast'"

    mv "$installed/mca_osc_rdmax.so" "$work"
    # An installation in the configured place would stand in for the missing one.
    if [ -e "${installed#"$work/stage"}/mca_osc_rdmax.so" ]; then
        succeeds "$exec" "${show_path[@]}"
        never_says "$work/stage"
    else
        ends_with 125 "$exec" true
        says 'mca_osc_rdmax.so is missing from .* on host'
    fi
    mv "$work/mca_osc_rdmax.so" "$installed"
}

# Every option in --help must be in the installed man page.
is_documented() {
    local name page option
    for name in rdmax-exec rdmax-check; do
        page=$(find "$work/stage" -path "*/man1/$name.1")
        succeeds "${exec%/*}/$name" --help
        says "^Usage: mpirun .* $name"
        says '^  --version'
        while read -r option; do
            grep -qF -- "${option//-/\\-}" "$page" || fail "$name.1 lacks $option"
        done < <(grep -oE '^  --[a-z]+' "$work/output")
        succeeds "${exec%/*}/$name" --version
        says "^$name [0-9]+\.[0-9]+"
    done
}

for case; do "$case"; done
echo ok
