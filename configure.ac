AC_PREREQ([2.69])
m4_include([configure.m4])
m4_include([from-source/source.m4])
AC_INIT([rdmax], OSC_RDMAX_VERSION)
AC_CONFIG_SRCDIR([osc_rdma/sources.am])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wno-portability])
AM_SILENT_RULES([yes])

AC_ARG_VAR([MPICC], [C compiler wrapper of the Open MPI to build for (default: mpicc)])
AC_MSG_CHECKING([for Open MPI])
: "${MPICC:=mpicc}"
host_version=`$MPICC --showme:version 2>&1 | sed -n 's/.*Open MPI \([[0-9]][[^ ]]*\).*/\1/p'`
AC_MSG_RESULT([${host_version:-no}])
AS_CASE([$host_version],
    [""], [AC_MSG_ERROR([$MPICC is not Open MPI's compiler wrapper.
Install Open MPI (on Debian: libopenmpi-dev and openmpi-bin), or pass MPICC=/path/to/mpicc.])],
    [4.1.*|5.0.*|6.0.*|6.1.*], [],
    [AC_MSG_ERROR([rdmax builds for Open MPI 4.1, 5.0, 6.0 and 6.1, but $MPICC belongs to $host_version.])])

CC=$MPICC
: "${CFLAGS=-O3 -g}"
AC_PROG_CC
LT_INIT([disable-static])
AC_SEARCH_LIBS([pthread_create], [pthread])
OSC_RDMAX_CHECK_SYSTEM([],
    [AC_MSG_ERROR([rdmax needs Linux and a C11 compiler with lock-free 64-bit atomics.])])

AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx@<:@=PREFIX@:>@],
    [drive UCX 1.10 or later under pml/ucx (default: if its headers are found)])])
OSC_RDMAX_CHECK_UCX([AS_CASE([$with_ucx], [no], [],
    [""], [AC_MSG_WARN([without UCX's headers, rdmax leaves windows that span nodes to osc/ucx.
On Debian, install libucx-dev; elsewhere pass --with-ucx=PREFIX.])],
    [AC_MSG_ERROR([the headers of UCX 1.10 or later were not found.
On Debian, install libucx-dev; elsewhere pass --with-ucx=PREFIX.])])])
AM_CONDITIONAL([OSC_RDMAX_UCX], [test "$osc_rdmax_ucx" = yes])

AC_ARG_WITH([ofi], [AS_HELP_STRING([--with-ofi@<:@=PREFIX@:>@],
    [drive libfabric 1.11 or later under pml/cm (default: if its headers are found)])])
OSC_RDMAX_CHECK_OFI([AS_CASE([$with_ofi], [no], [],
    [""], [AC_MSG_WARN([without libfabric's headers, rdmax uses btl/ofi or the PML under pml/cm.
On Debian, install libfabric-dev; elsewhere pass --with-ofi=PREFIX.])],
    [AC_MSG_ERROR([the headers of libfabric 1.11 or later were not found.
On Debian, install libfabric-dev; elsewhere pass --with-ofi=PREFIX.])])])
AM_CONDITIONAL([OSC_RDMAX_OFI], [test "$osc_rdmax_ofi" = yes])
HOST_CPPFLAGS="$osc_rdmax_ucx_CPPFLAGS $osc_rdmax_ofi_CPPFLAGS"

wrapper=`command -v "$MPICC"`
ompi_info=`AS_DIRNAME(["$wrapper"])`/ompi_info
AS_IF([test ! -x "$ompi_info"], [ompi_info=ompi_info])
host_series=`echo "$host_version" | cut -d . -f 1,2`
AC_SUBST([HOST_LIBS], [-lopen-pal])

AC_ARG_WITH([ompi-source], [AS_HELP_STRING([--with-ompi-source=TARBALL_OR_DIR],
    [the source of an Open MPI that did not install its internal headers])])
source_advice="Download
    https://download.open-mpi.org/release/open-mpi/v$host_series/openmpi-$host_version.tar.bz2
and run configure again with --with-ompi-source=openmpi-$host_version.tar.bz2"
AS_IF([test -n "$with_ompi_source"], [OSC_RDMAX_USE_SOURCE])

dnl As system headers, the host's raise no warnings. The stand-ins are searched last.
for dir in `$MPICC --showme:incdirs`; do
    AS_IF([test "$dir" != /usr/include], [HOST_CPPFLAGS="$HOST_CPPFLAGS -isystem $dir"])
    AS_IF([test -d "$dir/openmpi"], [HOST_CPPFLAGS="$HOST_CPPFLAGS -isystem $dir/openmpi"])
done
AS_CASE([${with_ompi_source:+source}$host_version], [5.*|6.*], [
    for flag in `${PKG_CONFIG:-pkg-config} --cflags-only-I pmix 2>&AS_MESSAGE_LOG_FD`; do
        HOST_CPPFLAGS="$HOST_CPPFLAGS -isystem ${flag#-I}"
    done])
HOST_CPPFLAGS="$HOST_CPPFLAGS -idirafter $srcdir/osc_rdma/host/standin"
AC_SUBST([HOST_CPPFLAGS])

AC_MSG_CHECKING([for Open MPI's internal headers])
user_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE $HOST_CPPFLAGS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include "ompi_config.h"
#include "ompi/communicator/communicator.h"
#include "ompi/mca/bml/base/base.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/op/op.h"
#include "ompi/win/win.h"
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
    AC_MSG_ERROR([the internal headers of Open MPI $host_version are missing or do not compile.
On Debian, install libopenmpi-dev, and from 5.0 on libpmix-dev and pkg-config.
Most other installations have none, and rdmax then needs their source. $source_advice
config.log has the compiler's message.])])
CPPFLAGS=$user_CPPFLAGS
AS_IF([test -n "$with_ompi_source"], [OSC_RDMAX_PROVE_SOURCE])

AC_MSG_CHECKING([where this Open MPI looks for plug-ins])
host_plugindir=`"$ompi_info" --parsable --path pkglibdir | sed -n 's/^path:pkglibdir://p'`
AC_MSG_RESULT([${host_plugindir:-unknown}])
AC_SUBST([host_plugindir])
AC_ARG_WITH([plugindir], [AS_HELP_STRING([--with-plugindir=DIR],
    [install the plug-in there (default: Open MPI's own folder, or LIBDIR/openmpi with a prefix)])],
    [AS_CASE([$withval], [/*], [], [AC_MSG_ERROR([--with-plugindir needs an absolute path.])])])
AS_IF([test -n "$with_plugindir"], [plugindir=$with_plugindir],
    [test "$prefix$exec_prefix$libdir" != 'NONENONE${exec_prefix}/lib'],
        [plugindir='${libdir}/openmpi'],
    [test -n "$host_plugindir"], [plugindir=$host_plugindir],
    [AC_MSG_ERROR([ompi_info did not run. Install it (on Debian: openmpi-bin), or pass --prefix.])])
AC_SUBST([plugindir])

AC_ARG_WITH([component-name], [AS_HELP_STRING([--with-component-name=NAME],
    [rdmax (the default), or rdma to take the place of Open MPI's own osc/rdma])],
    [component=$withval], [component=rdmax])
AS_CASE([$component], [rdmax|rdma], [],
    [AC_MSG_ERROR([the component's name is rdmax or rdma, not $component.])])
AC_SUBST([component])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [check rdmax's own assertions])])
AS_IF([test "$enable_debug" = yes], [DEBUG_DEFS=-DRX_DEBUG])
AC_SUBST([DEBUG_DEFS])

AC_ARG_ENABLE([plugin], [AS_HELP_STRING([--disable-plugin],
    [build only the commands and tests, for an Open MPI that has rdmax in its own tree])])
AM_CONDITIONAL([PLUGIN_RDMAX], [test "$enable_plugin" != no && test $component = rdmax])
AM_CONDITIONAL([PLUGIN_RDMA], [test "$enable_plugin" != no && test $component = rdma])

AS_IF([test "$enable_plugin" != no && test $component = rdma], [
    AS_IF([test ! -f "$host_plugindir/mca_osc_rdma.so"], [
        AS_IF(["$ompi_info" --parsable | grep '^mca:osc:rdma:' >/dev/null],
            [AC_MSG_WARN([this Open MPI has osc/rdma linked in, so a plug-in of that name never loads.
Keep the name rdmax, or build rdmax in Open MPI's own tree; see docs/installing.md.])])],
        [test "$plugindir" = "$host_plugindir" && ! grep rdmax "$plugindir/mca_osc_rdma.so" >/dev/null],
        [AC_MSG_ERROR([installing would overwrite Open MPI's own $plugindir/mca_osc_rdma.so.
Pass --prefix, or move that file away first; see docs/installing.md.])])])

AC_CONFIG_FILES([Makefile library/rdmax.pc])
AC_OUTPUT
