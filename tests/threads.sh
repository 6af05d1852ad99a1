#!/bin/bash
# Builds the daemon under ThreadSanitizer, and runs the tests that load it from several sides.
#
#   tests/threads.sh BUILD_DIRECTORY [PYTEST_ARGUMENT]...
set -euo pipefail
build=$(realpath -m "$1")
cd "$(dirname "$0")/.."
tests=("${@:2}")
chosen='concurrent or parallel or (disconnect and True) or revoking or drain or sigterm'
chosen+=' or reload_without or leaves or second_stream'
((${#tests[@]})) ||
    tests=(tests/integration/test_{daemon_*,audiosocket}.py -k "not postgresql and ($chosen)")

[[ -e $build/build.ninja ]] || meson setup "$build" -Db_sanitize=thread -Dtests=false >/dev/null
ninja -C "$build" --quiet server/timbred models/default/timbre.model
TIMBRE_BUILD=$build TIMBRE_SOAK_CALLS=${TIMBRE_SOAK_CALLS:-100} TSAN_OPTIONS=halt_on_error=1 \
    /usr/bin/python3 -m pytest -q -n auto -p no:cacheprovider "${tests[@]}"
