# Checks the includes of the files under osc_rdma/ that are given to it.
BEGIN {
    count = split("core host window route accumulate epoch api", order)
    for (i = 1; i <= count; i++) height[order[i]] = i
}

function refuse(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why
    failed = 1
}

FNR == 1 {
    split(FILENAME, own, "/")
    layer = own[2]
    if (!(layer in height)) refuse("the file is in no layer's folder")
}

/^[ \t]*#[ \t]*include/ {
    split($0, quoted, /["<>]/)
    header = quoted[2]
    depth = split(header, part, "/")
    if (header ~ /\.\./)
        refuse(header " should be named from osc_rdma/")
    else if (part[1] in height && height[part[1]] > height[layer])
        refuse(layer " includes " header ", which is above it")
    else if (layer == "core" && header ~ /^(mpi|ompi|opal|orte|pmix)/)
        refuse("core includes " header ", which belongs to MPI")
    else if (part[2] == "mca" && depth > 4 && part[4] != "base" && part[3] != "base")
        refuse(header " belongs to another component")
}

END { exit failed }
