# shellcheck shell=bash
# Shared by the scripts in tools/ and tests/build/.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
top=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck disable=SC2034
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rdmax
mpicc=${MPICC:-mpicc}

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Prints the comment that opens the calling script, and exits.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    exit "$1"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing. On other systems they are the
# user's to provide.
need() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status}:${Package}\n' "$@" 2>/dev/null) || true
    for package; do
        grep -qxF "installed:$package" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    echo "installing ${missing[*]}" >&2
    # An unreachable third-party source must not stop an install from Debian's.
    as_root apt-get -qq update >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null </dev/null
}

build_packages=(autoconf automake gcc libc6-dev libtool make pkg-config iproute2 mount hostname)

need_build_packages() {
    [ -z "${RDMAX_HAS_TOOLS:-}" ] || return 0
    need "${build_packages[@]}"
    [ -n "${MPICC:-}" ] || need libopenmpi-dev openmpi-bin libucx-dev libfabric-dev valgrind
}

# Prints the address of the Debian archive that apt uses on this machine.
debian_mirror() {
    # shellcheck disable=SC2016
    local query=(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
    [ -n "$("${query[@]}")" ] || as_root apt-get -qq update >&2 || true
    "${query[@]}" | sed -n 1p | grep . || die "apt knows of no Debian archive"
}

# download_source SUITE PACKAGE TARBALL fetches the upstream tarball of a Debian source package. A
# private source list leaves the machine's apt settings alone.
download_source() {
    local work mirror
    mirror=$(debian_mirror)
    work=$(mktemp -d "$cache/download.XXXXXX")
    mkdir -p "$work/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "$mirror $1 main" >"$work/sources.list"
    local apt=(apt-get -qq -oDir::Etc::SourceList="$work/sources.list" -oDir::Etc::SourceParts=-
        -oDir::State::Lists="$work/lists" -oDir::Cache="$work" -oAPT::Sandbox::User="$(id -un)")
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" source --download-only --tar-only "$2") >&2
    mv "$work/${3##*/}" "$3"
    rm -rf "$work"
}

# Prints the path of Debian's source of the series that an Open MPI version belongs to.
debian_source_of() {
    local suite tarball
    case $1 in
    4.1.*) suite=bookworm tarball=$cache/openmpi_4.1.4.orig.tar.xz ;;
    5.0.*) suite=trixie tarball=$cache/openmpi_5.0.7.orig.tar.xz ;;
    *) return 1 ;;
    esac
    [ -f /usr/share/keyrings/debian-archive-keyring.gpg ] && mkdir -p "$cache" || return
    [ -f "$tarball" ] || download_source "$suite" openmpi "$tarball" || return
    echo "$tarball"
}

# Sets $version to Open MPI's and $build to the build folder.
find_build() {
    version=$("$mpicc" --showme:version 2>&1 | sed -n 's/.*Open MPI \([0-9][^ ]*\).*/\1/p') || true
    [ -n "$version" ] || die "$mpicc is not Open MPI's compiler; run tools/build, or set MPICC"
    build=$(realpath -m "${RDMAX_BUILD:-$top/build/$version}")
}

# Sets $flags to what the build compiles with, when run from the top of the checkout.
read_compiler_flags() {
    "$top/tools/build" Makefile && find_build || return
    # shellcheck disable=SC2034
    mapfile -t flags < <(make -s -C "$build" print-{DEFS,AM_CPPFLAGS,HOST_CPPFLAGS,AM_CFLAGS})
}

# In a build folder: gathers the plug-ins where tools/launch looks for them.
link_plugins() {
    mkdir -p plugins test-plugins
    ln -sfn "$(make -s --no-print-directory print-host_plugindir)" host-plugins
    find .libs -name 'mca_*.so' -exec ln -srft plugins {} + 2>/dev/null || true
    find tests -path '*/.libs/mca_*.so' -exec ln -srft test-plugins {} +
}

# use_variant NAME CFLAGS: from here on, builds go to a second folder and take these flags.
use_variant() {
    find_build
    build+=-$1
    export RDMAX_BUILD=$build RDMAX_CFLAGS=$2
}

# Prints the rows of tables and job lists: comments go, and a backslash joins two lines.
table_rows() {
    local file
    for file; do
        [ ! -f "$file" ] || sed -e :a -e '/\\$/{N;s/\\\n/ /;ba}' -e '/^\s*\(#\|$\)/d' -e "\$a\\" "$file"
    done
}

# Prints the row that defines a configuration.
config_row() {
    table_rows "$top/tests/configs" "$top"/tests/*/configs |
        awk -v name="$1" '$1 == name && !found++; END { exit !found }' ||
        die "no configuration named '$1'; see tests/configs"
}

# Succeeds if this Open MPI has the transports of a configuration. Call find_build first.
host_has_config() {
    local row series
    row=$(config_row "$1") || exit
    read -r _ _ series _ <<<"$row"
    [[ $series == all || $version == "$series".* ||
        ($series == *+ && ${version%%.*} -ge ${series%%.*}) ]]
}
