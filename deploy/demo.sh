#!/bin/bash
# Builds Timbre, enrolls a real voice with a temporary daemon, and verifies it and a stranger.
# It builds in $TIMBRE_BUILD, or else in build-demo.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

BUILD=${TIMBRE_BUILD:-build-demo}
ALLISON=/usr/share/asterisk/sounds/en_US_f_Allison
JUNE=/usr/share/asterisk/sounds/fr_CA_f_June
work=$(mktemp -d)
daemon=

clean_up() {
    [[ -z $daemon ]] || { kill "$daemon" 2>/dev/null && wait "$daemon"; } || true
    rm -rf "$work"
}

# fail MESSAGE [LOG]
fail() {
    (($# < 2)) || cat "$2" >&2
    echo "demo: $1" >&2
    exit 1
}

step() {
    printf '\n== %s\n' "$1"
}

build() {
    [[ -e $BUILD/build.ninja ]] || meson setup "$BUILD" -Dtests=false >"$work/setup.log" ||
        fail "the build could not be set up" "$work/setup.log"
    local quiet=--quiet
    [[ -t 1 ]] && quiet=
    ninja -C "$BUILD" $quiet server/timbred client/timbre models/default/timbre.model
}

start_daemon() {
    : >"$work/log"
    "$BUILD/server/timbred" --state-dir "$work/state" --listen 127.0.0.1:0 2>"$work/log" &
    daemon=$!
    until grep -q ' is ready' "$work/log"; do
        kill -0 "$daemon" 2>/dev/null || fail "the daemon did not start" "$work/log"
        sleep 0.05
    done
    TIMBRE_SERVER=$(sed -n 's/.*listening on \([0-9.:]*\).*/\1/p' "$work/log")
    export TIMBRE_SERVER TIMBRE_TOKEN_FILE=$work/state/admin.token
    unset "${!TIMBRE_TLS_@}"
    echo "timbred listens on $TIMBRE_SERVER"
}

# expect STATUSES ARGUMENT... shows and runs a timbre command, which must exit with one of them.
expect() {
    local status=0
    echo "\$ timbre ${*:2}"
    "$BUILD/client/timbre" "${@:2}" || status=$?
    [[ $1 == *$status* ]] || fail "that command should not have exited with $status"
}

trap clean_up EXIT
install_missing "${BUILD_PACKAGES[@]}" asterisk-core-sounds-en-wav asterisk-core-sounds-fr-wav

step "Building in $BUILD"
build
step "Starting a daemon on a temporary directory"
start_daemon
step "Enrolling Allison"
expect 0 enroll allison "$ALLISON/demo-instruct.wav"
step "Allison calls, and says something else"
expect 0 verify allison "$ALLISON/demo-congrats.wav"
step "June calls, and claims to be Allison"
expect 13 verify allison "$JUNE/demo-congrats.wav"

step "Allison was accepted and June was not. To do the same by hand:"
cat <<END

  export PATH=$(printf '%q:%q' "$(realpath "$BUILD/server")" "$(realpath "$BUILD/client")"):\$PATH
  state=\$(mktemp -d)
  timbred --state-dir "\$state" --set http.listen=127.0.0.1:7413 & sleep 1
  export TIMBRE_TOKEN_FILE=\$state/admin.token
  timbre enroll allison $ALLISON/demo-instruct.wav
  timbre verify allison $ALLISON/demo-congrats.wav
  timbre verify allison $JUNE/demo-congrats.wav

That daemon also serves the console, where "Try it" works on your own voice.
Open http://127.0.0.1:7413/ and sign in with the token that this prints:

  cat "\$TIMBRE_TOKEN_FILE"

To stop the daemon: kill \$!
END
