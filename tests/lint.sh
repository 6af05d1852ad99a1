#!/bin/bash
# Runs the formatter's check, the linters, the check of the layers and the type checker.
#
#   tests/lint.sh BUILD_DIRECTORY
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "$0")/.."

# files FIND_TEST...
files() {
    find client common deploy docs models proto server tests -type f \( "$@" \) -print0
}

files -name '*.[ch]' | xargs -0 clang-format --dry-run --Werror
files -name '*.sh' -o -name '*.bash' | xargs -0 shellcheck -x .ci/run
files -name '*.js' | NODE_PATH=/usr/share/nodejs xargs -0 eslint --format unix
files -name '*.py' | xargs -0 /usr/bin/python3 -m flake8
/usr/bin/python3 tests/layers.py "$build"

mkdir -p "$build/lint"
protoc -I proto --plugin=/usr/bin/protoc-gen-mypy --mypy_out="quiet:$build/lint" timbre.proto
files -name '*.py' -not -path 'tests/*' |
    MYPYPATH=$build/lint xargs -0 /usr/bin/python3 -m mypy --cache-dir "$build/lint/cache"

# A kernel file is compiled once for each instruction set; one of them is enough to lint.
/usr/bin/python3 - "$build" <<'PYTHON'
import json, pathlib, sys
build = pathlib.Path(sys.argv[1])
commands = json.loads((build / "compile_commands.json").read_text())
once = {command["file"]: command for command in commands if "-mavx512f" not in command["command"]}
(build / "lint/compile_commands.json").write_text(json.dumps(list(once.values())))
PYTHON
files -name '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p "$build/lint" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
