#!/bin/bash
# Builds Timbre's Debian packages into a directory. The checkout is left as it is.
set -euo pipefail

if (($# != 1)) || [[ $1 == -* ]]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
root=$(realpath "$(dirname "$0")/..")
mkdir -p "$1"
output=$(realpath "$1")

# shellcheck source=deploy/packages.sh
source "$root/deploy/packages.sh"
install_missing "${BUILD_PACKAGES[@]}" debhelper

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
mkdir "$work/timbre"
cd "$root"
cp -R meson.build meson_options.txt LICENSE README.md CHANGELOG.md client common deploy docs models \
    proto server deploy/debian "$work/timbre"
cd "$work/timbre"

cat >debian/changelog <<END
timbre ($(sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build)) unstable; urgency=medium

  * See /usr/share/doc/timbre-server/CHANGELOG.md.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
END
dpkg-buildpackage --build=binary --no-sign
mkdir -p "$output/debug"
mv ../*-dbgsym_*.deb "$output/debug"
mv ../*.deb "$output"
echo "The packages are in $output"
