_sortie() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(_SORTIE_LINE="${COMP_LINE:0:COMP_POINT}" command sortie completion bash 2>/dev/null)
}
complete -o default -F _sortie sortie
