#!/bin/bash
# What ompi_info shows of the parameters, that the manual agrees, and that a wrong choice is refused.
source "$(dirname "$0")/common.sh"

show_parameters() {
    OMPI_MCA_mca_base_component_path=$build/plugins:$build/host-plugins \
        "$(dirname "$(command -v "$mpicc")")/ompi_info" --parsable --param osc rdmax "$@"
}

succeeds show_parameters
for everyday in priority routes btls backing_directory progress_thread report stall_seconds; do
    says "^mca:osc:rdmax:param:osc_rdmax_$everyday:help:"
done

succeeds show_parameters --level 9
says '^mca:osc:rdmax:param:osc_rdmax_locking_mode:enumerator:value:1:on_demand$'
for route in mapped single-copy rdma message; do
    says "^mca:osc:rdmax:param:osc_rdmax_routes:enumerator:value:[0-9]+:$route\$"
done

shown=$(sed -n 's/^mca:osc:rdmax:param:\(osc_rdmax_[a-z_]*\):value:.*/\1/p' "$work/output" | sort -u)
# shellcheck disable=SC2016
listed=$(sed -n 's/^| `\(osc_rdmax_[a-z_]*\)`.*/\1/p' "$top/docs/settings.md" | sort)
[ "$listed" = "$shown" ] ||
    fail "docs/settings.md (<) and ompi_info (>) differ: $(diff <(echo "$listed") <(echo "$shown"))"

shown=$(sed -n 's/^mca:osc:rdmax:pvar:osc_rdmax_\([a-z_]*\):class:.*/\1/p' "$work/output")
[ -n "$shown" ] || fail "ompi_info shows no performance variable"
for counter in $shown; do
    grep -q "^|.*\`$counter\`" "$top/docs/settings.md" || fail "docs/settings.md lacks $counter"
done

# Open MPI 4.1's mpirun can lose a rank's message, so the words are taken from ompi_info.
OMPI_MCA_osc_rdmax_routes=mapped,pigeon show_parameters --level 1 >"$work/output" 2>&1 || true
says 'osc_rdmax_routes'
says 'pigeon'
launch=("$top/tools/launch" --mca osc_rdmax_routes)
succeeds "${launch[@]}" mapped shm 1 examples/histogram
fails "${launch[@]}" mapped,pigeon shm 1 examples/histogram
echo ok
