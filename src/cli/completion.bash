# Completion for slurm-gpustat. Views, options and columns come from the program's --help, and
# partitions and types from the cluster, or from SLURM_GPUSTAT_CACHE or --from.

# Prints the first word of each line in one section of a help text.
_slurm_gpustat_section() {
    awk -v title="$1:" '$0 == title { on = 1; next } on && !NF { exit } on { print $1 }'
}

# Completes the last item of a comma list from the lines on stdin. They are other people's text, so
# they do not go through compgen -W, which would expand them.
_slurm_gpustat_list() {
    local word=$1 head="" choice
    [[ $word != *,* ]] || head=${word%,*},
    [[ $2 != sort || ${word#"$head"} != -* ]] || head+=-
    while IFS= read -r choice; do
        [[ $head$choice != "$word"* ]] || COMPREPLY+=("$head$(printf %q "$choice")")
    done
}

_slurm_gpustat() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]}
    local option=${COMP_WORDS[COMP_CWORD - 1]} view="" origin=(--timeout 2) views help i
    # Bash splits --name=value into three words.
    [[ $word != = ]] || word=""
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    views=$("$program" --help | _slurm_gpustat_section Views)
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ -n $view || $'\n'$views$'\n' != *$'\n'"${COMP_WORDS[i]}"$'\n'* ]] || view=${COMP_WORDS[i]}
        [[ ${COMP_WORDS[i]} != --from && ${COMP_WORDS[i - 1]}${COMP_WORDS[i]} != --from= ]] ||
            origin=(--from "${COMP_WORDS[i + 1]}")
    done
    help=$("$program" "${view:-summary}" --help)
    COMPREPLY=()
    case $option in
    -p | --partition) help=$("$program" "${origin[@]}" -h -o partition 2>/dev/null | sort -u) ;;
    --type | -G | --gpus) help=$("$program" "${origin[@]}" -h -o type 2>/dev/null | sort -u) ;;
    -w | --nodelist) help=$("$program" nodes "${origin[@]}" -h -o node 2>/dev/null | sort -u) ;;
    -o | --columns) help=$(_slurm_gpustat_section Columns <<<"$help") ;;
    -S | --sort) help=$(_slurm_gpustat_section Columns <<<"$help") option="sort" ;;
    -u | --user) help=$(compgen -u -- "${word##*,}") ;;
    --by) help=$(sed -n 's/^--by takes: //p' <<<"$help" | tr , '\n') ;;
    --format) help=$(printf '%s\n' table json csv prometheus html) ;;
    --color) help=$(printf '%s\n' auto always never) ;;
    *)
        # Any other value is left to the shell, which offers file names.
        [[ $option != -* ]] || ! grep -qE -- "^ +(-., )?$option(, --[a-z-]+)? [A-Z[]" <<<"$help" || return 0
        # history takes any number of logs.
        [[ $view != history || $word == -* || " ${COMP_WORDS[*]} " != *" --log "* ]] || return 0
        if [[ $word != -* && -z $view ]]; then
            help=$views
        else
            [[ -n $view ]] || help=$("$program" --help)
            help=$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")
        fi
        ;;
    esac
    [[ -z $help ]] || _slurm_gpustat_list "$word" "$option" <<<"$help"
}

complete -o default -F _slurm_gpustat slurm-gpustat
