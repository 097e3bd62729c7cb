# The Makefile.am of ompi/mca/osc/rdma, when rdmax takes that folder in Open MPI's own tree.
# configure.m4 and osc_rdma/ sit beside it there; see docs/installing.md.
include osc_rdma/sources.am

# Open MPI's own flags find its headers only for #include "...".
host_includes = -I$(top_builddir) -I$(top_builddir)/opal/include -I$(top_builddir)/ompi/include \
	-I$(top_srcdir) -I$(top_srcdir)/opal/include -I$(top_srcdir)/ompi/include
AM_CPPFLAGS = -I$(srcdir)/osc_rdma $(host_includes) $(osc_rdmax_ucx_CPPFLAGS) $(osc_rdmax_ofi_CPPFLAGS) -D_GNU_SOURCE \
	-DRX_COMPONENT=rdma -DRDMAX_VERSION='"$(osc_rdma_version)"'
AM_CFLAGS = -std=gnu11 -fvisibility=hidden

if MCA_BUILD_ompi_osc_rdma_DSO
mcacomponentdir = $(ompilibdir)
mcacomponent_LTLIBRARIES = mca_osc_rdma.la
else
noinst_LTLIBRARIES = libmca_osc_rdma.la
endif

mca_osc_rdma_la_SOURCES = $(core_sources) $(component_sources)
mca_osc_rdma_la_LDFLAGS = -module -avoid-version
mca_osc_rdma_la_LIBADD = $(top_builddir)/ompi/lib@OMPI_LIBMPI_NAME@.la

libmca_osc_rdma_la_SOURCES = $(core_sources) $(component_sources)
libmca_osc_rdma_la_LDFLAGS = -module -avoid-version
