#!/bin/bash
# Rebuilds the shipped model: trains on CORPUS/train, then sets its thresholds on CORPUS/dev.
#
#   models/default/rebuild.sh BUILD_DIRECTORY CORPUS [OUTPUT]
set -euo pipefail
(($# == 2 || $# == 3)) || {
    echo "usage: $0 BUILD_DIRECTORY CORPUS [OUTPUT]" >&2
    exit 2
}
tool=$1/models/train/cli/timbre-model
corpus=$(realpath "$2")
output=${3:-$(dirname "$0")/timbre.model}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# A condition's trials, and for longer calls, each enrollment played against the others of its sex.
# An id is the speaker, a dash and the chapter.
with_long_calls() {
    awk -F '\t' -v OFS='\t' -v folder="$1" '
        BEGIN { print "id", "path", "label" }
        FNR == 1 { next }
        NR == FNR { print $1, folder "/" $2, $3; next }
        { id[++count] = $1; path[count] = $2; sex[count] = $3; speaker[count] = $1; sub(/-.*/, "", speaker[count]) }
        END {
            for (call = 1; call <= count; call++)
                for (claim = 1; claim <= count; claim++)
                    if (claim != call && sex[claim] == sex[call])
                        print id[claim], folder "/" path[call], speaker[claim] == speaker[call] ? "target" : "nontarget"
        }' "$1/trials.tsv" "$1/enroll.tsv"
}

lists=()
for condition in clean phone; do
    with_long_calls "$corpus/dev/$condition" >"$work/$condition.tsv"
    lists+=("$corpus/dev/$condition/enroll.tsv" "$work/$condition.tsv")
done
"$tool" train "$corpus/train/train.tsv" --noise "$corpus/noise" -o "$work/trained.model" >/dev/null
"$tool" calibrate "${lists[@]}" --model "$work/trained.model" --false-accept-rate 0.001 -o "$output"
