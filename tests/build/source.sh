#!/bin/bash
# tools/ompi-source takes a tarball from a mirror only if its checksum is right.
source "$(dirname "$0")/common.sh"

mkdir "$work/mirror"
echo 'not a release' >"$work/mirror/openmpi-5.0.10.tar.bz2"
sum=$(sha256sum <"$work/mirror/openmpi-5.0.10.tar.bz2")
get=(env XDG_CACHE_HOME="$work/cache" "$top/tools/ompi-source" --mirror "file://$work/mirror")

need curl
fails "${get[@]}" 5.0.99
says "openmpi-5.0.10.tar.bz2 has the SHA-256 ${sum%% *}, and should have 0acecc4f"
[ ! -e "$work/cache/rdmax/openmpi-5.0.10.tar.bz2" ] || fail "a bad tarball was kept"
fails "${get[@]}" 5.0.7
says 'could not download file:.*5.0.7'
fails "${get[@]}" 9.0.0
says 'no checksum is known for Open MPI 9.0'
succeeds "${get[@]}" --sha256 "${sum%% *}" 5.0.10
says "^$work/cache/rdmax/openmpi-5.0.10.tar.bz2\$"
echo ok
