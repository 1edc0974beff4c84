# shellcheck shell=sh disable=SC2034
# What the tests of an installed library share.

# shellcheck source=test/shell.sh
. test/shell.sh

# Directories given to the calling make must not steer these installations.
unset MAKEFLAGS MFLAGS MANDIR DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR PKGCONFIGDIR CMAKEDIR
: "${BUILD:=build}" "${CC:=cc}" "${CXX:=c++}" "${PKG_CONFIG:=pkg-config}"
: "${CFLAGS:=}" "${LDFLAGS:=}"

prefix="$scratch/a prefix & more"
version=$(sed -n 's/^#define PAT_VERSION "\(.*\)"/\1/p' include/patterns/core.h)
soname=libpatterns.so.${version%%.*}

run_make() {
    make -s -j2 BUILD="$BUILD" LDCONFIG=: "$@"
}

# needed_patterns PROGRAM: prints the shared libpatterns that it needs, if any.
needed_patterns() {
    readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(libpatterns.*\)\]/\1/p'
}
