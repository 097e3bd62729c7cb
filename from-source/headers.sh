# shellcheck shell=sh
# For configure: makes the internal headers of an Open MPI that did not install them.
#
#   sh headers.sh SOURCE OMPI_INFO FOLDER
#
# SOURCE is a tarball or a folder. Prints the source's version, and then the folders to search.
set -eu
source=$1 ompi_info=$2 out=$3

die() {
    echo "$*" >&2
    exit 1
}

take_headers() {
    if [ -d "$source" ]; then
        (cd "$source" && find . -name VERSION -o -name '*.h' -o -name '*.h.in' | tar -c -T -) |
            tar -x -C "$out"
    else
        tar -x -f "$source" -C "$out" --strip-components=1 --wildcards '*/VERSION' '*.h' '*.h.in'
    fi
    for file in VERSION ompi/mca/osc/osc.h; do
        [ -f "$out/$file" ] || die "$source is not the source of Open MPI."
    done
    # A source that has been configured describes its own build.
    rm -f "$out/opal/include/opal_config.h" "$out/ompi/include/mpi.h"
}

# version_part FOLDER major|minor|release
version_part() {
    sed -n "s/^$2=//p" "$1/VERSION"
}

# said KEY-REGEX: the first value that ompi_info gives for it.
said() {
    sed -n -E "s/^$1:\"?//p" "$out/ompi_info" | sed 1q
}

# option MACRO KEY-REGEX
option() {
    case $(said "$2") in
    yes* | true) echo "#define $1 1" ;;
    *) echo "#define $1 0" ;;
    esac
}

recover() {
    # The public header repeats part of the configuration.
    sed -n '/^#ifndef OMPI_CONFIG_H/,/^#endif.*OMPI_CONFIG_H/{/^ *# *define /p}' \
        "$(said path:incdir)/mpi.h"
    for part in MAJOR MINOR RELEASE; do echo "#define OPAL_${part}_VERSION OMPI_${part}_VERSION"; done
    option OPAL_ENABLE_DEBUG option:debug
    option OPAL_ENABLE_MEM_DEBUG option:mem-debug
    option OPAL_ENABLE_HETEROGENEOUS_SUPPORT options:heterogeneous
    option OPAL_ENABLE_IPV6 options:ipv6
    option OPAL_ENABLE_FT_MPI options:ft_mpi_support
    option OMPI_GROUP_SPARSE option:sparse:groups
    option OPAL_CUDA_SUPPORT mca:opal:base:param:opal_built_with_cuda_support:value
    echo "#define OMPI_WANT_PERUSE $(said config:cli | grep -c -e --enable-peruse)"
    [ -z "$(said 'mca:btl:[a-z]+:param:btl_[a-z]+_(cuda|accelerator)_eager_limit:value')" ] ||
        echo '#define OPAL_CUDA_GDR_SUPPORT 1'
    echo '#define OMPI_SIZEOF_FORTRAN_INTEGER' \
        "$(said compiler:fortran:sizeof:integer | grep -x '[0-9][0-9]*' || echo 4)"
    if [ -n "$(said mca:event:libevent2022:version)" ]; then
        echo '#define RDMAX_BUNDLED_EVENTS'
        echo '#define MCA_event_IMPLEMENTATION_HEADER "bundled.h"'
    else
        echo '#define MCA_event_IMPLEMENTATION_HEADER "opal/mca/event/external/external.h"'
    fi
}

# The headers of the libraries that Open MPI was built against.
print_libraries() {
    said config:cli | tr -d "'" | tr ' ' '\n' |
        sed -n -E 's,^--with-(hwloc|libevent|pmix)=(/.*),\2/include,p' | grep -vx /usr/include || true
}

# PMIx keeps its interface stable, so the copy in the source serves where none is installed.
fill_in_pmix() {
    pmix=$out/3rd-party/openpmix
    [ -f "$pmix/include/pmix.h" ] || return 0
    major=$(version_part "$pmix" major) minor=$(version_part "$pmix" minor)
    release=$(version_part "$pmix" release)
    for name in common version; do
        sed -e 's/^#undef PMIX_HAVE_VISIBILITY/#define PMIX_HAVE_VISIBILITY 1/' \
            -e "s/@pmixmajor@/$major/; s/@pmixminor@/$minor/; s/@pmixrelease@/$release/" \
            -e "s/@pmixnumeric@/$((major * 65536 + minor * 256 + release))/" \
            "$pmix/include/pmix_$name.h.in" >"$pmix/include/pmix_$name.h"
    done
}

rm -rf "$out"
mkdir -p "$out"
take_headers
"$ompi_info" --all --parsable >"$out/ompi_info" || die "$ompi_info did not run."
recover >"$out/recovered.h"
cp "$(dirname "$0")/opal_config.h" "$(dirname "$0")/bundled.h" "$out"
fill_in_pmix
echo "$(version_part "$out" major).$(version_part "$out" minor).$(version_part "$out" release)"
printf '%s\n' "$out" "$out/opal/include" "$out/ompi/include" "$out/orte/include"
print_libraries
