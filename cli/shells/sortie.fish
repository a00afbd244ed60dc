function __sortie_words
    set -lx _SORTIE_LINE (commandline --current-process --cut-at-cursor | string join ' ')
    set -l rows (command sortie completion fish 2>/dev/null)
    if set -q rows[1]
        printf '%s\n' $rows
    else
        __fish_complete_path (commandline --current-token)
    end
end
complete --command sortie --no-files --arguments '(__sortie_words)'
