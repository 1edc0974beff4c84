#!/bin/sh
# Prints a pkg-config or CMake file: fill.sh TEMPLATE VERSION PREFIX LIBDIR INCLUDEDIR CMAKEDIR
set -eu

template=$1 version=$2 prefix=$3 libdir=$4 includedir=$5 cmakedir=$6

case $template in
*.cmake.in) special='[\\"$]' prefix_variable=_patterns_prefix ;;
*) special='[ #]' prefix_variable=prefix ;;
esac

# Escapes a path for the file's language, and then for sed's replacement text.
escape() {
    printf '%s\n' "$1" | sed -e "s/$special/\\\\&/g" -e 's/[\\&|]/\\&/g'
}

# Writes a directory under the prefix in terms of it, so that the tree can be moved.
relative() {
    case $1 in
    "$prefix"/*) printf '%s\n' "\${$prefix_variable}$(escape "${1#"$prefix"}")" ;;
    *) escape "$1" ;;
    esac
}

# The prefix, as the way up from the CMake files if they are under it.
prefix_for_cmake() {
    case $cmakedir in
    "$prefix"/*) echo "\${CMAKE_CURRENT_LIST_DIR}$(echo "${cmakedir#"$prefix"}" | sed 's|[^/][^/]*|..|g')" ;;
    *) escape "$prefix" ;;
    esac
}

# Debian's static libuv is libuv_a.a, which only libuv-static.pc names.
libuv=libuv
if ${PKG_CONFIG:-pkg-config} --exists libuv-static; then libuv='libuv-static'; fi

sed -e "s|@PREFIX@|$(escape "$prefix")|" \
    -e "s|@PREFIX_FOR_CMAKE@|$(prefix_for_cmake)|" \
    -e "s|@LIBDIR@|$(relative "$libdir")|" \
    -e "s|@INCLUDEDIR@|$(relative "$includedir")|" \
    -e "s|@VERSION@|$version|" \
    -e "s|@MAJOR@|${version%%.*}|" \
    -e "s|@STATIC_LIBUV@|$libuv|" "$template"
