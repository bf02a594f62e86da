#compdef cudafit
_cudafit() {
    local command=check
    local -a subcommands=(
@COMMANDS@
    )
    if [[ $words[2] != -* ]]; then
        (( CURRENT > 2 )) || { _describe command subcommands; return }
        command=$words[2]
        shift words
        (( CURRENT-- ))
    fi
    case $command in
@CASES@
    esac
}
if [[ $funcstack[1] == _cudafit ]]; then _cudafit "$@"; else compdef _cudafit cudafit; fi
