# shellcheck shell=bash
# The Debian packages that Timbre builds with, for scripts to source:
#
#   install_missing "${BUILD_PACKAGES[@]}" OTHER...
#
# The list itself is Build-Depends in debian/control, less what only packaging needs.

# shellcheck disable=SC2034
mapfile -t BUILD_PACKAGES < <(
    echo build-essential
    sed -n '/^Build-Depends:/,/^[A-Z]/s/^ \([a-z0-9.+-]*\).*/\1/p' \
        "$(dirname "${BASH_SOURCE[0]}")/debian/control" | grep -v -e '^debhelper' -e '^dh-'
)

# Installs those of the named packages that are missing, saying which.
install_missing() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so install the like of these yourself: $*" >&2
        return
    fi
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing the missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        as_root=(sudo)
        command -v sudo >/dev/null || {
            echo "That needs root or sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        }
    fi
    "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists at hand." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}" >/dev/null
}
