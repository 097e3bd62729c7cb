# Checks the files under osc_rdma/ that are given to it against the rules in docs/dev/design.md.
# A unit is a header together with the source of the same name.
BEGIN {
    count = split("core host progress net memory window route accumulate epoch setup observe api", order)
    for (i = 1; i <= count; i++) height[order[i]] = i
}

function refuse(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why
    failed = 1
}

function check_include(header,    depth, step, other) {
    depth = split(header, step, "/")
    if (header ~ /\.\./)
        refuse(header " should be named from osc_rdma/")
    else if (step[1] in height && height[step[1]] > height[layer])
        refuse(layer " includes " header ", which is above it")
    else if (layer == "core" && header ~ /^(mpi|ompi|opal|orte|pmix)/)
        refuse("core includes " header ", which belongs to MPI")
    else if (step[2] == "mca" && depth > 4 && step[4] != "base" && step[3] != "base")
        refuse(header " belongs to another component")
    else if (header ~ /^route\/(mapped|single_copy|rdma|rdma_without_atomics|message)\// && layer !~ /^(route|setup)$/)
        refuse(layer " includes " header ", which belongs to one route")
    other = substr(header, 1, length(header) - 2)
    if (step[1] in height && other != unit) uses[unit] = uses[unit] " " other
}

# So that the includes show every call between units.
function check_declared(name,    header, line) {
    header = "osc_rdma/" unit ".h"
    while ((getline line <header) > 0 && line !~ "(^|[^a-z_])" name "[(;]") line = ""
    close(header)
    if (line == "") refuse(name " is not declared in " header)
}

function visit(from, path,    count, i, others) {
    if (state[from] == "open") {
        print "osc_rdma: a circle of includes:" substr(path, index(path " ", " " from " ")) " " from
        failed = 1
    }
    if (state[from]) return
    state[from] = "open"
    count = from in uses ? split(uses[from], others) : 0
    for (i = 1; i <= count; i++) visit(others[i], path " " from)
    state[from] = "done"
}

FNR == 1 {
    unit = substr(FILENAME, length("osc_rdma/") + 1, length(FILENAME) - length("osc_rdma/.c"))
    sub(/ucp\/absent$/, "ucp/ucp", unit)
    sub(/ofi\/absent$/, "ofi/ofi", unit)
    layer = substr(unit, 1, index(unit, "/") - 1)
    if (!(layer in height)) refuse("the file is in no layer's folder")
}

/^[ \t]*#[ \t]*include/ {
    split($0, quoted, /["<>]/)
    check_include(quoted[2])
}

FILENAME ~ /\.c$/ && /^[A-Za-z]/ && !/(^| )(static|typedef) |^RX_INLINE/ && match($0, /rx_[a-z_0-9]+\(/) {
    check_declared(substr($0, RSTART, RLENGTH - 1))
}

/mca_(btl|bml|pml)|MCA_(BTL|PML)|mca\/(btl|bml|pml)\/|->btl_|(^|[^a-z_])(uc[pt]|fi)_[a-z]/ &&
    layer != "net" && unit !~ /^host\/(btl_versions|fabric)$/ {
    refuse("only net/ may touch a BTL, the PML, UCX or libfabric")
}

/RX_(MAPPED|SINGLE_COPY|RDMA|MESSAGE|ROUTE_COUNT)([^A-Z_]|$)|rx_route_kind|->route([^a-z_]|$)/ &&
    layer !~ /^(route|setup|observe)$/ {
    refuse("only route/, setup/ and observe/ may name a route")
}

/^#[ \t]*(el)?if.*OMPI_M[A-Z]*_VERSION/ && layer != "host" {
    refuse("only host/ may test the version of Open MPI")
}

END {
    for (from in uses) roots[from]
    for (from in roots) visit(from, "")
    exit failed
}
