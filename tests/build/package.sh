#!/bin/bash
# While the package is installed, plain mpirun uses rdmax, and removing it restores stock. This
# changes the system, so tools/package runs it in a throw-away tree.
#
#   tools/debian RELEASE --scratch tests/build/package.sh FILE.deb
source "$(dirname "$0")/common.sh"
[ -f "${1:-}" ] || usage 2
[ -n "${RDMAX_SCRATCH:-}" ] || die "this installs a package; run it with tools/debian --scratch"
package=$(realpath "$1")
export DEBIAN_FRONTEND=noninteractive

# serves HOSTS VERDICT: with no setting, and with nothing printed but the program's own two lines.
serves() {
    succeeds "$top/tools/testnet" timeout 60 mpirun --bind-to none -H "$1" -n 2 "$work/histogram"
    says ' 0 bins differ'
    says "^served by $2\$"
    [ "$(wc -l <"$work/output")" = 2 ] || fail "more was printed: $(<"$work/output")"
}

system_files() {
    find /etc/openmpi /usr/lib/*/{openmpi,pmix2} /usr/bin -type f -exec md5sum {} + | sort -k2
    dpkg-divert --list | sort
}

built=$(dpkg-deb --field "$package" Version)
grep -qF "[OSC_RDMAX_VERSION], [$built]" "$top/configure.m4" || fail "configure.m4 is not at $built"
succeeds mpicc -O2 -o "$work/histogram" "$top/examples/histogram.c"
system_files >"$work/before"
serves node0:2 'another component'

# The second time is an upgrade.
for _ in 1 2; do
    succeeds apt-get install -y --reinstall "$package"
    serves node0:2 'rdmax; routes from rank 0: mapped'
    serves node0,node1 'rdmax; routes from rank 0: mapped,message'
done
succeeds "$top/tools/testnet" timeout 60 mpirun --bind-to none -H node0,node1 rdmax-check
succeeds test -f /usr/share/man/man1/rdmax-check.1.gz -a -f /usr/share/man/man1/rdmax-exec.1.gz

# An update of PMIx must not hide the plug-in again.
pmix=$(dpkg-query -W -f '${Package}\n' 'libpmix2*' | tail -n 1)
succeeds apt-get update
succeeds apt-get install -y --reinstall "$pmix"
serves node0:2 'rdmax; routes from rank 0: mapped'

succeeds apt-get remove -y rdmax
serves node0:2 'another component'
system_files | diff "$work/before" - >"$work/output" || fail "left changed: $(<"$work/output")"
echo ok
