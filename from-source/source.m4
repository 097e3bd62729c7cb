dnl Building for an Open MPI that has no internal headers, from its source.

dnl OSC_RDMAX_USE_SOURCE: makes the headers, and sets HOST_CPPFLAGS and source_version.
AC_DEFUN([OSC_RDMAX_USE_SOURCE], [
    AC_MSG_CHECKING([the source of Open MPI])
    AS_IF([test ! -e "$with_ompi_source"],
        [AC_MSG_ERROR([--with-ompi-source needs a tarball or a folder, and there is no $with_ompi_source.])])
    source_headers=`pwd`/host-headers
    source_lines=`sh "$srcdir/from-source/headers.sh" "$with_ompi_source" "$ompi_info" "$source_headers"` ||
        AC_MSG_ERROR([the headers could not be made. $source_advice])
    set -- $source_lines
    source_version=$[]1
    shift
    AC_MSG_RESULT([$source_version])
    AS_CASE([$source_version], [$host_series.*], [],
        [AC_MSG_ERROR([the source is that of $source_version, and the installation is $host_version. $source_advice])])
    for dir in "$[]@"; do
        HOST_CPPFLAGS="$HOST_CPPFLAGS -isystem $dir"
    done
    HOST_CPPFLAGS="$HOST_CPPFLAGS -idirafter $source_headers/3rd-party/openpmix/include"
])

dnl OSC_RDMAX_PROVE_SOURCE: makes the plug-in's own checks now. Starting MPI can fail on a login
dnl node, so that is left to the plug-in unless the source is that of another release.
AC_DEFUN([OSC_RDMAX_PROVE_SOURCE], [
    AC_MSG_CHECKING([whether that source fits the installation])
    AS_CASE([$host_version], [$source_version|$source_version[[a-z]]*], [probe_how=], [probe_how=live])
    probe_files="$srcdir/from-source/probe.c"
    for unit in abi_check btl_versions log process; do
        probe_files="$probe_files $srcdir/osc_rdma/host/$unit.c"
    done
    AS_IF([$CC -D_GNU_SOURCE -I"$srcdir/osc_rdma" $HOST_CPPFLAGS $CPPFLAGS $probe_files $LDFLAGS \
               $HOST_LIBS -o conftest >conftest.out 2>&1 && ./conftest $probe_how >conftest.out 2>&1],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         probe_said=`tail -n 12 conftest.out`
         AC_MSG_ERROR([the source of $source_version does not fit this Open MPI $host_version:
$probe_said
$source_advice])])
])
