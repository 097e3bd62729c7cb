dnl The component's checks, in the form that Open MPI's own build reads. configure.ac reuses them.

m4_define([OSC_RDMAX_VERSION], [0.1.0])

dnl OSC_RDMAX_CHECK_SYSTEM([action-if-usable], [action-if-not])
AC_DEFUN([OSC_RDMAX_CHECK_SYSTEM], [
    osc_rdmax_usable=yes
    AC_CHECK_FUNCS([process_vm_readv process_vm_writev posix_fallocate], [], [osc_rdmax_usable=no])

    dnl Processes share these words through memory, which a lock inside libatomic would not cover.
    AC_CACHE_CHECK([for lock-free 64-bit C11 atomics], [osc_rdmax_cv_atomics],
        [AC_COMPILE_IFELSE(
            [AC_LANG_PROGRAM([[#include <stdatomic.h>]],
                             [[_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "lock-free");]])],
            [osc_rdmax_cv_atomics=yes], [osc_rdmax_cv_atomics=no])])
    AS_IF([test "$osc_rdmax_cv_atomics" = no], [osc_rdmax_usable=no])

    AS_IF([test "$osc_rdmax_usable" = yes], [$1], [$2])
])

dnl OSC_RDMAX_CHECK_UCX([action-if-absent]): only the headers, since libucp is found at run time.
AC_DEFUN([OSC_RDMAX_CHECK_UCX], [
    AS_CASE([$with_ucx], [/usr], [], [/*], [osc_rdmax_ucx_CPPFLAGS="-isystem $with_ucx/include"])
    osc_rdmax_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $osc_rdmax_ucx_CPPFLAGS"
    osc_rdmax_ucx=no
    AS_IF([test "$with_ucx" != no],
        [AC_CHECK_DECL([UCP_ATTR_FIELD_MEMORY_TYPES], [osc_rdmax_ucx=yes], [],
                       [[#include <ucp/api/ucp.h>]])])
    CPPFLAGS=$osc_rdmax_saved_CPPFLAGS
    AC_SUBST([osc_rdmax_ucx_CPPFLAGS])
    AS_IF([test "$osc_rdmax_ucx" = no], [$1])
])

dnl OSC_RDMAX_CHECK_OFI([action-if-absent]): the same for libfabric.
AC_DEFUN([OSC_RDMAX_CHECK_OFI], [
    AS_CASE([$with_ofi], [/usr], [], [/*], [osc_rdmax_ofi_CPPFLAGS="-isystem $with_ofi/include"])
    osc_rdmax_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $osc_rdmax_ofi_CPPFLAGS"
    osc_rdmax_ofi=no
    AS_IF([test "$with_ofi" != no],
        [AC_CHECK_DECL([FI_HMEM_ZE], [osc_rdmax_ofi=yes], [], [[#include <rdma/fi_domain.h>]])])
    CPPFLAGS=$osc_rdmax_saved_CPPFLAGS
    AC_SUBST([osc_rdmax_ofi_CPPFLAGS])
    AS_IF([test "$osc_rdmax_ofi" = no], [$1])
])

dnl MCA_ompi_osc_rdma_CONFIG([action-if-can-compile], [action-if-cannot])
AC_DEFUN([MCA_ompi_osc_rdma_CONFIG], [
    AC_CONFIG_FILES([ompi/mca/osc/rdma/Makefile])
    AC_SUBST([osc_rdma_version], [OSC_RDMAX_VERSION])
    OSC_RDMAX_CHECK_UCX([:])
    OSC_RDMAX_CHECK_OFI([:])
    OSC_RDMAX_CHECK_SYSTEM([$1], [$2])
])

dnl MCA_ompi_osc_rdma_POST_CONFIG(will-build)
AC_DEFUN([MCA_ompi_osc_rdma_POST_CONFIG], [
    AS_IF([test "$1" = 1], [OMPI_REQUIRE_ENDPOINT_TAG([BML])])
    AM_CONDITIONAL([OSC_RDMAX_UCX], [test "$osc_rdmax_ucx" = yes])
    AM_CONDITIONAL([OSC_RDMAX_OFI], [test "$osc_rdmax_ofi" = yes])
])
