#!/bin/bash
# Installs what the tests need, and runs them.
#
#   tests/run.sh [STAGE]...     plain lint sanitize threads fuzz (the default), or quick
#
# Tests on a speech corpus run too when TIMBRE_CORPUS names its directory, and tests on a real
# speaker network when TIMBRE_NETWORK names its file.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

TEST_PACKAGES=(
    asterisk-core-sounds-{en,es,fr,it,ru}-wav asterisk-moh-opsound-wav sox libsox-fmt-mp3 ffmpeg
    libcmocka-dev python3-{numpy,onnx,pip,protobuf,pytest,pytest-xdist,soundfile} protobuf-compiler
    curl haproxy postgresql python3-{venv,websockets}
    chromium chromium-driver eslint python3-selenium
    mandoc openssl sqlite3 strace systemd
    clang clang-format clang-tidy libclang-rt-14-dev flake8 git mypy mypy-protobuf shellcheck
)
BUILDS=$PWD/build-tests
TEST_FILES=$(mktemp -d) # over a gigabyte, which each stage replaces

# Its package would also start a server on every interface, so it is unpacked and not installed.
find_promtool() {
    PATH+=:$BUILDS/prometheus/usr/bin
    command -v promtool >/dev/null || (
        mkdir -p "$BUILDS/prometheus"
        cd "$BUILDS/prometheus"
        apt-get download -qq prometheus
        dpkg-deb --extract prometheus_*.deb .
    )
}

# Other people's clients of the HTTP port, which Debian lacks.
install_tools() {
    export TIMBRE_TOOLS=$BUILDS/tools/bin
    cmp -s tests/tools.txt "$BUILDS/tools/tools.txt" || {
        /usr/bin/python3 -m venv --clear "$BUILDS/tools"
        "$TIMBRE_TOOLS/pip" install -q --no-deps -r tests/tools.txt
        cp tests/tools.txt "$BUILDS/tools"
    }
}

# ONNX Runtime, and with a real network also sherpa-onnx, to compare embeddings with.
fetch_network_tools() {
    export TIMBRE_ONNXRUNTIME=${TIMBRE_ONNXRUNTIME:-$BUILDS/onnxruntime/libonnxruntime.so.1}
    [[ -e $TIMBRE_ONNXRUNTIME ]] || deploy/fetch.sh runtime "$BUILDS/onnxruntime" >/dev/null
    [[ -n ${TIMBRE_NETWORK:-} ]] || return 0
    export PYTHONPATH=$BUILDS/sherpa${PYTHONPATH:+:$PYTHONPATH}
    [[ -e $BUILDS/sherpa ]] || /usr/bin/python3 -m pip install --quiet --root-user-action ignore \
        --no-deps --target "$BUILDS/sherpa" sherpa-onnx{,-core}==2.0.4
}

# build NAME MESON_OPTION...
build() {
    local directory=$BUILDS/$1
    [[ -e $directory/build.ninja ]] || meson setup "$directory" -Dwerror=true "${@:2}" >/dev/null
    ninja -C "$directory" --quiet
}

# run_tests NAME PYTEST_ARGUMENT...
run_tests() {
    meson test -C "$BUILDS/$1" --no-rebuild --print-errorlogs --timeout-multiplier 10
    TIMBRE_BUILD=$BUILDS/$1 /usr/bin/python3 -m pytest -q -n auto -p no:cacheprovider \
        --basetemp "$TEST_FILES" "${@:2}"
}

# The unit tests, and the daemon and its command on SQLite.
stage_quick() {
    build plain
    (
        unset TIMBRE_CORPUS TIMBRE_NETWORK
        run_tests plain tests/integration/test_{cli,daemon}_*.py -k 'not postgresql'
    )
}

stage_plain() {
    build plain
    run_tests plain tests/integration
}

stage_lint() {
    build plain
    tests/lint.sh "$BUILDS/plain"
}

# Accuracy on the corpus is the same in every build, so it is measured in the plain one alone.
# PostgreSQL's code is covered here by the cluster tests, without a second pass of the others.
stage_sanitize() {
    build sanitize -Db_sanitize=address,undefined -Db_lundef=false -Dc_args=-fno-sanitize-recover=all
    (
        unset TIMBRE_CORPUS TIMBRE_NETWORK
        run_tests sanitize tests/integration -k 'not postgresql'
    )
}

stage_threads() {
    tests/threads.sh "$BUILDS/threads"
}

stage_fuzz() {
    tests/fuzz/run.sh "$BUILDS/fuzz"
}

stages=("$@")
((${#stages[@]})) || stages=(plain lint sanitize threads fuzz)
for stage in "${stages[@]}"; do
    declare -F "stage_$stage" >/dev/null || {
        echo "tests/run.sh: there is no stage \"$stage\"" >&2
        exit 2
    }
done
install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
find_promtool
fetch_network_tools
install_tools
for stage in "${stages[@]}"; do
    echo "== $stage (at $SECONDS s)"
    "stage_$stage"
done
echo "== All stages passed in $SECONDS s."
