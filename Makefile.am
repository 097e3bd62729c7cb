# One Makefile for the whole tree. Each folder lists its own sources in a fragment.
ACLOCAL_AMFLAGS = -I build-aux

# Open MPI's headers define Autoconf's usual macros themselves. 6.0 deprecates calls for which 4.1
# has no substitute.
DEFS = -D_GNU_SOURCE -DRDMAX_VERSION='"$(VERSION)"' -DRX_COMPONENT=$(component) $(DEBUG_DEFS) \
	-DOMPI_WANT_MPI_INTERFACE_WARNING=0
AM_CPPFLAGS = -I$(top_srcdir)/osc_rdma -I$(top_srcdir)/tests
AM_CFLAGS = -std=gnu11 -Wall -Wextra

# For a plug-in in check_LTLIBRARIES: without -rpath, libtool builds no shared object.
TEST_PLUGIN_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)/test-plugins

check_PROGRAMS =
check_LTLIBRARIES =
AM_DISTCHECK_CONFIGURE_FLAGS = MPICC='$(MPICC)'

# Whole folders, so that no script or job list is forgotten. dist-hook takes out what was built.
EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore autogen.sh CHANGELOG.md LICENSE README.md \
	apps bench commands docs examples from-source in-tree library mtt osc_rdma packaging tests tools \
	debian/changelog debian/control debian/copyright debian/postrm.pmix debian/preinst.pmix \
	debian/rules debian/source/format

include osc_rdma/sources.am
include library/library.am
include commands/commands.am
include examples/examples.am
include tests/unit/unit.am
include tests/fuzz/fuzz.am
include tests/mpi/mpi.am
include tests/model/model.am
include tests/strict/strict.am
include tests/device/device.am
include tests/verbs/verbs.am
include tests/scale/scale.am
include tests/check/check.am
include bench/bench.am

plugin_LTLIBRARIES =
if PLUGIN_RDMAX
plugin_LTLIBRARIES += mca_osc_rdmax.la
endif
if PLUGIN_RDMA
plugin_LTLIBRARIES += mca_osc_rdma.la
endif

plugin_cppflags = $(AM_CPPFLAGS) $(HOST_CPPFLAGS)
plugin_cflags = $(AM_CFLAGS) -fvisibility=hidden
# The plug-in must get far enough in the wrong Open MPI to say so. It therefore binds lazily, and
# reaches libopen-pal, whose file name changes between series, only through libmpi.
plugin_ldflags = -module -avoid-version -Wl,-z,lazy \
	-export-symbols-regex '^(mca_osc_$(component)_component|rdmax_extension_[0-9]+)$$'

mca_osc_rdmax_la_SOURCES = $(core_sources) $(component_sources)
mca_osc_rdmax_la_CPPFLAGS = $(plugin_cppflags)
mca_osc_rdmax_la_CFLAGS = $(plugin_cflags)
mca_osc_rdmax_la_LDFLAGS = $(plugin_ldflags)

mca_osc_rdma_la_SOURCES = $(core_sources) $(component_sources)
mca_osc_rdma_la_CPPFLAGS = $(plugin_cppflags)
mca_osc_rdma_la_CFLAGS = $(plugin_cflags)
mca_osc_rdma_la_LDFLAGS = $(plugin_ldflags)

.PHONY: everything plugins-for-tests
everything: all $(check_PROGRAMS) $(check_LTLIBRARIES)
plugins-for-tests: $(plugin_LTLIBRARIES) $(check_LTLIBRARIES)

# CHECK_OPTIONS are those of tools/check. In a folder of tools/build, the sources are links.
check-local: everything
	MPICC='$(MPICC)' RDMAX_BUILD='$(abs_builddir)' \
		"$$(dirname "$$(readlink -f '$(srcdir)/configure.ac')")/tools/check" --built $(CHECK_OPTIONS)

clean-local:
	rm -rf plugins test-plugins host-plugins logs

distclean-local:
	rm -rf host-headers

install-data-hook:
	rm -f $(plugin_LTLIBRARIES:%='$(DESTDIR)$(plugindir)/%')

install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/librdmax.la'

uninstall-hook:
	rm -f $(plugin_LTLIBRARIES:%.la='$(DESTDIR)$(plugindir)/%.so') '$(DESTDIR)$(libdir)'/librdmax.so*

dist-hook:
	chmod -R u+w '$(distdir)'
	cd '$(distdir)' && rm -f $(PROGRAMS) $(check_PROGRAMS) $(CLEANFILES) $(pkgconfig_DATA)
	find '$(distdir)' \( -name .deps -o -name .libs -o -name .dirstamp -o -name __pycache__ \
		-o -name .mypy_cache -o -name '*.[oa]' -o -name '*.l[oa]' \) -prune -exec rm -rf {} +

# `make print-NAME` gives the scripts in tools/ a variable's value.
print-%:
	@printf '%s\n' $($*)
