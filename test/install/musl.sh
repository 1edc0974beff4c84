#!/bin/sh
# Compiles the library against musl, without a warning: musl.sh BUILD
# Debian has hiredis, libuv and OpenSSL only for glibc, so just their headers are borrowed.
set -eu

build=$1
include=$build/borrowed

mkdir -p "$include"
for directory in /usr/include "/usr/include/$(cc -print-multiarch)"; do
    for name in hiredis openssl uv uv.h; do
        [ ! -e "$directory/$name" ] || cp -Rsf "$directory/$name" "$include"
    done
done
make -s -j"$(getconf _NPROCESSORS_ONLN)" BUILD="$build" CC=musl-gcc CPPFLAGS="-isystem $include" \
    CFLAGS='-O1 -Werror' "$build/libpatterns.a"
