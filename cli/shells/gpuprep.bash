# Completion for bash. The program gives the words, or fails where a file's name belongs.
_gpuprep() {
    local word words=() offered
    # Bash makes three words of --format=tar, and replaces only the last.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    if offered=$("${1/#\~\//$HOME/}" --complete "${words[@]}" "$2" 2>/dev/null); then
        mapfile -t COMPREPLY < <(printf %s "$offered" | cut -f1)
    else
        compopt -o default
    fi
}
complete -F _gpuprep gpuprep
