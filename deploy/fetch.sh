#!/bin/bash
# Downloads what a model with a network needs. It is installed as timbre-fetch.
set -euo pipefail

# ONNX Runtime's makers publish its C library in their Python package, for x86-64 and aarch64.
RUNTIME_VERSION=1.24.2
RUNTIME_SHA256=(
    93fe190ee555ae8e9c1214bcfcf13af85cd06dd835e8d835ce5a8d01056844fe
    670d7e671af2dbd17638472f9b9ff98041889efd7150718406b9ea989312d064
)

# 3D-Speaker's CAM++ (Apache-2.0), among the networks that sherpa-onnx's authors have exported.
HUB=${HF_ENDPOINT:-https://huggingface.co}/csukuangfj/speaker-embedding-models/resolve/main
NETWORK=3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx
NETWORK_SHA256=aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2

usage() {
    cat <<END
Usage: timbre-fetch runtime [DIRECTORY]
       timbre-fetch network FILE [NAME SHA256]

runtime  installs ONNX Runtime $RUNTIME_VERSION in /usr/local/lib, or in DIRECTORY. It uses pip,
         and so the package index that pip is set to.
network  saves the recommended speaker network as FILE, or the one of that NAME beside it.
         It uses curl. HF_ENDPOINT names a mirror of Hugging Face.

A download with the wrong SHA-256 is not kept.
END
}

fail() {
    echo "timbre-fetch: $1" >&2
    exit 2
}

# Downloads go beside their destination, so that a file appears there whole or not at all.
work_in() {
    work=$(mktemp -d "$1/.timbre-fetch.XXXXXX") || fail "cannot write in $1"
    trap 'rm -r "$work"' EXIT
}

fetch_runtime() {
    local directory=${1:-/usr/local/lib}
    /usr/bin/python3 -m pip --version &>/dev/null || fail "install python3-pip first"
    mkdir -p "$directory" || fail "cannot make $directory"
    work_in "$directory"
    echo "onnxruntime==$RUNTIME_VERSION ${RUNTIME_SHA256[*]/#/--hash=sha256:}" >"$work/wanted"
    /usr/bin/python3 -m pip download --quiet --disable-pip-version-check --no-deps \
        --only-binary :all: --python-version 3.11 --platform "manylinux_2_28_$(uname -m)" \
        --require-hashes --requirement "$work/wanted" --dest "$work" ||
        fail "ONNX Runtime could not be downloaded"
    /usr/bin/python3 -m zipfile --extract "$work"/*.whl "$work"
    chmod 644 "$work/onnxruntime/capi/libonnxruntime.so.$RUNTIME_VERSION"
    mv "$work/onnxruntime/capi/libonnxruntime.so.$RUNTIME_VERSION" "$directory"
    ln -sf "libonnxruntime.so.$RUNTIME_VERSION" "$directory/libonnxruntime.so.1"
    (($#)) || /sbin/ldconfig
    echo "Installed ONNX Runtime $RUNTIME_VERSION in $directory."
    (($# == 0)) || echo "Set TIMBRE_ONNXRUNTIME=$(realpath "$directory")/libonnxruntime.so.1 to use it."
}

fetch_network() {
    local file=$1 url=$HUB/${2:-$NETWORK} wanted=${3:-$NETWORK_SHA256} found
    command -v curl >/dev/null || fail "install curl first"
    [[ ! -d $file ]] || fail "$file is a directory; name a file"
    work_in "$(dirname -- "$file")"
    curl --fail --location --no-progress-meter --output "$work/network" -- "$url" ||
        fail "$url could not be downloaded; any copy of it will do, if its SHA-256 is $wanted"
    read -r found _ < <(sha256sum <"$work/network")
    [[ $found == "${wanted,,}" ]] || fail "$url has the SHA-256 $found, not $wanted"
    mv -- "$work/network" "$file"
    echo "Saved $file. Next: timbre-model add-network $file CALLS -o MODEL"
}

case ${1:-}:$# in
runtime:[12]) fetch_runtime "${@:2}" ;;
network:[24]) fetch_network "${@:2}" ;;
-h:1 | --help:1) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
