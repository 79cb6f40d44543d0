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

# Prints the distinct values of a view's column. The other arguments say where to read the cluster.
_slurm_gpustat_column() {
    "$1" "$2" "${@:4}" -h -o "$3" 2>/dev/null | grep -vx -e - | sort -u
}

# Prints the user's own accounts or QOS.
_slurm_gpustat_own() {
    timeout 2 sacctmgr -nP show associations user="$(id -un)" format="$1" 2>/dev/null |
        tr , '\n' | grep . | sort -u
}

# Prints the values of --gpus for the word so far: a count, or a type with a count. Bash splits
# a100:2 into three words, and then the word is the count alone.
_slurm_gpustat_gpus() {
    if [[ $1 == : ]]; then
        printf '%s\n' 1 2 4 8
    else
        _slurm_gpustat_column "$2" summary type "${@:3}" | sed 's/$/:1/'
    fi
}

# Prints the values of an option whose whole help is "a, b or c". $1 matches the start of its line.
_slurm_gpustat_choices() {
    sed -nE "s/${1}[A-Z]+ +(([a-z]+, )+[a-z]+) or ([a-z]+)( \(.*\))?$/\3, \5/p" | tr -s ', ' '\n' | sort -u
}

_slurm_gpustat() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]}
    local at=$((COMP_CWORD - 1)) joint="" view="" origin=(--timeout 2) views help choices i
    COMPREPLY=()

    # Bash splits words at = and :, so the option may be further back.
    if [[ $word == : ]]; then
        word="" joint=: at=$((at - 1))
    elif [[ ${COMP_WORDS[at]} == : ]]; then
        joint=: at=$((at - 2))
    fi
    [[ $word != = ]] || word=""
    [[ ${COMP_WORDS[at]} != = ]] || at=$((at - 1))
    local option=${COMP_WORDS[at]}
    # --ssh may stand alone.
    [[ $option != --ssh || $word != -* ]] || option=""

    views=$("$program" --help | _slurm_gpustat_section Views)
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ -n $view || $'\n'$views$'\n' != *$'\n'"${COMP_WORDS[i]}"$'\n'* ]] || view=${COMP_WORDS[i]}
        [[ ${COMP_WORDS[i]} != --from && ${COMP_WORDS[i - 1]}${COMP_WORDS[i]} != --from= ]] ||
            origin=(--from "${COMP_WORDS[i + 1]}")
    done
    # Until a view is named, any view's option may come.
    help=$(for i in ${view:-$views}; do "$program" "$i" --help && echo; done)

    case $option in
    -p | --partition) choices=$(_slurm_gpustat_column "$program" summary partition "${origin[@]}") ;;
    --type) choices=$(_slurm_gpustat_column "$program" summary type "${origin[@]}") ;;
    -G | --gpus) choices=$(_slurm_gpustat_gpus "$joint" "$program" "${origin[@]}") ;;
    -w | --nodelist) choices=$(_slurm_gpustat_column "$program" nodes node "${origin[@]}") ;;
    -C | --constraint)
        choices=$(_slurm_gpustat_column "$program" nodes features "${origin[@]}" | tr , '\n' | sort -u)
        ;;
    -A | --account)
        # A job needs one of the user's own accounts. As a filter, anyone's will do.
        choices=$({
            [[ ${origin[0]} == --from ]] || _slurm_gpustat_own account
            [[ $view =~ ^(fit|free|quota)$ && ${origin[0]} != --from ]] ||
                _slurm_gpustat_column "$program" jobs account "${origin[@]}"
        } | sort -u)
        ;;
    -q | --qos) choices=$(_slurm_gpustat_own qos) ;;
    -u | --user) choices=$(compgen -u -- "${word##*,}") ;;
    -o | --columns) choices=$(_slurm_gpustat_section Columns <<<"$help") ;;
    -S | --sort) choices=$(_slurm_gpustat_section Columns <<<"$help") option="sort" ;;
    --by) choices=$(sed -n 's/^--by takes: //p' <<<"$help" | tr , '\n' | sort -u) ;;
    *)
        local takes="^ +(-., )?$option(, --[a-z-]+)? "
        [[ $option != -* ]] || choices=$(_slurm_gpustat_choices "$takes" <<<"$help")
        if [[ -n $choices ]]; then
            :
        # history takes any number of logs.
        elif { [[ $option == -* ]] && grep -qE -- "$takes(FILE|\[COMMAND)" <<<"$help"; } ||
            [[ $view == history && $word != -* && " ${COMP_WORDS[*]} " == *" --log "* ]]; then
            compopt -o default 2>/dev/null
            return 0
        elif [[ $option == -* ]] && grep -qE -- "${takes}[A-Z[]" <<<"$help"; then
            return 0
        elif [[ $word != -* && -z $view ]]; then
            choices=$views
        elif [[ $word != -* && $view == fit ]]; then
            compopt -o default 2>/dev/null
            return 0
        else
            choices=$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help" | sort -u)
        fi
        ;;
    esac
    [[ -z $choices ]] || _slurm_gpustat_list "$word" "$option" <<<"$choices"
}

complete -F _slurm_gpustat slurm-gpustat
