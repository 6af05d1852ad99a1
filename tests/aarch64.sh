#!/bin/bash
# Cross-builds everything for aarch64 and runs the unit tests under QEMU. It takes some minutes, and
# keeps its Debian root and its build in DIRECTORY.
#
#   tests/aarch64.sh [DIRECTORY]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh
install_missing "${BUILD_PACKAGES[@]}" gcc-aarch64-linux-gnu libc6-dev-arm64-cross mmdebstrap \
    qemu-user asterisk-core-sounds-{en,es,fr,it,ru}-wav asterisk-moh-opsound-wav \
    sox libsox-fmt-mp3

work=$(realpath -m "${1:-build-tests/aarch64}")
root=$work/root
libraries=$root/usr/lib/aarch64-linux-gnu
mkdir -p "$work"
if [[ ! -e $root/ready ]]; then
    rm -rf "$root"
    packages=$(printf '%s\n' "${BUILD_PACKAGES[@]}" libcmocka-dev libc6-dev | grep -e '-dev$' | paste -sd,)
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" bookworm "$root"
    # Absolute links must point into the root, and no script has set up OpenBLAS's alternatives.
    find "$root" -type l -lname '/*' -printf '%l\0%p\0' |
        while IFS= read -rd '' target && IFS= read -rd '' link; do ln -sfn "$root$target" "$link"; done
    ln -sf "$libraries"/openblas-pthread/lib* "$libraries"
    ln -sf "$libraries"/openblas-pthread/pkgconfig/* "$libraries/pkgconfig"
    ln -sf lapack-openblas.pc "$libraries/pkgconfig/lapack.pc"
    touch "$root/ready"
fi

cat >"$work/cross.ini" <<INI
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$root']
[built-in options]
c_args = ['--sysroot=$root', '-idirafter', '$root/usr/include/aarch64-linux-gnu']
c_link_args = ['--sysroot=$root', '-L$libraries', '-Wl,-rpath-link,$libraries:$root/lib/aarch64-linux-gnu']
[properties]
sys_root = '$root'
pkg_config_libdir = ['$libraries/pkgconfig', '$root/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
[[ -e $work/build/build.ninja ]] || meson setup "$work/build" --cross-file "$work/cross.ini" -Dwerror=true
meson test -C "$work/build" --print-errorlogs --timeout-multiplier 30
