# shellcheck shell=bash
# Completion for timbre, timbred and timbre-model. It reads the program's own --help.

_timbre_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_timbre() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 typed name command=() names help value
    names=$("$program" --help 2>/dev/null |
        sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\( [a-z-]\+\)\?\).*/\1/p')
    for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        name="${command[*]:+${command[*]} }$typed "
        [[ $'\n'${names//$'\n'/$' \n'}' ' == *$'\n'"$name"* ]] && command+=("$typed")
    done
    help=$("$program" "${command[@]}" --help 2>/dev/null)

    # After an option that takes a value, offer its choices, or else leave it to file names.
    [[ $previous =~ ^--[a-z-]+$|^-[a-z]$ ]] &&
        value=$(sed -n -e "s/^  \(-., \)\?$previous \([^ ]\+\).*/\2/p" \
            -e "s/^  $previous, --[a-z-]* \([^ ]\+\).*/\1/p" <<<"$help")
    if [[ -n ${value-} ]]; then
        [[ $value == *'|'* ]] && _timbre_words "$(tr '|' '\n' <<<"$value" | grep '^[a-z]')" "$word"
    elif [[ $word == -* ]]; then
        _timbre_words "$(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")" "$word"
    elif ((${#command[@]} == 0)); then
        _timbre_words "$(cut -d ' ' -f 1 <<<"$names" | uniq)" "$word"
    else
        _timbre_words "$(sed -n "s/^${command[*]} //p" <<<"$names")" "$word"
    fi
    return 0
}

complete -o default -F _timbre timbre timbred timbre-model
