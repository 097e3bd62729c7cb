# One Makefile for the whole tree. Each folder lists its own sources in a fragment.
ACLOCAL_AMFLAGS = -I build-aux

# Open MPI's headers define Autoconf's usual macros themselves.
DEFS = -D_GNU_SOURCE -DRDMAX_VERSION='"$(VERSION)"'
AM_CPPFLAGS = -I$(top_srcdir)/osc_rdma -I$(top_srcdir)/tests
AM_CFLAGS = -std=gnu11 -Wall -Wextra

check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_DIST = autogen.sh LICENSE README.md docs osc_rdma/host/standin tests/configs tools

include osc_rdma/sources.am
include commands/commands.am
include examples/examples.am
include tests/unit/unit.am
include tests/fuzz/fuzz.am
include tests/mpi/mpi.am
include tests/model/model.am
include tests/strict/strict.am
include tests/device/device.am
include bench/bench.am

plugin_LTLIBRARIES = mca_osc_rdmax.la
mca_osc_rdmax_la_SOURCES = $(core_sources) $(component_sources)
mca_osc_rdmax_la_CPPFLAGS = $(AM_CPPFLAGS) $(HOST_CPPFLAGS)
mca_osc_rdmax_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
# The plug-in must get far enough in the wrong Open MPI to say so. It therefore binds lazily, and
# reaches libopen-pal, whose file name changes between series, only through libmpi.
mca_osc_rdmax_la_LDFLAGS = -module -avoid-version -Wl,-z,lazy \
	-export-symbols-regex '^mca_osc_rdmax_component$$'

.PHONY: plugins-for-tests
plugins-for-tests: $(plugin_LTLIBRARIES) $(check_LTLIBRARIES)

install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/mca_osc_rdmax.la'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/mca_osc_rdmax.so'

# `make print-NAME` gives the scripts in tools/ a variable's value.
print-%:
	@printf '%s\n' $($*)
