#!/bin/bash
# Builds the fuzz targets with clang, under ASan and UBSan, and runs them.
#
#   tests/fuzz/run.sh BUILD_DIRECTORY                       a short run of each, from a fixed seed
#   tests/fuzz/run.sh BUILD_DIRECTORY SECONDS [TARGET]...   that long for each
#
# An input that fails is left in the build directory.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "$1")
seconds=${2:-}
targets=("${@:3}")
((${#targets[@]})) || targets=(messages http audiosocket model lists recipes)
declare -A SHORT_RUNS=([messages]=2000 [http]=5000 [audiosocket]=20000 [model]=2000 [lists]=10000 [recipes]=10000)

[[ -e $build/build.ninja ]] || CC=${FUZZ_CC:-clang} meson setup "$build" "$root" -Dfuzz=true \
    -Doptimization=1 -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all' >/dev/null
ninja -C "$build" --quiet fuzzers

work=$(mktemp -d -p /dev/shm) # the targets write files at every run
trap 'rm -rf "$work"' EXIT
cd "$work"
TIMBRE_BUILD=$build PYTHONPATH=$root/tests/integration /usr/bin/python3 -B "$root/tests/fuzz/seeds.py"
for target in "${targets[@]}"; do
    length=(-seed=1 "-runs=${SHORT_RUNS[$target]}")
    [[ -z $seconds ]] || length=("-max_total_time=$seconds")
    TIMEFORMAT="$target: %U s user and %S s system CPU"
    time "$build/tests/fuzz/fuzz_$target" "${length[@]}" -timeout=120 -artifact_prefix="$build/" \
        "$target" 2>"$build/$target.log" || {
        echo "$target ended with the status $?. Its log ends:" >&2
        tail -n 60 "$build/$target.log" >&2
        exit 1
    }
    grep -a DONE "$build/$target.log"
done
