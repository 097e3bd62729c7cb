#!/bin/bash
# configure --with-ompi-source, on Debian's source of this Open MPI: the plug-in that it builds works,
# a source that differs is refused, and so is a plug-in whose configuration is not the library's.
source "$(dirname "$0")/common.sh"
tarball=$cache/openmpi_$version.orig.tar.xz
[ -f "$tarball" ] ||
    download_source "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" openmpi "$tarball"
export RDMAX_BUILD=$work/build RDMAX_CFLAGS=-O0
histogram=("$top/tools/launch" shm 2 examples/histogram)

RDMAX_OPTIONS=--with-ompi-source=$tarball succeeds "$top/tools/build" mca_osc_rdmax.la examples/histogram
! grep -q 'openmpi/.*/osc\.h' "$RDMAX_BUILD"/osc_rdma/api/.deps/*-data.Plo ||
    fail "the installed headers were used"
succeeds "${histogram[@]}"
says 'served by rdmax; routes from rank 0: mapped$'

# No class shows where a BTL's flush lies. Only the file that looks for it is built again.
cp -r "$RDMAX_BUILD/host-headers" "$work/source"
sed -i 's/OPAL_CUDA_SUPPORT 0/OPAL_CUDA_SUPPORT 1/; $a#define OPAL_CUDA_GDR_SUPPORT 1' \
    "$RDMAX_BUILD/host-headers/recovered.h"
touch -r "$RDMAX_BUILD/host-headers/ompi_info" "$RDMAX_BUILD/host-headers/recovered.h"
rm "$RDMAX_BUILD"/osc_rdma/host/*-btl_versions.lo
succeeds make -C "$RDMAX_BUILD" -o host-headers/recovered.h mca_osc_rdmax.la
succeeds "${histogram[@]}"
says 'steps aside: they differ in the fields of a BTL'
says 'served by another component'

# refused WHAT: as the source of a later release would be.
refused() {
    RDMAX_BUILD=$work/refused RDMAX_OPTIONS=--with-ompi-source=$work/source \
        fails "$top/tools/testnet" "$top/tools/build" Makefile
    says "they differ in $1"
    says "openmpi-$version.tar.bz2"
}
sed -i 's/^release=.*/release=99/' "$work/source/VERSION"
sed -i 's/^\(#define OPAL_DATATYPE_BOOL\) .*/\1 0/' "$work/source/opal/datatype/opal_datatype_internal.h"
refused 'the numbers of datatypes'
sed -i 's/^\( *\)int  *w_f_to_c_index;/&\n\1long added;/' "$work/source/ompi/win/win.h"
refused 'the size of ompi_win_t'
echo ok
