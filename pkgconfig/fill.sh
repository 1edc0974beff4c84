#!/bin/sh
# Prints a pkg-config file: fill.sh TEMPLATE VERSION PREFIX LIBDIR INCLUDEDIR
set -eu

template=$1 version=$2 prefix=$3 libdir=$4 includedir=$5

# Escapes a path for pkg-config, and then for sed's replacement text.
escape() {
    printf '%s\n' "$1" | sed -e 's/[ #]/\\&/g' -e 's/[\\&|]/\\&/g'
}

# Writes a directory under the prefix in terms of it, so that the tree can be moved.
relative() {
    case $1 in
    "$prefix"/*) escape "\${prefix}${1#"$prefix"}" ;;
    *) escape "$1" ;;
    esac
}

# Debian's static libuv is libuv_a.a, which only libuv-static.pc names.
libuv=libuv
if ${PKG_CONFIG:-pkg-config} --exists libuv-static; then libuv='libuv-static'; fi

sed -e "s|@PREFIX@|$(escape "$prefix")|" \
    -e "s|@LIBDIR@|$(relative "$libdir")|" \
    -e "s|@INCLUDEDIR@|$(relative "$includedir")|" \
    -e "s|@VERSION@|$version|" \
    -e "s|@STATIC_LIBUV@|$libuv|" "$template"
