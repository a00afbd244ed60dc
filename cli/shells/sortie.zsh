_sortie() {
    local -a rows found
    local row word line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX"
    rows=(${(f)"$(_SORTIE_LINE="$line" command sortie completion zsh 2>/dev/null)"})
    for row in $rows; do
        word=${${row%%$'\t'*}//\\/\\\\}
        found+=("${word//:/\\:}:${row#*$'\t'}")
    done
    _describe sortie found -M 'm:{a-zA-Z}={A-Za-z}' || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _sortie sortie
