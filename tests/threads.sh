#!/bin/bash
# Builds the daemon under ThreadSanitizer, and runs the tests that are marked `threads`.
#
#   tests/threads.sh BUILD_DIRECTORY [PYTEST_ARGUMENT]...
set -euo pipefail
build=$(realpath -m "$1")
cd "$(dirname "$0")/.."
tests=("${@:2}")
((${#tests[@]})) || tests=(tests/integration -m threads -k 'not postgresql')

[[ -e $build/build.ninja ]] || meson setup "$build" -Db_sanitize=thread -Dtests=false >/dev/null
ninja -C "$build" --quiet server/timbred client/timbre
TIMBRE_BUILD=$build TIMBRE_SOAK_CALLS=${TIMBRE_SOAK_CALLS:-100} TSAN_OPTIONS=halt_on_error=1 \
    /usr/bin/python3 -m pytest -q -n auto -p no:cacheprovider "${tests[@]}"
