_cudafit() {
    local -A words=(
@WORDS@
    )
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command= word key
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -- ]] || return 0
        [[ -n $command || " ${words[:]} " != *" $word "* ]] || command=$word
    done
    key=":${command:-check} $previous"
    if [[ $previous != --?* && $previous != -[a-z] || -z ${words[$key]+set} ]]; then
        key=:$command
        [[ $current != -* ]] || key=":${command:-check} -"
    fi
    COMPREPLY=()
    for word in ${words[$key]}; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}
complete -o default -F _cudafit cudafit
