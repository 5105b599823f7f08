# Completion for bash, and for zsh after `bashcompinit`. The words come from `--help`.
# shellcheck shell=bash

_glovebox_words() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        "$program" --help | awk '/^  [a-z]/ { print $1 }'
        return
    fi
    case $command,$previous in
    check,--format | cost,--format | findings,--format | replay,--format | validate,--format) echo text json ;;
    *,--format) echo text json markdown sarif html ;;
    replay,--side) echo head base ;;
    *,--model) echo anthropic/ openai/ compatible/ bedrock/ vertex/ azure/ foundry/ none ;;
    *,--fallback-model) echo anthropic/ openai/ compatible/ bedrock/ vertex/ azure/ foundry/ ;;
    *,--effort) echo low medium high max ;;
    *,--base | *,--head) git for-each-ref --format='%(refname:short)' ;;
    image,image) echo build list prune ;;
    *)
        local help=("$command")
        [[ $command == image ]] && help+=("${COMP_WORDS[2]}")
        [[ $current == -* ]] && "$program" "${help[@]}" --help | awk '/^  --/ { print $1 }'
        ;;
    esac
}

_glovebox() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} word
    COMPREPLY=()
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -- ]] && return
    done
    # Not compgen -W, which would run a $(...) in a branch's name.
    while read -r word; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
    done < <(_glovebox_words "${COMP_WORDS[0]}" "$current" "$previous" 2>/dev/null | tr ' ' '\n')
    [[ ${COMPREPLY[0]-} == */ ]] && compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _glovebox glovebox
